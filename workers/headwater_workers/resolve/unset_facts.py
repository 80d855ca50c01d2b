"""The gaps that a statement has because a variable in it is not set."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from headwater_analysis.sql import Location, Relation, StatementLineage, TableName, Write
from headwater_analysis.sql.patterns import pattern_of, tells_something
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.facts import Statement, Unreadable
from headwater_graph.model.vocabulary import Direction, Method
from headwater_workers.resolve.catalog import MOST_FITS, RecordingCatalog
from headwater_workers.resolve.names import ScriptNames


def method_of(usual: Method, *ends: Relation) -> Method:
    """An edge is only a guess if one of its ends is."""
    is_guess = any(isinstance(end, TableName) and end.guessed_from for end in ends)
    return Method.HEURISTIC if is_guess else usual


def not_set(variables: Sequence[str]) -> str:
    if len(variables) == 1:
        return f"The variable {variables[0]} is not set. Give it a value, and scan again."
    return f"The variables {', '.join(variables)} are not set. Give them values, and scan again."


class UnsetGaps:
    def __init__(self, names: ScriptNames, catalog: RecordingCatalog) -> None:
        self._names = names
        self._catalog = catalog

    def of(
        self, write: Write, analysed: StatementLineage, statement: Statement
    ) -> Iterator[Unreadable]:
        ends = [(source.relation, Direction.UPSTREAM) for source in write.inputs]
        ends.append((write.target, Direction.DOWNSTREAM))
        for relation, side in ends:
            if self._is_placeholder(relation):
                urn = self._names.relation(relation)
                detail = f"Its name is not known. {not_set(relation.unset)}"
                yield Unreadable(urn, side, detail, statement)
                yield from self._beside_fitting(relation, side, statement)
        in_names = {name for relation, _ in ends for name in relation.unset}
        if others := [name for name in analysed.unset if name not in in_names]:
            detail = f"A part of the SQL that fills it is not known. {not_set(others)}"
            yield Unreadable(
                self._names.relation(write.target), Direction.UPSTREAM, detail, statement
            )

    def may_use_any(self, write: Write) -> bool:
        """Whether it names a table so vaguely that no gap can be put on each that fits."""
        tables = (write.target, *(source.relation for source in write.inputs))
        return any(
            not tells_something(pattern_of(table).parts[-1:])
            or len(self._catalog.fitting(pattern_of(table))) >= MOST_FITS
            for table in tables
            if isinstance(table, TableName) and self._is_placeholder(table)
        )

    def _is_placeholder(self, relation: Relation) -> bool:
        if not relation.unset or (isinstance(relation, TableName) and relation.guessed_from):
            return False
        # A user may have bound it to a real asset.
        urn = self._names.relation(relation)
        return "${" in "".join((urn.authority, *urn.segments))

    def _beside_fitting(
        self, relation: Relation, side: Direction, statement: Statement
    ) -> Iterator[Unreadable]:
        """A trace from a table that the name may stand for must not end there in silence."""
        if isinstance(relation, Location):
            return
        pattern = pattern_of(relation)
        is_read = side is Direction.UPSTREAM
        verb, other = ("reads", Direction.DOWNSTREAM) if is_read else ("fills", Direction.UPSTREAM)
        detail = f"A statement {verb} {'.'.join(relation.parts)}, which may be this table."
        for parts in self._catalog.fitting(pattern) if tells_something(pattern.parts[-1:]) else ():
            with suppress(InvalidInput):
                urn = self._names.relation(TableName(parts))
                yield Unreadable(urn, other, f"{detail} {not_set(relation.unset)}", statement)
