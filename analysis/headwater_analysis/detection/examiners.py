"""Examines a column or a text of any size, a batch at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from headwater_graph.model.profiles import ColumnProfile

if TYPE_CHECKING:
    import pyarrow

Values: TypeAlias = "Sequence[object] | pyarrow.Array | pyarrow.ChunkedArray"


class ColumnExaminer:
    def __init__(self, profile: Callable[[Sequence[object], str | None], ColumnProfile]) -> None:
        self._profile = profile
        self._values: list[object] = []

    def add(self, values: Values, first_row: int | None = None) -> None:
        """Examine the next values. `first_row` counts from 0, and by default they follow on."""
        self._values += values if isinstance(values, Sequence) else values.to_pylist()

    def profile(self, data_type: str | None = None) -> ColumnProfile:
        """Judge all the values together."""
        return self._profile(self._values, data_type)


class TextExaminer:
    def __init__(self, lines: ColumnExaminer) -> None:
        self._lines = lines

    def add(self, text: str | bytes, place: str = "") -> None:
        """Examine the next passage. Findings name its `place`, or else their line."""
        whole = text if isinstance(text, str) else text.decode(errors="replace")
        self._lines.add(whole.splitlines())

    def add_fields(self, fields: Mapping[tuple[str, ...], Values]) -> None:
        """Examine the next values of a JSON or XML document, by the keys that lead to them."""
        for values in fields.values():
            self._lines.add(values)

    def profile(self) -> ColumnProfile:
        """Judge the whole text. Its rows are its lines."""
        return replace(self._lines.profile(), fingerprint=())
