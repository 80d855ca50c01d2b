"""Looking assets up by name, and reading their claims."""

from collections.abc import Iterable, Sequence

from headwater_graph.model.assets import Asset, HeldClaim
from headwater_graph.model.urn import Urn
from headwater_graph.store.db.database import Row
from headwater_graph.store.facts.layout import CLAIM, ROUTINE_READ, suffix_key, to_claim
from headwater_graph.store.reads.snapshot import Snapshot, live, visible

#: Cypher for the claims on `a`, as `to_asset` takes them.
CLAIMS = f"[claim IN [(a)-[r:{CLAIM}]->() | properties(r)] WHERE {visible('claim')}]"


def load(snapshot: Snapshot, urns: Iterable[Urn]) -> dict[Urn, Asset]:
    """Read these assets with their claims. One that nobody claims comes as a placeholder."""
    wanted = dict.fromkeys(urns)
    stored = {urn: to_asset(urn, claims) for urn, claims in snapshot.per_asset(wanted, CLAIMS)}
    return {urn: stored.get(urn) or to_asset(urn, ()) for urn in wanted}


def existing(snapshot: Snapshot, urns: Iterable[Urn]) -> set[Urn]:
    return {urn for urn, exists in snapshot.per_asset(urns, live("a")) if exists}


def columns_in_use(snapshot: Snapshot, tables: Sequence[Urn]) -> dict[Urn, list[Urn]]:
    """List each table's columns that any claim or edge touches."""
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
    """Whether any asset other than a column lies under this URN."""
    query = f"MATCH (a:Asset) WHERE a.urn STARTS WITH $prefix AND {live('a')} RETURN 1 LIMIT 1"
    return bool(snapshot.read(query, prefix=f"{urn}/"))


def starting_with(snapshot: Snapshot, prefix: str) -> list[Urn]:
    """List the assets other than columns whose URN starts so."""
    query = f"""
        MATCH (a:Asset) WHERE a.urn STARTS WITH $prefix AND NOT a.urn CONTAINS '#' AND {live("a")}
        RETURN a.urn AS urn ORDER BY urn
    """
    return [Urn.parse(row["urn"]) for row in snapshot.read(query, prefix=prefix)]


def with_content(snapshot: Snapshot, contents: Iterable[str], each: int) -> dict[str, list[Urn]]:
    """List for each content digest the first `each` files, by name, that have it."""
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
    """List the tables that each routine reads, each with the unit that says so."""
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


def with_suffix(snapshot: Snapshot, dotted: str) -> list[Urn]:
    """Find the assets whose qualified name ends with these whole parts, ignoring case."""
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
    """Find, for each fragment, up to `each` assets whose qualified name holds it."""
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


def to_asset(urn: Urn, claims: Iterable[Row]) -> Asset:
    return Asset.of(urn, (HeldClaim(to_claim(urn, c), c["source"], c["unit"]) for c in claims))
