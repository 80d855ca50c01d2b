"""What is known of a value and of a row: the stored columns that flow into them, and how.

They share a file because each holds the other: a struct is a value whose fields are a row.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from sqlglot import exp

from headwater_analysis.sql.model import Location, Relation
from headwater_analysis.sql.query.how import IN_PARALLEL, IN_SERIES, How
from headwater_analysis.sql.query.masks.concealment import concealment_of
from headwater_graph.model.steps import EMBEDDED, NOWHERE, UNCHANGED, Paths, in_parallel, in_series


class Table:
    """A stored table or a file. There is one for each relation, so that it hashes by identity."""

    __slots__ = ("relation",)

    def __init__(self, relation: Relation) -> None:
        self.relation = relation

    def __str__(self) -> str:
        # A path is a literal, and may hold a credential.
        return "a file" if isinstance(self.relation, Location) else ".".join(self.relation.parts)


class Doubt(NamedTuple):
    """Why column detail is missing. Without a table, the input itself is not known."""

    table: Table | None
    reason: str


class Formula:
    """An expression whose SQL is written out only if it reaches a target."""

    __slots__ = ("node", "operands", "parts", "untrusted_depth")

    def __init__(
        self,
        node: exp.Expr | None,
        operands: Sequence["Operand"] = (),
        untrusted_depth: bool = False,
    ) -> None:
        self.node = node
        self.operands = operands
        #: It comes from a long statement, so that it may be too deep for sqlglot's generator.
        self.untrusted_depth = untrusted_depth
        #: The SQL, with a slot for each operand that has a formula of its own.
        self.parts: list[str | Slot] | None = None


class Slot(NamedTuple):
    written: str
    value: "Value"
    needs_brackets: bool


#: A stored column.
Origin = tuple[Table, str]
#: How a column flows, by what formula, whether it stands behind an expanded `*`, and what becomes
#: of its characters.
Flow = tuple[How, Formula | None, bool, Paths]
#: A part of an expression that has a value of its own, and what the rest does to it.
Operand = tuple[exp.Expr | None, "Value", How]

NO_DOUBTS: frozenset[Doubt] = frozenset()
PLAIN: Flow = (How.COPY, None, False, UNCHANGED)
EXPANDED: Flow = (How.COPY, None, True, UNCHANGED)


class Value:
    """The stored columns that flow into one value. It never changes, so queries share it."""

    __slots__ = ("bare", "depth", "doubts", "fields", "flows", "starred")

    def __init__(
        self,
        flows: dict[Origin, Flow],
        doubts: frozenset[Doubt] = NO_DOUBTS,
        fields: "Rows | None" = None,
        bare: bool = False,
        starred: bool = False,
        depth: int = 0,
    ) -> None:
        self.flows = flows
        self.doubts = doubts
        #: For a struct that the statement builds, or an array of them: what each field holds.
        self.fields = fields
        #: How many arrays lie around that struct.
        self.depth = depth
        #: It is a stored column under its own name: to name it is to name that column.
        self.bare = bare
        #: It is bare, and came through a `*`.
        self.starred = starred

    def unstarred(self) -> "Value":
        flows = {origin: (flow[0], flow[1], False, flow[3]) for origin, flow in self.flows.items()}
        return Value(flows, self.doubts, self.fields, bare=True, depth=self.depth)

    def doubted(self, doubts: Iterable[Doubt]) -> "Value":
        return Value(self.flows, self.doubts.union(doubts), None, self.bare, self.starred)

    def with_fields(self, fields: "Rows | None", depth: int = 0) -> "Value":
        if fields is self.fields and depth == self.depth:
            return self
        return Value(self.flows, self.doubts, fields, depth=depth)

    def through(self, how: How, before: str, after: str, paths: Paths | None = None) -> "Value":
        """Apply a step that has no expression of its own in the tree."""
        formula = Formula(None)
        formula.parts = [before, Slot("", self, False), after]
        return computed([(None, self, how)], formula, None if paths is None else [paths])

    def coarsen(self, reason: str) -> frozenset[Doubt]:
        """Reduce it to table-level doubts, for when it is not known where it goes."""
        return self.doubts.union(Doubt(table, reason) for table, _ in self.flows)


CONSTANT = Value({})


def unknown(doubts: Iterable[Doubt]) -> Value:
    return Value({}, frozenset(doubts))


def computed(
    operands: Sequence[Operand], formula: Formula, paths: Sequence[Paths] | None = None
) -> Value:
    """Combine operands into a value. Without `paths`, each stays whole inside the result."""
    flows: dict[Origin, Flow] = {}
    doubts = NO_DOUBTS
    if paths is None:
        paths = [NOWHERE if step >= How.TESTED else EMBEDDED for _, _, step in operands]
    for (_, value, step), onward in zip(operands, paths, strict=True):
        if value.doubts:
            doubts |= value.doubts
        series = IN_SERIES[step]
        for origin, (how, _, expanded, so_far) in value.flows.items():
            taken = onward if so_far is UNCHANGED else in_series(so_far, onward)
            earlier = flows.get(origin)
            if earlier is None:
                flows[origin] = (series[how], formula, expanded, taken)
            else:
                both = IN_PARALLEL[earlier[0]][series[how]]
                taken = in_parallel(earlier[3], taken)
                flows[origin] = (both, formula, expanded and earlier[2], taken)
    return Value(flows, doubts) if flows or doubts else CONSTANT


def _unmasked_branch(one: Flow, other: Flow) -> Flow | None:
    """Of two branches, the one that shows the value, if the other is a mask."""
    for shown, hidden in ((one, other), (other, one)):
        if concealment_of(hidden[3]) and shown[3] and not concealment_of(shown[3]):
            return shown
    return None


def either(values: Sequence[Value]) -> Value:
    """Merge alternatives, as a UNION does. Each column keeps its own branch's formula."""
    if len(values) == 1:
        return values[0]
    flows: dict[Origin, Flow] = {}
    doubts: set[Doubt] = set()
    for value in values:
        doubts.update(value.doubts)
        for origin, flow in value.flows.items():
            earlier = flows.get(origin)
            if earlier is None:
                flows[origin] = flow
            elif earlier is not flow:
                how = IN_PARALLEL[earlier[0]][flow[0]]
                formula = earlier[1] if how is earlier[0] else flow[1]
                if clear := _unmasked_branch(earlier, flow):
                    how, formula = clear[:2]
                paths = in_parallel(earlier[3], flow[3])
                flows[origin] = (how, formula, earlier[2] and flow[2], paths)
    starred = any(value.starred for value in values)
    return Value(flows, frozenset(doubts), bare=starred, starred=starred)


