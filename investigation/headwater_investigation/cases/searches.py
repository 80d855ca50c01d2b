"""A search for values in a case, which keeps its own copy of the result."""

from headwater_graph.common.errors import Conflict
from headwater_graph.model.urn import Urn
from headwater_graph.model.value_searches import ValueSearch, kinds_of
from headwater_graph.store import jobs
from headwater_graph.store.cases import case_entries
from headwater_graph.store.cases.case_entries import EntryKind
from headwater_graph.store.cases.cases import Case
from headwater_graph.store.db.database import Runner, Transaction
from headwater_graph.store.jobs import value_searches
from headwater_graph.store.reads import asset_reads
from headwater_graph.store.reads.snapshot import Snapshot
from headwater_investigation.cases.access import require_case
from headwater_investigation.cases.graph import add_assets


def add_search(snapshot: Snapshot, case_id: str, search: ValueSearch, user: str) -> Case:
    """Add a search's result to a case, and the places that it found as assets."""
    require_case(snapshot.database, case_id, user)
    job = jobs.get(snapshot.database, search.id)
    if job and not job.finished_at:
        raise Conflict("The search has not ended. Wait for it, or cancel it.")
    search = value_searches.get(snapshot.database, search.id) or search
    found = {snapshot.aliases.canonical(Urn.parse(hit.urn)) for hit in search.hits(certain=True)}
    # What no scan has met yet is no asset, and is named only in the result.
    known = asset_reads.existing(snapshot, found | {urn.table for urn in found})
    added = {urn if urn in known else urn.table for urn in found} & known
    content = value_searches.to_content(search)

    def add_entry(tx: Transaction) -> None:
        case_entries.add(tx, f"{search.id} {case_id}", case_id, EntryKind.SEARCH, user, content)
        tx.about |= {"kinds": kinds_of(search.values), "result": search.summary}

    return add_assets(snapshot, case_id, added, user, add_entry)


def searches_of(runner: Runner, case_id: str) -> list[ValueSearch]:
    entries = case_entries.of_case(runner, case_id, EntryKind.SEARCH)
    return [value_searches.from_content(entry.content) for entry in entries]
