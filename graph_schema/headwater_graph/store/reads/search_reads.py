"""Searching and listing assets."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from headwater_graph.model.assets import Asset
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind, ClaimStrength
from headwater_graph.store.db.database import Row
from headwater_graph.store.facts.layout import CLAIM, asset_properties, suffix_key
from headwater_graph.store.reads.asset_reads import CLAIMS, to_asset
from headwater_graph.store.reads.snapshot import Snapshot, live, visible

_LAST_CHARACTER = "\U0010ffff"
_HAS_WORDS = "all(word IN $words WHERE a.words CONTAINS word)"


@dataclass(frozen=True, slots=True)
class AssetFilter:
    #: Each of its words must occur in the qualified name.
    search: str | None = None
    kind: AssetKind | None = None
    scanned: bool | None = None
    among: frozenset[Urn] | None = None


class _Rank(IntEnum):
    """How an asset's own name fits the last word."""

    WHOLE = 0
    STARTS = 1
    HOLDS = 2
    LIES_UNDER = 3


#: Where an asset stands in a search: how well it matches, and its URN.
Position = tuple[int, str]


def search(
    snapshot: Snapshot, wanted: AssetFilter, after: Position | None, limit: int
) -> list[tuple[Position, Asset]]:
    """Find a page of assets, best match first. An index keeps a common name as cheap as any."""
    found: list[tuple[Position, Asset]] = []
    for query, own in _queries(wanted, after or (-1, "")):
        rows = snapshot.read(
            f"{query} LIMIT $limit RETURN rank, a.urn AS urn, {CLAIMS} AS claims",
            limit=limit - len(found),
            **_parameters(wanted) | own,
        )
        found += [((r["rank"], r["urn"]), to_asset(Urn.parse(r["urn"]), r["claims"])) for r in rows]
        if len(found) >= limit:
            break
    return found


def count(snapshot: Snapshot, wanted: AssetFilter) -> int:
    query = f"{_candidates(wanted)} AND {_conditions(wanted)} RETURN count(a) AS total"
    return int(snapshot.read(query, **_parameters(wanted))[0]["total"])


def placeholders(snapshot: Snapshot) -> list[Urn]:
    """List the placeholders that are not columns."""
    wanted = AssetFilter(scanned=False)
    query = f"""
        MATCH (a:Asset) WHERE a.kind <> 'COLUMN' WITH a SKIP 0 WHERE {_conditions(wanted)}
        RETURN a.urn AS urn, EXISTS {{ (a)-[:!UNREADABLE]-() }} AS is_named ORDER BY urn
    """
    found = snapshot.read(query, **_parameters(wanted))
    pairs = ((Urn.parse(row["urn"]), row["is_named"]) for row in found)
    # A statement with no known target leaves its gap on the database, which is no placeholder.
    return [urn for urn, is_named in pairs if is_named or urn not in (urn.database, urn.system)]


def _queries(wanted: AssetFilter, after: Position) -> Iterator[tuple[str, Row]]:
    """Each binds `a` and `rank`, in order."""
    (rank, urn), words, conditions = after, _words(wanted), _conditions(wanted)
    if not words:
        query = f"{_candidates(wanted)} AND a.urn > $after AND {conditions}"
        yield f"{query} WITH a, 0 AS rank ORDER BY a.urn", {"after": urn}
        return
    whole = suffix_key(".".join(words))
    # A dotted word is no start of one name.
    start = whole if "." in words[-1] else suffix_key(words[-1]).removesuffix(".")
    for own, prefix in ((_Rank.WHOLE, whole), (_Rank.STARTS, start)):
        if own >= rank:
            resumes = own == rank
            low = max(prefix, asset_properties(Urn.parse(urn))["suffix"]) if resumes else prefix
            query = f"""
                MATCH (a:Asset) USING INDEX a:Asset(suffix)
                WHERE $low <= a.suffix < $high AND (a.suffix > $low OR a.urn > $after)
                    AND ($rank = {_Rank.WHOLE:d}) = (a.suffix STARTS WITH $whole) AND {_HAS_WORDS}
                    AND {conditions}
                WITH a, $rank AS rank ORDER BY a.suffix, a.urn
            """
            last = urn if resumes else ""
            bounds = {"low": low, "high": prefix + _LAST_CHARACTER, "after": last}
            yield query, bounds | {"rank": int(own), "whole": whole}
    # SKIP keeps the dearer conditions behind the sort, where the limit ends them early.
    query = f"""
        {_candidates(wanted)} AND NOT (a.suffix STARTS WITH $whole OR a.suffix STARTS WITH $start)
        WITH a, CASE WHEN split(a.suffix, '.')[0] CONTAINS $words[-1] THEN {_Rank.HOLDS:d}
                     ELSE {_Rank.LIES_UNDER:d} END AS rank
        WHERE rank > $rank OR (rank = $rank AND a.urn > $after)
        WITH a, rank ORDER BY rank, a.urn SKIP 0
        WITH a, rank WHERE {conditions} WITH a, rank
    """
    yield query, {"rank": rank, "after": urn, "whole": whole, "start": start}


def _words(wanted: AssetFilter) -> list[str]:
    return (wanted.search or "").lower().split()


def _parameters(wanted: AssetFilter) -> Row:
    return {
        "words": _words(wanted),
        "longest": max(_words(wanted), key=len, default=""),
        "kind": wanted.kind and wanted.kind.value,
        "scanned": wanted.scanned,
        "among": [str(urn) for urn in wanted.among or ()],
    }


def _candidates(wanted: AssetFilter) -> str:
    if not _words(wanted):
        return "MATCH (a:Asset) WHERE true"
    return f"""
        MATCH (a:Asset) USING TEXT INDEX a:Asset(words)
        WHERE a.words CONTAINS $longest AND {_HAS_WORDS}
    """


def _conditions(wanted: AssetFilter) -> str:
    claims = f"MATCH (a)-[r:{CLAIM}]->() WHERE {visible('r')}"
    conditions = [live("a")]
    if wanted.among is not None:
        conditions.append("a.urn IN $among")
    if wanted.kind:
        # In the order of `merge_claims`.
        strongest = f"COLLECT {{ {claims} RETURN r.kind ORDER BY r.strength DESC, r.kind DESC }}[0]"
        conditions.append(f"coalesce({strongest}, a.kind) = $kind")
    if wanted.scanned is not None:
        conditions.append(
            f"EXISTS {{ {claims} AND r.strength > {ClaimStrength.EVENT:d} }} = $scanned"
        )
    return " AND ".join(conditions)
