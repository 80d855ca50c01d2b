"""One run of a routine, and the texts that its variables may hold at each statement."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from headwater_analysis.sql.limits import MAX_FOLDED_TEXTS
from headwater_analysis.sql.text.flow import Arm, Fork, ForkKind, outwards
from headwater_analysis.sql.text.folding import strings
from headwater_analysis.sql.text.folding.conditions import Test, Tests
from headwater_analysis.sql.text.folding.expressions import STARTS_STATEMENT, Folder, written
from headwater_analysis.sql.text.folding.options import (
    Budget,
    Choices,
    Option,
    OverBudget,
    applied,
    both,
    limited,
    under,
)
from headwater_analysis.sql.text.folding.rows import Row, elements_of, rows_of
from headwater_analysis.sql.text.lexer import Kind, Token, Tokens, tokenize
from headwater_analysis.sql.text.piece import ENDS, RETURNED, Piece, PieceKind, Routine
from headwater_analysis.sql.text.syntax import Syntax
from headwater_analysis.sql.text.tokens import bare_name, key_at

#: Gives the texts of a variable that something outside the routine's own statements fills.
Source = Callable[[], list[Option]]

_EMPTY = (Option("", {}),)


@dataclass(frozen=True, eq=False, slots=True)
class Unknown:
    """A part of a text that is not known."""

    number: int
    name: str
    frame: "Frame"
    index: int
    #: What follows SELECT in a query for its value, just before that statement.
    value: str
    #: It is whatever a loop has made of a variable, which no setting could tell.
    grows: bool = False


@dataclass(eq=False)
class Folding:
    """What all the frames of one script share."""

    syntax: Syntax
    #: Gives what a call of a user's function returns, or None if it calls no such function.
    returned: Callable[[Tokens, Folder], list[Option] | None]
    values: Mapping[str, str]
    budget: Budget = field(default_factory=Budget)
    unknowns: list[Unknown] = field(default_factory=list)
    #: By a condition's key: what it comes to under some choices, if its variables tell.
    outcomes: dict[Hashable, Callable[[Choices], bool | None]] = field(default_factory=dict)
    numbers: Iterator[int] = field(default_factory=lambda: count(1_000_000))

    def unknown_of(self, part: str) -> Unknown:
        return self.unknowns[ord(part) - strings.FIRST_UNKNOWN]

    def tokens(self, text: str) -> list[Token]:
        return tokenize(text, self.syntax)


def plain(name: str) -> str:
    """Spell a variable as frames know it."""
    return name.lower().lstrip(":")


class Frame:
    def __init__(self, folding: Folding, routine: Routine, pieces: Sequence[Piece]) -> None:
        self.folding = folding
        self.syntax = folding.syntax
        self.routine = routine
        self.pieces = pieces
        self.number = next(folding.numbers)
        self.tests = Tests(self)
        #: What the caller gives each parameter.
        self.arguments: dict[str, Source] = {}
        #: The constants of its package.
        self.constants: Mapping[str, Source] = {}
        #: The variables that a call fills, by the call's place. None where the text is not known.
        self.outputs: dict[tuple[int, str], Source | None] = {}
        #: Whether any text has rested on a parameter that no caller gave.
        self.needs_arguments = False
        #: The queries that give unknown parts their values, by the statement that they go before.
        self.before: dict[int, list[Piece]] = {}
        self._values: dict[tuple[str, int], list[Option]] = {}
        self._folded_up_to: dict[str, int] = {}
        self._unknowns: dict[tuple[int, str, bool], str] = {}
        self._forks: dict[Fork, Test] = {}

    @cached_property
    def is_tsql(self) -> bool:
        marked = any(name.startswith("@") for name in self.routine.variables)
        return self.syntax.name == "tsql" or (marked and not self.syntax.name)

    @property
    def sigil(self) -> str:
        """What stands before a variable's name in a statement."""
        return "@" if self.is_tsql else ":" if self.syntax.name == "snowflake" else ""

    @cached_property
    def _variables(self) -> set[str]:
        # The engine changes FOUND without any statement that fills it.
        return {*map(plain, self.routine.variables), *self.arguments} - {"found"}

    @cached_property
    def _fillers(self) -> dict[str, list[int]]:
        fillers: dict[str, set[int]] = {}
        for index, piece in enumerate(self.pieces):
            for name in piece.assigns:
                fillers.setdefault(plain(name), set()).add(index)
        for index, name in self.outputs:
            fillers.setdefault(name, set()).add(index)
        return {name: sorted(indexes) for name, indexes in fillers.items()}

    @cached_property
    def _starts(self) -> dict[Fork, int]:
        """The first statement under each fork."""
        starts: dict[Fork, int] = {}
        for index, piece in enumerate(self.pieces):
            for arm in outwards(piece.arm):
                if arm.fork in starts:
                    break
                starts[arm.fork] = index
        return starts

    def is_variable(self, name: str) -> bool:
        root = name.partition(".")[0]
        return root in self._variables or (root[:1] in ("@", "$") and root[:2] != "@@")

    def is_given(self, name: str) -> bool:
        """Whether it is a parameter that a caller gives, and that the routine leaves alone."""
        if name in self._fillers or name not in map(plain, self.routine.parameters):
            return False
        return name in self.arguments

    def last_filled(self, name: str, index: int) -> int:
        names = {name, name.partition(".")[0]}
        return sum(bisect_left(self._fillers.get(each, ()), index) for each in names)

    def returned_by(self, call: Tokens, folder: Folder) -> list[Option] | None:
        return self.folding.returned(call, folder)

    def fold(self, expression: str, index: int) -> list[Option]:
        """List the texts that an expression may have at a statement. None, if that never runs."""
        choices = self._choices(self._arm_at(index))
        if choices is None:
            return []
        options = under(choices, Folder(self, index).fold(self.folding.tokens(expression)))
        # SQL under a switch that the script turns off is still read, as static SQL is.
        options = list(filter(self._can_occur, options)) or options
        return limited(self._still_running(options, index))

    def _can_occur(self, option: Option) -> bool:
        """Whether each condition on the way to a text agrees with what its variables then hold."""
        outcomes = self.folding.outcomes
        return all(
            outcomes[key](option.choices) in (None, side)
            for key, side in option.choices.items()
            if key in outcomes
        )

    @cached_property
    def exits(self) -> list[int]:
        """The places where the routine ends early."""
        return [i for i, p in enumerate(self.pieces) if p.kind is PieceKind.TEXT and p.text == ENDS]

    def _still_running(self, options: list[Option], index: int) -> list[Option]:
        """Drop the texts of the branches that have ended the routine before a statement."""
        for at in self.exits[: bisect_left(self.exits, index)]:
            arms = list(outwards(self.pieces[at].arm))
            forks = [arm.fork for arm in arms]
            is_sure = all(fork.kind is not ForkKind.LOOP for fork in forks)
            if is_sure and not self._may_stop(arms, self._arm_at(index)):
                self._budget.spend(len(options))
                ended = self._choices(self.pieces[at].arm)
                if ended and self.pieces[at].labels == self.pieces[index].labels:
                    running = [o for o in options if not ended.items() <= o.choices.items()]
                    options = running or options
        return options

    def result(self) -> list[Option]:
        """List the texts that the function may return."""
        found = (self._filled(RETURNED, index) for index in self._fillers.get(RETURNED, ()))
        return limited(option for options in found for option in options)

    def unknown(self, name: str, index: int, value: str, *, grows: bool = False) -> list[Option]:
        given = self.folding.values.get(name.lstrip("@$"))
        if given is not None and not grows and value.lstrip(":") == name:
            return [Option(given, {})]
        key, unknowns = (index, value, grows), self.folding.unknowns
        if key not in self._unknowns:
            if len(unknowns) >= strings.MOST_UNKNOWNS:
                raise OverBudget
            self._unknowns[key] = chr(strings.FIRST_UNKNOWN + len(unknowns))
            unknowns.append(Unknown(len(unknowns), name.lstrip("@$"), self, index, value, grows))
        return [Option(self._unknowns[key], {})]

    def value(self, name: str, index: int) -> list[Option]:
        """List the texts that a variable may hold just before a statement."""
        parameters = self.routine.parameters
        if name[:1] == "$" and name[1:].isdecimal() and 0 < int(name[1:]) <= len(parameters):
            name = plain(parameters[int(name[1:]) - 1])
        root = name.partition(".")[0]
        fillers = self._fillers.get(name, [])
        if root != name:
            fillers = sorted({*fillers, *self._fillers.get(root, ())})
        earlier = fillers[: bisect_left(fillers, index)]
        # In order, so that a long chain of appends takes no recursion.
        while (done := self._folded_up_to.get(name, 0)) < len(earlier):
            self._folded_up_to[name] = done + 1
            self._filled(name, earlier[done])
        return limited(self._reaching(name, index, self._arm_at(index), fillers))

    def _arm_at(self, index: int) -> Arm | None:
        return self.pieces[index].arm if index < len(self.pieces) else None

    def _reaching(
        self, name: str, index: int, place: Arm | None, fillers: list[int]
    ) -> Iterator[Option]:
        """Go back through what fills a variable, until every way to the statement has met one."""
        here = self._choices(place)
        ways = [] if here is None else [here]
        around = {(arm.fork, arm.taken) for arm in outwards(place)}
        carried = self._carrying_loop(place, fillers)
        labels = self.pieces[min(index, len(self.pieces) - 1)].labels if self.pieces else 0
        for at in reversed(fillers[: bisect_left(fillers, index)]):
            if not ways or (carried and at < self._starts[carried.fork]):
                break
            self.folding.budget.spend(len(ways))
            if len(ways) > MAX_FOLDED_TEXTS:
                raise OverBudget
            if self.pieces[at].labels != labels and len(fillers) > 1:
                # A GOTO may come from anywhere.
                yield from _each(ways, self.unknown(name, index, self._spelled(name), grows=True))
                return
            arms = [a for a in outwards(self.pieces[at].arm) if (a.fork, a.taken) not in around]
            arms.reverse()
            loop = next((arm for arm in arms if arm.fork.kind is ForkKind.LOOP), None)
            stops = self._may_stop(arms, place)
            if loop:
                arms = arms[: arms.index(loop)]
            taken, ways = self._split(ways, arms, at if stops else None)
            if taken:
                filled = self._after(loop, name, index, fillers) if loop else self._filled(name, at)
                yield from _each(taken, filled)
        if ways and carried:
            yield from _each(ways, self._after(carried, name, index, fillers))
        elif ways:
            yield from _each(ways, self._at_start(name, index, bool(fillers)))

    def _may_stop(self, arms: list[Arm], place: Arm | None) -> bool:
        """Whether an error may skip a statement under these arms, and yet lead to `place`."""
        return any(arm.fork.may_stop for arm in arms) or any(
            arm.fork.kind is ForkKind.HANDLER for arm in outwards(place)
        )

    def _split(
        self, ways: list[Choices], arms: list[Arm], skippable: int | None
    ) -> tuple[list[Choices], list[Choices]]:
        """Part the ways into those that go through all of these arms, and the others."""
        tests = [(self._test(a.fork), a.taken) for a in arms if a.fork.kind is ForkKind.TEST]
        if skippable is not None:
            tests.append((Test((self.number, "stops", skippable)), True))
        passed: list[Choices] = []
        for test, taken in tests:
            passed += _joined(ways, test.side(not taken))
            ways = _joined(ways, test.side(taken))
        return ways, passed

    def _choices(self, place: Arm | None) -> Choices | None:
        ways, _ = self._split([{}], list(outwards(place)), None)
        return ways[0] if ways else None

    def _test(self, fork: Fork) -> Test:
        if fork not in self._forks:
            condition = self.folding.tokens(fork.condition)
            self._forks[fork] = self.tests.of(condition, self._starts[fork], fork)
        return self._forks[fork]

    def _carrying_loop(self, place: Arm | None, fillers: list[int]) -> Arm | None:
        """The innermost loop around a place in which the variable is filled."""
        loops = (arm for arm in outwards(place) if arm.fork.kind is ForkKind.LOOP)
        return next((loop for loop in loops if self._within(loop, fillers)), None)

    def _within(self, loop: Arm, fillers: list[int]) -> list[int]:
        later = fillers[bisect_left(fillers, self._starts[loop.fork]) :]
        self.folding.budget.spend(len(later) // 10)
        return [i for i in later if any(a.fork is loop.fork for a in outwards(self.pieces[i].arm))]

    def _after(self, loop: Arm, name: str, index: int, fillers: list[int]) -> list[Option]:
        """What any number of a loop's rounds leave in a variable. Only appends are understood."""
        within = self._within(loop, fillers)
        # What a cursor fetches is a plain variable, and what is built from itself is not.
        cells = (self._cell(row, name, at) for at in within for row in self._rows(at))
        grows = any(self._is_foldable(token) for cell in cells for token in cell or ())
        unknown = self.unknown(name, index, self._spelled(name), grows=grows)
        appended = [self._appended(name, at) for at in within]
        if not all(appended):
            return unknown
        start = self._starts[loop.fork]
        before = limited(self._reaching(name, start, loop.outer, fillers))
        return self._extended(before, [each for more in appended for each in more], unknown)

    def _extended(
        self, before: list[Option], appended: list[Option], unknown: list[Option]
    ) -> list[Option]:
        """A text with something appended many times. Whole statements are alike however many."""
        is_whole = all(STARTS_STATEMENT.match(each.text or "") for each in appended)
        more = appended if is_whole else unknown
        sign = ";\n" if is_whole else " "
        return applied(lambda texts: sign.join(filter(None, texts)), [before, more], self._budget)

    @property
    def _budget(self) -> Budget:
        return self.folding.budget

    def _appended(self, name: str, at: int) -> list[Option]:
        """What a statement adds to the end of a variable. Nothing, if it does anything else."""
        rows = self._rows(at)
        value = self._cell(rows[0], name, at) if len(rows) == 1 else None
        own = [i for i, token in enumerate(value or ()) if token.text.lower() == name]
        if not value or len(own) != 1:
            return []
        head = " ".join(token.key for token in value[: own[0]] if token.key != ":")
        follows = key_at(value, own[0] + 1)
        if (head, follows) not in (("", "||"), ("", "+"), ("CONCAT (", ",")):
            return []
        if follows == "+" and not any(token.kind is Kind.STRING for token in value):
            return []
        # What else it reads may have been filled in an earlier round.
        if (name, -at - 1) not in self._values:
            self._values[name, -at - 1] = []
            folder = Folder(self, at, name, written(rows[0].source), ((name, _EMPTY),))
            self._values[name, -at - 1] = [Option(each.text, {}) for each in folder.fold(value)]
        return self._values[name, -at - 1]

    def _at_start(self, name: str, index: int, is_filled_later: bool) -> list[Option]:
        if source := self.arguments.get(name) or self.constants.get(name):
            return source()
        if name in ("tg_table_name", "tg_relname") and (table := self.routine.trigger_table):
            last = table.rpartition(".")[2]
            return [Option(last[1:-1] if last.startswith('"') else last.lower(), {})]
        is_parameter = name in map(plain, self.routine.parameters)
        self.needs_arguments |= is_parameter
        is_own = not is_parameter and not self.is_shared(name) and "." not in name
        if is_own and is_filled_later:
            return [Option(None, {})]
        return self.unknown(name, index, self._spelled(name))

    def is_shared(self, name: str) -> bool:
        """Whether other routines can fill the variable too."""
        is_sessions = name[:1] in ("@", "$") and not self.is_tsql and not name[1:].isdecimal()
        return is_sessions or name in self.routine.inherited

    def _spelled(self, name: str) -> str:
        return f":{name}" if f":{name.partition('.')[0]}" in self.routine.variables else name

    def _filled(self, name: str, at: int) -> list[Option]:
        """The texts that one statement gives a variable."""
        if (name, at) not in self._values:
            # Until it is known: a loop's rounds may lead back here.
            self._values[name, at] = self.unknown(name, at + 1, self._spelled(name), grows=True)
            options = self._fill(name, at)
            self._values[name, at] = options or self.unknown(name, at + 1, self._spelled(name))
        return self._values[name, at]

    def _fill(self, name: str, at: int) -> list[Option]:
        if (at, name) in self.outputs:
            source = self.outputs[at, name]
            return source() if source else []
        rows, choices = self._rows(at), self._choices(self.pieces[at].arm)
        values = [self._cell(row, name, at) for row in rows]
        if choices is None or not all(values):
            return []
        options: list[Option] = []
        for number, (row, value) in enumerate(zip(rows, values, strict=True)):
            if row.source and (appended := self._appended(name, at)):
                unknown = self.unknown(name, at + 1, self._spelled(name), grows=True)
                return self._extended(self.value(name, at), appended, unknown)
            if row.source and not any(self._is_foldable(token) for token in value or ()):
                return []
            folder = Folder(self, at, name, written(row.source))
            picked: Choices = {(self.number, "row", at): number} if len(rows) > 1 else {}
            options += under(picked, folder.fold(value or ()))
        if (
            rows
            and all(row.source for row in rows)
            and (self.is_tsql or self.syntax.name == "mysql")
        ):
            # A query that finds no row leaves the variable as it was.
            key, kept = (self.number, "finds", at), self.value(name, at)
            kept = [
                option for option in kept if option.text and not strings.UNKNOWN.search(option.text)
            ]
            options = (
                [*under({key: True}, options), *under({key: False}, kept)] if kept else options
            )
        return limited(under(choices, options))

    def _is_foldable(self, token: Token) -> bool:
        return token.kind is Kind.STRING or self.is_variable(token.text.lower())

    def _rows(self, at: int) -> list[Row]:
        piece = self.pieces[at]
        if piece.kind not in (PieceKind.STATEMENT, PieceKind.TEXT) or piece.fills_element:
            return []
        tokens = self.folding.tokens(piece.text)
        self._budget.spend(len(tokens) // 20)
        if piece.written[:7].upper() == "FOREACH":
            elements = elements_of(self._array(tokens[1:], at))
            return rows_of(self.folding.tokens(_values(elements))) if elements else []
        return rows_of(tokens)

    def _array(self, expression: Tokens, at: int) -> Tokens:
        """An array's constructor, also where it is all that was ever put into a variable."""
        name = bare_name(expression[0]) if len(expression) == 1 else ""
        fillers = self._fillers.get(name, ())
        if len(fillers) != 1 or name in self.routine.parameters or self.is_shared(name):
            return expression
        piece = self.pieces[fillers[0]]
        tokens = self.folding.tokens(piece.text)[1:]
        is_constant = all(token.kind is not Kind.WORD or token.key == "ARRAY" for token in tokens)
        return tokens if is_constant and fillers[0] < at and not piece.fills_element else ()

    def _cell(self, row: Row, name: str, at: int) -> Tokens | None:
        names = [plain(each) for each in self.pieces[at].assigns]
        if name in names:
            return row.cells[names.index(name)].value if len(row.cells) == len(names) else None
        return dict(row.cells).get(name.partition(".")[2]) if len(names) == 1 else None


def _values(elements: list[Tokens]) -> str:
    return "VALUES " + ", ".join(f"({written(element)})" for element in elements)


def _each(ways: list[Choices], options: list[Option]) -> Iterator[Option]:
    return (option for way in ways for option in under(way, options))


def _joined(ways: list[Choices], side: Choices | None) -> list[Choices]:
    if side is None:
        return []
    return [joint for way in ways if (joint := both(way, side)) is not None]
