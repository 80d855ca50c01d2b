"""Several scripts at once, with no server to hold what each defines."""

from collections.abc import Mapping, Sequence

from headwater_analysis.sql.called_names import routine_names
from headwater_analysis.sql.dialects import Rules, check_dialect, rules_of
from headwater_analysis.sql.model import (
    Catalog,
    Defaults,
    Location,
    Relation,
    ScriptLineage,
    Shape,
    TableName,
)
from headwater_analysis.sql.named_columns import ColumnKey
from headwater_analysis.sql.patterns import NamePattern, SearchableCatalog, is_private
from headwater_analysis.sql.script import analyse_script

_NO_DEFAULTS = Defaults()


class SchemaCatalog:
    """Tables and files by their dotted names or paths, compared without regard to case."""

    def __init__(self, schema: Mapping[str, Sequence[str]]) -> None:
        self._schema = schema
        self._names = {name.lower(): name for name in schema}
        self._by_table: dict[str, list[str]] | None = None

    def name_of(self, relation: Relation) -> str | None:
        """Find the schema's name for a relation. Leading parts may be missing if only one fits."""
        written = relation.path if isinstance(relation, Location) else ".".join(relation.parts)
        if written in self._schema:
            return written
        key = written.lower()
        if key in self._names or isinstance(relation, Location):
            return self._names.get(key)
        if self._by_table is None:
            self._by_table = {}
            for name in self._names:
                if "/" not in name:
                    self._by_table.setdefault(name.rpartition(".")[2], []).append(name)
        named_alike = self._by_table.get(key.rpartition(".")[2], ())
        fitting = [name for name in named_alike if name.endswith(f".{key}")]
        fitting = fitting or [name for name in named_alike if key.endswith(f".{name}")]
        return self._names[fitting[0]] if len(fitting) == 1 else None

    def fitting(self, pattern: NamePattern) -> list[tuple[str, ...]]:
        names = (tuple(name.split(".")) for name in self._schema if "/" not in name)
        return [parts for parts in names if pattern.fits(parts)]

    def lookup(self, relation: Relation) -> Shape | None:
        name = self.name_of(relation)
        return None if name is None else Shape(tuple(self._schema[name]) or None)


