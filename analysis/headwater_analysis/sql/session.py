"""What a script has set up so far: its current schema, and the tables that it has made."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from headwater_analysis.sql.dialects import Rules
from headwater_analysis.sql.model import (
    Catalog,
    Defaults,
    DefinedColumn,
    Definition,
    ForeignKey,
    Location,
    Relation,
    TableName,
)
from headwater_analysis.sql.named_columns import NamedColumns, NamingCatalog
from headwater_analysis.sql.patterns import NamePattern, SearchableCatalog, tells_something
from headwater_analysis.sql.query.read_set import Interim
from headwater_analysis.sql.query.values import Table
from headwater_analysis.sql.routines import Routines
from headwater_analysis.sql.syntax.tokens import Name
from headwater_analysis.sql.text.unknowns import has_marker
from headwater_analysis.sql.unset import for_people
from headwater_graph.model.vocabulary import AssetKind

#: Of the servers that a client can connect to. Generic SQL takes psql's commands.
_PLATFORMS = {"tsql": "mssql", "redshift": "redshift"}


class CatalogFailed(Exception):
    """A catalog lookup raised an error, which must not be recorded as the statement's fault."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class Known(NamedTuple):
    """A table that exists."""

    columns: tuple[str, ...] | None
    #: Columns that an INSERT without a column list passes over.
    automatic: frozenset[str] = frozenset()


@dataclass(slots=True)
class Draft:
    """A permanent table that the script has created or altered."""

    table: TableName
    kind: AssetKind
    #: The columns that the script itself declares.
    columns: list[DefinedColumn]
    complete: bool
    #: What later statements see.
    known: Known
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    primary_key: tuple[str, ...] = ()
    #: False where it is followed only for the sake of later statements.
    declared: bool = True
    written: bool = False


