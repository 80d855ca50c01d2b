"""What names mean at one place in a query."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from sqlglot import exp

from headwater_analysis.sql.query.analysis import Analysis
from headwater_analysis.sql.query.read_set import Interim
from headwater_analysis.sql.query.values import Field, Item, Rest, Rows, Value, coarsen
from headwater_analysis.sql.syntax.tokens import Name


@dataclass(slots=True)
class Source:
    """One item of a FROM clause."""

    alias: str | None
    rows: Rows
    #: The full name of a stored table that has no alias of its own.
    full_name: Name = ()
    #: What the alias means as a value, where that is one element and not the whole row.
    element: Value | None = None
    #: The table as it is written, for an UPDATE or a DELETE to find its target by.
    node: exp.Expr | None = None
    from_file: bool = False


class Aliases(Enum):
    """When a name means an alias from the select list."""

    #: Only if nothing else can have that name.
    LAST = auto()
    #: Unless a table is known to have such a column.
    AFTER_COLUMNS = auto()
    #: As AFTER_COLUMNS, but that a table of unknown shape leaves a doubt.
    LATERAL = auto()
    FIRST = auto()


class Scope:
    __slots__ = (
        "aggregate_aliases",
        "aggregates",
        "alias_rule",
        "aliases",
        "analysis",
        "bound_columns",
        "by_alias",
        "ctes",
        "in_expression",
        "last_resort",
        "layout",
        "macros",
        "own_column",
        "parent",
        "resolved",
        "sources",
        "windows",
    )

    def __init__(self, analysis: Analysis, parent: "Scope | None" = None) -> None:
        self.analysis = analysis
        self.parent = parent
        self.sources: list[Source] = []
        self.by_alias: dict[str, list[Source]] = {}
        #: The columns that a bare name or `*` can mean. A join with USING merges its two sides.
        self.layout: list[Rows] = []
        #: A function stands for one that has not been read yet.
        self.ctes: dict[str, Interim | Callable[[], Interim]] = {}
        self.aliases: dict[str, Value | Callable[[], Value]] = {}
        self.alias_rule = Aliases.LAST
        #: Expressions that a WITH clause has named.
        self.macros: dict[str, exp.Expr] = {}
        self.windows: dict[str, exp.Window] = {}
        #: The column that each COLUMNS(...) stands for just now, by the node's id.
        self.bound_columns: dict[int, Value] = {}
        #: Known columns that have been found already, by their bare name.
        self.resolved: dict[str, Value] = {}
        #: How many aggregates and windows have been met, for GROUP BY ALL.
        self.aggregates = 0
        self.aggregate_aliases: set[Value] = set()
        #: Its result is a value in an expression, so that its columns need no names.
        self.in_expression = False
        #: The one column that a subquery returns, which can only be meant to be its own.
        self.own_column: str | None = None
        #: Inner queries look here only for a name that they cannot have themselves.
        self.last_resort = False

    def child(self) -> "Scope":
        return Scope(self.analysis, self)

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope is not None:
            yield scope
            scope = scope.parent

    def add(self, source: Source, listed: bool = True) -> None:
        """Add a source. One that is not `listed` can be reached only through its alias."""
        self.sources.append(source)
        if source.alias is not None:
            self.by_alias.setdefault(source.alias.lower(), []).append(source)
        if listed:
            self.arrange(len(self.layout), [source.rows])

    def take_sources(self, start: int) -> list[Source]:
        taken, self.sources[start:] = self.sources[start:], []
        for source in taken:
            if source.alias is not None:
                self.by_alias[source.alias.lower()].pop()
        return taken

    def arrange(self, start: int, layout: list[Rows]) -> None:
        self.layout[start:] = layout
        self.resolved.clear()

    def star(self) -> list[Item]:
        return [item for rows in self.layout for item in rows.items]

    def cte(self, name: str) -> Interim | None:
        key = self.analysis.rules.key(name)
        scope: Scope | None = self
        while scope is not None:
            found = scope.ctes.get(key)
            if found is not None:
                return found if isinstance(found, Interim) else found()
            scope = scope.parent
        return None

    def alias(self, name: str) -> Value | None:
        if not self.aliases:
            return None
        key = self.analysis.rules.key(name)
        found = self.aliases.get(key)
        if found is None or isinstance(found, Value):
            if found in self.aggregate_aliases:
                self.aggregates += 1
            return found
        # Inside its own expression, the name means the column.
        del self.aliases[key]
        value = self.aliases[key] = found()
        return value

    def source(self, qualifier: Sequence[str]) -> Source | None:
        """Find the nearest source that `a` or `schema.a` means."""
        key = qualifier[-1].lower()
        scope: Scope | None = self
        while scope is not None:
            found = scope.by_alias.get(key)
            if found and len(qualifier) > 1:
                found = [source for source in found if _ends_alike(source.full_name, qualifier)]
            if found:
                if len(found) == 1:
                    return found[0]
                return next((s for s in found if s.alias == qualifier[-1]), found[0])
            scope = scope.parent
        return None


def _ends_alike(full_name: Name, qualifier: Sequence[str]) -> bool:
    pairs = zip(reversed(full_name), reversed(qualifier), strict=False)
    return bool(full_name) and all(a.lower() == b.lower() or not b for a, b in pairs)


def known_column(layout: Sequence[Rows], name: str, analysis: Analysis) -> Value | None:
    """Find a column among those that these rows are known to have."""
    key = name.lower()
    found: list[Field] = []
    for rows in layout:
        field = rows.find(name, key)
        if field is not None:
            found.append(field)
    if not found:
        return None
    if len(found) > 1 and analysis.rules.exact_columns:
        found = [field for field in found if field[0] == name] or found
    # ClickHouse takes the leftmost, where other engines refuse the statement.
    if len(found) == 1 or analysis.rules.aliases_first:
        return analysis.mention(found[0][1])
    reason = f"More than one table has a column {name}."
    return analysis.unresolved(coarsen(found, reason), reason)


def open_rests(layout: Sequence[Rows], name: str) -> list[Rest]:
    """List the unexpanded stars that may hold this column."""
    key = name.lower()
    return [rest for rows in layout for rest in rows.rests if key not in rest.excluded]


def column_among(rests: Sequence[Rest], name: str, analysis: Analysis) -> Value:
    """Resolve a column among tables of unknown shape, if only one can have it."""
    name = analysis.spelling(name)
    if len(rests) > 1:
        rests = proven(rests, name, analysis) or rests
    if any(rest != rests[0] for rest in rests[1:]):
        rests = proven_elsewhere(rests, name, analysis) or rests
    if all(rest == rests[0] for rest in rests[1:]):
        analysis.root.named.update(((table, name), None) for table in rests[0].owners)
        return rests[0].column(name)
    reason = f"The column {name} could belong to several tables whose columns are not known."
    return analysis.unresolved(coarsen(rests, reason), reason)


def proven(rests: Sequence[Rest], name: str, analysis: Analysis) -> list[Rest]:
    """List the stars that must hold the column, since the statement names it there too."""
    name, named = analysis.spelling(name), analysis.root.named
    return [rest for rest in rests if rest.owners and (rest.owners[0], name) in named]


def proven_elsewhere(rests: Sequence[Rest], name: str, analysis: Analysis) -> list[Rest]:
    """List the stars that must hold the column, since another statement names it there."""
    # ClickHouse takes the leftmost table that has it, so only that one can be proven.
    tried = rests[:1] if analysis.rules.aliases_first else rests
    must_have = analysis.session.must_have
    return [rest for rest in tried if rest.owners and must_have(rest.owners[0], name)]


def column_in(layout: Sequence[Rows], name: str, analysis: Analysis) -> Value:
    """Resolve a column that must be in one of these rows, or else leave a gap."""
    value = known_column(layout, name, analysis)
    if value is not None:
        return value
    if is_pseudo_column(name, analysis):
        return Value({})
    rests = open_rests(layout, name)
    return column_among(rests, name, analysis) if rests else missing(layout, name, analysis)


def is_pseudo_column(name: str, analysis: Analysis) -> bool:
    key = name.lower()
    return key in analysis.rules.pseudo_columns or key.startswith(("metadata$", "$$"))


def missing(layout: Sequence[Rows], name: str, analysis: Analysis) -> Value:
    reason = f"The column {name} is not among the known columns of the tables that are read."
    items = [item for rows in layout for item in rows.items]
    analysis.count_steps(len(items))
    doubts = coarsen(items, reason)
    for table in filter(None, (doubt.table for doubt in doubts)):
        analysis.session.refuse_guess(table.relation)
    return analysis.unresolved(doubts, reason)
