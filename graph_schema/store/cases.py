"""Cases, and the assets that they hold."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from graph_schema.digests import digest
from graph_schema.store.database import Database, Row, Runner, Transaction, to_time
from graph_schema.store.ids import new_id
from graph_schema.urn import Urn


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    title: str
    author: str
    created_at: datetime


def create(database: Database, title: str, author: str) -> Case:
    [row] = database.write(
        """
        MERGE (c:Case {id: $id})
        ON CREATE SET c.title = $title, c.author = $author, c.createdAt = timestamp()
        RETURN properties(c) AS case
        """,
        id=new_id(),
        title=title,
        author=author,
    )
    return _to_case(row["case"])


def get(runner: Runner, case_id: str) -> Case | None:
    rows = runner.read("MATCH (c:Case {id: $id}) RETURN properties(c) AS case", id=case_id)
    return _to_case(rows[0]["case"]) if rows else None


def newest(runner: Runner, before: str | None, limit: int) -> list[Case]:
    rows = runner.read(
        """
        MATCH (c:Case) WHERE c.id < $before
        RETURN properties(c) AS case ORDER BY c.id DESC LIMIT $limit
        """,
        before=before or "~",
        limit=limit,
    )
    return [_to_case(row["case"]) for row in rows]


def count(runner: Runner) -> int:
    return int(runner.read("MATCH (c:Case) RETURN count(c) AS total")[0]["total"])


def add_assets(tx: Transaction, case_id: str, urns: Iterable[Urn], author: str) -> None:
    # By name and not by a relationship: a case must not keep an asset alive in the graph.
    tx.run(
        """
        UNWIND $items AS item
        MERGE (held:CaseAsset {id: item.id})
        ON CREATE SET held.case = $case, held.urn = item.urn, held.author = $author,
                      held.addedAt = timestamp()
        """,
        items=[{"id": digest(case_id, urn), "urn": urn} for urn in sorted(map(str, urns))],
        case=case_id,
        author=author,
    )


def assets_of(runner: Runner, case_id: str) -> list[Urn]:
    rows = runner.read(
        "MATCH (held:CaseAsset {case: $case}) RETURN held.urn AS urn ORDER BY held.addedAt, urn",
        case=case_id,
    )
    return [Urn.parse(row["urn"]) for row in rows]


def _to_case(stored: Row) -> Case:
    return Case(stored["id"], stored["title"], stored["author"], to_time(stored["createdAt"]))
