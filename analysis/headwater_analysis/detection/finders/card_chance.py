"""Which kinds of number are cards. One long number in ten passes Luhn, so groups are judged."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TYPE_CHECKING

from headwater_analysis.detection.chance import chance_of_at_least
from headwater_analysis.detection.finders.card_kinds import OTHER_CARD, Context, Kind
from headwater_analysis.detection.finders.card_numbers import CARD_WORD
from headwater_analysis.detection.tally import Mark

if TYPE_CHECKING:
    from headwater_analysis.detection.finders.card_tally import CardTally

_LUHN_CHANCE = 0.1
#: How often a column of other numbers may pass the test.
_SIGNIFICANCE = 1e-4
#: And how often numbers may that are called cards.
_SIGNIFICANCE_IF_CALLED = 0.01
#: This many numbers, most of them invalid, show that their kind is not cards.
_ENOUGH_TO_REFUTE = 8
#: And this many show a series, such as timestamps, that says nothing of the numbers outside it.
_SERIES_OF_PREFIX, _SERIES_OF_FORM = 32, 100
#: People put anything under these names, cards too.
_VAGUE_NAME = re.compile(
    r"^((member|customer|client|payment|external|ext) )?(ref|reference|account|acct)"
    r"( (no|nr|num|number))?$"
)

_Group = list[Kind]
_Trait = Callable[[Kind], Hashable]


class Verdict:
    def __init__(self, tally: "CardTally") -> None:
        self._tally = tally
        self._name = tally.name
        self._samples = tally.samples
        self._of_name = self._in_name()
        lengths = {kind.length for kind, sample in self._samples.items() if any(sample.values())}
        self._kinds = [
            kind
            for kind, sample in self._samples.items()
            if lengths and sample and (kind.whole or kind.issued or kind.length in lengths)
        ]

    def accepted(self) -> set[Mark]:
        """Return the marks of the numbers that are cards."""
        groups = _split(self._kinds, self._is_called_otherwise)
        cards = {kind for group in groups for kind in self._cards_among(group)}
        cards.update(self._miscalled(has_cards=self._valid(cards) > 0))
        # A word such as "reference" explains its series, and not a valid number outside it.
        for called_alike in _split(self._called(Context.OTHER, self._kinds), _lead):
            cards.update(kind for group in self._strays(called_alike) for kind in group)
        found: set[Mark] = {(kind, True) for kind in cards}
        name = self._name
        if name.suggests(CARD_WORD) and not name.has(OTHER_CARD) and not name.is_identifier:
            found |= self._rounded()
        return found

    def doubted(self) -> set[Mark]:
        """Return the marks of the numbers that may be cards, although more speaks against it."""
        others = self._called(Context.OTHER, self._kinds)
        if len(self._distinct(self._samples)) < _ENOUGH_TO_REFUTE and self._share(others) >= 0.5:
            return {(kind, True) for kind in others}
        rest = self._unrefuted(others, _lead, _SERIES_OF_FORM)
        groups = (*self._strays(others), rest if self._share(rest) == 1 else [])
        if strays := {(kind, True) for group in groups for kind in group}:
            return set(strays)
        is_named = self._name.is_identifier and not self._name.has(_VAGUE_NAME)
        if is_named or self._name.has(OTHER_CARD):
            return set()
        rounded = self._rounded()
        return rounded if self._tally.rows_with(*rounded) > self._tally.filled / 2 else set()

    def _in_name(self) -> Context:
        if self._name.has(OTHER_CARD):
            return Context.OTHER_CARD
        if self._name.has(CARD_WORD):
            return Context.CARD
        # Where a column's identifiers have another form, its name does not explain a long number.
        is_usual = self._tally.whole_numbers > self._tally.filled / 5
        is_usual |= len(self._distinct(k for k in self._samples if k.whole)) >= _SERIES_OF_FORM
        return Context.OTHER if self._name.is_identifier and is_usual else Context.NONE

    def _cards_among(self, kinds: _Group) -> Iterator[Kind]:
        called_otherwise = self._is_called_otherwise(kinds[0])
        if self._have_their_own_check_digit(kinds):
            kinds = self._called(Context.CARD, kinds)
        groups = [group for group in self._ways_to_group(kinds) if len(self._distinct(group)) > 3]
        accepted = [each for each in groups if self._beats(each, _SIGNIFICANCE / len(groups))]
        if not called_otherwise:
            accepted += (*self._few_introduced(kinds), *self._few_bare(kinds))
        elif self._share(kinds) == 1:
            least = 2 if all(kind.whole for kind in kinds) else 3
            accepted += [kinds] if self._valid(kinds) >= least else []
        for group in accepted:
            yield from group

    def _ways_to_group(self, kinds: _Group) -> Iterator[_Group]:
        """Cards may hide among other numbers, and differ from them in any of these ways."""
        issued = [kind for kind in kinds if kind.issued]
        yield issued
        for trait in (_form, _lead, _prefix):
            groups = _split(issued, trait)
            if len(groups) > 1:
                yield from groups
                largest = max(groups, key=lambda group: len(self._distinct(group)))
                yield [kind for group in groups if group is not largest for kind in group]

    def _few_introduced(self, kinds: _Group) -> Iterator[_Group]:
        """Too few for a test, but a word calls them cards. Half must be valid."""
        introduced = self._called(Context.CARD, kinds)
        if self._share(introduced) >= 0.5:
            yield introduced
        groups = (*_split(introduced, _lead), *_split(introduced, _form))
        for group in groups:
            # One valid number is no news where many others like it were not.
            is_news = self._beats(group, _SIGNIFICANCE_IF_CALLED / len(groups))
            if is_news and self._share(group) >= 0.5:
                yield group
        rest = self._unrefuted(introduced, _lead)
        if self._share(rest) == 1:
            yield rest
        yield from self._strays(introduced)

    def _few_bare(self, kinds: _Group) -> Iterator[_Group]:
        """Too few for a test, as when one customer typed a card into a note. Most must be valid."""
        bare = self._called(Context.NONE, kinds)
        whole, in_text = [k for k in bare if k.whole], [k for k in bare if not k.whole]
        yield from (group for group in _split(whole, _is_grouped) if self._share(group) >= 0.75)
        rest = self._unrefuted(self._unrefuted(in_text, _lead), _form)
        for group in _split(rest, _is_grouped):
            # What is left of many other numbers may be only more of them.
            if self._share(group) >= (0.66 if len(rest) == len(in_text) else 1):
                yield group
        yield from self._strays(whole)
        yield from self._strays(in_text)

    def _strays(self, kinds: _Group) -> Iterator[_Group]:
        """The numbers outside every long series, if all of them are valid."""
        for trait, least in ((_form, _SERIES_OF_FORM), (_form_and_prefix, _SERIES_OF_PREFIX)):
            rest = self._unrefuted(kinds, trait, least)
            # A counter that has just reached its next prefix has left no series.
            series = {(kind.length, kind.prefix) for kind in set(kinds).difference(rest)}
            if series and self._share(rest) == 1 and not any(_adjoins(k, series) for k in rest):
                yield rest

    def _miscalled(self, *, has_cards: bool) -> Iterator[Kind]:
        """A few valid numbers after a word such as "order", where more speaks for cards."""
        few = self._called(Context.OTHER, self._kinds)
        for group in _split(few, _is_grouped):
            distinct, one = len(self._distinct(group)), group[0]
            if self._share(group) < 1 or distinct >= _ENOUGH_TO_REFUTE:
                continue
            if one.whole:
                likely = len(group) == len(few) and self._name.has(_VAGUE_NAME)
            else:
                likely = has_cards or distinct > 1 or self._has_short_numbers(one.lead)
            if likely or (_is_grouped(one) and len(group) == len(few)):
                yield from group

    def _has_short_numbers(self, lead: str) -> bool:
        """Where other orders have short numbers, the word does not explain a long one."""
        shorter = rf"(?i)\b{re.escape(lead)}\b[^0-9\0]{{1,8}}[0-9]{{3,11}}(?![ .-]?[0-9])"
        return bool(lead and re.search(shorter, self._tally.first_text))

    def _rounded(self) -> set[Mark]:
        # One number in ten ends in a zero anyway, and then the others that fail the check do not.
        failing = {n.value: n.kind for n in self._tally.opening if n.kind.whole and not n.luhn}
        if sum(kind.rounded for kind in failing.values()) < 0.75 * len(failing):
            return set()
        return {(kind, valid) for kind in self._samples if kind.rounded for valid in (False, True)}

    def _have_their_own_check_digit(self, kinds: _Group) -> bool:
        """Many identifiers use Luhn too, but they ignore issuers' prefixes, or count upwards."""
        # Other lengths, such as IMEIs', say nothing of these.
        lengths = {kind.length for kind in kinds if any(self._samples[kind].values())}
        wanted = {kind for kind in kinds if kind.length in lengths}
        alike = {number.value: number for number in self._tally.opening if number.kind in wanted}
        passing = [number for number in alike.values() if number.luhn]
        if len(passing) < _ENOUGH_TO_REFUTE or len(passing) < 0.9 * len(alike):
            return False
        if sum(number.kind.issued for number in passing) < 0.6 * len(passing):
            return True
        starts = Counter(number.value // 10**6 for number in passing)
        return self._is_called_otherwise(kinds[0]) and len(starts) == 1

    def _called(self, context: Context, kinds: _Group) -> _Group:
        return [kind for kind in kinds if (kind.context or self._of_name) is context]

    def _is_called_otherwise(self, kind: Kind) -> bool:
        return (kind.context or self._of_name) in (Context.OTHER, Context.OTHER_CARD)

    def _unrefuted(self, kinds: _Group, trait: _Trait, least: int = _ENOUGH_TO_REFUTE) -> _Group:
        return [
            kind
            for group in _split(kinds, trait)
            if len(self._distinct(group)) < least or self._share(group) >= 0.5
            for kind in group
        ]

    def _beats(self, group: _Group, significance: float) -> bool:
        distinct = self._distinct(group)
        valid = sum(distinct.values())
        return chance_of_at_least(valid, len(distinct), _LUHN_CHANCE) <= significance

    def _share(self, group: _Group) -> float:
        distinct = self._distinct(group)
        return sum(distinct.values()) / len(distinct) if distinct else 0

    def _valid(self, group: Iterable[Kind]) -> int:
        return sum(self._distinct(group).values())

    def _distinct(self, group: Iterable[Kind]) -> dict[int, bool]:
        """One order number on a hundred lines is one throw of the dice."""
        distinct: dict[int, bool] = {}
        for kind in group:
            distinct.update(self._samples[kind])
        return distinct


def _adjoins(kind: Kind, series: set[tuple[int, str]]) -> bool:
    nearby = {str(int(kind.prefix or 0) + step) for step in (-1, 1)}
    nearby |= {prefix[0] for prefix in nearby}
    return kind.width == kind.length and any((kind.length, each) in series for each in nearby)


def _split(kinds: _Group, by: _Trait) -> list[_Group]:
    groups = defaultdict(list)
    for kind in kinds:
        groups[by(kind)].append(kind)
    return list(groups.values())


def _form(kind: Kind) -> Hashable:
    return kind.length, kind.width, kind.whole


def _lead(kind: Kind) -> Hashable:
    return kind.lead


def _prefix(kind: Kind) -> Hashable:
    return kind.prefix


def _form_and_prefix(kind: Kind) -> Hashable:
    return _form(kind), kind.prefix


def _is_grouped(kind: Kind) -> Hashable:
    return kind.width > kind.length
