"""US social security numbers. They have no check digit, so their form or a name must tell."""

import re
from collections.abc import Collection, Iterator, Sequence

from headwater_analysis.detection.catalogue.numbers import GROUPED_SSN, SSN_LEAD, UNGROUPED_SSN
from headwater_analysis.detection.column import Column, Hit
from headwater_analysis.detection.cues import Cue
from headwater_analysis.detection.finders.base import ALIKE, FOUND, Finder, Plain
from headwater_analysis.detection.names import Name
from headwater_analysis.detection.re2_syntax import loosened
from headwater_analysis.detection.tally import Mark, Tally

_BARE = re.compile(r"(?<![\w.+-])[0-9]{7,9}(?:\.0)?(?!\w|[.-][0-9])", re.ASCII)
_NEVER_ISSUED = re.compile(r"(000|666|9\d\d)-?\d\d-?\d{4}|\d{3}-?(00-?\d{4}|\d\d-?0000)")
_NEVER_ISSUED_CUE = rf"\b(?:{_NEVER_ISSUED.pattern})\b"
_STATED = "stated"
_NAME = re.compile(r"\b(ssns?|social ?security\w*|soc sec|ss (no|num|number))\b|^social$")
_NOT_THE_NUMBER = re.compile(r"\b(amount|tax|wages?|benefits?|paid|date|at|count|hash|token)$")
_TAX_NAME = re.compile(r"\b(tax\w*|tin|national|gov\w*|identity|person\w*)\b")


class Ssns(Finder):
    label = "US_SSN"
    unmistakable_name = re.compile(
        r"^(?!.*\blast\b).*\b(ssn( (no|num|number))?|social ?security ?(no|num|number))$"
    )

    marks = (FOUND, _STATED)

    def sightings(self, column: Column) -> Iterator[tuple[Hit, Mark]]:
        named, taxed = _is_named(column.name), column.name.has(_TAX_NAME)
        stated = []
        for hit in column.search(GROUPED_SSN):
            if named or SSN_LEAD.search(column.before(hit)):
                stated.append(hit)
            elif "-" in hit.text and (taxed or not column.is_called_otherwise(hit)):
                yield hit, FOUND if _is_possible(hit) else ALIKE
        for hit in column.search(_BARE):
            # An integer column drops leading zeros.
            if (named and column.is_whole(hit)) or (
                len(hit.text) == 9 and SSN_LEAD.search(column.before(hit))
            ):
                stated.append(hit)
        for hit in column.search(UNGROUPED_SSN):
            if not hit.text.isdigit() and (named or SSN_LEAD.search(column.before(hit))):
                stated.append(hit)
        yield from ((hit, _STATED) for hit in stated if _is_possible(hit))

    def cues(self, name: Name) -> Sequence[Cue]:
        if _is_named(name):
            return [(r"\d{3}",)]
        return [(loosened(GROUPED_SSN),), (loosened(SSN_LEAD) + r"\d{3}",)]

    def accepted(self, tally: Tally) -> Collection[Mark]:
        distinct = tally.distinct()
        # A ninth of arbitrary codes with this form fall in ranges that were never issued.
        are_codes = distinct[ALIKE] > 2 + 0.04 * (distinct[ALIKE] + distinct[FOUND])
        return (_STATED,) if are_codes else self.marks

    def plain(self, name: Name, *, whole: bool) -> Plain | None:
        if _is_named(name):
            return Plain((r"^(?:\d{3}-\d\d-\d{4}|\d{9})$",), (_NEVER_ISSUED_CUE,))
        if not name.is_identifier:
            stated = "" if whole else r"""|(?i:ssn)["=: ]{1,4}\d{3}-\d\d-\d{4}(?:$|[ ,"])"""
            return Plain((rf"^\d{{3}}-\d\d-\d{{4}}${stated}",), (_NEVER_ISSUED_CUE,))
        return None


def _is_named(name: Name) -> bool:
    return name.has(_NAME) and not name.has(_NOT_THE_NUMBER)


def _is_possible(hit: Hit) -> bool:
    digits = re.sub(r"\D", "", hit.text.removesuffix(".0")).zfill(9)
    return _NEVER_ISSUED.fullmatch(digits) is None
