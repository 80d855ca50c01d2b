import os
from pathlib import Path

import pytest

from headwater_connectors.kit.base import ScanError
from headwater_graph.model.records import ScriptRecord, Unread
from headwater_graph.model.urn import Urn
from tests.connectors.scanned import scan


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "my etl.v2"
    write(folder, "a.sql")
    return folder


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("SELECT 1")


def relative(urn, folder):
    return str(Path("/", *urn.segments).relative_to(folder))


def read(found, folder):
    return [relative(script.location, folder) for script in found.of(ScriptRecord)]


def test_which_files_are_read(folder):
    write(folder, "z/Café 1.SQL", "b.sql/c.sql", "env/own.sql", "notes.txt", "a.sql.bak")
    write(folder, ".git/x.sql", "._a.sql", "node_modules/x.sql", "py/pyvenv.cfg", "py/lib/x.sql")
    assert read(scan(folder), folder) == ["a.sql", "b.sql/c.sql", "env/own.sql", "z/Café 1.SQL"]


def test_links_are_followed_and_no_file_is_read_twice(folder, tmp_path):
    write(tmp_path, "shared/s.sql", "neighbour/n.sql")
    write(folder, "z/real.sql")
    links = {
        "z/loop": folder,
        "up": "..",
        "0.sql": "z/real.sql",
        "lib": "../shared",
        "self": "self",
    }
    for name, target in links.items():
        (folder / name).symlink_to(target)
    assert read(scan(folder), folder) == ["a.sql", "z/real.sql", "lib/s.sql"]


def test_a_bad_file_costs_only_itself(folder, monkeypatch):
    monkeypatch.setenv("HEADWATER_MAX_SQL_FILE_BYTES", "1000")
    (folder / "big.sql").write_text("SELECT 1;" * 200)
    (folder / "binary.sql").write_bytes(bytes(range(256)))
    (folder / "dangling.sql").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.sql")
    found = scan(folder)

    assert read(found, folder) == ["a.sql"]
    messages = {relative(unread.urn, folder): unread.message for unread in found.of(Unread)}
    assert set(messages) == {"big.sql", "binary.sql", "dangling.sql", "pipe.sql"}
    assert "1,000 bytes" in messages["big.sql"]
    assert all(name in message for name, message in messages.items())


def test_a_subfolder_that_cannot_be_listed_is_unread(folder, monkeypatch):
    write(folder, "private/b.sql")
    scandir = os.scandir

    # Permissions do not stop root, as whom containers run tests.
    def refusing(path):
        if Path(path).name == "private":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    found = scan(folder)
    assert read(found, folder) == ["a.sql"]
    assert [unread.urn for unread in found.of(Unread)] == [Urn.of_file(folder / "private")]


def test_one_file_that_is_no_text_fails_the_scan(folder):
    (folder / "a.sql").write_bytes(b"\x1f\x8b\x08")
    with pytest.raises(ScanError, match="damaged"):
        scan(folder / "a.sql")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_one_file_in_any_encoding(folder, encoding):
    write(folder, "other.sql")
    (folder / "a.sql").write_bytes("SELECT\r\n'é'".encode(encoding))
    assert scan(folder / "a.sql").of(ScriptRecord) == [
        ScriptRecord(
            Urn.of_file(folder / "a.sql"),
            "SELECT\n'é'",
            "",
            Urn.of("sql", str(folder)),
            working_directory=str(folder),
        )
    ]


@pytest.mark.parametrize(
    ("dialect", "runs_in", "expected"),
    [
        (None, "postgres://db/shop", ("postgres", "postgres://db/shop", ("public",))),
        (None, "postgres://db/shop/Sales", ("postgres", "postgres://db/shop", ("Sales",))),
        ("generic", "mssql://db/shop", ("", "mssql://db/shop", ("dbo",))),
        (None, "mysql://db/shop", ("mysql", "mysql://db/shop", ())),
        (None, "mysql://db", ("mysql", "mysql://db", ())),
        ("postgresql", "other://db/shop", ("postgres", "other://db/shop", ("public",))),
        (None, "duckdb://%2Fw.db", ("duckdb", "duckdb://%2Fw.db/w", ("main",))),
    ],
)
def test_where_the_files_run(folder, dialect, runs_in, expected):
    (script,) = scan(folder, dialect=dialect, runs_in=Urn.parse(runs_in)).of(ScriptRecord)
    assert (script.dialect, str(script.database), script.search_path) == expected


@pytest.mark.parametrize("runs_in", ["postgres://db/shop/public/t", "mysql://db/s/t", "s3://b/k"])
def test_files_run_only_in_a_database_or_a_schema(folder, runs_in):
    with pytest.raises(ScanError, match="is neither"):
        scan(folder, runs_in=Urn.parse(runs_in))


def test_an_unknown_dialect(folder):
    with pytest.raises(ScanError, match="not a known SQL dialect"):
        scan(folder, dialect="klingon")
