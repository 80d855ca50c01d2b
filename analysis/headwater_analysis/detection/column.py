"""A column's values as one text, since one search of it is far faster than a search of each."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, compress
from string import ascii_letters, digits
from typing import NamedTuple

from headwater_analysis.detection.names import Name, words_of
from headwater_analysis.detection.texts import readable, to_text

_SEPARATOR = "\0"
CONTEXT_LENGTH = 48
_SHAPES = bytes.maketrans((digits + ascii_letters).encode(), b"0" * 10 + b"a" * 52)
FILLERS = frozenset({"no", "nr", "num", "number", "is", "was", "id", "code", "s", "value"})
_OTHER_NUMBERS = re.compile(
    r"(order|ord|invoice|inv|tracking|shipment|parcel|ticket|serial|sn|sku|part|imei|iccid|isbn"
    r"|barcode|ean|batch|lot|model|item|product|case|policy|receipt|booking|confirmation|voucher"
    r"|coupon|txn|transaction|trace|span|request|session|po|rma|awb|claim|timestamp|ts)s?"
)


class Hit(NamedTuple):
    """A part of one value."""

    row: int
    start: int
    end: int
    text: str

    def __repr__(self) -> str:
        return f"Hit(row={self.row})"


class Column:
    """A column's filled values, joined for searching. A hit's `row` counts only those."""

    def __init__(
        self,
        name: Name,
        values: Sequence[object],
        numbers: Sequence[int] | None = None,
        *,
        is_decoded: bool = False,
    ) -> None:
        """`numbers` says where each value stands in the whole column."""
        self.name = name
        self.texts = list(map(to_text, values))
        #: For each filled value, its number and itself as it came.
        self.numbers, self.given = numbers or range(len(values)), values
        if not all(self.texts):
            self.numbers = list(compress(self.numbers, self.texts))
            self.given = list(compress(values, self.texts))
            self.texts = list(filter(None, self.texts))
        written = _SEPARATOR.join(self.texts)
        joined = written
        if written.count(_SEPARATOR) >= len(self.texts):
            joined = _SEPARATOR.join(text.replace(_SEPARATOR, "\n") for text in self.texts)
        self.text = joined if is_decoded else readable(joined)
        self.is_as_written = self.text == written

    @cached_property
    def _starts(self) -> list[int]:
        texts = self.texts if self.is_as_written else self.text.split(_SEPARATOR)
        return [0, *accumulate([len(text) + 1 for text in texts])]

    @cached_property
    def _shape(self) -> bytes:
        return self.text.encode("ascii", "replace").translate(_SHAPES)

    def has_shape(self, *shapes: bytes) -> bool:
        """Test for a shape cheaply, before a search. In one, `0` is a digit and `a` a letter."""
        return any(shape in self._shape for shape in shapes)

    def search(self, expression: re.Pattern[str], group: int = 0) -> Iterator[Hit]:
        for match in expression.finditer(self.text):
            yield self.hit_at(*match.span(group))

    def hit_at(self, start: int, end: int) -> Hit:
        return Hit(bisect_right(self._starts, start) - 1, start, end, self.text[start:end])

    def value_at(self, row: int) -> Hit:
        start, end = self._starts[row], self._starts[row + 1] - 1
        return Hit(row, start, end, self.text[start:end])

    def whole_values(self) -> Iterator[Hit]:
        return map(self.value_at, range(len(self.texts)))

    def is_whole(self, hit: Hit) -> bool:
        return hit.start == self._starts[hit.row] and hit.end == self._starts[hit.row + 1] - 1

    def before(self, hit: Hit, length: int = CONTEXT_LENGTH) -> str:
        return self.text[max(self._starts[hit.row], hit.start - length) : hit.start]

    def after(self, hit: Hit, length: int = CONTEXT_LENGTH) -> str:
        return self.text[hit.end : min(self._starts[hit.row + 1] - 1, hit.end + length)]

    def lead_word(self, hit: Hit) -> str:
        """Return the word before a hit: "order" in `Order no. 12` and in `{"orderId": 12}`."""
        before = self.before(hit)
        for word in reversed(words_of(before).split() if before else ()):
            if word not in FILLERS:
                return word
        return ""

    def is_called_otherwise(self, hit: Hit) -> bool:
        """Whether the text, or a whole value's column name, calls it some other number."""
        if self.is_whole(hit):
            return self._is_identifier
        before = self.before(hit)
        # In "order 12: 34", the word is about 12.
        about_it = words_of(re.split(r"\d", before)[-1]).split()
        lead = next((word for word in reversed(about_it) if word not in FILLERS), "")
        if _OTHER_NUMBERS.fullmatch(lead):
            return not before.rstrip().endswith((",", ";", "!"))
        return before[-1:] in ("-", "_") and before[-2:-1].isalnum()

    @cached_property
    def _is_identifier(self) -> bool:
        return self.name.is_identifier
