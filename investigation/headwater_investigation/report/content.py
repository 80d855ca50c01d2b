"""What a report says, as plain data. The JSON format is exactly this."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

from headwater_graph.model.assets import Asset
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Examination, GapReason, RelationshipClass
from headwater_graph.store.access import audit
from headwater_graph.store.cases import case_entries
from headwater_graph.store.cases.case_entries import Entry, EntryKind
from headwater_graph.store.cases.cases import Case, by_id
from headwater_graph.store.curation import manual_edges
from headwater_graph.store.db.database import Row
from headwater_graph.store.reads import asset_reads, coverage_reads, edge_reads
from headwater_graph.store.reads.edge_reads import StoredEdge
from headwater_graph.store.reads.snapshot import Snapshot
from headwater_graph.store.sources import sources
from headwater_graph.store.sources.sources import Source, SourceState
from headwater_investigation.cases.evidence import (
    Evidence,
    EvidenceStatus,
    held_assets,
    shown_evidence,
)
from headwater_investigation.cases.gaps import case_gaps
from headwater_investigation.cases.labels import pinned_labels
from headwater_investigation.cases.matches import matches_of
from headwater_investigation.cases.reasoning import hypotheses_of
from headwater_investigation.cases.searches import searches_of
from headwater_investigation.lineage.gaps import Gap
from headwater_investigation.lineage.paths import path_among
from headwater_investigation.report.searches import search_content
from headwater_investigation.sensitive.coverage import tally
from headwater_investigation.sensitive.exposure import Exposure, exposure
from headwater_investigation.sensitive.labels import current_rulings, labels_of
from headwater_investigation.sensitive.propagation import Label

FORMAT_VERSION = 1
#: The report says how many there are in all.
MOST_PATHS = 50
MOST_PLACES = 1000
MOST_UNEXAMINED = 200


def report_content(
    snapshot: Snapshot, case: Case, user: str, digest: str, stale: Mapping[str, str]
) -> Row:
    """Gather all that a case's report says."""
    snapshot, database = snapshot.inside(case.id), snapshot.database
    evidence = shown_evidence(snapshot, case)
    held = held_assets(snapshot, case.id)
    ends = (urn for each in evidence for urn in (each.edge.from_urn, each.edge.to_urn))
    assets = asset_reads.load(snapshot, [*held, *ends])
    present = asset_reads.existing(snapshot, assets)
    labels = labels_of(snapshot, list(assets))
    dismissed = {r.label for r in current_rulings(snapshot, lambda urn, _: urn in assets)}
    label_names = sorted({name for urn in assets for name in labels.get(urn, ())} | dismissed)
    exposures = {name: exposure(snapshot, name) for name in label_names}
    return {
        "formatVersion": FORMAT_VERSION,
        "digest": f"sha256:{digest}",
        "exportedBy": user,
        "exportedAt": _time(datetime.now(UTC)),
        "case": _case(case),
        "assets": [_asset(a, a.urn in present, labels.get(a.urn, {})) for a in assets.values()],
        **_paths(evidence),
        "evidence": _evidence(snapshot, evidence, user),
        "pinnedLabels": [
            {
                "urn": str(each.urn),
                "label": each.name,
                "state": each.visibility.lower(),
                "pinnedAt": _time(each.pinned_at),
                "today": (each.today or "gone").lower(),
            }
            for each in pinned_labels(snapshot, case.id)
        ],
        "exposure": [_exposure(name, found) for name, found in exposures.items()],
        "gaps": _gaps(case_gaps(snapshot, case.id), exposures.values()),
        "coverage": _coverage(snapshot),
        "sources": _sources(snapshot, evidence, stale),
        "uploads": [
            _upload(snapshot, each, case)
            for each in case_entries.of_case(database, case.id, EntryKind.UPLOAD)
        ],
        "searches": [search_content(each) for each in searches_of(database, case.id)],
        "hypotheses": [
            _entry(each.entry, "text", "status")
            | {"grounds": [_entry(g, "stance", "text", "asset", "edge") for g in each.grounds]}
            for each in hypotheses_of(database, case.id)
        ],
        "notes": [
            _entry(n, "text") for n in case_entries.of_case(database, case.id, EntryKind.NOTE)
        ],
        "timeline": [
            {
                "at": _time(e.at),
                "actor": e.actor,
                "action": e.action,
                "details": json.loads(e.details),
            }
            for e in reversed(audit.newest(database, case.id, None, 2**31))
        ],
    }


