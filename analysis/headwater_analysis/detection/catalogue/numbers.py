"""Card numbers, IBANs and US social security numbers in text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from string import ascii_uppercase

from stdnum import numdb

from headwater_analysis.detection.catalogue.found import Certainty, Found

_ISSUED = re.compile(
    r"""
      4\d{12}(\d{3}){0,2}                                       # Visa
    | (5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}  # Mastercard
    | 3[47]\d{13}                                               # American Express
    | 3(0[0-59]|[689]\d)\d{11}(\d{2}|\d{5})?                    # Diners Club
    | 35\d{14}(\d{3})? | (2131|1800)\d{11}                      # JCB
    | (6011|64[4-9]\d|65\d\d)\d{12}(\d{3})?                     # Discover, Troy, Elo
    | (62|81)\d{14,17}                                          # UnionPay
    | (5018|5020|5038|5893|6304|6759|676[1-3])\d{9,15}          # Maestro
    | (50|5[6-9]|6\d)\d{10}                                     # its shortest numbers
    | 220[0-4]\d{12}(\d{3})?                                    # Mir
    | (50|5[6-8]|60|63|67|82)\d{14} | 9792\d{12}                # RuPay and other national schemes
    """,
    re.VERBOSE | re.ASCII,
)
#: What each digit counts for in every second place of Luhn's check.
LUHN_DOUBLED = (0, 2, 4, 6, 8, 1, 3, 5, 7, 9)
_DOUBLING = bytes.maketrans(b"0123456789", "".join(map(str, LUHN_DOUBLED)).encode())
_DASHES = "\\-\u2010-\u2015\u2212"
DIGIT_GAP = rf"[\s\u200b.,_{_DASHES}]{{1,3}}"
#: Groups of digits that may hold a card number, or several. Which groups do is decided afterwards.
_DIGIT_GROUPS = re.compile(rf"(?<!\d)(?=(?:\d(?:{DIGIT_GAP})?){{12}})\d++(?:{DIGIT_GAP}\d++)*+")
_GROUP = re.compile(r"\d++")
#: How cards are written, longest first: whole, as they are embossed, and as a spreadsheet does it.
_CARD_LAYOUTS = (
    (4, 4, 4, 4),
    (4, 4, 4, 4, 3),
    *((4, 4, 4, 4, 2), (4, 4, 4, 4, 1), (4, 6, 5), (4, 6, 4), (4, 4, 5)),
    *((4, 4, 4, 3), (4, 4, 4, 2), (4, 4, 4, 1), (4, 4, 4)),
    *((1, 3, 3, 3, 3, 3), (3, 3, 3, 3, 3)),
    *((length,) for length in range(12, 20)),
)
_LAYOUTS_BY_FIRST = {
    first: [layout for layout in _CARD_LAYOUTS if layout[0] == first] for first in range(1, 20)
}
_LONG_NUMBER = re.compile(r"(?<!\d)(?!20)[2-9]\d{3}(\d{9}|([ .-]\d{4}){3}|[ .-]\d{6}[ .-]\d{4})")
_CARD_LEAD = re.compile(r"(?i)(?:card|maestro)[a-z_ ]{0,10}\W{0,4}$")
_WHOLE_PART = re.compile(r"(?<!\w)\d{1,3}\.$")
#: A word before a number, as in `acc4111...`, is none, though it has only the letters of one.
_HASH = re.compile(
    r"(?i)(?<![^\W_])(?![a-f]++\d{13,19}+(?![^\W_]))"
    r"(?:(?=\d*+[a-f])[0-9a-f]{19,}+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?![^\W_])"
)

# Only the start is consumed, so that one IBAN cannot swallow the next.
_IBAN_START = re.compile(r"(?<![A-Za-z0-9])(?=([A-Za-z]{2})[0-9]{2}[ _-]?[A-Za-z0-9]{4})")
_IBAN_PARTS = {"n": "[0-9]", "a": "[A-Z]", "c": "[A-Z0-9]"}
_SHORTEST_ACCOUNT = 11
_IBAN_DIGITS = str.maketrans(
    {**{letter: str(int(letter, 36)) for letter in ascii_uppercase}, **dict.fromkeys(" _-", "")}
)

GROUPED_SSN = re.compile(
    rf"(?<![^\W_]|\+)(?<![0-9][.-])[0-9]{{3}}([ {_DASHES}])[0-9]{{2}}\1[0-9]{{4}}"
    r"(?![^\W_]|[.-][0-9])",
    re.ASCII,
)
SSN_LEAD = re.compile(r"(?i)(ssn|ss ?#|social([ _-]?security)?)[a-z_ ]{0,12}\W{0,6}$")
UNGROUPED_SSN = re.compile(r"(?<![0-9])[0-9]{3}([._/]?)[0-9]{2}\1[0-9]{4}(?![0-9])")


def cards(text: str) -> Iterator[Found]:
    """Find the numbers that pass Luhn's check and start like a card's, however grouped."""
    text = text.replace("%20", "   ")
    for run in _DIGIT_GROUPS.finditer(text):
        groups = list(_GROUP.finditer(text, *run.span()))
        at = 0
        while at < len(groups):
            card, used = _card_at(text, groups[at : at + 6])
            if card:
                yield card
            at += used


def passes_luhn(digits: str) -> bool:
    total = sum(digits[::-2].encode()) + sum(digits[-2::-2].encode().translate(_DOUBLING))
    return (total - len(digits) * ord("0")) % 10 == 0


def has_issuer(digits: str) -> bool:
    """Whether a card scheme gives out numbers that start so, and are this long."""
    return _ISSUED.fullmatch(digits) is not None


def has_card_layout(text: str) -> bool:
    """Whether it holds a number as long as a card's that is no timestamp, valid or not."""
    return _LONG_NUMBER.search(text) is not None


