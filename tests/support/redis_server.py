"""A real, empty Redis."""

import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from headwater.stack.ports import HOST, free_port
from tests.support.programs import docker_answers, find_program, serving


def start_redis() -> AbstractContextManager[str]:
    """Use as `with start_redis() as url`."""
    return _in_container() if docker_answers() else run_redis(free_port())


@contextmanager
def run_redis(port: int) -> Iterator[str]:
    """A local Redis that is killed when the block ends."""
    command = [find_program("redis-server"), "--bind", HOST, "--port", str(port), "--save", ""]
    with (
        tempfile.TemporaryDirectory(prefix="headwater-redis-") as folder,
        serving(command, Path(folder, "output.log"), ready="Ready to accept", cwd=folder),
    ):
        yield f"redis://{HOST}:{port}/0"


@contextmanager
def _in_container() -> Iterator[str]:
    from testcontainers.community.redis import RedisContainer

    with RedisContainer("redis:7.4") as container:
        yield f"redis://{container.get_container_host_ip()}:{container.get_exposed_port(6379)}/0"
