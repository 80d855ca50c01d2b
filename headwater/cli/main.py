"""The `headwater` command.

Every command loads every module named here, so none may import anything heavy at its top.
"""

import io
import sys
from typing import Annotated

import typer

from headwater.cli import cases
from headwater.cli.admin import audit, backup, keys, prune, restore, serve, tokens
from headwater.cli.agents import commands as agents
from headwater.cli.agents.graphql import graphql
from headwater.cli.failures import INTERRUPTED, report
from headwater.cli.health import channels, checks, incidents, monitors
from headwater.cli.impact.command import impact
from headwater.cli.lineage import openlineage, search, trace
from headwater.cli.mapping import commands as mapping
from headwater.cli.output import show
from headwater.cli.sensitive import coverage, detect, exposure, find, labels
from headwater.cli.sources import aliases, apply, jobs, scan
from headwater.cli.sources import commands as sources
from headwater.cli.sql.command import sql
from headwater.cli.stack import demo, doctor, lifecycle, run, workbench

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
# In the order of the help text.
for command in (
    *(demo.demo, lifecycle.up, lifecycle.down, lifecycle.status, scan.scan, search.search),
    *(trace.trace, exposure.exposure, coverage.coverage, detect.detect, find.find),
    exposure.blind_spots,
):
    app.command()(command)
app.command(context_settings={"token_normalize_func": lambda word: word.replace("_", "-")})(impact)
app.command("map")(mapping.map_scopes)
app.command("open")(workbench.open_workbench)
for other in (
    *(checks.check, checks.diagnose, agents.card, agents.cards, agents.note, agents.mcp),
    *(openlineage.openlineage, apply.apply, graphql, sql, audit.audit, backup.backup),
    *(restore.restore, serve.serve, prune.prune, doctor.doctor),
):
    app.command()(other)
for group in (
    *(cases.app, labels.app, exposure.leads, monitors.app, incidents.app, channels.app),
    *(mapping.app, sources.app, jobs.app, aliases.app, tokens.app, keys.app, run.app),
):
    app.add_typer(group)


@app.callback(invoke_without_command=True)
def headwater(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Trace a column to where it came from, with the SQL on every hop.

    New here? Run `headwater demo`.
    """
    if version:
        from importlib import metadata

        number = metadata.version("headwater")
        show({"version": number}, [f"headwater {number}"], as_json)
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments, as_json = _with_json_last(sys.argv[1:])
    try:
        status = typer.main.get_command(app).main(arguments, "headwater", standalone_mode=False)
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    except Exception as error:
        status = report(error, arguments, as_json)
    sys.exit(status)


def _with_json_last(arguments: list[str]) -> tuple[list[str], bool]:
    """Hands `--json` to the innermost command, wherever it was typed."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    others = [argument for argument in arguments[:end] if argument != "--json"]
    if len(others) == end:
        return arguments, False
    return [*others, "--json", *arguments[end:]], True
