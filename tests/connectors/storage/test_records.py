"""One card among ordinary records is found in each format, whatever the file is called."""

import gzip
import json
import random
import sqlite3
import subprocess
import sys
from base64 import b64encode, encodebytes
from contextlib import closing

import duckdb
import fastavro
import pyarrow
import pytest
from pyarrow import feather, ipc, orc, parquet
from stdnum import luhn

from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.pieces import Fields, Passage, Rows
from headwater_connectors.kit.formats.readers import read_file
from headwater_connectors.kit.formats.settings import FileLimits
from tests.connectors.storage.reading import read

CARD = "4539590830166130"
NOTES = [f"paid with {CARD}" if n == 250 else "it's (fine); thanks" for n in range(300)]
ROWS = [{"id": n, "note": note} for n, note in enumerate(NOTES)]


def cards(result):
    return {(asset, column) for asset, column, label in result.findings if label == "CARD_NUMBER"}


def pieces(path, kind):
    content = Content(lambda: path.open("rb"), path.stat().st_size, FileLimits(), path.name, path)
    return [piece for _, piece in read_file(content) if isinstance(piece, kind)]


def paths_of(path, value=CARD):
    fields = (item for piece in pieces(path, Fields) for item in piece.values.items())
    return {".".join(keys) for keys, values in fields if value in str(values)}


def lines_of(path, value=CARD):
    text = "".join(piece.text for piece in pieces(path, Passage))
    return [number for number, line in enumerate(text.split("\n"), 1) if value in line]


def found_whole(path):
    result = read(path.parent)
    assert (result.extents[path.name].examination, result.unread) == ("WHOLE", set())
    assert CARD not in repr(result.records)
    return cards(result)


DOCUMENTS = {
    "nested": (json.dumps({"data": {"items": ROWS * 10}}), "data.items.note"),
    "repeated key": (f'{{"a": {{"b": "{CARD}",\n"b": 1}}}}', "a.b"),
    "key": (f'{{"limits": {{\n"{CARD}": null}}}}', "limits.(keys)"),
    "long number": (f'{{\n"a": 1}}\n{{\n"b": [{CARD}.00]}}', "b"),
    "sloppy": (f'// x\n{{"a": {{{{ name }}}}, "b": {{"c": 1, // {CARD}\n}},}}', "b"),
    "escaped": (f'{{\n"a": "\\u0034{CARD[1:]}"', "a"),
    "element": (f"<r xmlns:n='u'><n:b><![CDATA[{CARD}]]></n:b>R&D</r>", "r.b"),
    "attribute": (f'<?xml version="1.0" encoding="UTF-16"?><r><c pan="{CARD}"/></r>', "r.c.pan"),
    "comment": (f"<r/><r><!-- {CARD} --></r>", "r.(comment)"),
    "mixed": (f"<r>pay {CARD[:6]}<i>{CARD[6:9]}</i>{CARD[9:]}</r>", "r"),
    "root like HTML": (f"<b><t><pan>{CARD}</pan></t></b>", "b.t.pan"),
    "named": (f'<row><field name="pan">{CARD}</field></row>', "row.field.pan"),
}


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_a_value_in_a_document_has_its_path(tmp_path, kind):
    text, expected = DOCUMENTS[kind]
    (path := tmp_path / "x").write_text(text)
    assert paths_of(path) == {expected}
    assert found_whole(path) == {("x", "")}


def test_xml_expands_no_entity_and_loses_nothing_after_a_fault(tmp_path):
    (path := tmp_path / "x").write_text('<!DOCTYPE r [<!ENTITY e "inner">]><r k="&e;">&e;</r>')
    assert (paths_of(path, "&e;"), paths_of(path, "inner")) == ({"r", "r.k"}, set())
    path.write_text("<r>" + f"<c>{'word ' * 2000}</c>\n" * 120 + f'<c k="{CARD}" k=""></d>')
    assert paths_of(path, "word") == {"r.c"}
    assert [p.place for p in pieces(path, Passage) if CARD in p.text] == ["line 121 or later"]


