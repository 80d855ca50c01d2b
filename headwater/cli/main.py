"""The `headwater` command."""

import typer

from graph_schema.errors import HeadwaterError
from headwater.cli import sql, stack

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False)
for command in (stack.up, stack.down, stack.status, sql.sql):
    app.command()(command)


def main() -> None:
    try:
        app()
    except HeadwaterError as error:
        typer.echo(error, err=True)
        raise SystemExit(1) from None
