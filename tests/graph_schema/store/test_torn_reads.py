"""Neo4j shows a node with properties missing while another transaction commits to it."""

import pytest

from graph_schema.store import jobs, sources
from graph_schema.store.database import Database
from graph_schema.store.snapshot import Snapshot
from tests.support.site import table

READS = {
    "source": lambda database, job: sources.by_id(database, [job["source"]["id"]]),
    "job": lambda database, job: jobs.get(database, job["id"]),
    "snapshot": lambda database, job: Snapshot.now(database).seen,
}


@pytest.mark.parametrize("what", READS)
def test_a_torn_reading_is_not_believed(site, monkeypatch, what):
    job = site.report("shop", [table("postgres://db/shop/public/orders", "card")])
    whole, read = READS[what](site.database, job), Database.read

    def torn_once(database, query, **parameters):
        monkeypatch.setattr(Database, "read", read)
        [row] = read(database, query, **parameters)
        if what == "snapshot":
            return [row | {"revision": None}]
        del row[what]["state"]
        return [row]

    monkeypatch.setattr(Database, "read", torn_once)
    assert READS[what](site.database, job) == whole
