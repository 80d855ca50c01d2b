from concurrent.futures import ThreadPoolExecutor

import pytest

from graph_schema.store.database import StoreRefused
from graph_schema.store.migrations import MIGRATIONS, migrate, stored_format
from tests.support.site import stored_text, table

NEXT = ("MATCH (a:Asset) SET a.migrated = coalesce(a.migrated, 0) + 1",)


@pytest.fixture
def store(site):
    site.report("shop", [table("postgres://db/shop/public/orders", "card")])
    yield site.database
    site.database.write("MATCH (h:Headwater) SET h.format = $n", n=len(MIGRATIONS))


def test_a_later_migration_runs_once(store):
    for _ in range(2):
        migrate(store, (*MIGRATIONS, NEXT))
    assert stored_format(store) == len(MIGRATIONS) + 1
    assert store.read("MATCH (a:Asset) RETURN DISTINCT a.migrated AS runs") == [{"runs": 1}]


def test_a_migration_that_was_cut_off_can_be_repeated(store, site):
    before = site.graph()
    store.write("MATCH (h:Headwater) SET h.format = 0")
    migrate(store)
    assert (stored_format(store), site.graph()) == (len(MIGRATIONS), before)


def test_a_newer_store_is_refused_untouched(store, site):
    migrate(store, (*MIGRATIONS, NEXT))
    before = stored_text(store)
    with pytest.raises(StoreRefused, match="upgrade Headwater"):
        migrate(store)
    assert stored_text(store) == before
    assert site.http.get("/readyz").status_code == 503


def test_processes_that_start_together_do_not_block_each_other(store):
    names = [f"racing{number}" for number in range(10)]
    later = [
        (f"CREATE CONSTRAINT {n} IF NOT EXISTS FOR (n:{n}) REQUIRE n.id IS UNIQUE",) for n in names
    ]
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(migrate, [store] * 4, [(*MIGRATIONS, *later)] * 4))
        assert stored_format(store) == len(MIGRATIONS) + len(later)
    finally:
        for name in names:
            store.write(f"DROP CONSTRAINT {name} IF EXISTS")