def _card_at(text: str, groups: list[re.Match[str]]) -> tuple[Found | None, int]:
    """The card that starts with the first of these groups, and how many groups it takes."""
    lengths = tuple(len(group[0]) for group in groups)
    for layout in _LAYOUTS_BY_FIRST.get(lengths[0], ()):
        if lengths[: len(layout)] != layout:
            continue
        start, end = groups[0].start(), groups[len(layout) - 1].end()
        # Other scripts' digits become ours.
        digits = str(int("1" + "".join(group[0] for group in groups[: len(layout)])))[1:]
        is_list = layout[0] == 4 and "," in text[start:end]
        if is_list or not passes_luhn(digits) or is_inside_a_number(text, start, end):
            continue
        if len(digits) == 12:
            is_called_card = _CARD_LEAD.search(text[max(start - 24, 0) : start])
            certainty = Certainty.LIKELY if has_issuer(digits) and is_called_card else None
        elif has_issuer(digits):
            certainty = Certainty.LIKELY
        else:
            # Timestamps pass the check one time in ten too, but begin otherwise.
            certainty = Certainty.POSSIBLE if digits[0] in "3456" else None
        if certainty:
            # Three digits after sixteen are the card's security code.
            has_code = layout == (4, 4, 4, 4) and lengths[4:5] == (3,)
            end = groups[4].end() if has_code and groups[4].start() == end + 1 else end
            return Found(start, end, "CARD_NUMBER", certainty), len(layout)
    return None, 1


def is_inside_a_number(text: str, start: int, end: int) -> bool:
    """Whether the digits are a fraction, or a part of a hash or a UUID."""
    if _WHOLE_PART.search(text[max(start - 5, 0) : start]):
        return True
    hashes = _HASH.finditer(text, max(start - 128, 0), end + 128)
    return any(each.start() <= start and end <= each.end() for each in hashes)


def ibans(text: str) -> Iterator[Found]:
    """Find account numbers with their country's layout and the right check digits."""
    for start, end, is_valid in iban_candidates(text):
        if is_valid:
            yield Found(start, end, "IBAN", Certainty.LIKELY)


def iban_candidates(text: str) -> Iterator[tuple[int, int, bool]]:
    """Find each span in a country's IBAN layout, and whether its check digits are right."""
    for start in _IBAN_START.finditer(text):
        layout = _iban_layout(start[1].upper())
        match = layout.match(text, start.start()) if layout else None
        # An MD5 hash that starts with "ad12" has no country's length, but a short one may.
        if match and not re.fullmatch(r"[0-9a-f]*[a-f][0-9a-f]*", match[0][2:]):
            yield *match.span(), _has_check_digits(match[0])


@cache
def iban_cue() -> str:
    """Write an RE2 expression for the start of every IBAN."""
    countries = defaultdict(list)
    for _, country, _, properties, _ in numdb.get("iban").prefixes:
        countries["".join(_iban_characters(properties["bban"])[:_SHORTEST_ACCOUNT])].append(country)
    forms = (rf"(?:{'|'.join(each)})\d\d{start}" for start, each in countries.items())
    return f"(?i:(?:^|[^a-z0-9])(?:{'|'.join(forms)}))"


def _iban_characters(structure: str) -> list[str]:
    parts = re.findall(r"(\d+)!([nac])", structure)
    return [f"[ _-]?{_IBAN_PARTS[kind]}" for count, kind in parts for _ in range(int(count))]


def _has_check_digits(account: str) -> bool:
    return int((account[4:] + account[:4]).upper().translate(_IBAN_DIGITS)) % 97 == 1


@cache
def _iban_layout(country: str) -> re.Pattern[str] | None:
    structure = numdb.get("iban").info(country)[0][1].get("bban")
    if not structure:
        return None
    account = "".join(_iban_characters(structure))
    return re.compile(f"{country}[0-9]{{2}}{account}(?![A-Z0-9])", re.IGNORECASE | re.ASCII)


def ssns(text: str) -> Iterator[Found]:
    """Find social security numbers by grouping or a word before: they have no check digit."""
    for match in GROUPED_SSN.finditer(text):
        yield Found(*match.span(), "US_SSN", Certainty.LIKELY)
    for match in UNGROUPED_SSN.finditer(text):
        if SSN_LEAD.search(text[max(match.start() - 48, 0) : match.start()]):
            yield Found(*match.span(), "US_SSN", Certainty.LIKELY)
