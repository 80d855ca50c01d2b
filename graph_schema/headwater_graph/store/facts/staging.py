"""Writing a batch of units under an open revision, and tidying up after the revision."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from headwater_graph.common.digests import digest
from headwater_graph.model import steps
from headwater_graph.model.facts import StatementFact, Unit, content_name
from headwater_graph.model.vocabulary import Concealment
from headwater_graph.store.db.database import Row, Transaction
from headwater_graph.store.facts import fact_writes, units
from headwater_graph.store.facts.layout import CLAIM, CLASS_OF_TYPE, FactRow, to_row

_TIDY_BATCH = 500


def unit_id(source_id: str, key: str) -> str:
    return digest(source_id, key)


@dataclass(frozen=True, slots=True)
class Batch:
    """Units laid out for writing. This is done once, however often the transaction is tried."""

    source_id: str
    written: Sequence[Unit]
    #: By unit id and then by fact id. A unit that is retired has no facts.
    facts: dict[str, dict[str, FactRow]]

    @classmethod
    def of(cls, source_id: str, written: Sequence[Unit], retired: Sequence[str]) -> "Batch":
        facts: dict[str, dict[str, FactRow]] = {unit_id(source_id, key): {} for key in retired}
        for unit in written:
            rows = facts[unit_id(source_id, unit.key)] = {}
            for fact in unit.facts:
                row = to_row(source_id, fact)
                earlier = rows.get(row.properties["id"])
                rows[row.properties["id"]] = _either(earlier, row) if earlier else row
        return cls(source_id, written, facts)


def stage(tx: Transaction, batch: Batch, number: int) -> None:
    """Make the store hold exactly these units' facts as of revision `number`. Idempotent."""
    earlier = tx.run(
        """
        UNWIND $ids AS id MATCH (u:Unit {id: id})
        WITH u, id, u.anchors AS anchors, u.declares AS declares,
             u {.lastRead, .sightings} AS kept
        CALL (u) { WITH u WHERE u.since < $number SET u.until = $number, u.pending = u.source }
        CALL (u) { WITH u WHERE u.since = $number DETACH DELETE u }
        RETURN id, anchors, declares, kept
        """,
        ids=list(batch.facts),
        number=number,
    )
    anchors: dict[str, set[str]] = defaultdict(set)
    for version in earlier:
        anchors[version["id"]].update(version["anchors"])
    _write_difference(tx, batch, number, fact_writes.open_facts(tx, anchors, number))
    statements = {
        fact.statement.key: fact.statement
        for unit in batch.written
        for fact in unit.facts
        if isinstance(fact, StatementFact) and fact.statement
    }
    fact_writes.store_statements(tx, batch.source_id, statements.values())
    kept = {version["id"]: version["kept"] for version in earlier}
    versions = [_version(batch, unit, number, kept) for unit in batch.written]
    declared = [name for version in (*earlier, *versions) for name in version["declares"]]
    units.mark_dependents(tx, declared, batch.source_id, own=True)
    _create_versions(tx, versions, batch.written)


def tidy_some(tx: Transaction, source_id: str, committed: int) -> set[str] | None:
    """Keep some of what a committed revision staged, or undo some of what an abandoned one did.

    Returns the other sources whose scripts must be checked again, or None when nothing is left.
    """
    pending = tx.run(
        """
        MATCH (u:Unit {pending: $source})
        RETURN elementId(u) AS element, u.declares AS declares,
               coalesce(u.until, u.since) > $committed AS abandoned
        LIMIT $limit
        """,
        source=source_id,
        committed=committed,
        limit=_TIDY_BATCH,
    )
    if not pending:
        return None
    kept = [version for version in pending if not version["abandoned"]]
    undone = [version for version in pending if version["abandoned"]]
    each = "UNWIND $elements AS element MATCH (unit) WHERE elementId(unit) = element"
    if undone:
        elements = [version["element"] for version in undone]
        tx.run(
            f"""
            {each} {fact_writes.FACTS_OF_UNIT}
            WITH DISTINCT r WHERE coalesce(r.until, r.since) > $committed
            CALL (r) {{ WITH r WHERE r.since <= $committed REMOVE r.until }}
            CALL (r) {{ WITH r WHERE r.since > $committed DELETE r }}
            """,
            elements=elements,
            committed=committed,
        )
        tx.run(
            f"""
            {each} REMOVE unit.until, unit.pending
            WITH unit WHERE unit.since > $committed DETACH DELETE unit
            """,
            elements=elements,
            committed=committed,
        )
        # The source's scripts may have been found up to date against claims that are now gone.
        units.mark_dependents(tx, _declared(undone), source_id, own=True)
    tx.run(
        f"{each} REMOVE unit.pending WITH unit WHERE unit.until IS NOT NULL DETACH DELETE unit",
        elements=[version["element"] for version in kept],
    )
    return units.mark_dependents(tx, _declared(kept), source_id, own=False)


