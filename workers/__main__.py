"""`python -m workers worker [--queues A,B] | beat | ping [--beat]`"""

import argparse
import logging
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

from graph_schema.errors import HeadwaterError, Unavailable

_HEALTHY_SECONDS = 60
_PULSE_SECONDS = 2

log = logging.getLogger("workers")


def _pulse_file(role: str) -> Path:
    """Touched while the process's main loop turns, for a container's health check."""
    if _stack_run():
        return Path(os.environ["HEADWATER_HOME"], "run", f"{role}.pulse")
    folder = os.environ.get("HEADWATER_BROKER_DIR") or tempfile.gettempdir()
    return Path(folder, f"headwater-{role}-{os.getuid()}.pulse")


def _stack_run() -> str:
    """Set by the local stack's supervisor, which must not be fooled by an earlier run's pulse."""
    return os.environ.get("HEADWATER_STACK_RUN", "")


def _run_worker(queues: list[str]) -> None:
    from celery import bootsteps, signals

    from graph_schema.settings import StoreSettings, load_settings
    from graph_schema.store.migrations import prepare_store
    from jobs.app import broker_queue
    from jobs.settings import JobSettings, queues_in
    from observability import logs
    from workers.steward import Steward
    from workers.tasks import make_worker_app

    class Pulse(bootsteps.StartStopStep):  # type: ignore[misc]
        requires = ("celery.worker.components:Timer",)

        def start(self, worker: "bootsteps.Blueprint") -> None:
            _pulse_file("worker").write_text(_stack_run())
            worker.timer.call_repeatedly(_PULSE_SECONDS, _pulse_file("worker").touch)
            worker.timer.call_repeatedly(_PULSE_SECONDS, steward.keep_alive)

    store, settings = load_settings(StoreSettings), load_settings(JobSettings)
    if queues:
        settings = settings.model_copy(update={"worker_queues": queues_in(",".join(queues))})
    app = make_worker_app(store, settings)
    app.steps["worker"].add(Pulse)
    # With a receiver for this signal, Celery leaves logging alone.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    logs.configure("worker")
    prepare_store(store)
    steward = Steward(store, settings)
    steward.start()
    log.info("The worker %s serves: %s.", steward.name, ", ".join(settings.worker_queues))
    # On macOS, forked children crash in native libraries.
    pool = "threads" if sys.platform == "darwin" else "prefork"
    try:
        app.worker_main(
            [
                *("--quiet", "worker", "--loglevel=WARNING", f"--pool={pool}"),
                f"--concurrency={settings.worker_concurrency}",
                f"--queues={','.join(map(broker_queue, settings.worker_queues))}",
                f"--hostname={steward.name}",
                *("--without-gossip", "--without-mingle", "--without-heartbeat"),
            ]
        )
    finally:
        steward.stop()


def _run_beat() -> None:
    from graph_schema.settings import StoreSettings, load_settings
    from graph_schema.store.migrations import prepare_store
    from jobs.settings import JobSettings
    from observability import logs
    from workers.beat import Beat
    from workers.steward import PATIENCE_SECONDS
    from workers.tasks import make_runner

    store, settings = load_settings(StoreSettings), load_settings(JobSettings)
    runner = make_runner(store, settings, PATIENCE_SECONDS)
    logs.configure("beat")
    # As a container's first process, it would otherwise ignore the signal.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(0))
    prepare_store(store)
    _pulse_file("beat").write_text(_stack_run())
    Beat(runner).run(_pulse_file("beat").touch)


def _healthy(role: str) -> bool:
    pulse = _pulse_file(role)
    is_ours = pulse.exists() and pulse.read_text() == _stack_run()
    return is_ours and time.time() - pulse.stat().st_mtime < _HEALTHY_SECONDS


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m workers")
    parser.add_argument("command", choices=["worker", "beat", "ping"])
    parser.add_argument("--beat", action="store_true", help="ping the scheduler, not the worker")
    parser.add_argument(
        *("--queues", "--queue", "-Q"),
        action="append",
        default=[],
        metavar="A,B",
        help="the queues that the worker serves, in place of HEADWATER_WORKER_QUEUES",
    )
    arguments = parser.parse_args()
    if arguments.command == "ping":
        return 0 if _healthy("beat" if arguments.beat else "worker") else 1
    try:
        _run_worker(arguments.queues) if arguments.command == "worker" else _run_beat()
    except HeadwaterError as error:
        print(error, file=sys.stderr)
        return 1 if isinstance(error, Unavailable) else os.EX_CONFIG
    return 0


if __name__ == "__main__":
    sys.exit(main())
