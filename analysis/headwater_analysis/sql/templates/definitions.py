"""The statements and commands in which a script gives its own variables their values."""

import re
from collections import Counter
from functools import cached_property

from headwater_analysis.sql.templates.variables import Variables
from headwater_analysis.sql.text.unknowns import has_marker

_ARGUMENT = re.compile(r"""'((?:[^']|'')*+)'|("[^"]*+")|([^\s'"]++)""")
_TERM = re.compile(
    r"""\s*+(?:'((?:[^']|'')*+)'|"([^"]*+)"|[$:]?([A-Za-z_][\w.]*+)|(\d++))\s*+(?:\|\||,|\Z)"""
)
_CONCAT = re.compile(r"\s*+CONCAT\s*+\((.*)\)\s*+", re.IGNORECASE | re.DOTALL)


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.DOTALL)


_PSQL = _pattern(r"\\set\s+(\w+)(.*)")
_CLIENT = _pattern(r"(?::setvar\s+(\w+)\s|!?def(?:ine)?\s+(\w+)\s*=)\s*(.*)")
_FORGETS = _pattern(
    r"(?:\\unset|\\getenv|\\prompt(?:\s+'[^']*')?|undef(?:ine)?|acc(?:ept)?|unset)\s+(\w+)"
)
_NEW_VALUE = _pattern(r"col\w*\s.*\s(?:new|old)_v\w*\s+(\w+)")
_GSET = _pattern(r"\\gset\b[ \t]*+(\w*+)")
_LAST_WORD_OF_ITEM = _pattern(r"""(?<![:\w])(?<!:")(\w++)"?\s*+(?:,|\bFROM\b|\Z)""")
_HAS_BRANCHES = _pattern(r"\bEND\s++(?:IF|CASE|WHILE|LOOP|FOR|REPEAT)\s*+(?:\w++\s*+)?;")
_FILLED = _pattern(
    r"\b(?:LET|DECLARE|SET)\s++(?:OR\s++REPLACE\s++)?(?:VAR(?:IABLE)?\s++)?(\w++)"
    r"[\w\s()]{0,40}?(?::?=|\bDEFAULT\b)|\b(\w++)\s*+:="
)
#: The lists of names that take values which no constant tells.
_FILLED_AT_RUN_TIME = _pattern(
    r"(?<!INSERT\s)(?<!MERGE\s)(?<!COPY\s)\bINTO\s++([:\w]++(?:\s*+,\s*+[:\w]++)*+)"
    r"|\bSET\s++VAR(?:IABLE)?\s*+\(([\w\s,]*+)"
    r"|\b(?:PROCEDURE|FUNCTION)\s[^(;]{1,200}+\(((?:[^()]|\([^()]*+\)){0,2000}+)"
)
_SETTING = _pattern(r"SET\s+([\w.:-]+)\s*=(.*)")
_SEVERAL = _pattern(r"SET\s*\(([\w\s,]+)\)\s*=\s*\((.*)\)")
_TYPE = r"(?:\s+(?!DEFAULT\b)\w+(?:\(\d+\))?)?"
_ASSIGNMENT = _pattern(
    r"(?:SET\s+VAR(?:IABLE)?\s+|LET\s+|DECLARE\s+(?:OR\s+REPLACE\s+)?(?:VAR(?:IABLE)?\s+)?"
    rf"|(?=\w+\s*:=))(\w+){_TYPE}\s*(?::?=|\bDEFAULT\b)(.*)"
)
_WIDGET = _pattern(r"""CREATE\s+WIDGET\s+\w+\s+`?(\w+)`?\s+DEFAULT\s+(?:'([^']*)'|"([^"]*)")""")
#: Only a statement that starts so can be a definition.
MAY_DEFINE = _pattern(
    r"[\\:!]|(?:SET|UNSET|DEF|UNDEF|ACC|COL|LET|DECLARE|CREATE\s+WIDGET)|\w+\s*:="
)


