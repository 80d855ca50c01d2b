from collections.abc import Iterator

import pytest

from tests.support.cli import Cli, temporary_cli


@pytest.fixture(scope="session")
def demo_stack() -> Iterator[tuple[Cli, str]]:
    """The one stack that these tests share, and what `headwater demo` printed."""
    with temporary_cli() as cli:
        yield cli, cli.run("demo", "--detach").stdout


@pytest.fixture
def cli(demo_stack) -> Cli:
    return demo_stack[0]


@pytest.fixture
def offline_cli() -> Iterator[Cli]:
    with temporary_cli() as cli:
        yield cli
