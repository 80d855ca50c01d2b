"""Reading the SQL files in a folder, alone or beside data files."""

import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from headwater_connectors.kit.addresses import local_path, read_source, status_of, unresolved_urn
from headwater_connectors.kit.base import Examining, ScanError, Target
from headwater_connectors.kit.placement import Placement, placement_of
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.kit.walk import Unlisted, walk
from headwater_connectors.kit.wording import printable
from headwater_graph.model.records import (
    AssetRecord,
    Estimate,
    Notice,
    Record,
    ScriptRecord,
    Unread,
)
from headwater_graph.model.vocabulary import AssetKind, ClaimStrength

DBT_PROJECT_FILE = "dbt_project.yml"
_DBT_FOLDERS = ("models", "macros", "snapshots", "tests", "analyses", "target", "dbt_packages")
_SQL_NAME = re.compile(
    r"\.(?:sql|ddl|dml|hql|hiveql|[pt]sql|pgsql|plpgsql|plsql|bqsql|sparksql|snowsql|bteq|btq"
    r"|prc|fnc|trg|vw|pks|pkb|pkh|pck|pls|tps|tpb)(?:\.(?:j2|jinja2?|tpl|tmpl|template|in))?\Z",
    re.IGNORECASE,
)


def holds_sql(address: str, left_out: frozenset[Path] = frozenset()) -> bool:
    path = local_path(address)
    if path is not None and path.is_dir():
        return any(isinstance(each, Path) for each in walk(path.resolve(), is_sql_name, left_out))
    return path is not None and is_sql_name(path.name) and path.is_file()


def scan_scripts(target: Target, examining: Examining | None = None) -> Iterator[Record]:
    """Yield an estimate, and then a record for each SQL file that is not a dbt project's.

    A file that `examining` has found unchanged by then is not opened, unless includes touch it.
    """
    # The SQL analyser is slow to import, and `headwater detect` does not need it.
    from headwater_analysis.sql.text.includes import Includes

    path = local_path(target.address)
    if path is None:
        raise ScanError("The address of SQL files is the path of a folder, or of one file.")
    is_folder = stat.S_ISDIR(status_of(path).st_mode)
    path = path.resolve()
    folder = path if is_folder else path.parent
    placement = placement_of(target, folder)
    most_bytes = ConnectorSettings().max_sql_file_bytes
    entries = list(walk(folder, is_sql_name, target.left_out)) if is_folder else [path]
    in_dbt = _dbt_projects((e for e in entries if isinstance(e, Path)), folder)
    entries = [entry for entry in entries if entry not in in_dbt]

    yield Estimate(len(entries))
    for project in sorted(set(in_dbt.values())):
        yield Notice(f"{printable(project)} is a dbt project, which needs a scan of its own.")
    if not entries and not in_dbt:
        yield Notice(f"There are no .sql files in {printable(folder)}.")
    if target.runs_in is None:
        yield AssetRecord(placement.database, AssetKind.SYSTEM, ClaimStrength.DDL)
    files = [entry for entry in entries if isinstance(entry, Path)]
    read = partial(_included, folder, target.left_out, most_bytes)
    includes = Includes(files, read, placement.dialect)
    # Which files others absorb is known only once all have been looked at.
    stamp = examining.script_stamp(ascii((placement, folder, most_bytes))) if examining else ""
    unchanged = {
        file
        for file in files
        if examining and examining.is_script_unchanged(unresolved_urn(file), stamp)
    }
    including = {
        file: includes.resolved(file, text)
        for file in files
        if file not in unchanged and (text := read(file)) and includes.has_any(text)
    }
    for entry in entries:
        if isinstance(entry, Unlisted):
            record: Record = Unread(unresolved_urn(entry.folder), entry.message)
        elif examining and entry in unchanged and not includes.is_absorbed(entry):
            examining.keep_script(unresolved_urn(entry), stamp)
            continue
        else:
            record = _script(entry, folder, placement, most_bytes)
            if isinstance(record, ScriptRecord) and includes.is_absorbed(entry):
                record = replace(record, text="")
            elif isinstance(record, ScriptRecord) and entry in including:
                record = replace(record, text=including[entry])
            elif isinstance(record, ScriptRecord):
                record = replace(record, read_with=stamp or None)
        if isinstance(record, Unread) and record.urn == unresolved_urn(path):
            raise ScanError(record.message)
        yield record


def is_sql_name(name: str) -> bool:
    """Whether a file's name says that it holds SQL, or a template of SQL."""
    return _SQL_NAME.search(name) is not None


def _included(folder: Path, left_out: frozenset[Path], most_bytes: int, file: Path) -> str | None:
    """The text of a file that may be included: one in the scanned folder that is not left out."""
    from headwater_analysis.sql.text.decode import decode_script

    if folder in file.parents and left_out.isdisjoint((file, *file.parents)):
        with suppress(ScanError):
            return read_source(file, most_bytes, decode_script)
    return None


def _script(path: Path, folder: Path, placement: Placement, most_bytes: int) -> Record:
    from headwater_analysis.sql.text.decode import decode_script

    try:
        text = read_source(path, most_bytes, decode_script)
    except ScanError as error:
        return Unread(unresolved_urn(path), str(error))
    return ScriptRecord(
        unresolved_urn(path),
        text,
        placement.dialect,
        placement.database,
        placement.search_path,
        working_directory=str(folder),
    )


def _dbt_projects(files: Iterable[Path], root: Path) -> dict[Path, Path]:
    """The project of each file that is dbt's: a template, or dbt's own copy of one."""
    held = {}
    for file in files:
        folders = (
            f for f in reversed(file.parents) if f.name in _DBT_FOLDERS and root in f.parents
        )
        if found := next((f for f in folders if (f.parent / DBT_PROJECT_FILE).is_file()), None):
            held[file] = found.parent
    return {file: project for file, project in held.items() if project != root}
