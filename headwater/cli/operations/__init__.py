"""`headwater backup`, `restore`, `serve` and `keys`."""

import typer

from headwater.cli.operations import backup, keys, restore, serve


def register(root: typer.Typer) -> None:
    for command in (backup.backup, restore.restore, serve.serve):
        root.command()(command)
    root.add_typer(keys.app)
