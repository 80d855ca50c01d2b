"""What Snowflake says a statement read and wrote, set against what its text says.

The text tells how a value was derived, and whether it was masked. The access history tells what
a `*` stood for, and what a text that we cannot read did.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from headwater_analysis.sql import (
    Defaults,
    Relation,
    StatementLineage,
    TableName,
    Write,
    analyse_script,
)
from headwater_connectors.kit.history.logged import LoggedStatement
from headwater_connectors.kit.history.steps import StepKind, steps_of
from headwater_connectors.kit.relational.dbapi import Row
from headwater_connectors.kit.warehouse.edges import observed_lineage, observed_usage
from headwater_connectors.warehouses.snowflake.account import Account, FullName
from headwater_connectors.warehouses.snowflake.stages import parts_of
from headwater_graph.model.records import ColumnPair, Observed

#: The source, its column, the target and its column.
Flow = tuple[FullName, str, FullName, str]


@dataclass(frozen=True, slots=True)
class Access:
    read: frozenset[FullName]
    written: frozenset[FullName]
    flows: frozenset[Flow]

    @classmethod
    def of(cls, row: Row) -> "Access | None":
        read, written = (
            json.loads(row.get(name) or "[]") or []
            for name in ("direct_objects_accessed", "objects_modified")
        )
        flows = frozenset(
            (start, source["columnName"], end, column["columnName"])
            for target in written
            for column in target.get("columns") or ()
            # The base sources lie behind views, whose edges the catalog gives.
            for source in column.get("directSources") or ()
            if (start := _table(source)) and (end := _table(target)) and source.get("columnName")
        )
        tables = (frozenset(filter(None, map(_table, each))) for each in (read, written))
        return cls(next(tables), next(tables), flows) if read or written else None

    @property
    def databases(self) -> set[str]:
        return {name[0] for name in self.read | self.written}


class AccessHistory:
    def __init__(self, account: Account, statements: Sequence[LoggedStatement]) -> None:
        self._account = account
        self._statements = statements
        self._skipped = _left_to_session(statements)
        self._analysed: dict[object, Sequence[StatementLineage]] = {}

    def additions(self, number: int, access: Access) -> tuple[list[Observed], bool]:
        """Return what the access history adds to a statement, and whether it replaces the text."""
        logged = self._statements[number]
        if number in self._skipped:
            return [], False
        analysed = self._analyse(logged)
        writes = [write for statement in analysed for write in statement.writes]
        ends = (end for w in writes for end in (w.target, *(each.relation for each in w.inputs)))
        if any(end.unset for end in ends) and access.read and len(access.written) == 1:
            # The text has only a variable where the access history has the table.
            return list(self._added(logged, access, access.flows, set())), True
        parsed = {flow for write in writes for flow in _flows(write, expanded=True)}
        stated = {flow for write in writes for flow in _flows(write, expanded=False)}
        is_whole = not any(statement.problem for statement in analysed) and all(
            not write.hidden_input and all(source.complete for source in write.inputs)
            for write in writes
        )
        named = {_parts(source.relation) for write in writes for source in write.inputs}
        if is_whole and len(writes) == 1 and all(named) and stated != parsed == access.flows:
            return list(self._confirmed(logged, writes[0])), True
        return list(self._added(logged, access, access.flows - stated, named)), False

    def _analyse(self, logged: LoggedStatement) -> Sequence[StatementLineage]:
        steps = () if logged.truncated else steps_of(logged.text, "snowflake")
        key = (logged.database, logged.search_path, *(step.shape for step in steps))
        if key not in self._analysed:
            self._analysed[key] = analyse_script(
                ";\n".join(step.text for step in steps),
                dialect="snowflake",
                catalog=self._account,
                defaults=Defaults(logged.database, logged.search_path),
            ).statements
        return self._analysed[key]

    def _confirmed(self, logged: LoggedStatement, write: Write) -> Iterator[Observed]:
        """Each `*` stood then for the columns that it stands for today."""
        pairs: dict[Relation, list[ColumnPair]] = {source.relation: [] for source in write.inputs}
        for e in write.direct:
            pairs.setdefault(e.source.relation, []).append(
                ColumnPair(
                    e.source.name, e.target_column, e.derivation, e.expression, e.concealment
                )
            )
        for shaping in write.indirect:
            pair = ColumnPair(shaping.source.name, shaping.source.name, shaping.derivation)
            pairs.setdefault(shaping.source.relation, []).append(pair)
        system, at, times = self._account.system, logged.at, logged.times
        target = system.child(*_parts(write.target))
        for relation, columns in pairs.items():
            source = system.child(*_parts(relation))
            yield observed_lineage(
                source, target, at, times, columns, kind=write.kind, sql=logged.text, complete=True
            )
            if logged.account:
                yield observed_usage(source, logged.account, at, times)

    def _added(
        self, logged: LoggedStatement, access: Access, flows: frozenset[Flow], named: set[FullName]
    ) -> Iterator[Observed]:
        pairs: dict[tuple[FullName, FullName], list[ColumnPair]] = defaultdict(list)
        for source, column, target, filled in flows:
            pairs[source, target].append(ColumnPair(column, filled))
        unnamed = sorted(access.read - named)
        # With several targets, it does not say which of them a table was read for.
        for target in access.written if len(access.written) == 1 else ():
            for source in unnamed:
                pairs.setdefault((source, target), [])
        system, at, times = self._account.system, logged.at, logged.times
        sql = None if logged.truncated else logged.text or None
        for (source, target), columns in sorted(pairs.items()):
            if source != target or columns:
                ends = system.child(*source), system.child(*target)
                yield observed_lineage(*ends, at, times, columns, sql=sql)
        for source in unnamed:
            if logged.account and source in self._account.columns:
                yield observed_usage(system.child(*source), logged.account, at, times)


def _left_to_session(statements: Sequence[LoggedStatement]) -> set[int]:
    """Those that were rolled back, define a view, or name a temporary table.

    The access history lists them like any other, so only their session can tell what they did.
    """
    found: set[int] = set()
    temporary: dict[str | None, set[str]] = defaultdict(set)
    uncommitted: dict[str | None, list[int]] = {}
    for number, logged in enumerate(statements):
        uncommitted.get(logged.session, []).append(number)
        for step in steps_of(logged.text, "snowflake"):
            if step.kind is StepKind.TEMPORARY:
                temporary[logged.session].add(step.target)
            elif step.kind is StepKind.BEGIN:
                uncommitted.setdefault(logged.session, [])
            elif step.kind in (StepKind.COMMIT, StepKind.ROLLBACK):
                ended = uncommitted.pop(logged.session, [])
                found.update(ended if step.kind is StepKind.ROLLBACK else ())
            if step.kind is StepKind.VIEW or step.names & temporary[logged.session]:
                found.add(number)
    return found


def _flows(write: Write, expanded: bool) -> Iterator[Flow]:
    for edge in write.direct:
        if expanded or not edge.expanded:
            source = edge.source
            yield _parts(source.relation), source.name, _parts(write.target), edge.target_column


def _parts(relation: Relation) -> FullName:
    return relation.parts if isinstance(relation, TableName) else ()


def _table(accessed: dict[str, Any]) -> FullName:
    """Empty for a stage, a function or a location."""
    domain, name = accessed.get("objectDomain", "").lower(), accessed.get("objectName") or ""
    parts = parts_of(name, as_stored=True)
    return parts if domain.endswith(("table", "view", "stream")) and len(parts) == 3 else ()
