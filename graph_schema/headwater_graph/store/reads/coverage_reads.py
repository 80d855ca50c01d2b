"""The coverage ledger: how far each table and file was examined.

An entry is not stored. It follows from the asset's claims and profiles in a snapshot.
"""

from collections.abc import Hashable
from dataclasses import dataclass

from headwater_graph.model.profiles import Extent
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind, ClaimStrength, Examination
from headwater_graph.store.db.database import Row
from headwater_graph.store.facts.layout import CLAIM, PROFILE
from headwater_graph.store.reads.snapshot import Snapshot, live, visible

#: Anything else has an entry only if a scan says how far it was read, as of an unlisted folder.
_HOLD_VALUES = (
    *(AssetKind.TABLE, AssetKind.VIEW, AssetKind.FILE, AssetKind.DATASET, AssetKind.UNKNOWN),
    *(AssetKind.PAGE, AssetKind.ISSUE, AssetKind.COMMENT, AssetKind.MESSAGE),
)
_PLACEHOLDER = "It is a placeholder: lineage names it, but no source has scanned it."
#: For an asset with no profile, by its strongest claim.
_WITHOUT_PROFILE = {
    0: _PLACEHOLDER,
    ClaimStrength.EVENT: _PLACEHOLDER,
    ClaimStrength.DDL: "It is known only from SQL or dbt files. Scan the system that holds it.",
    ClaimStrength.TOOL_CATALOG: "It is known only from a tool's catalog, such as dbt's, which has "
    "no values. Scan the system that holds them.",
    ClaimStrength.LIVE: "The last scan of its source read none of its values.",
}
_OF_FORMAT_3 = "It was sampled before scans recorded how many rows there are. Scan it again."

_IN_SCOPE = """
    MATCH (a:Asset) USING INDEX a:Asset(urn)
    WHERE $low <= a.urn < $high AND a.urn <> $after AND NOT a.urn CONTAINS '#'
        AND (a.urn = $scope OR left(a.urn, size($under)) = $under)
"""
# Within a source the worst profile decides, and a failure before all: the other may be an earlier
# scan's. Among sources the best does. Store format 3 had profiles of columns only.
_ENTRIES = f"""
    WITH a, [(a)-[r:{CLAIM}]->() WHERE {visible("r")} | r] AS claims,
        [(a)-[r:{PROFILE}]->() WHERE {visible("r")}
            AND coalesce(r.examination, r.notSampled) IS NOT NULL | r] AS profiles
    WITH a, claims, profiles, reduce(best = head(claims), c IN tail(claims) |
        CASE WHEN [c.strength, c.kind] > [best.strength, best.kind] THEN c ELSE best END) AS claim
    WHERE CASE
        WHEN claim IS NOT NULL THEN profiles <> [] OR claim.kind IN $kinds
        ELSE a.kind IN $kinds AND {live("a")} AND NOT EXISTS {{
            MATCH (a)<-[r:CONTAINMENT]-(part) WHERE {visible("r")} AND part.kind <> 'COLUMN'
        }} END
    WITH a, claim, [p IN profiles | {{
            examination: coalesce(p.examination, 'NAMES_ONLY'), examined: p.rowsExamined,
            rows: p.rowsInAll, estimated: p.rowsEstimated, reason: coalesce(p.reason, p.notSampled),
            source: p.source, unit: p.unit, failed: p.notSampled IS NOT NULL
        }}] AS stated,
        [c IN claims WHERE c.strength = {ClaimStrength.LIVE:d}
            AND none(p IN profiles WHERE p.source = c.source) | c.source] AS silent
    WITH a, claim,
        [p IN stated WHERE none(q IN stated WHERE q.source = p.source
            AND [q.failed, $ranks[q.examination]] > [p.failed, $ranks[p.examination]])]
        + CASE WHEN silent = [] THEN [] ELSE
            [(a)<-[:CONTAINMENT]-(:Asset {{kind: 'COLUMN'}})-[r:{PROFILE}]->()
                WHERE r.source IN silent AND {visible("r")} | {{
                examination: CASE WHEN r.rows IS NULL THEN 'NAMES_ONLY' ELSE 'SAMPLED' END,
                examined: r.rows, reason: coalesce(r.notSampled, $ofFormat3),
                source: r.source, unit: r.unit
            }}] END AS found
    WITH a, CASE WHEN found = [] THEN {{
            examination: CASE WHEN claim.columns IS NOT NULL
                AND claim.strength > {ClaimStrength.EVENT:d} THEN 'NAMES_ONLY' ELSE 'NOT_READ' END,
            reason: $withoutProfile[toString(coalesce(claim.strength, 0))]
        }} ELSE reduce(best = head(found), p IN tail(found) | CASE WHEN
            [$ranks[p.examination], -coalesce(p.examined, 0), p.unit]
            < [$ranks[best.examination], -coalesce(best.examined, 0), best.unit]
        THEN p ELSE best END) END AS entry
"""


