"""A folder of SQL files, or one such file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from headwater_connectors.kit.addresses import local_path
from headwater_connectors.kit.base import Connector
from headwater_connectors.kit.sql_scripts import holds_sql, is_sql_name, scan_scripts
from headwater_connectors.kit.walk import walk
from headwater_graph.model.records import Record
from headwater_graph.model.vocabulary import Method


class SqlFilesConnector(Connector):
    platform = "sql-files"
    ceiling = Method.SQL_PARSED
    # Other tools' projects hold .sql files too.
    priority = -10

    @classmethod
    def recognises(cls, address: str) -> bool:
        return holds_sql(address)

    def scan(self) -> Iterator[Record]:
        return scan_scripts(self.target)

    def watched_paths(self) -> Sequence[Path]:
        """List only the SQL files, since scripts often write their output beside them."""
        path = local_path(self.target.address)
        if path is None:
            return ()
        found = walk(path.resolve(), is_sql_name) if path.is_dir() else ()
        return [each for each in found if isinstance(each, Path)] or [path]
