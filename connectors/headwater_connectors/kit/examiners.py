"""What reading a file needs of a detector, or of a search that stands in for one."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

from headwater_graph.model.profiles import ColumnProfile

if TYPE_CHECKING:
    from headwater_analysis.detection.examiners import Values


class ColumnExaminer(Protocol):
    def add(self, values: "Values", first_row: int | None = None, /) -> None: ...

    def profile(self, data_type: str | None = None, /) -> ColumnProfile: ...


class TextExaminer(Protocol):
    def add(self, text: str | bytes, place: str = "", /) -> None: ...

    def add_fields(self, fields: Mapping[tuple[str, ...], "Values"], /) -> None: ...

    def profile(self) -> ColumnProfile: ...


class Examiners(Protocol):
    def column(self, name: str, table_name: str, /) -> ColumnExaminer: ...

    def text(self) -> TextExaminer: ...
