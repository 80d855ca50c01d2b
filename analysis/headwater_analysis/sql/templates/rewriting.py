"""Text that was made from a script, and knows where in the script each of its parts came from."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

#: The span to replace, and its new text.
Edit = tuple[int, int, str]


class _Part(NamedTuple):
    start: int
    #: The span of the script that it copies, or that it stands for.
    first: int
    last: int
    is_copy: bool


class Rewritten:
    def __init__(self, text: str, parts: list[_Part] | None = None) -> None:
        """Without `parts`, it is the script itself."""
        self.text = text
        self.parts = parts or [_Part(0, 0, len(text), True)]
        self._starts = [part.start for part in self.parts]

    def index_at(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    def origin(self, start: int, end: int) -> tuple[int, int]:
        """Return the span of the script that gave this span."""
        head, tail = (
            self.parts[self.index_at(start)],
            self.parts[self.index_at(max(end - 1, start))],
        )
        first = head.first + start - head.start if head.is_copy else head.first
        return first, tail.first + end - tail.start if tail.is_copy else tail.last

    def edited(self, edits: Iterable[Edit]) -> "Rewritten":
        """Apply edits that are in order and do not overlap."""
        writer, done = Writer(self), 0
        for start, end, text in edits:
            writer.copy(done, start)
            writer.replace(start, end, text)
            done = end
        if not done:
            return self
        writer.copy(done, len(self.text))
        return writer.result()


class Writer:
    """Builds new text from spans of a source, in any order."""

    def __init__(self, source: Rewritten) -> None:
        self._source = source
        self._texts: list[str] = []
        self._parts: list[_Part] = []
        self.length = 0

    def copy(self, start: int, end: int) -> None:
        source = self._source
        while start < end:
            index = source.index_at(start)
            is_last = index + 1 == len(source.parts)
            stop = end if is_last else min(end, source.parts[index + 1].start)
            self._add(source.text[start:stop], start, stop, source.parts[index].is_copy)
            start = stop

    def replace(self, start: int, end: int, text: str) -> None:
        if text:
            self._add(text, start, end, False)

    def result(self) -> Rewritten:
        return Rewritten("".join(self._texts), self._parts)

    def _add(self, text: str, start: int, end: int, is_copy: bool) -> None:
        self._parts.append(_Part(self.length, *self._source.origin(start, end), is_copy))
        self._texts.append(text)
        self.length += len(text)
