"""Turning a request to scan something into a source and its configuration."""

import posixpath
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from urllib.parse import parse_qsl

from graph_schema.credentials import Keyring, scrub, split_credentials
from graph_schema.errors import HeadwaterError, InvalidInput
from graph_schema.platforms import platform_of
from graph_schema.queues import DEFAULT_QUEUE, checked_queue
from graph_schema.store import refresh, sources
from graph_schema.store.database import Database
from graph_schema.store.mappings import MAPPER_SOURCE
from graph_schema.store.sources import Source, SourceConfig
from graph_schema.urn import MAX_URN_BYTES, Urn, is_urn
from jobs.refresh_policy import checked

_DATABASE_FILES = {".duckdb": "duckdb", ".ddb": "duckdb", ".sqlite": "sqlite", ".sqlite3": "sqlite"}


@dataclass(frozen=True, slots=True)
class ScanRequest:
    #: A connection URL, or an absolute path on the worker's machine.
    target: str = field(repr=False)
    name: str | None = None
    connector: str | None = None
    dialect: str | None = None
    #: A URN or a connection URL.
    runs_in: str | None = field(default=None, repr=False)
    sample: bool | None = None
    billed: bool | None = None
    #: 0 ends a schedule.
    every_minutes: int | None = None
    watch: bool | None = None
    queue: str | None = None


def prepare(
    database: Database, keyring: Keyring, request: ScanRequest
) -> tuple[Source, SourceConfig]:
    """What the request leaves out is kept from the last successful scan of the same target."""
    name, asked = _read(keyring, request)
    given = {key: getattr(request, key) for key in ("billed", "every_minutes", "watch", "queue")}
    settings = checked({key: value for key, value in given.items() if value is not None})
    source = sources.ensure(database, name, _platform(asked.address))
    config = _completed(asked, source)
    refresh.request_scan(database, source.id, config, settings)
    return source, config


def prepare_test(
    database: Database, keyring: Keyring, request: ScanRequest
) -> tuple[SourceConfig, str]:
    """What a scan would use, and its queue. Nothing is stored."""
    name, asked = _read(keyring, request)
    source = sources.find(database, name)
    usual = source.queue if source else DEFAULT_QUEUE
    queue = usual if request.queue is None else checked_queue(request.queue)
    return _completed(asked, source), queue


def declare(database: Database, keyring: Keyring, request: ScanRequest) -> Source:
    """Add or change a source with no connection. It keeps only its password and `billed`."""
    name, asked = _read(keyring, request)
    settings = checked({key: getattr(request, key) for key in ("every_minutes", "watch", "queue")})
    if request.billed is not None:
        settings["billed"] = request.billed
    source = sources.ensure(database, name, _platform(asked.address))
    config = replace(asked, sealed_credentials=_completed(asked, source).sealed_credentials)
    is_news = not _same(keyring, config, source.config)
    refresh.declare(database, source.id, config if is_news else None, settings)
    return sources.by_id(database, [source.id])[source.id]


def _read(keyring: Keyring, request: ScanRequest) -> tuple[str, SourceConfig]:
    """The source's name, and what the request itself says."""
    address, credentials = split_credentials(request.target.strip())
    if not is_urn(address):
        address = _absolute(address)
    name = (request.name or "").strip() or _identity(address)
    if is_urn(name):
        name = split_credentials(name)[0]
    if len(name.encode(errors="replace")) > MAX_URN_BYTES:
        raise InvalidInput(f"A source's name may be at most {MAX_URN_BYTES} bytes long.")
    if name == MAPPER_SOURCE:
        raise InvalidInput(f"The name {name!r} is Headwater's own: choose another.")
    return name, SourceConfig(
        address,
        keyring.seal(credentials) if credentials else None,
        request.connector or None,
        request.dialect,
        str(database_urn(request.runs_in)) if request.runs_in else None,
        request.sample,
    )


def _completed(asked: SourceConfig, source: Source | None) -> SourceConfig:
    earlier = (source.declared or source.config) if source else None
    if earlier is None or _identity(earlier.address) != _identity(asked.address):
        return asked
    return replace(earlier, **{k: v for k, v in asdict(asked).items() if v is not None})


def _same(keyring: Keyring, config: SourceConfig, other: SourceConfig | None) -> bool:
    def opened(each: SourceConfig) -> object:
        plain = replace(each, sealed_credentials=None, billed=None)
        return plain, keyring.as_written(each.sealed_credentials)

    try:
        return other is not None and opened(config) == opened(other)
    except HeadwaterError:  # Sealed under another key.
        return False


def _platform(address: str) -> str:
    return platform_of(address.partition("://")[0]).scheme if is_urn(address) else "unknown"


def database_urn(text: str) -> Urn:
    """The database or schema that a URN, a connection URL or a database file's path names."""
    address = split_credentials(text.strip())[0]
    if not is_urn(address):
        scheme = _DATABASE_FILES.get(Path(address).suffix.lower())
        if scheme is None or not address.startswith("/"):
            raise InvalidInput(
                "The database that SQL runs in is named by a URN or a connection URL, such as "
                "postgres://db.example.com/shop or duckdb:///data/shop.duckdb."
            )
        return Urn.of_database_file(scheme, Path(address))
    scheme, _, rest = address.partition("://")
    place, _, query = rest.partition("?")
    if platform_of(scheme).on_disk and place.startswith("/"):
        return Urn.of_database_file(scheme, Path("/" + place.lstrip("/")))
    urn = _with_parameters(Urn.parse(f"{scheme}://{place}"), query)
    depth = urn.rules.table_depth
    if urn.rules.dialect is None or urn.column or (depth and len(urn.segments) >= depth):
        raise InvalidInput(f"{urn} is not a database or a schema.")
    if urn.platform == "postgres" and not urn.segments:
        raise InvalidInput(f"{urn} names no database: add it, as in {urn}/shop.")
    return urn


def _with_parameters(urn: Urn, query: str) -> Urn:
    """libpq lets a URL's parameters name the host, the port and the database."""
    given = dict(parse_qsl(query))
    host = given.get("host", urn.host)
    port = given.get("port", urn.authority.removeprefix(urn.host).lstrip(":"))
    segments = (given["dbname"],) if "dbname" in given else urn.segments
    if urn.rules.on_disk:
        return urn
    return Urn.of(urn.platform, f"{'' if host.startswith('/') else host}:{port}", *segments)


def _absolute(path: str) -> str:
    if scrub(path) != path or not path.startswith("/"):
        raise InvalidInput(
            "A target is a connection URL, such as postgresql://user@host/database, or the "
            "absolute path of a file or a folder."
        )
    return "/" + posixpath.normpath(path).lstrip("/")


def _identity(address: str) -> str:
    """The same for every spelling of one target."""
    if not is_urn(address):
        return address
    scheme, _, rest = address.partition("://")
    place, _, query = rest.partition("?")
    if platform_of(scheme).on_disk:
        return _absolute(place) if place.startswith("/") else address
    user, at, _ = place.partition("/")[0].rpartition("@")
    urn = _with_parameters(Urn.parse(f"{scheme}://{place}"), query)
    return str(urn).replace("://", f"://{user}{at}", 1)
