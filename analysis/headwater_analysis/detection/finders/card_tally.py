"""A column's long numbers by kind, with a bounded sample of each kind for the test of chance."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from headwater_analysis.detection.column import Column, Hit
from headwater_analysis.detection.finders.card_chance import Verdict
from headwater_analysis.detection.finders.card_kinds import Kind, Number, numbers_in
from headwater_analysis.detection.names import Name
from headwater_analysis.detection.patterns import CompiledPattern
from headwater_analysis.detection.tally import Mark, Tally
from headwater_graph.model.profiles import Finding

if TYPE_CHECKING:
    from headwater_analysis.detection.finders.base import Finder

#: So many of the first numbers of each length are kept. Later ones count only if they are issued.
OPENING = 256
#: A kind's sample is the numbers that come first when multiplied by this, modulo 2**64. So it is
#: spread over the whole column, and is the same whatever the batches.
SCRAMBLER = 0x9E3779B97F4A7C15
NO_CEILING = 2**64 - 1

_ALL_SAMPLES, _LARGEST_SAMPLE, _SMALLEST_SAMPLE = 16_384, 1024, 32
_MOST_KINDS, _MOST_LEADS = 2048, 256


class CardTally(Tally):
    def __init__(self, finder: "Finder", name: Name, own: Sequence[CompiledPattern]) -> None:
        super().__init__(finder, name, own)
        #: For each kind, some distinct numbers, scrambled, and whether each is valid.
        self.samples: dict[Kind, dict[int, bool]] = {}
        self.ceilings: dict[Kind, int] = {}
        self.opening: list[Number] = []
        self.opened: Counter[int] = Counter()
        #: The column's filled rows and its first text, which are told before it is judged.
        self.filled, self.first_text = 0, ""
        self.whole_numbers = 0
        self._leads: set[str] = set()

    def bounded(self, kind: Kind) -> Kind:
        """Return a kind, or a wider one where a column has too many."""
        if kind not in self.samples:
            if len(self._leads) < _MOST_LEADS:
                self._leads.add(kind.lead)
            if kind.lead not in self._leads:
                kind = kind._replace(lead="*")
            if kind not in self.samples and len(self.samples) >= _MOST_KINDS:
                kind = kind._replace(prefix="")
            self.samples.setdefault(kind, {})
        return kind

    def sample(self, kind: Kind, numbers: Iterable[tuple[int, bool]]) -> None:
        """Add scrambled numbers that lie under their kind's ceiling."""
        self.samples[kind].update(numbers)
        if len(self.samples[kind]) > 2 * self.sample_size:
            self._trim(kind)

    @property
    def sample_size(self) -> int:
        share = _ALL_SAMPLES >> len(self.samples).bit_length()
        return max(_SMALLEST_SAMPLE, min(_LARGEST_SAMPLE, share))

    def doubt(self) -> Finding | None:
        return self._finding(self._verdict().doubted(), beside_text=True)

    def _sightings(self, column: Column) -> Iterator[tuple[Hit, Mark]]:
        for hit, number in numbers_in(column):
            is_opening = self.opened[number.kind.length] < OPENING
            if not is_opening and not number.kind.issued:
                continue
            kind = self.bounded(number.kind)
            if is_opening:
                self.opened[kind.length] += 1
                self.opening.append(number._replace(kind=kind))
            self.whole_numbers += kind.whole
            if (scrambled := number.value * SCRAMBLER & NO_CEILING) <= self.ceilings.get(
                kind, NO_CEILING
            ):
                self.sample(kind, [(scrambled, number.valid)])
            if number.valid or kind.rounded:
                yield hit, (kind, number.valid)

    def _accepted(self) -> Collection[Mark]:
        return self._verdict().accepted() if self.groups else ()

    def _verdict(self) -> Verdict:
        for kind in self.samples:
            self._trim(kind)
        return Verdict(self)

    def _trim(self, kind: Kind) -> None:
        sample = self.samples[kind]
        if len(sample) > self.sample_size:
            kept = sorted(sample)[: self.sample_size]
            self.samples[kind] = {number: sample[number] for number in kept}
            self.ceilings[kind] = kept[-1]
