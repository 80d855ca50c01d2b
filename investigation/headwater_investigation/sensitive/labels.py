"""The labels of some columns, and all the columns of a label."""

import re
from collections.abc import Callable, Sequence

from headwater_analysis.detection.pseudonyms import labels_in
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Direction
from headwater_graph.store.curation import labels
from headwater_graph.store.curation.labels import Ruling
from headwater_graph.store.reads import asset_reads, label_reads
from headwater_graph.store.reads.edge_reads import StoredEdge
from headwater_graph.store.reads.label_reads import Detection
from headwater_graph.store.reads.snapshot import Snapshot
from headwater_investigation.assets import names
from headwater_investigation.lineage.walk import closure
from headwater_investigation.sensitive.counts import Counts
from headwater_investigation.sensitive.dismissals import basis_of, with_lapses
from headwater_investigation.sensitive.drawn_names import drawn_detections
from headwater_investigation.sensitive.propagation import Label, propagate

_LABEL_NAME = re.compile(r"[A-Z][A-Z0-9_]{0,63}")


def label_name(text: str) -> str:
    name = text.strip().upper()
    if not _LABEL_NAME.fullmatch(name):
        raise InvalidInput("A label's name is up to 64 letters, digits and underscores.")
    return name


def labels_of(snapshot: Snapshot, urns: Sequence[Urn]) -> dict[Urn, dict[str, Label]]:
    """Return the labels of these assets, and of everything upstream of them."""
    return labels_along(snapshot, urns, closure(snapshot, urns, Direction.UPSTREAM))


def labels_along(
    snapshot: Snapshot, urns: Sequence[Urn], edges: Sequence[StoredEdge]
) -> dict[Urn, dict[str, Label]]:
    """As `labels_of`, for a caller that already has all the edges upstream of these assets."""
    upstream = {*urns, *(edge.from_urn for edge in edges)}
    ruled = current_rulings(snapshot, lambda urn, _: urn in upstream)
    counts = Counts(snapshot)
    detections = label_reads.detected_in(snapshot, upstream) + counts.detections(None, upstream)
    detections += drawn_detections(snapshot, None, upstream)
    return _propagate(edges, detections, ruled, counts)


def labels_anywhere(snapshot: Snapshot, name: str | None) -> list[Label]:
    """Return every place that one label reaches, or any label: the unmasked ones first."""
    return labels_with_rulings(snapshot, name, rulings_on(snapshot, name))


def labels_with_rulings(
    snapshot: Snapshot, name: str | None, ruled: Sequence[Ruling]
) -> list[Label]:
    """As `labels_anywhere`, for a caller that has already read `rulings_on` this label."""
    counts = Counts(snapshot)
    counted = counts.detections(name)
    present = asset_reads.existing(snapshot, (each.urn for each in counted))
    detections = label_reads.detected_anywhere(snapshot, name) + drawn_detections(snapshot, name)
    detections += [each for each in counted if each.urn in present]
    starts = {each.urn for each in detections} | {r.urn for r in ruled if r.holds}
    found = _propagate(closure(snapshot, starts, Direction.DOWNSTREAM), detections, ruled, counts)
    every = (label for by_name in found.values() for label in by_name.values())
    return sorted(every, key=lambda label: (label.visibility.rank, str(label.urn), label.name))


def _propagate(
    edges: Sequence[StoredEdge],
    detections: list[Detection],
    ruled: Sequence[Ruling],
    counts: Counts,
) -> dict[Urn, dict[str, Label]]:
    found = propagate(edges, detections, ruled)
    every = (label for by_name in found.values() for label in by_name.values())
    overruled = counts.unnamed_detections((each.urn, each.name) for each in every if each.masked)
    return propagate(edges, detections + overruled, ruled) if overruled else found


def rulings_on(snapshot: Snapshot, name: str | None) -> list[Ruling]:
    """Return the rulings on one label, or on any, whose columns exist."""
    ruled = current_rulings(snapshot, lambda _, label: name in (None, label))
    present = asset_reads.existing(snapshot, (ruling.urn for ruling in ruled))
    return [ruling for ruling in ruled if ruling.urn in present]


def current_rulings(
    snapshot: Snapshot, wanted: Callable[[Urn, str], bool] = lambda urn, label: True
) -> list[Ruling]:
    """Return the rulings that `wanted` picks by column and label, oldest first, as named today."""
    stored = labels.rulings(snapshot)
    if not stored:
        return []
    rules = snapshot.aliases
    picked = [ruling for ruling in stored if wanted(rules.canonical(ruling.urn), ruling.label)]
    return with_lapses(snapshot, picked, rules)


def rule_on(
    snapshot: Snapshot, column: str, label: str, holds: bool | None, note: str | None, author: str
) -> Urn:
    """Declare the label, dismiss it, or with None leave it to detection and lineage again."""
    name, urn = label_name(label), names.require(snapshot, column)
    # A file or a table has a label of its own only for a value in its name or its text.
    own = (each.finding.label for each in label_reads.detected_in(snapshot, [urn]))
    if name not in labels_in(urn.name) and name not in own:
        urn = require_column(snapshot, column)
    earlier = current_rulings(snapshot, lambda *key: key == (urn, name))
    new = {"urn": str(urn), "label": name, "holds": holds, "note": note, "author": author}
    basis = {"basis": basis_of(snapshot, urn, name)} if holds is False else {}
    retired = [ruling.id for ruling in earlier]
    labels.replace_rulings(snapshot.database, retired, None if holds is None else new | basis)
    return urn


def require_column(snapshot: Snapshot, name: str) -> Urn:
    urn = names.require(snapshot, name)
    if urn.column is None:
        raise InvalidInput(f"{urn} is not a column.")
    return urn
