"""Card numbers."""

import re
from collections.abc import Sequence

from headwater_analysis.detection.column import Column
from headwater_analysis.detection.cues import Cue
from headwater_analysis.detection.finders.base import Finder
from headwater_analysis.detection.finders.card_kinds import DEVICE, Context, numbers_in
from headwater_analysis.detection.finders.card_numbers import number_cues
from headwater_analysis.detection.finders.card_tally import CardTally
from headwater_analysis.detection.masking import mask
from headwater_analysis.detection.names import Name
from headwater_analysis.detection.patterns import CompiledPattern


class Cards(Finder):
    label = "CARD_NUMBER"
    unmistakable_name = re.compile(
        r"^(?!.*\b(gift|loyalty|sim|member\w*|library|rewards?|id|identity|access|last|first)\b)"
        r".*\b((credit ?|debit ?|payment ?)?card ?(number|num|no|nbr|pan)|cc ?(number|num|no)"
        r"|credit ?card|primary account number)$"
    )

    #: Each kind of number is a mark, and none counts before the last row is seen.
    marks = ()

    def cues(self, name: Name) -> Sequence[Cue]:
        return () if name.has(DEVICE) else number_cues(name)

    def is_in(self, column: Column) -> bool:
        others = (Context.OTHER, Context.OTHER_CARD)
        return any(each.valid and each.kind.context not in others for _, each in numbers_in(column))

    def tally(self, name: Name, own: Sequence[CompiledPattern]) -> CardTally:
        return CardTally(self, name, own)

    def example(self, text: str) -> str:
        return mask(text, keep_last=4)
