"""What every file format is read into: a stream of pieces, each of a bounded size."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

# A reader in a process of its own starts sooner without these.
if TYPE_CHECKING:
    from headwater_analysis.detection.examiners import Values
    from headwater_connectors.kit.formats.content import Content
    from headwater_graph.model.records import ColumnRecord

#: A reader ends a batch of rows, or a passage, at about this many bytes or characters.
BATCH_BYTES = 4 << 20


@dataclass(frozen=True, slots=True)
class FileType:
    """What the file proved to be, such as "PDF". It is shown as the asset's native type."""

    name: str
    #: The word for its named tables. A lone "sheet" goes by the file's own name.
    tables_are: str = "table"


@dataclass(frozen=True, slots=True)
class Rows:
    """The next rows of a table."""

    count: int
    #: A value for each row, by the column's key. A key is safe to store, as `safe_names` makes it,
    #: and detection takes it for the column's name. A column that is missing is null in these rows.
    columns: Mapping[str, Values] = field(repr=False)
    #: The name of a sheet or a table in the file, safe to store. Empty for the file's own rows.
    table: str = ""


@dataclass(frozen=True, slots=True)
class Layout:
    """A table's columns. It follows the table's last rows, since only all of them show it."""

    #: In order, by their keys in `Rows`.
    columns: Mapping[str, ColumnRecord]
    table: str = ""
    columns_complete: bool = True
    #: Clauses for the job's warnings.
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Passage:
    """Text that is in no column. What is found in it labels the file as a whole."""

    #: Bytes are UTF-8. It ends where no value can go on, as at the end of a line.
    text: str | bytes = field(repr=False)
    #: Such as "page 3", safe to store. Where it is empty, the passages' lines are counted.
    place: str = ""


@dataclass(frozen=True, slots=True)
class Fields:
    """The next values of a JSON or XML document. They label the file as a whole, with a path."""

    #: By the keys that lead to them, as the file has them. A list adds no key.
    values: Mapping[tuple[str, ...], Values] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Member:
    """A file inside this one, such as an archive's member or a message's attachment."""

    #: The names that lead to it, its own last.
    path: tuple[str, ...]
    #: From `Content.inside`. It can be opened, also more than once, until the next piece is taken.
    content: Content


@dataclass(frozen=True, slots=True)
class LeftOut:
    """Some of the file was not read, such as a page that is only a picture."""

    #: A clause that quotes nothing of the file.
    cause: str


Piece = FileType | Rows | Layout | Passage | Fields | Member | LeftOut


def values_in(values: Values) -> list[object]:
    """Return a batch of one column as Python's own values."""
    if isinstance(values, Sequence):
        return list(values)
    from headwater_connectors.kit.formats.arrow import python_values

    return python_values(values)
