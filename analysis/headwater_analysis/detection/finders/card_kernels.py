"""Sorts a batch's plainest long numbers into their kinds with numpy, and leaves the rest.

No rule is repeated here. Numbers with the same words before them are of one kind, so the rules
are asked about one and their answer holds for all.
"""

import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from headwater_analysis.detection.batches import Mask, Rows, Texts, matches
from headwater_analysis.detection.catalogue.numbers import LUHN_DOUBLED, has_issuer
from headwater_analysis.detection.column import CONTEXT_LENGTH, FILLERS, Column
from headwater_analysis.detection.finders.card_kinds import (
    DETAILS_FOLLOW,
    OTHER_CARD,
    Context,
    Kind,
    numbers_in,
)
from headwater_analysis.detection.finders.card_numbers import (
    CARD_WORD,
    CARD_WORD_CUE,
    PLAIN_CUE,
    PLAIN_LENGTHS,
    SPREADSHEET_DIGITS,
)
from headwater_analysis.detection.finders.card_tally import (
    NO_CEILING,
    OPENING,
    SCRAMBLER,
    CardTally,
)
from headwater_analysis.detection.names import parse_name, words_of
from headwater_analysis.detection.re2_syntax import BEYOND_ASCII, among_words, loosened
from headwater_analysis.detection.tally import MOST_PLACES, Group

_Bytes = NDArray[np.uint8]
_ZERO = ord("0")
_SHORTEST, _LONGEST = PLAIN_LENGTHS
_AFTER = 16
_IN_FOURS = r"^(?:\d{4} \d{4} \d{4} \d{4}|\d{4}-\d{4}-\d{4}-\d{4})$"
_DIGITS_OF_FOURS = np.array([0, 0, 0, *(at for at in range(19) if at % 5 != 4)])
#: After a number, what the rules look at more closely.
_UNUSUAL_END = r"^(?:[A-Za-z]|\.[0-9eE])"
#: Each is the words before some numbers. Looking for more costs more than judging what is left.
_MOST_TEMPLATES, _MOST_MISSES = 200, 12
_WORD = re.compile(r"[A-Za-z]+")
_DOUBLED = np.array(LUHN_DOUBLED, np.uint8)
_POWERS = 10 ** np.arange(_LONGEST + 1, dtype=np.uint64)
_UNKNOWN, _NO_NUMBER, _WHOLE = -2, -1, 0


class _Runs(NamedTuple):
    """Runs of digits, by their row, where they start, and their length with any separators."""

    row: Rows
    start: Rows
    width: Rows
    length: Rows

    def only(self, chosen: Mask | Rows) -> "_Runs":
        return _Runs(*(each[chosen] for each in self))


def rows_to_judge(tally: CardTally, texts: Texts, rows: Rows) -> tuple[Rows, Rows]:
    """Tally the plain numbers of a batch. Return the rows that are left, and those counted."""
    cues = [cue for cue in tally.finder.cues(tally.name) if cue != PLAIN_CUE]
    left = np.zeros(len(texts.array), bool)
    # The margins let a window be taken around any number.
    margin = b"\n" * CONTEXT_LENGTH
    data = np.frombuffer(b"".join((margin, texts.lines, margin)), np.uint8)
    starts = texts.starts + CONTEXT_LENGTH
    unusual = rows[texts.with_cues(cues, rows)]
    is_in_fours = texts.matching(_IN_FOURS, unusual)
    left[unusual[~is_in_fours]] = True
    runs = _runs(data, starts, unusual[is_in_fours], has_plain=PLAIN_CUE[0] not in texts.absent)
    is_asked = np.zeros_like(left)
    is_asked[rows] = True
    runs = runs.only(is_asked[runs.row])
    if not len(runs.row):
        return np.flatnonzero(left), rows[:0]
    is_opening = np.array([tally.opened[length] < OPENING for length in range(_LONGEST + 1)])
    left[runs.row[is_opening[runs.length]]] = True
    runs = runs.only(~left[runs.row])
    runs = runs.only(_are_issued(data, runs))
    templates, surroundings = _surroundings(data, starts, runs)
    left[runs.row[templates == _UNKNOWN]] = True
    runs, templates = runs.only(templates >= _WHOLE), templates[templates >= _WHOLE]
    counted = _tally(tally, data, runs, templates, surroundings, left)
    return np.flatnonzero(left), counted


def _runs(data: _Bytes, starts: Rows, in_fours: Rows, *, has_plain: bool) -> _Runs:
    first = length = in_fours[:0]
    if has_plain:
        long = data - _ZERO < 10
        for step in (1, 2, 4, _SHORTEST - 8):
            long = long[:-step] & long[step:]
        edges = np.flatnonzero(long[1:] != long[:-1]) + 1
        first, length = edges[::2], edges[1::2] - edges[::2] + _SHORTEST - 1
        is_fraction = (data[first - 1] == ord(".")) & (data[first - 2] - _ZERO < 10)
        first, length = (each[(length <= _LONGEST) & ~is_fraction] for each in (first, length))
    grouped = np.ones(len(in_fours), np.int64)
    runs = _Runs(
        np.concatenate((np.searchsorted(starts, first, "right") - 1, in_fours)),
        np.concatenate((first, starts[in_fours])),
        np.concatenate((length, grouped * 19)),
        np.concatenate((length, grouped * 16)),
    )
    return runs.only(np.argsort(runs.start)) if len(in_fours) and len(first) else runs