class _SharedCatalog:
    """The caller's catalog, and behind it what the other scripts define."""

    def __init__(self, base: Catalog | None, rules: Rules) -> None:
        self._base = base
        self._rules = rules
        self.defined: dict[tuple[str, ...], dict[int, Shape]] = {}
        self.readers: dict[tuple[str, ...], set[int]] = {}
        self.reader = 0
        #: The real tables that the scripts define, by their own name in lower case.
        self.tables: dict[str, dict[tuple[str, ...], set[int]]] = {}
        self.patterns: dict[int, dict[tuple[str, ...], NamePattern]] = {}
        #: For a column, the scripts that name it, and those that have asked whether any does.
        self._namers: dict[ColumnKey, set[int]] = {}
        self._askers: dict[ColumnKey, set[int]] = {}
        #: The tables that some script makes, alters or drops.
        self._shaped: set[tuple[str, ...]] = set()

    def fitting(self, pattern: NamePattern) -> list[tuple[str, ...]]:
        self.patterns.setdefault(self.reader, {})[pattern.parts] = pattern
        if isinstance(self._base, SearchableCatalog) and (found := self._base.fitting(pattern)):
            return found
        groups = [self.tables.get(pattern.table, {})] if pattern.table else self.tables.values()
        return [
            parts
            for group in groups
            for parts, scripts in group.items()
            if scripts != {self.reader} and pattern.fits(parts)
        ]

    def note_tables(self, script: int, lineage: ScriptLineage) -> set[int]:
        """Record a script's real tables, and return the scripts whose patterns a new one fits."""
        new = []
        for table in (each.table for each in lineage.definitions if not each.table.unset):
            group = self.tables.setdefault(table.parts[-1].lower(), {})
            if script not in (scripts := group.setdefault(table.parts, set())):
                scripts.add(script)
                new.append(table.parts)
        return {
            reader
            for reader, patterns in self.patterns.items()
            if any(pattern.fits(parts) for parts in new for pattern in patterns.values())
        }

    def is_named(self, table: TableName, column: str) -> bool:
        key = self.key(table), self._rules.key(column)
        self._askers.setdefault(key, set()).add(self.reader)
        is_stable = key[0] not in self._shaped
        return is_stable and any(script != self.reader for script in self._namers.get(key, ()))

    def note_shaped(self, table: TableName) -> None:
        self._shaped.add(self.key(table))

    def note_named(self, script: int, lineage: ScriptLineage) -> set[int]:
        """Record the columns that a script names, and return the scripts that waited for one."""
        waiting: set[int] = set()
        for column in {c for s in lineage.statements for w in s.writes for c in w.named}:
            table = column.relation
            if isinstance(table, TableName) and not table.guessed_from:
                key = self.key(table), self._rules.key(column.name)
                namers = self._namers.setdefault(key, set())
                if script not in namers and len(namers) < 2:
                    namers.add(script)
                    waiting |= self._askers.get(key, set())
        return waiting

    def key(self, table: TableName) -> tuple[str, ...]:
        """Key a table. As in a scan, one that names no schema lies in the default schema."""
        parts = table.parts if self._rules.exact_tables else tuple(map(str.lower, table.parts))
        is_default = len(parts) == 2 and parts[0] == (self._rules.default_schema or "").lower()
        return parts[1:] if is_default else parts

    def lookup(self, relation: Relation) -> Shape | None:
        shape = self._base.lookup(relation) if self._base is not None else None
        if isinstance(relation, Location) or (shape is not None and shape.columns is not None):
            return shape
        key = self.key(relation)
        self.readers.setdefault(key, set()).add(self.reader)
        shapes = {s for script, s in self.defined.get(key, {}).items() if script != self.reader}
        proven = {found for found in shapes if found.columns is not None}
        if len(proven) == 1:
            return proven.pop()
        # Where two scripts disagree, which one runs last is not known.
        return Shape(None) if shapes else shape


def analyse_scripts(
    texts: Sequence[str],
    *,
    dialect: str = "",
    catalog: Catalog | None = None,
    defaults: Defaults = _NO_DEFAULTS,
    variables: Mapping[str, str] | None = None,
) -> list[ScriptLineage]:
    """Analyse scripts together, so that each knows the others' tables whatever their order."""
    shared = _SharedCatalog(catalog, rules_of(check_dialect(dialect)))
    results: dict[int, ScriptLineage] = {}
    shapes: dict[int, dict[tuple[str, ...], Shape]] = {}
    definers: dict[str, list[int]] = {}
    for index, text in enumerate(texts):
        for name in routine_names(text):
            definers.setdefault(name, []).append(index)
    stale = set(range(len(texts)))
    # A chain of scripts settles in as many rounds as it is long. A cycle might never.
    for _ in range(len(texts) + 1):
        for index in sorted(stale):
            shared.reader = index
            results[index] = analyse_script(
                texts[index],
                dialect=dialect,
                catalog=shared,
                defaults=defaults,
                variables=variables or {},
                definers=lambda name: [
                    texts[other] for other in definers.get(name, ()) if other != shared.reader
                ],
            )
        done, stale = stale, set()
        for index in done:
            old, new = shapes.get(index, {}), _shapes(results[index], shared)
            shapes[index] = new
            stale |= shared.note_tables(index, results[index]) - {index}
            stale |= shared.note_named(index, results[index]) - {index}
            for key in old.keys() | new.keys():
                if old.get(key) != new.get(key):
                    shared.defined.setdefault(key, {}).pop(index, None)
                    if key in new:
                        shared.defined[key][index] = new[key]
                    stale |= shared.readers.get(key, set()) - {index}
        if not stale:
            break
    return [results[index] for index in range(len(texts))]


def _shapes(lineage: ScriptLineage, shared: _SharedCatalog) -> dict[tuple[str, ...], Shape]:
    return {
        shared.key(d.table): Shape(tuple(c.name for c in d.columns) if d.complete else None)
        for d in lineage.definitions
        if not is_private(d.table)
    }
