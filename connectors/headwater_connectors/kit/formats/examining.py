"""Takes a file's pieces to detection, and says what was found and how much was looked at."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from headwater_connectors.kit.examiners import ColumnExaminer, Examiners, TextExaminer
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.pieces import (
    Fields,
    FileType,
    Layout,
    LeftOut,
    Passage,
    Piece,
    Rows,
)
from headwater_connectors.kit.formats.readers import Done, Event, Failure, Inside, read_file
from headwater_graph.model.profiles import ColumnProfile, Extent
from headwater_graph.model.records import ColumnRecord
from headwater_graph.model.vocabulary import Examination


@dataclass(frozen=True, slots=True)
class ExaminedTable:
    layout: Layout
    rows: int
    profiles: tuple[ColumnProfile, ...]
    #: False where the reading stopped before the table's end.
    is_whole: bool


@dataclass(frozen=True, slots=True)
class Examined:
    """What one file holds, without the files inside it. It has none of the file's values."""

    inside: Inside
    file_type: FileType | None
    tables: tuple[ExaminedTable, ...]
    #: What was found outside any column, if anything was.
    text: ColumnProfile | None
    extent: Extent
    failure: Failure | None = None
    digest: str | None = None
    #: It holds rows or a finding, or a file inside it does.
    is_notable: bool = False

    @property
    def own_table(self) -> ExaminedTable | None:
        """The table that goes by the file's name: its own rows, or a workbook's only sheet."""
        if len(self.tables) == 1 and self.file_type and self.file_type.tables_are == "sheet":
            return self.tables[0]
        return next((table for table in self.tables if not table.layout.table), None)


def examine_file(content: Content, detector: Examiners | None) -> Iterator[Examined]:
    """Examine each file inside this one, and then the file itself."""
    return examine(read_file(content), content.name, detector)


def examine(events: Iterable[Event], name: str, detector: Examiners | None) -> Iterator[Examined]:
    """Examine what `read_file` yields. With no detector, only the tables' shapes are learnt."""
    files: dict[Inside, _File] = {}
    for at, piece in events:
        file = files.get(at) or files.setdefault(at, _File(at[-1][-1] if at else name, detector))
        if isinstance(piece, Done):
            examined = files.pop(at).result(at, piece.digest)
            if at:
                files[at[:-1]].add_member(examined, file.first_cause)
            yield examined
        else:
            file.add(piece)


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


class _Table:
    def __init__(self, name: str, detector: Examiners | None) -> None:
        self._name = name
        self._detector = detector
        self._columns: dict[str, ColumnExaminer | None] = {}
        self.rows = 0
        self.layout: Layout | None = None

    def add(self, rows: Rows) -> None:
        for key, values in rows.columns.items():
            if examiner := self._examiner(key):
                examiner.add(values, self.rows)
        self.rows += rows.count

    def result(self, table: str) -> ExaminedTable:
        layout = self.layout or Layout({k: ColumnRecord(k) for k in self._columns}, table, False)
        profiles = tuple(
            replace(examiner.profile(column.data_type), name=column.name, rows=self.rows)
            for key, column in layout.columns.items()
            if (examiner := self._examiner(key))
        )
        return ExaminedTable(layout, self.rows, profiles, self.layout is not None)

    def _examiner(self, key: str) -> ColumnExaminer | None:
        if key not in self._columns:
            self._columns[key] = self._detector.column(key, self._name) if self._detector else None
        return self._columns[key]


class _File:
    def __init__(self, name: str, detector: Examiners | None) -> None:
        self._name = name
        self._detector = detector
        self._type: FileType | None = None
        self._tables: dict[str, _Table] = {}
        self._text: TextExaminer | None = None
        self._has_content = self._has_notable_member = False
        self._failure: Failure | None = None
        self._left_out: dict[str, None] = {}
        self._members = self._unfinished_members = 0
        self._first_unfinished = ""

    def add(self, piece: Piece | Failure) -> None:
        if isinstance(piece, Rows):
            self._table(piece.table).add(piece)
            self._has_content |= piece.count > 0
        elif isinstance(piece, Layout):
            self._table(piece.table).layout = piece
        elif isinstance(piece, Passage | Fields):
            self._add_text(piece)
        elif isinstance(piece, FileType):
            self._type = self._type if self._failure and self._failure.is_read_as_text else piece
        elif isinstance(piece, LeftOut):
            self._left_out[sentence(piece.cause)] = None
        elif isinstance(piece, Failure):
            self._failure = self._failure or piece
            if not piece.is_read_as_text:
                self._left_out[sentence(piece.cause)] = None

    @property
    def first_cause(self) -> str:
        """Why it was not read whole, in one sentence however deep the cause lies."""
        return next(iter(self._left_out), self._first_unfinished)

    def add_member(self, member: Examined, cause: str) -> None:
        extent = member.extent
        self._members += 1
        self._has_notable_member |= member.is_notable
        self._has_content |= extent.examination is not Examination.NOT_READ
        if extent.examination is not Examination.WHOLE:
            self._unfinished_members += 1
            self._first_unfinished = self._first_unfinished or cause

    def result(self, at: Inside, digest: str | None) -> Examined:
        tables = tuple(table.result(name) for name, table in self._tables.items())
        text = self._text.profile() if self._text else None
        lines = text.rows if text else None
        rows = sum(table.rows for table in tables) if tables else lines
        found = text if text and (text.findings or text.doubts) else None
        is_notable = bool(found) or self._has_notable_member or any(t.rows for t in tables)
        extent = self._extent(rows)
        return Examined(at, self._type, tables, found, extent, self._failure, digest, is_notable)

    def _table(self, name: str) -> _Table:
        if name not in self._tables:
            self._tables[name] = _Table(name or self._name, self._detector)
        return self._tables[name]

    def _add_text(self, piece: Passage | Fields) -> None:
        self._has_content |= isinstance(piece, Fields) or bool(piece.text[:1000].strip())
        if self._detector:
            self._text = self._text or self._detector.text()
            if isinstance(piece, Passage):
                self._text.add(piece.text, piece.place)
            else:
                self._text.add_fields(piece.values)

    def _extent(self, rows: int | None) -> Extent:
        reasons = list(self._left_out)[:3]
        if self._members == self._unfinished_members == 1:
            reasons.append(f"The file in it was not read whole. {self._first_unfinished}")
        elif self._unfinished_members:
            reasons.append(
                f"Of its {self._members:,} files, {self._unfinished_members:,} could not be read"
                f" whole. The first: {self._first_unfinished}"
            )
        if not reasons:
            return Extent(Examination.WHOLE, rows, rows)
        if self._has_content:
            return Extent(Examination.SAMPLED, rows, reason=" ".join(reasons))
        return Extent(Examination.NOT_READ, reason=" ".join(reasons))