def _are_issued(data: _Bytes, runs: _Runs) -> Mask:
    keys = runs.length * 10_000 + _first_digits(data, runs, 4)
    issuers = _issuers()
    for key in np.unique(keys[issuers[keys] < 0]).tolist():
        issuers[key] = has_issuer(f"{key % 10_000:04}".ljust(key // 10_000, "0"))
    issued: Mask = issuers[keys] > 0
    return issued


@cache
def _issuers() -> NDArray[np.int8]:
    """By a number's length and first four digits, whether it is issued. Filled in when asked."""
    return np.full((_LONGEST + 1) * 10_000, -1, np.int8)


def _first_digits(data: _Bytes, runs: _Runs, count: int) -> Rows:
    number = np.zeros(len(runs.row), np.int64)
    for at in range(count):
        number = number * 10 + (data[runs.start + at] - _ZERO)
    return number


def _surroundings(
    data: _Bytes, starts: Rows, runs: _Runs
) -> tuple[Rows, list[tuple[Context | None, str]]]:
    """Number the runs by their context and lead, and list those."""
    room_before = runs.start - starts[runs.row]
    room_after = starts[runs.row + 1] - 1 - runs.start - runs.width
    templates = np.where((room_before == 0) & (room_after == 0), _WHOLE, _UNKNOWN)
    surroundings: list[tuple[Context | None, str]] = [(None, "")]
    in_text = np.flatnonzero(templates == _UNKNOWN)
    if not len(in_text):
        return templates, surroundings
    before = sliding_window_view(data, CONTEXT_LENGTH)[runs.start[in_text] - CONTEXT_LENGTH]
    # Zero bytes stand for what lies outside the value.
    cut = np.flatnonzero(room_before[in_text] < CONTEXT_LENGTH)
    before[cut] *= np.arange(CONTEXT_LENGTH, 0, -1) <= room_before[in_text][cut, None]
    digits = before - _ZERO
    before -= digits * (digits < 10)
    after = sliding_window_view(data, _AFTER)[(runs.start + runs.width)[in_text]]
    after *= np.arange(_AFTER) < room_after[in_text, None]
    found = _by_template(before, surroundings)
    # The last two stand for the numbers that have no template.
    contexts = np.array([*(context or 0 for context, _ in surroundings), 0, 0])
    is_bare, is_card = ((contexts == each)[found] for each in (Context.NONE, Context.CARD))
    for windows, among, cue in (
        (before, (found > _WHOLE) & _has_card(before), among_words(OTHER_CARD)),
        (before, is_bare, CARD_WORD_CUE),
        (after, is_card, _UNUSUAL_END),
        (after, ~is_card, f"{_UNUSUAL_END}|^{loosened(DETAILS_FOLLOW)}|{BEYOND_ASCII}"),
    ):
        chosen = np.flatnonzero(among & (found > _WHOLE))
        found[chosen[_windows_matching(windows[chosen], cue)]] = _UNKNOWN
    found[(before.view(np.uint64) & 0x8080808080808080).any(axis=1) & is_bare] = _UNKNOWN
    templates[in_text] = found
    return templates, surroundings


def _by_template(before: _Bytes, surroundings: list[tuple[Context | None, str]]) -> Rows:
    found = np.full(len(before), _UNKNOWN)
    waiting, misses = np.arange(len(before)), 0
    while len(waiting) and misses < _MOST_MISSES and len(surroundings) < _MOST_TEMPLATES:
        window = before[waiting[0]]
        template = _template(window.tobytes().decode("latin-1"))
        ending = window[-len(template) :].tobytes()
        endings = np.ascontiguousarray(before[waiting, -len(ending) :]).view(f"V{len(ending)}")
        alike = endings[:, 0] == np.void(ending)
        if template.isascii() and (surrounding := _judged(template)):
            found[waiting[alike]] = len(surroundings)
            surroundings.append(surrounding)
        elif template.isascii():
            found[waiting[alike]] = _NO_NUMBER
        misses += int(alike.sum()) < len(waiting) / 200
        waiting = waiting[~alike]
    return found


def _template(before: str) -> str:
    """The end of the text before a number, with the last word that says anything, or of a card."""
    words = [(word.start(), words_of(word[0])) for word in _WORD.finditer(before)]
    telling = [start for start, word in words if not FILLERS.issuperset(word.split())]
    of_cards = [start for start, word in words if CARD_WORD.search(word)]
    return before[max(min(telling[-1:] + of_cards[-1:], default=0) - 1, 0) :]


@lru_cache(maxsize=4096)
def _judged(template: str) -> tuple[Context | None, str] | None:
    """Ask the rules about a number that follows these words. None if they see no number."""
    text = "~" + template.lstrip("\0") + "4" * 16
    column = Column(parse_name(""), [text], is_decoded=True)
    kinds = [number.kind for hit, number in numbers_in(column) if hit.end == len(text)]
    return (kinds[0].context, kinds[0].lead) if kinds else None


def _has_card(windows: _Bytes) -> bool:
    return b"card" in windows.tobytes().lower()


def _windows_matching(windows: _Bytes, expression: str) -> Mask:
    if not len(windows):
        return np.zeros(0, bool)
    # A window may begin inside a character, so all that is not ASCII becomes one stand-in.
    plain = np.where(windows > 127, np.uint8(127), windows)
    offsets = np.arange(len(windows) + 1) * windows.shape[1]
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(plain)]
    array = pa.Array.from_buffers(pa.large_string(), len(windows), buffers)
    return matches(array, expression.replace(BEYOND_ASCII, r"\x7f"))


def _checked(data: _Bytes, runs: _Runs) -> tuple[NDArray[np.uint64], Mask]:
    """Each run's value, and whether it passes Luhn's check."""
    digits = sliding_window_view(data, _LONGEST)[runs.start + runs.width - _LONGEST] - _ZERO
    grouped = runs.width > runs.length
    digits[grouped] = digits[grouped][:, _DIGITS_OF_FOURS]
    places = np.ascontiguousarray(digits.T)
    value, total = np.zeros(len(digits), np.uint64), np.zeros(len(digits), np.uint8)
    for remaining, digit in zip(range(_LONGEST, 0, -1), places, strict=True):
        digit = digit * (runs.length >= remaining) if remaining > _SHORTEST else digit
        value = value * np.uint64(10) + digit
        total += digit if remaining % 2 else _DOUBLED.take(digit)
    return value, total % 10 == 0


def _tally(
    tally: CardTally,
    data: _Bytes,
    runs: _Runs,
    templates: Rows,
    surroundings: list[tuple[Context | None, str]],
    left: Mask,
) -> Rows:
    """Sample and count the runs of all rows that are not `left`, which it may add to."""
    value, valid = _checked(data, runs)
    lost = _POWERS[np.maximum(runs.length - SPREADSHEET_DIGITS, 0)]
    rounded = (templates == _WHOLE) & (runs.length > SPREADSHEET_DIGITS) & (value % lost == 0)
    traits = (templates, runs.length, runs.width, _first_digits(data, runs, 3), rounded)
    sizes = (len(surroundings), _LONGEST + 1, _LONGEST + 1, 1000, 2)
    encoded = pa.array(np.ravel_multi_index(traits, sizes)).dictionary_encode()
    of_run = encoded.indices.to_numpy()
    listed = (each.tolist() for each in np.unravel_index(encoded.dictionary.to_numpy(), sizes))
    kinds = [
        tally.bounded(
            Kind._make((*surroundings[at], length, width, str(prefix), True, bool(zeros)))
        )
        for at, length, width, prefix, zeros in zip(*listed, strict=True)
    ]
    marked = np.flatnonzero(valid | rounded)
    rows = runs.row[marked]
    left[rows[1:][rows[1:] == rows[:-1]]] = True
    counted = []
    for key, members in _grouped(of_run[marked] * 2 + valid[marked], rows):
        marks = frozenset({(kinds[key // 2], bool(key % 2))})
        group = tally.groups.get(marks) or Group()
        # The first of each kind are judged in full, for their places and their layout.
        left[members[: max(MOST_PLACES - len(group.first), 0)]] = True
        if len(members := members[~left[members]]):
            tally.count(marks, len(members))
            counted.append(members)
    tally.whole_numbers += int(((templates == _WHOLE) & ~left[runs.row]).sum())
    _sample(tally, kinds, of_run, value, valid)
    return np.sort(np.concatenate(counted)) if counted else rows[:0]


def _sample(
    tally: CardTally, kinds: list[Kind], of_run: Rows, value: NDArray[np.uint64], valid: Mask
) -> None:
    ceilings = np.array([tally.ceilings.get(kind, NO_CEILING) for kind in kinds], np.uint64)
    scrambled = value * np.uint64(SCRAMBLER)
    low = np.flatnonzero(scrambled <= ceilings[of_run])
    low = low[np.argsort(scrambled[low])]
    # The same number twice would take the place of another.
    low = low[np.argsort(of_run[low], kind="stable")]
    is_new = np.ones(len(low), bool)
    is_new[1:] = (np.diff(scrambled[low]) != 0) | (np.diff(of_run[low]) != 0)
    for key, members in _grouped(of_run[low[is_new]], low[is_new]):
        chosen = members[: 2 * tally.sample_size + 1]
        numbers = zip(scrambled[chosen].tolist(), valid[chosen].tolist(), strict=True)
        tally.sample(kinds[key], numbers)


def _grouped(keys: Rows, members: Rows) -> list[tuple[int, Rows]]:
    if not len(keys):
        return []
    order = np.argsort(keys, kind="stable")
    distinct, first = np.unique(keys[order], return_index=True)
    ordered, ends = members[order], pairwise([*first.tolist(), len(keys)])
    return [(key, ordered[a:b]) for key, (a, b) in zip(distinct.tolist(), ends, strict=True)]
