import csv
import sqlite3
from contextlib import closing

import pytest


@pytest.fixture
def make_database(tmp_path):
    """Writes a SQLite file whose tables are given as columns of values."""

    def make(name="shop", script="", **tables):
        path = tmp_path / f"{name}.sqlite"
        path.unlink(missing_ok=True)
        with closing(sqlite3.connect(path)) as connection, connection:
            for table, columns in tables.items():
                connection.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
                rows = zip(*columns.values(), strict=True)
                places = ", ".join("?" * len(columns))
                connection.executemany(f"INSERT INTO {table} VALUES ({places})", rows)
            connection.executescript(script)
        return path

    return make


@pytest.fixture
def make_csv(tmp_path):
    def make(name, **columns):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
        return path

    return make
