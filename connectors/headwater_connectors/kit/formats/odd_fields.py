"""Finds a lone card among fixed-width records, where it touches the digits of other fields.

Nothing in its record shows where it starts, but the other records do: they have other characters
in those positions. Luhn's check plays no part here, so detection can still judge chance.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from headwater_analysis.detection.catalogue.numbers import has_issuer

#: A digit is odd in a position where at most one record in so many has it.
_RARITY = 50
#: Fewer odd digits than this are only a large amount, or a rare code.
_FEWEST_ODD = 6
_CARD_WIDTHS = (16, 15)


class OddFields:
    def __init__(self, width: int) -> None:
        self._width = width
        self._records = 0
        #: How many records have had each character in each position.
        self._counts = np.zeros((width, 256), np.int64)

    def among(self, records: Sequence[str]) -> Iterator[tuple[int, int, int]]:
        """Take the next records. Yield each odd number's record, start and end."""
        width = self._width
        text = "".join(record[:width].ljust(width) for record in records).encode("ascii", "replace")
        characters = np.frombuffer(text, np.uint8).reshape(-1, width)
        cells = characters + np.arange(width) * 256
        self._counts += np.bincount(cells.ravel(), minlength=width * 256).reshape(width, 256)
        self._records += len(records)
        is_rare = self._counts.ravel() * _RARITY <= self._records
        is_odd = is_rare[cells] & (characters - ord("0") < 10)
        for row in np.flatnonzero(is_odd.sum(axis=1) >= _FEWEST_ODD).tolist():
            for start, end in _numbers(records[row], np.flatnonzero(is_odd[row]).tolist()):
                # A record of a rare type, such as a batch's totals, is odd all over.
                if start == 0 or not is_rare[cells[row, 0]]:
                    yield row, start, end


def _numbers(record: str, odd: list[int]) -> Iterator[tuple[int, int]]:
    """A number starts with the odd digits or, if it overflows a shorter one, ends with them."""
    done = 0
    for at, first in enumerate(odd):
        near = [each for each in odd[at : at + 16] if each < first + 16]
        if first < done or len(near) < _FEWEST_ODD:
            continue
        done = near[-1] + 1
        spans = [(first, first + width) for width in _CARD_WIDTHS]
        spans += [(done - width, done) for width in _CARD_WIDTHS if done >= width]
        for start, end in spans:
            digits = record[start:end]
            is_number = len(digits) == end - start and digits.isascii() and digits.isdecimal()
            if is_number and has_issuer(digits):
                yield start, end
                break