def _either(first: FactRow, second: FactRow) -> FactRow:
    """Of two ways between the same ends, the one that hides nothing is the one to show."""
    shows_more = "concealment" in first.properties and "concealment" not in second.properties
    shown = second if shows_more else first
    ways = [row.properties.get("steps") for row in (first, second) if _carries(row)]
    if len(ways) < 2 or ways[0] == ways[1]:
        return shown
    one, other = (steps.UNKNOWN if way is None else steps.decode(way) for way in ways)
    both = steps.encode(steps.in_parallel(one, other))
    return replace(shown, properties=shown.properties | {"steps": both})


def _carries(row: FactRow) -> bool:
    return row.properties.get("concealment") not in (Concealment.COUNT, Concealment.TEST)


def _declared(versions: Sequence[Row]) -> list[str]:
    return [name for version in versions for name in version["declares"]]


def _write_difference(tx: Transaction, batch: Batch, number: int, stored: Sequence[Row]) -> None:
    missing = {unit: dict(rows) for unit, rows in batch.facts.items()}
    retire, revive, delete = [], [], []
    gained: dict[str, str] = {}
    for fact in stored:
        wanted = missing[fact["unit"]].get(fact["id"])
        new_steps = wanted.properties.get("steps") if wanted else None
        is_same = wanted and wanted.properties["digest"] == fact["digest"]
        if is_same and fact["steps"] in (None, new_steps):
            del missing[fact["unit"]][fact["id"]]
            if new_steps and not fact["steps"]:
                gained[fact["element"]] = new_steps
            if fact["until"] is not None:
                revive.append(fact["element"])
        elif fact["since"] == number:
            delete.append(fact["element"])
        elif fact["until"] is None:
            retire.append(fact["element"])
    fact_writes.set_until(tx, retire, number)
    fact_writes.set_until(tx, revive, None)
    fact_writes.set_steps(tx, gained)
    fact_writes.delete_facts(tx, delete)
    new = [(unit, row) for unit, rows in missing.items() for row in rows.values()]
    fact_writes.create_facts(tx, batch.source_id, number, new)


def _names_declared(rows: Iterable[FactRow]) -> Iterator[str]:
    """The names whose meaning these facts bear on, for whoever looks them up."""
    for row in rows:
        if row.type == CLAIM and row.end.column is None:
            yield str(row.end)
        if "content" in row.properties:
            yield str(content_name(row.properties["content"]))
        if "routine" in row.properties:
            yield row.properties["routine"]


def _version(batch: Batch, unit: Unit, number: int, kept: dict[str, Row]) -> Row:
    """`kept` is what each unit's next version takes over from its last."""
    identity = unit_id(batch.source_id, unit.key)
    rows = batch.facts[identity].values()
    types = Counter(row.type for row in rows)
    places = {digest(batch.source_id, key): place for key, place in unit.gap_places.items()}
    version: Row = {
        "id": identity,
        "source": batch.source_id,
        "key": unit.key,
        "subject": unit.subject,
        "digest": unit.digest,
        "record": unit.record,
        "systems": sorted(unit.systems),
        "anchors": [str(urn) for urn in {row.anchor for row in rows}],
        "declares": list(_names_declared(rows)),
        "warnings": list(unit.warnings) or None,
        "unset": json.dumps(unit.unset) if unit.unset else None,
        "unplacedGaps": unit.unplaced_gaps,
        "gapPlaces": json.dumps(places) if places else None,
        "assets": types[CLAIM],
        "relationships": sum(types[name] for name in CLASS_OF_TYPE),
        "seenAt": unit.seen_at,
        "predatesColumns": unit.predates_columns or None,
        **kept.get(identity, {}),
        "since": number,
        "pending": batch.source_id,
    }
    if unit.lookups:
        # Born stale: another source may have changed a name before these lookups were stored.
        version |= {
            "lookups": json.dumps(unit.lookups),
            "staleIn": batch.source_id,
            "staleMark": "",
        }
    return version


def _create_versions(tx: Transaction, versions: Sequence[Row], written: Sequence[Unit]) -> None:
    names = sorted({name for unit in written for name in unit.lookups})
    if names:
        tx.run("UNWIND $names AS name MERGE (:Name {urn: name})", names=names)
    tx.run(
        """
        UNWIND $rows AS row
        CREATE (u:Unit) SET u = row[0]
        WITH u, row UNWIND row[1] AS name
        MATCH (n:Name {urn: name})
        CREATE (u)-[:LOOKED_UP]->(n)
        """,
        rows=[[each, list(unit.lookups)] for each, unit in zip(versions, written, strict=True)],
    )
