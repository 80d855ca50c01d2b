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
