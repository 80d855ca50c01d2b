"""Chooses the arms of a template's unknown branches, so that a few readings cover them all."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations, islice, product
from random import Random

#: A condition may have many ways to come true, and only so many are tried.
_MOST_WAYS = 32
#: With up to so many unknown conditions, every combination of their answers is read.
_FEW_CONDITIONS = 4
#: With up to so many, each three of them are read in every combination. With more, each two.
_SOME_CONDITIONS = 8
#: A variable that is compared with several values makes a test of each.
_MOST_TESTS = 24


@dataclass(frozen=True, slots=True)
class Unknown:
    """That something unknown is true or, with a `value`, that it equals this value."""

    subject: str
    value: str | None = None


@dataclass(frozen=True, slots=True)
class Not:
    condition: "Condition"


@dataclass(frozen=True, slots=True)
class Both:
    left: "Condition"
    right: "Condition"


Condition = bool | Unknown | Not | Both
Assumptions = dict[Unknown, bool]


def either(left: Condition, right: Condition) -> Condition:
    return Not(Both(Not(left), Not(right)))


class Branches:
    """One reading assumes one answer for each condition, wherever the template tests it."""

    def __init__(self) -> None:
        self._assumed: Assumptions = {}
        #: The conditions of the arms that are open.
        self._path: list[Condition] = []
        self._tried: set[tuple[Hashable, bool]] = set()
        #: The arms that no reading has taken yet, each with the conditions that lead to it.
        self._waiting: dict[tuple[Hashable, bool], list[Condition]] = {}
        #: Every condition that the branches have tested, and what each reading assumed.
        self._unknowns: dict[Unknown, None] = {}
        self._read: list[Assumptions] = []
        #: An edge that needs three particular arms may be in no reading.
        self.are_too_many = False

    @contextmanager
    def choose(self, place: Hashable, condition: Condition) -> Iterator[bool]:
        """Say whether a branch is taken in this reading. Its arm is read inside the block."""
        taken = (place, True) not in self._tried or (place, False) in self._tried
        if not self._assume([condition if taken else Not(condition)]):
            taken = not taken
            self._assume([condition if taken else Not(condition)])
        held, other = (condition, Not(condition)) if taken else (Not(condition), condition)
        self._tried.add((place, taken))
        self._waiting.pop((place, taken), None)
        if (place, not taken) not in self._tried and next(_ways(other, True, {}), None) is not None:
            self._waiting[place, not taken] = [*self._path, other]
        self._path.append(held)
        try:
            yield taken
        finally:
            self._path.pop()

    def next_reading(self) -> bool:
        """Aim the next reading at as many waiting arms as go together. False if none is left."""
        self._read.append(self._assumed)
        self._unknowns.update(dict.fromkeys(self._assumed))
        self._assumed = {}
        has_aim = False
        for arm, conditions in list(self._waiting.items()):
            is_aim = self._assume(conditions)
            # An arm that fails with nothing else assumed can never be reached.
            if is_aim or not has_aim:
                del self._waiting[arm]
                self._tried.add(arm)
            has_aim |= is_aim
        return has_aim or self._next_combination()

    def _next_combination(self) -> bool:
        """One branch may choose the column and another the table, so pairs of arms matter too."""
        unknowns = list(self._unknowns)
        subjects = {each.subject for each in unknowns}
        if len(subjects) > _FEW_CONDITIONS or len(unknowns) > 2 * _FEW_CONDITIONS:
            self.are_too_many = len(subjects) > _SOME_CONDITIONS or (
                len(subjects) > 1 and len(unknowns) > _MOST_TESTS
            )
            size = 2 if self.are_too_many else min(len(subjects), 3)
            return size > 1 and self._next_groups(unknowns[:_MOST_TESTS], size)
        for answers in product((True, False), repeat=len(unknowns)):
            wanted = dict(zip(unknowns, answers, strict=True))
            is_read = any(earlier.items() <= wanted.items() for earlier in self._read)
            conditions = [each if holds else Not(each) for each, holds in wanted.items()]
            if not is_read and len(self._read) < 2**_FEW_CONDITIONS and self._assume([*conditions]):
                return True
        return False

    def _next_groups(self, unknowns: list[Unknown], size: int) -> bool:
        """Aim at as many unread answers to `size` conditions as go together."""
        groups = [g for g in combinations(unknowns, size) if len({u.subject for u in g}) == size]
        # An order with no pattern to it needs fewer readings.
        shuffler = Random(len(self._read))
        shuffler.shuffle(groups)
        for group in groups:
            read = {tuple(map(earlier.get, group)) for earlier in self._read}
            unread = [each for each in product((True, False), repeat=size) if each not in read]
            shuffler.shuffle(unread)
            for answers in unread:
                pairs = zip(group, answers, strict=True)
                if self._assume([each if holds else Not(each) for each, holds in pairs]):
                    break
        return bool(self._assumed)

    def _assume(self, conditions: list[Condition]) -> bool:
        ways = [self._assumed]
        for condition in conditions:
            found = (way for assumed in ways for way in _ways(condition, True, assumed))
            ways = list(islice(found, _MOST_WAYS))
        if ways:
            self._assumed = ways[0]
        return bool(ways)


def _ways(condition: Condition, wanted: bool, assumed: Assumptions) -> Iterator[Assumptions]:
    """Yield the ways to add to the assumptions that give a condition the wanted answer."""
    if isinstance(condition, Not):
        yield from _ways(condition.condition, not wanted, assumed)
    elif isinstance(condition, Both):
        if not wanted:
            yield from _ways(condition.left, False, assumed)
        for way in islice(_ways(condition.left, True, assumed), _MOST_WAYS):
            yield from _ways(condition.right, wanted, way)
    elif isinstance(condition, bool) or condition in assumed:
        if wanted == (condition if isinstance(condition, bool) else assumed[condition]):
            yield assumed
    elif not wanted or not _equals_another(condition, assumed):
        yield {**assumed, condition: wanted}


def _equals_another(test: Unknown, assumed: Assumptions) -> bool:
    return test.value is not None and any(
        holds and other.subject == test.subject and other.value is not None
        for other, holds in assumed.items()
    )
