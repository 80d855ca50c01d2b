"""Many values in Arrow's memory, where kernels search them and Python sees only chosen rows."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from headwater_analysis.detection.cues import Cue, CueSet, occurs
from headwater_analysis.detection.texts import ENCODED, readable, to_text

#: Positions in a batch, ascending.
Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]

_TEXT = pa.large_string()
_STRETCH_BYTES = 2**16
_PROBES = 1000
_AS_SHAPE = bytes.maketrans(b"123456789", b"0" * 9)

# Once glibc has freed a block this large, it reuses memory for batches and stops mapping it anew.
bytes(30 * 2**20)


class Texts:
    """Values without nulls, and the searches of them."""

    def __init__(self, array: pa.Array, cues: CueSet, lines: bytes | None = None) -> None:
        self.array = array
        #: The values with a line break between them.
        self.lines = _joined(array, "\n") if lines is None else lines
        self._cues = cues

    @cached_property
    def starts(self) -> Rows:
        """Where each value starts in `lines`, and where one more would."""
        offsets = _offsets(self.array)
        starts: Rows = offsets - offsets[0] + np.arange(len(offsets))
        return starts

    @cached_property
    def absent(self) -> frozenset[str]:
        return frozenset.intersection(*self._stretches[1])

    @cached_property
    def _stretches(self) -> tuple[Rows, list[frozenset[str]]]:
        """Stretches of rows, by their lengths, and the cues that each lacks.

        A rare cue then costs a second search of its stretch alone.
        """
        cuts = np.searchsorted(self.starts, np.arange(0, len(self.lines) + 1, _STRETCH_BYTES))
        cuts = np.unique(np.append(cuts, len(self.array)))
        lines, starts = memoryview(self.lines), self.starts[cuts].tolist()
        return np.diff(cuts), [
            self._cues.absent_from(lines[a : b - 1]) for a, b in pairwise(starts)
        ]

    def has_letters(self) -> bool:
        return bool(np.frombuffer(self.lines, np.uint8).max() >= ord("A"))

    @cached_property
    def _distinct(self) -> pa.DictionaryArray | None:
        """The values as a dictionary, where they repeat so much that searching it is faster."""
        repeat = len(self.array.slice(0, _PROBES).unique()) < _PROBES * 0.7
        return self.array.dictionary_encode() if repeat else None

    def matching(self, expression: str, rows: Rows) -> Mask:
        """Tell which of these rows match."""
        if expression in self.absent or not len(rows):
            return np.zeros(len(rows), bool)
        if len(rows) > _PROBES and self._distinct is not None:
            indices: Rows = self._distinct.indices.to_numpy()[rows]
            return matches(self._distinct.dictionary, expression)[indices]
        return matches(self.take(rows), expression)

    def holding(self, character: str) -> Mask:
        """Tell which rows hold an ASCII character."""
        places = np.flatnonzero(np.frombuffer(self.lines, np.uint8) == ord(character))
        return np.diff(np.searchsorted(places, self.starts)) > 0

    def with_cues(self, cues: Sequence[Cue], rows: Rows) -> Mask:
        """Tell which of these rows have any of the cues."""
        possible = [cue for cue in cues if self.absent.isdisjoint(cue)]
        found = np.zeros(len(rows), bool)
        if not possible:
            return found
        lengths, absent = self._stretches
        among = np.repeat([any(map(each.isdisjoint, possible)) for each in absent], lengths)[rows]
        if single := "|".join(f"(?:{cue[0]})" for cue in possible if len(cue) == 1):
            found[among] = self.matching(single, rows[among])
        for cue in possible:
            if len(cue) != 1:
                found[among] |= self.with_all(cue, (), rows[among])
        return found

    def with_all(self, wanted: Sequence[str], unwanted: Sequence[str], rows: Rows) -> Mask:
        """Tell which of these rows match all that is wanted, and nothing that is unwanted."""
        found = np.ones(len(rows), bool)
        for expression in wanted:
            found[found] = self.matching(expression, rows[found])
        for expression in unwanted:
            # One search of many rows together costs less than a search of each.
            is_few = found.sum() < len(self.array) / 4
            if expression not in self.absent and (is_few or occurs(expression, self.lines)):
                found[found] = ~self.matching(expression, rows[found])
        return found

    def take(self, rows: Rows) -> pa.Array:
        if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
            return self.array.slice(rows[0], len(rows))
        return self.array.take(rows)


class Batch:
    def __init__(self, values: Any, cues: CueSet, lines: bytes | None = None) -> None:
        if getattr(values, "type", None) == pa.string_view():
            values = values.cast(_TEXT)
        self._given = values
        self._untrimmed = as_text(values)
        #: As `to_text` gives them.
        stripped = trimmed(self._untrimmed)
        self.written = Texts(stripped, cues, lines if stripped is self._untrimmed else None)
        self.lengths: Rows = np.diff(_offsets(self.written.array))
        self.filled: Rows = np.flatnonzero(self.lengths)
        #: As `readable` gives them.
        self.read = self.written
        if ENCODED not in self.written.absent:
            whole = self.written.array
            if b"\0" in self.written.lines:
                whole = pc.replace_substring(whole, "\0", "\n")
            decoded = readable(_joined(whole, "\0").decode()).encode()
            self.read = Texts(split(decoded, b"\0"), cues)

    def given(self, rows: Rows) -> list[object]:
        """Return these rows' values as they came."""
        if isinstance(self._given, Sequence):
            return [self._given[row] for row in rows.tolist()]
        return python_values(self._given.take(rows))

    def may_differ(self, rows: Rows) -> Mask:
        """Tell which of these rows are short values that were trimmed or decoded.

        Their layout is not the one that kernels see.
        """
        if self.written.array is self._untrimmed and self.read is self.written:
            return rows < 0
        read = np.diff(_offsets(self.read.array))[rows]
        differs: Mask = (read != np.diff(_offsets(self._untrimmed))[rows]) & (read < 20)
        return differs

    @staticmethod
    def merged(some: Rows, others: Rows) -> Rows:
        return np.union1d(some, others) if len(others) else some

    def first_of_each_layout(self, rows: Rows) -> Mask:
        """Tell which of these rows are the first to have their digits in those places."""
        array = self._untrimmed.take(rows)
        _, offsets, data = array.buffers()
        shaped = pa.py_buffer(data.to_pybytes().translate(_AS_SHAPE))
        shapes = pa.Array.from_buffers(_TEXT, len(array), [None, offsets, shaped])
        # A dictionary numbers its entries in the order in which they appear.
        highest = np.maximum.accumulate(shapes.dictionary_encode().indices.to_numpy())
        return np.diff(highest, prepend=-1) > 0


