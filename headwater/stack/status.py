"""What is running in a home."""

from dataclasses import dataclass

from headwater.home import Home
from headwater.stack.state import StackState
from headwater.stack.supervisor import SUPERVISOR, api_is_ready


@dataclass(frozen=True, slots=True)
class ProcessStatus:
    name: str
    pid: int | None
    #: running, restarting, or orphaned (alive, but its supervisor is not).
    state: str
    restarts: int = 0


@dataclass(frozen=True, slots=True)
class StackStatus:
    home: str
    running: bool = False
    #: Whether the API can reach the store right now.
    ready: bool = False
    url: str | None = None
    processes: tuple[ProcessStatus, ...] = ()
    #: Why the stack stopped by itself, if it did.
    fault: str | None = None
    #: The backup that it serves read-only, in place of the home's own data.
    snapshot: str | None = None


def read_status(home: Home) -> StackStatus:
    state = StackState.load(home)
    if state is None:
        return StackStatus(str(home.root))
    alive = {name: child.pid for name, child in state.children.items() if child.find()}
    if not (home.is_locked() and state.supervisor.find()):
        orphans = tuple(ProcessStatus(name, pid, "orphaned") for name, pid in alive.items())
        return StackStatus(str(home.root), processes=orphans, fault=state.fault)

    children = [
        ProcessStatus(
            name,
            alive.get(name),
            "running" if name in alive else "restarting",
            state.restarts.get(name, 0),
        )
        for name in state.children
    ]
    return StackStatus(
        str(home.root),
        running=True,
        ready=home.running_url() is not None and api_is_ready(state.url),
        url=state.url,
        processes=(ProcessStatus(SUPERVISOR, state.supervisor.pid, "running"), *children),
        snapshot=home.snapshot(),
    )
