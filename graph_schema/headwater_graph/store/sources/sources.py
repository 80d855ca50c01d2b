"""Sources: what is scanned, and how it is reached."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from headwater_graph.common.errors import Conflict
from headwater_graph.common.times import to_milliseconds, to_optional_time, to_time
from headwater_graph.model.queues import DEFAULT_QUEUE
from headwater_graph.model.vocabulary import Method
from headwater_graph.store.db.database import Database, Row, Transaction, lock
from headwater_graph.store.db.torn_reads import having, read_whole

_IS_WHOLE = having("source", ("id", "name", "platform", "state", "revision"))


class SourceState(StrEnum):
    #: No scan of it has succeeded yet, so it is not listed.
    NEW = "NEW"
    ACTIVE = "ACTIVE"
    #: Kept for the sake of its retired edges.
    REMOVED = "REMOVED"
    #: Only keeps the revisions of the bulk mapper's edges. No user sees it.
    INTERNAL = "INTERNAL"


@dataclass(frozen=True, slots=True)
class SourceConfig:
    #: A URL without its secrets, or an absolute path.
    address: str
    sealed_credentials: str | None = field(default=None, repr=False)
    connector: str | None = None
    dialect: str | None = None
    #: A URN.
    runs_in: str | None = None
    #: None leaves it to the connector: a billed one is not sampled.
    sample: bool | None = None
    #: Whether each query costs money. None leaves it to the connector.
    billed: bool | None = None
    #: Each scan that looks at values reads every row.
    full: bool | None = None
    #: For the variables in its SQL files: each as `name=value`, blanked, and in order of name.
    variables: list[str] | None = None

    def encode(self) -> str:
        stored = asdict(self)
        # The store compares these texts, and those of format 3 lack the later fields.
        for later in ("full", "variables"):
            if stored[later] is None:
                del stored[later]
        return json.dumps(stored)

    @classmethod
    def decode(cls, text: str | None) -> "SourceConfig | None":
        return None if text is None else cls(**json.loads(text))


@dataclass(frozen=True, slots=True)
class RefreshSettings:
    """What an admin chose; None is the default. Unlike a configuration, it holds at once."""

    billed: bool | None = None
    every_minutes: int | None = None
    watch: bool | None = None

    def encode(self) -> str:
        return json.dumps(asdict(self))


@dataclass(frozen=True, slots=True)
class ConnectorTraits:
    """What a source's connector says of it. Only a worker can ask."""

    billed: bool
    watchable: bool


@dataclass(frozen=True, slots=True)
class FileWatch:
    """What is known of a source's files. A stamp is a digest of their names, sizes and times."""

    #: As the last scan started, whatever came of it.
    read: str | None = None
    #: The one for which a scan was last started in the background.
    asked: str | None = None
    #: One that differs from both, and since when.
    changed: str | None = None
    changed_at: datetime | None = None
    #: How long it took to make one.
    seconds: float = 0


class LossKind(StrEnum):
    #: The whole source, a folder, a database, a schema or a project holds nothing any more.
    EMPTIED = "EMPTIED"
    #: Such a part has lost most of its objects.
    SHRUNK = "SHRUNK"
    #: One object is no longer found.
    GONE = "GONE"
    #: A file has no bytes, or stops short.
    CUT_OFF = "CUT_OFF"
    #: A file or a table has no rows, and would lose a column or a label.
    NO_ROWS = "NO_ROWS"


@dataclass(frozen=True, slots=True)
class Loss:
    urn: str
    kind: LossKind
    objects: int
    since: datetime


@dataclass(frozen=True, slots=True)
class Missing:
    """What the last scan kept without having read it."""

    #: The largest of the `count` parts that it did not find.
    losses: tuple[Loss, ...] = ()
    count: int = 0
    #: From when a scan retires the oldest of them.
    until: datetime | None = None
    #: How many places it found, and could not read.
    unreadable: int = 0

    def encode(self) -> str | None:
        return None if self == Missing() else json.dumps(asdict(self), default=to_milliseconds)

    @classmethod
    def decode(cls, text: str | None) -> "Missing":
        if text is None:
            return cls()
        stored = json.loads(text)
        losses = tuple(
            Loss(each["urn"], LossKind(each["kind"]), each["objects"], to_time(each["since"]))
            for each in stored["losses"]
        )
        return cls(losses, stored["count"], to_optional_time(stored["until"]), stored["unreadable"])


