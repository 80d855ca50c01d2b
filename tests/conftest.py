"""Real servers, each started on first use and shared by the whole run."""

import gc
import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from headwater.client import Client
from headwater.home import Home
from headwater.stack.stop import stop_stack
from headwater_connectors.registry import connector_for
from headwater_graph.common.settings import StoreSettings
from headwater_graph.store.db.database import Database
from headwater_graph.store.migrations.formats import prepare_store
from tests.support import scheduling
from tests.support.cli import Cli, temporary_cli
from tests.support.mysql_server import MySqlServer, start_mysql
from tests.support.neo4j_server import JAVA_OPTIONS, NEO4J_CONFIG, Neo4jServer, start_neo4j
from tests.support.postgres_server import PostgresServer, start_postgres
from tests.support.programs import REPOSITORY
from tests.support.redis_server import start_redis
from tests.support.site import SECRET_KEY, ListedRecords, Site

# Neither chance nor a busy machine may fail a run. To search: --hypothesis-profile=thorough.
_untimed = settings(deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.register_profile("quick", _untimed, max_examples=50, derandomize=True, database=None)
settings.register_profile("thorough", _untimed, max_examples=2000, derandomize=False)


def pytest_configure(config: pytest.Config) -> None:
    settings.load_profile(config.getoption("--hypothesis-profile") or "quick")
    os.environ.setdefault("HEADWATER_NEO4J_JAVA_OPTIONS", " ".join(JAVA_OPTIONS))
    os.environ.setdefault("HEADWATER_NEO4J_CONFIG", " ".join(NEO4J_CONFIG))
    # By default, a tenth of a run goes on looking for garbage among what was imported.
    gc.set_threshold(50_000)


def pytest_collection_finish() -> None:
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        item.add_marker(pytest.mark.xdist_group(scheduling.group_of(item)))
    items.sort(key=scheduling.rank)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Function) -> Iterator[None]:
    """Stop the demo's stack after its last test, since even an idle one slows the others."""
    yield
    if stack := item.funcargs.get("demo_stack"):
        users = [each for each in item.session.items if "demo_stack" in each.fixturenames]
        if users[-1:] == [item]:
            stop_stack(Home(stack[0].home))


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
def mysql_server() -> Iterator[MySqlServer]:
    with start_mysql() as server:
        yield server


@pytest.fixture(scope="session")
def pagila_url(shared_dir: Path, postgres_server: PostgresServer) -> str:
    database = postgres_server.create_database("pagila")
    for dump in ("pagila-schema.sql", "pagila-data.sql"):
        postgres_server.load(database, shared_dir / "data/pagila" / dump)
    return postgres_server.url(database)


@pytest.fixture(scope="session")
def database(neo4j_server: Neo4jServer) -> Iterator[Database]:
    settings = StoreSettings(
        neo4j_url=neo4j_server.url,
        neo4j_user=neo4j_server.user,
        neo4j_password=neo4j_server.password,
        secret_key=SECRET_KEY,
    )
    prepare_store(settings)
    with closing(Database.connect(settings)) as connected:
        yield connected


@pytest.fixture(scope="session")
def demo_stack() -> Iterator[tuple[Cli, str]]:
    """The stack that command line and browser tests share, and what the demo printed."""
    with temporary_cli() as cli:
        yield cli, cli.run("demo", "--detach").stdout


@pytest.fixture
def site(database: Database, monkeypatch: pytest.MonkeyPatch) -> Iterator[Site]:
    """An empty Headwater in this process."""

    def find_connector(address, name=None):
        listed = ListedRecords.recognises(address)
        return ListedRecords if listed else connector_for(address, name)

    monkeypatch.setattr("headwater_workers.scan.connecting.connector_for", find_connector)
    empty = Site(database)
    empty.reset()
    with empty.http:
        yield empty


@pytest.fixture
def run(site, monkeypatch):
    """Runs a command in this process, against the site, and returns what it printed."""
    from headwater.cli.main import app

    def send(_, document, variables=None):
        return site.post(document, **variables or {}).json()

    monkeypatch.setattr(Client, "send", send)
    monkeypatch.setattr(Client, "from_environment", lambda: Client("http://127.0.0.1", site.token))

    def command(line, expect=0, typed=None):
        result = CliRunner().invoke(app, line, typed, catch_exceptions=False)
        assert result.exit_code == expect, result.output
        return result.stdout

    return command
