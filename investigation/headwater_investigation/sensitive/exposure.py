"""Everywhere that a label's data went, and where it leaked from."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from headwater_graph.model.assets import Asset
from headwater_graph.model.forms import is_masked
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Direction, Evidence, GapReason
from headwater_graph.store.curation.labels import Ruling
from headwater_graph.store.reads import asset_reads, edge_reads, label_reads, lineage_reads
from headwater_graph.store.reads.edge_reads import StoredEdge
from headwater_graph.store.reads.label_reads import Detection
from headwater_graph.store.reads.snapshot import Snapshot
from headwater_investigation.lineage.gaps import (
    Gap,
    gaps_between,
    placeholders,
    table_level,
    unknown_writers,
)
from headwater_investigation.lineage.trace import Trace
from headwater_investigation.lineage.walk import closure
from headwater_investigation.sensitive.hops import allowance_of, forms_after
from headwater_investigation.sensitive.labels import labels_along, labels_with_rulings, rulings_on
from headwater_investigation.sensitive.possible import possible_places
from headwater_investigation.sensitive.propagation import Label, hops_among


@dataclass(frozen=True, slots=True)
class Exposure:
    #: Those in the clear first.
    places: Sequence[Label]
    #: Where the data may go on, unseen.
    gaps: Sequence[Gap]
    #: The placeholders that it flows into, or may flow into, by system.
    unscanned: Mapping[Urn, Sequence[Urn]]
    assets: Mapping[Urn, Asset]
    #: Those that have lapsed too.
    dismissals: Sequence[Ruling]


@dataclass(frozen=True, slots=True)
class Leak:
    """The furthest upstream column that holds a label of a trace's root."""

    label: Label
    #: False where a gap or further lineage lies above it, so that the data may start elsewhere.
    certain: bool


def exposure(snapshot: Snapshot, name: str | None) -> Exposure:
    ruled = rulings_on(snapshot, name)
    places = labels_with_rulings(snapshot, name, ruled)
    urns = list(dict.fromkeys(place.urn for place in places))
    # A value in a file's own name goes nowhere with the file's rows.
    in_rows = dict.fromkeys(place.urn for place in places if place.urn.column or place.path)
    gaps = gaps_between(snapshot, in_rows, Direction.DOWNSTREAM, at_columns=True)
    gaps += _gaps_below_texts(snapshot, [p for p in places if p.urn not in in_rows])
    assets = asset_reads.load(snapshot, [*urns, *(gap.beyond for gap in gaps if gap.beyond)])
    unseen = list(placeholders(urns, Direction.DOWNSTREAM, gaps, assets))
    systems: dict[Urn, dict[Urn, None]] = defaultdict(dict)
    for gap in unseen:
        systems[gap.urn.system][gap.urn.table] = None
    unscanned = {system: list(tables) for system, tables in systems.items()}
    dismissals = [ruling for ruling in ruled if not ruling.holds]
    settled = {(place.urn, place.name) for place in places if not place.masked}
    settled.update((ruling.urn, ruling.label) for ruling in dismissals if ruling.dismisses)
    doubts = [
        Gap(each.urn, GapReason.DOUBTFUL_VALUES, Direction.DOWNSTREAM, doubt_about(each))
        for each in label_reads.detected_anywhere(snapshot, name, doubtful=True)
        if (each.urn, each.finding.label) not in settled
    ]
    possible = possible_places(snapshot, places, gaps)
    return Exposure(places, [*possible, *gaps, *unseen, *doubts], unscanned, assets, dismissals)


def _gaps_below_texts(snapshot: Snapshot, places: Sequence[Label]) -> list[Gap]:
    """What was found in a file as a whole has no column, so it may take any edge out of it."""
    found = (p for p in places if p.detection and p.detection.finding.evidence is Evidence.VALUES)
    files, side = list(dict.fromkeys(place.urn for place in found)), Direction.DOWNSTREAM
    if not files:
        return []
    onward = lineage_reads.table_edges(snapshot, files, side)
    gaps = {(urn, e.to_urn): table_level(urn, e, side) for urn in files for e in onward[urn]}
    return [*gaps.values(), *gaps_between(snapshot, files, side, at_columns=False)]


def doubt_about(doubtful: Detection) -> str:
    found = doubtful.finding
    return (
        f"{found.matches:,} of its {doubtful.filled:,} examined values may hold {found.label}, such"
        f" as {found.example}, but may as well be other numbers. Declare or dismiss the label."
    )


def leaks(snapshot: Snapshot, trace: Trace) -> list[Leak]:
    """Find where each label of a trace's root starts, however far beyond the trace's limits."""
    if trace.root.column is None:
        return []
    upstream = closure(snapshot, [trace.root], Direction.UPSTREAM)
    held = labels_along(snapshot, [trace.root], upstream)
    if trace.root not in held:
        return []
    feeding: dict[Urn, list[StoredEdge]] = defaultdict(list)
    for edge in hops_among(upstream):
        feeding[edge.to_urn].append(edge)
    found = [
        each
        for label in held[trace.root].values()
        for each in _furthest_upstream(label, held, feeding)
    ]
    urns = [label.urn for label in found]
    doubtful = {
        gap.urn for gap in gaps_between(snapshot, urns, Direction.UPSTREAM, at_columns=True)
    }
    # Which of two identical files came first is not known.
    twins = edge_reads.duplicates_of(snapshot, {urn.table for urn in urns})
    doubtful.update(urn for urn in urns if twins[urn.table])
    assets = asset_reads.load(snapshot, urns)
    doubtful.update(gap.urn for gap in unknown_writers(snapshot, urns, assets))
    return [
        Leak(label, assets[urn].scanned and urn not in doubtful and not feeding.get(urn))
        for label, urn in zip(found, urns, strict=True)
    ]


def _furthest_upstream(
    root: Label,
    held: Mapping[Urn, Mapping[str, Label]],
    feeding: Mapping[Urn, Sequence[StoredEdge]],
) -> list[Label]:
    def above(label: Label) -> list[Label]:
        edges = [e for e in feeding.get(label.urn, ()) if label.name in held.get(e.from_urn, ())]
        # Data that is in the clear here leaked by the ways that keep it so, where there are any.
        clear = [
            edge
            for edge in edges
            for form in held[edge.from_urn][label.name].routes
            if not all(map(is_masked, forms_after(edge, form, allowance_of(label.name))))
        ]
        return [held[edge.from_urn][label.name] for edge in clear or edges]

    reached, seen, tops = [root], {root.urn}, []
    for label in reached:
        inputs = above(label)
        if not inputs:
            tops.append(label)
        for each in inputs:
            if each.urn not in seen:
                seen.add(each.urn)
                reached.append(each)
    # In a circle nothing is at the top, so it is wherever the label was first found.
    return tops or [label for label in reached if not label.path]