def test_json_that_is_no_row_is_still_examined(tmp_path):
    (tmp_path / "broken").write_text('{"a": 1}\n' * 5 + f'{{"a": "{CARD}\n')
    (tmp_path / "item").write_text(f'[{{"a": 1}}, "{CARD}", {{"a": 2}}]')
    (tmp_path / "twice").write_text(f'{{"a": "{CARD}", "a": 1}}\n{{"a": 2}}\n')
    assert cards(read(tmp_path)) == {("broken", ""), ("item", ""), ("twice", "a")}
    (path := tmp_path / "wide").write_text((json.dumps({"a": "x" * 200_000}) + "\n") * 20)
    assert max(rows.count for rows in pieces(path, Rows)) < 10


@pytest.mark.parametrize(
    "markup",
    [
        f"<p>{CARD[:5]}<b\nclass=x>{CARD[5:9]}</b>&#{ord(CARD[9])};{CARD[10:]}",
        f'<input value="{CARD}">',
        f"<script>if (a<b) pay('{CARD}')</script>",
        f"<!-- {CARD}",
        f"<span>12</span><span>{CARD}</span>",
    ],
)
def test_html_keeps_its_lines(tmp_path, markup):
    (path := tmp_path / "x").write_text(f"<html>\n<![if x]><div\n>hello</p>\n{markup}")
    assert lines_of(path) == [4]
    assert found_whole(path) == {("x", "")}


def test_a_page_that_is_one_table_has_columns(tmp_path):
    rows = "".join(f"<tr><td>{n}<td><b>{note}</b>\n" for n, note in enumerate(NOTES))
    (path := tmp_path / "x.xls").write_text(f"<table><tr><th>id</th><th>note</th></tr>{rows}")
    assert found_whole(path) == {("x.xls", "note")}
    assert len(read(tmp_path).rows("x.xls")) == len(NOTES)


def write_avro(path, codec):
    fields = [{"name": "id", "type": "long"}, {"name": "note", "type": ["null", "string"]}]
    with path.open("wb") as file:
        fastavro.writer(file, {"type": "record", "name": "r", "fields": fields}, ROWS, codec)


def write_stream(table, path):
    with ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table)


def test_binary_tables(tmp_path):
    for codec in ("null", "deflate", "bzip2", "xz", "snappy", "zstandard"):
        write_avro(tmp_path / codec, codec)
    table = pyarrow.Table.from_pylist(ROWS)
    orc.write_table(table, tmp_path / "o")
    orc.write_table(table, tmp_path / "oz", compression="zstd")
    feather.write_feather(table, tmp_path / "f")
    write_stream(table, tmp_path / "s")
    names = {path.name for path in tmp_path.iterdir()}
    parquet.write_table(table.slice(0, 0), tmp_path / "empty")
    (tmp_path / "people").write_text("ORCID,name\n1,Ada\n2,Alan\n")
    result = read(tmp_path)
    assert cards(result) == {(name, "note") for name in names}
    assert {result.extents[name].rows for name in names} == {len(ROWS)}
    assert (result.columns("empty"), result.columns("people")[0]) == (["id", "note"], "ORCID")


def test_a_dictionary_does_not_swell_a_batch_of_parquet(tmp_path):
    column = pyarrow.DictionaryArray.from_arrays([0] * 1000, ["x" * 100_000])
    parquet.write_table(pyarrow.table({"a": column}), path := tmp_path / "x", store_schema=False)
    counts = [rows.count for rows in pieces(path, Rows)]
    assert (sum(counts), max(counts) < 700) == (1000, True)


