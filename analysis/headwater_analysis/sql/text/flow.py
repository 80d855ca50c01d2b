"""Where in the control flow a statement stands."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto


class ForkKind(Enum):
    #: An IF or a WHEN, which runs or does not.
    TEST = auto()
    LOOP = auto()
    #: A block, which always starts.
    BLOCK = auto()
    #: The handlers of the block before it. Each is a test of its own.
    HANDLER = auto()


@dataclass(eq=False, slots=True)
class Fork:
    kind: ForkKind = ForkKind.TEST
    #: As written, where it is that of an IF.
    condition: str = ""
    #: For a block: it has a handler, so that any of its statements may be the last to run.
    may_stop: bool = False


@dataclass(frozen=True, eq=False, slots=True)
class Arm:
    """One side of a fork. An ELSIF is a fork inside the side that is not taken."""

    fork: Fork
    outer: "Arm | None"
    taken: bool = True

    def other(self) -> "Arm":
        return Arm(self.fork, self.outer, not self.taken)


def outwards(arm: Arm | None) -> Iterator[Arm]:
    while arm:
        yield arm
        arm = arm.outer
