"""Templates in a scan: guesses, placeholders, the gaps that name a variable, and given values."""

from tests.support.site import stored_text, table, write_files

DB = "postgres://db.example.com/shop"
LOAD = "INSERT INTO mart.cards (pan)\nSELECT card FROM {{ zone }}.orders WHERE day = '{{ ds }}'"


def gaps(site, name, direction):
    query = """query($name: String!, $direction: Direction!) {
        trace(name: $name, direction: $direction) { gaps { detail } }
    }"""
    found = site.query(query, name=name, direction=direction)["gaps"]
    return " ".join(gap["detail"] for gap in found)


def test_a_name_is_guessed_while_one_table_fits_and_exact_once_its_variable_is_set(site, tmp_path):
    site.report("shop", [table(f"{DB}/mart/cards", "pan")])
    job = site.scan(write_files(tmp_path, load=LOAD), runsIn=DB)
    assert job["warnings"][0].startswith("The variable zone is not set. Statements that use it: 1")
    assert site.trace("cards.pan").hops == {("orders.card", "cards.pan")}
    assert site.asset(f"{DB}/${{zone}}/orders", "scanned") == {"scanned": False}
    assert "The variable zone is not set" in gaps(site, "cards.pan", "UPSTREAM")

    site.report("raw", [table(f"{DB}/raw/orders", "card", "day")])
    [edge] = site.trace("raw.orders.card", direction="DOWNSTREAM").edges
    assert edge["method"] == "HEURISTIC"

    site.report("old", [table(f"{DB}/old/orders", "card", "day")])
    assert not site.trace("raw.orders.card", direction="DOWNSTREAM").edges
    assert "which may be this table" in gaps(site, "raw.orders.card", "DOWNSTREAM")

    job = site.scan(tmp_path, variables=["zone=old", "api_key=hunter2"])
    assert not job["warnings"]
    [edge] = site.trace("old.orders.card", direction="DOWNSTREAM").edges
    assert (edge["method"], edge["sql"]) == ("SQL_PARSED", LOAD)
    assert not gaps(site, "raw.orders.card", "DOWNSTREAM")
    assert "hunter2" not in stored_text(site.database)


def test_one_files_variable_is_not_anothers_and_creates_no_table(site, tmp_path):
    write_files(
        tmp_path,
        one="CREATE TABLE ${table} AS SELECT card FROM orders",
        two="CREATE TABLE feed AS SELECT card, {{ extra }} AS more FROM ${table}",
    )
    site.scan(tmp_path, runsIn=DB)
    trace = site.trace("orders.card", direction="DOWNSTREAM")
    assert trace.hops == {("orders.card", "sql.card")}
    assert site.asset("${table} in one.sql", "scanned") == {"scanned": False}
    assert "The variable extra is not set" in gaps(site, "feed.more", "UPSTREAM")
