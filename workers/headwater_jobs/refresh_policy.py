"""When a source is scanned without anyone asking, and whether it is stale."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any

from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.queues import DEFAULT_QUEUE, checked_queue
from headwater_graph.store import jobs
from headwater_graph.store.db.database import Database
from headwater_graph.store.jobs import Job, JobKind, Trigger
from headwater_graph.store.sources import sources
from headwater_graph.store.sources.sources import Source, SourceState
from headwater_jobs.missing import KEEP_MISSING, describe_loss

#: The arguments of a scan that must not touch a billed source.
UNLESS_BILLED = {"unlessBilled": "true"}
#: And those of one that reads every row, whatever the source's settings are.
FULL = {"full": "true"}

_MOST_MINUTES = 366 * 24 * 60
#: Nothing tells when a source that is scanned by hand changes, so only its age can count.
_FRESH_BY_HAND = timedelta(days=1)
_LATE = timedelta(minutes=5)
#: How soon the scan that should end a loss is tried again, if it fails.
_RETRY = timedelta(hours=1)


class RefreshPolicy(StrEnum):
    ON_CHANGE = "ON_CHANGE"
    SCHEDULE = "SCHEDULE"
    MANUAL = "MANUAL"


def checked_settings(changes: Mapping[str, Any]) -> dict[str, Any]:
    """Validate changes to a source's `RefreshSettings` and `queue`. 0 minutes means no schedule."""
    if "queue" in changes:
        queue = DEFAULT_QUEUE if changes["queue"] is None else changes["queue"]
        changes = {**changes, "queue": checked_queue(queue)}
    minutes = changes.get("every_minutes")
    if minutes is not None and not 0 <= minutes <= _MOST_MINUTES:
        raise InvalidInput("A schedule is from one minute to one year, or 0 for none.")
    return {**changes, "every_minutes": None} if minutes == 0 else dict(changes)


def policy_of(source: Source) -> RefreshPolicy:
    settings = source.refresh
    if source.billed or source.next_config is None:
        return RefreshPolicy.MANUAL
    wants_watch = settings.every_minutes is None if settings.watch is None else settings.watch
    if wants_watch and source.traits is not None and source.traits.watchable:
        return RefreshPolicy.ON_CHANGE
    return RefreshPolicy.SCHEDULE if settings.every_minutes else RefreshPolicy.MANUAL


def next_scan_at(source: Source, now: datetime | None = None) -> datetime | None:
    """Return when a scheduled scan is due. It counts from the last attempt, even a failed one."""
    minutes = source.refresh.every_minutes
    if minutes is None or policy_of(source) is RefreshPolicy.MANUAL:
        return None
    last = source.tried_at or source.scanned_at
    return last + timedelta(minutes=minutes) if last else now or datetime.now(UTC)


def skips_billed(job: Job) -> bool:
    """Whether this scan must skip a billed source, since nobody has agreed to its cost."""
    return job.trigger is not Trigger.REQUEST or UNLESS_BILLED.items() <= job.arguments.items()


def asks_for_full(job: Job) -> bool:
    """Whether someone has asked that this one scan read every row."""
    return FULL.items() <= job.arguments.items()


def is_unattended(job: Job) -> bool:
    """Whether nobody has confirmed, by asking for this scan, that the source is complete now."""
    return skips_billed(job) or KEEP_MISSING.items() <= job.arguments.items()


def retirement_scan_at(source: Source) -> datetime | None:
    """Return when the scan is due that retires what is still missing. None for a manual source."""
    until, tried = source.missing.until, source.tried_at
    if until is None or policy_of(source) is RefreshPolicy.MANUAL:
        return None
    return tried + _RETRY if tried and tried > until and _last_scan_failed(source) else until


def staleness(source: Source, last_job: Job | None) -> str | None:
    """Say why the graph may be behind the source, or return None if nothing suggests so."""
    if source.state is SourceState.REMOVED:
        return None
    now, policy = datetime.now(UTC), policy_of(source)
    scanned = source.scanned_at
    if last_job and last_job.kind is JobKind.SCAN and last_job.finished_at is None:
        if scanned is None:
            return "Its first scan is under way."
        if last_job.trigger is Trigger.CHANGE and not last_job.committed:
            return "Its files have changed, and are being read."
    elif _last_scan_failed(source):
        return f"Its {'last' if scanned else 'first'} scan failed or was cancelled."
    if scanned is None:
        return "It has never been scanned."
    if source.missing.losses:
        return _what_is_missing(source)
    if places := source.missing.unreadable:
        return (
            f"Its last scan could not read {'1 place' if places == 1 else f'{places:,} places'}, "
            "and kept what was known. That scan's warnings say why."
        )
    if source.declared:
        return "Its settings have changed since its last scan."
    if policy is RefreshPolicy.ON_CHANGE and source.watch.changed:
        return "Its files have changed, and will be read once they are quiet."
    if (due := next_scan_at(source)) and now > due + _LATE:
        return "Its scheduled scan is overdue."
    if policy is RefreshPolicy.MANUAL and now > scanned + _FRESH_BY_HAND:
        return "It was last scanned more than a day ago."
    return None


def _last_scan_failed(source: Source) -> bool:
    scanned, tried = source.scanned_at, source.tried_at
    return tried is not None and (scanned is None or tried > scanned)


def _what_is_missing(source: Source) -> str:
    missing = source.missing
    more = f" In all, {missing.count:,} parts are missing." if missing.count > 1 else ""
    when = "its first scan after " if policy_of(source) is RefreshPolicy.MANUAL else ""
    return (
        f"{describe_loss(missing.losses[0])}{more} What was known is kept until {when}"
        f"{missing.until:%Y-%m-%d %H:%M} UTC, unless it returns or an admin accepts the loss."
    )


def stale_sources(database: Database) -> dict[str, str]:
    """Return the reason why each stale source is stale, by its id."""
    found = sources.active(database)
    last_jobs = jobs.last_of_sources(database, [source.id for source in found])
    reasons = {source.id: staleness(source, last_jobs.get(source.id)) for source in found}
    return {source_id: reason for source_id, reason in reasons.items() if reason}


def describe_policy(source: Source) -> str:
    if source.state is SourceState.REMOVED:
        return "It has been removed."
    if source.billed:
        return "It is billed, so it is scanned only when someone asks."
    minutes = source.refresh.every_minutes
    occasions = ["when its files change"] if policy_of(source) is RefreshPolicy.ON_CHANGE else []
    if minutes:
        occasions.append("every minute" if minutes == 1 else f"every {minutes:,} minutes")
    return f"It is scanned {' and '.join(occasions) or 'when someone asks'}."
