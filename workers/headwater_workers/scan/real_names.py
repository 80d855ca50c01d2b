"""What a blanked name stands for, where a worker must use it at the source.

A pseudonym cannot be undone. An address and a pattern have sealed originals. For an asset, the
source is asked for its names, and each is blanked to compare.
"""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import replace

from headwater_analysis.detection.pseudonyms import Pseudonyms, is_blanked
from headwater_connectors.kit.base import Connector
from headwater_connectors.kit.relational.server_connector import ServerConnector
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.storage.files import FilesConnector
from headwater_graph.common.credentials import CannotUnseal
from headwater_graph.model.profiles import LabelPattern
from headwater_graph.model.records import AssetRecord, Record, Unread
from headwater_graph.model.urn import Urn
from headwater_graph.store.access import originals
from headwater_graph.store.curation import labels
from headwater_graph.store.db.database import Database


def real_address(database: Database, address: str) -> str:
    """Return a source's address as it was given, where the stored one is blanked."""
    return originals.of(database, address) if is_blanked(address) else address


def real_patterns(
    database: Database, warn: Callable[[list[str]], None] = lambda _: None
) -> list[LabelPattern]:
    """Return the label patterns as they were given, except any whose original is lost."""

    def real(text: str | None) -> str | None:
        return originals.of(database, text) if text and is_blanked(text) else text

    found = []
    for each in labels.patterns(database):
        try:
            found.append(
                replace(each, values=real(each.values), column_name=real(each.column_name))
            )
        except CannotUnseal as error:
            warn([f"The pattern of {each.label} is left out. {error}"])
    return found


def real_files(
    connector: FilesConnector, stored: Iterable[Urn], names: Pseudonyms
) -> dict[Urn, Urn]:
    """Find the real URN of each file, folder or sheet. One that is gone keeps its stored URN."""
    real = {urn: urn for urn in stored}
    if not any(map(is_blanked, real)):
        return real
    listed = {names.urn(urn): urn for urn in connector.listed()}
    for urn in real:
        if urn in listed:
            real[urn] = listed[urn]
        elif urn.parent in listed:
            real[urn] = listed[urn.parent].child(urn.name)
    return real


def real_tables(
    connector: Connector, stored: set[Urn], names: Pseudonyms
) -> tuple[dict[Urn, AssetRecord], list[Unread]]:
    """Read the catalog until these tables are found. Also returns what it could not read."""
    found, unread = {}, []
    with closing(catalog_records(connector)) as records:
        for record in records:
            if isinstance(record, AssetRecord) and (urn := names.urn(record.urn)) in stored:
                found[urn] = record
            elif isinstance(record, Unread):
                unread.append(replace(record, urn=names.urn(record.urn)))
            if len(found) == len(stored):
                break
    return found, unread


def real_column(
    connector: Connector, table: AssetRecord, column: str, names: Pseudonyms
) -> tuple[AssetRecord, str]:
    """Return a stored table and one of its columns under the names that the source knows."""
    if not is_blanked((table.urn, table.columns)):
        return table, column
    if isinstance(connector, FilesConnector):
        return replace(table, urn=real_files(connector, [table.urn], names)[table.urn]), column
    real = real_tables(connector, {table.urn}, names)[0].get(table.urn, table)
    return real, real_column_names(real, names).get(column, column)


def real_column_names(table: AssetRecord, names: Pseudonyms) -> dict[str, str]:
    """Map each column's stored name to its real one."""
    return {names.name(column.name): column.name for column in table.columns or ()}


def catalog_records(connector: Connector) -> Generator[Record, None, None]:
    """Scan without a server's query history, which is slow, and on a warehouse billed."""
    if isinstance(connector, ServerConnector):
        connector.driver.require(connector.engine)
        with connector.connect(ConnectorSettings()) as session:
            yield from session.catalog()
    else:
        yield from connector.scan()
