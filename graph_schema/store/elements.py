"""Going through nodes and relationships of any kind, in batches, while others write them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from neo4j import READ_ACCESS, exceptions

from graph_schema.backup.manifest import NAME
from graph_schema.errors import HeadwaterError, Unavailable
from graph_schema.store.database import Database
from graph_schema.store.failures import explain

NODE = "(e)"
RELATIONSHIP = "(a)-[e]->(b)"

_BATCH = 5000
_TRIES = 20


@dataclass(frozen=True, slots=True)
class Reading:
    #: `NODE` or `RELATIONSHIP`.
    pattern: str
    #: Cypher expressions for what is wanted beside the properties.
    beside: str

    @property
    def each(self) -> str:
        return f"UNWIND $ids AS id MATCH {self.pattern} WHERE elementId(e) = id"


def labels_in_use(database: Database) -> set[str]:
    return {row["label"] for row in database.read("CALL db.labels()")}


def any_of(labels: Iterable[str]) -> str:
    """A pattern for the nodes that have one of these labels."""
    return f"(e:{'|'.join(map(plain_name, sorted(labels)))})"


def plain_name(name: str) -> str:
    if not NAME.fullmatch(name):
        raise HeadwaterError(f"The store holds a kind of thing that is not Headwater's: {name!r}.")
    return name


def element_ids(database: Database, match: str, **parameters: Any) -> Iterator[list[str]]:
    """Of all that `match` binds to `e`. One pass, where paging would start anew for each page."""
    try:
        with database.driver.session(
            database=database.name, fetch_size=_BATCH, default_access_mode=READ_ACCESS
        ) as session:
            result = session.run(f"MATCH {match} RETURN elementId(e)", parameters)
            while records := result.fetch(_BATCH):
                yield [record[0] for record in records]
    except (exceptions.Neo4jError, exceptions.DriverError) as error:
        raise explain(error, write=False) or error from None


def read_elements(database: Database, reading: Reading, ids: list[str]) -> list[list[Any]]:
    """Each that still exists: its element id, its properties, and what was asked beside them.

    In the middle of a commit a read finds properties missing, so they are counted a second time.
    """
    fetch = f"{reading.each} RETURN collect([id, properties(e), {reading.beside}]) AS found"
    count = f"{reading.each} RETURN collect([id, size(keys(e))]) AS found"
    whole = []
    for _ in range(_TRIES):
        found = database.read(fetch, ids=ids)[0]["found"]
        sizes = dict(database.read(count, ids=ids)[0]["found"])
        ids = []
        for element in found:
            properties = element[1]
            if sizes.get(element[0]) == len(properties) and None not in properties.values():
                whole.append(element)
            else:
                ids.append(element[0])
        if not ids:
            return whole
    raise Unavailable("The store changes too fast to be read whole. Try again.")
