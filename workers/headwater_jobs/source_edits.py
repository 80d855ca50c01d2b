"""Changing a source in place, with no connection to it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from headwater_graph.common.credentials import CannotUnseal, Credentials, Keyring
from headwater_graph.common.errors import InvalidInput, NotFound
from headwater_graph.store.db.database import Database, Transaction
from headwater_graph.store.sources import inbox, refresh, sources
from headwater_graph.store.sources.sources import Source, SourceConfig
from headwater_jobs.addresses import database_urn, identity, same_login
from headwater_jobs.refresh_policy import checked_settings
from headwater_jobs.scan_requests import (
    REFRESH_KEYS,
    blanked_config,
    checked_name,
    read_target,
    unless_scanned,
)


def edit(database: Database, keyring: Keyring, source_id: str, changes: Mapping[str, Any]) -> None:
    """Apply all the changes, or none. Their keys are `ScanRequest`'s, and None is the default."""
    settings = checked_settings({key: changes[key] for key in REFRESH_KEYS if key in changes})

    def work(tx: Transaction) -> None:
        source = sources.locked(tx, source_id)
        if changes.keys() - settings.keys():
            _edit_connection(database, tx, keyring, source, changes)
        refresh.change_settings(tx, source_id, settings)

    database.transact(work)


def _edit_connection(
    database: Database,
    tx: Transaction,
    keyring: Keyring,
    source: Source,
    changes: Mapping[str, Any],
) -> None:
    earlier = source.next_config
    if earlier is None:
        raise NotFound(f"The source {source.name!r} has been removed.")
    if earlier.address == inbox.address_of(source.platform):
        raise InvalidInput(
            f"The source {source.name!r} holds what is sent to it under that name, so its name "
            "and connection cannot be changed."
        )
    config = blanked_config(database, _edited(keyring, earlier, changes))
    if config != earlier:
        refresh.reconfigure(tx, source.id, unless_scanned(keyring, config, source))
    # A source that is named after its target goes on being so.
    usual = None if source.name == identity(earlier.address) else source.name
    name = checked_name(changes.get("name", usual), config.address)
    if name != source.name:
        sources.rename(tx, source.id, name)


def _edited(keyring: Keyring, earlier: SourceConfig, changes: Mapping[str, Any]) -> SourceConfig:
    target = changes.get("target", earlier.address)
    if not target:
        raise InvalidInput("A source needs a target: a connection URL, or a path.")
    address, given = read_target(target, changes.get("password"))
    fields = {
        key: changes[key] or None for key in ("connector", "dialect", "variables") if key in changes
    }
    if "runs_in" in changes:
        fields["runs_in"] = str(database_urn(changes["runs_in"])) if changes["runs_in"] else None
    if "sample" in changes:
        fields["sample"] = changes["sample"]
    if "full" in changes:
        fields["full"] = changes["full"] or None
    sealed = _credentials(keyring, earlier, address, given, "password" in changes)
    return replace(earlier, address=address, sealed_credentials=sealed, **fields)


def _credentials(
    keyring: Keyring, earlier: SourceConfig, address: str, given: Credentials, sets_password: bool
) -> str | None:
    """The sealed secrets after an edit. Stored ones never go to another server or account."""
    stays = same_login(address, earlier.address)
    if not given and not sets_password:
        if earlier.sealed_credentials and not stays and not identity(address).startswith("/"):
            raise InvalidInput(
                "The stored password is not sent to another server or account. Give the password "
                "with the new target, or say that it has none."
            )
        return earlier.sealed_credentials if stays else None
    stored = Credentials()
    with suppress(CannotUnseal):
        stored = keyring.as_written(earlier.sealed_credentials if stays else None)
    password = given.password if sets_password else given.password or stored.password
    merged = Credentials(password, given.parameters or stored.parameters)
    return keyring.seal(merged) if merged else None
