"""A copy of a database file as it was at one moment, taken without a lock."""

import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from headwater_connectors.kit.base import ScanError
from headwater_connectors.kit.wording import cause_of

#: Longer than a tick of the file system's clock, within which two writes look like one.
_QUIET_SECONDS = 0.02


def copy_when_unchanged(path: Path, folder: Path, timeout: float, logs: Sequence[str]) -> Path:
    """Copy a database and its `logs` while they rest. That is sound, as it survives any crash."""
    deadline = time.monotonic() + timeout
    try:
        while True:
            before = _state(path, logs)
            time.sleep(_QUIET_SECONDS)
            if before == _state(path, logs) and _copied(path, folder / "taken", logs, before):
                return folder / "taken" / "copy"
            if time.monotonic() >= deadline:
                break
    except OSError as error:
        raise ScanError(f"Cannot copy {path} to {folder.parent}: {cause_of(error)}.") from None
    raise ScanError(f"{path} kept changing while it was read; scan it when its writer is done.")


def _copied(
    path: Path, folder: Path, logs: Sequence[str], before: dict[str, tuple[int, ...]]
) -> bool:
    folder.mkdir()
    try:
        for suffix in dict.fromkeys(("", *before)):
            shutil.copyfile(f"{path}{suffix}", folder / f"copy{suffix}")
    except FileNotFoundError:
        if before == _state(path, logs):
            raise
    if before == _state(path, logs):
        return True
    shutil.rmtree(folder)
    return False


def _state(path: Path, logs: Sequence[str]) -> dict[str, tuple[int, ...]]:
    state: dict[str, tuple[int, ...]] = {}
    for suffix in ("", *logs):
        try:
            status = Path(f"{path}{suffix}").stat()
        except FileNotFoundError:
            continue
        state[suffix] = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return state
