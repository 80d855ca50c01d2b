"""How a form of a value looks in bytes, and whether a place that looks so really holds it."""

import html
import json
import re
import unicodedata
from enum import IntEnum
from functools import cached_property
from urllib.parse import unquote

from headwater_analysis.detection.catalogue.contacts import FILE_TYPES, NO_PHONE
from headwater_analysis.detection.catalogue.numbers import DIGIT_GAP, is_inside_a_number
from headwater_analysis.detection.search.values import Form, Shape

#: So many characters on each side of a match say whether it stands alone.
CONTEXT = 64
#: A number with so many digits does not turn up in another by chance.
_UNIQUE_DIGITS = 13
_LONGEST_CARD = 19
_SHORTEST_RECORD = 30
_FEWEST_HASH_LETTERS = 3

#: RE2, on bytes: all that may be a separator once it is decoded.
_ANY_GAP = r"(?:[^0-9a-z]|%(?:25)?[0-9a-f]{2}|\\u[0-9a-f]{4}|\\[nrt]|&#?\w+;)*"
_GAPS = {
    Shape.NUMBER: rf"(?:{DIGIT_GAP}|[+/'\u2019])?",
    Shape.SSN: rf"(?:{DIGIT_GAP}|[+/])?",
    Shape.PHONE: r"[\s()./+\u2010-\u2015-]{0,3}",
}
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\[nrt/"\\])+')
_LETTER = r"A-Za-z\u00c0-\u024f"
_ADDRESS_BEFORE = re.compile(rf"[{_LETTER}\d_][.+-]?\Z")
_ADDRESS_AFTER = re.compile(rf"(?!\.(?i:{FILE_TYPES})\b)[.-]?[{_LETTER}\d]")
_TWO_LETTERS = re.compile(f"[{_LETTER}]{{2}}")
_FRACTION = re.compile(r"\.\d*[1-9]|\.?0*[eE][+-]?\d{1,2}(?!\w)")
_OTHER_COUNTRY = re.compile(r"\+\d{1,3}[ ()-]*\Z")


class Verdict(IntEnum):
    NO = 0
    #: It may be the value, or a part of something else.
    POSSIBLE = 1
    FOUND = 2


class Spelling:
    def __init__(self, form: Form) -> None:
        self._form = form

    def tokens(self) -> list[str]:
        """RE2 expressions that, in a row and in any case, match at least all of its spellings."""
        shape, text = self._form.shape, self._form.text
        if shape is Shape.SCIENTIFIC:
            return [text[0], "[.,]?", *text[1:].rstrip("0"), "0*e"]
        if shape in _GAPS:
            # Also the full-width digits of Chinese and Japanese text.
            digits = [rf"(?:{c}|\xef\xbc\x9{c})" if c.isdigit() else c for c in text]
            return [digits[0], *(_ANY_GAP + each for each in digits[1:])]
        return [_encodings(character.lower()[0], character) for character in text]

    def judge(self, before: str, rest: str) -> Verdict:
        """Tell whether the value stands at the start of `rest`."""
        match = self._pattern.match(rest) or self._pattern.match(decoded(rest))
        if match is None:
            return Verdict.NO
        after = decoded(match.string[match.end() : match.end() + CONTEXT])
        if self._form.shape is Shape.EMAIL:
            # Where the @ is encoded, a plus is a space.
            is_encoded = match.string is not rest
            before = before.replace("+", " ") if is_encoded else before
            verdict = _judge_address(decoded(before), match[0], after)
        elif self._form.shape is Shape.TEXT:
            verdict = _judge_text(self._form.text, decoded(before), match[0], after)
        else:
            verdict = self._judge_number(decoded(before), match[0], after)
        return verdict if self._form.certain else min(verdict, Verdict.POSSIBLE)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        shape, text = self._form.shape, self._form.text
        if shape is Shape.SCIENTIFIC:
            pattern = rf"{text[0]}[.,]?{text[1:].rstrip('0')}0*e\+?0?{len(text) - 1}"
        elif shape is Shape.SSN:
            pattern = _GAPS[shape].join((text[:3], text[3:5], text[5:]))
        elif shape in _GAPS:
            pattern = _GAPS[shape].join(text)
        else:
            pattern = "".join("[ +]" if each == " " else re.escape(each) for each in text)
        return re.compile(pattern, re.IGNORECASE)

    @cached_property
    def _prefix(self) -> re.Pattern[str]:
        """What may be dialled before a telephone number's own digits."""
        code = self._form.country_code
        country = rf"(?:\+ ?|00 ?|011 ?)?{code}" if code else r"(?:\+ ?|00)\d{1,3}|1"
        return re.compile(rf"(?<![\d+])(?:(?:{country})[ ()./+-]{{0,3}}(?:0\) ?)?|0)\Z")

    def _judge_number(self, before: str, number: str, after: str) -> Verdict:
        shape = self._form.shape
        if shape is Shape.PHONE:
            before = self._prefix.sub("", before)
            if _OTHER_COUNTRY.search(before) or (NO_PHONE.fullmatch(number) and "." in number):
                return Verdict.NO
        elif number[0].isalpha():
            before = ""
        is_decimal = shape is not Shape.PHONE and re.fullmatch(r"\d+[.,]\d+", number)
        if is_decimal or _is_fraction_or_hash(before, number, after):
            return Verdict.NO
        if shape is Shape.SCIENTIFIC and (before[-1:].isdigit() or after[:1].isdigit()):
            return Verdict.NO
        is_unique = len(self._form.text) >= _UNIQUE_DIGITS
        if before[-1:].isdigit() or after[:1].isdigit():
            if not (number.isalnum() and _is_in_record(before, number, after)):
                return Verdict.POSSIBLE if is_unique else Verdict.NO
            return Verdict.FOUND if is_unique else Verdict.POSSIBLE
        if _FRACTION.match(after) or _has_more_groups(before, number, after):
            return Verdict.POSSIBLE if is_unique else Verdict.NO
        return Verdict.FOUND


def decoded(text: str) -> str:
    """Undo the escapes of URLs, JSON and HTML."""
    if "%" in text:
        text = unquote(unquote(text))
    if "\\" in text:
        text = _JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)
    if "&" in text:
        text = re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), text)
    return text if text.isascii() else unicodedata.normalize("NFKC", text)