class Definitions:
    """Follows a script's definitions, in order."""

    def __init__(self, variables: Variables, dialect: str, script: str) -> None:
        self._variables = variables
        self._script = script
        #: The variables that SQL*Plus fills from a column of any later query.
        self._from_columns: set[str] = set()
        self._dialect = dialect
        #: For each of psql's open `\if` blocks: the variables that it has set so far.
        self._blocks: list[set[str]] = []

    def read(self, statement: str, previous: str) -> None:
        """Record what a statement defines, if anything. Its own variables are filled in already."""
        variables = self._variables
        if statement.startswith("\\if"):
            self._blocks.append(set())
        elif statement.startswith("\\endif"):
            del self._blocks[-1:]
        elif found := _PSQL.match(statement):
            self._set_in_psql(found[1], found[2])
        elif found := _CLIENT.match(statement):
            first = _ARGUMENT.match(found[3].rstrip("; \t"))
            value = (first[1] or first[0].strip("'\"")) if first else ""
            name = found[1] or found[2]
            variables.set(name, None if name.lower() in self._from_columns else value)
        elif found := _NEW_VALUE.match(statement):
            self._from_columns.add(found[1].lower())
            variables.set(found[1], None)
        elif found := _GSET.match(statement):
            for column in _LAST_WORD_OF_ITEM.findall(previous):
                variables.set(found[1] + column, None)
                variables.set(found[1] + column.lower(), None)
        elif found := _FORGETS.match(statement):
            variables.set(found[1], None)
        elif found := _WIDGET.match(statement):
            variables.set_default(found[1], found[2] or found[3] or "")
        elif found := _SETTING.match(statement):
            self._set(found[1], found[2].strip())
        elif self._dialect in ("snowflake", "spark"):
            self._assign(statement)

    def _set_in_psql(self, name: str, arguments: str) -> None:
        words = _ARGUMENT.findall(arguments.partition(" --")[0])
        value = "".join(text.replace("''", "'") + quoted + bare for text, quoted, bare in words)
        is_shell = any("`" in bare for _, _, bare in words)
        if not self._blocks:
            self._variables.set(name, None if is_shell else value)
            return
        # Which arm runs is not known, so one that changes a value makes it unknown.
        is_first = name not in self._blocks[0] and self._variables.get(name) is None
        self._blocks[0].add(name)
        self._variables.set(name, None)
        if is_first and not is_shell:
            self._variables.set_default(name, value)

    def _set(self, name: str, value: str) -> None:
        if self._dialect == "spark":
            # Spark keeps all its variables in one place, and Hive in two.
            is_settled = name.lower() not in self._changing
            self._variables.set(re.sub(r"\Ahive\w+:", "", name), value if is_settled else None)
        elif self._dialect == "hive" or ":" in name:
            self._variables.set(name if ":" in name else f"hiveconf:{name}", value)
        elif self._dialect == "snowflake":
            self._set_known(name, value)
        elif self._dialect == "clickhouse" and name.startswith("param_"):
            self._variables.set(name.removeprefix("param_"), value.strip("'"))

    def _assign(self, statement: str) -> None:
        if found := _ASSIGNMENT.match(statement):
            is_known = found[1].lower() not in self._filled_at_run_time
            self._set_known(found[1], found[2] if is_known else "")
        elif found := _SEVERAL.match(statement):
            names, given = found[1].split(","), found[2].split(",")
            for name, value in zip(
                names, given if len(given) == len(names) else [""] * len(names), strict=True
            ):
                self._set_known(name.strip(), value)

    def _set_known(self, name: str, expression: str) -> None:
        is_settled = name.lower() not in self._changing
        self._variables.set(name, self._known(expression) if is_settled else None)

    @cached_property
    def _filled_at_run_time(self) -> set[str]:
        """A block's variables that a query or a caller fills."""
        lists = " ".join(map(" ".join, _FILLED_AT_RUN_TIME.findall(self._script)))
        return set(re.findall(r"\w+", lists.lower()))

    @cached_property
    def _changing(self) -> set[str]:
        """The variables whose value a branch or a loop may decide."""
        filled = _FILLED.findall(self._script) if _HAS_BRANCHES.search(self._script) else ()
        counts = Counter("".join(each).lower() for each in filled)
        return {name for name, count in counts.items() if count > 1}

    def _known(self, expression: str) -> str | None:
        text = text_of(expression, self._variables)
        # With no literal in it, such as CURRENT_DATE, it is better known by its own name.
        return None if text is None or (has_marker(text) and "'" not in expression) else text


def text_of(expression: str, variables: Variables) -> str | None:
    """Work out a concatenation of strings and variables. None for any other expression."""
    if call := _CONCAT.fullmatch(expression):
        expression = call[1]
    parts, position = [], 0
    while position < len(expression) and (term := _TERM.match(expression, position)):
        single, double, name, number = term.groups("")
        is_variable = name and not has_marker(name)
        parts.append(variables.text(name) if is_variable else single + double + name + number)
        position = term.end()
    return "".join(parts) if parts and position == len(expression) else None
