"""The pseudo-URNs under which a script looks up a table whose name has unknown parts."""

from headwater_graph.model.urn import Urn

PATTERN = "x-pattern"


def pattern_name(table: Urn) -> Urn:
    """Return the name that means the tables which fit this one, whose parts may hold markers."""
    return Urn(PATTERN, "", (str(table),))


def any_table_name(urn: str) -> str:
    """Return the name that counts as changed whenever any table in this URN's system does."""
    return str(Urn(PATTERN, "", ("/".join(urn.split("/", 3)[:3]),)))
