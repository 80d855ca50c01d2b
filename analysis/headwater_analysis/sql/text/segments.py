"""A script as its client reads it: SQL up to each semicolon, commands, and rows of data."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, lru_cache

from headwater_analysis.sql.text import lexer
from headwater_analysis.sql.text.commands import DELIMITER, SQLPLUS_COMMAND, command_pattern
from headwater_analysis.sql.text.keywords import STARTER
from headwater_analysis.sql.text.recovery import broken_end
from headwater_analysis.sql.text.syntax import Client, Syntax

#: Each open quote costs a pass over the rest of the script, so only so many are recovered from.
MOST_RECOVERIES = 50


class SegmentKind(Enum):
    SQL = auto()
    #: SQL with a quote or a comment that never ends.
    BROKEN = auto()
    COMMAND = auto()
    #: The rows after COPY ... FROM stdin.
    DATA = auto()
    #: GO, a slash or a custom delimiter: no routine reaches past it.
    STOP = auto()


@dataclass(slots=True)
class Segment:
    kind: SegmentKind
    start: int
    end: int


_GO = r"[gG][oO](?:[ \t]++\d++)?[ \t]*+;?[ \t]*+(?:--[^\n]*+)?(?![^\n])"
_SLASH = r"/[ \t]*+(?![^\n])"
_NOTEBOOK_CELL = "-- COMMAND -{10}"
_STATEMENT_NEXT = rf"(?=\s*+(?:{STARTER}|--|/|@|\Z|(?i:PROMPT|REM|SHOW|EXIT|QUIT|SPOOL)\b))"
_PLSQL_UNIT = re.compile(
    r"<<|DECLARE\b|BEGIN\b|CREATE\s+(?:OR\s+REPLACE\s+)?(?:\w*EDITIONABLE\s+)?"
    r"(?:PROCEDURE|FUNCTION|PACKAGE|TRIGGER|TYPE\s+BODY)\b|(CREATE\b)",
    re.IGNORECASE,
)
_COPY = re.compile(r"\\?COPY\b", re.IGNORECASE)
_REST_OF_LINE = re.compile(r";?[ \t]*+(?:--[^\n]*+)?\n")
_FROM_STDIN = re.compile(r"\bFROM\s+STDIN\b", re.IGNORECASE)
_ROWS_END = re.compile(r"^(?:(\\\.)[ \t]*$|\\?COPY\b[^\t\n]*?FROM STDIN)", re.I | re.MULTILINE)
_NOT_ROWS = re.compile(rf"\s*+(?:--|\\[a-z]|{STARTER}[^\t\n]*+$)", re.MULTILINE)
_INLINE_FORMAT = re.compile(
    r"""INSERT\s+INTO\s+(?:TABLE\s+)?[\w.`"]++\s*+(?:\([^;'()]*+\)\s*+)?"""
    r"(?:SETTINGS\s[\w\s=,]{1,300}?)?\bFORMAT\s++(?!Values\b)\w++(?!\s*+;)",
    re.IGNORECASE,
)
_INLINE_ROWS_END = re.compile(r";[ \t]*+$|\n[ \t]*+\n|\Z", re.MULTILINE)
_RULE = re.compile(r"CREATE\s+(?:OR\s+REPLACE\s+)?RULE\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Patterns:
    blanks: re.Pattern[str]
    stop: re.Pattern[str]
    command: re.Pattern[str]
    #: Skips SQL, up to whatever may end a statement or needs more than a pattern.
    skip: re.Pattern[str]
    dollar: re.Pattern[str]


def _stop_lines(syntax: Syntax, clients: tuple[Client, ...]) -> tuple[str, str]:
    """The lines that end a batch: after a semicolon, and in the middle of a statement."""
    after, within = ["(?!)"], ["(?!)"]
    if Client.SQLCMD in clients:
        after.append(_GO)
        within.append(_GO if syntax.name else _GO + _STATEMENT_NEXT)
    if Client.SQLPLUS in clients:
        # Formatters put a division sign on a line of its own too.
        after.append(_SLASH)
        within.append(_SLASH + _STATEMENT_NEXT)
    if syntax.name in ("spark", "") and clients:
        within.append(_NOTEBOOK_CELL)
    return "|".join(after), "|".join(within)


@lru_cache(maxsize=64)
def _patterns(syntax: Syntax, clients: tuple[Client, ...], delimiter: str | None) -> _Patterns:
    comment = lexer.comment_pattern(syntax)
    after, within = _stop_lines(syntax, clients)
    special = ";-/{" + lexer.quote_marks(syntax) + (delimiter or "")[:1]
    halts = [";", r"/\*", f"[{lexer.quote_marks(syntax)}]", lexer.dollar_pattern(syntax)]
    for needed, marks in (
        (syntax.dollar_tag is not None, "$"),
        (syntax.brackets, "["),
        (syntax.hash_comments, "#"),
        (syntax.mysql_comments, "*"),
        (syntax.slash_comments, "@:"),
    ):
        if needed:
            special += marks
    if Client.PSQL in clients or Client.MYSQL in clients:
        special += "\\"
        halts.append(r"\\[a-zA-Z!]")
    if within != "(?!)":
        special += "\n"
        halts.append(rf"\n[ \t]*+(?:{within})")
    forms = (
        f"{lexer.path_pattern(syntax)}|{lexer.string_pattern(syntax)}|{lexer.name_pattern(syntax)}"
        f"|{comment}|(?!{'|'.join(halts)})."
    )
    if syntax.name == "tsql":
        forms += "|(?<=');(?=')"  # OPENROWSET('provider', 'server';'user';'password', ...)
    if delimiter:
        forms = f"(?!{re.escape(delimiter)})(?:{forms})"
        after += f"|{re.escape(delimiter)}"
    # A dump's statements begin with a versioned comment, which is part of them.
    leading = r"(?!/\*!\d{0,6}+(?!\\))" if syntax.mysql_comments else ""
    if delimiter:
        leading += f"(?!{re.escape(delimiter)})"
    # Repeats are bounded, since the matcher keeps a frame for each.
    return _Patterns(
        blanks=re.compile(rf"(?:[\s\ufeff]++|{leading}(?:{comment})){{0,1000}}", re.DOTALL),
        stop=re.compile(after),
        command=_commands(clients),
        skip=re.compile(f"(?:[^{re.escape(special)}]++|{forms}){{0,1000}}", re.DOTALL),
        dollar=re.compile(lexer.dollar_pattern(syntax)),
    )


_commands = cache(command_pattern)


def segments(text: str, syntax: Syntax, *, client: bool = True) -> Iterator[Segment]:
    """Cut a script into SQL, commands and rows of data. A routine's body has no `client`."""
    return _Reader(text, syntax, syntax.clients if client else ()).read()


class _Reader:
    def __init__(self, text: str, syntax: Syntax, clients: tuple[Client, ...]) -> None:
        self._text = text
        self._syntax = syntax
        self._clients = clients
        self._patterns = _patterns(syntax, clients, None)
        self._in_plsql = False
        self._recoveries = 0
        self._rows_end = -1, False

    def read(self) -> Iterator[Segment]:
        text = self._text
        position = 0
        while (start := self._skip_blanks(position)) < len(text):
            if stop := self._patterns.stop.match(text, start):
                self._in_plsql = False
                segment = Segment(SegmentKind.STOP, start, stop.end())
            elif text[start] == ";":
                position = start + 1
                continue
            elif self._is_command(start):
                segment = self._command(start)
            elif self._syntax.name == "clickhouse" and (head := _INLINE_FORMAT.match(text, start)):
                yield Segment(SegmentKind.SQL, start, head.end())
                rows_end = _INLINE_ROWS_END.search(text, head.end())
                segment = Segment(SegmentKind.DATA, head.end(), (rows_end or head).start())
            else:
                segment = self._statement(start)
            yield segment
            position = segment.end
            if rows := self._rows(segment):
                yield rows
                position = rows.end

    def _skip_blanks(self, position: int) -> int:
        text = self._text
        while True:
            blanks = self._patterns.blanks.match(text, position)
            end = blanks.end() if blanks else position
            if text.startswith("/*", end):
                end = lexer.comment_end(text, end, len(text), self._syntax) or end
            if end == position:
                return position
            position = end

    def _is_command(self, start: int) -> bool:
        if self._patterns.command.match(self._text, start):
            return True
        if self._syntax.name != "oracle" or not self._clients:
            return False
        if unit := _PLSQL_UNIT.match(self._text, start):
            self._in_plsql = not unit[1]
        return not self._in_plsql and bool(SQLPLUS_COMMAND.match(self._text, start))

    def _command(self, start: int) -> Segment:
        end = self._line_end(start)
        if Client.MYSQL in self._clients and (given := DELIMITER.match(self._text, start, end)):
            delimiter = None if given[1] == ";" else given[1]
            self._patterns = _patterns(self._syntax, self._clients, delimiter)
            end = given.end() + 1 if self._text.startswith(("'", '"'), given.end()) else given.end()
        elif self._syntax.name == "mysql" and self._text[start : start + 2] in (r"\g", r"\G"):
            end = start + 2
        elif self._syntax.name in ("hive", "spark") and ";" in self._text[start:end]:
            end = self._text.index(";", start)
        return Segment(SegmentKind.COMMAND, start, end)

    def _line_end(self, position: int) -> int:
        end = self._text.find("\n", position)
        return len(self._text) if end < 0 else end

    def _statement(self, start: int) -> Segment:
        text = self._text
        end, closed = self._terminator(start)
        if closed and _RULE.match(text, start):
            end = self._rule_end(start, end)
        if closed and text.find(";", start, end) < 0:
            return Segment(SegmentKind.SQL, start, max(end, start + 1))
        cut = broken_end(text, self._syntax, start, end)
        if cut is None:
            return Segment(SegmentKind.SQL, start, end)
        self._recoveries += 1
        cut = len(text) if self._recoveries > MOST_RECOVERIES else cut
        return Segment(SegmentKind.BROKEN, start, cut)

    def _terminator(self, position: int) -> tuple[int, bool]:
        """Where the statement ends, and whether all of its quotes and comments did."""
        text, patterns = self._text, self._patterns
        while position < len(text):
            skipped = patterns.skip.match(text, position)
            if skipped and skipped.end() > position:
                position = skipped.end()
            elif patterns.stop.match(text, position):
                break
            elif tag := patterns.dollar.match(text, position):
                closer = text.find(tag[0], tag.end())
                if closer < 0:
                    return len(text), False
                position = closer + len(tag[0])
            elif text.startswith("/*", position):
                end = lexer.comment_end(text, position, len(text), self._syntax)
                if end is None:
                    return len(text), False
                position = end
            elif text[position] in "'\"`":
                return len(text), False
            else:
                break
        return position, True

    def _rule_end(self, start: int, end: int) -> int:
        """A rule's actions are the one place where semicolons stand in parentheses."""
        text = self._text
        depth = text.count("(", start, end) - text.count(")", start, end)
        reach = end
        for _ in range(MOST_RECOVERIES):
            if depth <= 0:
                return reach
            previous, (reach, closed) = reach, self._terminator(reach + 1)
            if not closed or reach > len(text):
                break
            depth += text.count("(", previous, reach) - text.count(")", previous, reach)
        return end

    def _rows(self, segment: Segment) -> Segment | None:
        text = self._text
        if (
            Client.PSQL not in self._clients
            or segment.kind not in (SegmentKind.SQL, SegmentKind.COMMAND)
            or not _COPY.match(text, segment.start)
            or not _FROM_STDIN.search(text, segment.start, segment.end)
            or not (rest := _REST_OF_LINE.match(text, segment.end))
        ):
            return None
        start = rest.end()
        if self._rows_end[0] < start:
            found = _ROWS_END.search(text, start)
            self._rows_end = (found.start(), bool(found[1])) if found else (len(text), False)
        end, marked = self._rows_end
        # A logged COPY has no rows after it, and no end mark.
        if not marked and _NOT_ROWS.match(text, start):
            return None
        return Segment(SegmentKind.DATA, start, end)
