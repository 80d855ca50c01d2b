"""Reads a local folder with every connector that has files in it.

So a folder that gains a dbt project, a workbook or an export goes on giving all that it gave.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import ClassVar

from headwater_connectors.bi.powerbi import PowerBiConnector
from headwater_connectors.bi.tableau import TableauConnector
from headwater_connectors.kit.addresses import local_path, status_of, too_large
from headwater_connectors.kit.base import Connector, ScanError, Target
from headwater_connectors.kit.bi.connector import BiConnector
from headwater_connectors.kit.formats.file_names import format_of
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.kit.sql_scripts import DBT_PROJECT_FILE, is_sql_name, scan_scripts
from headwater_connectors.kit.walk import walk, walk_everything
from headwater_connectors.kit.wording import printable
from headwater_connectors.pipelines.dbt import DbtConnector
from headwater_connectors.pipelines.dbt.discovery import FoundProjects, find_projects
from headwater_connectors.pipelines.openlineage import OpenLineageConnector
from headwater_connectors.pipelines.query_history import HistoryConnector
from headwater_connectors.pipelines.sql_files import SqlFilesConnector
from headwater_connectors.registry import connector_for, recognises
from headwater_connectors.storage.files import FilesConnector
from headwater_graph.model.platforms import UNPLACED_SQL
from headwater_graph.model.records import AssetRecord, Notice, Record, Unread
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind

_BI_TOOLS: tuple[type[BiConnector], ...] = (TableauConnector, PowerBiConnector)
#: Their files can pass for data, so they are read only in a folder that is, or was, mainly theirs.
_LOGS = (OpenLineageConnector, HistoryConnector)
_PLAIN = (FilesConnector, SqlFilesConnector)
_DOCUMENTS = (".pdf", ".docx", ".pptx", ".odt", ".eml", ".msg", ".mbox", ".xml")
_SHARING = (DbtConnector, *_BI_TOOLS, *_LOGS, *_PLAIN)
#: With more new files than this, it is quicker to ask each tool about the whole folder.
_MOST_NEW_FILES = 100


@dataclass(frozen=True, slots=True)
class _Contents:
    folder: Path
    dbt: FoundProjects
    #: The other tools that have files here, each with the files that it must pass over.
    tools: dict[type[Connector], frozenset[Path]]
    #: All that dbt and those tools read.
    taken: frozenset[Path]
    has_scripts: bool


class FolderConnector(FilesConnector):
    """Scans a folder with several connectors. `folder_reader` makes a subclass for each."""

    contents: ClassVar[_Contents]

    def __init__(self, target: Target) -> None:
        super().__init__(replace(target, left_out=self.contents.taken))

    def scan(self) -> Iterator[Record]:
        contents = self.contents
        is_alone = not (contents.dbt.to_read or contents.tools or contents.has_scripts)
        return self._scan(None if is_alone else self._of_others())

    def _of_others(self) -> Iterator[Record]:
        yield from self._dbt_records()
        for kind, left_out in self.contents.tools.items():
            yield from kind(replace(self.target, left_out=left_out)).scan()
        if self.contents.has_scripts:
            yield from scan_scripts(self.target, self.examining)

    def watched_paths(self) -> Sequence[Path]:
        projects = (self._dbt(place) for place in self.contents.dbt.to_read)
        paths = (path for project in projects for path in project.watched_paths())
        outside = (path for path in paths if not path.is_relative_to(self.contents.folder))
        return (*super().watched_paths(), *outside)

    def watches(self, name: str) -> bool:
        """Ignore what is written all the time, such as a log or dbt's database."""
        if any(kind in self.contents.tools for kind in _LOGS):
            return True
        suffixes = [DBT_PROJECT_FILE, *(suffix for tool in _BI_TOOLS for suffix in tool.suffixes)]
        suffixes += _DOCUMENTS
        if self.contents.dbt.to_read:
            suffixes += [".yml", ".yaml", ".py"]
        return _is_plain(name) or name.lower().endswith(tuple(suffixes))

    def _dbt(self, place: Path) -> DbtConnector:
        return DbtConnector(replace(self.target, address=str(place)))

    def _project_at(self, place: Path) -> list[Record]:
        """A larger folder's `--as` is not meant for a project that runs on another platform."""
        if place != self.contents.folder and (runs_in := self.target.runs_in):
            with suppress(ScanError):
                records = list(DbtConnector(Target(str(place))).scan())
                systems = {urn.platform for urn in _assets(records, AssetKind.SYSTEM)}
                if systems and systems.isdisjoint((runs_in.platform, UNPLACED_SQL.scheme)):
                    return records
        return list(self._dbt(place).scan())

    def _dbt_records(self) -> Iterator[Record]:
        read_at: dict[Urn, Path] = {}
        for place in self.contents.dbt.to_read:
            try:
                records = self._project_at(place)
            except ScanError as error:
                if place == self.contents.folder:
                    raise
                yield Unread(
                    Urn.of_file(place / DBT_PROJECT_FILE), str(error), describes_others=True
                )
                continue
            first = read_at.setdefault(next(_assets(records, AssetKind.PROJECT)), place)
            if first == place:
                yield from records
            else:
                # Two versions of one project would give the edges of both.
                yield Notice(
                    f"{printable(place)} is left out, since {printable(first)} holds the same dbt"
                    " project. To read it too, scan it by itself."
                )
        for place in self.contents.dbt.nested:
            yield Notice(
                f"{printable(place)} is a dbt project inside another, and needs a scan of its own."
            )