Field = tuple[str, Value]


@dataclass(frozen=True, slots=True)
class Rest:
    """Any number of columns whose names are not known: an unexpanded `*`."""

    #: The tables that have each of these columns, under the name that it is asked for by.
    owners: tuple[Table, ...] = ()
    #: What else flows into each of them, such as the array whose elements have them as fields.
    shared: Value = CONSTANT
    #: Names that are not among them, in lower case.
    excluded: frozenset[str] = frozenset()
    #: There may be no such columns at all, as when the elements of an array are not structs.
    tentative: bool = False

    def column(self, name: str) -> Value:
        own = Value({(table, name): PLAIN for table in self.owners}, bare=True)
        if self.shared is CONSTANT:
            return own
        return either([own, self.shared]) if self.owners else self.shared

    def coarsen(self, reason: str | None = None) -> frozenset[Doubt]:
        doubts = self.shared.coarsen(reason or "A * stands for columns whose names are not known.")
        return doubts.union(
            Doubt(table, reason or f"The columns of {table} are not known, so * is not expanded.")
            for table in self.owners
        )

    def without(self, keys: Iterable[str]) -> "Rest":
        return replace(self, excluded=self.excluded.union(keys))

    def doubted(self, doubts: Iterable[Doubt]) -> "Rest":
        return replace(self, shared=self.shared.doubted(doubts))


Item = Field | Rest


def coarsen(items: Iterable[Item], reason: str) -> frozenset[Doubt]:
    """Reduce all that feeds these columns to table-level doubts."""
    doubts: set[Doubt] = set()
    for item in items:
        doubts.update(item.coarsen(reason) if isinstance(item, Rest) else item[1].coarsen(reason))
    return frozenset(doubts)


def value_of(item: Item) -> Value:
    """Return a column's value. For a `Rest`, that of all its columns together."""
    if not isinstance(item, Rest):
        return item[1]
    return item.shared.doubted(Rest(item.owners).coarsen()) if item.owners else item.shared


