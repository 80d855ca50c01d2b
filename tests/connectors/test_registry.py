import os
import sqlite3
from contextlib import closing
from importlib.metadata import EntryPoint, entry_points
from urllib.parse import quote

import duckdb
import pytest

from headwater_connectors import registry
from headwater_connectors.kit.base import Connector, ScanError
from headwater_connectors.registry import ENTRY_POINT_GROUP, connector_for


@pytest.fixture
def folder(tmp_path):
    for name in ("lite.db", "lite.sql", "lite.duckdb", "a b%20.db"):
        with closing(sqlite3.connect(tmp_path / name)) as connection:
            connection.execute("CREATE TABLE t (a)")
    duckdb.connect(tmp_path / "duck.db").close()
    (tmp_path / "ONE.SQL").write_text("SELECT 1")
    (tmp_path / "etl").mkdir()
    (tmp_path / "etl/load.sql").touch()
    (tmp_path / "text.sqlite").write_text("hello")
    (tmp_path / "data").mkdir()
    (tmp_path / "data/cards.csv.gz").touch()
    (tmp_path / "notes.md").write_text("hello")
    (tmp_path / "empty.db").touch()
    (tmp_path / "bare/.git").mkdir(parents=True)
    (tmp_path / "bare/.git/hidden.sql").touch()
    os.mkfifo(tmp_path / "pipe.db")
    return tmp_path


@pytest.mark.parametrize(
    ("address", "platform"),
    [
        ("postgresql://reader@localhost/shop", "postgres"),
        ("POSTGRES:///shop", "postgres"),
        ("postgresql+psycopg://localhost/shop", "postgres"),
        ("mariadb://reader@localhost", "mysql"),
        ("mysql+pymysql://localhost/shop", "mysql"),
        ("{}/lite.db", "sqlite"),
        ("{}/lite.sql", "sqlite"),
        ("{}/lite.duckdb", "sqlite"),
        ("sqlite://{}/lite.db", "sqlite"),
        ("sqlite:///{}/lite.db?mode=ro", "sqlite"),
        ("sqlite://{}/a b%20.db", "sqlite"),
        ("sqlite://{}/" + quote("a b%20.db"), "sqlite"),
        ("{}/duck.db", "duckdb"),
        ("duckdb://{}/duck.db", "duckdb"),
        ("{}/ONE.SQL", "sql-files"),
        ("{}/etl", "sql-files"),
        ("file://{}/etl", "sql-files"),
        ("{}", "files"),
        ("{}/data", "files"),
        ("{}/notes.md", "files"),
        ("{}/data/cards.csv.gz", "files"),
        ("s3a://exports/2026", "files"),
    ],
)
def test_an_address_finds_its_connector(folder, address, platform):
    connector = connector_for(address.format(folder))
    assert connector.platform == platform
    assert connector_for("/anywhere", platform) is connector


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("{}/missing.db", "no file or folder at"),
        ("duckdb://{}/missing.db", "no file or folder at"),
        ("{}/text.sqlite", "named like a database"),
        ("{}/empty.db", "the file is empty"),
        ("{}/pipe.db", "not a regular file"),
        ("{}/bare", "no files"),
        ("sqlite://{}/duck.db", "not a sqlite database"),
        ("sqlite://lite.db", "takes an absolute path"),
        ("gopher://localhost/shop", "No connector reads gopher://"),
    ],
)
def test_an_address_that_none_reads_gets_its_cause(folder, address, cause):
    with pytest.raises(ScanError, match=cause):
        connector_for(address.format(folder))


def test_an_unknown_name_gets_the_known_ones():
    with pytest.raises(ScanError, match=r"duckdb, .*files, .*postgres, .*sqlite"):
        connector_for("/anywhere", "oracel")


def test_broken_plugins_do_not_stop_the_others(folder, monkeypatch):
    plugins = [
        EntryPoint("absent", "no_such_module:Connector", ENTRY_POINT_GROUP),
        EntryPoint("a-function", "os:getcwd", ENTRY_POINT_GROUP),
        EntryPoint("angry", "headwater_connectors.kit.base:Connector", ENTRY_POINT_GROUP),
        *entry_points(group=ENTRY_POINT_GROUP),
    ]
    monkeypatch.setattr(registry, "entry_points", lambda group: plugins)
    monkeypatch.setattr(Connector, "recognises", lambda address: 1 / 0)

    assert connector_for(str(folder)).platform == "files"
    with pytest.raises(ScanError, match=r"cannot be loaded.*no_such_module"):
        connector_for(str(folder), "absent")
    with pytest.raises(ScanError, match="could not be loaded: a-function, absent"):
        connector_for("gopher://localhost")
