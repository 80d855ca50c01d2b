"""Which tests share a process in a parallel run, and in what order they start."""

import pytest

from tests.support.programs import REPOSITORY

#: Each process has its own Neo4j, and one would need longer for all its tests than the other
#: needs for the rest. These files repeat a few queries many times, so they suit a cold one.
_SECOND_NEO4J = {
    REPOSITORY / "tests/workers/resolve/test_stitching.py",
    REPOSITORY / "tests/investigation/impact/test_postgres_judge.py",
}
#: The slowest groups go first, so that the processes end together.
_SLOWEST = (
    "demo_stack",
    "neo4j_server",
    "test_lifecycle",
    "test_install",
    "second_neo4j",
    "test_released_home",
)
#: These empty Neo4j's cache of plans, so later tests would have every query planned anew.
_LAST_IN_THEIR_GROUP = ("test_query_plans", "test_migrations")


def group_of(test: pytest.Item) -> str:
    """Name a test's group: the slow server that it shares, or else its file."""
    if test.path in _SECOND_NEO4J:
        return "second_neo4j"
    servers = (name for name in ("demo_stack", "neo4j_server") if name in test.fixturenames)
    return next(servers, test.path.stem)


def rank(test: pytest.Item) -> tuple[int, int]:
    """Give the key by which tests are sorted."""
    group, file = group_of(test), test.path.stem
    return (
        _SLOWEST.index(group) if group in _SLOWEST else len(_SLOWEST),
        _LAST_IN_THEIR_GROUP.index(file) if file in _LAST_IN_THEIR_GROUP else -1,
    )
