"""What makes some digits a card number, and where in a text such digits stand."""

import re
from collections.abc import Iterator

from headwater_analysis.detection.catalogue.numbers import has_issuer, passes_luhn
from headwater_analysis.detection.column import Column, Hit
from headwater_analysis.detection.cues import Cue
from headwater_analysis.detection.names import Name, words_of
from headwater_analysis.detection.re2_syntax import BEYOND_ASCII, among_words, loosened

_SHAPES = (b"0" * 13, b"0000 0000", b"0000-0000", b"0000.0000", b"0000  0000", b"0000 - 0000")
PLAIN_LENGTHS = (13, 19)
PLAIN_CUE = (r"\d{13}",)
_PLAIN = re.compile(r"[0-9](?<![0-9]{2})[0-9]{12,18}(?![0-9])")
_GROUPED = re.compile(
    r"""[0-9](?<![0-9]{2})[0-9]{3}(\ -\ |\ \ |[ .-])
    (?: [0-9]{4}[ .-]{1,3}[0-9]{4}[ .-]{1,3}(?:[0-9]{4}(?:\1[0-9]{3}(?![0-9]))?|[0-9]{1,3})
      | [0-9]{6}\1[0-9]{4,5}
    )(?![0-9])""",
    re.VERBOSE,
)
_TWELVE_DIGITS = re.compile(
    r"(?<![0-9])(?<![0-9][ .-])[56][0-9]{3}([ -]?)[0-9]{4}\1[0-9]{4}"
    r"(?![0-9]|[ .-][0-9]{1,4}\b(?!/))"
)
#: As a spreadsheet shows a number: with thousands separators, or with an exponent.
_THOUSANDS = re.compile(
    r"(?<![0-9][,.' ])(?<![0-9])(?:[0-9]([,.' ]))?[0-9]{3}([,.' ])[0-9]{3}(?:\2[0-9]{3}){3}"
    r"(?![0-9]|\2[0-9]{3})(?:[.,]00?(?![0-9]))?"
)
#: A whole cell in any number format: a currency, a region's groups of digits, and empty decimals.
_FORMATTED = re.compile(
    r"(?:[$€£¥₹] ?)?([0-9]{13,19}|[0-9]{1,3}(?:[,.'\u2019 ][0-9]{2,3}){3,7}[,.'\u2019 ][0-9]{3})"
    r"(?:[.,]00?)?(?: ?[$€£])?"
)
_SCIENTIFIC = re.compile(r"([1-9])[.,]?((?<=[.,])[0-9]{1,18}|)[eE]\+?0?(1[2-8])")
#: A spreadsheet keeps so many digits of a number, and writes zeros for the rest.
SPREADSHEET_DIGITS = 15
CARD_WORD = re.compile(
    r"\b(cards?|(credit|debit)card\w*|card(no|num|number)|cc|ccn|ccnum|pan|visa|mastercard|mc|amex"
    r"|american express|discover|diners|jcb|maestro|unionpay|\w*karte\w*|carte|tarjeta|cartao)\b"
)
CARD_WORD_CUE = f"{among_words(CARD_WORD)}(?:[^a-z]|$)"
_FIFTH_GROUP = re.compile(r"[ -][0-9]{4}(?![0-9]| [0-9])")
_GLUED_WORD = re.compile(r"(?i)(?:\b(?:card|cc|pan|visa|mc|amex|no|nr|number)|%B|%3D)$")
_GLUED_SUFFIX = re.compile(r"(?i)exp|cv[vc]|D[0-9]{7}")
#: A fixed-width record has nothing between a number and the capitals of the fields beside it. A
#: hash has no such letters, and an IBAN has digits before them.
_LAST_FIELD = re.compile(r"(?<![A-Za-z0-9])(?![A-F]*$)[A-Z]{3,}$")
_NEXT_FIELD = re.compile(r"(?![A-F]{3})[A-Z]{3}(?![A-Z]*[a-z])")
_FRACTION = re.compile(r"\.[0-9]*[1-9]|\.?[0-9]*[eE][+-][0-9]")
_IBAN_START = re.compile(r"\b[A-Z]{2}[0-9]{2}( [A-Z0-9]{4})* $")


def number_cues(name: Name) -> list[Cue]:
    """List the cues of all that `long_numbers` and `scientific_numbers` find."""
    called = () if name.has(CARD_WORD) else (f"{CARD_WORD_CUE}|{BEYOND_ASCII}",)
    cues = [
        PLAIN_CUE,
        (loosened(_GROUPED),),
        (loosened(_TWELVE_DIGITS), *called),
        (loosened(_THOUSANDS),),
        (f"^{loosened(_SCIENTIFIC)}$",),
    ]
    if name.suggests(CARD_WORD):
        cues.append((f"^{loosened(_FORMATTED)}$", r"\D"))
    return cues


