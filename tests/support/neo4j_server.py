"""A real, empty Neo4j."""

import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from headwater.settings import StackSettings
from headwater.stack.local_neo4j import USER, configure_neo4j, install_neo4j
from headwater.stack.ports import free_port
from tests.support.programs import docker_answers, serving

#: For every local Neo4j of the tests, a stack's too.
JAVA_OPTIONS = (
    # None lives long enough to repay the optimising compiler, or a concurrent collector.
    "-XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=0.2",
    "-XX:-UseG1GC -XX:+UseSerialGC -Xms512m",
    # Without that compiler Java keeps only 48 MB of code, and would compile Neo4j over and over.
    "-XX:ReservedCodeCacheSize=256m -XX:-UseCodeCacheFlushing",
    "-XX:+UseTransparentHugePages" if sys.platform == "linux" else "",
)
NEO4J_CONFIG = (
    # Each test empties and fills the store, which would have every query planned anew.
    "dbms.cypher.min_replan_interval=1h",
    # A query has a plan for each size of its parameters, and the default keeps only 1,000.
    "server.memory.query_cache.per_db_cache_num_entries=3000",
)


@dataclass(frozen=True)
class Neo4jServer:
    url: str
    user: str
    password: str

    @property
    def environment(self) -> dict[str, str]:
        return {
            "HEADWATER_NEO4J_URL": self.url,
            "HEADWATER_NEO4J_USER": self.user,
            "HEADWATER_NEO4J_PASSWORD": self.password,
        }


def start_neo4j() -> AbstractContextManager[Neo4jServer]:
    """Use as `with start_neo4j() as server`."""
    return _in_container() if docker_answers() else _in_temporary_folder()


@contextmanager
def run_neo4j(folder: Path, port: int) -> Iterator[Neo4jServer]:
    """A local Neo4j that is killed when the block ends, and can be run again on its data."""
    settings = StackSettings()
    neo4j = configure_neo4j(install_neo4j(settings), folder, port, settings)
    with serving(neo4j.command, folder / "output.log", ready="Started."):
        yield Neo4jServer(neo4j.url, USER, neo4j.password)


@contextmanager
def _in_temporary_folder() -> Iterator[Neo4jServer]:
    with (
        tempfile.TemporaryDirectory(prefix="headwater-neo4j-") as folder,
        run_neo4j(Path(folder), free_port()) as server,
    ):
        yield server


@contextmanager
def _in_container() -> Iterator[Neo4jServer]:
    from testcontainers.community.neo4j import Neo4jContainer

    password = secrets.token_hex(16)
    with Neo4jContainer("neo4j:5.26-community", password=password) as container:
        yield Neo4jServer(container.get_connection_url(), USER, password)