class SqlFileConnector(FilesConnector):
    """Reads one file of SQL for its statements, and examines it too, as a dump holds rows."""

    platform = SqlFilesConnector.platform
    ceiling = SqlFilesConnector.ceiling

    def scan(self) -> Iterator[Record]:
        return self._scan(self._scripts())

    def _scripts(self) -> Iterator[Record]:
        path, most = local_path(self.target.address), ConnectorSettings().max_sql_file_bytes
        if path and status_of(path).st_size > most:
            error = too_large(path, most, "HEADWATER_MAX_SQL_FILE_BYTES")
            yield Unread(Urn.of_file(path), f"{error} Only its values were read.")
        else:
            yield from scan_scripts(self.target, self.examining)


def folder_reader(
    folder: Path, chosen: str | None, last: str | None, plain_at: float | None = None
) -> type[Connector]:
    """Choose the connector for a folder as it is now. `last` is its last scan's platform.

    One that is `chosen` by name, and one that is not ours, has the folder to itself. A BI tool's
    always shares it. `plain_at` is when a scan began that found no logs and no BI files in it.
    """
    folder = folder.resolve()
    main: type[Connector] | None = None
    absent = () if plain_at is None else _still_absent(folder, plain_at)
    try:
        main = connector_for(str(folder), chosen, absent)
    except ScanError:
        is_known = last or find_projects(folder).to_read
        if chosen or not (is_known or any(_files(walk_everything(folder, None)))):
            raise
        main = None if is_known else FilesConnector
    # A folder whose last file is gone looks like nothing, and is still scanned.
    main = main or connector_for(str(folder), last or DbtConnector.platform)
    if main not in (_BI_TOOLS if chosen else _SHARING):
        return main

    dbt = find_projects(folder)
    tools, taken = _tools(folder, dbt.own_files, main, last, absent)
    readers: list[type[Connector]] = [*tools, *([DbtConnector] if dbt.to_read else [])]
    names = [each.name for each in _files(walk(folder, _is_plain, taken))]
    if names:
        readers.append(FilesConnector if any(map(format_of, names)) else SqlFilesConnector)
    if main not in readers and readers:
        main = readers[-1]
    # The platform is also how the next scan knows that the folder's logs are read.
    main = next((kind for kind in _LOGS if kind in tools), main)
    attributes = {
        "platform": main.platform,
        "billed": main.billed,
        "ceiling": min((kind.ceiling for kind in (main, *readers)), key=lambda each: each.rank),
        "reads_events": main is OpenLineageConnector or OpenLineageConnector in tools,
        "contents": _Contents(folder, dbt, tools, taken, any(map(is_sql_name, names))),
    }
    return type(FolderConnector.__name__, (FolderConnector,), attributes)


def _still_absent(folder: Path, since: float) -> list[type[Connector]]:
    """The tools that had no files here then and have gained none. Only new files are opened."""
    is_moved: Callable[[Path], bool] = cache(
        lambda at: at != folder and (_was_moved(at, since) or is_moved(at.parent))
    )
    of_bi = tuple({suffix for tool in _BI_TOOLS for suffix in tool.suffixes} - {".json"})
    new = [
        str(file)
        for file in _files(walk(folder, lambda name: True))
        if file.name.lower().endswith(of_bi) or changed_since(file, since) or is_moved(file.parent)
    ]
    tools: tuple[type[Connector], ...] = (*_BI_TOOLS, *_LOGS) if len(new) <= _MOST_NEW_FILES else ()
    return [tool for tool in tools if not any(recognises(tool, file) for file in new)]


def changed_since(path: Path, moment: float) -> bool:
    """Whether a file, or the link that names it, may have changed since then."""
    try:
        return max(path.lstat().st_ctime, path.stat().st_ctime) >= moment
    except (OSError, ValueError):
        return True


def _was_moved(folder: Path, since: float) -> bool:
    """Moving a folder leaves the times of its files, and its own time of modification."""
    with suppress(OSError):
        status = folder.stat()
        if status.st_ctime_ns == status.st_mtime_ns and not folder.is_symlink():
            return False
    return changed_since(folder, since)


def _tools(
    folder: Path,
    of_dbt: frozenset[Path],
    main: type[Connector],
    last: str | None,
    absent: Container[type[Connector]],
) -> tuple[dict[type[Connector], frozenset[Path]], frozenset[Path]]:
    """The tools that have files in the folder with what each passes over, and all that is taken."""
    tools: dict[type[Connector], frozenset[Path]] = {}
    taken = set(of_dbt)
    for tool in _BI_TOOLS:
        # The registry has asked those that rank above the main one.
        may_have_files = tool.priority <= main.priority or main in _BI_TOOLS
        if may_have_files and tool not in absent and (own := tool.own_files(folder, of_dbt)):
            tools[tool] = of_dbt
            taken.update(own)
    for log in _LOGS:
        was_asked = log.priority > main.priority or log in absent
        is_meant = log.platform in (main.platform, last)
        if (is_meant or (not was_asked and log.recognises(str(folder)))) and (
            own := log.own_files(folder)
        ):
            tools[log] = frozenset(_files(walk(folder, _is_plain))).difference(own)
            taken.update(own)
    return tools, frozenset(taken)


def _files(found: Iterable[object]) -> Iterator[Path]:
    return (each for each in found if isinstance(each, Path))


def _is_plain(name: str) -> bool:
    return is_sql_name(name) or format_of(name) is not None


def _assets(records: Iterable[Record], kind: AssetKind) -> Iterator[Urn]:
    return (each.urn for each in records if isinstance(each, AssetRecord) and each.kind is kind)