@dataclass(frozen=True, slots=True)
class Source:
    id: str
    name: str
    platform: str
    state: SourceState
    #: As of its last successful scan, so that a failed one changes nothing.
    config: SourceConfig | None
    ceiling: Method | None
    scanned_at: datetime | None
    assets: int
    relationships: int
    #: What it was declared with, until a scan has succeeded with that.
    declared: SourceConfig | None = None
    #: What its first scan was asked with, until one succeeds.
    attempted: SourceConfig | None = None
    refresh: RefreshSettings = RefreshSettings()
    traits: ConnectorTraits | None = None
    watch: FileWatch = FileWatch()
    #: When a scan was last asked for or started.
    tried_at: datetime | None = None
    #: The queue of the workers that can reach it.
    queue: str = DEFAULT_QUEUE
    #: The headwater.yml that declares it. Empty if it was added by hand; None if that is unknown.
    declared_in: str | None = None
    missing: Missing = Missing()

    @property
    def billed(self) -> bool:
        """Whether it may be queried only when someone asks."""
        if self.refresh.billed is not None:
            return self.refresh.billed
        return self.traits is not None and self.traits.billed

    @property
    def next_config(self) -> SourceConfig | None:
        """The configuration that a rescan would use."""
        if self.state is SourceState.REMOVED:
            return None
        return self.declared or self.config or self.attempted


def ensure(database: Database | Transaction, name: str, platform: str) -> Source:
    """Return the source with this name, creating it if needed. A transaction keeps its lock."""
    [row] = database.write(
        f"""
        MERGE (s:Source {{name: $name}})
        ON CREATE SET s.id = $id, s.platform = $platform, s.state = 'NEW', s.revision = 0,
                      s.declaredIn = ''
        {lock("s")}
        RETURN properties(s) AS source
        """,
        name=name,
        id=secrets.token_hex(6),
        platform=platform,
    )
    return _to_source(row["source"])


def locked(tx: Transaction, source_id: str) -> Source:
    """Read a source, and lock it until the transaction ends."""
    query = f"MATCH (s:Source {{id: $id}}) {lock('s')} RETURN properties(s) AS source"
    return _to_source(tx.run(query, id=source_id)[0]["source"])


def rename(tx: Transaction, source_id: str, name: str) -> None:
    """Raises `Conflict` for a name in use. A removed source gives its name up, and keeps a note."""
    tx.run(
        """
        MATCH (s:Source {name: $name, state: 'REMOVED'})
        SET s.name = s.name + ' (removed, ' + s.id + ')'
        """,
        name=name,
    )
    if tx.run("MATCH (s:Source {name: $name}) RETURN s.id", name=name):
        raise Conflict(f"The name {name!r} belongs to another source. Choose another name.")
    tx.run("MATCH (s:Source {id: $id}) SET s.name = $name", id=source_id, name=name)


def find(database: Database, id_or_name: str) -> Source | None:
    rows = read_whole(
        database,
        _IS_WHOLE,
        "MATCH (s:Source) WHERE (s.id = $key OR s.name = $key) AND s.state <> 'INTERNAL' "
        "RETURN properties(s) AS source ORDER BY s.id = $key DESC",
        key=id_or_name,
    )
    return _to_source(rows[0]["source"]) if rows else None


def by_id(database: Database, ids: Sequence[str]) -> dict[str, Source]:
    rows = read_whole(
        database,
        _IS_WHOLE,
        "UNWIND $ids AS id MATCH (s:Source {id: id}) RETURN properties(s) AS source",
        ids=list(ids),
    )
    return {row["source"]["id"]: _to_source(row["source"]) for row in rows}


def active(database: Database) -> list[Source]:
    rows = read_whole(
        database,
        _IS_WHOLE,
        "MATCH (s:Source {state: 'ACTIVE'}) RETURN properties(s) AS source ORDER BY s.name",
    )
    return [_to_source(row["source"]) for row in rows]


def configured(database: Database) -> list[Source]:
    """List the active sources, and those that wait for a first scan to succeed."""
    rows = read_whole(
        database,
        _IS_WHOLE,
        """
        MATCH (s:Source)
        WHERE s.state = 'ACTIVE' OR (s.state = 'NEW' AND coalesce(s.declared, s.attempted) <> '')
        RETURN properties(s) AS source ORDER BY s.name
        """,
    )
    return [_to_source(row["source"]) for row in rows]


def _to_source(stored: Row) -> Source:
    refresh = RefreshSettings(**json.loads(stored.get("refresh", "{}")))
    config = SourceConfig.decode(stored.get("config"))
    return Source(
        stored["id"],
        stored["name"],
        stored["platform"],
        SourceState(stored["state"]),
        config and replace(config, billed=refresh.billed),
        Method(stored["ceiling"]) if "ceiling" in stored else None,
        to_optional_time(stored.get("scannedAt")),
        stored.get("assets", 0),
        stored.get("relationships", 0),
        SourceConfig.decode(stored.get("declared")),
        SourceConfig.decode(stored.get("attempted")),
        refresh,
        ConnectorTraits(*stored["traits"]) if "traits" in stored else None,
        FileWatch(
            stored.get("readStamp"),
            stored.get("askedStamp"),
            stored.get("changedStamp"),
            to_optional_time(stored.get("changedAt")),
            stored.get("stampSeconds", 0),
        ),
        to_optional_time(stored.get("triedAt")),
        stored.get("queue", DEFAULT_QUEUE),
        stored.get("declaredIn"),
        Missing.decode(stored.get("missing")),
    )
