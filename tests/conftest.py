"""Real servers, each started on first use and shared by the whole run."""

from collections.abc import Iterator
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.neo4j_server import Neo4jServer, start_neo4j
from tests.support.postgres_server import PostgresServer, start_postgres
from tests.support.programs import REPOSITORY
from tests.support.redis_server import start_redis

# Neither chance nor a busy machine may fail a run. To search: --hypothesis-profile=thorough.
_untimed = settings(deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.register_profile("quick", _untimed, max_examples=50, derandomize=True, database=None)
settings.register_profile("thorough", _untimed, max_examples=2000, derandomize=False)


def pytest_configure(config: pytest.Config) -> None:
    settings.load_profile(config.getoption("--hypothesis-profile") or "quick")


@pytest.fixture(scope="session")
def shared_dir() -> Path:
    folder = REPOSITORY.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the third-party data sets in ../shared")
    return folder


@pytest.fixture(scope="session")
def neo4j_server() -> Iterator[Neo4jServer]:
    with start_neo4j() as server:
        yield server


@pytest.fixture(scope="session")
def redis_url() -> Iterator[str]:
    with start_redis() as url:
        yield url


@pytest.fixture(scope="session")
def postgres_server() -> Iterator[PostgresServer]:
    with start_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def pagila_url(shared_dir: Path, postgres_server: PostgresServer) -> str:
    database = postgres_server.create_database("pagila")
    for dump in ("pagila-schema.sql", "pagila-data.sql"):
        postgres_server.load(database, shared_dir / "data/pagila" / dump)
    return postgres_server.url(database)
