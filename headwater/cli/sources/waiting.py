"""Waiting for a job in a terminal: its progress, why it waits, and Ctrl-C."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from headwater.cli.failures import JobFailed
from headwater.cli.output import tell
from headwater.cli.text import printable
from headwater.client import Client, Json
from headwater.jobs import JOB_FIELDS, follow

_CANCEL = f"mutation Cancel($id: ID!) {{ cancelJob(id: $id) {{ {JOB_FIELDS} }} }}"
#: By the kind of job, those that an analyst may send too.
_OWN_CANCEL = {
    "MAP": f"mutation Cancel($id: ID!) {{ cancelMapping(jobId: $id) {{ {JOB_FIELDS} }} }}",
    "FIND": f"mutation Cancel($id: ID!) {{ cancelValueSearch(id: $id) {{ {JOB_FIELDS} }} }}",
}

_PATIENCE_WITH_QUEUE_SECONDS = 30


def cancel_job(client: Client, job: Json) -> Json:
    mutation = _OWN_CANCEL.get(job["kind"], _CANCEL)
    [cancelled] = client.query(mutation, id=job["id"]).values()
    return dict(cancelled)


def wait_for(client: Client, job: Json, title: str) -> Json:
    """Wait for a job, and raise unless it succeeds. Ctrl-C cancels it, if it can be cancelled."""
    try:
        job = _follow(client, job, title)
    except KeyboardInterrupt:
        if job["kind"] == "RESOLVE":
            tell([f"The change is made, and job {job['id']} goes on applying it."])
            raise
        tell([f"Cancelling job {job['id']}. Press Ctrl-C again to leave without waiting."])
        job = _follow(client, cancel_job(client, job), "Cancelling")
        if job["state"] == "SUCCEEDED":
            tell(["It was too late to cancel."])
    if job["state"] != "SUCCEEDED":
        raise JobFailed(job)
    return job


def _follow(client: Client, job: Json, title: str) -> Json:
    began = time.monotonic()
    told: set[str] = set()

    def report(job: Json) -> None:
        show_progress(job)
        is_late = time.monotonic() - began > _PATIENCE_WITH_QUEUE_SECONDS
        if (news := _why_it_waits(job, is_late)) and news not in told:
            tell([news])
            told.add(news)

    with _progress_bar(title) as show_progress:
        # A local stack that was restarted may have another port.
        return follow(client, job, on_progress=report, reconnect=Client.from_environment)


def _why_it_waits(job: Json, is_late: bool) -> str | None:
    if job["stalled"]:
        return f"Job {job['id']} waits. {job['stalled']}"
    if job["state"] == "QUEUED" and is_late:
        return f"Job {job['id']} is still waiting for a worker: see `headwater jobs`."
    return None


@contextmanager
def _progress_bar(title: str) -> Iterator[Callable[[Json], None]]:
    if not sys.stderr.isatty():
        yield lambda job: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(24), TextColumn("{task.fields[count]}"), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        phases: list[str] = []

        def show_progress(job: Json) -> None:
            done, total = job["progress"]["done"], job["progress"]["total"]
            phase = "waiting for a worker" if job["state"] == "QUEUED" else job["progress"]["phase"]
            # Rich cannot take a task's total back, so each phase is a task of its own.
            if phases[-1:] != [phase]:
                phases.append(phase)
                for finished in bar.task_ids:
                    bar.remove_task(finished)
                bar.add_task(printable(f"{title}: {phase.lower()}"), total=None, count="")
            count = f"{done:,} of {total:,}" if total else f"{done:,}" if done else ""
            bar.update(bar.task_ids[0], completed=done, total=total, count=count)

        yield show_progress
