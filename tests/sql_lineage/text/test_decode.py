import codecs
import gzip
import random

import pytest

from graph_schema.errors import InvalidInput
from sql_lineage.text.decode import decode_script

SQL = "-- café – €\nSELECT naïve\nFROM t;\n"  # noqa: RUF001


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (b"", "cp1252"),
        *((b"", f"utf-{bits}-{order}") for bits in (16, 32) for order in ("le", "be")),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (codecs.BOM_UTF32_BE, "utf-32-be"),
    ],
)
def test_every_encoding_gives_the_same_text(mark, encoding, line_end):
    assert decode_script(mark + SQL.replace("\n", line_end).encode(encoding)) == SQL


def test_unmarked_utf_16_may_be_mostly_other_scripts():
    sql = "-- 顧客の名前と住所と電話番号の一覧\nSELECT 名前 FROM 顧客"
    assert decode_script(sql.encode("utf-16-le")) == sql


def test_one_stray_byte_does_not_garble_the_rest():
    assert decode_script("é ".encode() + b"\xe9 \x81") == "é é \x81"


def test_a_dump_may_hold_a_few_raw_bytes():
    dump = b"INSERT INTO pictures (id, body) VALUES (1, _binary '\x00\x01\xff');"
    assert decode_script(dump).startswith("INSERT INTO pictures")


def test_an_empty_file_is_an_empty_script():
    assert decode_script(b"") == ""


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(b"SELECT 1"), "gzip"),
        (b"SQLite format 3\0" + bytes(100), "SQLite database"),
        (b"PGDMP\x01\x0e", "pg_restore"),
        (bytes(4096), "binary data"),
        (random.Random(1).randbytes(4096), "binary data"),
        ("SELECT 1".encode("utf-16")[:-1], "damaged UTF-16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_text_is_refused_with_its_cause(data, cause):
    with pytest.raises(InvalidInput, match=cause):
        decode_script(data)
