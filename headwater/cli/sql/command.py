"""`headwater sql`: the lineage of SQL text, with no server."""

from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.options import Variables


def sql(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            help="SQL files or folders of them, or - for standard input.", metavar="FILE..."
        ),
    ] = None,
    dialect: Annotated[
        str, typer.Option(help="The SQL dialect, such as postgres or snowflake.")
    ] = "",
    schema: Annotated[
        Path | None,
        typer.Option(help='A JSON file of known tables: {"db.schema.table": ["column", ...]}.'),
    ] = None,
    variables: Variables = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    jsonl: Annotated[
        bool,
        typer.Option("--jsonl", help="Answer one JSON request for each line of standard input."),
    ] = False,
) -> None:
    """Show the lineage of SQL text. It needs no server."""
    # The analyser takes a while to import, and other commands should not wait for it.
    from headwater.cli.sql import report
    from headwater_graph.common.errors import InvalidInput

    try:
        if jsonl and files:
            raise InvalidInput("--jsonl reads standard input, and takes no files.")
        if jsonl:
            report.answer_lines(dialect, schema, variables or [])
        elif not report.report(files or [], dialect, schema, variables or [], as_json):
            raise typer.Exit(1)
    except InvalidInput as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(2) from None
