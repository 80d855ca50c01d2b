"""Reading what detection found."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from headwater_graph.model.profiles import Finding
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Evidence
from headwater_graph.store.db.database import Row
from headwater_graph.store.facts.layout import (
    CLAIM,
    DETECTED,
    FINGERPRINT_INDEX,
    PROFILE,
    fingerprint_text,
    to_fingerprint,
)
from headwater_graph.store.reads.snapshot import MANUAL_SOURCE, Snapshot, live, visible

K = TypeVar("K")


@dataclass(frozen=True, slots=True)
class Detection:
    urn: Urn
    finding: Finding
    #: The examined rows in which the column has a value.
    filled: int
    #: A full count found it, and not a sample.
    counted: bool = False


@dataclass(frozen=True, slots=True)
class StoredProfile:
    rows: int | None
    not_sampled: str | None
    fingerprint: tuple[int, ...]
    source_id: str
    unit_id: str


def detected_in(
    snapshot: Snapshot, urns: Iterable[Urn], *, doubtful: bool = False
) -> list[Detection]:
    """Read the labels detected in these assets or, with `doubtful`, those that were in doubt."""
    # In a small store the planner would read every asset, and keep that plan as the store grows.
    match = f"""
        UNWIND $urns AS urn MATCH (a:Asset {{urn: urn}})-[r:{DETECTED}]->()
        USING INDEX SEEK a:Asset(urn) WHERE true"""
    return _detections(snapshot, match, doubtful, urns=[str(urn) for urn in urns])


def detected_anywhere(
    snapshot: Snapshot, label: str | None, *, doubtful: bool = False
) -> list[Detection]:
    wanted = "r.label IS NOT NULL" if label is None else "r.label = $label"
    match = f"MATCH (a)-[r:{DETECTED}]->() WHERE {wanted}"
    return _detections(snapshot, match, doubtful, label=label)


def ever_drawn_columns(snapshot: Snapshot) -> list[Urn]:
    """The columns at the ends of manual edges, removed ones too, as they were named then."""
    rows = snapshot.read(
        """
        MATCH (m:ManualEdge) WHERE NOT m:Mapping UNWIND [m.from, m.to] AS urn
        WITH DISTINCT urn WHERE urn CONTAINS '#' RETURN urn
        """
    )
    return [Urn.parse(row["urn"]) for row in rows]


def drawn_and_unclaimed(snapshot: Snapshot, urns: Collection[Urn]) -> set[Urn]:
    """Those that a manual edge touches, and that no source describes."""
    if not urns:
        return set()
    rows = snapshot.read(
        f"""
        UNWIND $urns AS urn MATCH (a:Asset {{urn: urn}}) USING INDEX SEEK a:Asset(urn)
        WHERE EXISTS {{ MATCH (a)-[r]-() WHERE r.source STARTS WITH $manual AND {visible("r")} }}
        AND NOT EXISTS {{ MATCH (a)-[claim:{CLAIM}]->() WHERE {visible("claim")} }}
        RETURN urn
        """,
        urns=[str(urn) for urn in urns],
        manual=MANUAL_SOURCE,
    )
    return {Urn.parse(row["urn"]) for row in rows}


def profiles(snapshot: Snapshot, urns: Iterable[Urn]) -> dict[Urn, StoredProfile]:
    """Read each asset's profile. Where several sources sampled it, the largest sample counts."""
    rows = snapshot.read(
        f"""
        UNWIND $urns AS urn
        MATCH (:Asset {{urn: urn}})-[r:{PROFILE}]->() WHERE {visible("r")}
        RETURN urn, properties(r) AS profile
        ORDER BY coalesce(r.rows, -1), r.notSampled IS NOT NULL, r.digest
        """,
        urns=[str(urn) for urn in urns],
    )
    return {Urn.parse(row["urn"]): _to_profile(row["profile"]) for row in rows}


def sharing_values(
    snapshot: Snapshot, fingerprints: Mapping[K, Sequence[int]], each: int
) -> dict[K, list[tuple[Urn, tuple[int, ...]]]]:
    """Find for each fingerprint the columns that share most hashes with it, through an index."""
    rows = snapshot.read(
        f"""
        UNWIND $asked AS asked
        CALL (asked) {{
            CALL db.index.fulltext.queryRelationships('{FINGERPRINT_INDEX}', asked[1])
            YIELD relationship AS r
            WITH r, startNode(r) AS a WHERE {visible("r")} AND {live("a")}
            RETURN a.urn AS other, r.fingerprint AS fingerprint LIMIT $each
        }}
        RETURN asked[0] AS position, other, fingerprint
        """,
        asked=list(enumerate(map(fingerprint_text, fingerprints.values()))),
        each=each,
    )
    keys = list(fingerprints)
    found: dict[K, list[tuple[Urn, tuple[int, ...]]]] = defaultdict(list)
    for row in rows:
        other = Urn.parse(row["other"]), to_fingerprint(row["fingerprint"])
        found[keys[row["position"]]].append(other)
    return found


def _detections(
    snapshot: Snapshot, match: str, doubtful: bool, **parameters: object
) -> list[Detection]:
    # A sample that is kept from an earlier scan may tell of a column that has since been dropped.
    rows = snapshot.read(
        f"""
        {match} AND r.doubtful IS {"NOT NULL" if doubtful else "NULL"} AND {visible("r")}
        AND {live("a")} AND (r.strength IS NULL OR NOT EXISTS {{
            MATCH (a)-[claim:{CLAIM}]->() WHERE claim.strength > r.strength AND {visible("claim")}
        }})
        RETURN a.urn AS urn, properties(r) AS found ORDER BY urn, r.label, r.digest
        """,
        **parameters,
    )
    return [_to_detection(Urn.parse(row["urn"]), row["found"]) for row in rows]


def to_finding(stored: Row) -> Finding:
    layouts = tuple(stored.get("layouts", ())) or None
    evidence = Evidence(stored["evidence"])
    places, paths = (tuple(stored.get(name, ())) or None for name in ("places", "paths"))
    example = stored.get("example")
    return Finding(stored["label"], evidence, stored["matches"], example, layouts, places, paths)


def _to_detection(urn: Urn, stored: Row) -> Detection:
    return Detection(urn, to_finding(stored), stored["filled"])


def _to_profile(stored: Row) -> StoredProfile:
    return StoredProfile(
        stored.get("rows"),
        stored.get("notSampled"),
        to_fingerprint(stored.get("fingerprint", "")),
        stored["source"],
        stored["unit"],
    )
