"""Calls into other sources' routines, and the gaps that a scan leaves for what it cannot follow."""

from tests.support.site import table, write_files

SHOP = "postgres://db:5432/shop"
TRACE = "query ($name: String!) { trace(name: $name) { gaps { detail } } }"


def gaps_above(site, name):
    return [gap["detail"] for gap in site.query(TRACE, name=name)["gaps"]]


def test_a_call_is_a_gap_until_another_source_defines_its_routine(site, tmp_path):
    site.report("shop", [table(f"{SHOP}/public/{t}", "id", "card") for t in ("a", "b", "c")])
    calls = write_files(
        tmp_path / "calls",
        nightly="-- Each night.\nCALL copy_cards('a', 'b');\nCALL keep((SELECT max(card) FROM a));",
    )
    site.scan(calls, runsIn=SHOP)
    first, _ = gaps_above(site, "b.card")
    assert "no known target may write here. It calls copy_cards, which none" in first
    assert first.endswith(f"{calls}/nightly.sql, line 2.")

    definitions = """
        CREATE PROCEDURE keep(v text) LANGUAGE sql AS $$ INSERT INTO c (card) VALUES (v) $$;
        CREATE PROCEDURE copy_cards(src text, dst text) LANGUAGE plpgsql AS $$ BEGIN
        EXECUTE format('INSERT INTO %I (card) SELECT card FROM %I', dst, src); END $$"""
    site.scan(write_files(tmp_path / "routines", routines=definitions), runsIn=SHOP)
    assert site.trace("b.card").hops == {("a.card", "b.card")}
    assert site.trace("c.card").hops == {("a.card", "c.card")}
    assert not any("none of the SQL" in detail for detail in gaps_above(site, "b.card"))


def test_a_table_of_unknown_shape_may_hold_what_is_put_into_it(site, tmp_path):
    site.report("shop", [table(f"{SHOP}/public/a", "id", "card_number")])
    site.query('mutation { declareLabel(name: "a.card_number", label: "CARD_NUMBER") { urn } }')
    script = """INSERT INTO t SELECT card_number, id FROM a; INSERT INTO ids SELECT id FROM a;
        CREATE TABLE onward AS SELECT * FROM t"""
    site.scan(write_files(tmp_path, load=script), runsIn=SHOP)
    gaps = site.query('{ exposure(label: "CARD_NUMBER") { gaps { detail } } }')["gaps"]
    assert [gap["detail"].partition(",")[0] for gap in gaps if "may hold" in gap["detail"]] == [
        "shop.public.t may hold CARD_NUMBER from shop.public.a.card_number",
        "shop.public.onward may hold CARD_NUMBER from shop.public.t",
    ]


def test_an_included_file_keeps_its_edges_and_its_place_when_a_script_takes_it_in(site, tmp_path):
    site.report("shop", [table(f"{SHOP}/public/{t}", "id", "card") for t in ("a", "b", "c")])
    part = """INSERT INTO b (card) SELECT card FROM a;
        INSERT INTO c (card) SELECT card FROM :source;
        CALL elsewhere();"""
    site.scan(write_files(tmp_path, part=part), runsIn=SHOP)
    assert "The variable source is not set" in " ".join(gaps_above(site, "c.card"))

    site.scan(write_files(tmp_path, part=part, main="\\set source b\n\\ir part.sql\n"))
    assert site.trace("c.card").hops == {("a.card", "b.card"), ("b.card", "c.card")}
    [gap] = gaps_above(site, "c.card")
    assert gap.endswith(f"{tmp_path}/part.sql, line 3.")

    site.scan(write_files(tmp_path, part=part))
    assert site.trace("b.card").hops == {("a.card", "b.card")}
