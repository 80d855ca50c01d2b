"""The interface of a finder, which looks for one label in a column's values."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from headwater_analysis.detection.column import Column, Hit
from headwater_analysis.detection.cues import Cue
from headwater_analysis.detection.masking import mask
from headwater_analysis.detection.names import Name
from headwater_analysis.detection.patterns import CompiledPattern
from headwater_analysis.detection.tally import Mark, Tally
from headwater_graph.model.vocabulary import Evidence

if TYPE_CHECKING:
    from headwater_analysis.detection.batches import Mask, Rows, Texts

#: A value of the label, and something that only nearly is one.
FOUND, ALIKE = "found", "alike"


class Plain(NamedTuple):
    """RE2 expressions for the commonest way to write a value, which needs no judging."""

    wanted: tuple[str, ...]
    unwanted: tuple[str, ...] = ()


class Finder:
    label: str
    evidence = Evidence.VALUES
    #: A name that is enough for the label when there are no values to look at.
    unmistakable_name = re.compile(r"(?!)")
    #: A character that every sighting has. It is found far faster than any cue.
    character = ""
    #: The marks that can count.
    marks: tuple[Mark, ...] = (FOUND,)

    def sightings(self, column: Column) -> Iterable[tuple[Hit, Mark]]:
        """Find what has or nearly has the label's form, taking each value alone."""
        return ()

    def cues(self, name: Name) -> Sequence[Cue]:
        """List cues, of which every row with a sighting has at least one."""
        return ()

    def accepted(self, tally: Tally) -> Collection[Mark]:
        """Return the marks that still count once the whole column shows what is only chance."""
        return self.marks

    def plain(self, name: Name, *, whole: bool) -> Plain | None:
        """Describe rows that are sure to be marked as found: as a `whole` value, or anywhere."""
        return None

    def plainly_found(self, name: Name, texts: "Texts", rows: "Rows", *, whole: bool) -> "Mask":
        """Tell which of these rows are sure to be marked as found."""
        plain = self.plain(name, whole=whole)
        return texts.with_all(*plain, rows) if plain else rows < 0

    def is_in(self, column: Column) -> bool:
        """Whether any value alone has the label's form."""
        return any(mark in self.marks for _, mark in self.sightings(column))

    def tally(self, name: Name, own: Sequence[CompiledPattern]) -> Tally:
        return Tally(self, name, own)

    def example(self, text: str) -> str | None:
        return mask(text)


class OnlyOwn(Finder):
    """Finds nothing itself, for a label that only a user's pattern defines."""

    marks = ()

    def __init__(self, label: str) -> None:
        self.label = label
