"""Fills in the variables that clients and build tools write into SQL.

`${a}`, `$(a)` and their like are no SQL, so they are variables wherever they stand. But `:a`, `@a`,
`$a` and `&a` also have a meaning in SQL, so an unset one counts only where that is ruled out.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache, cached_property

from headwater_analysis.sql.templates.definitions import MAY_DEFINE, Definitions, text_of
from headwater_analysis.sql.templates.rewriting import Edit, Rewritten
from headwater_analysis.sql.templates.variables import Variables
from headwater_analysis.sql.text import lexer
from headwater_analysis.sql.text.keywords import STARTER
from headwater_analysis.sql.text.routines.identifiers import NAMED_BY_VARIABLE
from headwater_analysis.sql.text.segments import SegmentKind, segments
from headwater_analysis.sql.text.syntax import Client, Syntax
from headwater_analysis.sql.text.unknowns import marker

_NAME = r"[A-Za-z_]\w*+"
_EVERYWHERE = (
    r"\$\{\s*+(?P<braced>\w[\w.:-]{0,200}?)(?::?[-=](?<=:[-=])(?P<default>[^{}\n]*+))?\s*+\}",
    rf"(?<!\$)\$\((?P<sqlcmd>{_NAME})\)",
    r"\{\{\s*+\.?(?P<tag>[A-Za-z_][\w .-]{0,200}?)\s*+\}\}",
    rf"<%=?\s*+(?P<angled>{_NAME}(?:\.{_NAME})*+)\s*+%>",
    rf"#\{{(?P<token>{_NAME}(?:\.{_NAME})*+)\}}#",
    rf"(?<![@\w])@(?P<built>{_NAME})@(?![\w@])",
    r"(?<![^\W_])(?:<(?=[\w-]++>)|\[(?=[A-Z]++_[A-Z_]++\]))"
    r"(?P<blank>[A-Za-z][\w-]*+)[>\]](?![^\W_])",
    r"""(?<![\w$])__(?!TABLES)(?P<edited>[A-Z][A-Z\d_]{0,60}?)__(?=["`\]]?\.)""",
    rf"%\((?P<bound>{_NAME})\)[sd]",
    rf"\{{(?P<formatted>{_NAME}(?:\.{_NAME})*+|\d?)(?::\s*+Identifier)?\}}",
    rf"(?<![^\W_])(?<!\$)\$(?P<shell>{_NAME})(?!\$(?!\w*\.))",
)
_AMPERSAND = r"&(?:&?(?P<ampersand>\w++)|\{(?P<snowsql>\w++)\})"
_COLON = rf"""(?<!:):(?P<quote>['"]?)(?P<colon>{_NAME})(?P=quote)"""
_AT = rf"(?<!@)@(?P<at>{_NAME})"
_IDENTIFIER = (
    r"\b(?i:IDENTIFIER|TABLE(?=\s*+\(\s*+[$:']))\s*+"
    r"\((?P<identifier>(?:[^()]|\([^()]*+\)){1,500}+)\)"
)

_BEFORE_TABLE = re.compile(
    r"(?:\b(?:FROM|JOIN|UPDATE|TABLE|VIEW|EXISTS|USE|SCHEMA|DATABASE|COPY)"
    r"|\b(?:INSERT|MERGE|COPY)\s+INTO|\bsearch_path\s*(?:TO|=))\s+\Z",
    re.IGNORECASE,
)
_FROM_A_VALUE = re.compile(
    r"(?:\bDISTINCT|\bFETCH\s[\w\s]*|\bPREPARE\s+\w+|\b(?:EXTRACT|SUBSTRING|TRIM|OVERLAY)\s*\([^()]*)"
    r"\s+FROM\s+\Z",
    re.IGNORECASE,
)
_QUALIFIES = re.compile(r"""\.{1,2}[\w"`\[@$:{&%]""")
_TSQL_WORDS = (
    "action",
    "identity",
    "rowguid",
    "partition",
    "node_id",
    "edge_id",
    "from_id",
    "to_id",
)
_XML_METHOD = re.compile(r"\.(?:nodes|value|query|exist|modify)\s*\(")
_IS_PATH = re.compile(
    r"""\w?['"](?:\w+://|[/~]|\.\.?/|\{+[\w .]+\}+/|[^\s\\]*\.[a-z]\w{1,7}['"])"""
)
_HOLDS_SQL = re.compile(rf"""\w?['"]+[\s(]*+{STARTER}\s""")
_TABLE_NAME = re.compile(r"""(?:[\w.$-]|"[^"]*+"|`[^`]*+`)++""")
_DEFINE_OFF = re.compile(r"(?im)^\s*SET\s+(?:DEF(?:INE)?|SCAN)\s+OFF")
_DECLARED = re.compile(
    r"(?i)(?:\b(?:DECLARE|PROC(?:EDURE)?\s+\S+|RETURNS)\s+|[,(']\s*+|\n\s*+)@(\w++)\s++(?:AS\s++)?"
    r"(?:TABLE\b|CURSOR\b|XML\b|GEO\w+|HIERARCHYID|[\w.\[\]]++\s++READONLY)"
    r"|\bDECLARE\s++@(\w++)"
)
_BLANK_IN_NAME = re.compile(
    r"""[$#]?\{++[^{}\n]{0,200}+\}++|%[A-Za-z_]\w++%|%s|<\w++,[^<>\n]{0,200}+>"""
    r"""|(?<=["`\[])[@$]\w++(?=["`\]]?\.)"""
)
_QUALIFIERS = re.compile(r"""(?:(?:\b\w++|"[^"]*+"|`[^`]*+`|\[[^\]]*+\])\.++)++\Z""")
_LOOK_BACK = 120


class _Within(Enum):
    CODE = auto()
    NAME = auto()
    STRING = auto()


def substitute(
    source: Rewritten, syntax: Syntax, variables: Variables, is_sqlrender: bool
) -> Rewritten:
    """Put each variable's value in its place, or its marker if it has none."""
    if not (_references(syntax).search(source.text) or _BLANK_IN_NAME.search(source.text)):
        return source
    return source.edited(_Substitution(source.text, syntax, variables, is_sqlrender).edits())


@cache
def _references(syntax: Syntax) -> re.Pattern[str]:
    forms, firsts = [*_EVERYWHERE], "${<%@[#_"
    for form, first, applies in (
        (_AMPERSAND, "&", syntax.name in ("oracle", "snowflake", "")),
        (_COLON, ":", Client.PSQL in syntax.clients),
        (_AT, "@", syntax.name not in ("snowflake", "mysql")),
        (_IDENTIFIER, "iItT", syntax.name in ("snowflake", "spark")),
    ):
        if applies:
            forms.append(form)
            firsts += first
    return re.compile(f"(?=[{firsts}])(?:{'|'.join(forms)})")


@cache
def _code(syntax: Syntax) -> re.Pattern[str]:
    return re.compile(
        rf"(?P<name>{lexer.name_pattern(syntax)})|{_references(syntax).pattern}"
        rf"|(?P<comment>{lexer.comment_pattern(syntax)})|(?P<string>{lexer.string_pattern(syntax)})"
        rf"|(?P<body>{lexer.dollar_pattern(syntax)})|(?P<path>{lexer.path_pattern(syntax)})",
        re.DOTALL,
    )


class _Substitution:
    def __init__(self, text: str, syntax: Syntax, variables: Variables, is_sqlrender: bool) -> None:
        self._text = text
        self._syntax = syntax
        self._variables = variables
        self._has_sqlrender_blocks = is_sqlrender
        #: Inside dollar quotes, which psql leaves as they are.
        self._in_body = False
        #: The string that is being read.
        self._string = ""

    def edits(self) -> Iterator[Edit]:
        definitions = Definitions(self._variables, self._syntax.name, self._text)
        previous = 0, 0
        for segment in segments(self._text, self._syntax):
            if segment.kind is SegmentKind.DATA:
                continue
            self._in_body = False
            edits = list(self._in_code(segment.start, segment.end))
            yield from edits
            if MAY_DEFINE.match(self._text, segment.start):
                statement = self._applied(segment.start, segment.end, edits).strip()
                definitions.read(statement, self._text[slice(*previous)])
            previous = segment.start, segment.end

    def _applied(self, start: int, end: int, edits: list[Edit]) -> str:
        parts: list[str] = []
        for left, right, text in edits:
            parts += (self._text[start:left], text)
            start = right
        return "".join(parts) + self._text[start:end]

    def _in_code(self, start: int, end: int) -> Iterator[Edit]:
        for found in _code(self._syntax).finditer(self._text, start, end):
            kind = found.lastgroup
            if kind == "body":
                self._in_body = not self._in_body
            elif kind in ("string", "name", "path"):
                self._string = found[0]
                within = _Within.STRING if kind == "string" else _Within.NAME
                inner = _references(self._syntax).finditer(self._text, *found.span())
                edits = [edit for each in inner for edit in self._edit(each, within)]
                yield from self._with_blanks(found, edits) if kind == "name" else edits
            elif kind == "identifier":
                yield from self._identifier(found)
            elif kind != "comment":
                yield from self._edit(found, _Within.CODE)

    def _with_blanks(self, name: re.Match[str], edits: list[Edit]) -> list[Edit]:
        """Quotes let any tool's placeholder parse, so in a table's name each kind is looked for."""
        blanks = list(_BLANK_IN_NAME.finditer(self._text, name.start() + 1, name.end() + 1))
        if not blanks:
            return edits
        before = _QUALIFIERS.sub("", self._text[max(name.start() - _LOOK_BACK, 0) : name.start()])
        if not _BEFORE_TABLE.search(before) or _FROM_A_VALUE.search(before):
            return edits
        starts = [start for start, _, _ in edits]
        for blank in (each for each in blanks if each.end() < name.end()):
            last = bisect_left(starts, blank.end()) - 1
            if last < 0 or edits[last][1] <= blank.start():
                words = re.findall(r"[A-Za-z_]\w*", blank[0].partition(",")[0])
                variable = ".".join(words) if words and blank[0] != "%s" else "argument"
                edits.append((*blank.span(), self._variables.text(variable)))
        return sorted(edits)

    def _identifier(self, found: re.Match[str]) -> Iterator[Edit]:
        """Write `IDENTIFIER($name)` as the name itself."""
        if self._syntax.name == "snowflake" and NAMED_BY_VARIABLE.fullmatch(found[0]):
            # A block's variable, which folding follows through branches and calls.
            return
        edits = list(self._in_code(*found.span("identifier")))
        name = text_of(self._applied(*found.span("identifier"), edits), self._variables)
        if name and _TABLE_NAME.fullmatch(name):
            yield found.start(), found.end(), name
        else:
            yield from edits

    def _edit(self, found: re.Match[str], within: _Within) -> Iterator[Edit]:
        form = "braced" if found["braced"] else found.lastgroup or ""
        name, end = found[form], found.end()
        value = self._variables.get(name) if name else None
        text: str | None
        if form == "colon":
            text = self._psql(found, value) if within is _Within.CODE else None
        elif form == "bound" and within is _Within.CODE and not self._is_in_name(found):
            text = f"'{marker(name)}'"
        elif form == "braced" and value is None and found["default"] is not None:
            text = found["default"]
        elif self._is_variable(form, found, within, value is not None):
            text = self._variables.text(name or "argument")
            # SQL*Plus takes a full stop for the end of the variable's name.
            is_sqlplus = form == "ampersand" and self._syntax.name != "snowflake"
            end += is_sqlplus and self._text.startswith(".", end)
        else:
            text = None
        if text is not None:
            yield found.start(), end, text

    def _is_variable(self, form: str, found: re.Match[str], within: _Within, is_set: bool) -> bool:
        start, name = found.start(), found[form]
        before = self._text[start - 1 : start]
        in_plain_string = within is _Within.STRING and not _HOLDS_SQL.match(self._string)
        match form:
            case "formatted" if not name or name.isdecimal():
                return within is _Within.CODE and self._is_in_name(found)
            case "formatted":
                # Braces in a string are mostly an array, a JSON path or a regular expression.
                return is_set or not in_plain_string or bool(_IS_PATH.match(self._string))
            case "tag":
                return is_set or not in_plain_string or bool(_IS_PATH.match(self._string))
            case "blank":
                # A blank to fill in by hand. Square brackets may also be a name's own quotes.
                if found[0][0] == "[":
                    return within is _Within.NAME and self._string[0] == "`"
                return within is not _Within.STRING and self._is_in_name(found)
            case "built":
                return is_set or within is not _Within.STRING or self._is_in_name(found)
            case "shell" if within is _Within.NAME:
                return is_set or (self._string[0] == "`" and "." in self._string)
            case "shell" if within is _Within.STRING:
                return is_set and self._syntax.name != "snowflake"
            case "shell":
                is_own = self._syntax.name in ("snowflake", "duckdb", "sqlite")
                is_name = self._is_in_name(found) and name.lower() not in _TSQL_WORDS
                # As in SQL Server's `__$operation`, a name may hold the sign.
                is_letter = before in ("_", "#") and not name.isupper()
                return (is_set and not is_own) or (is_name and not is_letter)
            case "ampersand":
                if self._is_define_off or (in_plain_string and not is_set and "&&" not in found[0]):
                    return False
                if self._syntax.name == "oracle":
                    return within is not _Within.NAME or is_set or not before.isalnum()
                # Elsewhere it may be an operator, which follows an operand.
                operand = self._text[max(start - 2, 0) : start].rstrip()[-1:]
                is_operator = operand.isalnum() or operand in ")]'" or name.isdecimal()
                return (
                    is_set or self._is_in_name(found) or not (is_operator or within is _Within.NAME)
                )
            case "at":
                # Glued to a word, it may be an email address or Oracle's database link.
                is_other = within is _Within.STRING or self._syntax.name == "oracle"
                if name.lower() in self._declared or (before.isalnum() and is_other and not is_set):
                    return False
                if within is _Within.STRING:
                    return self._is_sqlrender and (is_set or not in_plain_string)
                return self._is_sqlrender
        return form != "identifier"

    def _psql(self, found: re.Match[str], value: str | None) -> str | None:
        quote, name, start = found["quote"], found["colon"], found.start()
        if self._in_body or name.lower() in ("new", "old"):
            return None
        if value is None:
            is_name = quote == '"' or self._is_in_name(found)
            is_file = quote == "'" and re.search(
                r"(?i)\bTO\s+\Z", self._text[max(start - 9, 0) : start]
            )
            # As in the slice `a[low:t.high]`.
            if not (is_name or is_file) or self._text[start - 1 : start].isalnum():
                return None
            value = marker(name)
        return quote + value.replace(quote, quote * 2) + quote if quote else value

    def _is_in_name(self, found: re.Match[str]) -> bool:
        """Whether it stands where only a name, or a part of one, can stand."""
        text, start = self._text, found.start()
        if text[start - 1 : start] in (".", "_", "#") or _QUALIFIES.match(text, found.end()):
            return True
        window = max(start - _LOOK_BACK, 0), start
        return bool(_BEFORE_TABLE.search(text, *window)) and not _FROM_A_VALUE.search(text, *window)

    @cached_property
    def _is_define_off(self) -> bool:
        return _DEFINE_OFF.search(self._text) is not None

    @cached_property
    def _declared(self) -> set[str]:
        return {(table or other).lower() for table, other in _DECLARED.findall(self._text)}

    @cached_property
    def _is_sqlrender(self) -> bool:
        """Whether `@name` is a template's, which shows where it stands for a table's schema."""
        return self._has_sqlrender_blocks or any(
            found.lastgroup == "at"
            and found["at"].lower() not in self._declared
            and not self._text[found.start() - 1 : found.start()].isalnum()
            and self._is_qualifier(found)
            for found in _code(self._syntax).finditer(self._text)
        )

    def _is_qualifier(self, found: re.Match[str]) -> bool:
        text, start = self._text, found.start()
        if text[start - 1 : start] == "." or self._variables.get(found["at"]) is not None:
            return self._is_in_name(found)
        after_keyword = _BEFORE_TABLE.search(text, max(start - _LOOK_BACK, 0), start) or re.search(
            r"(?i)\bINTO\s+\Z", text[max(start - 20, 0) : start]
        )
        if not after_keyword or _XML_METHOD.match(text, found.end()):
            return False
        if _QUALIFIES.match(text, found.end()) or text.startswith("@", found.end()):
            return True
        # A table variable would have to be declared.
        is_table = self._syntax.name in ("tsql", "") and self._is_in_name(found)
        return is_table and not self._has_declarations

    @cached_property
    def _has_declarations(self) -> bool:
        return re.search(r"(?i)\b(?:DECLARE|PROC|PROCEDURE|FUNCTION)\b", self._text) is not None
