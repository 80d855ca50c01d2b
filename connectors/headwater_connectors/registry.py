"""Finds the connector for an address."""

import logging
import stat
from collections.abc import Container
from importlib.metadata import entry_points
from pathlib import Path

from headwater_connectors.kit.addresses import (
    local_path,
    read_start,
    scheme_of,
    status_of,
)
from headwater_connectors.kit.base import Connector, ScanError
from headwater_connectors.kit.wording import cause_of, printable
from headwater_graph.model.platforms import platform_of

ENTRY_POINT_GROUP = "headwater.connectors"

_log = logging.getLogger(__name__)


def connector_for(
    address: str, name: str | None = None, ruled_out: Container[type[Connector]] = ()
) -> type[Connector]:
    """Find the connector with this entry point name, or else one that recognises the address."""
    working, broken = _load_connectors()
    if name is not None:
        if name in working:
            return working[name]
        if name in broken:
            raise ScanError(f"The connector {name!r} cannot be loaded: {broken[name]}.")
        raise ScanError(f"No connector is named {name!r}; there are {', '.join(working)}.")
    for connector in sorted(working.values(), key=lambda connector: -connector.priority):
        if connector not in ruled_out and recognises(connector, address):
            return connector
    not_asked = f" These connectors could not be loaded: {', '.join(broken)}." if broken else ""
    raise ScanError(_why_unrecognised(address, list(working)) + not_asked)


def _load_connectors() -> tuple[dict[str, type[Connector]], dict[str, str]]:
    """Those that work, and what is wrong with each of the others."""
    working: dict[str, type[Connector]] = {}
    broken: dict[str, str] = {}
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            loaded = entry.load()
            if not (isinstance(loaded, type) and issubclass(loaded, Connector)):
                raise TypeError(f"{entry.value} is not a Connector")
        except (Exception, SystemExit) as error:
            broken[entry.name] = f"{type(error).__name__}: {error}"
            _log.warning("The connector %r cannot be loaded: %s", entry.name, broken[entry.name])
        else:
            working[entry.name] = loaded
    return working, broken


def recognises(connector: type[Connector], address: str) -> bool:
    """Ask a connector whether it reads an address. One that raises does not."""
    try:
        return connector.recognises(address)
    except Exception as error:
        # Its message may quote the address.
        _log.warning("%s.recognises raised %s.", connector.__name__, type(error).__name__)
        return False


def _why_unrecognised(address: str, names: list[str]) -> str:
    scheme = scheme_of(address) or "file"
    if scheme != "file" and not platform_of(scheme).on_disk:
        return f"No connector reads {scheme}:// addresses; there are {', '.join(names)}."
    path = local_path(address, scheme)
    if path is None:
        return f"A {scheme} URL takes an absolute path, as in {scheme}:///path/to/file."
    if stat.S_ISDIR(status_of(path).st_mode) and scheme == "file":
        return _why_not_folder(path)
    shown, is_empty = printable(path), not read_start(path, 1)
    if is_empty:
        return f"{shown} is not a database: the file is empty."
    if scheme != "file":
        return f"{shown} is not a {scheme} database, or it is encrypted."
    return f"{shown} is named like a database, but is not a SQLite or DuckDB one, or is encrypted."


def _why_not_folder(folder: Path) -> str:
    try:
        next(folder.iterdir(), None)
    except OSError as error:
        return f"Cannot list {printable(folder)}: {cause_of(error)}."
    return f"There are no files in {printable(folder)}."
