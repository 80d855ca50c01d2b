"""The connection to Neo4j: transactions with a time limit, retries, and our own errors."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any, Protocol, TypeVar

import neo4j
from neo4j import exceptions

from graph_schema.errors import HeadwaterError, TimedOut, Unavailable
from graph_schema.settings import StoreSettings

Row = dict[str, Any]
T = TypeVar("T")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_QUERY_SECONDS = 300.0
#: Raised when another transaction deletes a node between our finding it and our using it.
_DELETED_MEANWHILE = "Neo.ClientError.Statement.EntityNotFound"
_TRIES_AFTER_DELETION = 5
_TRIES_FOR_STEADY_READ = 5


class StoreRefused(HeadwaterError):
    """Trying again will not help."""

    code = "STORE_REFUSED"


class Runner(Protocol):
    """The database or an open transaction, for reads that serve in both."""

    def read(self, query: str, /, **parameters: Any) -> list[Row]: ...


class Transaction:
    def __init__(self, inner: neo4j.ManagedTransaction) -> None:
        self._inner = inner
        #: What the work adds to its entry in the audit log, such as the id of its case.
        self.about: Row = {}

    def run(self, query: str, /, **parameters: Any) -> list[Row]:
        result = self._inner.run(query, parameters)
        keys = result.keys()
        return [dict(zip(keys, record, strict=True)) for record in result]

    read = write = run


@dataclass(frozen=True, slots=True)
class Database:
    driver: neo4j.Driver
    name: str
    #: On the monotonic clock: no query runs past it.
    deadline: float | None = None
    #: Runs each write, within its transaction.
    around_write: Callable[[Transaction, Callable[[Transaction], Any]], Any] | None = None

    @classmethod
    def connect(cls, settings: StoreSettings, *, patience: float = 60) -> "Database":
        """`patience` is how many seconds to go on trying while Neo4j is away or deadlocked."""
        try:
            driver = neo4j.GraphDatabase.driver(
                settings.neo4j_url,
                auth=(settings.neo4j_user, settings.neo4j_password.get_secret_value()),
                max_transaction_retry_time=patience,
                initial_retry_delay=0.1,
                connection_timeout=5,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError):
            raise StoreRefused(
                "HEADWATER_NEO4J_URL must look like bolt://host:7687, with no account in it."
            ) from None
        return cls(driver, settings.neo4j_database)

    def close(self) -> None:
        self.driver.close()

    def within(self, seconds: float) -> "Database":
        return replace(self, deadline=time.monotonic() + seconds)

    def read(self, query: str, /, **parameters: Any) -> list[Row]:
        return self._repeat(lambda tx: tx.run(query, **parameters), write=False)

    def read_steady(self, query: str, /, **parameters: Any) -> list[Row]:
        """For nodes that others keep writing: it reads until two readings agree.

        A read takes no lock, and in the middle of a commit finds a node with properties missing.
        """
        rows = self.read(query, **parameters)
        for _ in range(_TRIES_FOR_STEADY_READ):
            earlier, rows = rows, self.read(query, **parameters)
            if rows == earlier:
                break
        return rows

    def write(self, query: str, /, **parameters: Any) -> list[Row]:
        return self.transact(lambda tx: tx.run(query, **parameters))

    def transact(self, work: Callable[[Transaction], T]) -> T:
        """`work` may run more than once."""
        around = self.around_write
        return self._repeat((lambda tx: around(tx, work)) if around else work, write=True)

    def _repeat(self, work: Callable[[Transaction], T], *, write: bool) -> T:
        for _ in range(_TRIES_AFTER_DELETION):
            try:
                return self._execute(work, write=write)
            except exceptions.ClientError as error:
                if error.code != _DELETED_MEANWHILE:
                    raise
        return self._execute(work, write=write)

    def _execute(self, work: Callable[[Transaction], T], *, write: bool) -> T:
        seconds = _QUERY_SECONDS if self.deadline is None else self.deadline - time.monotonic()
        if seconds < 0.001:
            raise TimedOut("The request ran out of time.")

        @neo4j.unit_of_work(timeout=seconds)
        def unit(inner: neo4j.ManagedTransaction) -> T:
            return work(Transaction(inner))

        try:
            with self.driver.session(database=self.name, fetch_size=-1) as session:
                return session.execute_write(unit) if write else session.execute_read(unit)
        except exceptions.AuthError:
            raise StoreRefused(
                "Neo4j refused the account: check HEADWATER_NEO4J_USER and _PASSWORD."
            ) from None
        except (
            exceptions.ServiceUnavailable,
            exceptions.SessionExpired,
            exceptions.TransientError,
        ) as error:
            raise Unavailable("Neo4j cannot be reached right now.") from error
        except exceptions.ClientError as error:
            if "TimedOut" in (error.code or "") or "LockClientStopped" in (error.code or ""):
                raise TimedOut("Neo4j did not answer within the time limit.") from error
            raise


def lock(variable: str) -> str:
    """Cypher that takes a node's write lock, so that what is read after it stays true."""
    return f"SET {variable}._lock = true REMOVE {variable}._lock"


def to_time(milliseconds: int) -> datetime:
    """Times are stored as Neo4j's `timestamp()`, so that one clock serves every machine."""
    return _EPOCH + timedelta(milliseconds=milliseconds)


def to_optional_time(milliseconds: int | None) -> datetime | None:
    return None if milliseconds is None else to_time(milliseconds)


def to_milliseconds(moment: datetime) -> int:
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return (aware - _EPOCH) // timedelta(milliseconds=1)
