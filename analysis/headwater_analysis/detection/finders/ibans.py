"""International bank account numbers."""

import re
from collections.abc import Collection, Iterator, Sequence

from headwater_analysis.detection.catalogue.numbers import iban_candidates, iban_cue
from headwater_analysis.detection.column import Column, Hit
from headwater_analysis.detection.cues import Cue
from headwater_analysis.detection.finders.base import ALIKE, FOUND, Finder
from headwater_analysis.detection.masking import mask
from headwater_analysis.detection.names import Name
from headwater_analysis.detection.tally import Mark, Tally


class Ibans(Finder):
    label = "IBAN"
    unmistakable_name = re.compile(r"\biban( (no|nr|num|number|code))?$")

    def sightings(self, column: Column) -> Iterator[tuple[Hit, Mark]]:
        for start, end, is_valid in iban_candidates(column.text):
            yield column.hit_at(start, end), FOUND if is_valid else ALIKE

    def cues(self, name: Name) -> Sequence[Cue]:
        return [(iban_cue(),)]

    def accepted(self, tally: Tally) -> Collection[Mark]:
        # One code in 97 has the right check digits by chance.
        return self.marks if tally.rows_with(FOUND) >= 0.2 * tally.rows_with(FOUND, ALIKE) else ()

    def example(self, text: str) -> str:
        return mask(text, keep_first=2)
