"""The store's numbered formats. A released migration is never edited: add the next one."""

import logging
import pkgutil
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from headwater_graph.common.errors import Unavailable
from headwater_graph.common.settings import StoreSettings
from headwater_graph.store.db.database import Database, StoreRefused
from headwater_graph.store.migrations.edge_history import recover_edge_history
from headwater_graph.store.migrations.lock import migration_lock

#: A Cypher statement, or a function that changes data in as many transactions as it needs.
#: Each must be harmless to repeat: a migration that was cut off starts again from its first step.
Step = str | Callable[[Database], None]
#: The steps that lead to one format. Indexes that a step creates are online before the next
#: function runs.
Migration = Sequence[Step]

SCHEMA_CHANGE = re.compile(r"(CREATE|DROP) (?:\w+ )?(?:INDEX|CONSTRAINT) (\w+)")
_RETRY_SECONDS = 60

log = logging.getLogger(__name__)


def _unique(label: str, key: str) -> str:
    name = f"{label}_{key}".lower()
    return f"CREATE CONSTRAINT {name} IF NOT EXISTS FOR (n:{label}) REQUIRE n.{key} IS UNIQUE"


def _index(label: str, *keys: str, kind: str = "RANGE") -> str:
    name = "_".join((label, *keys)).lower()
    properties = ", ".join(f"n.{key}" for key in keys)
    return f"CREATE {kind} INDEX {name} IF NOT EXISTS FOR (n:{label}) ON ({properties})"


def _step(name: str) -> Callable[[Database], None]:
    """A step that must read records and SQL, which the store cannot. It is imported only to run."""
    return lambda database: pkgutil.resolve_name(name)(database)


#: By the format that each leads to. The first makes a new store: no earlier format was released.
MIGRATIONS: Mapping[int, Migration] = {
    3: (
        _unique("Headwater", "id"),
        _unique("Asset", "urn"),
        _index("Asset", "suffix"),
        _index("Asset", "words", kind="TEXT"),
        _unique("Statement", "id"),
        _unique("Source", "id"),
        _unique("Source", "name"),
        _unique("Revision", "id"),
        _index("Revision", "source", "at"),
        _index("Unit", "id"),
        _index("Unit", "source"),
        _index("Unit", "pending"),
        _index("Unit", "staleIn"),
        _unique("Name", "urn"),
        _unique("Alias", "id"),
        _unique("ManualEdge", "id"),
        _unique("Case", "id"),
        _unique("CaseAsset", "id"),
        _index("CaseAsset", "case"),
        _unique("CaseEntry", "id"),
        _index("CaseEntry", "case"),
        _unique("Pin", "id"),
        _index("Pin", "case"),
        _unique("UploadBody", "job"),
        _unique("AuditEntry", "id"),
        _unique("AuditEntry", "number"),
        _index("AuditEntry", "case"),
        _unique("Job", "id"),
        _index("Job", "state"),
        _index("Job", "source"),
        _unique("Token", "id"),
        _unique("Token", "hash"),
        _unique("Ruling", "id"),
        _unique("LabelPattern", "label"),
        _unique("FullCount", "id"),
        "CREATE INDEX claim_content IF NOT EXISTS FOR ()-[r:CLAIM]-() ON (r.content)",
        "CREATE INDEX routine_read IF NOT EXISTS FOR ()-[r:ROUTINE_READ]-() ON (r.routine)",
        "CREATE INDEX detected_label IF NOT EXISTS FOR ()-[r:DETECTED]-() ON (r.label)",
        "CREATE FULLTEXT INDEX profile_fingerprint IF NOT EXISTS FOR ()-[r:PROFILE]-() "
        "ON EACH [r.fingerprint] OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}}",
        _unique("Session", "hash"),
        _index("Session", "expiresAt"),
        _unique("CasePosition", "id"),
        _index("CasePosition", "case"),
        _unique("InboxItem", "id"),
        _index("InboxItem", "source", "state"),
        _index("InboxItem", "run"),
        _index("InboxItem", "parent"),
        _index("InboxItem", "receivedAt"),
        _unique("MappingBatch", "id"),
        _index("MappingBatch", "mapping"),
        _unique("CardNote", "id"),
        _index("CardNote", "urn"),
        "CREATE FULLTEXT INDEX cardnote_text IF NOT EXISTS FOR (n:CardNote) ON EACH [n.text] "
        "OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}",
        "CREATE FULLTEXT INDEX claim_text IF NOT EXISTS FOR ()-[r:CLAIM]-() "
        "ON EACH [r.description, r.owner] OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}",
        _unique("Monitor", "id"),
        _index("Monitor", "dueAt"),
        _index("Measurement", "monitor", "at"),
        _index("Measurement", "at"),
        _unique("Sighting", "urn"),
        _unique("Incident", "id"),
        _index("Incident", "open"),
        _index("Incident", "mutedUntil"),
        _unique("Channel", "name"),
        _unique("Notification", "id"),
        _index("Notification", "nextAt"),
        _index("Notification", "channel"),
        _unique("Worker", "name"),
        _index("Job", "finishedAt"),
        _index("Pin", "edge"),
    ),
    4: (
        _unique("Original", "blanked"),
        # Their names may be addresses that nobody verified.
        "MATCH (s:Session) WHERE s.token IS NULL DELETE s",
        _step("headwater_workers.upkeep.upgrade:blank_stored"),
        # After the blanking, since it copies notes from the audit log.
        recover_edge_history,
        _index("CaseEntry", "kind"),
        _unique("ValueSearch", "id"),
    ),
}
STORE_FORMAT = max(MIGRATIONS)