def test_fixed_width_records(tmp_path):
    chance = random.Random(1)

    def number(length):
        return "".join(chance.choices("0123456789", k=length))

    def card():
        return (start := "4539" + number(11)) + luhn.calc_check_digit(start)

    def write(name, field):
        records = (
            f"D{n:06}{chance.choice(['ADA', 'GRACE']):10}{number(4)}{field(n):16}{number(9)}USD"
            for n in range(300)
        )
        (tmp_path / name).write_text("\n".join(["H20260131", *records, "T000300\n"]))

    write("every", lambda n: card())
    write("one", lambda n: CARD if n == 250 else "")
    write("none", lambda n: number(16))
    (tmp_path / "log").write_text("2026-01-31 10:00:00 INFO   job 000001  done\n" * 20)
    result = read(tmp_path)
    assert {asset for asset, column in cards(result) if column} == {"every", "one"}
    assert result.tables == {"every", "one", "none"}
    assert (len(result.rows("one")), CARD in result.rows("one")[250]) == (300, True)


GLUED = {
    "zeros": lambda n, card: card or "0" * 16,
    "series": lambda n, card: card or str(9 * 10**15 + n),
    "tokens": lambda n, card: card or f"TOK{n:013}",
    "masks": lambda n, card: card or f"453959******{n * 37 % 10**4:04}",
    "accounts": lambda n, card: f"{card or n * 7919**2 % 10**8:<19}",
    "padded": lambda n, card: f"{card or n * 7919**2 % 10**8:0>19}",
}


@pytest.mark.parametrize(("ending", "encoding"), [("\n", "ascii"), ("", "cp037")])
def test_a_lone_card_that_touches_the_digits_of_other_fields(tmp_path, ending, encoding):
    for name, field in GLUED.items():
        for file, card in ((name, CARD), (f"{name} alone", "")):
            records = (
                f"D{n:09}{field(n, card * (n == 250))}{n * 613 % 9973:010}USD   {ending}"
                for n in range(300)
            )
            (tmp_path / file).write_text("".join(records), encoding)
    totals = [f"D{n:09}{n:026}USD   {ending}" for n in range(300)]
    totals[250] = f"T{250:09}{CARD}{0:010}USD   {ending}"
    (tmp_path / "totals").write_text("".join(totals), encoding)
    result = read(tmp_path)
    assert sorted(asset for asset, _ in cards(result)) == sorted(GLUED)
    assert result.findings["zeros", "", "CARD_NUMBER"].places == ("line 251",)


def test_files_that_are_kept_as_values_are_opened(tmp_path):
    packed = gzip.compress(json.dumps(ROWS).encode(), mtime=0)
    small = b64encode(json.dumps({"pan": CARD}).encode()).decode()
    filler = "a line of a log\n" * 65_530
    (tmp_path / "log").write_text(f"{filler}body={b64encode(packed).decode()} sent\n")
    (tmp_path / "json").write_text(json.dumps({"a": {"data": encodebytes(packed).decode()}}))
    (tmp_path / "sql").write_text(f"INSERT INTO t VALUES (X'{packed.hex()}');")
    (tmp_path / "queue").write_text(f"took {small} from the queue\n")
    parquet.write_table(pyarrow.table({"body": [None, packed]}), tmp_path / "blob")
    for name in ("log", "json", "sql", "blob"):
        assert cards(read(tmp_path / name)) == {("embedded file 1", "note")}, name
    assert cards(read(tmp_path / "queue")) == {("queue", "")}
    parquet.write_table(pyarrow.table({"scan": [b"\x89PNG" + bytes(200)]}), tmp_path / "blob")
    assert "it is an image" in read(tmp_path / "blob").extents["blob"].reason


@pytest.mark.parametrize("deleted", ["id = 250", "id > 0"])
def test_deleted_rows_that_stay_in_a_sqlite_file(tmp_path, deleted):
    with closing(sqlite3.connect(path := tmp_path / "x", isolation_level=None)) as database:
        database.executescript(
            "PRAGMA secure_delete = 0; PRAGMA synchronous = 0; CREATE TABLE t (id, note)"
        )
        database.executemany("INSERT INTO t VALUES (:id, :note)", ROWS)
        database.executescript(f"DELETE FROM t WHERE {deleted}")
    assert found_whole(path) == {("x", "")}
    assert read(path).findings["x", "", "CARD_NUMBER"].places[0] == "deleted rows"


