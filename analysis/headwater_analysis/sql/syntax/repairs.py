"""Rewrites ordinary SQL that sqlglot rejects or misreads into SQL with the same lineage."""

from collections.abc import Callable

from headwater_analysis.sql.syntax import query_repairs
from headwater_analysis.sql.syntax.tokens import STRING, Tokens

#: Put in the place of a list of columns that a MERGE leaves out.
EVERY_COLUMN = "every_column__"

_VERBS = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE"})
_MODIFIERS = frozenset({"LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE"})
_OPERATORS = frozenset("+-*/%&|^")
#: Rows of VALUES are compared only in a statement with more tokens than this.
_FEW_TOKENS = 200

#: Clauses without bearing on lineage. A final "(" takes its group along, and "..." all that
#: follows at that level.
_NOISE = (
    "OVERRIDING SYSTEM VALUE",
    "OVERRIDING USER VALUE",
    "WHERE CURRENT OF ...",
    "LOG ERRORS ...",
    "WITH SCHEMA EVOLUTION",
    "WITH CHECK OPTION ...",
    "WITH LOCAL CHECK OPTION",
    "WITH CASCADED CHECK OPTION",
    "WITH READ ONLY ...",
    "WITH NO SCHEMA BINDING",
    "FOR READ ONLY",
    "LOCK IN SHARE MODE",
    "OPTION (",
    "WITH XMLNAMESPACES (",
)
_NOISE_BY_TRIGGER: dict[str, list[list[str]]] = {}
for _clause in map(str.split, _NOISE):
    _NOISE_BY_TRIGGER.setdefault(max(_clause, key=len), []).append(_clause)


def repair(tokens: Tokens) -> None:
    present = set(tokens.words)
    if tokens.rules.name == "oracle":
        for index in reversed(tokens.positions("-")):
            _continuation(tokens, index)
    if "VALUES" in present and len(tokens) > _FEW_TOKENS:
        _drop_repeated_rows(tokens)
    for trigger in sorted(present.intersection(_NOISE_BY_TRIGGER)):
        for clause in _NOISE_BY_TRIGGER[trigger]:
            _drop_clause(tokens, clause)
    for trigger, mend in _REPAIRS:
        if trigger in present:
            for index in reversed(tokens.positions(trigger)):
                if tokens.word(index) == trigger:
                    mend(tokens, index)


def _drop_repeated_rows(tokens: Tokens) -> None:
    words, kept, index = tokens.words, list[int](), 0
    while index < len(words):
        kept.append(index)
        index += 1
        if words[index - 1] != "VALUES":
            continue
        seen: set[tuple[str, ...]] = set()
        while (start := _row_start(tokens, index + 1 if seen else index)) is not None:
            if seen and words[index] != ",":
                break
            end = tokens.closing(start) + 1
            row = tuple(words[start:end])
            # A quoted name or a subquery can differ where the words do not.
            if row not in seen or '"' in row or "SELECT" in row or "$" in row:
                kept.extend(range(index, end))
            seen.add(row)
            index = end
    tokens.items = [tokens.items[index] for index in kept]
    tokens.words = [words[index] for index in kept]


def _row_start(tokens: Tokens, index: int) -> int | None:
    index = tokens.past(index, "ROW")
    return index if tokens.word(index) == "(" else None


def _drop_clause(tokens: Tokens, clause: list[str]) -> None:
    words = [word for word in clause if word != "..."]
    for index in reversed(tokens.positions(clause[0])):
        if tokens.has(index, *words) and tokens.word(index - 1) not in (".", ",", "SELECT"):
            end = index + len(words)
            if clause[-1] == "(":
                end = tokens.closing(end - 1) + 1
            elif clause[-1] == "...":
                end = tokens.find_any((), end)
            if clause[0] == "WITH" and tokens.word(end) == ",":  # More CTEs follow.
                tokens.splice(index, end + 1, "WITH")
            else:
                tokens.splice(index, end)


def _continuation(tokens: Tokens, index: int) -> None:
    """SQL*Plus's hyphen at the end of a line, where it cannot be a minus."""
    if index + 1 == len(tokens):
        return
    before, after = tokens.word(index - 1), tokens.word(index + 1)
    has_no_operand = after in (",", ")", "||") or before == "VALUES"
    is_before_text = after == STRING and before in ("(", ",", "||")
    if (has_no_operand or is_before_text) and tokens.items[index].line < tokens.items[
        index + 1
    ].line:
        tokens.splice(index, index + 1)


