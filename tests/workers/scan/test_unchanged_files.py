from headwater_connectors.storage.files import stores
from tests.connectors.storage.reading import CARD
from tests.connectors.storage.test_formats import save_workbook


def cards(site):
    found = site.query('{ exposure(label: "CARD_NUMBER") { places { asset { urn } } } }')
    return {place["asset"]["urn"].rpartition("/")[2] for place in found["places"]}


def test_a_file_is_read_again_only_if_it_or_the_rules_changed(site, tmp_path, monkeypatch):
    opened, really_open = set(), stores._open
    monkeypatch.setattr(stores, "_open", lambda path: opened.add(path.name) or really_open(path))
    (tmp_path / "a.csv").write_text(f"id,pan\n1,{CARD}\n")
    (tmp_path / "app.log").write_text("started\n")
    (tmp_path / f"receipt {CARD}.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(100))
    save_workbook(tmp_path / "b.xlsx", one=[["id"], [1]], two=[["id", "pan"], [1, CARD]])
    first = site.scan(tmp_path)
    graph, found = site.graph(), cards(site)
    assert {"a.csv#pan", "two#pan"} < found

    opened.clear()
    again = site.scan(tmp_path)
    assert (opened, site.graph(), cards(site)) == (set(), graph, found)
    assert again["warnings"] == first["warnings"]

    (tmp_path / "app.log").write_text(f"started\ncard {CARD}\n")
    site.scan(tmp_path)
    assert (opened, cards(site)) == ({"app.log"}, found | {"app.log"})

    (tmp_path / "a.csv").write_bytes(b"id,pan\n" + bytes(range(256)))
    assert "Cannot read" in str(site.scan(tmp_path)["warnings"])
    assert "a.csv#pan" in cards(site)

    opened.clear()
    monkeypatch.setenv("HEADWATER_MAX_ARCHIVE_DEPTH", "3")
    site.scan(tmp_path)
    assert len(opened) == 4
