"""Which files are logs or exported histories, told by their content."""

import lzma
import re
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.errors import BadFile
from headwater_connectors.kit.formats.file_names import Format, format_of
from headwater_connectors.kit.formats.settings import FileLimits
from headwater_connectors.kit.formats.text import Text
from headwater_connectors.kit.sql_scripts import is_sql_name
from headwater_connectors.kit.walk import Unlisted, walk
from headwater_connectors.kit.wording import cause_of, printable
from headwater_connectors.pipelines.query_history import export_rows, log_entries
from headwater_graph.common.text import NotText

#: What reading a file, or unpacking it, may raise.
FILE_ERRORS = (OSError, EOFError, zlib.error, BadFile, NotText, UnicodeError, lzma.LZMAError)

_LOG_NAME = re.compile(r"(?i)\.(log|csv|json)\b|^postgres|^logfile")


@dataclass(frozen=True, slots=True)
class HistoryFile:
    path: Path
    content: Content
    changed_at: datetime
    #: One of the two is set.
    log_reader: log_entries.Reader | None
    export_reader: export_rows.Reader | None

    @property
    def stamp(self) -> str:
        return f"{self.content.stored_size} {self.changed_at.timestamp()}"

    def lines(self) -> Iterator[str]:
        return Text(self.content).lines()

    def columns(self) -> Collection[str]:
        """Return the columns of an export's first row."""
        rows = self.export_reader(self.lines()) if self.export_reader else ()
        return next(filter(None, rows), {})


def history_file(path: Path) -> HistoryFile | None:
    """Recognise a log or an export, or else return None. Raises one of `FILE_ERRORS`."""
    if not path.is_file() or is_sql_name(path.name):
        return None
    status = path.stat()
    content = Content(lambda: path.open("rb"), status.st_size, FileLimits())
    start = Text(content).start
    log = log_entries.reader_for(start)
    export = None if log else export_rows.reader_for(start)
    changed_at = datetime.fromtimestamp(status.st_mtime, UTC)
    return HistoryFile(path, content, changed_at, log, export) if log or export else None


def candidates(folder: Path) -> Iterator[Path | Unlisted]:
    return walk(folder, lambda name: _is_others(name) or bool(_LOG_NAME.search(name)))


def holds_only_history(path: Path) -> bool:
    """Tell whether a path holds history, and no other connector's data or SQL."""
    found = False
    for each in candidates(path.resolve()) if path.is_dir() else [path]:
        try:
            if isinstance(each, Unlisted) or not each.stat().st_size:
                continue
            if history_file(each):
                found = True
                continue
        except FILE_ERRORS:
            pass
        if isinstance(each, Path) and _is_others(each.name):
            return False
    return found


def _is_others(name: str) -> bool:
    return is_sql_name(name) or format_of(name) not in (None, Format.MAYBE_TEXT)


def failure(path: Path, error: Exception) -> str:
    if isinstance(error, BadFile):
        cause = str(error)
    elif isinstance(error, NotText):
        cause = f"it is not text: {error.cause}"
    elif isinstance(error, OSError) and error.strerror:
        cause = cause_of(error)
    else:
        cause = "it is cut off or damaged"
    return f"Cannot read {printable(path)}: {cause}."
