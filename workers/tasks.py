"""The Celery tasks and their schedule."""

from functools import cache

from celery import Celery

from graph_schema.settings import StoreSettings
from graph_schema.store.database import Database
from jobs.app import REFRESH, RUN_JOB, UPKEEP, make_app
from jobs.queue import JobQueue
from jobs.settings import JobSettings
from workers.runner import Runner


def make_worker_app(store: StoreSettings, settings: JobSettings) -> Celery:
    app = make_app(settings)

    @cache
    def runner() -> Runner:
        # Made on first use, in the pool's process: a connection does not survive a fork.
        return Runner(Database.connect(store), store.keyring(), JobQueue(app), settings)

    def run_job(job_id: str, upload_key: str | None = None) -> None:
        runner().run_job(job_id, upload_key)

    def upkeep() -> None:
        runner().upkeep()

    def refresh() -> None:
        runner().refresh()

    app.task(name=REFRESH, shared=False)(refresh)
    app.task(name=RUN_JOB, shared=False)(run_job)
    app.task(name=UPKEEP, shared=False)(upkeep)
    return app


def make_beat_app(settings: JobSettings) -> Celery:
    app = make_app(settings)
    periods = {UPKEEP: settings.upkeep_seconds, REFRESH: settings.refresh_seconds}
    app.conf.beat_schedule = {
        task: {"task": task, "schedule": every, "options": {"expires": every * 4}}
        for task, every in periods.items()
    }
    return app
