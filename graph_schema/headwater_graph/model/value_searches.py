"""A search for given values, and what came of it. None of it holds a value."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

#: In place of a source's id, for the places that lineage names and no source reads.
NO_SOURCE = ""


class Outcome(StrEnum):
    SEARCHED = "SEARCHED"
    #: By the narrowing, or because other sources were named.
    LEFT_OUT = "LEFT_OUT"
    #: It could not be searched, or not all of it.
    NOT_SEARCHED = "NOT_SEARCHED"


@dataclass(frozen=True, slots=True)
class GivenValue:
    #: Among those given, from 1.
    position: int
    label: str | None
    masked: str


@dataclass(frozen=True, slots=True)
class Hit:
    #: A column, or a file whose text or name holds the values.
    urn: str
    #: Or lines.
    rows: int
    #: The first few, such as "row 17".
    places: tuple[str, ...]
    positions: tuple[int, ...]
    #: False where it may as well be a part of something else.
    certain: bool


@dataclass(frozen=True, slots=True)
class Place:
    """A table or a file or, with no URN, all of a source."""

    source: str | None
    urn: str | None
    outcome: Outcome
    reason: str | None = None
    rows: int | None = None


@dataclass(slots=True)
class SourceResult:
    """It counts all of its hits and places, and lists only so many."""

    source_id: str
    hits: list[Hit] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    found: int = 0
    possible: int = 0
    #: The values that were found.
    positions: set[int] = field(default_factory=set)
    outcomes: dict[Outcome, int] = field(default_factory=dict)
    rows: int = 0
    finished: bool = False


@dataclass(frozen=True, slots=True)
class ValueSearch:
    #: Its job's too.
    id: str
    author: str
    created_at: datetime
    values: tuple[GivenValue, ...]
    everywhere: bool
    #: The names of all sources at its start, by id.
    sources: dict[str, str]
    #: The ids of those that it is limited to, if it is.
    named: tuple[str, ...] = ()
    billed: bool = False
    results: tuple[SourceResult, ...] = ()

    @property
    def labels(self) -> set[str] | None:
        """The labels that narrow it. None where nothing does."""
        labels = [value.label for value in self.values if value.label]
        return None if self.everywhere or len(labels) < len(self.values) else set(labels)

    @property
    def unfinished(self) -> list[str]:
        """The ids of the sources that it has not come to the end of."""
        finished = {result.source_id for result in self.results if result.finished}
        return [each for each in self.sources if each not in finished]

    @property
    def found_count(self) -> int:
        return sum(result.found for result in self.results)

    @property
    def possible_count(self) -> int:
        return sum(result.possible for result in self.results)

    @property
    def found_positions(self) -> set[int]:
        return {position for result in self.results for position in result.positions}

    @property
    def complete(self) -> bool:
        """Whether every row of every source was read."""
        return not self.count(Outcome.LEFT_OUT) and not self.count(Outcome.NOT_SEARCHED)

    def hits(self, *, certain: bool) -> list[Hit]:
        own = (hit for result in self.results for hit in result.hits if hit.certain is certain)
        return sorted(own, key=lambda hit: hit.urn)

    def places(self, outcome: Outcome) -> list[Place]:
        """List the places with this outcome, whole sources first."""
        listed = [place for result in self.results for place in result.places]
        reason = "The search has not come to the end of this source."
        listed += [
            Place(self.sources[each], None, Outcome.NOT_SEARCHED, reason)
            for each in self.unfinished
        ]
        own = (place for place in listed if place.outcome is outcome)
        return sorted(own, key=lambda place: place.urn or "")

    def count(self, outcome: Outcome) -> int:
        unfinished = len(self.unfinished) if outcome is Outcome.NOT_SEARCHED else 0
        return unfinished + sum(result.outcomes.get(outcome, 0) for result in self.results)

    @property
    def summary(self) -> str:
        """Say what was found, and how much that proves."""
        searched = _counted(self.count(Outcome.SEARCHED), "table or file", "tables and files")
        if not self.found_count:
            sentences = [f"Not found in the {searched} searched."]
        else:
            found, given = len(self.found_positions), len(self.values)
            which = f" {found:,} of {given:,} values" if given > 1 else ""
            places = _counted(self.found_count, "place", "places")
            sentences = [f"Found{which} in {places}, among the {searched} searched."]
        if self.possible_count:
            places = _counted(self.possible_count, "place has", "places have")
            sentences.append(f"{places} a possible match.")
        titles = {Outcome.LEFT_OUT: "Left out", Outcome.NOT_SEARCHED: "Could not be searched"}
        gaps = [f"{titles[each]}: {self._amount(each)}." for each in titles if self.count(each)]
        ending = "It may be there too." if self.found_count else "It may be there."
        return " ".join([*sentences, *gaps, ending if gaps else "Nothing was left out."])

    def _amount(self, outcome: Outcome) -> str:
        sources = sum(place.urn is None for place in self.places(outcome))
        places = self.count(outcome) - sources
        amounts = (
            sources and _counted(sources, "source", "sources"),
            places and _counted(places, "place", "places"),
        )
        return " and ".join(each for each in amounts if each)


def kinds_of(values: Iterable[GivenValue]) -> str:
    """Say how many values of each kind there are, as in "2 CARD_NUMBER, 1 other"."""
    kinds = Counter(value.label or "other" for value in values)
    return ", ".join(f"{count} {kind}" for kind, count in kinds.items())


def _counted(number: int, one: str, several: str) -> str:
    return f"{number:,} {one if number == 1 else several}"
