"""Which database and schema the names in SQL files belong to."""

from dataclasses import dataclass
from pathlib import Path

from headwater_connectors.kit.base import ScanError, Target
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.platforms import UNPLACED_SQL, platform_of_dialect
from headwater_graph.model.urn import Urn


@dataclass(frozen=True, slots=True)
class Placement:
    dialect: str
    database: Urn
    search_path: tuple[str, ...]


def placement_of(target: Target, folder: Path) -> Placement:
    # The SQL analyser is slow to import, and `headwater detect` does not need it.
    from headwater_analysis.sql import check_dialect

    runs_in = target.runs_in or Urn.of(UNPLACED_SQL.scheme, str(folder))
    try:
        dialect = check_dialect(target.dialect or runs_in.rules.dialect or "")
    except InvalidInput as unknown:
        raise ScanError(str(unknown)) from None
    # Where the platform has no rules for naming tables, those of the dialect stand in.
    rules = runs_in.rules if runs_in.rules.table_depth else platform_of_dialect(dialect)
    too_deep = len(runs_in.segments) >= (rules.table_depth or 3)
    if too_deep or runs_in.column is not None or runs_in.rules.holds_files:
        raise ScanError(f"SQL files run in a database or a schema, and {runs_in} is neither.")
    if len(runs_in.segments) == 2:
        database, schema = runs_in.segments
        return Placement(dialect, runs_in.system.child(database), (schema,))
    if not runs_in.segments and runs_in.rules.on_disk and runs_in.rules is not UNPLACED_SQL:
        runs_in = Urn.of_database_file(runs_in.platform, Path(runs_in.authority))
    return Placement(dialect, runs_in, (rules.default_schema,) if rules.default_schema else ())
