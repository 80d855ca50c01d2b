"""A logged statement ran with real values, so it keeps only the literals that lineage needs."""

import re
from dataclasses import dataclass, replace

from headwater_analysis.sql.text.lexer import Kind, Tokens
from headwater_analysis.sql.text.redaction import names
from headwater_analysis.sql.text.redaction.statement import (
    LITERALS,
    PATH_FUNCTIONS,
    Role,
    Statement,
)
from headwater_analysis.sql.text.tokens import NAME_KINDS, key_at, token_at, words

#: Outside their queries, these have options that tell where data lies and how it is laid out.
_WITH_OPTIONS = words("COPY UNLOAD EXPORT IMPORT LOAD BULK ATTACH USE CREATE ALTER PUT GET RENAME")
_SETS_PLACE = re.compile(r"(?i)search_path|schema|catalog|dataset|sp_rename")
_STARTS_QUERY = words("SELECT UPDATE DELETE MERGE WHERE VALUES SET")
_CLAUSES = _STARTS_QUERY | words("FROM JOIN ON BY HAVING QUALIFY LIMIT UNION WINDOW")
#: Among a table's options, these bring values.
_BEFORE_VALUE = words("CHECK DEFAULT COMMENT PARTITION ENUM IN")
#: Their arguments name tables, files, fields or other queries.
_NAMING_CALL = re.compile(
    rf"(?:{'|'.join(PATH_FUNCTIONS)}|DBLINK|CROSSTAB|OPEN[A-Z]|EXTERNAL_|QUERY|XMLTABLE|CLUSTER"
    r"|JSONB?_(?:EXTRACT|VALUE|QUERY|TABLE|TUPLE|PATH)|JSONEXTRACT|GET_(?:PATH|JSON))\w*"
    r"|\w+_(?:SCAN|FILES|TO_XML\w*)|TO_REGCLASS|NEXTVAL|SET_CONFIG|FLATTEN|COLUMNS|EXCEPT|URL|HDFS"
    r"|OPTIONS|GETVARIABLE|STRUCT_EXTRACT|TUPLEELEMENT|DICT(?:GET|HAS)\w*|"
    + "|".join(names.CREDENTIALS_FROM)
)
#: Their arguments tell which part of a value is kept, and so whether it is masked.
_CUTTING_CALL = re.compile(
    r"LEFT|RIGHT|MID|SUBSTR\w*|OVERLAY|STUFF|INSERT|[LR]PAD|REPEAT|REPLICATE|TRANSLATE|LEN(?:GTH)?"
    r"|REGEXP?_\w+|REPLACEREGEXP\w+|MASK\w*|SHA\w*|DIGEST|HASHBYTES|STANDARD_HASH|ENCODE|CONVERT\w*"
    r"|SPLIT_PART|MOD"
)
_TYPE = re.compile(
    r"N?(?:VAR)?(?:CHAR|BINARY)\w*|VARYING|NUM(?:ERIC|BER)|DEC(?:IMAL)?|TIME\w*|STRING"
)
#: A pattern, a flag or a replacement that has no word and no number of its own.
_SHAPE = re.compile(
    r"(?:\\++.|\[:\w+:\]|\w-\w|0123456789|\{[\d,]*\}|\$\d|[xX0]{2,}|\W|_)*+|[a-z]{1,2}"
)
#: A divisor that leaves the last digits, or a length that cuts nothing.
_ROUND_NUMBER = re.compile(r"[1-9]0+")
#: A parameter of pg_stat_statements, a JSON path, or a part of a date.
_NO_VALUE = re.compile(r"(?i)\$\d{1,5}|\$[.\[].*|(?:year|quarter|month|week|day|hour|minute)s?")
_PIECE = re.compile(r"(?i)\b(?:SELECT|FROM|INTO|JOIN|TABLE|VIEW|UPDATE)\s")
_SHORT_NUMBER = 5
_BEFORE_COUNT = words("LIMIT OFFSET TOP FIRST NEXT . : # ? @")
_COMPARES = words("= < > ! ~ LIKE ILIKE")
_BEFORE_STRING = _COMPARES | words(
    "SELECT DISTINCT WHEN THEN ELSE AND OR NOT IS ESCAPE DATE TIME TIMESTAMP INTERVAL ZONE"
)


@dataclass(frozen=True, slots=True)
class _Level:
    """What holds within one pair of parentheses."""

    #: The function whose arguments these are, and which of them this is.
    call: str = ""
    argument: int = 0
    #: The last clause that began here, such as FROM or BY.
    clause: str = ""
    among_options: bool = False


