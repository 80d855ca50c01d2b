"""Aliases: declarations that two names are one thing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from graph_schema.errors import InvalidInput
from graph_schema.urn import Urn


@dataclass(frozen=True, slots=True)
class AliasRule:
    """Whatever lies at or under `alias` goes by the same name under `canonical`."""

    alias: Urn
    canonical: Urn

    def apply(self, urn: Urn) -> Urn:
        moved = self.canonical.child(*urn.segments[len(self.alias.segments) :])
        return moved if urn.column is None else moved.with_column(urn.column)


class AliasRules:
    def __init__(self, rules: Iterable[AliasRule] = ()) -> None:
        self._rules = {rule.alias: rule for rule in rules}

    def __iter__(self) -> Iterator[AliasRule]:
        return iter(self._rules.values())

    def chain(self, urn: Urn) -> list[Urn]:
        """Every name that `urn` takes on the way, ending with the canonical one."""
        names = [urn]
        used: set[AliasRule] = set()
        while (rule := self._longest_match(names[-1])) and rule not in used:
            used.add(rule)
            names.append(rule.apply(names[-1]))
        return names

    def canonical(self, urn: Urn) -> Urn:
        return self.chain(urn)[-1]

    def systems_that_differ(self, other: "AliasRules") -> set[str]:
        """The systems in which a name may mean something else under `other`."""
        return {str(rule.alias.system) for rule in set(self) ^ set(other)}

    def check_new(self, rule: AliasRule) -> None:
        if rule.alias.column is not None or rule.canonical.column is not None:
            raise InvalidInput(
                "An alias joins systems, databases, folders, tables or files. "
                "To join two columns, draw an edge."
            )
        if taken := self._rules.get(rule.alias):
            raise InvalidInput(f"{rule.alias} is already an alias of {taken.canonical}.")
        joined = AliasRules([*self, rule])
        for each in joined:
            if joined._longest_match(joined.canonical(each.alias)):
                raise InvalidInput(
                    f"Making {rule.alias} an alias of {rule.canonical} would go in a circle."
                )

    def _longest_match(self, urn: Urn) -> AliasRule | None:
        prefix = urn.table if self._rules else None
        while prefix is not None and prefix not in self._rules:
            prefix = prefix.parent
        return None if prefix is None else self._rules[prefix]