@dataclass(frozen=True, slots=True)
class Entry:
    urn: Urn
    extent: Extent
    #: The source and the unit of the profile that decides, where there is one.
    source_id: str | None
    unit_id: str | None


@dataclass(frozen=True, slots=True)
class ReasonCount:
    examination: Examination
    reason: str | None
    entries: int


#: Counting reads every table, and each exposure and trace asks again until the graph changes.
_counted: dict[Hashable, list[ReasonCount]] = {}
_MOST_REMEMBERED = 256


def entries(
    snapshot: Snapshot,
    scope: Urn | None,
    examination: Examination | None,
    after: str | None,
    limit: int,
) -> list[Entry]:
    """Read a page of the entries at or under `scope`, in the order of their URNs."""
    rows = snapshot.read(
        f"""
        {_IN_SCOPE} WITH a ORDER BY a.urn {_ENTRIES}
        WHERE $examination IS NULL OR entry.examination = $examination
        RETURN a.urn AS urn, entry LIMIT $limit
        """,
        examination=examination and examination.value,
        limit=limit,
        **_parameters(scope, after),
    )
    return [_to_entry(Urn.parse(row["urn"]), row["entry"]) for row in rows]


def counts(snapshot: Snapshot, scope: Urn | None) -> list[ReasonCount]:
    """Count the entries at or under `scope` by examination and reason, the commonest first."""
    key = (snapshot.version, scope)
    if (known := _counted.get(key)) is None:
        known = _count(snapshot, scope)
        if len(_counted) >= _MOST_REMEMBERED:
            _counted.clear()
        if snapshot.version is not None:
            _counted[key] = known
    return known


def _count(snapshot: Snapshot, scope: Urn | None) -> list[ReasonCount]:
    rows = snapshot.read(
        f"""
        {_IN_SCOPE} {_ENTRIES}
        WITH entry.examination AS examination, entry.reason AS reason, count(*) AS entries
        ORDER BY entries DESC, examination, reason
        RETURN collect([examination, reason, entries]) AS found
        """,
        **_parameters(scope, None),
    )
    return [ReasonCount(Examination(how), *rest) for how, *rest in rows[0]["found"]]


def _parameters(scope: Urn | None, after: str | None) -> Row:
    own = str(scope or "")
    return {
        "scope": own,
        "under": f"{own}/" if scope else "",
        # The range is one index seek. "0" is the character after "/", and a URN starts below "~".
        "low": max(own, after or ""),
        "high": f"{own}0" if scope else "~",
        "after": after or "",
        "kinds": [kind.value for kind in _HOLD_VALUES],
        "ranks": {each.value: rank for rank, each in enumerate(Examination)},
        "withoutProfile": {f"{strength:d}": why for strength, why in _WITHOUT_PROFILE.items()},
        "ofFormat3": _OF_FORMAT_3,
    }


def _to_entry(urn: Urn, found: Row) -> Entry:
    extent = Extent(
        Examination(found["examination"]),
        found.get("examined"),
        found.get("rows"),
        found["reason"],
        found.get("estimated"),
    )
    return Entry(urn, extent, found.get("source"), found.get("unit"))