def mark_logged(statement: Statement, runs_strings: bool) -> None:
    """Marks every literal that is a value. With `runs_strings`, a string may be a piece of SQL."""
    tokens = statement.tokens
    head = key_at(tokens, 0)
    sets_place = head in ("SET", "EXEC", "EXECUTE") and any(
        _SETS_PLACE.search(each.text) for each in tokens[1:4]
    )
    if sets_place:
        return
    levels = [_Level(among_options=head in _WITH_OPTIONS)]
    for index, token in enumerate(tokens):
        key, level = token.key, levels[-1]
        if key in ("(", "["):
            levels.append(_opened(tokens, index, level))
        elif key in (")", "]"):
            levels = levels[:-1] or levels
        elif key == ",":
            levels[-1] = replace(level, argument=level.argument + 1)
        elif key == "SELECT" or (key in _CLAUSES and not level.call):
            is_query = key in _STARTS_QUERY and (key != "SET" or head != "ALTER")
            levels[-1] = _Level(clause=key, among_options=level.among_options and not is_query)
        elif token.kind in LITERALS and not _is_needed(statement, index, level):
            # Made alike, the numbers that tell branches apart would pair the wrong pieces of SQL.
            is_steering = runs_strings and level.clause in ("", "SET")
            if is_steering and token.kind is Kind.NUMBER and len(token.text) < _SHORT_NUMBER:
                continue
            is_piece = runs_strings and token.kind is Kind.STRING
            is_piece &= not level.clause or head == "SET" or bool(_PIECE.search(token.text))
            statement.roles.setdefault(index, Role.SQL if is_piece else Role.SECRET)


def _opened(tokens: Tokens, index: int, outer: _Level) -> _Level:
    before = token_at(tokens, index - 1)
    if before.key in ("ON", "BY", "ROLLUP", "CUBE", "SETS"):
        is_list = before.key != "ON" or key_at(tokens, index - 2) == "DISTINCT"
        return _Level(clause="BY" if is_list else "ON", among_options=outer.among_options)
    is_call = before.kind is Kind.WORD and tokens[index].key == "(" and before.key not in _CLAUSES
    call = before.key if is_call and not _NAMING_CALL.fullmatch(outer.call) else outer.call
    among_options = outer.among_options and before.key not in _BEFORE_VALUE
    return _Level(call, clause=outer.clause and "(", among_options=among_options)


def _is_needed(statement: Statement, index: int, level: _Level) -> bool:
    if level.among_options:
        return key_at(statement.tokens, index - 1) not in _BEFORE_VALUE
    if _NAMING_CALL.fullmatch(level.call):
        return True
    is_string = statement.tokens[index].kind is Kind.STRING
    return (_is_needed_string if is_string else _is_needed_number)(statement, index, level)


def _is_needed_number(statement: Statement, index: int, level: _Level) -> bool:
    """A position, a size or a count, or a part of a name such as BigQuery's `my-project-1`."""
    tokens = statement.tokens
    before, after = key_at(tokens, index - 1), key_at(tokens, index + 1)
    is_field = tokens[index].text[0] == "." and before in (")", "]", "")
    if is_field or after == "." or (before == "-" and level.clause in ("FROM", "JOIN")):
        return True
    is_size = "CHAR" in level.call and _TYPE.fullmatch(level.call)
    is_cut = before == "%" or _CUTTING_CALL.fullmatch(level.call)
    if is_size or (is_cut and _ROUND_NUMBER.fullmatch(tokens[index].text)):
        return True
    is_position = level.clause == "BY" and before in ("BY", ",", "(") and after not in _COMPARES
    # `WHERE 1 = 0` copies a table's shape, and no rows.
    other = index + 2 if after == "=" else index - 2 if before == "=" else -1
    return len(tokens[index].text) < _SHORT_NUMBER and bool(
        is_position
        or _CUTTING_CALL.fullmatch(level.call)
        or _TYPE.fullmatch(level.call)
        or before in _BEFORE_COUNT
        or key_at(tokens, index - 2) == "TOP"
        or after in ("PRECEDING", "FOLLOWING")
        or statement.is_json_step(index)
        or token_at(tokens, other).kind is Kind.NUMBER
    )


def _is_needed_string(statement: Statement, index: int, level: _Level) -> bool:
    """A name, a key, or the pattern of a mask."""
    tokens = statement.tokens
    value = tokens[index].text.lstrip("EeRrNn").strip("'\"")
    before, after = key_at(tokens, index - 1), key_at(tokens, index + 1)
    if _NO_VALUE.fullmatch(value) and (level.call or value[0] == "$"):
        return True
    if before in _COMPARES:
        # DuckDB's `* LIKE 'a%'` chooses columns.
        return key_at(tokens, index - 2) == "*"
    if _CUTTING_CALL.fullmatch(level.call):
        return bool(_SHAPE.fullmatch(value) or names.ALGORITHM.fullmatch(value[:60]))
    is_key = after == ":" or (level.call in names.PAIR_FUNCTIONS and level.argument % 2 == 0)
    is_file = level.clause in ("FROM", "JOIN") and before == ","
    is_table = key_at(tokens, index + 2) == "REGCLASS"
    is_variable = before == ":" and token_at(tokens, index - 2).kind is not Kind.STRING
    return is_key or is_file or is_table or is_variable or _is_alias(statement, index, level)


def _is_alias(statement: Statement, index: int, level: _Level) -> bool:
    """As in `SELECT email 'E-mail'`, and in T-SQL's `SELECT 'E-mail' = email`."""
    if level.clause != "SELECT" or statement.dialect not in ("tsql", "mysql", "sqlite"):
        return False
    before = token_at(statement.tokens, index - 1)
    if key_at(statement.tokens, index + 1) == "=":
        return statement.dialect == "tsql" and before.key in ("SELECT", "DISTINCT", ",")
    return (before.kind in NAME_KINDS or before.key == ")") and before.key not in _BEFORE_STRING
