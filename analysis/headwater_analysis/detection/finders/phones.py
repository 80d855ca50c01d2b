"""Telephone numbers. Bare digits count only where a name or a word says what they are."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from headwater_analysis.detection.catalogue.contacts import (
    DIALLED,
    NATIONAL_PHONE,
    NO_PHONE,
    PHONE_LEAD,
    PHONE_NAME,
    digits_of,
    is_international,
    is_introduced_phone,
    national_lengths,
)
from headwater_analysis.detection.column import Column, Hit
from headwater_analysis.detection.cues import Cue
from headwater_analysis.detection.finders.base import ALIKE, FOUND, Finder, Plain
from headwater_analysis.detection.masking import mask
from headwater_analysis.detection.names import Name
from headwater_analysis.detection.re2_syntax import loosened
from headwater_analysis.detection.tally import Mark, Tally

_WITH_NO_AREA_CODE = re.compile(r"[01]\d\d([.-])\d{3}\1\d{4}")
_MEASURE = re.compile(r"\b(amount|balance|delta|change|diff|total|price|lat|lon|lng|offset)\b")
#: Where whole values are negative, a plus is a sign too.
_NEGATIVE = re.compile(r"-(?<![^\0]-)[0-9]{7,15}(?![^\0])")
_STATED, _NO_AREA_CODE = "stated", "no area code"
_ONE_DIGIT = "|".join(rf"{digit}(?:[ ().-]*{digit}){{6}}" for digit in range(10))
#: The countries whose numbers kernels count. Those of the others are judged one by one.
_COMMON_CODES = (1, 7, 27, *range(30, 35), 39, 41, *range(43, 50), 52, 55, 61, 65, 81, 86, 91, 353)


class Phones(Finder):
    label = "PHONE"
    unmistakable_name = re.compile(
        r"^(?!.*\b(by|via|opt|notify|verified|not)\b)"
        r".*\b((tele|cell|mobile|home|work)?phone( ?(no|nr|num|number))?"
        r"|(mobile|cell|fax|tel) (no|num|number)|msisdn)$"
    )

    marks = (FOUND, _STATED)

    def sightings(self, column: Column) -> Iterator[tuple[Hit, Mark]]:
        named = column.name.has(PHONE_NAME)
        rows = set()
        for hit in column.search(DIALLED):
            if mark := _mark(column, hit, named=named):
                rows.add(hit.row)
                yield hit, mark
        if named:
            others = (hit for hit in column.whole_values() if hit.row not in rows)
            yield from ((hit, ALIKE) for hit in others if re.search("[0-9]", hit.text))
        else:
            yield from ((hit, ALIKE) for hit in column.search(_NEGATIVE))

    def cues(self, name: Name) -> Sequence[Cue]:
        return [("[0-9]",)] if name.has(PHONE_NAME) else _cues()

    def accepted(self, tally: Tally) -> Collection[Mark]:
        if tally.name.has(PHONE_NAME):
            are_numbers = tally.rows_with(_STATED) >= 0.3 * tally.rows_with(_STATED, ALIKE)
            return self.marks if are_numbers else ()
        # Among many signed numbers or codes, some have a telephone number's form by chance.
        alike = tally.rows_with(ALIKE) + 2 * tally.rows_with(_NO_AREA_CODE)
        return self.marks if tally.rows_with(FOUND) >= 6 * alike else (_STATED,)

    def plain(self, name: Name, *, whole: bool) -> Plain | None:
        if name.has(PHONE_NAME):
            form = r"^(?:\(?\+ ?|\()?\d(?:(?:\) ?|[ .-]| ?\()?\d){6,14}(?: ?x\d+)?$"
            no_phone = rf"^{loosened(NO_PHONE)}(?: ?x\d+)?$|{_ONE_DIGIT}"
            return Plain((form,), (no_phone, *(["x"] if whole else [])))
        if name.is_identifier or name.has(_MEASURE):
            return None
        forms = rf"\([2-9]\d\d\) \d{{3}}-\d{{4}}|{_international()}"
        anywhere = "" if whole else rf"""|(?:["=:,]|[A-Za-z:,] )(?:{forms})(?:$|[",]| [a-wA-Z])"""
        form = rf"^(?:{forms}|[2-9]\d\d-\d{{3}}-\d{{4}})${anywhere}"
        return Plain((form,), (_ONE_DIGIT,))

    def example(self, text: str) -> str:
        return mask(text, keep_last=2)


def _mark(column: Column, hit: Hit, *, named: bool) -> Mark | None:
    """Tell whether it is said to be a number to call, has the form of one, or only nearly has."""
    digits = digits_of(hit.text)
    if len(digits) > 15 or len(set(digits)) == 1:
        return None
    if NO_PHONE.fullmatch(hit.text) and not (named and hit.text[5:6] == "-"):
        return None
    if named or is_introduced_phone(hit.text, column.before(hit, 32)):
        return _STATED
    if "+" in hit.text:
        return FOUND if is_international(hit.text) and not column.name.has(_MEASURE) else ALIKE
    if NATIONAL_PHONE.fullmatch(hit.text):
        return FOUND if "(" in hit.text or not column.is_called_otherwise(hit) else None
    if _WITH_NO_AREA_CODE.fullmatch(hit.text):
        return _NO_AREA_CODE
    is_spaced = column.is_whole(hit) and len(digits) in (10, 11) and hit.text.count(" ") >= 2
    return ALIKE if is_spaced and not hit.text.startswith("0") else None


@cache
def _cues() -> list[Cue]:
    start, seven = r"(?:^|[^\w.+/*-])", r"\d(?:[ ()./-]{0,3}\d){6}"
    laid_out = f"{loosened(NATIONAL_PHONE)}|{loosened(_WITH_NO_AREA_CODE)}"
    return [
        (rf"{loosened(PHONE_LEAD)}[(+ ]*{seven}",),
        (rf"{start}\(?\+ ?{seven}",),
        (rf"{start}(?:{laid_out})(?:$|\D)",),
        (r"^[\d()./-]+(?: [\d()./-]+){2,}$",),
        (f"^{loosened(_NEGATIVE)}$",),
    ]


@cache
def _international() -> str:
    forms = (
        rf"{code}(?:[ -]?\d){{{length}}}"
        for code in _COMMON_CODES
        for length in sorted(national_lengths(str(code)))
        if 9 <= len(str(code)) + length <= 15
    )
    return rf"\+(?:{'|'.join(forms)})"
