"""The rows in a SQL dump, as tables. Everything else in it is examined as text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.databases.sql_values import (
    QUALIFIED,
    Syntax,
    copied_value,
    names_in,
)
from headwater_connectors.kit.formats.errors import Opaque, OtherFormat
from headwater_connectors.kit.formats.naming import may_be_a_name, safe_names
from headwater_connectors.kit.formats.pieces import Fields, FileType, Layout, Passage, Piece, Rows
from headwater_connectors.kit.formats.settings import MOST_COLUMNS
from headwater_connectors.kit.formats.text import Text, Window, last_break
from headwater_graph.model.records import DUMPED_TABLE, ColumnRecord

_AHEAD = 1 << 18
_BATCH_CHARACTERS = 1 << 20
_LONGEST_DEFINITION = 1 << 17
#: A script that no dump tool has signed needs so many rows before it counts as a dump.
_FEWEST_ROWS = 200
_SQL = re.compile(
    r"(?:\s++|(?:--|#|\\|REM )[^\n]*+|/\*.*?\*/;?)*+"
    r"(?:SET|CREATE|INSERT|REPLACE|COPY|DROP|USE|BEGIN|START|PRAGMA|LOCK|ALTER|TRUNCATE|DELETE)\s",
    re.IGNORECASE | re.DOTALL,
)
_SIGNED = re.compile(
    r"^-- (PostgreSQL database|MySQL|MariaDB|phpMyAdmin SQL) [dD]ump|^REM INSERTING into"
    r"|\APRAGMA foreign_keys=OFF;\s+BEGIN|\ABEGIN TRANSACTION;\s+CREATE|^INSERT \[\w+\]\.\[",
    re.MULTILINE,
)
_MYSQL = re.compile(r"/\*!\d{5} |(?i:INTO|TABLE|EXISTS) `|^-- (MySQL|MariaDB)", re.MULTILINE)
_COLUMNS = (
    r"""(?:\((?P<columns>(?:[^;'()"`\[]++|"[^"\n]*+"|`[^`\n]*+`|\[[^\[\]\n]*+\])++)\)\s*+)?"""
)
_STATEMENT = re.compile(
    r"(?:^|(?<=;) ?)(?:"
    r"(?:(?P<copy>COPY)|(?:INSERT|REPLACE)(?:\s+(?:IGNORE|OR\s+\w+))?(?:\s+INTO)?)"
    rf"\s++(?P<table>{QUALIFIED})\s*+{_COLUMNS}"
    r"(?(copy)FROM stdin;\n|(?:OVERRIDING SYSTEM VALUE\s+)?VALUES?)"
    rf"|CREATE\s+(?:UNLOGGED\s+)?TABLE\s+(?:IF NOT EXISTS\s+)?(?P<created>{QUALIFIED})"
    rf"|(?:USE|\\connect) (?P<database>{QUALIFIED})"
    r"|[ \t]*+AS (?P<body>\$\w*\$))",
    re.IGNORECASE | re.MULTILINE,
)

_Row = Sequence[str | None]
_Name = tuple[str, ...]


def read_dump(text: Text) -> Iterator[Piece]:
    # A heading such as "Start date" begins as a statement does.
    if not (_SQL.match(text.start) and (_STATEMENT.search(text.start) or _is_signed(text))):
        raise OtherFormat("it is not SQL")
    yield FileType("SQL", DUMPED_TABLE)
    with text.open() as stream:
        yield from _Dump(text, Window(stream)).pieces()


def read_custom_dump(content: Content) -> Iterator[Piece]:
    yield FileType("PostgreSQL dump")
    raise Opaque("it is in pg_dump's custom format, which `pg_restore --file` turns into SQL")


def _is_signed(text: Text) -> bool:
    """Tell whether a dump tool wrote the text."""
    return _SIGNED.search(text.start) is not None


@lru_cache(maxsize=256)
def _keys(columns: _Name, width: int) -> list[str]:
    return safe_names(columns if len(columns) == width else [""] * width)


class _Dump:
    def __init__(self, text: Text, window: Window) -> None:
        self._window = window
        self._longest = text.longest_row
        self._syntax = Syntax(has_escapes=bool(_MYSQL.search(text.start)))
        self._is_dump = _is_signed(text)
        self._database = ""
        self._declared: dict[_Name, _Name] = {}
        #: By a table's full name, the name that it is shown under.
        self._names: dict[_Name, str] = {}
        self._layouts: dict[str, dict[str, ColumnRecord]] = {}
        self._remarks: dict[str, tuple[str, ...]] = {}
        self._rows: defaultdict[tuple[str, _Name, int], list[_Row]] = defaultdict(list)
        #: What is no row. A row leaves its line ends here, so that lines keep their numbers.
        self._text: list[str] = []
        self._size = self._count = 0
        self._heads: dict[tuple[str, str, str], tuple[str, _Name]] = {}

    def pieces(self) -> Iterator[Piece]:
        window = self._window
        while window.ensure(_AHEAD) or window.at < len(window.text):
            found = _STATEMENT.search(window.text, window.at)
            if not found:
                reach = len(window.text) - (0 if window.is_last else _AHEAD // 4)
                ahead = window.text[window.at : reach]
                end = reach if window.is_last else window.at + last_break(ahead)
                self._pass_to(end)
            elif found["table"]:
                yield from self._statement(found)
            else:
                self._pass_to(found.end())
                self._learn(found)
            if self._size > _BATCH_CHARACTERS:
                yield from self._flush()
        yield from self._flush(is_last=True)
        for name, columns in self._layouts.items():
            yield Layout(columns, name, remarks=self._remarks.get(name, ()))

    def _pass_to(self, end: int) -> None:
        self._text.append(self._window.text[self._window.at : end])
        self._size += end - self._window.at
        self._window.at = end

    def _skip_to(self, end: int) -> None:
        self._text.append("\n" * self._window.text.count("\n", self._window.at, end))
        self._size += end - self._window.at
        self._window.at = end

    def _learn(self, found: re.Match[str]) -> None:
        window = self._window
        window.ensure(_AHEAD)
        if found["database"]:
            self._database = names_in(found["database"])[-1]
        elif found["body"]:
            # What a function would insert is no row.
            self._pass_to(max(window.text.find(found["body"], window.at), window.at))
        else:
            reach = window.at + _LONGEST_DEFINITION
            following = _STATEMENT.search(window.text, window.at, reach)
            definition = window.text[window.at : following.start() if following else reach]
            name = (self._database, *names_in(found["created"]))
            self._declared[name] = tuple(self._syntax.declared_columns(definition))
            self._heads.clear()

    def _statement(self, found: re.Match[str]) -> Iterator[Piece]:
        head = (self._database, found["table"], found["columns"] or "")
        is_known = head in self._heads
        if not is_known:
            full = (self._database, *names_in(found["table"]))
            columns = tuple(names_in(head[2])) or self._declared.get(full, ())
            self._heads[head] = (self._name(full), columns)
        self._pass_to(found.start())
        (self._skip_to if is_known else self._pass_to)(found.end())
        table, columns = self._heads[head]
        for row in self._copied() if found["copy"] else self._inserted(table):
            if 0 < len(row) <= MOST_COLUMNS:
                self._rows[table, columns, len(row)].append(row)
                self._count += 1
            else:
                self._text.append(", ".join(filter(None, row)))
            if self._size > _BATCH_CHARACTERS:
                yield from self._flush()

    def _name(self, full: _Name) -> str:
        """A table goes by its own name, unless one in another schema has taken that."""
        if full not in self._names:
            taken = set(self._names.values())
            options = (full[-1], ".".join(filter(None, full)), f"table{len(taken) + 1}")
            free = (safe_names([each])[0] for each in options if may_be_a_name(each))
            self._names[full] = next((each for each in free if each not in taken), options[-1])
        return self._names[full]

    def _inserted(self, table: str) -> Iterator[_Row]:
        window = self._window
        while True:
            window.ensure(_AHEAD)
            row = self._syntax.group.match(window.text, window.at)
            is_near_end = row is None or row.end() > len(window.text) - 100
            if is_near_end and window.widen(self._longest):
                continue
            if row is None:
                self._remarks[table] = ("some rows could not be told apart, and count as text",)
                return
            self._skip_to(row.end())
            yield self._syntax.values(row[1])
            if not row[2]:
                return

    def _copied(self) -> Iterator[_Row]:
        window = self._window
        while True:
            end = window.text.find("\n", window.at)
            if end < 0:
                if window.ensure(_AHEAD) or window.widen(self._longest):
                    continue
                return
            line = window.text[window.at : end]
            if line == "\\.":
                return
            self._skip_to(end + 1)
            yield [copied_value(each) if "\\" in each else each for each in line.split("\t")]

    def _flush(self, is_last: bool = False) -> Iterator[Piece]:
        self._is_dump |= self._count >= _FEWEST_ROWS
        for (table, columns, width), rows in self._rows.items():
            values = dict(zip(_keys(columns, width), zip(*rows, strict=True), strict=True))
            if self._is_dump:
                layout = self._layouts.setdefault(table, {})
                layout |= {key: ColumnRecord(key) for key in values}
                yield Rows(len(rows), values, table)
            else:
                yield Fields({(table, key): each for key, each in values.items()})
        text = "".join(self._text)
        end = len(text) if is_last else last_break(text)
        yield Passage(text[:end])
        self._rows.clear()
        self._text, self._size = [text[end:]], 0