def _time(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None


def _case(case: Case) -> Row:
    fields = ("id", "title", "author", "status", "severity", "assignee", "conclusion", "restricted")
    times = {"createdAt": _time(case.created_at), "closedAt": _time(case.closed_at)}
    return {field: getattr(case, field) for field in fields} | times


def _entry(entry: Entry, *fields: str) -> Row:
    signed = {"author": entry.author, "createdAt": _time(entry.created_at)}
    return {field: entry.content.get(field) for field in fields} | signed


def _state(label: Label) -> str:
    return label.visibility.lower()


def _asset(asset: Asset, present: bool, labels: Mapping[str, Label]) -> Row:
    return {
        "urn": str(asset.urn),
        "name": asset.urn.short_name,
        "kind": asset.kind,
        "state": "scanned" if asset.scanned else "not yet scanned" if present else "gone",
        "labels": [{"name": name, "state": _state(label)} for name, label in labels.items()],
    }


def _upload(snapshot: Snapshot, upload: Entry, case: Case) -> Row:
    columns = [
        {"name": column["name"], "labels": [finding["label"] for finding in column["findings"]]}
        for column in upload.content.get("columns", ())
    ]
    matches = [
        {
            "urn": str(match.urn),
            "column": match.column,
            "overlap": match.overlap,
            "identical": match.identical,
            "status": match.status,
            "pinnedAt": _time(match.pinned_at),
        }
        for match in matches_of(snapshot, upload, case.closed_at)
    ]
    found = {"examined": "columns" in upload.content, "columns": columns, "matches": matches}
    found["unexamined"] = upload.content.get("unexamined")
    return _entry(upload, "name", "size", "sha256") | found


def _paths(evidence: Sequence[Evidence]) -> Row:
    """From each place where the case's lineage starts to each where it ends, by edge ids."""
    hops = [
        each.edge
        for each in evidence
        if each.edge.relationship_class is RelationshipClass.LINEAGE and not each.edge.indirect
    ]
    feeders: dict[Urn, set[Urn]] = defaultdict(set)
    for edge in hops:
        feeders[edge.to_urn].add(edge.from_urn)
    ends = feeders.keys() - {edge.from_urn for edge in hops if edge.from_urn != edge.to_urn}
    paths: list[list[str]] = []
    for end in sorted(ends or list(feeders)[:1], key=str):
        for start in _starts(end, feeders):
            if len(paths) > MOST_PATHS:
                return {"paths": paths[:MOST_PATHS], "pathsCut": True}
            if path := path_among(hops, start, end):
                paths.append([edge.id for edge in path])
    return {"paths": sorted(paths, key=len, reverse=True), "pathsCut": False}


def _starts(end: Urn, feeders: Mapping[Urn, set[Urn]]) -> list[Urn]:
    """What nothing feeds upstream of `end`; where it all goes in a circle, the furthest asset."""
    reached, seen = [end], {end}
    for urn in reached:
        new = feeders.get(urn, set()) - seen
        seen |= new
        reached += sorted(new, key=str)
    return [urn for urn in reached if not feeders.get(urn, set()) - {urn}] or reached[-1:]


def _sources(
    snapshot: Snapshot, evidence: Sequence[Evidence], stale: Mapping[str, str]
) -> list[Row]:
    """Those of today, and any removed one that reported some of the evidence."""
    database = snapshot.database
    reporters = sources.by_id(database, list({each.edge.source_id for each in evidence}))
    every = {source.id: source for source in sources.active(database)} | reporters
    return [
        {
            "name": _source_name(source),
            "platform": source.platform,
            "scannedAt": _time(source.scanned_at),
            "stale": stale.get(source.id),
        }
        for source in every.values()
    ]


def _source_name(source: Source) -> str:
    return f"{source.name} (since removed)" if source.state is SourceState.REMOVED else source.name


def _evidence(snapshot: Snapshot, evidence: Sequence[Evidence], user: str) -> list[Row]:
    database = snapshot.database
    edges = [edge for each in evidence for edge in (each.edge, *each.today)]
    sql = edge_reads.statements(
        database, [edge.statement_id for edge in edges if edge.statement_id]
    )
    reporters = sources.by_id(database, list({edge.source_id for edge in edges}))
    drawn = manual_edges.by_id(database, [edge.unit_id for edge in edges if edge.manual])
    seen = by_id(database, [m.drawing.case_id for m in drawn.values() if m.drawing.case_id], user)

    def may_read_note(edge: StoredEdge) -> bool:
        return edge.manual and drawn[edge.unit_id].drawing.case_id in (None, *seen)

    rows = []
    for each in evidence:
        edge = each.edge
        drawing = drawn[edge.unit_id].as_in(edge) if edge.manual else None
        written = each.pin or drawing
        later = each.today if each.status is EvidenceStatus.CHANGED else ()
        rows.append(
            {
                "id": edge.id,
                "status": each.status,
                "from": str(edge.from_urn),
                "to": str(edge.to_urn),
                "class": edge.relationship_class,
                "kind": edge.kind,
                "method": edge.method,
                "indirect": edge.indirect,
                "derivation": edge.derivation,
                "expression": edge.expression,
                "source": None if edge.manual else _source_name(reporters[edge.source_id]),
                "manual": edge.manual,
                "tentative": edge.tentative,
                "author": drawing and drawing.author,
                "editedBy": written and written.edited_by,
                "note": written.note if written and may_read_note(edge) else None,
                "notesToday": [
                    note
                    for e in later
                    if may_read_note(e) and (note := drawn[e.unit_id].as_in(e).note)
                ],
                "pinnedAt": _time(each.pin.pinned_at) if each.pin else None,
                "sql": sql[edge.statement_id].sql if edge.statement_id else None,
                "sqlToday": [sql[e.statement_id].sql for e in later if e.statement_id],
            }
        )
    return rows


def _gaps(own: Iterable[Gap], exposures: Iterable[Exposure]) -> list[Row]:
    """The case's own, then those of its labels' exposure, which names unscanned systems itself."""
    further = [g for each in exposures for g in each.gaps if g.reason is not GapReason.NOT_SCANNED]
    distinct = dict.fromkeys((gap.urn, gap.reason, gap.detail) for gap in (*own, *further))
    return [{"urn": str(urn), "reason": reason, "detail": text} for urn, reason, text in distinct]


def _coverage(snapshot: Snapshot) -> Row:
    """How much of the whole estate was examined, and what was not, the least examined first."""
    counted = tally(snapshot)
    listed: list[coverage_reads.Entry] = []
    for each in (Examination.NOT_READ, Examination.NAMES_ONLY, Examination.SAMPLED):
        if wanted := min(counted.count(each), MOST_UNEXAMINED - len(listed)):
            listed += coverage_reads.entries(snapshot, None, each, None, wanted)
    return {
        "summary": counted.summary,
        "counts": {each.value: counted.count(each) for each in Examination},
        "unexaminedCount": counted.unexamined,
        "unexamined": [
            {
                "urn": str(each.urn),
                "examination": each.extent.examination,
                "rowsExamined": each.extent.rows_examined,
                "rows": each.extent.rows,
                "rowsEstimated": bool(each.extent.rows_estimated),
                "reason": each.extent.reason,
            }
            for each in listed
        ],
    }


def _exposure(name: str, found: Exposure) -> Row:
    return {
        "label": name,
        "placeCount": len(found.places),
        "places": [
            {"urn": str(place.urn), "state": _state(place), "origin": place.origin}
            for place in found.places[:MOST_PLACES]
        ],
        "unscannedSystems": [str(system) for system in found.unscanned],
        "dismissals": [
            {"urn": str(each.urn), "note": each.note, "lapse": each.lapse}
            | {"author": each.author, "createdAt": _time(each.at)}
            for each in found.dismissals
        ],
    }
