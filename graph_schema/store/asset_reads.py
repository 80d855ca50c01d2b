"""Finding assets, and reading their claims."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from graph_schema.assets import Asset, HeldClaim
from graph_schema.store.database import Row
from graph_schema.store.layout import CLAIM, ROUTINE_READ, suffix_key, to_claim
from graph_schema.store.snapshot import Snapshot, live, visible
from graph_schema.urn import Urn
from graph_schema.vocabulary import AssetKind, ClaimStrength

_CLAIMS = f"[(a)-[r:{CLAIM}]->() WHERE {visible('r')} | properties(r)]"


@dataclass(frozen=True, slots=True)
class AssetFilter:
    #: Each of its words must occur in the qualified name.
    search: str | None = None
    kind: AssetKind | None = None
    scanned: bool | None = None
    among: frozenset[Urn] | None = None


#: Where an asset stands in a search: how well it matches, and then its URN.
Position = tuple[int, str]


def load(snapshot: Snapshot, urns: Iterable[Urn]) -> dict[Urn, Asset]:
    """Every URN gets an asset: a placeholder, where nobody claims it."""
    wanted = {str(urn): urn for urn in urns}
    if not wanted:
        return {}
    rows = snapshot.read(
        f"UNWIND $urns AS urn MATCH (a:Asset {{urn: urn}}) RETURN urn, {_CLAIMS} AS claims",
        urns=list(wanted),
    )
    claims = {row["urn"]: row["claims"] for row in rows}
    return {urn: _to_asset(urn, claims.get(text, ())) for text, urn in wanted.items()}


def existing(snapshot: Snapshot, urns: Iterable[Urn]) -> set[Urn]:
    rows = snapshot.read(
        f"UNWIND $urns AS urn MATCH (a:Asset {{urn: urn}}) WHERE {live('a')} RETURN urn",
        urns=[str(urn) for urn in urns],
    )
    return {Urn.parse(row["urn"]) for row in rows}


def columns_in_use(snapshot: Snapshot, tables: Sequence[Urn]) -> dict[Urn, list[Urn]]:
    """Each table's columns that anything claims or touches."""
    rows = snapshot.read(
        f"""
        UNWIND $tables AS table
        CALL (table) {{
            MATCH (a:Asset) WHERE a.urn STARTS WITH table + '#' AND {live("a")}
            WITH a ORDER BY a.urn RETURN collect(a.urn) AS columns
        }}
        RETURN table, columns
        """,
        tables=[str(table) for table in tables],
    )
    return {Urn.parse(row["table"]): [Urn.parse(urn) for urn in row["columns"]] for row in rows}


def children(snapshot: Snapshot, container: Urn, limit: int) -> list[Urn]:
    rows = snapshot.read(
        f"""
        MATCH (:Asset {{urn: $urn}})<-[r:CONTAINMENT]-(a) WHERE {visible("r")}
        RETURN DISTINCT a.urn AS urn LIMIT $limit
        """,
        urn=str(container),
        limit=limit,
    )
    return [Urn.parse(row["urn"]) for row in rows]


def has_assets_under(snapshot: Snapshot, urn: Urn) -> bool:
    """Other than its columns."""
    query = f"MATCH (a:Asset) WHERE a.urn STARTS WITH $prefix AND {live('a')} RETURN 1 LIMIT 1"
    return bool(snapshot.read(query, prefix=f"{urn}/"))


def with_content(snapshot: Snapshot, contents: Iterable[str], each: int) -> dict[str, list[Urn]]:
    """The first files, by name, that hold each content."""
    rows = snapshot.read(
        f"""
        UNWIND $contents AS content
        RETURN content, COLLECT {{
            MATCH (a)-[r:{CLAIM} {{content: content}}]->() WHERE {visible("r")}
            RETURN DISTINCT a.urn AS urn ORDER BY urn LIMIT $each
        }} AS urns
        """,
        contents=list(contents),
        each=each,
    )
    return {row["content"]: [Urn.parse(urn) for urn in row["urns"]] for row in rows}


def read_by_routines(
    snapshot: Snapshot, routines: Iterable[Urn]
) -> dict[Urn, list[tuple[Urn, str]]]:
    """The tables that each reads, with the unit that says so."""
    rows = snapshot.read(
        f"""
        UNWIND $routines AS routine
        RETURN routine, COLLECT {{
            MATCH (a)-[r:{ROUTINE_READ} {{routine: routine}}]->() WHERE {visible("r")}
            RETURN [a.urn, r.unit]
        }} AS reads
        """,
        routines=[str(routine) for routine in routines],
    )
    return {Urn.parse(r["routine"]): [(Urn.parse(u), unit) for u, unit in r["reads"]] for r in rows}