def stored_format(database: Database) -> int:
    rows = database.read("MATCH (h:Headwater {id: 'store'}) RETURN h.format AS format")
    return int(rows[0]["format"]) if rows else 0


def migrate(
    database: Database,
    migrations: Mapping[int, Migration] = MIGRATIONS,
    on_heartbeat: Callable[[], None] = lambda: None,
) -> None:
    """Bring the store to this release's format, or wait while another process does.

    A newer format is refused before any write.
    """
    if _supported_format(database, migrations) == max(migrations):
        return
    log.info("The store needs migrating. One process does that, and the others wait for it.")
    database = replace(database, retry_seconds=_RETRY_SECONDS)
    with migration_lock(database, on_heartbeat) as locked:
        found = _supported_format(locked, migrations)
        for number in filter(lambda number: number > found, migrations):
            log.info("Migrating the store to format %d.", number)
            for step in migrations[number]:
                if callable(step):
                    _await_indexes(locked)
                    step(locked)
                else:
                    # Checking the lock after each change of the schema would double the time.
                    (database if SCHEMA_CHANGE.match(step) else locked).write(step)
            _await_indexes(locked)
            locked.write("MERGE (h:Headwater {id: 'store'}) SET h.format = $number", number=number)


def _supported_format(database: Database, migrations: Mapping[int, Migration]) -> int:
    found = stored_format(database)
    if found > max(migrations):
        raise StoreRefused(
            f"The store has format {found}, and this Headwater reads up to {max(migrations)}: "
            "upgrade Headwater. Nothing was changed."
        )
    if 0 < found < min(migrations):
        raise StoreRefused(
            f"The store has format {found}, which was never released and cannot be upgraded: "
            "start with an empty Neo4j. Nothing was changed."
        )
    return found


def _await_indexes(database: Database) -> None:
    """Wait until every index is online, for as long as that takes."""
    while waiting := database.read("SHOW INDEXES YIELD name, state WHERE state <> 'ONLINE'"):
        if failed := [index["name"] for index in waiting if index["state"] == "FAILED"]:
            raise StoreRefused(f"Neo4j could not build the index {failed[0]}. Its log says why.")
        time.sleep(0.05)


def prepare_store(settings: StoreSettings, *, wait_seconds: float = 120) -> None:
    """Wait for Neo4j to answer, and migrate it. Every server process starts with this."""
    deadline = time.monotonic() + wait_seconds
    touch = settings.migrating_file.touch if settings.migrating_file else lambda: None
    database = Database.connect(settings, retry_seconds=0)
    try:
        while True:
            try:
                return migrate(database, on_heartbeat=touch)
            except Unavailable:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.25)
    finally:
        database.close()
