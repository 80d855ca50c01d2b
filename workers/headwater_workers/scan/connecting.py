"""Which connector reads a source, and making one with the source's credentials."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from headwater_connectors.folders import SqlFileConnector, changed_since, folder_reader
from headwater_connectors.kit.addresses import local_path
from headwater_connectors.kit.base import Connector, ScanError, Target
from headwater_connectors.pipelines.dbt import DbtConnector
from headwater_connectors.pipelines.sql_files import SqlFilesConnector
from headwater_connectors.registry import connector_for
from headwater_connectors.storage.files import FilesConnector
from headwater_graph.common.credentials import Keyring, with_parameters
from headwater_graph.model.urn import Urn
from headwater_graph.store import jobs
from headwater_graph.store.db.database import Database
from headwater_graph.store.facts import observations, units
from headwater_graph.store.jobs import JobKind, JobState
from headwater_graph.store.sources.sources import Source, SourceConfig
from headwater_workers.job_run import JobRun
from headwater_workers.scan.inbox import inbox_for
from headwater_workers.scan.real_names import real_address, real_patterns

_PLAIN = (FilesConnector.platform, SqlFilesConnector.platform, DbtConnector.platform)
_BI_TOOLS = ("tableau", "powerbi")


def open_connector(
    run: JobRun, keyring: Keyring, config: SourceConfig, source: Source
) -> Connector:
    if inbox := inbox_for(config.address):
        return inbox(run.database, keyring, source.id)
    credentials = keyring.unseal(config.sealed_credentials)
    password = credentials.actual_password()
    for secret in (password, *(each.partition("=")[2] for each in credentials.parameters)):
        if secret:
            run.hide(secret)
    address = real_address(run.database, config.address)
    target = Target(
        with_parameters(address, credentials.parameters),
        password,
        config.dialect,
        Urn.parse(config.runs_in) if config.runs_in else None,
        observations.watermark(run.database, source.id, config),
        label_patterns=tuple(real_patterns(run.database)),
    )
    last = last_used(config, source)
    plain_at = _plain_at(run.database, source, address) if last else None
    return connector_kind(address, config.connector, last, plain_at)(target)


def _plain_at(database: Database, source: Source, address: str) -> float | None:
    """When the source's last scan began, if it read local files and no log or BI file."""
    was_chosen = source.config and source.config.connector
    if was_chosen or source.platform not in _PLAIN or not local_path(address):
        return None
    if any(units.keys_starting(database, source.id, f"asset {tool}:") for tool in _BI_TOOLS):
        return None
    done = jobs.newest(database, source_id=source.id, state=JobState.SUCCEEDED, limit=20)
    began = next((job.started_at for job in done if job.kind is JobKind.SCAN), None)
    return began.timestamp() if began else None


def last_used(config: SourceConfig, source: Source) -> str | None:
    """Return the name of the connector that last read this address for the source."""
    return source.platform if source.config and source.config.address == config.address else None


def connector_kind(
    address: str, chosen: str | None, last: str | None, plain_at: float | None = None
) -> type[Connector]:
    """Choose the connector for an address. `last` is the platform of its last scan.

    What has not changed since `plain_at` is not opened to learn whose it is.
    """
    path = local_path(address)
    if path and os.path.isdir(path):  # noqa: PTH112
        return folder_reader(path, chosen, last, plain_at)
    is_unchanged = path and plain_at and not changed_since(path, plain_at)
    kind = _single_kind(address, chosen or (last if is_unchanged else None), last)
    return SqlFileConnector if kind is SqlFilesConnector and not chosen else kind


def _single_kind(address: str, chosen: str | None, last: str | None) -> type[Connector]:
    path = local_path(address)
    if chosen or last is None:
        return connector_for(address, chosen)
    try:
        found = connector_for(address)
    except ScanError:
        # A file that is empty or missing looks like nothing, and its own connector says why.
        return connector_for(address, last)
    if found.platform != last and path and path.is_file():
        # A tool's file that is cut off looks like mere data, which would retire all that it held.
        with suppress(ScanError):
            earlier = connector_for(address, last)
            return earlier if earlier.priority > found.priority else found
    return found


@contextmanager
def suggesting_other_connector(config: SourceConfig, connector: Connector) -> Iterator[None]:
    """Add to a scan's error that another connector fits the file, which may have been replaced."""
    try:
        yield
    except ScanError as error:
        other = None
        if not config.connector and os.path.isfile(local_path(config.address) or ""):  # noqa: PTH113
            with suppress(ScanError):
                other = connector_for(config.address).platform
        if other in (None, connector.platform):
            raise
        raise ScanError(
            f"{error} If it was replaced on purpose, scan it with `--connector {other}`."
        ) from None
