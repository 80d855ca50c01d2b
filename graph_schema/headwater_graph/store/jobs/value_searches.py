"""Searches for values. Each is kept for as long as its job."""

from dataclasses import replace

from pydantic import TypeAdapter

from headwater_graph.model.value_searches import SourceResult, ValueSearch
from headwater_graph.store.db.database import Database, Row, Runner, Transaction, lock
from headwater_graph.store.db.torn_reads import having, read_whole

_IS_WHOLE = having("search", ("request", "results"))
_SEARCH, _RESULT = TypeAdapter(ValueSearch), TypeAdapter(SourceResult)


def create(tx: Transaction, search: ValueSearch) -> None:
    tx.run(
        """
        MERGE (s:ValueSearch {id: $id})
        ON CREATE SET s.author = $author, s.request = $request, s.results = []
        """,
        id=search.id,
        author=search.author,
        request=_SEARCH.dump_json(search).decode(),
    )


def add_result(database: Database, search_id: str, result: SourceResult) -> None:
    """Store what one source gave. It replaces what an earlier attempt had of that source."""
    database.write(
        f"MATCH (s:ValueSearch {{id: $id}}) {lock('s')} SET s.results = s.results + $result",
        id=search_id,
        result=_RESULT.dump_json(result).decode(),
    )


def get(runner: Runner, search_id: str) -> ValueSearch | None:
    query = "MATCH (s:ValueSearch {id: $id}) RETURN properties(s) AS search"
    rows = read_whole(runner, _IS_WHOLE, query, id=search_id)
    return _to_search(rows[0]["search"]) if rows else None


def newest(runner: Runner, author: str | None, limit: int) -> list[ValueSearch]:
    """List one person's searches or, with None, everyone's."""
    query = """
        MATCH (s:ValueSearch) WHERE $author IS NULL OR s.author = $author
        WITH s ORDER BY s.id DESC LIMIT $limit RETURN properties(s) AS search
        """
    rows = read_whole(runner, _IS_WHOLE, query, author=author, limit=limit)
    return [_to_search(row["search"]) for row in rows]


def delete_jobless(database: Database) -> None:
    database.write("MATCH (s:ValueSearch) WHERE NOT EXISTS { MATCH (:Job {id: s.id}) } DELETE s")


def to_content(search: ValueSearch) -> Row:
    """Return a search with its results as plain data, for a case to keep."""
    return dict(_SEARCH.dump_python(search, mode="json"))


def from_content(content: Row) -> ValueSearch:
    return _SEARCH.validate_python(content)


def _to_search(stored: Row) -> ValueSearch:
    latest = {each.source_id: each for each in map(_RESULT.validate_json, stored["results"])}
    return replace(_SEARCH.validate_json(stored["request"]), results=tuple(latest.values()))
