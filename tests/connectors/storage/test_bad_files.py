import gzip
import io
import os
import zipfile

import openpyxl
import pytest

from headwater_connectors.kit.base import ScanError
from tests.connectors.storage.reading import CARD, read

SHEET = "xl/worksheets/sheet1.xml"
NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def workbook_with_sheet(rows: str, prolog: str = "") -> bytes:
    sound, changed = io.BytesIO(), io.BytesIO()
    openpyxl.Workbook().save(sound)
    xml = f'{prolog}<worksheet xmlns="{NAMESPACE}"><sheetData>{rows}</sheetData></worksheet>'
    with zipfile.ZipFile(sound) as old, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, xml if name == SHEET else old.read(name))
    return changed.getvalue()


BAD = {
    "cut.csv.gz": (lambda: gzip.compress(f"id\n{CARD}\n".encode())[:-9], "damaged"),
    "binary.csv": (lambda: CARD.encode() + bytes(range(256)), "binary data"),
    "page.csv": (lambda: f"<html>{CARD}</html>".encode(), "holds no table"),
    "text.parquet": (lambda: CARD.encode(), "not a Parquet file"),
    "cut.parquet": (lambda: b"PAR1\x15\x04" + CARD.encode(), "damaged"),
    "cut.xlsx": (lambda: workbook_with_sheet("")[:900], "damaged"),
    "cell.xlsx": (lambda: workbook_with_sheet(f"<row><c><v>x{CARD}</v></c></row>"), "damaged"),
    "text.jsonl": (lambda: CARD.encode() + b" x", "not JSON objects"),
    "deep.jsonl": (lambda: b'{"a":' * 9000, "not JSON objects"),
    "endless.csv": (lambda: CARD.encode() * 10_000, "HEADWATER_MAX_ROW_CHARACTERS"),
    "endless.json": (lambda: b'[{"a": "' + b"x" * 300_000, "cut short"),
    "quotes.csv": (lambda: b"a,b\n" + b'x","\n' * 50_000, "never closed"),
    "wide.csv": (lambda: b"1," * 20_000, "16,384 columns"),
    "bomb.csv.gz": (lambda: gzip.compress(b"0\n" * 5_000_000) * 1000, "COMPRESSION_RATIO"),
    "bomb.xlsx": (lambda: workbook_with_sheet("<row/>" * 2_000_000), "COMPRESSION_RATIO"),
    "far.xlsx": (lambda: workbook_with_sheet('<row r="2000000000"/>'), "1,048,576 rows"),
    "entities.xlsx": (
        lambda: workbook_with_sheet("&b;", '<!DOCTYPE a [<!ENTITY a "a"><!ENTITY b "&a;&a;">]>'),
        "entities",
    ),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_costs_only_itself_and_is_not_quoted(tmp_path, monkeypatch, caplog, name):
    monkeypatch.setenv("HEADWATER_MAX_ROW_CHARACTERS", "100000")
    content, cause = BAD[name]
    (tmp_path / name).write_bytes(content())
    (tmp_path / "sound.csv").write_text("id\n1\n")
    result = read(tmp_path)
    assert result.extents["sound.csv"].examination == "WHOLE"
    assert [unread.rpartition("/")[2] for unread in result.unread] == [name]
    assert cause in result.warnings
    assert CARD not in repr(result.records) + caplog.text


def test_a_single_bad_file_fails_the_scan_with_no_chained_error(tmp_path):
    (tmp_path / "cell.xlsx").write_bytes(BAD["cell.xlsx"][0]())
    with pytest.raises(ScanError, match="damaged") as raised:
        read(tmp_path / "cell.xlsx")
    assert (raised.value.__context__, raised.value.__cause__) == (None, None)


def test_a_pipe_and_a_dead_link_are_unread(tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    (tmp_path / "link.csv").symlink_to("nowhere.csv")
    warnings = read(tmp_path).warnings
    assert "not a regular file" in warnings
    assert "not there" in warnings
