"""Takes the markers out of a script's lineage, and lists the variables that they stood for."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from headwater_analysis.sql.model import (
    ColumnName,
    Definition,
    Location,
    Relation,
    ScriptLineage,
    StatementLineage,
    TableName,
    Write,
)
from headwater_analysis.sql.text.unknowns import UNSET, has_marker, shown, variables_in

T = TypeVar("T")

_MOST_LISTED = 20
#: A column with no alias may be named after its SQL, which is no unknown name.
_PLAIN_NAME = re.compile(r"[\w$ .-]+")


def without_markers(lineage: ScriptLineage) -> ScriptLineage:
    statements = tuple(map(_statement, lineage.statements))
    definitions = tuple(_definition(d) for d in lineage.definitions if not d.table.guessed_from)
    return for_people(replace(lineage, statements=statements, definitions=definitions))


def for_people(value: T) -> T:
    """Write each marker in a result as `${name}`. A relation notes the variables in its name."""
    result: Any = value
    if type(result) is str:
        result = shown(result)
    elif type(result) is tuple:
        result = tuple(map(for_people, result))
    elif is_dataclass(value) and not isinstance(value, type):
        changes = {each.name: for_people(getattr(value, each.name)) for each in fields(value)}
        if isinstance(value, TableName | Location):
            changes["unset"] = _to_set(variables_in(_written(value)))
        result = replace(value, **changes)
    return result  # type: ignore[no-any-return]


#: A variable that a statement lacks, and whether only variables keep it from being complete.
Need = tuple[str, bool]


def needs_of(statements: Iterable[StatementLineage]) -> list[Need]:
    return [(name, each.lacks_only_variables) for each in statements for name in each.unset]


def unset_summary(needs: Iterable[Need]) -> Iterator[str]:
    """Word a line for each unset variable, first those that would complete most statements."""
    counts = Counter(needs)
    names = sorted(
        {name for name, _ in counts}, key=lambda n: (-counts[n, True], -counts[n, False], n)
    )
    for name in names[:_MOST_LISTED]:
        completed, total = counts[name, True], counts[name, True] + counts[name, False]
        yield (
            f"The variable {name} is not set. Statements that use it: {total}, of which "
            f"{completed} lack only variables. Set it with --var {shlex.quote(f'{name}=VALUE')}."
        )
    if len(names) > _MOST_LISTED:
        yield f"More variables are not set: {len(names) - _MOST_LISTED}."


def _to_set(variables: Iterable[str]) -> tuple[str, ...]:
    """An item of an unknown list, `tables[].name`, is set through its list."""
    return tuple(sorted({name.partition("[")[0] for name in variables}))


def _written(relation: Relation) -> str:
    if isinstance(relation, Location):
        return relation.path
    return relation.guessed_from or ".".join((relation.attached or "", *relation.parts))


def _is_unknown(column: str) -> bool:
    return has_marker(column) and _PLAIN_NAME.fullmatch(column) is not None


def _statement(statement: StatementLineage) -> StatementLineage:
    lacking = [doubt for doubt in statement.doubts if doubt.startswith(UNSET)]
    writes = tuple(_write(write, lacking) for write in statement.writes)
    if problem := statement.problem:
        lacking += map(_written, (*problem.targets, *problem.inputs))
    return replace(
        statement,
        writes=writes,
        doubts=tuple(doubt for doubt in statement.doubts if not doubt.startswith(UNSET)),
        unset=_to_set([*statement.unset, *variables_in(" ".join(lacking))]),
    )


def _write(write: Write, lacking: list[str]) -> Write:
    """Drop the edges of columns whose names are unknown, and add what is unknown to `lacking`."""
    lacking += map(_written, (write.target, *(source.relation for source in write.inputs)))
    unsure: set[Relation] = set()

    def is_known(source: ColumnName, target: str = "") -> bool:
        unknown = [name for name in (source.name, target) if _is_unknown(name)]
        if unknown:
            lacking.extend(unknown)
            unsure.add(source.relation)
        return not unknown

    direct = tuple(edge for edge in write.direct if is_known(edge.source, edge.target_column))
    indirect = tuple(edge for edge in write.indirect if is_known(edge.source))
    hidden = write.hidden_input
    return replace(
        write,
        inputs=tuple(
            replace(i, complete=i.complete and i.relation not in unsure) for i in write.inputs
        ),
        direct=direct,
        indirect=indirect,
        named=tuple(column for column in write.named if not _is_unknown(column.name)),
        hidden_input=None if hidden and hidden.startswith(UNSET) else hidden,
        bound=tuple(each for each in write.bound if not has_marker(repr(each))),
    )


def _definition(definition: Definition) -> Definition:
    columns = tuple(column for column in definition.columns if not _is_unknown(column.name))
    return replace(
        definition,
        columns=columns,
        complete=definition.complete and columns == definition.columns,
        foreign_keys=tuple(k for k in definition.foreign_keys if not has_marker(repr(k))),
    )
