"""Paths inside JSON and XML values, such as `card.number`. Positions in lists are left out."""

from collections.abc import Iterable
from dataclasses import dataclass

#: Stands in a path for a key that may be data, such as an id or an email address.
ANY_KEY = "*"


@dataclass(frozen=True, slots=True)
class Inside:
    """The form of a value that lies in a document, at these paths and nowhere else."""

    paths: tuple[tuple[str, ...], ...]

    @staticmethod
    def at(paths: Iterable[str]) -> "Inside":
        return Inside(tuple(sorted({tuple(path.casefold().split(".")) for path in paths})))

    def under(self, keys: Iterable[str]) -> "Inside":
        """Return what is left of the paths in the part of the document that the keys lead to.

        An empty path means that the value may be anywhere in that part. Engines differ on letter
        case, so it is ignored.
        """
        paths = set(self.paths)
        for key in (part for each in keys for part in each.casefold().split(".")):
            entered = {path[1:] for path in paths if not path or path[0] in (key, ANY_KEY)}
            # A number may be a position in a list, as well as a key.
            paths = paths | entered if key.lstrip("-").isdecimal() else entered
        return Inside(tuple(sorted(paths)))