def matches(array: pa.Array, expression: str) -> Mask:
    found: Mask = pc.match_substring_regex(array, expression).to_numpy(zero_copy_only=False)
    return found


def split(data: bytes, separator: bytes) -> pa.Array:
    """Split UTF-8 text at a separator of one byte."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(separator))
    offsets = np.concatenate(([0], ends - np.arange(len(ends)), [len(data) - len(ends)]))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data.replace(separator, b""))]
    return pa.Array.from_buffers(_TEXT, len(ends) + 1, buffers)


def python_values(array: Any) -> list[object]:
    """Convert Arrow's values, also those that Python's own types cannot hold."""
    values: list[object]
    try:
        values = array.to_pylist(maps_as_pydicts="strict")
    except KeyError:
        values = array.to_pylist()
    except (ValueError, OverflowError):
        # Nanoseconds, a year past 9999, or text that is not UTF-8.
        if pa.types.is_nested(array.type):
            return _nested_values(array)
        is_text = pa.types.is_string(array.type) or pa.types.is_large_string(array.type)
        values = array.cast(pa.large_binary() if is_text else _TEXT).to_pylist()
    return list(values)


def is_time_or_flag(values: Any) -> bool:
    """Whether they are Arrow's dates, times or booleans, in which no value can hide."""
    kind = getattr(values, "type", None)
    return kind is not None and (pa.types.is_temporal(kind) or pa.types.is_boolean(kind))


def _nested_values(array: Any) -> list[object]:
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    if pa.types.is_struct(array.type):
        fields = zip(*map(python_values, array.flatten()), strict=True)
        return [dict(zip(array.type.names, row, strict=True)) for row in fields]
    return [python_values(each.values) if each.is_valid else None for each in array]


def as_text(values: Any) -> pa.Array:
    """Convert a batch of any values to Arrow's text, with no nulls."""
    if isinstance(values, Sequence):
        texts = [value if type(value) is str else to_text(value) for value in values]
        try:
            return pa.array(texts, _TEXT)
        except UnicodeEncodeError:
            return pa.array([text.encode(errors="replace") for text in texts], _TEXT)
    array = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    kind = array.type
    if pa.types.is_float64(kind) or pa.types.is_float32(kind):
        array = _floats_as_text(array)
    elif pa.types.is_decimal(kind):
        array = pc.replace_substring_regex(array.cast(_TEXT), r"^(-?\d{7,})\.0+$", r"\1")
    elif kind not in (pa.string(), _TEXT) and not pa.types.is_integer(kind):
        is_plain_time = pa.types.is_date(kind) or pa.types.is_timestamp(kind)
        if not is_plain_time:
            return as_text(python_values(array))
    array = array.cast(_TEXT)
    return array.fill_null("") if array.null_count else array


def _floats_as_text(array: pa.Array) -> pa.Array:
    numbers = array.to_numpy(zero_copy_only=False)
    texts = pa.array(numbers, from_pandas=True).cast(_TEXT)
    # Arrow gives these an exponent, and `to_text` does not.
    large = np.abs(numbers) >= 10**9
    if not large.any():
        return texts
    written = pa.array(list(map(to_text, numbers[large].tolist())), _TEXT)
    return pc.replace_with_mask(texts, pa.array(large), written)


def trimmed(array: pa.Array) -> pa.Array:
    """Strip the spaces around each of Arrow's large strings. Most arrays have none."""
    offsets = _offsets(array)
    if offsets[0] == offsets[-1]:
        return array
    # As signed bytes, both ASCII's spaces and all that is not ASCII are this low.
    data = np.frombuffer(array.buffers()[2], np.int8)
    edges = (data.take(at, mode="clip").min() for at in (offsets[:-1], offsets[1:] - 1))
    return pc.utf8_trim_whitespace(array) if min(edges) <= ord(" ") else array


def _offsets(array: pa.Array) -> Rows:
    return np.frombuffer(array.buffers()[1], np.int64, len(array) + 1, array.offset * 8)


def _joined(array: pa.Array, separator: str) -> bytes:
    whole = pa.LargeListArray.from_arrays(np.array([0, len(array)]), array)
    joined: bytes = pc.binary_join(whole, pa.scalar(separator, _TEXT))[0].as_buffer().to_pybytes()
    return joined