class Session:
    def __init__(
        self, rules: Rules, catalog: Catalog | None, defaults: Defaults, routines: Routines
    ) -> None:
        #: Names with unknown parts that cannot mean the one table that they fit.
        self.refused_guesses: set[str] = set()
        self.rules = rules
        self.routines = routines
        self.database = defaults.database or None
        schemas = tuple(schema for schema in defaults.search_path if schema != "$user")
        if rules.depth == 2 and self.database and schemas in ((), (self.database,)):
            schemas, self.database = (self.database,), None
        #: What may stand before a bare name, in the order in which it is tried.
        self.path: tuple[Name, ...] = ()
        self.use_schemas(schemas)
        self.first_path = self.path
        self.temporaries: dict[Name, Interim] = {}
        #: By the number of their routine, and their name. Each has one column.
        self.variables: dict[tuple[int, str], Interim] = {}
        #: For the alias of an attached database: its path and its platform.
        self.attached: dict[str, tuple[str, str]] = {}
        #: The host and port that the script's client has connected to, if it has left its own.
        self.server: str | None = None
        self.drafts: dict[Name, Draft] = {}
        #: Every question about a table that the current statement has asked, with its answer.
        self.answers: dict[Relation, Known | None] = {}
        #: The script is a Databricks pipeline, where the schema LIVE means the pipeline's own.
        self.is_pipeline = False
        #: The table into which each of ClickHouse's materialised views writes.
        self.view_targets: dict[Name, Name] = {}
        #: Whether a statement so far has held the marker of an unknown part.
        self.has_unknowns = False
        self.named_columns = NamedColumns(self.key, rules.key)
        #: The #tables that the script has made empty, since when nothing unseen has run.
        self.surely_empty: dict[Name, Interim] = {}
        self._catalog = catalog
        self._tables = routines.tables

    def use_database(self, database: str | None) -> None:
        self.database = database
        self.use_schemas(())

    def use_schemas(self, schemas: tuple[str, ...]) -> None:
        if self.database is None:
            self.path = tuple((schema,) for schema in schemas) or ((),)
        elif schemas := schemas or tuple(filter(None, [self.rules.default_schema])):
            self.path = tuple((self.database, schema) for schema in schemas)
        else:
            # Database and table alone would be taken for schema and table.
            self.path = ((),)

    def table(self, relation: Relation) -> Table:
        table = self._tables.get(relation)
        if table is None:
            table = self._tables[relation] = Table(relation)
        return table

    def key(self, name: Name) -> Name:
        return name if self.rules.exact_tables else tuple(map(str.lower, name))

    def known(self, relation: Relation) -> Known | None:
        if relation not in self.answers:
            known = self.answers[relation] = self._look_up(relation)
            if known is None or known.columns is None:
                self.named_columns.note_used(relation)
        return self.answers[relation]

    def _look_up(self, relation: Relation) -> Known | None:
        draft = None
        if self.drafts and not isinstance(relation, Location):
            draft = self.drafts.get(self.key(relation.parts))
            if draft is not None and draft.known.columns is not None:
                return draft.known
        asked = for_people(relation) if self.has_unknowns else relation
        try:
            shape = self._catalog.lookup(asked) if self._catalog is not None else None
        except Exception as error:
            raise CatalogFailed(error) from error
        if shape is None:
            return draft.known if draft is not None else None
        return Known(shape.columns or None)

    def must_have(self, table: Table, column: str) -> bool:
        """Whether other statements prove that a table of unknown shape has this column."""
        return self.named_columns.has(table.relation, column, self._is_named_elsewhere)

    def _is_named_elsewhere(self, table: TableName, column: str) -> bool:
        return self._naming is not None and self._naming.is_named(for_people(table), column)

    @cached_property
    def _naming(self) -> NamingCatalog | None:
        return self._catalog if isinstance(self._catalog, NamingCatalog) else None

    def note_shaped(self, table: TableName) -> None:
        """Record that the script makes, alters or drops a table."""
        self.named_columns.note_shaped(table)
        if self._naming is not None:
            self._naming.note_shaped(for_people(table) if self.has_unknowns else table)

    def existing(self, name: Name) -> TableName:
        """Resolve the name of a table that is read or changed."""
        candidates = self._candidates(name)
        if self.has_unknowns and (guess := self._guess(name, candidates, self.drafts.values())):
            return guess
        if len(candidates) > 1:
            for candidate in candidates:
                if self.known(candidate) is not None:
                    return candidate
        return candidates[0]

    def new(self, name: Name) -> TableName:
        """Resolve the name of a table that is created."""
        first = self._candidates(name)[0]
        return (self._guess(name, [first], ()) if self.has_unknowns else None) or first

    def refuse_guess(self, relation: Relation) -> None:
        """Take back a guess, if this is one: the table lacks a column that the script names."""
        if isinstance(relation, TableName) and relation.guessed_from:
            self.refused_guesses.add(relation.guessed_from)

    def _guess(
        self, name: Name, candidates: list[TableName], drafts: Iterable[Draft]
    ) -> TableName | None:
        """Find the one known table that a name with unknown parts fits, if just one does."""
        written = ".".join(candidates[0].parts)
        is_refused = written in self.refused_guesses
        if not has_marker(written) or is_refused or not tells_something(name):
            return None
        if candidates[0].attached or self.draft(candidates[0]) is not None:
            return None
        found: dict[Name, Name] = {}
        for candidate in candidates:
            pattern = NamePattern(candidate.parts)
            fits = [d.table.parts for d in drafts if pattern.fits(d.table.parts)]
            try:
                if isinstance(self._catalog, SearchableCatalog):
                    fits += self._catalog.fitting(pattern)
            except Exception as error:
                raise CatalogFailed(error) from error
            found |= {tuple(map(str.lower, f)): f for f in fits if not has_marker(".".join(f))}
        if len(found) != 1:
            return None
        return TableName(found.popitem()[1], guessed_from=written)

    def _candidates(self, name: Name) -> list[TableName]:
        schema, name = self.rules.default_schema or "", self._without_live(name)
        names: list[tuple[str, ...]]
        if len(name) == 1 and self.rules.name == "oracle" and "@" in name[0]:
            # It lies in the schema of the link's account, for which `@link` stands.
            account = "@" + name[0].partition("@")[2]
            names = [(self.database, account, *name) if self.database else name]
        elif len(name) == 1:
            names = [(*prefix, *name) for prefix in self.path]
        elif len(name) > 2:
            names = [tuple(part or schema for part in name)]
        elif name[0].lower() in self.attached:
            names = [(name[0], self._attached_schema(name[0]), name[1])]
        elif self.database is None:
            names = [name]
        elif self.rules.name == "duckdb":
            # Two parts may also be a database and a table in its main schema.
            names = [(self.database, *name), (name[0], schema, name[1])]
            if name[0].lower() == self.database.lower():
                names.reverse()
        else:
            names = [(self.database, *name)]
        return [self._with_attachment(parts) for parts in names]

    def _without_live(self, name: Name) -> Name:
        is_own = self.is_pipeline and len(name) == 2 and name[0].lower() == "live"
        return name[1:] if is_own else name

    def _attached_schema(self, alias: str) -> str:
        return "public" if self.attached[alias.lower()][1] == "postgres" else "main"

    def _with_attachment(self, parts: Name) -> TableName:
        if self.attached and len(parts) == 3 and parts[0].lower() in self.attached:
            return TableName(parts, *self.attached[parts[0].lower()])
        if self.server and len(parts) == 3:
            platform = _PLATFORMS.get(self.rules.name, "postgres")
            database = f"{platform}://{quote(self.server, safe=':[]')}/{quote(parts[0], safe='')}"
            # The first part tells its tables from those of the same name on the first server.
            return TableName((database, *parts[1:]), database, platform)
        return TableName(parts)

    def is_temporary_name(self, name: Name) -> bool:
        """Whether the name alone says that the table is the session's own."""
        if name[-1].startswith(("#", "@")):
            return True
        return len(name) > 1 and name[-2].lower() in self.rules.temporary_schemas

    def temporary_key(self, name: Name) -> Name:
        """Key a temporary table, which Snowflake and MySQL keep in ordinary schemas."""
        name = self._without_live(name)
        if self.is_temporary_name(name):
            return self.key(name[-1:])
        if self.rules.temporary_schemas or self.rules.name == "redshift":
            return self.key(name)
        return self.key(self.new(name).parts)

    def temporary(self, name: Name) -> Interim | None:
        if not self.temporaries:
            return None
        if name[0].lower() == "temp" and self.rules.name == "duckdb":
            name = name[-1:]
        return self.temporaries.get(self.temporary_key(name))

    def draft(self, table: TableName) -> Draft | None:
        return self.drafts.get(self.key(table.parts))

    def define(self, draft: Draft) -> None:
        self.drafts[self.key(draft.table.parts)] = draft
        self.note_shaped(draft.table)
        self.answers.clear()

    def note_written(self, relation: Relation) -> None:
        if isinstance(relation, TableName) and (draft := self.draft(relation)) is not None:
            draft.written = True

    def forget(self, table: TableName) -> Draft | None:
        self.answers.clear()
        self.note_shaped(table)
        return self.drafts.pop(self.key(table.parts), None)

    def definitions(self) -> tuple[Definition, ...]:
        return tuple(
            Definition(
                draft.table,
                draft.kind,
                tuple(draft.columns),
                draft.complete,
                tuple(map(self._with_referenced_columns, draft.foreign_keys)),
            )
            for draft in self.drafts.values()
            if draft.declared
        )

    def _with_referenced_columns(self, key: ForeignKey) -> ForeignKey:
        other = self.draft(key.table)
        if key.referenced_columns or other is None or len(other.primary_key) != len(key.columns):
            return key
        return replace(key, referenced_columns=other.primary_key)
