"""A folder in which every file is an asset, beside the database that some of them came from."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

from tests.workers.find.test_find import CARD, find, named

DUMP = f"""-- PostgreSQL database dump
CREATE TABLE public.orders (id integer, pan text);
COPY public.orders (id, pan) FROM stdin;
1\t{CARD}
\\.
"""
ROOT = "query($name: String!) { trace(name: $name) { root { urn } } }"
CARDS = '{ exposure(label: "CARD_NUMBER") { places { asset { name } } } }'


def test_a_name_means_the_table_and_not_its_dump_or_a_namesake_among_the_files(site, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.execute("CREATE TABLE orders (id, pan)")
    folder = tmp_path / "repository"
    (folder / "orders").mkdir(parents=True)
    (folder / "orders/orders").write_text("#!/bin/sh\necho done\n")
    (folder / "dump.sql").write_text(DUMP)
    site.scan(tmp_path / "shop.db")
    site.scan(folder)
    for name in ("orders", "orders.pan"):
        assert site.query(ROOT, name=name)["root"]["urn"].startswith("sqlite://")
    assert site.query(ROOT, name="dump.sql.orders")["root"]["urn"].startswith("file://")

    (folder / "other.sql").write_text("CREATE TABLE sales.orders (id integer)")
    site.scan(folder)
    assert site.error(ROOT, name="orders")["code"] == "AMBIGUOUS_NAME"


def test_names_in_an_archive_are_judged_alike_by_a_scan_a_rescan_and_a_search(site, tmp_path):
    with zipfile.ZipFile(tmp_path / "tickets.zip", "w") as archive:
        archive.writestr(f"{CARD}/letter.txt", "Dear customer\n")
        for number in range(20):
            archive.writestr(f"order-45391488034364{number:02}.txt", "shipped\n")
    for _ in range(2):
        assert site.scan(tmp_path)["state"] == "SUCCEEDED"
        assert [each["asset"]["name"] for each in site.query(CARDS)["places"]] == ["letter.txt"]
    assert named(find(site, CARD)["found"], "places") == {"letter.txt": ["its name"]}

    (tmp_path / f"{CARD}.log").write_text(f"paid by {CARD}\n")
    places = [each["places"] for each in find(site, CARD)["found"]["nodes"]]
    assert sorted(places) == [["its name"], ["line 1", "its name"]]


def test_a_rescan_opens_only_what_has_changed_and_follows_a_new_include(
    site, tmp_path, monkeypatch
):
    load = "INSERT INTO mart (pan) SELECT card FROM raw WHERE card <> '4111111111111111';"
    files = {"a.csv": "id\n1\n", "b.json": json.dumps({"a": 1}), "dump.sql": DUMP, "load.sql": load}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    site.scan(tmp_path, runsIn="postgres://db/shop")
    opened, real_open = [], Path.open

    def noting(path, *arguments, **options):
        opened.extend([path.name] if path.parent == tmp_path else [])
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", noting)
    counts = site.scan(tmp_path)["counts"]
    assert (opened, counts["changed"], counts["retired"]) == ([], 0, 0)
    assert len(site.trace("public.mart.pan").edges) == 1

    (tmp_path / "main.sql").write_text("SET search_path = sales;\n\\i load.sql\n")
    site.scan(tmp_path)
    assert set(opened) == {"main.sql", "load.sql"}
    assert len(site.trace("sales.mart.pan").edges) == 1
