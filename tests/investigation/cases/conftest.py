import pytest

from tests.support.site import write_files

TABLES = """CREATE TABLE cards (pan text PRIMARY KEY);
    CREATE TABLE orders (card text REFERENCES cards (pan));"""


@pytest.fixture
def define_feed(site, tmp_path):
    """Scans the shop, with its view `feed` selecting this, or without the view."""

    def scan(expression):
        view = f"CREATE VIEW feed AS SELECT {expression} AS ref FROM orders" if expression else ""
        site.scan(
            write_files(tmp_path, shop=TABLES + view), runsIn="postgres://db.example.com/shop"
        )

    return scan


@pytest.fixture
def shop(site, define_feed):
    define_feed("card")
    return site


@pytest.fixture
def case(shop):
    """The id of a case that holds the view's column and its origin."""
    case_id = shop.query('mutation { createCase(title: "Leak") { id } }')["id"]
    shop.query(
        f"""mutation {{ addToCase(caseId: "{case_id}", name: "feed.ref",
            withLineage: UPSTREAM) {{ id }} }}"""
    )
    return case_id
