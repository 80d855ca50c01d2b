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


class Variables:
    """Names are compared without regard to case, as most clients do it."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self._given = {_key(name): value for name, value in given.items()}
        self._own: dict[str, str] = {}
        self._defaults: dict[str, str] = {}

    def get(self, name: str) -> str | None:
        key = _key(name)
        value = self._own.get(key, self._given.get(key, self._defaults.get(key)))
        # What was blanked must not pass for a name.
        return None if value == BLANK else value

    def text(self, name: str) -> str:
        """Return a variable's value, or else its marker."""
        value = self.get(name)
        return marker(name.rpartition(":")[2]) if value is None else value

    def set(self, name: str, value: str | None) -> None:
        """Record the script's own value. None is one that is known only when the script runs."""
        if value is None or len(value) > _LONGEST_VALUE:
            self._own.pop(_key(name), None)
            self._defaults.pop(_key(name), None)
        else:
            self._own[_key(name)] = value

    def set_default(self, name: str, value: str) -> None:
        self._defaults[_key(name)] = value


def _key(name: str) -> str:
    return _NAMESPACE.sub("", name.lower())
