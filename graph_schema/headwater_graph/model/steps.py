"""What a hop does to the characters of a value, as steps that can be tried on any form of it.

A value can take several paths through one expression: `left(x, 6) || right(x, 4)` has two.
"""

import json
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple


class Action(StrEnum):
    """The values are stored, so a member is never renamed."""

    #: The value stays whole, but other text may now stand around it.
    EMBED = "embed"
    #: Takes the part of a document that some keys lead to. With no keys, it takes all.
    FIELD = "field"
    #: Cuts what is longer than a length, and leaves the rest as it is.
    FIT = "fit"
    #: Keeps the characters from a start to a stop, which count as in a Python slice.
    SLICE = "slice"
    #: Looks for the characters from a start to a stop in the whole value, and changes nothing.
    SEEK = "seek"
    #: Keeps one field: a separator, and the field's index.
    SPLIT = "split"
    #: A pattern that treats all digits alike, a replacement, and how many matches (0 for all).
    REPLACE = "replace"
    #: Drops the spaces at both ends.
    TRIM = "trim"
    REVERSE = "reverse"
    #: Keeps no character.
    ERASE = "erase"
    HASH = "hash"
    KEYED_HASH = "keyed hash"
    ENCRYPT = "encrypt"
    DECRYPT = "decrypt"
    #: An event or a person says that it masks, and not how.
    STATED_MASK = "stated mask"
    #: A function that is not known. It may even decrypt.
    CALL = "call"
    #: Any other computation. It may move the characters anywhere.
    OTHER = "other"


class Step(NamedTuple):
    action: Action
    arguments: tuple[int | str | None, ...] = ()


Path = tuple[Step, ...]
Paths = frozenset[Path]


def single(action: Action, *arguments: int | str | None) -> Paths:
    """One path of one step."""
    return frozenset({(Step(action, arguments),)})


UNCHANGED: Paths = frozenset({()})
#: The value is only tested or counted.
NOWHERE: Paths = frozenset()
EMBEDDED = single(Action.EMBED)
UNKNOWN = single(Action.OTHER)

_MOST_PATHS = 16
MOST_STEPS = 8
_OPAQUE = frozenset({Action.OTHER, Action.CALL})
#: These tell nothing once it is not known where the characters are.
_BY_POSITION = frozenset(
    {Action.EMBED, Action.FIT, Action.SLICE, Action.SPLIT, Action.TRIM, Action.REVERSE}
    | {Action.SEEK, Action.FIELD, Action.OTHER}
)
_MAY_DECRYPT = frozenset({Action.DECRYPT, Action.CALL})


@lru_cache(maxsize=4096)
def in_series(first: Paths, second: Paths) -> Paths:
    """Combine the paths of two computations, where the second takes the result of the first."""
    return _bounded({_joined(before, after) for before in first for after in second})


@lru_cache(maxsize=4096)
def in_parallel(one: Paths, other: Paths) -> Paths:
    """Combine the paths of a value that takes both ways."""
    return _bounded(one | other)


def _joined(before: Path, after: Path) -> Path:
    path = list(before)
    for step in after:
        last = path[-1] if path else None
        if last and last.action in _OPAQUE and step.action in _BY_POSITION:
            continue
        if step == last and not step.arguments and step.action is not Action.REVERSE:
            continue
        path.append(step)
    if len(path) > MOST_STEPS:
        # Its first steps may have masked it, and its last one may.
        path[MOST_STEPS - 2 : -1] = [Step(Action.CALL)]
    return tuple(path)


def _bounded(paths: Iterable[Path]) -> Paths:
    found = frozenset(paths)
    if len(found) > _MOST_PATHS:
        return single(Action.CALL)
    if found > UNKNOWN:
        # No path shows more than an unknown one, unless it decrypts.
        return UNKNOWN | {p for p in found if any(step.action in _MAY_DECRYPT for step in p)}
    return found


@lru_cache(maxsize=4096)
def encode(paths: Paths) -> str:
    """Serialise paths as they are stored on an edge."""
    texts = (json.dumps([[step.action, *step.arguments] for step in path]) for path in paths)
    return f"[{', '.join(sorted(texts))}]"


@lru_cache(maxsize=4096)
def decode(text: str) -> Paths:
    return frozenset(
        tuple(Step(Action(action), tuple(arguments)) for action, *arguments in path)
        for path in json.loads(text)
    )
