"""The kind of each long number: how it is written, how it starts and what it is called."""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

from headwater_analysis.detection.catalogue.numbers import has_issuer, passes_luhn
from headwater_analysis.detection.column import Column, Hit
from headwater_analysis.detection.finders.card_numbers import (
    CARD_WORD,
    SPREADSHEET_DIGITS,
    long_numbers,
    scientific_numbers,
)
from headwater_analysis.detection.names import words_of

OTHER_CARD = re.compile(r"\b(gift|loyalty|sim|member(ship)?|library|rewards?|id|access) ?card")
DETAILS_FOLLOW = re.compile(r"(?i)\W{0,4}(exp|cv[vc]|valid|visa|mastercard|amex|[01]\d/\d\d\b)")
DEVICE = re.compile(r"\b(imei|imeisv|iccid|imsi|meid)\b")


class Context(IntEnum):
    CARD = auto()
    NONE = auto()
    #: An order, an invoice or the like.
    OTHER = auto()
    #: A gift card or the like.
    OTHER_CARD = auto()


class Kind(NamedTuple):
    #: None for a whole value, of which the column's name speaks.
    context: Context | None
    lead: str
    length: int
    #: Its length with its separators.
    width: int
    #: The first three digits of an issued number, and the first of any other.
    prefix: str
    issued: bool
    #: It would be a card, had a spreadsheet not replaced its last digits by zeros.
    rounded: bool

    @property
    def whole(self) -> bool:
        return self.context is None


class Number(NamedTuple):
    kind: Kind
    value: int
    luhn: bool

    @property
    def valid(self) -> bool:
        return self.kind.issued and self.luhn

    def __repr__(self) -> str:
        return "Number()"


def numbers_in(column: Column) -> Iterator[tuple[Hit, Number]]:
    """Find the long numbers in order, each with its kind."""
    if column.name.has(DEVICE):
        return
    found = [(hit, digits, False) for hit, digits in long_numbers(column)]
    for hit, digits, is_cut in sorted([*found, *scientific_numbers(column)]):
        issued, whole = has_issuer(digits), column.is_whole(hit)
        ends_in_zeros = set(digits[SPREADSHEET_DIGITS:]) == {"0"} or "e" in hit.text.lower()
        kind = Kind(
            None if whole else _in_text(column, hit),
            "" if whole else column.lead_word(hit),
            len(digits),
            len(hit.text),
            digits[: 3 if issued else 1],
            issued,
            rounded=whole and issued and ends_in_zeros,
        )
        yield hit, Number(kind, int(digits), not is_cut and passes_luhn(digits))


def _in_text(column: Column, hit: Hit) -> Context:
    words = words_of(column.before(hit))
    if OTHER_CARD.search(words[-28:]):
        return Context.OTHER_CARD
    if DETAILS_FOLLOW.match(column.after(hit, 16)) or CARD_WORD.fullmatch(words.rpartition(" ")[2]):
        return Context.CARD
    if column.is_called_otherwise(hit):
        return Context.OTHER
    return Context.CARD if CARD_WORD.search(words) else Context.NONE
