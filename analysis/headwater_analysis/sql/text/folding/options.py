"""The texts that an expression may have, each with the branches that lead to it."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from headwater_analysis.sql.limits import MAX_FOLDED_CHARACTERS, MAX_FOLDED_TEXTS, MAX_FOLDING_STEPS
from headwater_analysis.sql.text.folding.strings import Text, Texts

#: What was decided at each fork. Two texts go together only if they agree on all of them.
Choices = Mapping[Hashable, Hashable]

#: Among the choices of each text whose siblings were left out.
CUT = "cut"
_CHARACTERS_OF_A_STEP = 1_000


class Option(NamedTuple):
    text: Text
    choices: Choices


class OverBudget(Exception):
    """Folding has done all the work that one script, or one text, may take."""


class Budget:
    def __init__(self) -> None:
        self._steps = 0

    def spend(self, steps: int, text: Text = None) -> None:
        self._steps += steps + len(text or "") // _CHARACTERS_OF_A_STEP
        if self._steps > MAX_FOLDING_STEPS or len(text or "") > MAX_FOLDED_CHARACTERS:
            raise OverBudget


def both(first: Choices, second: Choices) -> Choices | None:
    """Join two sets of choices, or return None if they contradict each other."""
    if not first or not second:
        return first or second
    if any(first.get(key, value) != value for key, value in second.items()):
        return None
    return {**first, **second}


def under(choices: Choices, options: Iterable[Option]) -> list[Option]:
    """Keep the options that agree with these choices."""
    joined = ((option.text, both(choices, option.choices)) for option in options)
    return [Option(text, joint) for text, joint in joined if joint is not None]


def applied(
    function: Callable[[Texts], Text], arguments: Sequence[Sequence[Option]], budget: Budget
) -> list[Option]:
    """Apply a function to each combination of its arguments that can occur."""
    rows: list[tuple[tuple[Text, ...], Choices]] = [((), {})]
    for options in arguments:
        budget.spend(len(rows) * len(options))
        rows = [
            ((*texts, option.text), joint)
            for texts, choices in rows
            for option in options
            if (joint := both(choices, option.choices)) is not None
        ]
        if len(rows) > MAX_FOLDED_TEXTS * 4:
            rows = [(texts, {**choices, CUT: True}) for texts, choices in rows[::2]]
    results = [Option(function(texts), choices) for texts, choices in rows]
    for result in results:
        budget.spend(0, result.text)
    return limited(results)


def limited(options: Iterable[Option]) -> list[Option]:
    """Join the options that no fork tells apart. Of too many, keep some of each branch."""
    by_text: dict[Text, list[Choices]] = {}
    for text, choices in options:
        _add(by_text.setdefault(text, []), choices)
    kept = [Option(text, choices) for text, ways in by_text.items() for choices in ways]
    if len(kept) <= MAX_FOLDED_TEXTS:
        return kept
    seen: set[tuple[Hashable, Hashable]] = set()
    covering = []
    for option in sorted(kept, key=lambda option: -len(option.text or "")):
        if not seen.issuperset(option.choices.items()):
            seen.update(option.choices.items())
            covering.append(Option(option.text, {**option.choices, CUT: True}))
    return covering[: MAX_FOLDED_TEXTS // 2]


def _add(ways: list[Choices], new: Choices) -> None:
    for index, old in enumerate(ways):
        if old.items() <= new.items():
            return
        differing = {key for key, _ in old.items() ^ new.items()}
        if len(differing) == 1 and {old.get(key := differing.pop()), new.get(key)} == {True, False}:
            del ways[index]
            _add(ways, {other: value for other, value in new.items() if other != key})
            return
    ways.append(new)