def _starred_target(tokens: Tokens, index: int) -> None:
    """MySQL's `DELETE t.* FROM`."""
    if tokens.has(index + 2, ".", "*", "FROM"):
        tokens.splice(index + 2, index + 4)


def _assignment_in_case(tokens: Tokens, index: int) -> None:
    """Brackets MySQL's `THEN @x := value`."""
    if tokens.word(index - 2) != "@" or tokens.word(index - 3) not in ("THEN", "ELSE"):
        return
    depth = 0
    for end in tokens.level(index):
        word = tokens.words[end]
        if not depth and word in ("WHEN", "ELSE", "END"):
            tokens.splice(end, end, ")")
            tokens.splice(index - 2, index - 2, "(")
            return
        depth += (word == "CASE") - (word == "END")


def _verb(tokens: Tokens, index: int) -> None:
    """Drops what may stand between a verb and its table."""
    after = index + 1
    while tokens.word(after) in _MODIFIERS or tokens.word(after).startswith("/*+"):
        tokens.splice(after, after + 1)
    if tokens.word(after) == "OR" and tokens.word(index) == "UPDATE" and index == 0:
        tokens.splice(after, after + 2)
    if tokens.has(after, "TOP", "("):
        tokens.splice(after, tokens.past(tokens.closing(after + 1) + 1, "PERCENT"))
    if tokens.has(index - 1, "THEN", "INSERT", "VALUES", "("):
        # Where VALUES is not reserved, it would be read as a list of columns.
        tokens.splice(after, after, f"({EVERY_COLUMN})")
    elif tokens.has(index, "UPDATE", "(") and index == 0:
        _name_updated_query(tokens)
    elif tokens.word(index) == "INSERT" and tokens.rules.marked_variables:
        hint = tokens.find_any(("WITH", "(", "SELECT", "VALUES"), index)
        if tokens.has(hint, "WITH", "("):
            tokens.splice(hint, tokens.closing(hint + 1) + 1)
    elif tokens.has(index - 1, "THEN", "INSERT", "BY", "NAME"):
        tokens.splice(after, tokens.past(after + 2, "*"), "*")
    elif tokens.has(index, "INSERT", "BY", "POSITION"):
        tokens.splice(after, after + 2)
    elif tokens.has(index, "UPDATE", "BY", "NAME"):
        tokens.splice(after, after + 2, "SET *")


def _name_updated_query(tokens: Tokens) -> None:
    """`UPDATE (query) SET` becomes an UPDATE of a CTE."""
    end = tokens.closing(1) + 1
    tokens.splice(end, end, "UPDATE updated_rows")
    tokens.splice(0, 1, "WITH updated_rows AS")


def _from_before_set(tokens: Tokens, index: int) -> None:
    """Teradata's `UPDATE a FROM t a, u SET ...` becomes T-SQL's `UPDATE a SET ... FROM t a, u`."""
    start = tokens.find_any(("FROM", "SET"), index) if index == 0 else -1
    if tokens.word(start) != "FROM":
        return
    middle = tokens.find_any(("SET",), start)
    if tokens.rules.name == "teradata":
        # Its parser knows this order, but takes SET for the alias of a table that has none.
        if tokens.word(middle - 2) in (",", ".", "FROM"):
            tokens.splice(middle, middle, f"AS {tokens.text(middle - 1, middle)}")
    else:
        end = tokens.find_any(("WHERE", "ALL"), middle)
        order = [*range(middle, end), *range(start, middle)]
        tokens.items[start:end] = [tokens.items[i] for i in order]
        tokens.words[start:end] = [tokens.words[i] for i in order]


def _delete(tokens: Tokens, index: int) -> None:
    if tokens.word(index + 1) == "WHERE" and tokens.word(0) == "MERGE":
        # Oracle deletes some of the rows that it has just updated.
        end = tokens.find_any(("WHEN",), index)
        while tokens.words[index:end].count("CASE") > tokens.words[index:end].count("END"):
            if end >= len(tokens) or tokens.word(end) != "WHEN":
                return
            end = tokens.find_any(("WHEN",), end + 1)
        tokens.splice(end, end, "THEN DELETE")
        tokens.splice(index, index + 2, "WHEN MATCHED AND")
    elif tokens.word(index + 1) == "FROM":
        second = tokens.find_any(("FROM", "WHERE", "USING"), index + 2)
        if tokens.word(second) == "FROM":
            tokens.splice(index + 1, index + 2)
    elif index == 0 and tokens.find("FROM", start=0) is None:
        tokens.splice(1, 1, "FROM")


