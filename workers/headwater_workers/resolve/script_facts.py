"""The facts in a script: its statements' edges, its gaps, and the tables that it defines."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from headwater_analysis.sql import (
    RESULT,
    ColumnName,
    Defaults,
    Problem,
    Relation,
    ScriptLineage,
    StatementLineage,
    Write,
    analyse_script,
)
from headwater_analysis.sql.called_names import called_mask_names, called_names, defined_functions
from headwater_analysis.sql.text.includes import place_of
from headwater_analysis.sql.text.keys import statement_key
from headwater_analysis.sql.unset import Need, needs_of
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.facts import (
    ColumnDetail,
    Edge,
    Fact,
    Mention,
    RoutineRead,
    Statement,
    Unreadable,
    definition_name,
    definitions_name,
    routine_name,
)
from headwater_graph.model.records import ScriptRecord
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import (
    AssetKind,
    Direction,
    LineageKind,
    Method,
    RelationshipClass,
)
from headwater_workers.resolve.catalog import RecordingCatalog, StoreCatalog
from headwater_workers.resolve.definers import definer_facts, definers_of
from headwater_workers.resolve.definition_facts import definition_facts
from headwater_workers.resolve.names import Names, ScriptNames
from headwater_workers.resolve.possible_reads import PossibleReads, open_ends
from headwater_workers.resolve.unset_facts import UnsetGaps, method_of, not_set
from headwater_workers.resolve.usage_facts import is_unreadable_query, usage_facts

_IS_CALL = re.compile(r"(?is)(?:\s|/\*.*?\*/|--[^\n]*+)*+(?:CALL|EXEC)\s")


@dataclass(slots=True)
class ResolvedRecord:
    facts: list[Fact] = field(default_factory=list)
    lookups: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    unplaced_gaps: int = 0
    predates_columns: bool = False
    unset: list[Need] = field(default_factory=list)
    gap_places: dict[str, str] = field(default_factory=dict)


class ScriptResolver:
    def __init__(
        self, script: ScriptRecord, names: Names, catalog: StoreCatalog, unit_id: str
    ) -> None:
        self._script = script
        self._aliases = names
        self._names = ScriptNames(
            script,
            names,
            lambda urn: self._catalog.dataset_type(urn),
            lambda urn: self._catalog.spelled(urn),
        )
        self._catalog: RecordingCatalog = RecordingCatalog(catalog, self._names, unit_id)
        defined = script.defines or script.fills
        self._defines = defined and names.canonical(defined)
        self._result = ResolvedRecord(lookups=self._catalog.lookups)
        self._unseen = PossibleReads(script, (), self._names, self._catalog)
        self._database = names.canonical(script.database)
        #: It is a file or a routine, and no logged statement or definition of one asset.
        self._is_program = False
        #: A call in it is followed into other scripts, and is a gap if none of them answers.
        self._follows_calls = False

    def resolve(self, ran_at: int | None = None) -> ResolvedRecord:
        """Analyse the script into facts. `ran_at` is given for one from a log or an event."""
        script = self._script
        logged = ran_at is not None or script.reader is not None
        self._is_program = not logged and not self._defines
        self._follows_calls = self._is_program or bool(logged and _IS_CALL.match(script.text))
        lineage = self._analyse()
        while ran_at is not None and (newer := self._expanded_from_newer(lineage, ran_at)):
            self._catalog.withheld |= newer
            self._result.predates_columns = True
            lineage = self._analyse()
        self._unseen = PossibleReads(script, lineage.definitions, self._names, self._catalog)
        for statement in _without_replaced_views(lineage):
            if logged and not self._defines and is_unreadable_query(statement):
                continue
            has_gap = statement.problem or statement.open_ended or statement.handed_on
            if has_gap or script.reader or any(map(self._is_kept, statement.writes)):
                self._add_statement(statement)
        if script.fills and not any(map(_may_give_a_result, lineage.statements)):
            detail = "Its SQL holds no query whose result can be followed."
            filled = self._aliases.canonical(script.fills)
            self._result.facts.append(Unreadable(filled, Direction.UPSTREAM, detail))
        for name, relation in lineage.routine_reads:
            routine = routine_name(self._database, name)
            self._result.facts += [RoutineRead(u, routine) for u in self._placeable((relation,))]
        for name, key in () if logged else defined_functions(script.text, script.dialect):
            definitions = definitions_name(self._database, name)
            self._result.facts.append(RoutineRead(definition_name(key), definitions))
        if self._is_program:
            self._result.facts += definer_facts(script, self._database)
        if not logged and not script.defines:
            idle = (s for s in lineage.statements if not any(map(self._is_kept, s.writes)))
            nameless = routine_name(self._database, "")
            self._result.facts += [RoutineRead(u, nameless) for u in self._unseen.only_read(idle)]
        if script.declares_tables:
            for definition in (each for each in lineage.definitions if not each.table.unset):
                try:
                    facts = definition_facts(definition, script.method, self._names, self._aliases)
                    self._result.facts += list(facts)
                except InvalidInput as error:
                    self._result.warnings.append(f"{self._where()}: {error}")
        if self._catalog.failure:
            raise self._catalog.failure
        return self._result

    def _analyse(self) -> ScriptLineage:
        script = self._script
        database = script.database.segments[0] if script.database.segments else None
        defaults = Defaults(database, script.search_path)
        own = {
            name
            for name in sorted(called_mask_names(script.text))
            if self._catalog.read_by(definitions_name(self._database, name))
        }
        definers = partial(
            definers_of, caller=script, database=self._database, catalog=self._catalog
        )
        given = dict(each.partition("=")[::2] for each in script.variables or ())
        return analyse_script(
            script.text,
            dialect=script.dialect,
            catalog=self._catalog,
            defaults=defaults,
            own_functions=own,
            variables=given if script.variables is not None else None,
            definers=definers if self._follows_calls else None,
        )

    def _expanded_from_newer(self, lineage: ScriptLineage, ran_at: int) -> set[Urn]:
        """The tables behind a `*` that rests on columns which were first seen after it ran."""
        created: set[Relation] = {RESULT, *(each.table for each in lineage.definitions)}
        newer = set()
        for write in filter(self._is_kept, (w for s in lineage.statements for w in s.writes)):
            starred = {edge.source.relation for edge in write.direct if edge.expanded}
            needed = (starred | {write.target}) - created if starred else ()
            if not all(self._catalog.knew_columns(table, ran_at) for table in needed):
                newer |= self._placeable(tuple(starred))
        return newer - self._catalog.withheld

    def _is_kept(self, write: Write) -> bool:
        return write.target != RESULT or self._script.fills is not None

    def _where(self) -> str:
        location = self._script.location
        return "/" + "/".join(location.segments) if location.platform == "file" else str(location)

    def _place(self, line: int) -> str:
        included, line = place_of(self._script.text, line)
        return f"{included or self._where()}, line {line}"

    def _add_statement(self, analysed: StatementLineage) -> None:
        script = self._script
        context = (str(script.database), *script.search_path)
        key = statement_key(analysed.sql, script.dialect, context)
        statement = Statement(key, analysed.sql, script.dialect)
        if script.variables is not None:
            self._result.unset += needs_of([analysed])
        problems = [analysed.problem] if analysed.problem else []
        for write in analysed.writes:
            try:
                if self._is_kept(write):
                    self._result.facts += list(self._write_facts(write, analysed, statement))
                    if analysed.unset:
                        gaps = UnsetGaps(self._names, self._catalog)
                        self._result.facts += list(gaps.of(write, analysed, statement))
                        self._result.unplaced_gaps += (
                            gaps.may_use_any(write) and not analysed.open_ended
                        )
                if script.reader:
                    self._result.facts += usage_facts(
                        write,
                        self._aliases.canonical(script.reader),
                        script.method,
                        statement,
                        self._names,
                        self._catalog,
                        has_lineage=self._is_kept(write),
                    )
            except InvalidInput as error:
                inputs = tuple(source.relation for source in write.inputs)
                problems.append(Problem(str(error), (write.target,), inputs))
        known = len(self._result.facts)
        self._add_calls(analysed, statement)
        for problem in problems:
            self._result.warnings.append(f"{self._place(analysed.line)}: {problem.message}")
            self._add_gaps(problem, statement, analysed.open_ended)
        if not problems:
            self._result.unplaced_gaps += analysed.open_ended
        for urn in self._placeable(analysed.handed_on):
            detail = analysed.doubts[-1]
            self._result.facts.append(Unreadable(urn, Direction.DOWNSTREAM, detail, statement))
        if self._follows_calls:
            self._result.facts += [
                Unreadable(self._database, side, detail, statement)
                for side, detail in open_ends(analysed)
            ]
        if self._is_program and (len(self._result.facts) > known or not analysed.complete):
            self._result.gap_places.setdefault(key, self._place(analysed.line))

    def _add_calls(self, analysed: StatementLineage, statement: Statement) -> None:
        """A routine from another script brings in what it reads, by ways that we cannot follow."""
        targets = self._placeable(tuple(write.target for write in analysed.writes))
        for name in sorted(called_names(analysed.sql) - {urn.name.lower() for urn in targets}):
            for table in (
                self._catalog.read_by(routine_name(self._database, name)) if targets else ()
            ):
                for target in targets:
                    calls = f"What fills {target.qualified_name} calls {name}()"
                    detail = f"{calls}, which reads {table.qualified_name}."
                    self._result.facts += [
                        Unreadable(target, Direction.UPSTREAM, detail, statement),
                        Unreadable(table, Direction.DOWNSTREAM, detail, statement),
                    ]

    def _add_gaps(self, problem: Problem, statement: Statement, open_ended: bool) -> None:
        targets = set() if self._script.defines else self._placeable(problem.targets)
        targets |= {self._defines} if self._defines else set()
        inputs = self._unseen.known(problem.inputs)
        self._result.unplaced_gaps += open_ended or not targets
        for urns, side in ((targets, Direction.UPSTREAM), (inputs, Direction.DOWNSTREAM)):
            self._result.facts += [Unreadable(u, side, problem.message, statement) for u in urns]

    def _placeable(self, relations: tuple[Relation, ...]) -> set[Urn]:
        urns = set()
        for relation in relations:
            with suppress(InvalidInput):
                if relation != RESULT or self._script.fills:
                    urns.add(self._names.relation(relation))
        return urns

    def _write_facts(
        self, write: Write, analysed: StatementLineage, statement: Statement
    ) -> Iterator[Fact]:
        names, method = self._names, method_of(self._script.method, write.target)
        target = names.relation(write.target)
        edge = partial(
            Edge,
            relationship_class=RelationshipClass.LINEAGE,
            statement=statement,
            kind=(write.target == RESULT and self._script.fills_as) or write.kind,
        )
        # Two names can be one table, through an alias.
        complete: dict[Urn, bool] = {}
        methods: dict[Urn, Method] = {}
        for source in write.inputs:
            urn = names.relation(source.relation)
            complete[urn] = complete.get(urn, True) and source.complete
            methods[urn] = method_of(method, source.relation)
            if urn == target:
                ends = names.reported(source.relation), names.reported(write.target)
                yield from self._aliases.gap_if_joined(*ends, statement)
        doubt = " ".join(analysed.doubts) or (not_set(analysed.unset) if analysed.unset else None)
        for urn, whole in complete.items():
            if urn != target and whole:
                yield edge(urn, target, method=methods[urn], detail=ColumnDetail.COMPLETE)
            elif urn != target:
                yield edge(
                    urn, target, method=methods[urn], detail=ColumnDetail.INCOMPLETE, doubt=doubt
                )
        for direct in write.direct:
            yield edge(
                names.column(direct.source),
                names.column(ColumnName(write.target, direct.target_column)),
                method=method_of(method, direct.source.relation),
                derivation=direct.derivation,
                expression=direct.expression,
                concealment=direct.concealment,
                expanded=direct.expanded,
                steps=direct.steps,
            )
        for indirect in write.indirect:
            yield edge(
                names.column(indirect.source),
                target,
                method=method_of(method, indirect.source.relation),
                derivation=indirect.derivation,
            )
        with_edges = {e.source for e in write.direct if not e.expanded}
        with_edges |= {e.source for e in write.indirect}
        for column in write.named:
            if column not in with_edges:
                yield Mention(
                    names.column(column), target, method_of(method, column.relation), statement
                )
        # A catalog lists a view's dependencies itself, and dbt builds its views anew.
        for bound in () if self._script.defines else write.bound:
            urn = names.column(bound) if isinstance(bound, ColumnName) else names.relation(bound)
            yield Mention(urn, target, method, statement)
        if write.hidden_input:
            yield Unreadable(target, Direction.UPSTREAM, write.hidden_input, statement)


def _may_give_a_result(statement: StatementLineage) -> bool:
    return bool(statement.problem) or any(write.target == RESULT for write in statement.writes)


def _without_replaced_views(lineage: ScriptLineage) -> list[StatementLineage]:
    """A view holds no data, so a definition that is replaced before it is read moves none."""
    views = {each.table for each in lineage.definitions if each.kind is AssetKind.VIEW}
    defined_later: set[Relation] = set()
    kept = []
    for statement in reversed(lineage.statements):
        defined = {w.target for w in statement.writes if w.kind is LineageKind.VIEW} & views
        if defined and defined <= defined_later:
            continue
        kept.append(statement)
        if not statement.optional:
            defined_later |= defined
        copied = (w for w in statement.writes if w.kind is not LineageKind.VIEW)
        defined_later -= {source.relation for write in copied for source in write.inputs}
    return kept[::-1]
