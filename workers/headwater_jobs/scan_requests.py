"""Turning a request to add or scan something into a source and its configuration."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from shlex import quote
from typing import Any

from headwater_analysis.detection.pseudonyms import Pseudonyms
from headwater_analysis.detection.variables import blanked_variables
from headwater_graph.common.credentials import CannotUnseal, Credentials, Keyring, split_credentials
from headwater_graph.common.errors import Conflict, InvalidInput
from headwater_graph.model.platforms import platform_of
from headwater_graph.model.queues import DEFAULT_QUEUE, checked_queue
from headwater_graph.model.urn import MAX_URN_BYTES, is_urn
from headwater_graph.store.access import originals
from headwater_graph.store.curation.mappings import MAPPER_SOURCE
from headwater_graph.store.db.database import Database, Transaction
from headwater_graph.store.sources import refresh, sources
from headwater_graph.store.sources.sources import Source, SourceConfig, SourceState
from headwater_jobs.addresses import absolute, covers, database_urn, identity, same_login
from headwater_jobs.refresh_policy import checked_settings

REFRESH_KEYS = ("billed", "every_minutes", "watch", "queue")
_WHAT_IS_READ = ("address", "connector", "dialect", "runs_in")


@dataclass(frozen=True, slots=True)
class ScanRequest:
    #: A connection URL, or an absolute path on the worker's machine.
    target: str = field(repr=False)
    name: str | None = None
    connector: str | None = None
    dialect: str | None = None
    #: A URN or a connection URL.
    runs_in: str | None = field(default=None, repr=False)
    #: Each as `name=value`. They replace all that the source had.
    variables: list[str] | None = field(default=None, repr=False)
    sample: bool | None = None
    full: bool | None = None
    billed: bool | None = None
    #: 0 ends a schedule.
    every_minutes: int | None = None
    watch: bool | None = None
    queue: str | None = None
    #: In place of one in the target.
    password: str | None = field(default=None, repr=False)


def prepare(
    database: Database, keyring: Keyring, request: ScanRequest
) -> tuple[Source, SourceConfig]:
    """Add a source, or find the one with this name and target, and say how to scan it.

    What the request leaves out is kept from the last successful scan. Its `full` is for the
    job, and is not remembered.
    """
    name, asked = _read(database, keyring, request)
    asked = replace(asked, full=None)
    name = _name_in_use(database, request, name, asked)
    given = {key: getattr(request, key) for key in REFRESH_KEYS}
    settings = checked_settings({key: value for key, value in given.items() if value is not None})

    def work(tx: Transaction) -> tuple[Source, SourceConfig]:
        source = sources.ensure(tx, name, _platform(asked.address))
        if _is_taken(tx, source) and not _reads_as_before(asked, source):
            raise _in_use(source, "with another target")
        config = _completed(asked, source)
        refresh.request_scan(tx, source.id, config, settings)
        return source, config

    return database.transact(work)


def prepare_test(
    database: Database, keyring: Keyring, request: ScanRequest
) -> tuple[SourceConfig, str]:
    """Return the configuration and the queue that a scan would use, without adding a source."""
    name, asked = _read(database, keyring, request)
    source = sources.find(database, _name_in_use(database, request, name, asked))
    usual = source.queue if source else DEFAULT_QUEUE
    queue = usual if request.queue is None else checked_queue(request.queue)
    return _completed(asked, source), queue


def declare(
    database: Database,
    keyring: Keyring,
    request: ScanRequest,
    file: str | None = None,
    overwrite: bool = False,
) -> Source:
    """Add a source with no connection. It overwrites nothing, unless that is asked for.

    `file` names the headwater.yml that declares it, which may change its settings, and the target
    of a source of its own. What is left out then goes back to its default, but for the password
    and `billed`.
    """
    name, asked = _read(database, keyring, request)
    settings = checked_settings(
        {key: getattr(request, key) for key in ("every_minutes", "watch", "queue")}
    )
    if request.billed is not None:
        settings["billed"] = request.billed

    def work(tx: Transaction) -> str:
        source = sources.ensure(tx, name, _platform(asked.address))
        config = replace(asked, sealed_credentials=_completed(asked, source).sealed_credentials)
        if not overwrite and _is_taken(tx, source):
            if file:
                _check_file_may_change(source, config, file)
            else:
                _check_only_adds(keyring, source, config, settings)
        refresh.declare(tx, source.id, unless_scanned(keyring, config, source), settings, file)
        return source.id

    source_id = database.transact(work)
    return sources.by_id(database, [source_id])[source_id]


def read_target(target: str, password: str | None = None) -> tuple[str, Credentials]:
    """Split a target into the address that is stored, and its secrets."""
    address, credentials = split_credentials(target.strip())
    if not is_urn(address):
        address = absolute(address)
    if not password:
        return address, credentials
    if credentials.password:
        raise InvalidInput("The password is also in the target: give it once.")
    if not is_urn(identity(address)):
        raise InvalidInput("A file or a folder takes no password.")
    return address, replace(credentials, password=password)


def blanked_config(database: Database, config: SourceConfig) -> SourceConfig:
    """Blank the sensitive values in a path. The worker gets them back from a sealed original."""
    pseudonyms = Pseudonyms.of(database.keyring)
    address = originals.keep(database, pseudonyms.text(config.address), config.address)
    values = blanked_variables(filter(str.strip, config.variables or ()), pseudonyms.text)
    return replace(
        config,
        address=address,
        runs_in=config.runs_in and pseudonyms.text(config.runs_in),
        variables=config.variables
        and [f"{name}={value}" for name, value in sorted(values.items())],
    )


def checked_name(given: str | None, address: str) -> str:
    """Validate a source's name, and return it as it is stored. The default is its address."""
    name = (given or "").strip() or identity(address)
    if is_urn(name):
        name = split_credentials(name)[0]
    if len(name.encode(errors="replace")) > MAX_URN_BYTES:
        raise InvalidInput(f"A source's name may be at most {MAX_URN_BYTES} bytes long.")
    if name == MAPPER_SOURCE:
        raise InvalidInput(f"The name {name!r} is Headwater's own: choose another.")
    return name


