from collections.abc import Iterator

import pytest

from tests.support.cli import Cli, temporary_cli


@pytest.fixture
def cli() -> Iterator[Cli]:
    with temporary_cli() as cli:
        yield cli