def test_a_log_with_colours_or_a_hole(tmp_path):
    lines = [f"\x1b[32mINFO\x1b[0m order \x1b[1m{n:016}\x1b[0m\n" for n in range(300)]
    lines[250] = f"\x1b[31mWARN\x1b[0m tried \x1b[1m{CARD}\x1b[0m\n"
    (tmp_path / "colours").write_text("".join(lines))
    (tmp_path / "hole").write_text("\0" * 2000 + "\n".join(NOTES))
    assert {asset for asset, _ in cards(read(tmp_path))} == {"colours", "hole"}


def test_an_avro_array_of_nothing_is_refused(tmp_path):
    empty = {"type": "record", "name": "e", "fields": [{"name": "n", "type": "null"}]}
    with (tmp_path / "x").open("wb") as file:
        fastavro.writer(file, {"type": "array", "items": empty}, [[{"n": None}]])
    assert "items that hold nothing" in read(tmp_path).extents["x"].reason


def inserts(template, quote="''", between="\n"):
    return between.join(template % (n, note.replace("'", quote)) for n, note in enumerate(NOTES))


DUMPS = {
    "copy": "COPY public.orders (id, note) FROM stdin;\n" + inserts("%d\t%s", "'") + "\n\\.\n",
    "mysql": "CREATE TABLE `orders` (\n`id` int, -- it's\n`note` text,\nKEY `k` (`id`));\n"
    "INSERT INTO `orders` VALUES " + inserts("(%d,'%s')", "\\'", ",") + ";",
    "mssql": inserts("INSERT [dbo].[orders] ([id], [note]) VALUES (%d, N'%s')\nGO"),
    "oracle": "SET DEFINE OFF;\n" + inserts("Insert into S.orders (id,note) values (%d,'%s');"),
}


@pytest.mark.parametrize("kind", DUMPS)
def test_a_dump_has_a_table_for_each_table(tmp_path, kind):
    (path := tmp_path / "x").write_bytes(gzip.compress(f"{DUMPS[kind]}\n-- last".encode()))
    assert found_whole(path) == {("orders", "note")}
    assert read(tmp_path).rows("orders") == [[str(n), note] for n, note in enumerate(NOTES)]
    assert lines_of(path, "-- last") == [DUMPS[kind].count("\n") + 2]


def test_a_script_with_a_few_rows_gains_no_table(tmp_path):
    (path := tmp_path / "x").write_text(f"INSERT INTO orders (id, pan) VALUES (1, '{CARD}');")
    assert (found_whole(path), paths_of(path)) == ({("x", "")}, {"orders.pan"})


def test_sqlite_is_read_with_its_log_and_left_as_it_was(tmp_path):
    with closing(sqlite3.connect(tmp_path / "x")) as database:
        database.executescript("""
            PRAGMA journal_mode = WAL; CREATE TABLE orders (id, note, twice AS (note || note));
            CREATE VIEW endless AS WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n)
            SELECT * FROM n""")
        database.executemany("INSERT INTO orders VALUES (:id, :note)", ROWS)
        database.commit()
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        assert cards(read(tmp_path)) == {("orders", "note")}
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    (tmp_path / "x.sql").write_text("\n".join(sqlite3.connect(tmp_path / "x").iterdump()))
    assert sum(rows.count for rows in pieces(tmp_path / "x.sql", Rows)) == len(ROWS)


def test_duckdb_is_read_unless_another_process_holds_it(tmp_path):
    with duckdb.connect(path := tmp_path / "x") as database:
        database.execute("CREATE TABLE orders (note TEXT, twice AS (note || note))")
        database.execute("INSERT INTO orders SELECT unnest(?)", [NOTES])
    assert found_whole(path) == {("orders", "note")}
    hold = "import os, sys; os.lockf(os.open(sys.argv[1], 2), os.F_LOCK, 0); print(); input()"
    command = [sys.executable, "-u", "-c", hold, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        extent = read(tmp_path).extents["x"]
        holder.communicate(b"\n")
    assert (extent.examination, "Another program" in extent.reason) == ("NOT_READ", True)
