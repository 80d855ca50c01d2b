"""Joins the lineage of a template's variants, so that each statement is reported once."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from headwater_analysis.sql.model import (
    Definition,
    Input,
    Relation,
    ScriptLineage,
    StatementLineage,
    Write,
)
from headwater_analysis.sql.templates.variants import Variant

T = TypeVar("T")


def merged(variants: Sequence[Variant], results: Sequence[ScriptLineage]) -> ScriptLineage:
    if len(results) == 1:
        return results[0]
    #: By the statement's line, and its number among those that start there.
    versions: dict[tuple[int, int], list[StatementLineage]] = {}
    ranked = []
    for variant, result in zip(variants, results, strict=True):
        seen = Counter[int]()
        for statement in result.statements:
            seen[statement.line] += 1
            ranked.append((statement, seen[statement.line], variant.words.get(statement.line)))
    #: The words that were read with no gap, and those that were read at all.
    read: tuple[set[tuple[int, str]], ...] = (set(), set(), set())
    for statement, number, words in sorted(ranked, key=lambda each: _rank(each[0])):
        rank = _rank(statement)
        # Arms that never go together make bad SQL. That costs nothing if each was read elsewhere.
        is_needless = rank and statement.sql and words and words <= read[rank - 1]
        if not is_needless or (rank == 1 and _adds_tables(statement, versions, number)):
            versions.setdefault((statement.line, number), []).append(statement)
        for level in read[rank:]:
            level.update(words or ())
    return ScriptLineage(
        tuple(_statement(each) for _, each in sorted(versions.items())),
        _definitions(d for result in results for d in result.definitions),
        _joined(result.routine_reads for result in results),
    )


def _rank(statement: StatementLineage) -> int:
    if statement.problem:
        return 2
    return 0 if statement.complete or statement.lacks_only_variables else 1


def _adds_tables(
    statement: StatementLineage,
    versions: dict[tuple[int, int], list[StatementLineage]],
    number: int,
) -> bool:
    """Its own words may be the same, while an earlier statement fills its input otherwise."""

    def edges(each: StatementLineage) -> set[tuple[Relation, Relation]]:
        return {(source.relation, w.target) for w in each.writes for source in w.inputs}

    known = (edges(other) for other in versions.get((statement.line, number), ()))
    return not edges(statement) <= set().union(*known)


def _joined(groups: Iterable[Iterable[T]]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(each for group in groups for each in group))


def _statement(versions: list[StatementLineage]) -> StatementLineage:
    writes: dict[tuple[Relation, str], list[Write]] = {}
    for write in _joined(each.writes for each in versions):
        writes.setdefault((write.target, write.kind), []).append(write)
    problems = [each.problem for each in versions if each.problem]
    problem = None
    if problems:
        problem = replace(
            problems[0],
            targets=_joined(each.targets for each in problems),
            inputs=_joined(each.inputs for each in problems),
        )
    return replace(
        max(versions, key=lambda each: len(each.sql)),
        writes=tuple(map(_write, writes.values())),
        problem=problem,
        doubts=_joined(each.doubts for each in versions),
        unset=_joined(each.unset for each in versions),
    )


def _write(versions: list[Write]) -> Write:
    complete: dict[Relation, bool] = {}
    for source in _joined(each.inputs for each in versions):
        complete[source.relation] = complete.get(source.relation, True) and source.complete
    return replace(
        versions[0],
        inputs=tuple(Input(*each) for each in complete.items()),
        direct=_joined(each.direct for each in versions),
        indirect=_joined(each.indirect for each in versions),
        named=_joined(each.named for each in versions),
        hidden_input=next(filter(None, (each.hidden_input for each in versions)), None),
        bound=_joined(each.bound for each in versions),
    )


def _definitions(definitions: Iterable[Definition]) -> tuple[Definition, ...]:
    """A table whose columns depend on a branch has those of every arm, and no certain order."""
    found: dict[Relation, Definition] = {}
    for each in definitions:
        earlier = found.setdefault(each.table, each)
        if (earlier.columns, earlier.complete) != (each.columns, each.complete):
            columns = {column.name: column for column in (*earlier.columns, *each.columns)}
            found[each.table] = replace(earlier, columns=tuple(columns.values()), complete=False)
    return tuple(found.values())
