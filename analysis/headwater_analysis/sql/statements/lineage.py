"""Turns what a statement has read and written into its lineage."""

from dataclasses import replace

from headwater_analysis.sql.model import (
    ColumnName,
    DirectEdge,
    IndirectEdge,
    Input,
    StatementLineage,
    TableName,
    Write,
)
from headwater_analysis.sql.query.analysis import Analysis, PendingWrite
from headwater_analysis.sql.query.how import How
from headwater_analysis.sql.query.masks.concealment import concealment_of
from headwater_analysis.sql.query.read_set import ReadSet
from headwater_analysis.sql.query.values import Doubt, Flow, Origin, Rows, Table
from headwater_analysis.sql.statements.writes import merged
from headwater_analysis.sql.text.unknowns import UNSET
from headwater_graph.model import steps
from headwater_graph.model.vocabulary import Concealment, Derivation, LineageKind

_DERIVATIONS: dict[How, tuple[Derivation, Concealment | None]] = {
    How.COPY: (Derivation.COPY, None),
    How.CAST: (Derivation.CAST, None),
    How.EXPRESSION: (Derivation.EXPRESSION, None),
    How.AGGREGATE: (Derivation.AGGREGATE, None),
    How.TESTED: (Derivation.EXPRESSION, Concealment.TEST),
    How.TESTED_AGGREGATE: (Derivation.AGGREGATE, Concealment.TEST),
    How.COUNT: (Derivation.AGGREGATE, Concealment.COUNT),
}
#: Of the statements that filled temporary tables for a statement, at most this many are quoted.
_QUOTED_STATEMENTS = 50
#: These engines expand every `*` of a view when it is created, also in its subqueries.
_BINDS_VIEWS = ("postgres", "redshift", "mysql")


def lineage_of(analysis: Analysis) -> StatementLineage:
    writes, reasons = [], set[str]()
    reached: dict[ReadSet, None] = {}
    analysis.session.named_columns.note_named(analysis.root.named)
    for pending in analysis.writes:
        read_sets = [*pending.reads.reach(), *analysis.guards]
        reached.update(dict.fromkeys(read_sets))
        write, doubts = _write(pending, read_sets, analysis)
        writes.append(write)
        reasons.update(doubt.reason for doubt in doubts)
    piece = analysis.piece
    pieces = (each.piece for each in reached if each.piece and each is not analysis.root)
    earlier = sorted({number: other.written for number, other in pieces}.items())
    quoted = [*(text for _, text in earlier[-_QUOTED_STATEMENTS:]), piece.written]
    # One statement may have given several pieces, and a folded string is quoted after its own.
    pairs = zip(quoted, [*quoted[1:], ""], strict=True)
    sql = ";\n".join(text for text, then in pairs if not f"{then};\n".startswith(f"{text};\n"))
    return StatementLineage(sql, piece.line, tuple(writes), None, tuple(sorted(reasons)))


def _described(flow: Flow) -> tuple[Derivation, Concealment | None, str | None]:
    how, _, _, paths = flow
    derivation, concealment = _DERIVATIONS[how]
    if concealment or (how is How.COPY and paths == steps.UNCHANGED):
        return derivation, concealment, None
    if mask := concealment_of(paths):
        return Derivation.MASK, mask, steps.encode(paths)
    is_assumed = paths == steps.UNKNOWN and how >= How.EXPRESSION
    return derivation, None, None if is_assumed else steps.encode(paths)


def _write(
    pending: PendingWrite, read_sets: list[ReadSet], analysis: Analysis
) -> tuple[Write, set[Doubt]]:
    doubts = {doubt for doubt in analysis.root.doubts if doubt.reason.startswith(UNSET)}
    tables: dict[Table, None] = {}
    shaping: dict[tuple[Origin, Derivation], None] = {}
    implied: dict[Origin, Derivation] = {}
    named = dict(analysis.root.named)
    for reads in read_sets:
        doubts |= reads.doubts
        tables.update(reads.inputs)
        shaping.update(reads.shaping)
        implied.update(reads.implied)
        named.update(reads.named)
    columns = {origin: ColumnName(origin[0].relation, origin[1]) for origin in named}

    def column_name(origin: Origin) -> ColumnName:
        return columns.get(origin) or ColumnName(origin[0].relation, origin[1])

    direct: list[DirectEdge] = []
    target = analysis.table(pending.target)
    rows = Rows(pending.items)
    for rest in rows.rests:
        doubts |= rest.coarsen()
    for name, value in merged(rows).placed():
        doubts |= value.doubts
        for origin, flow in value.flows.items():
            if origin[0] is not target:
                tables[origin[0]] = None
            implied.pop(origin, None)
            derivation, concealment, known_steps = _described(flow)
            if derivation is Derivation.COPY and origin[1].lower() != name.lower():
                derivation = Derivation.RENAME
            sql = analysis.formulas.expression(origin, flow)
            direct.append(
                DirectEdge(
                    column_name(origin), name, derivation, sql, concealment, flow[2], known_steps
                )
            )
    if implied:
        for origin, _ in shaping:
            implied.pop(origin, None)
        shaping.update(dict.fromkeys(implied.items()))

    unsure = {doubt.table for doubt in doubts}
    own = target if pending.in_place else None
    write = Write(
        pending.target,
        pending.kind,
        tuple(Input(table.relation, table not in unsure) for table in tables if table is not own),
        tuple(direct),
        tuple([IndirectEdge(column_name(origin), derivation) for origin, derivation in shaping]),
        tuple(columns.values()),
        min((doubt.reason for doubt in doubts if doubt.table is None), default=None),
    )
    if pending.kind is LineageKind.VIEW and analysis.rules.name in _BINDS_VIEWS:
        write = replace(write, bound=_bound(write, analysis))
    return write, doubts


def _bound(write: Write, analysis: Analysis) -> tuple[ColumnName | TableName, ...]:
    starred = (
        ColumnName(table.relation, name)
        for items in analysis.starred
        for _, value in Rows(items).placed()
        for table, name in value.flows
    )
    tables = (table for table in analysis.unread_tables if analysis.session.known(table))
    shown = {*write.named, *(e.source for e in write.direct), *(e.source for e in write.indirect)}
    return (*(c for c in dict.fromkeys(starred) if c not in shown), *dict.fromkeys(tables))
