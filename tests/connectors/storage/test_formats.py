import datetime
import gzip
import json

import duckdb
import openpyxl
import pytest
import xlwt

from headwater_graph.model.vocabulary import AssetKind
from tests.connectors.storage.reading import CARD, read


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("as_array", [False, True])
def test_json_has_the_keys_of_all_rows_and_keeps_long_numbers(tmp_path, as_array):
    lines = ['{"id": 1}'] * 20_000 + [f'{{"id": 2, "pan": {CARD}.0, "more": {{"a": [1]}}}}']
    text = "[\n" + ",\n".join(lines) + "]" if as_array else "\n".join(lines)
    (tmp_path / "t.json").write_text(text)
    rows = read(tmp_path).rows("t.json")
    assert (len(rows), rows[-1]) == (20_001, [2, f"{CARD}.0", {"a": [1]}])


def test_a_sensitive_key_is_examined_but_is_no_name(tmp_path):
    (tmp_path / "t.jsonl").write_text(json.dumps({"id": 1, CARD: "gold"}) + f"\n{{{CARD}\n")
    result = read(tmp_path)
    assert result.columns("t.jsonl") == ["id", "(other keys)"]
    assert CARD in result.rows("t.jsonl")[0][1]
    assert "examined as text (1)" in result.warnings
    assert CARD not in repr(result.records)


def test_parquet(tmp_path):
    path = tmp_path / "t.parquet"
    duckdb.sql(f"""COPY (
        SELECT range AS n, '007' AS "{CARD}", {{'{CARD}': 1}} AS nested,
               '2026-01-01 00:00:00.123456789'::TIMESTAMP_NS AS seen
        FROM range(20000)) TO '{path}' (ROW_GROUP_SIZE 4096)""")
    (tmp_path / "packed.parquet.gz").write_bytes(gzip.compress(path.read_bytes()))
    result = read(tmp_path)
    assert [(c.name, c.data_type) for c in result.assets["t.parquet"].columns] == [
        ("n", "int64"),
        ("column2", "string"),
        ("nested", "struct"),
        ("seen", "timestamp"),
    ]
    rows = result.rows("t.parquet")
    assert [row[:2] for row in rows] == [[n, "007"] for n in range(20_000)]
    assert result.rows("packed.parquet.gz") == rows


def test_a_workbook_with_one_sheet_of_data_has_its_columns(tmp_path):
    day = datetime.date(2026, 1, 31)
    data = [["Cards"], [], [None, "pan", "zip", "day"], [None, float(CARD), 1234, day]]
    about = [["Exported by Finance"], ["Do not edit"]]
    book = save_workbook(tmp_path / "b.xlsx", about=about, data=data)
    book["data"]["C4"].number_format = "00000"
    book.save(tmp_path / "b.xlsx")
    result = read(tmp_path)
    assert result.columns("b.xlsx") == ["pan", "zip", "day"]
    assert result.rows("b.xlsx") == [[CARD, "01234", "2026-01-31"]]


def test_each_of_several_sheets_is_an_asset(tmp_path):
    save_workbook(tmp_path / "b.xlsx", people=[["id"], [1]], **{CARD: [["amount"], [2.5]]})
    result = read(tmp_path)
    book = result.assets["b.xlsx"]
    assert (book.kind, book.columns) == (AssetKind.FILE, None)
    assert {name for name, a in result.assets.items() if a.parent == book.urn} == {
        "people",
        "sheet3",
    }
    assert result.rows("sheet3") == [["2.5"]]


def test_an_old_workbook(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("cards")
    for number, value in enumerate(["pan", 378282246310005]):
        sheet.write(number, 0, value)
    book.save(tmp_path / "b.xls")
    (tmp_path / "text.xls").write_text("id\tpan\n1\t2\n")
    result = read(tmp_path)
    assert result.rows("b.xls") == [["378282246310005"]]
    assert result.columns("text.xls") == ["id", "pan"]
