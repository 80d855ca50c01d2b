"""What kind of value someone looks for, and the forms in which it may be written."""

import re
import unicodedata
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum, auto

from headwater_analysis.detection.catalogue import find_personal
from headwater_analysis.detection.catalogue.contacts import digits_of, is_international
from headwater_analysis.detection.catalogue.numbers import DIGIT_GAP
from headwater_analysis.detection.finders.card_numbers import SPREADSHEET_DIGITS
from headwater_analysis.detection.masking import mask

#: A shorter number is searched for as it is: with separators it would match dates and amounts.
_SHORTEST_NUMBER = 9
_NUMBER = re.compile(rf"\d+(?:{DIGIT_GAP}\d+)*")
_SCIENTIFIC = re.compile(r"[1-9]\.\d+[eE]\+?[12]\d")
_DECIMAL_OR_ADDRESS = re.compile(r"\d+[.,]\d+|\d{1,3}(\.\d{1,3}){3}")
_DIALLED = re.compile(r"\(?\+?[\d ()./-]+")
#: What a value brings along when it is copied from a file or a message.
_WRAPPING = " \"',;<>"


class Shape(Enum):
    NUMBER = auto()
    #: A number that may have a country's code or a trunk prefix before it.
    PHONE = auto()
    SSN = auto()
    #: With an exponent, as in 4.1e15.
    SCIENTIFIC = auto()
    EMAIL = auto()
    TEXT = auto()


@dataclass(frozen=True, slots=True)
class Form:
    shape: Shape
    #: A number's is without its separators.
    text: str = field(repr=False)
    #: False where other values have this form too.
    certain: bool = True
    #: A telephone number's, where it is known.
    country_code: str | None = None


@dataclass(frozen=True, slots=True)
class Sought:
    #: None for a value that no label describes.
    label: str | None
    #: Safe to store.
    masked: str
    forms: tuple[Form, ...]


def recognise(typed: str) -> Sought:
    """Tell what a value is, as the catalogue would if it stood alone."""
    text = unicodedata.normalize("NFKC", typed).strip(_WRAPPING).removeprefix("mailto:")
    if _SCIENTIFIC.fullmatch(text) and (number := Decimal(text)) == int(number):
        text = str(int(number))
    text = re.sub(r"^(\d{9,})\.0+$", r"\1", text)
    labels = {each.label for each in find_personal(text) if each[:2] == (0, len(text))}
    digits = "".join(str(int(digit)) for digit in digits_of(text))
    if "EMAIL" in labels or re.fullmatch(r"[\w.+'-]+@[\w-]+(\.[\w-]+)+", text):
        address = text if "@" in text else text.replace("%40", "@").replace("%2B", "+")
        return Sought("EMAIL", mask(address), (Form(Shape.EMAIL, address),))
    if "IBAN" in labels:
        account = re.sub(r"[\W_]", "", text).upper()
        return Sought("IBAN", mask(account, keep_first=2), (Form(Shape.NUMBER, account),))
    if "US_SSN" in labels:
        as_integer = Form(Shape.NUMBER, digits.lstrip("0") or digits, certain=False)
        return Sought("US_SSN", mask(text), (Form(Shape.SSN, digits), as_integer))
    is_number = _NUMBER.fullmatch(text) and not _DECIMAL_OR_ADDRESS.fullmatch(text)
    if is_number and _is_card(digits):
        return Sought("CARD_NUMBER", mask(digits, keep_last=4), _number_forms(digits))
    if "PHONE" in labels or (_DIALLED.fullmatch(text) and "+" in text and is_international(text)):
        return Sought("PHONE", mask(text, keep_last=2), (_phone_form(text),))
    if is_number and len(digits) >= _SHORTEST_NUMBER:
        dialled = (_phone_form(text),) if len(digits) in (10, 11) or text[:2] == "00" else ()
        return Sought(None, mask(digits), (*_number_forms(digits), *dialled))
    return Sought(None, "***", (Form(Shape.TEXT, typed),))


def _is_card(digits: str) -> bool:
    return any(each[:3] == (0, len(digits), "CARD_NUMBER") for each in find_personal(digits))


def _number_forms(digits: str) -> tuple[Form, ...]:
    rounded = digits[:SPREADSHEET_DIGITS].ljust(len(digits), "0")
    return tuple(
        Form(shape, each, certain=each == digits)
        for each in dict.fromkeys((digits, rounded))
        for shape in (Shape.NUMBER, Shape.SCIENTIFIC)
    )


def _phone_form(text: str) -> Form:
    """The digits that all of a telephone number's spellings share."""
    import phonenumbers

    dialled = re.sub(r"^00", "+", text.lstrip("("))
    if dialled.startswith("+") and is_international(dialled):
        number = phonenumbers.parse("+" + digits_of(dialled.replace("(0)", "")))
        return Form(Shape.PHONE, str(number.national_number), True, str(number.country_code))
    digits = digits_of(text)
    if re.fullmatch(r"1?[2-9]\d{9}", digits):
        return Form(Shape.PHONE, digits[-10:], True, "1" if len(digits) == 11 else None)
    return Form(Shape.PHONE, digits.lstrip("0") or digits)