def long_numbers(column: Column) -> Iterator[tuple[Hit, str]]:
    """Find every number that is written as a card's would be, with its digits."""
    formatted = dict(_formatted_cells(column))
    yield from formatted.items()
    rows = {hit.row for hit in formatted}
    yield from (number for number in _numbers_anywhere(column) if number[0].row not in rows)


def _formatted_cells(column: Column) -> Iterator[tuple[Hit, str]]:
    """Amounts are written so too, so the column's name must speak of a card."""
    if column.name.suggests(CARD_WORD) and not column.name.is_identifier:
        for hit in column.whole_values():
            cell = _FORMATTED.fullmatch(hit.text)
            if cell and 13 <= len(digits := _digits_in(cell[1])) <= 19:
                yield hit, digits


def _numbers_anywhere(column: Column) -> Iterator[tuple[Hit, str]]:
    if column.has_shape(_SHAPES[0]):
        for hit in column.search(_PLAIN):
            if column.is_whole(hit) or _stands_alone(column, hit):
                yield hit, hit.text
    if column.has_shape(*_SHAPES[1:]):
        for hit in column.search(_GROUPED):
            if column.is_whole(hit) or (_stands_alone(column, hit) and _is_all(column, hit)):
                yield _without_security_code(_past_a_year(column, hit))
    if column.has_shape(b"0" * 12, *_SHAPES[1:3]):
        # So many other numbers have twelve digits that only a word can make one a card.
        for hit in column.search(_TWELVE_DIGITS):
            if _is_called_a_card(column, hit) and _stands_alone(column, hit):
                yield hit, _digits_in(hit.text)
    if column.has_shape(b"000,000,000", b"000.000.000", b"000 000 000", b"000'000'000"):
        for hit in column.search(_THOUSANDS):
            if column.is_whole(hit) or _is_called_a_card(column, hit):
                yield hit, _digits_in(re.sub(r"[.,]00?$", "", hit.text))


def scientific_numbers(column: Column) -> Iterator[tuple[Hit, str, bool]]:
    """Find values such as 4.01152E+15, with their digits and whether some were lost."""
    if column.has_shape(b"0a+0", b"0a00"):
        for hit in column.whole_values():
            if parts := _SCIENTIFIC.fullmatch(hit.text):
                written, length = parts[1] + parts[2], int(parts[3]) + 1
                if len(written.rstrip("0")) <= length:
                    yield hit, written.ljust(length, "0")[:length], len(written) < length - 1


def _is_called_a_card(column: Column, hit: Hit) -> bool:
    if column.is_whole(hit):
        return column.name.has(CARD_WORD) and not column.name.is_identifier
    beside = words_of(column.before(hit)).split()[-3:] + words_of(column.after(hit)).split()[:2]
    return CARD_WORD.search(" ".join(beside)) is not None


def _digits_in(text: str) -> str:
    return re.sub(r"[^0-9]", "", text)


def _stands_alone(column: Column, hit: Hit) -> bool:
    """Not a part of a hash, a word or a decimal number."""
    before, after = column.before(hit, 8), column.after(hit, 8)
    if (
        _is_latin(before[-1:])
        and not _GLUED_WORD.search(before)
        and not _is_after_a_field(column, hit)
    ):
        return False
    if _is_latin(after[:1]) and not _GLUED_SUFFIX.match(after) and not _NEXT_FIELD.match(after):
        return False
    return not (before[-1:] == "." and before[-2:-1].isdigit()) and not _FRACTION.match(after)


def _is_after_a_field(column: Column, hit: Hit) -> bool:
    return _LAST_FIELD.search(column.before(hit)) is not None


def _is_latin(character: str) -> bool:
    # Chinese and Japanese put no space between a word and a number.
    return character.isascii() and character.isalpha()


def _is_all(column: Column, hit: Hit) -> bool:
    """Not some groups of an IBAN, a UUID or a licence key."""
    before, after = column.before(hit), column.after(hit, 6)
    if hit.text[4] == "-":
        return not re.search(r"[0-9a-f]{4}-$", before) and not re.match(r"-\w{4}", after)
    return not _IBAN_START.search(before)


def _past_a_year(column: Column, hit: Hit) -> Hit:
    """A year or a short number just before a card looks like its first group."""
    if len(hit.text) == 19 and _FIFTH_GROUP.match(column.after(hit, 7)):
        text = column.text[hit.start + 5 : hit.end + 5]
        digits = _digits_in(hit.text)
        if not (has_issuer(digits) and passes_luhn(digits)) and _GROUPED.fullmatch(text):
            return Hit(hit.row, hit.start + 5, hit.end + 5, text)
    return hit


def _without_security_code(hit: Hit) -> tuple[Hit, str]:
    digits = _digits_in(hit.text)
    # Three more digits are far more often a security code than the end of a long number.
    if len(digits) == 19 and (passes_luhn(digits[:16]) or not passes_luhn(digits)):
        text = hit.text[:-3].rstrip(" .-")
        return hit._replace(end=hit.start + len(text), text=text), digits[:16]
    return hit, digits