def _encodings(*cases: str) -> str:
    """RE2, on bytes: a character as it is, and as a URL, JSON or HTML escapes it."""
    spellings = set()
    for each in {*cases, *(case.upper()[0] for case in cases)}:
        percent = "".join(f"%{byte:02x}" for byte in each.encode())
        spellings |= {each, percent}
        if not (each.isascii() and each.isalnum()):
            units = each.encode("utf-16-be").hex(" ", 2).split()
            spellings |= {percent.replace("%", "%25"), "".join(rf"\u{unit}" for unit in units)}
            spellings |= {json.dumps(each)[1:-1], html.escape(each)}
            spellings |= {f"&#{ord(each)};", f"&#x{ord(each):x};"}
            spellings |= {{" ": "+", "/": r"\/"}.get(each, each)}
    escaped = {"".join(rf"\x{byte:02x}" for byte in each.encode().lower()) for each in spellings}
    return f"(?:{'|'.join(sorted(escaped))})"


def _judge_address(before: str, address: str, after: str) -> Verdict:
    if not (_ADDRESS_BEFORE.search(before) or _ADDRESS_AFTER.match(after)):
        return Verdict.FOUND
    # In a record of fixed width, or in a file's name, the next field follows at once.
    is_beside_field = re.search(r"(\d{4}|_)\Z", before) or re.match(r"\d|[A-Z]{2}", after)
    return Verdict.POSSIBLE if is_beside_field and not address.isupper() else Verdict.NO


def _judge_text(text: str, before: str, written: str, after: str) -> Verdict:
    if (text[0].isdigit() and re.search(r"\d\.?\Z", before)) or (
        text[-1].isdigit() and re.match(r"\d|\.\d*[1-9]", after)
    ):
        return Verdict.NO
    is_in_word = any(map(_TWO_LETTERS.match, (before[-1:] + text[0], text[-1] + after[:1])))
    is_exact = text in (written, written.replace("+", " "))
    return Verdict.FOUND if is_exact and not is_in_word else Verdict.POSSIBLE


def _is_fraction_or_hash(before: str, number: str, after: str) -> bool:
    """An IBAN, or a record with a letter for its type, can have only a hash's characters."""
    word = re.split(r"[^\w-]", before)[-1] + re.split(r"[^\w-]", after)[0]
    has_few_letters = sum(map(str.isalpha, word)) < _FEWEST_HASH_LETTERS
    if has_few_letters and not before.endswith("."):
        return False
    return is_inside_a_number(before + number + after, len(before), len(before) + len(number))


def _has_more_groups(before: str, number: str, after: str) -> bool:
    """Whether its groups of digits go on. After a space, a date or a short number is no group."""
    gaps = re.findall(r"[\W_]+", number)
    if not gaps:
        return False
    if gaps[-1] != " ":
        is_continued = re.match(rf"{re.escape(gaps[-1])}\d*[1-9]", after)
        return bool(is_continued or re.search(rf"\d{re.escape(gaps[0])}\Z", before))
    # Whole cards can follow one another, and a time or a date can come before one.
    earlier = re.search(r"(?<![\w:./-])(?:\d{4} )+\Z", before)
    later = re.match(r"(?: \d{4}(?![\w:/-]))+", after)
    return any(groups and len(groups[0].split()) % 4 for groups in (earlier, later))


def _is_in_record(before: str, number: str, after: str) -> bool:
    """Whether the digits around it are other fields of a record of fixed width."""
    left = re.split(r"[\W_]", before)[-1]
    right = re.split(r"[\W_]", after)[0]
    fields = left + number + right
    lead, tail = before.removesuffix(left), after.removeprefix(right)
    is_whole_line = lead[-1:] in "\n" and tail[:1] in "\r\n"
    is_padded = lead.endswith("  ") or tail.startswith("  ")
    has_letters = not (left + right).isdigit()
    if len(fields) <= max(len(number), _LONGEST_CARD):
        return False
    return is_padded or (len(fields) >= _SHORTEST_RECORD and (is_whole_line or has_letters))
