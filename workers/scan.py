"""A scan: read the platform to its end, then write what changed and commit it at once."""

from collections.abc import Mapping
from contextlib import closing

from connectors.addresses import local_path
from connectors.base import Connector
from graph_schema.credentials import Keyring
from graph_schema.records import (
    AssetRecord,
    Estimate,
    Notice,
    Observed,
    SameAs,
    Unread,
    Watermark,
    Withdrawn,
)
from graph_schema.store import aliases, units
from graph_schema.store.database import Transaction
from graph_schema.store.sources import SourceConfig
from graph_schema.store.units import UnitSummary
from graph_schema.store.writer import ScanResult, SourceWriter
from graph_schema.urn import Urn
from graph_schema.vocabulary import ClaimStrength
from workers import symlinks
from workers.connecting import saying_what_it_became
from workers.inbox import Inbox
from workers.job_run import JobRun
from workers.resolve.resolver import Resolver
from workers.sampling import make_detector, profile_assets
from workers.settle import writing
from workers.spool import Spool


def scan(
    run: JobRun, keyring: Keyring, source_id: str, config: SourceConfig, connector: Connector
) -> set[str]:
    """Returns the other sources that must now be resolved again."""
    with closing(Spool(keyring)) as spool:
        # Reading takes no lock, so a slow platform holds up nobody else.
        with saying_what_it_became(config, connector):
            unread, tables = _read(run, connector, spool)
        billed = connector.billed if config.billed is None else config.billed
        sample = not billed if config.sample is None else config.sample
        earlier = units.keys_starting(run.database, source_id, "profile ") if tables else ()
        detector = make_detector(run, keyring)
        kept = profile_assets(run, connector, detector, spool, tables, sample, earlier)
        renamed = symlinks.wanted_aliases(run.database, spool.same_names)
        inbox = connector if isinstance(connector, Inbox) else None

        def along(tx: Transaction) -> None:
            symlinks.bind(tx, source_id, renamed)
            if inbox:
                inbox.mark_read(tx)

        with writing(run, source_id, connector.ceiling) as writer:
            writer.rules = symlinks.extended(writer.rules, renamed)
            stored = {unit.key: unit for unit in units.summaries(run.database, source_id)}
            if (inbox and inbox.adds) or _is_all_unread(config, unread):
                kept |= {k for k, u in stored.items() if not (u.observed or spool.replaces(k))}
            held = _write(run, writer, spool, stored, unread, kept)
            read_again = [k for k, u in stored.items() if u.last_read and k in spool.digests]
            seen = dict(spool.observed.sightings(stored))
            totals = writer.commit(
                ScanResult(
                    config,
                    connector.platform,
                    held,
                    read_again,
                    len(unread),
                    seen,
                    spool.watermark,
                    along,
                )
            )
            run.counts |= {"assets": totals.assets, "relationships": totals.relationships}
            run.record_findings()
    return writer.disturbed | (aliases.sources_behind(run.database) if renamed else set())


def remove_source(run: JobRun, source_id: str) -> set[str]:
    with writing(run, source_id) as writer:
        keys = [unit.key for unit in units.summaries(run.database, source_id)]
        run.begin("Retiring", len(keys))
        Resolver(writer, run.advance).retire(keys)
        writer.commit(remove_source=True)
        run.counts["retired"] = len(keys)
    renamed = symlinks.unbind(run.database, source_id)
    return writer.disturbed | (aliases.sources_behind(run.database) if renamed else set())


def _read(run: JobRun, connector: Connector, spool: Spool) -> tuple[set[Urn], list[AssetRecord]]:
    """Returns what could not be read, and the tables and files that can be sampled."""
    run.begin("Reading")
    unread, tables = set(), []
    records = connector.scan()
    try:
        for record in records:
            if isinstance(record, Estimate):
                run.expect(record.records)
            elif isinstance(record, Notice | Unread):
                run.warn([record.message])
                if isinstance(record, Unread):
                    unread.add(record.urn)
            elif isinstance(record, Watermark):
                spool.watermark = record.position
            elif isinstance(record, SameAs):
                spool.same_names.add(record)
            elif isinstance(record, Observed):
                spool.observed.add(record)
                run.advance()
            elif isinstance(record, Withdrawn):
                spool.observed.withdraw(record.observed)
            else:
                spool.add(record)
                run.advance()
            if (
                isinstance(record, AssetRecord)
                and record.columns
                and record.strength is ClaimStrength.LIVE
            ):
                tables.append(record)
    finally:
        # A cancelled scan lets go of its connection now, not when it is collected.
        getattr(records, "close", lambda: None)()
    return unread, tables


def _write(
    run: JobRun,
    writer: SourceWriter,
    spool: Spool,
    stored: Mapping[str, UnitSummary],
    unread: set[Urn],
    kept: set[str],
) -> list[str]:
    """Returns the keys of the units that are kept although they could not be read."""
    absent = [
        unit for key, unit in stored.items() if key not in spool.digests and not unit.observed
    ]
    held = {unit.key for unit in absent if unread and _lies_under(Urn.parse(unit.subject), unread)}
    held |= kept
    gone = [unit.key for unit in absent if unit.key not in held] + spool.observed.gone(stored)
    changed = spool.changed_keys(stored)
    observed = spool.observed.changed(stored)
    run.begin("Writing", len(gone) + len(changed) + len(observed))
    resolver = Resolver(writer, run.advance)
    resolver.retire(gone)
    resolver.follow_aliases()
    resolver.stage_new(spool.records(changed))
    resolver.renew(unit for unit in stored.values() if unit.observed)
    resolver.stage_observed(observed)
    resolver.converge()
    current = (
        units.with_warnings(run.database, writer.source_id)
        if writer.has_staged
        else stored.values()
    )
    warned = (unit for unit in current if unit.warnings)
    reported = (unit for unit in warned if not unit.observed or unit.key in spool.observed)
    run.warn(warning for unit in sorted(reported, key=lambda u: u.key) for warning in unit.warnings)
    run.warn(resolver.warnings)
    run.counts |= {
        "records": len(spool.digests) + len(spool.observed),
        "changed": len(changed) + len(observed),
        "retired": len(gone),
        "unread": len(unread),
    }
    return sorted(held)


def _is_all_unread(config: SourceConfig, unread: set[Urn]) -> bool:
    path = local_path(config.address) if unread else None
    return path is not None and Urn.of_file(path) in unread


def _lies_under(subject: Urn, places: set[Urn]) -> bool:
    place: Urn | None = subject
    while place is not None and place not in places:
        place = place.parent
    return place is not None
