"""What a script may use without an edge to show for it, as far as its text tells."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from headwater_analysis.sql import (
    RESULT,
    ColumnName,
    Definition,
    Relation,
    StatementLineage,
    TableName,
)
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.records import ScriptRecord
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Direction
from headwater_workers.resolve.catalog import RecordingCatalog
from headwater_workers.resolve.names import ScriptNames

_MAY_WRITE = re.compile(r"(?is)\A(?![\s(]*+(?:SELECT|WITH)\b)|\b(?:INTO|UPDATE|DELETE|MERGE)\b")
_PART = r'(?:"(?:[^"]|"")+"|[^\W\d][\w$]*)'
_NAME = rf"{_PART}(?:\s*\.\s*{_PART})*"
_TRIGGER_TABLE = re.compile(rf"\bTRIGGER\s[^;]{{0,2000}}?\sON\s+({_NAME})", re.IGNORECASE)


def open_ends(statement: StatementLineage) -> Iterator[tuple[Direction, str]]:
    """Yield each side on which a statement may lie beside any table of its database, and why."""
    problem = statement.problem
    stored = [write for write in statement.writes if write.target != RESULT]
    targets = problem.targets if problem else [write.target for write in stored]
    if not (problem or statement.open_ended) or (statement.writes and not stored):
        return
    unknown = f"It rests on {', '.join(statement.unset)}, whose value is not known."
    why = problem.message if problem else " ".join(statement.doubts) or unknown
    if not targets and not statement.open_ended and not _MAY_WRITE.search(statement.sql):
        return
    if not targets or (statement.open_ended and any(target.unset for target in targets)):
        yield Direction.UPSTREAM, f"A statement with no known target may write here. {why}"
    names_all = stored and not statement.doubts
    names_all = names_all and not any(i.relation.unset for each in stored for i in each.inputs)
    if statement.open_ended and not names_all:
        yield Direction.DOWNSTREAM, f"A statement whose inputs are not known may read here. {why}"


class PossibleReads:
    def __init__(
        self,
        script: ScriptRecord,
        definitions: Sequence[Definition],
        names: ScriptNames,
        catalog: RecordingCatalog,
    ) -> None:
        self._script = script
        self._defined = {definition.table: definition for definition in definitions}
        self._names = names
        self._catalog = catalog

    def only_read(self, idle: Iterable[StatementLineage]) -> list[Urn]:
        """List what the script's triggers and these statements, which write nothing, may read."""
        triggered = " ".join(_TRIGGER_TABLE.findall(self._script.text))
        if not (text := " ".join([triggered, *(each.sql for each in idle)]).strip().lower()):
            return []
        if self._script.dialect == "postgres":
            self.known(self._possible_tables(triggered))
        words = set(re.findall(r"\w+", text))

        def is_named(name: str) -> bool:
            return words.issuperset(re.findall(r"\w+", name.lower()))

        found = {urn for urn in self._catalog.found if is_named(urn.name)}
        # A whole schema's DDL has most words somewhere, so here the columns are picked out.
        for table, definition in self._defined.items():
            with suppress(InvalidInput):
                if is_named((urn := self._names.relation(table)).name):
                    # A script is found by the names that it has looked up.
                    self._catalog.lookup(table)
                    found.discard(urn)
                    named = (column.name for column in definition.columns if is_named(column.name))
                    found |= {self._names.column(ColumnName(table, name)) for name in named}
        return sorted(found, key=str)

    def known(self, relations: Iterable[Relation]) -> set[Urn]:
        """Keep the tables that exist: a name picked out of unreadable SQL may be none."""
        urns = set()
        for relation in relations:
            with suppress(InvalidInput):
                if relation in self._defined or self._catalog.lookup(relation):
                    urns.add(self._names.relation(relation))
        return urns

    def _possible_tables(self, text: str) -> Iterator[TableName]:
        """Each name in it, by PostgreSQL's rules, in each schema where it would be looked for."""
        database, schemas = self._script.database.segments[:1], self._script.search_path
        for name in dict.fromkeys(re.findall(_NAME, text)):
            parts = tuple(
                part[1:-1].replace('""', '"') if part.startswith('"') else part.lower()
                for part in re.findall(_PART, name)
            )
            if len(parts) == 1:
                yield from (TableName((*database, s, *parts)) for s in schemas or ("public",))
            yield TableName((*database, *parts[:2]) if len(parts) == 2 else parts[:3])
