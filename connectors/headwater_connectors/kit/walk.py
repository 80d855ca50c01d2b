"""Finding the files under a folder, each once, in the same order every time."""

import os
from collections import deque
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from headwater_connectors.kit.wording import cause_of, printable

_PACKAGES = "It holds installed packages. To examine them, scan it by itself."
_HISTORY = "It holds a repository's history, which is packed in a form that cannot be read."
_OWN_FILES = "It holds Headwater's own files."
_NEVER_ENTERED = {
    "node_modules": _PACKAGES,
    "site-packages": _PACKAGES,
    "__pycache__": "It holds compiled Python code.",
} | dict.fromkeys((".git", ".hg", ".svn"), _HISTORY)
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})


@dataclass(frozen=True, slots=True)
class Unlisted:
    folder: Path
    message: str


@dataclass(frozen=True, slots=True)
class NotEntered:
    folder: Path
    reason: str


def walk(
    root: Path, is_wanted: Callable[[str], bool], left_out: Container[Path] = ()
) -> Iterator[Path | Unlisted]:
    """Yield the wanted files, and the folders that cannot be listed.

    `root` has no links in its path. `left_out` has files and folders to pass over.
    """
    for found in walk_names(root, is_wanted, lambda at: bool(left_out) and Path(at) in left_out):
        yield found if isinstance(found, Unlisted) else Path(found)


def walk_everything(root: Path, home: Path | None) -> Iterator[Path | Unlisted | NotEntered]:
    """Yield every file, the hidden ones too, and each folder that is not gone into."""
    own = {str(home.resolve()): _OWN_FILES} if home and home.resolve() != root else {}
    for found in _walk(root, lambda entry: True, lambda at: False, _NEVER_ENTERED | own):
        yield Path(found) if isinstance(found, str) else found


def walk_names(
    root: Path, is_wanted: Callable[[str], bool], is_left_out: Callable[[str], bool]
) -> Iterator[str | Unlisted]:
    """`walk` with paths as text, which halves the cost of watching a large folder."""

    def may_lead_to_one(entry: os.DirEntry[str]) -> bool:
        if entry.name.startswith("."):
            return False
        if entry.is_symlink():
            return is_wanted(entry.name) or os.path.isdir(entry)  # noqa: PTH112
        return is_wanted(entry.name) or entry.is_dir()

    found = _walk(root, may_lead_to_one, is_left_out, _NEVER_ENTERED | {"__MACOSX": ""})
    return (each for each in found if not isinstance(each, NotEntered))


def _walk(
    root: Path,
    is_wanted: Callable[[os.DirEntry[str]], bool],
    is_left_out: Callable[[str], bool],
    not_entered: Mapping[str, str],
) -> Iterator[str | Unlisted | NotEntered]:
    """`not_entered` has a reason by a folder's name, or by its whole path."""
    # A link to a folder above the root would bring in all of the root's neighbours.
    seen, top = set(map(str, root.parents)), str(root)
    #: Each path, where it really is, and whether it is known to be no folder.
    pending = deque([(top, top, False)])
    while pending:
        path, real, is_file = pending.popleft()
        if real in seen or is_left_out(path) or (real != path and is_left_out(real)):
            continue
        seen.add(real)
        if is_file or (path != top and not os.path.isdir(path)):  # noqa: PTH112
            yield path
            continue
        reason = not_entered.get(real, not_entered.get(Path(path).name)) if path != top else None
        try:
            entries = _entries(path) if reason is None else []
        except OSError as error:
            yield Unlisted(Path(path), f"Cannot list {printable(path)}: {cause_of(error)}.")
            continue
        if path != top and any(entry.name in _ENVIRONMENT_MARKERS for entry in entries):
            reason = _PACKAGES
        if reason is not None:
            yield NotEntered(Path(path), reason)
            continue
        wanted = list(filter(is_wanted, entries))
        # Links wait until last, so that a file is known by its own path where it has one here.
        pending.extend((e.path, os.path.realpath(e), False) for e in wanted if e.is_symlink())
        own = (e for e in reversed(wanted) if not e.is_symlink())
        pending.extendleft((e.path, f"{real.rstrip('/')}/{e.name}", not e.is_dir()) for e in own)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as listing:
        return sorted(listing, key=lambda entry: entry.name)
