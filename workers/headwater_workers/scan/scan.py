"""A scan: read the platform to its end, then write what changed and commit it at once."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache

from headwater_analysis.sql.unset import unset_summary
from headwater_connectors.kit.addresses import local_path
from headwater_connectors.kit.base import Connector
from headwater_graph.common.credentials import Keyring
from headwater_graph.model.records import (
    AssetRecord,
    Estimate,
    Notice,
    Observed,
    ProfileRecord,
    SameAs,
    ScriptRecord,
    Unread,
    Watermark,
    Withdrawn,
)
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind, ClaimStrength
from headwater_graph.store.curation import aliases, labels
from headwater_graph.store.db.database import Transaction
from headwater_graph.store.facts import units
from headwater_graph.store.facts.units import UnitSummary
from headwater_graph.store.facts.writer import ScanResult, SourceWriter
from headwater_graph.store.sources.sources import Source, SourceConfig
from headwater_jobs.refresh_policy import asks_for_full
from headwater_workers.job_run import JobRun
from headwater_workers.resolve import record_codec
from headwater_workers.resolve.blanking import with_blanked_urns
from headwater_workers.resolve.resolver import Resolver, names_tag
from headwater_workers.scan import aliases as symlinks
from headwater_workers.scan.connecting import suggesting_other_connector
from headwater_workers.scan.dependants import writing
from headwater_workers.scan.examining import ScanExamining
from headwater_workers.scan.inbox import Inbox
from headwater_workers.scan.losses.difference import Difference, file_of, upwards
from headwater_workers.scan.losses.keeping import LossPolicy
from headwater_workers.scan.named_values import NamedValues
from headwater_workers.scan.real_names import real_address
from headwater_workers.scan.sampling import make_detector, profile_assets
from headwater_workers.scan.spool import Spool


def scan(
    run: JobRun, keyring: Keyring, source: Source, config: SourceConfig, connector: Connector
) -> set[str]:
    """Scan a source and commit it. Returns the other sources that must now be resolved again."""
    with closing(Spool(keyring, names_tag(labels.patterns(run.database)))) as spool:
        loss_policy = LossPolicy(run, keyring, source, config, connector)
        address = real_address(run.database, config.address)
        billed = connector.billed if config.billed is None else config.billed
        asked_full = asks_for_full(run.job)
        sample = asked_full or (not billed if config.sample is None else config.sample)
        full = asked_full or (sample and bool(config.full))
        label_rules = labels.current_rules(run.database, sampling=sample)
        detector = make_detector(run, keyring)
        named = NamedValues(spool.pseudonyms)
        variables = config.variables or []
        examining = ScanExamining(run, keyring, detector, label_rules, spool, named, variables)
        connector.examining = examining if sample else None
        # Reading takes no lock, so a slow platform holds up nobody else.
        with suggesting_other_connector(replace(config, address=address), connector):
            unread, tables = _read(run, connector, spool, named, examining, variables)
        earlier = units.keys_starting(run.database, source.id, "profile ") if tables else ()
        kept = profile_assets(run, connector, detector, spool, tables, sample, earlier, full)
        inbox = connector if isinstance(connector, Inbox) else None
        path = local_path(address)
        root = spool.pseudonyms.urn(Urn.of_file(path)) if path else None

        with writing(run, source.id, connector.ceiling) as writer:
            stored = {unit.key: unit for unit in units.summaries(run.database, source.id)}
            if inbox and inbox.adds:
                kept |= {k for k, u in stored.items() if not (u.observed or spool.replaces(k))}
            absent = [u for k, u in stored.items() if k not in spool.digests and not u.observed]
            unreadable = _unreadable(absent, unread, root, spool)
            kept |= unreadable.keys()
            gone = [unit.key for unit in absent if unit.key not in kept]
            changed = spool.changed_keys(stored)
            missing = loss_policy.keep(
                Difference(run.database, source.id, root, stored, spool, gone, changed)
            )
            kept |= missing.since.keys()
            is_whole = not (unreadable or missing.losses)
            renamed = symlinks.changes(
                run.database, source.id, spool.same_names, connector, unread, is_whole
            )

            def along(tx: Transaction) -> None:
                symlinks.bind(tx, source.id, renamed)
                loss_policy.store(tx, len(set(unreadable.values())))
                if inbox:
                    inbox.mark_read(tx)

            writer.rules = renamed.applied_to(writer.rules)
            _write(run, writer, spool, stored, [k for k in gone if k not in kept], changed - kept)
            run.counts |= {"unread": len(unread), "missing": len(missing.losses)}
            read_again = [
                k for k, u in stored.items() if u.last_read and k in spool.digests and k not in kept
            ]
            totals = writer.commit(
                ScanResult(
                    config,
                    connector.platform,
                    sorted(kept),
                    read_again,
                    len(unread),
                    dict(spool.observed.sightings(stored)),
                    spool.watermark,
                    along,
                    label_rules,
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


def _read(
    run: JobRun,
    connector: Connector,
    spool: Spool,
    named: NamedValues,
    examining: ScanExamining,
    variables: list[str],
) -> tuple[dict[Urn, Unread], list[AssetRecord]]:
    """Returns what could not be read, and the tables and files to sample, by their real names."""
    run.begin("Reading")
    unread, tables = {}, []
    examined: set[Urn] = set()
    known = cache(lambda: units.keys_starting(run.database, run.job.source_id or "", "asset "))

    def is_kept(asset: AssetRecord) -> bool:
        """A file that cannot be read now keeps the columns that it had."""
        stored = with_blanked_urns(asset, spool.pseudonyms)
        return stored.urn in unread and record_codec.key(stored) in known()

    records = connector.scan()
    try:
        for record in records:
            if isinstance(record, Estimate):
                run.expect(record.records)
            elif isinstance(record, Notice | Unread):
                run.warn([record.message])
                if isinstance(record, Unread):
                    place = with_blanked_urns(record, spool.pseudonyms)
                    unread[place.urn] = place
            elif isinstance(record, Watermark):
                spool.watermark = record.position
            elif isinstance(record, SameAs):
                spool.same_names.add(with_blanked_urns(record, spool.pseudonyms))
            elif isinstance(record, Observed):
                spool.observed.add(record)
                run.advance()
            elif isinstance(record, Withdrawn):
                spool.observed.withdraw(record.observed)
            elif isinstance(record, ProfileRecord):
                examined.add(record.urn)
                examining.note(record)
                spool.add(record)
            elif isinstance(record, ScriptRecord) and _may_be_template(record):
                spool.add(replace(record, variables=tuple(variables)))
                run.advance()
            elif not (unread and isinstance(record, AssetRecord) and is_kept(record)):
                spool.add(record)
                run.advance()
            if isinstance(record, AssetRecord):
                named.add(record)
                if record.urn not in examined and _holds_values(record):
                    tables.append(record)
    finally:
        # A cancelled scan lets go of its connection now, not when it is collected.
        getattr(records, "close", lambda: None)()
    for profile in named.profiles():
        spool.add(profile)
    examining.finish()
    return unread, tables


def _may_be_template(script: ScriptRecord) -> bool:
    """A file that people run may be one. SQL that a catalog or a tool reports is filled in."""
    return script.location.platform == "file" and not (script.defines or script.fills)


def _holds_values(asset: AssetRecord) -> bool:
    has_content = bool(asset.columns) or asset.kind is AssetKind.FILE
    return has_content and asset.strength is ClaimStrength.LIVE


def _write(
    run: JobRun,
    writer: SourceWriter,
    spool: Spool,
    stored: Mapping[str, UnitSummary],
    retired: Sequence[str],
    changed: set[str],
) -> None:
    gone = [*retired, *spool.observed.gone(stored)]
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
    run.warn(unset_summary(need for unit in current for need in unit.unset))
    warned = (unit for unit in current if unit.warnings)
    reported = (unit for unit in warned if not unit.observed or unit.key in spool.observed)
    run.warn(warning for unit in sorted(reported, key=lambda u: u.key) for warning in unit.warnings)
    run.warn(resolver.warnings)
    run.counts |= {
        "records": len(spool.digests) + len(spool.observed),
        "changed": len(changed) + len(observed),
        "retired": len(gone),
    }


def _unreadable(
    absent: Sequence[UnitSummary], unread: Mapping[Urn, Unread], root: Urn | None, spool: Spool
) -> dict[str, Urn]:
    """By the key of each unit that is absent only because a place could not be read, that place."""
    describing = next((each.urn for each in unread.values() if each.describes_others), None)
    places = {}
    for unit in absent if unread else ():
        subject = Urn.parse(unit.subject)
        place = next((each for each in upwards(subject) if each in unread), None)
        if place is None and not spool.replaces(unit.key):
            place = None if file_of(subject) else describing
            place = root if root in unread else place
        if place:
            places[unit.key] = place
    return places
