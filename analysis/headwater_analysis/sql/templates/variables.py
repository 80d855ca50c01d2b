"""The values of a script's variables: its own first, then those given, then its defaults."""

import re
from collections.abc import Mapping

from headwater_analysis.detection.catalogue import BLANK
from headwater_analysis.sql.text.unknowns import marker

#: Values that are built from each other could otherwise double with every line.
_LONGEST_VALUE = 20_000
#: Where Hive, Spark and Airflow keep a variable. It is found with or without this prefix.
_NAMESPACE = re.compile(
    r"\A(?:(?:hivevar|hiveconf|sparkconf|spark|env|system|var):"
    r"|(?:params|var\.value|var\.json|dag_run\.conf|ctx\.env)\.)"
)


class _Values:
    """A name with a prefix finds the value with that prefix or with none, and never another's."""

    def __init__(self, keeps_case: bool = False) -> None:
        self._keeps_case = keeps_case
        self._by_name: dict[str, dict[str, str]] = {}

    def get(self, name: str) -> str | None:
        prefix, bare = self._parts(name)
        values = self._by_name.get(bare, {})
        prefixes = (prefix, "") if prefix else ("", "hivevar:", *values)
        return next((values[each] for each in prefixes if each in values), None)

    def set(self, name: str, value: str | None) -> None:
        prefix, bare = self._parts(name)
        if value is None:
            self._by_name.pop(bare, None)
        else:
            self._by_name.setdefault(bare, {})[prefix] = value

    def _parts(self, name: str) -> tuple[str, str]:
        prefix = found[0] if (found := _NAMESPACE.match(name.lower())) else ""
        bare = name[len(prefix) :]
        return prefix, bare if self._keeps_case else bare.lower()


class Variables:
    """Names are compared without regard to case, but for the script's own in psql and Hive."""

    def __init__(self, given: Mapping[str, str], dialect: str) -> None:
        self._own = _Values(keeps_case=dialect in ("postgres", "redshift", "hive"))
        self._given, self._defaults = _Values(), _Values()
        for name, value in given.items():
            self._given.set(name, value)

    def get(self, name: str) -> str | None:
        found = (each.get(name) for each in (self._own, self._given, self._defaults))
        value = next((each for each in found if each is not None), None)
        # What was blanked must not pass for a name.
        return None if value == BLANK else value

    def text(self, name: str) -> str:
        """Return a variable's value, or else its marker."""
        value = self.get(name)
        return marker(name.rpartition(":")[2]) if value is None else value

    def set(self, name: str, value: str | None) -> None:
        """Record the script's own value. None is one that is known only when the script runs."""
        if value is None or len(value) > _LONGEST_VALUE:
            self._own.set(name, None)
            self._defaults.set(name, None)
        else:
            self._own.set(name, value)

    def set_default(self, name: str, value: str) -> None:
        self._defaults.set(name, value)