def unless_scanned(keyring: Keyring, config: SourceConfig, source: Source) -> SourceConfig | None:
    """Return the configuration, or None if the source's last scan already used it."""
    with suppress(CannotUnseal):
        if source.config and _opened(keyring, config) == _opened(keyring, source.config):
            return None
    return config


def _read(database: Database, keyring: Keyring, request: ScanRequest) -> tuple[str, SourceConfig]:
    """The source's name, and what the request itself says."""
    if request.full and request.sample is False:
        raise InvalidInput("A full scan looks at values, so sampling cannot be off for it.")
    address, credentials = read_target(request.target, request.password)
    config = SourceConfig(
        address,
        keyring.seal(credentials) if credentials else None,
        request.connector or None,
        request.dialect,
        str(database_urn(request.runs_in)) if request.runs_in else None,
        request.sample,
        full=request.full or None,
        variables=request.variables,
    )
    config = blanked_config(database, config)
    return checked_name(request.name, config.address), config


def _name_in_use(database: Database, request: ScanRequest, name: str, asked: SourceConfig) -> str:
    """A request with no name means the one source that already reads its target in that way."""
    if request.name:
        return name
    known = sources.configured(database)
    alike = [
        source.name
        for source in known
        if (config := source.next_config)
        and source.queue == (request.queue or DEFAULT_QUEUE)
        and all(getattr(asked, key) in (None, getattr(config, key)) for key in _WHAT_IS_READ)
    ]
    return alike[0] if len(alike) == 1 and all(each.name != name for each in known) else name


def _completed(asked: SourceConfig, source: Source | None) -> SourceConfig:
    earlier = (source.declared or source.config) if source else None
    if earlier is None:
        return asked
    kept = earlier if covers(asked.address, earlier.address) else asked
    stored = earlier.sealed_credentials if same_login(asked.address, earlier.address) else None
    given = {key: value for key, value in asdict(asked).items() if value is not None}
    return replace(replace(kept, sealed_credentials=stored), **given)


def _is_taken(tx: Transaction, source: Source) -> bool:
    """A first scan that failed holds no name, so that a mistyped target can be given again."""
    if source.state is SourceState.ACTIVE or source.declared:
        return True
    return source.state is SourceState.NEW and source.id in refresh.activity(tx).busy


def _reads_as_before(config: SourceConfig, source: Source) -> bool:
    earlier = source.next_config
    return earlier is not None and covers(config.address, earlier.address)


def _check_file_may_change(source: Source, config: SourceConfig, file: str) -> None:
    if source.declared_in not in (None, file) and not _reads_as_before(config, source):
        origin = f"declared in {source.declared_in}" if source.declared_in else "added by hand"
        raise Conflict(
            f"The name {source.name!r} belongs to a source with another target, which was "
            f"{origin}. Choose another name, or replace it with `headwater apply --replace`."
        )


def _check_only_adds(
    keyring: Keyring, source: Source, config: SourceConfig, settings: Mapping[str, Any]
) -> None:
    earlier = source.next_config
    if earlier is None or not covers(config.address, earlier.address):
        raise _in_use(source, "with another target")
    queue = None if source.queue == DEFAULT_QUEUE else source.queue
    stored = asdict(source.refresh) | {"queue": queue}
    overwritten = [stored[key] not in (None, value) for key, value in settings.items()]
    with suppress(CannotUnseal):
        before, now = _opened(keyring, earlier), _opened(keyring, config)
        overwritten += [before[key] not in (None, value) for key, value in now.items()]
    if any(overwritten):
        raise _in_use(source, "with other settings")


def _in_use(source: Source, how: str) -> Conflict:
    return Conflict(
        f"The name {source.name!r} belongs to a source {how}. Choose another name, or edit that "
        f"source: in its settings, or with `headwater sources edit {quote(source.name)}`."
    )


def _opened(keyring: Keyring, config: SourceConfig) -> dict[str, object]:
    """Its fields in a form that can be compared: one password is sealed differently each time."""
    credentials = keyring.as_written(config.sealed_credentials) or None
    return asdict(config) | {"sealed_credentials": credentials, "billed": None}


def _platform(address: str) -> str:
    return platform_of(address.partition("://")[0]).scheme if is_urn(address) else "unknown"
