"""`headwater run`: one process of a deployment. Imports are lazy, as every command loads this."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from headwater_graph.common.errors import HeadwaterError, Unavailable
from headwater_workers import liveness

app = typer.Typer(name="run", help="Run one process of a deployment.", no_args_is_help=True)

Check = Annotated[
    bool, typer.Option("--check", help="Only check that it ran here in the last minute.")
]


@contextmanager
def exiting_on_faults() -> Iterator[None]:
    """Ends the process with one sentence, and with status 78 where a restart cannot help."""
    try:
        yield
    except HeadwaterError as error:
        print(error, file=sys.stderr)
        sys.exit(1 if isinstance(error, Unavailable) else os.EX_CONFIG)


@contextmanager
def _importing() -> Iterator[None]:
    """Keep the garbage collector away from what is imported, which lasts as long as the process."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@app.command()
def api() -> None:
    """Serve the API and the workbench, at HEADWATER_HOST and HEADWATER_PORT."""
    with _importing():
        from headwater_api.server import serve

    with exiting_on_faults():
        serve()


@app.command()
def worker(
    queues: Annotated[
        list[str] | None,
        typer.Option(
            *("--queues", "--queue", "-Q"),
            metavar="A,B",
            help="The queues to serve, in place of HEADWATER_WORKER_QUEUES.",
        ),
    ] = None,
    check: Check = False,
) -> None:
    """Run jobs, and watch the files and schedules of its queues' sources."""
    if check:
        raise typer.Exit(0 if liveness.is_alive("worker") else 1)
    with _importing():
        from headwater_workers.running.processes import run_worker

    with exiting_on_faults():
        run_worker(queues or [])


@app.command()
def beat(check: Check = False) -> None:
    """Find lost jobs, start health checks and tidy the store. Run exactly one."""
    if check:
        raise typer.Exit(0 if liveness.is_alive("beat") else 1)
    with _importing():
        from headwater_workers.running.processes import run_beat

    with exiting_on_faults():
        run_beat()