def placeholders(snapshot: Snapshot) -> list[Urn]:
    """Those that are not columns."""
    wanted = AssetFilter(scanned=False)
    query = f"{_matching(wanted)} AND a.kind <> 'COLUMN' RETURN a.urn AS urn ORDER BY urn"
    return [Urn.parse(row["urn"]) for row in snapshot.read(query, **_parameters(wanted))]


def with_suffix(snapshot: Snapshot, dotted: str) -> list[Urn]:
    """The assets whose qualified name ends with these whole parts, without regard to case."""
    rows = snapshot.read(
        f"""
        MATCH (a:Asset) USING INDEX a:Asset(suffix)
        WHERE a.suffix STARTS WITH $key AND ('.' + a.words) ENDS WITH $ending AND {live("a")}
        RETURN a.urn AS urn ORDER BY urn
        """,
        key=suffix_key(dotted),
        ending=f".{dotted.lower()}",
    )
    return [Urn.parse(row["urn"]) for row in rows]


def containing_any(snapshot: Snapshot, fragments: Iterable[str], each: int) -> list[Urn]:
    """For each fragment, up to `each` assets whose qualified name holds it."""
    rows = snapshot.read(
        f"""
        UNWIND $fragments AS fragment
        CALL (fragment) {{
            MATCH (a:Asset) WHERE a.words CONTAINS fragment AND {live("a")} RETURN a LIMIT $each
        }}
        RETURN DISTINCT a.urn AS urn
        """,
        fragments=list(fragments),
        each=each,
    )
    return [Urn.parse(row["urn"]) for row in rows]


def search(
    snapshot: Snapshot, wanted: AssetFilter, after: Position | None, limit: int
) -> list[tuple[Position, Asset]]:
    """Whole names first, then names that hold the last word, then what lies under those."""
    rank, urn = after or (-1, "")
    if _words(wanted):
        query = f"""
            {_matching(wanted)}
            WITH a, CASE WHEN a.suffix STARTS WITH $suffix THEN 0
                         WHEN split(a.suffix, '.')[0] CONTAINS $words[-1] THEN 1
                         ELSE 2 END AS rank
            WHERE rank > $rank OR (rank = $rank AND a.urn > $after)
            WITH a, rank ORDER BY rank, a.urn LIMIT $limit
        """
    else:
        query = (
            f"{_matching(wanted)} AND a.urn > $after WITH a, 0 AS rank ORDER BY a.urn LIMIT $limit"
        )
    rows = snapshot.read(
        f"{query} RETURN rank, a.urn AS urn, {_CLAIMS} AS claims",
        rank=rank,
        after=urn,
        limit=limit,
        suffix=suffix_key(".".join(_words(wanted))),
        **_parameters(wanted),
    )
    return [((r["rank"], r["urn"]), _to_asset(Urn.parse(r["urn"]), r["claims"])) for r in rows]


def count(snapshot: Snapshot, wanted: AssetFilter) -> int:
    [row] = snapshot.read(f"{_matching(wanted)} RETURN count(a) AS total", **_parameters(wanted))
    return int(row["total"])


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


def _matching(wanted: AssetFilter) -> str:
    claims = f"MATCH (a)-[r:{CLAIM}]->() WHERE {visible('r')}"
    conditions = [live("a")]
    if wanted.among is not None:
        conditions.append("a.urn IN $among")
    if _words(wanted):
        conditions.append("a.words CONTAINS $longest AND all(w IN $words WHERE a.words CONTAINS w)")
    if wanted.kind:
        # In the order of `merge_claims`.
        strongest = f"COLLECT {{ {claims} RETURN r.kind ORDER BY r.strength DESC, r.kind DESC }}[0]"
        conditions.append(f"coalesce({strongest}, a.kind) = $kind")
    if wanted.scanned is not None:
        conditions.append(
            f"EXISTS {{ {claims} AND r.strength > {ClaimStrength.EVENT:d} }} = $scanned"
        )
    return f"MATCH (a:Asset) WHERE {' AND '.join(conditions)}"


def _to_asset(urn: Urn, claims: Iterable[Row]) -> Asset:
    return Asset.of(urn, (HeldClaim(to_claim(urn, c), c["source"], c["unit"]) for c in claims))
