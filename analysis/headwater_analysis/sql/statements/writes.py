"""The tables that a statement writes to, permanent or temporary."""

from collections.abc import Sequence

from headwater_analysis.sql.model import Location, Relation
from headwater_analysis.sql.query.analysis import Analysis, PendingWrite
from headwater_analysis.sql.query.read_set import Interim, ReadSet
from headwater_analysis.sql.query.values import (
    CONSTANT,
    Doubt,
    Item,
    Rest,
    Rows,
    Value,
    coarsen,
    either,
    unknown,
)
from headwater_analysis.sql.syntax.tokens import Name
from headwater_analysis.sql.text.unknowns import UNSET, has_marker
from headwater_graph.model.vocabulary import LineageKind


class Target:
    """A table that exists and is written to, permanent or temporary."""

    def __init__(self, name: Name, analysis: Analysis, path: str | None = None) -> None:
        """With a `path`, it is a table that is known only by its folder."""
        session = analysis.session
        self._analysis = analysis
        self._name = name
        self._interim = session.temporary(name)
        if self._interim is None and session.is_temporary_name(name):
            with analysis.separately() as reads:
                self._interim = Interim(analysis.read_named(name)[0], reads)
        self._path = path
        self.table: Relation | None = None
        if self._interim is None:
            self.table = session.existing(name) if path is None else Location(path)

    @property
    def rows(self) -> Rows:
        if self.table is not None:
            return self._analysis.columns_of(self.table)
        assert self._interim is not None
        return self._interim.rows

    @property
    def automatic(self) -> frozenset[str]:
        known = self._analysis.session.known(self.table) if self.table else self._interim
        return known.automatic if known else frozenset()

    def read(self) -> Rows:
        if self.table is not None:
            return self._analysis.read_stored(self.table)
        assert self._interim is not None
        return self._analysis.read_interim(self._interim)

    def column(self, name: str) -> str | None:
        """Note a column that the statement names, and return its stored spelling, if it exists."""
        analysis, rows = self._analysis, self.rows
        found = rows.find(name, name.lower())
        if found is None and not rows.rests:
            return None
        name = found[0] if found else analysis.spelling(name)
        if self.table is not None:
            analysis.root.named[analysis.table(self.table), name] = None
        return name

    def assign(self, name: str, value: Value) -> Item:
        column = self.column(name)
        if column is not None:
            return column, value
        reason = f"The column {name} is not among the known columns of {self._name[-1]}."
        if has_marker(name):
            reason = UNSET + name
        elif self.table:
            self._analysis.session.refuse_guess(self.table)
        own = [Doubt(self._analysis.table(self.table), reason)] if self.table else []
        return Rest(shared=unknown(value.coarsen(reason).union(own)))

    def empty(self) -> None:
        """Forget what was put into a temporary table."""
        if self._interim is not None:
            items = [Rest() if isinstance(i, Rest) else (i[0], CONSTANT) for i in self.rows.items]
            emptied = Interim(Rows(items), ReadSet(), self._interim.automatic)
            keep_temporary(self._name, emptied, self._analysis)

    def refreshed(self) -> "Target":
        """Return the same table, with what has just been written to it."""
        return Target(self._name, self._analysis, self._path)

    def write(
        self,
        items: Sequence[Item],
        kind: LineageKind = LineageKind.WRITE,
        *,
        in_place: bool = False,
        replaces: bool = False,
    ) -> None:
        """Record a write. `replaces` says that nothing is left of what these columns held."""
        analysis = self._analysis
        if self.table is not None:
            analysis.writes.append(PendingWrite(self.table, kind, items, analysis.reads, in_place))
            return
        assert self._interim is not None
        reads = ReadSet()
        reads.uses = {analysis.reads: None, analysis.root: None}
        if in_place or not replaces:
            reads.uses[self._interim.reads] = None
        rows = _filled(self._interim.rows, Rows(items), replaces)
        keep_temporary(self._name, Interim(rows, reads, self._interim.automatic), analysis)


def keep_temporary(name: Name, interim: Interim, analysis: Analysis) -> None:
    analysis.session.temporaries[analysis.session.temporary_key(name)] = interim
    analysis.changes_session = True


def _filled(old: Rows, new: Rows, replaces: bool) -> Rows:
    """A temporary table's columns, after these have been written to it."""
    fresh = {name.lower(): (name, value) for name, value in merged(new).placed()}
    items: list[Item] = []
    for item in old.items:
        if not isinstance(item, Rest) and (found := fresh.pop(item[0].lower(), None)):
            was_empty = not item[1].flows and not item[1].doubts
            item = (item[0], found[1] if replaces or was_empty else either([item[1], found[1]]))
        items.append(item)
    for name, value in fresh.values():
        # It is one of the columns behind a star.
        before = [rest.column(name) for rest in old.rests]
        if len(before) > 1:
            before = [unknown(coarsen(old.rests, f"It is not known which table gave {name}."))]
        items.append((name, value if replaces else either([*before, value])))
    loose = frozenset(doubt for rest in new.rests for doubt in rest.coarsen())
    if not loose:
        return Rows(items)
    return Rows(
        [i.doubted(loose) if isinstance(i, Rest) else (i[0], i[1].doubted(loose)) for i in items]
    )


def merged(rows: Rows) -> Rows:
    """Merge the values of each column that several clauses write to."""
    values: dict[str, list[Value]] = {}
    for item in rows.items:
        if not isinstance(item, Rest):
            values.setdefault(item[0], []).append(item[1])
    return Rows([(name, either(each)) for name, each in values.items()])


def by_position(rows: Rows, names: Sequence[str] | None, short: bool = False) -> list[Item]:
    """Match a query's columns to the target's names, as far as both orders are known."""
    items, placed = rows.items, rows.placed()
    if names is None:
        reason = "The target's columns are not known, so values cannot be matched by position."
        return [Rest(shared=unknown(coarsen(items, reason)))]
    if len(placed) > len(names) or (not rows.rests and len(items) < len(names) and not short):
        reason = "The number of values differs from the number of the target's known columns."
        return [Rest(shared=unknown(coarsen(items, reason)))]
    matched: list[Item] = [(name, field[1]) for name, field in zip(names, placed, strict=False)]
    if not rows.rests:
        return matched
    others = list(items[len(placed) :])
    end = len(names)
    # Where every column is filled, those after the last star can be counted from the end.
    while not short and end > len(placed) and not isinstance(last := others[-1], Rest):
        end -= 1
        matched.append((names[end], last[1]))
        others.pop()
    reason = "Values are matched by position, and the columns behind a * are not known."
    return [*matched, Rest(shared=unknown(coarsen(others, reason)))]
