"""Keyed sketches of distinct values, in which two copies of a column can be seen to overlap."""

import re
from hashlib import blake2b
from itertools import pairwise
from statistics import median

from headwater_analysis.detection.names import Name

SIZE = 64

_FEWEST_DISTINCT = 20
#: A few shared cards or emails already mean something.
_FEWEST_SENSITIVE = 8
_SHORTEST_TEXT = 8
_SHORTEST_WORDS = 12
_FEWEST_DIGITS = 9
#: Integers closer together than this come from a counter.
_DENSE_GAP = 1000
_PROBES = 50

_WRITTEN_NUMBER = re.compile(r"[+(]?[0-9][0-9 ()-]*+|[0-9]{3,4}(\.[0-9]{3,4}){2,3}(?<=[0-9]{4})")
_IBAN = re.compile(r"[a-z]{2}[0-9]{2}( [a-z0-9]{1,4}){3,8}")
_ORDINARY = re.compile(
    r"""(?ix)
      (\d{4}[/.-]\d\d?[/.-]\d\d? | \d\d?[/.-](\d\d?|[a-z]{3})[/.-]\d{2}(\d\d)?)([ T,].{0,32})?
    | ([a-z]{3,9},?\ )?(\d\d?\ [a-z]{3,9}|[a-z]{3,9}\.?\ \d\d?),?\ \d{4}([ ,].{0,32})?
    | (-?\d+\ days?,?\ )?\d+:\d\d(:\d\d)?[\d.+:z-]*(\ ?[ap]m)?
    | [-+(]?([$€£¥]|usd|eur|gbp)?\ ?-?(\d+|\d{1,3}([,.\ ']\d{3})+)[.,]\d+
      (e[+-]?\d+)?\)?\ ?(\D{1,3})?
    | -?[$€£¥]\ ?[\d,.]+ | -\d+
    """
)
_MEASURE = re.compile(r"\b(amount|price|total|balance|cents|revenue|cost|bytes|size|count|at)$")
_NOT_DIGITS = str.maketrans("", "", "+() -.")
_SECONDS_OF_OUR_TIME = range(946_684_800, 2_208_988_800)


def sketch(
    name: Name, given: list[str], key: bytes, *, sensitive: bool
) -> tuple[tuple[int, ...], int]:
    """Return the fingerprint of these values, and how many of them are distinct."""
    texts = list(dict.fromkeys(given))
    if len(texts) < _FEWEST_SENSITIVE:
        return (), len(texts)
    probes = texts[:: max(1, len(texts) // _PROBES)]
    if not sensitive and _mostly(_ORDINARY, probes):
        return (), len(texts)
    values = set(map(_normalised, texts))
    if len(values) < (_FEWEST_SENSITIVE if sensitive else _FEWEST_DISTINCT):
        return (), len(values)
    if not sensitive and _overlaps_by_chance(name, values, len(given)):
        return (), len(values)
    keyed = blake2b(key=key, digest_size=8)
    digests = []
    for value in values:
        hasher = keyed.copy()
        hasher.update(value.encode(errors="replace"))
        digests.append(hasher.digest())
    smallest = {int.from_bytes(digest) >> 2 for digest in sorted(digests)[:SIZE]}
    return tuple(sorted(smallest)), len(values)


def _normalised(text: str) -> str:
    if (whole := text.removesuffix(".0")).isdigit():
        return whole.lstrip("0")
    if not text.isascii():
        text = " ".join(text.split())
    text = text.casefold()
    if text[-1].isdigit() and _WRITTEN_NUMBER.fullmatch(text):
        return text.translate(_NOT_DIGITS).lstrip("0")
    return text.replace(" ", "") if text[4:5] == " " and _IBAN.fullmatch(text) else text


def _mostly(expression: re.Pattern[str], texts: list[str]) -> bool:
    return sum(1 for text in texts if expression.fullmatch(text)) > len(texts) / 2


def _overlaps_by_chance(name: Name, values: set[str], rows: int) -> bool:
    length = median(map(len, values))
    if length < _SHORTEST_TEXT:
        return True
    numbers = sorted(int(value) for value in values if value.isdecimal() and len(value) < 40)
    if len(numbers) <= len(values) / 2:
        # Words that are short or repeat are a vocabulary, such as countries or job titles.
        repeat = len(values) < rows / 4
        return (repeat or length < _SHORTEST_WORDS) and not re.search("[0-9]", "".join(values))
    if length < _FEWEST_DIGITS or name.has(_MEASURE):
        return True
    gap = median(after - before for before, after in pairwise(numbers))
    return gap < _DENSE_GAP or _is_time(numbers[len(numbers) // 10], numbers[-len(numbers) // 10])


def _is_time(*numbers: int) -> bool:
    """Seconds since 1970, or a fraction of them, or a date and time without separators."""
    return any(
        all(number // unit in _SECONDS_OF_OUR_TIME for number in numbers)
        for unit in (1, 10**3, 10**6, 10**9)
    ) or all(re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d(\d\d){2,3}", str(each)) for each in numbers)
