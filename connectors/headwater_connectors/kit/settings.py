"""The limits of a scan. They are read by the worker that runs it."""

from pathlib import Path

from pydantic import PositiveFloat, PositiveInt

from headwater_graph.common.settings import EnvironmentSettings


class ConnectorSettings(EnvironmentSettings):
    connect_timeout_seconds: PositiveInt = 10
    statement_timeout_seconds: PositiveFloat = 120
    #: How long to wait for a table or a database file that someone else has locked.
    lock_timeout_seconds: PositiveFloat = 5
    max_sql_file_bytes: PositiveInt = 50_000_000
    max_history_export_bytes: PositiveInt = 500_000_000
    #: The local stack's own files, which may lie in a scanned folder. They are never read.
    home: Path | None = None
