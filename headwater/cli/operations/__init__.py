"""`headwater backup`, `restore`, `serve` and `keys`."""

import typer


def register(root: typer.Typer) -> None:
    pass