class Rows:
    __slots__ = ("_index", "_items", "rests", "unlisted")

    def __init__(self, items: Sequence[Item], unlisted: Sequence[Item] = ()) -> None:
        self._items = items
        #: Columns that can be named, but that `*` leaves out.
        self.unlisted = unlisted
        self._index: dict[str, list[Field]] | None = None
        self.rests = [item for item in (*items, *unlisted) if type(item) is Rest]

    @property
    def items(self) -> Sequence[Item]:
        return self._items

    def find(self, name: str, key: str) -> Field | None:
        """Find the known column of this name. `key` is the name in lower case.

        The exact spelling goes first. Another is accepted in every dialect, since catalogs that
        come from files and tools do not always keep the engine's letter case.
        """
        if self._index is None:
            self._index = {}
            for item in (*self._items, *self.unlisted):
                if not isinstance(item, Rest):
                    self._index.setdefault(item[0].lower(), []).append(item)
        found = self._index.get(key)
        if found is None:
            return None
        if len(found) == 1:
            return found[0]
        return next((field for field in found if field[0] == name), found[0])

    def placed(self) -> list[Field]:
        """List the columns whose position is known: those before the first `Rest`."""
        fields = []
        for item in self.items:
            if isinstance(item, Rest):
                break
            fields.append(item)
        return fields

    def at(self, position: int) -> Value:
        """Return the column at a position that counts from 1."""
        items = self.items
        if not self.rests and 0 < position <= len(items):
            return value_of(items[position - 1])
        placed = self.placed()
        if 0 < position <= len(placed):
            return placed[position - 1][1]
        reason = f"It is not known which column is number {position}."
        return unknown(coarsen(items[len(placed) :] or items, reason))

    def without(self, keys: Collection[str]) -> list[Item]:
        return [
            item.without(keys) if isinstance(item, Rest) else item
            for item in self.items
            if isinstance(item, Rest) or item[0].lower() not in keys
        ]

    def renamed(self, names: Sequence[str]) -> "Rows":
        """Apply a list of column aliases, which may be shorter than the row."""
        if not names:
            return self
        items, placed = self.items, self.placed()
        fields: list[Item] = [(name, item[1]) for name, item in zip(names, placed, strict=False)]
        others = items[len(fields) :]
        if len(names) <= len(placed):
            return Rows([*fields, *others])
        reason = "Columns are renamed by position, and their order is not known."
        lost = unknown(coarsen(others or items, reason))
        fields += [(name, lost) for name in names[len(placed) :]]
        return Rows(fields, [Rest(shared=lost, tentative=True)] if others else ())

    def whole(self) -> Value:
        """Return the row as one value."""
        row = either([value_of(item) for item in self.items] or [CONSTANT])
        flows = {
            origin: (max(how, How.EXPRESSION), formula, expanded, in_series(paths, EMBEDDED))
            for origin, (how, formula, expanded, paths) in row.flows.items()
        }
        return Value(flows, row.doubts, self)


@lru_cache(maxsize=256)
def _by_lower_case(columns: tuple[str, ...]) -> Mapping[str, str]:
    return dict(zip(map(str.lower, columns), columns, strict=True))


class StoredRows(Rows):
    """A table whose columns are known. Most are never used, so each is made when it is needed."""

    __slots__ = ("_by_key", "_columns", "_table")

    def __init__(self, table: Table, columns: tuple[str, ...]) -> None:
        super().__init__(())
        self._table = table
        self._columns = columns
        self._by_key = _by_lower_case(columns)

    @property
    def items(self) -> Sequence[Item]:
        if not self._items:
            table = self._table
            self._items = [
                (name, Value({(table, name): EXPANDED}, bare=True, starred=True))
                for name in self._columns
            ]
        return self._items

    def find(self, name: str, key: str) -> Field | None:
        stored = self._by_key.get(key)
        if stored is None:
            return None
        if stored != name and len(self._by_key) < len(self._columns) and name in self._columns:
            stored = name
        return stored, Value({(self._table, stored): PLAIN}, bare=True)


def opaque(reason: str, doubts: Iterable[Doubt] = ()) -> Rows:
    """Rows of which nothing is known, not even where they come from."""
    return Rows([Rest(shared=unknown([Doubt(None, reason), *doubts]))])
