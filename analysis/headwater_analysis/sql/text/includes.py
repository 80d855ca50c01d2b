"""Puts the files that a script includes into its text, where its session matters to them."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from headwater_analysis.sql.limits import MAX_CALL_DEPTH, MAX_INCLUDED_CHARACTERS
from headwater_analysis.sql.text.commands import INCLUDE
from headwater_analysis.sql.text.segments import SegmentKind, segments
from headwater_analysis.sql.text.syntax import syntax_of

#: Gives a file's text, or None if it cannot or may not be read.
Reader = Callable[[Path], str | None]

_MAY_INCLUDE = re.compile(r"(?im)^[ \t]*+(?:\\[i.]|source|:r|\.read|!|start|@)")
_SETS_STATE = re.compile(
    r"""(?imx) ^[ \t]*+ (?: \\set\s+(?-i:[a-z]) | \\c(?:onnect)?\s | :setvar | :connect | USE\s
    | DEF(?:INE)?\s | CONN(?:ECT)?\s+(?!BY) | SET\s+(?:search_path|hivevar|@|VAR) | !define
    | ALTER\s+SESSION\s+SET\s+CURRENT_SCHEMA | CREATE\s+(?:TEMP\w*\s+(?:TABLE|VIEW)|TABLE\s+\#) )
    | \\gset | \bINTO\s+\#"""
)
#: Says that the next line has this number, in this file or else in the script's own.
_PLACE = re.compile(r"^-- From line (\d+) of (?:the script|the included (.+))$", re.MULTILINE)


def place_of(text: str, line: int) -> tuple[str | None, int]:
    """Trace a line of a script to the file that it was included from, and its number there."""
    place: tuple[str | None, int] = None, line
    counted = at = 0
    for mark in _PLACE.finditer(text):
        counted, at = counted + text.count("\n", at, mark.start()), mark.start()
        if counted + 1 >= line:
            break
        place = mark[2], int(mark[1]) + line - counted - 2
    return place


class Includes:
    """The includes among a set of files, each of which is otherwise read by itself."""

    def __init__(self, files: Iterable[Path], read: Reader, dialect: str) -> None:
        self._files = {file.resolve() for file in files}
        self._read = read
        self._syntax = syntax_of(dialect)
        self._characters_left = 0
        #: The files whose meaning rests on a session, each with the scripts that give it one.
        self._absorbers: dict[Path, set[Path]] = {}

    def is_absorbed(self, file: Path) -> bool:
        """Whether a file is to be read only as a part of the scripts that include it."""
        file = file.resolve()
        # Of two files that include each other, both are read.
        return any(
            file not in self._absorbers.get(each, ()) for each in self._absorbers.get(file, ())
        )

    def has_any(self, text: str) -> bool:
        """Whether a script includes a file, even one that cannot be found."""
        return any(self._commands(text))

    def resolved(self, file: Path, text: str) -> str:
        """Return a script with each include that can be found either filled in or commented out."""
        self._characters_left = MAX_INCLUDED_CHARACTERS
        return self._resolved((file.resolve(),), text, False)

    def _resolved(self, chain: tuple[Path, ...], text: str, has_state: bool) -> str:
        parts, done, line = list[str](), 0, 1
        for command in self._commands(text):
            file = self._found(command["path"].strip("'\""), chain)
            own = self._read(file) if file and len(chain) < MAX_CALL_DEPTH else None
            if file is None or own is None or len(own) > self._characters_left:
                continue
            before, line = (
                text[done : command.start()],
                line + text.count("\n", done, command.end()),
            )
            has_state = has_state or _SETS_STATE.search(before) is not None
            parts += (before, f"-- {command[0]}")
            done = command.end()
            given = command["arguments"].strip("; \t").split() if command["at"] else []
            if has_state or given:
                self._absorbers.setdefault(file, set()).add(chain[0])
            elif file in self._files and not _SETS_STATE.search(own):
                continue
            self._characters_left -= len(own)
            body = self._resolved((*chain, file), own, has_state or bool(given))
            has_state = has_state or _SETS_STATE.search(body) is not None
            parts += (f"\nDEFINE {number} = {value}" for number, value in enumerate(given, 1))
            parts.append(f"\n{_mark(1, file)}\n{body}\n{'GO' if command['verb'] == ':r' else ';'}")
            parts.append(f"\n{_mark(line + 1, chain[-1] if len(chain) > 1 else None)}")
        return "".join(parts) + text[done:]

    def _commands(self, text: str) -> Iterator[re.Match[str]]:
        for segment in segments(text, self._syntax) if _MAY_INCLUDE.search(text) else ():
            is_command = segment.kind is SegmentKind.COMMAND
            if is_command and (command := INCLUDE.match(text, segment.start, segment.end)):
                yield command

    def _found(self, written: str, chain: tuple[Path, ...]) -> Path | None:
        """Look beside the file and then above it, since the client's own folder is not known."""
        path = written.replace("\\", "/")
        for folder in chain[-1].parents:
            for name in (path, f"{path}.sql"):
                try:
                    file = (folder / name).resolve()
                    if file not in chain and file.is_file():
                        return file
                except (OSError, ValueError, RuntimeError):
                    return None
        return None


def _mark(line: int, file: Path | None) -> str:
    name = "the script" if file is None else "the included " + " ".join(str(file).splitlines())
    return f"-- From line {line} of {name}"
