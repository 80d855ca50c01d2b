"""Cases, and the assets that they hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from graph_schema.digests import digest
from graph_schema.store.database import Row, Runner, Transaction, to_optional_time, to_time
from graph_schema.urn import Urn
from graph_schema.vocabulary import CaseStatus, Severity

_OPEN_TO_USER = "(NOT c.restricted OR $user IN c.members)"


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    title: str
    author: str
    created_at: datetime
    status: CaseStatus
    severity: Severity | None
    assignee: str | None
    conclusion: str | None
    restricted: bool
    members: tuple[str, ...]
    #: Rises with each edit of the fields above.
    version: int
    closed_at: datetime | None


@dataclass(frozen=True, slots=True)
class CaseFilter:
    #: No read gives a case that is closed to this person.
    user: str
    search: str | None = None
    status: CaseStatus | None = None


def create(tx: Transaction, case_id: str, title: str, author: str) -> None:
    tx.run(
        """
        MERGE (c:Case {id: $id})
        ON CREATE SET c.title = $title, c.author = $author, c.createdAt = timestamp(),
                      c.status = 'OPEN', c.restricted = false, c.members = [$author], c.version = 1
        """,
        id=case_id,
        title=title,
        author=author,
    )


def update(tx: Transaction, case_id: str, changes: Row) -> Case:
    [row] = tx.run(
        """
        MATCH (c:Case {id: $id}) SET c += $changes, c.version = c.version + 1
        SET c.closedAt = CASE WHEN c.status = 'CLOSED' THEN timestamp() END
        RETURN properties(c) AS case
        """,
        id=case_id,
        changes=changes,
    )
    return _to_case(row["case"])


def by_id(runner: Runner, ids: Sequence[str], user: str) -> dict[str, Case]:
    rows = runner.read(
        f"UNWIND $ids AS id MATCH (c:Case {{id: id}}) WHERE {_OPEN_TO_USER} "
        "RETURN id, properties(c) AS case",
        ids=list(ids),
        user=user,
    )
    return {row["id"]: _to_case(row["case"]) for row in rows}


def newest(runner: Runner, wanted: CaseFilter, before: str | None, limit: int) -> list[Case]:
    ending = "AND c.id < $before RETURN properties(c) AS case ORDER BY c.id DESC LIMIT $limit"
    rows = _matching(runner, wanted, ending, before=before or "~", limit=limit)
    return [_to_case(row["case"]) for row in rows]


def count(runner: Runner, wanted: CaseFilter) -> int:
    return int(_matching(runner, wanted, "RETURN count(c) AS total")[0]["total"])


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


def remove_assets(tx: Transaction, case_id: str, urns: Iterable[Urn]) -> None:
    ids = [digest(case_id, urn) for urn in urns]
    tx.run("UNWIND $ids AS id MATCH (held:CaseAsset {id: id}) DELETE held", ids=ids)


def assets_of(runner: Runner, case_id: str) -> list[Urn]:
    rows = runner.read(
        "MATCH (held:CaseAsset {case: $case}) RETURN held.urn AS urn ORDER BY held.addedAt, urn",
        case=case_id,
    )
    return [Urn.parse(row["urn"]) for row in rows]


def _matching(runner: Runner, wanted: CaseFilter, ending: str, **parameters: object) -> list[Row]:
    return runner.read(
        f"""
        MATCH (c:Case) WHERE {_OPEN_TO_USER} AND ($status IS NULL OR c.status = $status)
        AND toLower(c.title) CONTAINS toLower($search) {ending}
        """,
        user=wanted.user,
        status=wanted.status and wanted.status.value,
        search=wanted.search or "",
        **parameters,
    )


def _to_case(stored: Row) -> Case:
    return Case(
        stored["id"],
        stored["title"],
        stored["author"],
        to_time(stored["createdAt"]),
        CaseStatus(stored["status"]),
        Severity(stored["severity"]) if "severity" in stored else None,
        stored.get("assignee"),
        stored.get("conclusion"),
        stored["restricted"],
        tuple(stored["members"]),
        stored["version"],
        to_optional_time(stored.get("closedAt")),
    )
