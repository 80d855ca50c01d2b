"""What makes some digits a card number, and where in a text such digits stand."""

import re
from collections.abc import Iterator

from detection.column import Column, Hit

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
    | 220[0-4]\d{12}(\d{3})?                                    # Mir
    | (50|5[6-8]|60|63|67|82)\d{14} | 9792\d{12}                # RuPay and other national schemes
    """,
    re.VERBOSE | re.ASCII,
)
_SHAPES = (b"0" * 13, b"0000 0000", b"0000-0000", b"0000.0000", b"0000  0000", b"0000 - 0000")
_PLAIN = re.compile(r"[0-9](?<![0-9]{2})[0-9]{12,18}(?![0-9])")
_GROUPED = re.compile(
    r"""[0-9](?<![0-9]{2})[0-9]{3}(\ -\ |\ \ |[ .-])
    (?: [0-9]{4}[ .-]{1,3}[0-9]{4}[ .-]{1,3}(?:[0-9]{4}(?:\1[0-9]{3}(?![0-9]))?|[0-9]{1,3})
      | [0-9]{6}\1[0-9]{4,5}
    )(?![0-9])""",
    re.VERBOSE,
)
_FIFTH_GROUP = re.compile(r"[ -][0-9]{4}(?![0-9]| [0-9])")
_GLUED_WORD = re.compile(r"(?i)(?:\b(?:card|cc|pan|visa|mc|amex|no|nr|number)|%B|%3D)$")
_GLUED_SUFFIX = re.compile(r"(?i)exp|cv[vc]|D[0-9]{7}")
_FRACTION = re.compile(r"\.[0-9]*[1-9]|\.?[0-9]*[eE][+-][0-9]")
_IBAN_START = re.compile(r"\b[A-Z]{2}[0-9]{2}( [A-Z0-9]{4})* $")
_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")


def passes_luhn(digits: str) -> bool:
    data = digits.encode()
    total = sum(data[::-2]) + sum(data[-2::-2].translate(_DOUBLED))
    return (total - ord("0") * len(data)) % 10 == 0


def has_issuer(digits: str) -> bool:
    return _ISSUED.fullmatch(digits) is not None


def long_numbers(column: Column) -> Iterator[tuple[Hit, str]]:
    """Every number that is written as a card's would be, with its digits."""
    if column.has_shape(_SHAPES[0]):
        for hit in column.search(_PLAIN):
            if column.is_whole(hit) or _stands_alone(column, hit):
                yield hit, hit.text
    if column.has_shape(*_SHAPES[1:]):
        for hit in column.search(_GROUPED):
            if column.is_whole(hit) or (_stands_alone(column, hit) and _is_all(column, hit)):
                yield _without_security_code(_past_a_year(column, hit))


def _stands_alone(column: Column, hit: Hit) -> bool:
    """Not a part of a hash, a word or a decimal number."""
    before, after = column.before(hit, 8), column.after(hit, 8)
    if _is_latin(before[-1:]) and not _GLUED_WORD.search(before):
        return False
    if _is_latin(after[:1]) and not _GLUED_SUFFIX.match(after):
        return False
    return not (before[-1:] == "." and before[-2:-1].isdigit()) and not _FRACTION.match(after)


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
        digits = hit.text.replace(" ", "").replace("-", "")
        if not (has_issuer(digits) and passes_luhn(digits)) and _GROUPED.fullmatch(text):
            return Hit(hit.row, hit.start + 5, hit.end + 5, text)
    return hit


def _without_security_code(hit: Hit) -> tuple[Hit, str]:
    digits = hit.text.replace(" ", "").replace("-", "").replace(".", "")
    # Three more digits are far more often a security code than the end of a long number.
    if len(digits) == 19 and (passes_luhn(digits[:16]) or not passes_luhn(digits)):
        text = hit.text[:-3].rstrip(" .-")
        return hit._replace(end=hit.start + len(text), text=text), digits[:16]
    return hit, digits
