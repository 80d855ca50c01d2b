"""How much was examined, and what to do about the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Examination
from headwater_graph.store.reads import asset_reads, coverage_reads
from headwater_graph.store.reads.coverage_reads import ReasonCount
from headwater_graph.store.reads.snapshot import Snapshot
from headwater_investigation.assets import names

_HOW = {
    Examination.SAMPLED: "only sampled",
    Examination.NAMES_ONLY: "judged by names only",
    Examination.NOT_READ: "not read",
}


@dataclass(frozen=True, slots=True)
class Tally:
    """The counts of the ledger's entries at or under `scope`, or in the whole estate."""

    scope: Urn | None
    reasons: Sequence[ReasonCount]

    def count(self, examination: Examination | None = None) -> int:
        return sum(r.entries for r in self.reasons if examination in (None, r.examination))

    @property
    def unexamined(self) -> int:
        return self.count() - self.count(Examination.WHOLE)

    @property
    def summary(self) -> str:
        """Say how much lies unexamined, and what follows from that."""
        total, where = self.count(), f" in {_shown(self.scope)}" if self.scope else ""
        if not total:
            return f"No table or file is known{where}, so nothing was examined."
        if total == 1:
            every = f"The one table or file{where}"
            [only] = self.reasons
            if not self.unexamined:
                return f"{every} was examined whole."
            return f"{every} was {_HOW[only.examination]}. {only.reason or ''}".strip()
        every = f"{total:,} tables and files{where}"
        if not self.unexamined:
            return f"All {every} were examined whole."
        parts = ", ".join(f"{n:,} {how}" for each, how in _HOW.items() if (n := self.count(each)))
        verb = "was" if self.unexamined == 1 else "were"
        return (
            f"{self.unexamined:,} of {every} {verb} not examined whole ({parts}),"
            " so sensitive data may lie there unseen."
        )


def tally(snapshot: Snapshot, scope: Urn | None = None) -> Tally:
    return Tally(scope, coverage_reads.counts(snapshot, scope))


def scope_named(snapshot: Snapshot, name: str) -> Urn:
    """Resolve a name to what it covers. A column stands for its table.

    A URN may also name a place that no scan reported itself, such as a folder above a scanned one.
    """
    urn = names.as_typed(snapshot, f"file://{name}" if name.startswith("/") else name)
    if urn and asset_reads.has_assets_under(snapshot, urn):
        return urn
    return names.require_table(snapshot, name).table


def _shown(scope: Urn) -> str:
    if scope.rules.holds_files and scope.platform == "file":
        return "/".join(("", *scope.segments)) or "the file system"
    return scope.qualified_name
