"""Notes what a search meets in one source, under names that are safe to store."""

from collections.abc import Container
from dataclasses import replace

from headwater_analysis.detection.pseudonyms import Pseudonyms
from headwater_analysis.detection.search.searcher import Match, Searcher, Tally
from headwater_graph.common.credentials import Keyring
from headwater_graph.model.profiles import WHOLE_ASSET, ColumnProfile
from headwater_graph.model.records import AssetRecord
from headwater_graph.model.urn import Urn
from headwater_graph.model.value_searches import Hit, Outcome, Place, SourceResult, ValueSearch
from headwater_graph.store.jobs import value_searches
from headwater_workers.job_run import JobRun
from headwater_workers.scan.named_values import own_names

#: For each source. All are counted.
MOST_HITS = 5000
MOST_PLACES = 500
_WITHHELD = "(withheld)"


class Recorder:
    def __init__(
        self, run: JobRun, keyring: Keyring, searcher: Searcher, search: ValueSearch, source_id: str
    ) -> None:
        self._run = run
        self._names = Pseudonyms.of(keyring)
        self._searcher = searcher
        self._source = search.sources.get(source_id)
        self._result = SourceResult(source_id)
        self._listed: dict[tuple[Urn, str, bool], int] = {}
        #: The assets whose names are stored already.
        self.known: Container[Urn] = ()

    def place(
        self, urn: Urn | None, outcome: Outcome, reason: str | None = None, rows: int | None = None
    ) -> None:
        """Note what became of a table or a file or, with None, of all of the source."""
        result = self._result
        result.outcomes[outcome] = result.outcomes.get(outcome, 0) + 1
        result.rows += rows or 0
        if urn is None or result.outcomes[outcome] <= MOST_PLACES:
            if reason and outcome is Outcome.NOT_SEARCHED:
                reason = self._safe(self._run.printable(reason))
            stored = str(self._stored(urn)) if urn else None
            result.places.append(Place(self._source, stored, outcome, reason, rows))

    def name(self, asset: AssetRecord) -> None:
        """Look for the values in a table's or a file's own name."""
        tally = Tally()
        tally.add(self._searcher.in_name("/".join(own_names(asset))), "its name")
        self.hits(asset.urn, tally.profile(WHOLE_ASSET))

    def hits(self, table: Urn, profile: ColumnProfile) -> None:
        for matches, certain in ((profile.findings, True), (profile.doubts or (), False)):
            for match in matches:
                assert isinstance(match, Match), "a searcher finds nothing else"
                urn = self._stored(table.with_column(profile.name) if profile.name else table)
                places = tuple(self._safe(self._names.name(each)) for each in match.places or ())
                hit = Hit(str(urn), match.matches, places, match.positions, certain)
                self._add(hit, (table, profile.name, certain))

    def store(self, *, finished: bool) -> None:
        result = replace(self._result, finished=finished)
        value_searches.add_result(self._run.database, self._run.job.id, result)

    def _add(self, hit: Hit, place: tuple[Urn, str, bool]) -> None:
        result = self._result
        if (at := self._listed.get(place)) is not None:
            # A file's name and its text are one place.
            first = result.hits[at]
            positions = tuple(sorted({*first.positions, *hit.positions}))
            result.hits[at] = replace(first, places=first.places + hit.places, positions=positions)
            result.positions.update(positions if hit.certain else ())
            return
        if hit.certain:
            result.found += 1
            result.positions.update(hit.positions)
        else:
            result.possible += 1
        if (result.found if hit.certain else result.possible) <= MOST_HITS:
            self._listed[place] = len(result.hits)
            result.hits.append(hit)

    def _stored(self, urn: Urn) -> Urn:
        """Any text can be looked for, so a name that no scan has stored may not hold one."""
        urn = self._names.urn(urn)
        return urn if self._source is None else self._without_values(urn)

    def _without_values(self, urn: Urn) -> Urn:
        if urn.column is not None:
            return self._without_values(urn.table).with_column(self._safe(urn.column))
        if urn.parent is None or urn in self.known:
            return urn
        return self._without_values(urn.parent).child(self._safe(urn.name))

    def _safe(self, text: str) -> str:
        return _WITHHELD if self._searcher.in_name(text) else text
