"""The labels of some columns, and all the columns of a label."""

import re
from collections.abc import Sequence
from dataclasses import replace

from graph_schema.errors import InvalidInput
from graph_schema.store import aliases, asset_reads, label_reads, labels
from graph_schema.store.edge_reads import StoredEdge
from graph_schema.store.labels import Ruling
from graph_schema.store.snapshot import Snapshot
from graph_schema.urn import Urn
from graph_schema.vocabulary import Direction
from investigation import names
from investigation.sensitive.propagation import Label, propagate
from investigation.walk import closure

_LABEL_NAME = re.compile(r"[A-Z][A-Z0-9_]{0,63}")


def label_name(text: str) -> str:
    name = text.strip().upper()
    if not _LABEL_NAME.fullmatch(name):
        raise InvalidInput("A label's name is up to 64 letters, digits and underscores.")
    return name


def labels_of(snapshot: Snapshot, urns: Sequence[Urn]) -> dict[Urn, dict[str, Label]]:
    """Holds the labels of everything upstream of these assets too."""
    return labels_along(snapshot, urns, closure(snapshot, urns, Direction.UPSTREAM))


def labels_along(
    snapshot: Snapshot, urns: Sequence[Urn], edges: Sequence[StoredEdge]
) -> dict[Urn, dict[str, Label]]:
    """For a caller that has walked all the way upstream of these assets already."""
    upstream = {*urns, *(edge.from_urn for edge in edges)}
    ruled = [ruling for ruling in current_rulings(snapshot) if ruling.urn in upstream]
    return propagate(edges, label_reads.detected_in(snapshot, upstream), ruled)


def holders(snapshot: Snapshot, name: str | None) -> list[Label]:
    """Every place that this label reaches, or any label: those in the clear first."""
    detections = label_reads.detected_anywhere(snapshot, name)
    ruled = [ruling for ruling in current_rulings(snapshot) if name in (None, ruling.label)]
    present = asset_reads.existing(snapshot, (ruling.urn for ruling in ruled))
    ruled = [ruling for ruling in ruled if ruling.urn in present]
    starts = {each.urn for each in detections} | {r.urn for r in ruled if r.holds}
    found = propagate(closure(snapshot, starts, Direction.DOWNSTREAM), detections, ruled)
    every = (label for by_name in found.values() for label in by_name.values())
    return sorted(every, key=lambda label: (label.severity, str(label.urn), label.name))


def current_rulings(snapshot: Snapshot) -> list[Ruling]:
    """Oldest first, under today's names."""
    stored = labels.rulings(snapshot)
    if not stored:
        return []
    rules = aliases.current_rules(snapshot.database)
    return [replace(ruling, urn=rules.canonical(ruling.urn)) for ruling in stored]


def rule_on(
    snapshot: Snapshot, column: str, label: str, holds: bool | None, note: str | None, author: str
) -> Urn:
    """Declare the label, dismiss it, or with None leave it to detection and lineage again."""
    name, urn = label_name(label), require_column(snapshot, column)
    earlier = current_rulings(snapshot)
    new = {"urn": str(urn), "label": name, "holds": holds, "note": note, "author": author}
    retired = [ruling.id for ruling in earlier if (ruling.urn, ruling.label) == (urn, name)]
    labels.replace_rulings(snapshot.database, retired, None if holds is None else new)
    return urn


def require_column(snapshot: Snapshot, name: str) -> Urn:
    urn = names.require(snapshot, name)
    if urn.column is None:
        raise InvalidInput(f"{urn} is not a column.")
    return urn
