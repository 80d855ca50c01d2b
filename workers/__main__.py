"""`python -m workers worker | beat | ping [--beat]`"""

import argparse
import logging
import os
import sys
import tempfile
import time
from pathlib import Path

from graph_schema.errors import HeadwaterError, Unavailable

_HEALTHY_SECONDS = 60


def _pulse_file(role: str) -> Path:
    """Touched while the process's main loop turns, for a container's health check."""
    folder = os.environ.get("HEADWATER_BROKER_DIR") or tempfile.gettempdir()
    return Path(folder, f"headwater-{role}-{os.getuid()}.pulse")


def _run_worker() -> None:
    from celery import bootsteps

    from graph_schema.settings import StoreSettings, load_settings
    from graph_schema.store.migrations import prepare_store
    from jobs.settings import JobSettings
    from workers.tasks import make_worker_app

    class Pulse(bootsteps.StartStopStep):  # type: ignore[misc]
        requires = ("celery.worker.components:Timer",)

        def start(self, worker: "bootsteps.Blueprint") -> None:
            _pulse_file("worker").touch()
            worker.timer.call_repeatedly(10, _pulse_file("worker").touch)

    store, settings = load_settings(StoreSettings), load_settings(JobSettings)
    app = make_worker_app(store, settings)
    app.steps["worker"].add(Pulse)
    prepare_store(store)
    # On macOS, forked children crash in native libraries.
    pool = "threads" if sys.platform == "darwin" else "prefork"
    app.worker_main(
        [
            *("--quiet", "worker", "--loglevel=WARNING", f"--pool={pool}"),
            f"--concurrency={settings.worker_concurrency}",
            f"--hostname=headwater-{os.getpid()}@%h",
            *("--without-gossip", "--without-mingle", "--without-heartbeat"),
        ]
    )


def _run_beat() -> None:
    from celery import signals

    from graph_schema.settings import load_settings
    from jobs.settings import JobSettings
    from workers.tasks import make_beat_app

    app = make_beat_app(load_settings(JobSettings))
    signals.after_task_publish.connect(lambda **_: _pulse_file("beat").touch(), weak=False)
    app.start(["--quiet", "beat", "--loglevel=WARNING", "--scheduler=celery.beat:Scheduler"])


def _healthy(role: str) -> bool:
    pulse = _pulse_file(role)
    return pulse.exists() and time.time() - pulse.stat().st_mtime < _HEALTHY_SECONDS


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m workers")
    parser.add_argument("command", choices=["worker", "beat", "ping"])
    parser.add_argument("--beat", action="store_true", help="ping the scheduler, not the worker")
    arguments = parser.parse_args()
    if arguments.command == "ping":
        return 0 if _healthy("beat" if arguments.beat else "worker") else 1
    logging.getLogger("workers").setLevel(logging.INFO)
    try:
        _run_worker() if arguments.command == "worker" else _run_beat()
    except HeadwaterError as error:
        print(error, file=sys.stderr)
        return 1 if isinstance(error, Unavailable) else os.EX_CONFIG
    return 0


if __name__ == "__main__":
    sys.exit(main())