def _compound_assignment(tokens: Tokens, index: int) -> None:
    """`SET a += b` becomes `SET a = a + b`."""
    for position in reversed(list(tokens.level(index + 1))):
        if tokens.word(position) == "=" and tokens.word(position - 1) in _OPERATORS:
            start = position - 2
            while tokens.word(start - 1) in (".", "@"):
                start -= 2 if tokens.word(start - 1) == "." else 1
            order = [position, *range(start, position)]
            tokens.items[position - 1 : position + 1] = [tokens.items[i] for i in order]
            tokens.words[position - 1 : position + 1] = [tokens.words[i] for i in order]


def _bare_insert_columns(tokens: Tokens, index: int) -> None:
    """Oracle and MySQL allow `INSERT INTO t (t.a, t.b)`."""
    start = tokens.find_any(("(", "SELECT", "VALUES", "WITH", "SET"), index)
    is_qualified = tokens.word(start) == "(" and tokens.word(start + 2) == "."
    if tokens.has(index + 1, "INTO") and is_qualified:
        for position in reversed(list(tokens.level(start + 1))):
            if tokens.word(position) == "." and tokens.rules.has_dual:
                tokens.splice(position - 1, position + 1)


def _remove_duplicates(tokens: Tokens, index: int) -> None:
    """Redshift's short MERGE copies whole rows."""
    if tokens.word(0) == "MERGE" and tokens.word(index - 1) == "REMOVE":
        tokens.splice(index - 1, index + 1, "WHEN MATCHED THEN UPDATE")


def _by_position(tokens: Tokens, index: int) -> None:
    if tokens.word(0) == "INSERT" and tokens.word(index - 1) == "BY":
        select = tokens.find_any(("SELECT", "FROM", "VALUES"), 0)
        if index < select:
            tokens.splice(index - 1, index + 1)


def _returning_into(tokens: Tokens, index: int) -> None:
    into = tokens.find("INTO", start=index)
    if into is not None and tokens.word(0) in _VERBS:
        tokens.splice(into, tokens.find_any((), into))


def _directory(tokens: Tokens, index: int) -> None:
    """Spark's `DIRECTORY ['path'] USING format OPTIONS (...)` becomes Hive's form."""
    using = tokens.past(index + 1, STRING)
    if tokens.word(index - 1) not in ("OVERWRITE", "LOCAL") or tokens.word(using) != "USING":
        return
    end = tokens.closing(using + 3) + 1 if tokens.has(using + 2, "OPTIONS", "(") else using + 2
    keys = [i for i in range(using, end) if tokens.items[i].text.lower() == "path"]
    if using == index + 1 and keys:
        path = tokens.past(keys[0] + 1, "=")
        tokens.splice(path + 1, end)
        end = path
    tokens.splice(using, end)


def _filegroup(tokens: Tokens, index: int) -> None:
    """T-SQL's `SELECT ... INTO t ON filegroup FROM`."""
    if tokens.rules.marked_variables:
        on = tokens.find_any(("ON", "FROM", "USING", "SELECT"), index)
        if tokens.word(on) == "ON" and tokens.word(on + 2) == "FROM":
            tokens.splice(on, on + 2)


_REPAIRS: tuple[tuple[str, Callable[[Tokens, int], None]], ...] = (
    *((verb, _verb) for verb in sorted(_VERBS)),
    ("DELETE", _starred_target),
    ("DELETE", _delete),
    (":=", _assignment_in_case),
    ("UPDATE", _from_before_set),
    ("[", query_repairs.system_array),
    ("SET", _compound_assignment),
    ("IDENTIFIER", query_repairs.identifier),
    ("INSERT", _bare_insert_columns),
    ("STREAM", query_repairs.stream),
    ("DUPLICATES", _remove_duplicates),
    ("OPENROWSET", query_repairs.bulk),
    ("POSITION", _by_position),
    ("OPERATOR", query_repairs.operator),
    ("RETURNING", _returning_into),
    ("TOP", query_repairs.top),
    ("USING", query_repairs.sort_operator),
    ("USING", query_repairs.join_alias),
    ("FUNCTION", query_repairs.inline_functions),
    ("EXCLUDE", query_repairs.bare_exclusions),
    ("DIRECTORY", _directory),
    ("INTO", _filegroup),
    (":", query_repairs.quoted_variable),
)
