"""`headwater sources`."""

import sys
from getpass import getpass
from typing import Annotated

import typer

from headwater import targets
from headwater.cli.lists import source_list
from headwater.cli.mutations import mutate
from headwater.cli.options import AsJson, Variables
from headwater.cli.output import show
from headwater.cli.sources.render_jobs import scan_summary
from headwater.cli.sources.waiting import wait_for
from headwater.client import Client, Json
from headwater.jobs import JOB_FIELDS
from headwater_graph.model.urn import is_urn

_FIELDS = """
  id name platform target dialect runsIn variables ceiling scannedAt assetCount relationshipCount
  sample full billed queue refresh { policy everyMinutes watch nextAt stale reason
    missingCount keptUntil missing { urn kind objects since detail } }
  lastJob { id kind state error }
"""
_SOURCES = f"query Sources {{ sources(includeNew: true) {{ {_FIELDS} }} }}"

Dialect = Annotated[
    str | None,
    typer.Option("--dialect", metavar="DIALECT", help="The SQL files' dialect, like postgres."),
]
RunsIn = Annotated[
    str | None,
    typer.Option(
        "--as",
        metavar="DATABASE",
        help="The database that the SQL files run in: its URL, its URN or its file.",
    ),
]
Sample = Annotated[
    bool | None,
    typer.Option(
        "--sample/--no-sample",
        help="Whether to look at values for sensitive data. It is remembered. Default: yes.",
    ),
]
ConnectorName = Annotated[
    str | None,
    typer.Option("--connector", metavar="NAME", help="By default, it is chosen by the target."),
]
Billed = Annotated[
    bool | None,
    typer.Option("--billed/--no-billed", help="Queries cost money: read it only when asked."),
]
Every = Annotated[
    str | None, typer.Option(metavar="INTERVAL", help="Scan it every 15m, 6h or 1d, or never.")
]
Watch = Annotated[
    bool | None,
    typer.Option("--watch/--no-watch", help="Scan it when its files change. Default: yes."),
]
Queue = Annotated[
    str | None,
    typer.Option(
        "--queue", metavar="QUEUE", help="The queue of the workers that can reach it, or default."
    ),
]
SourceName = Annotated[str, typer.Argument(metavar="NAME", help="Its name, its id or its target.")]

app = typer.Typer(name="sources")


@app.callback(invoke_without_command=True)
def sources(context: typer.Context, as_json: AsJson = False) -> None:
    """List the sources, edit or remove one, or accept what one has lost."""
    if context.invoked_subcommand is None:
        list_sources(as_json)


@app.command("list")
def list_sources(as_json: AsJson = False) -> None:
    """List the sources."""
    found = fetch_sources(Client.from_environment())
    show({"sources": found}, source_list(found), as_json)


@app.command("set", help="The same as edit.")
@app.command("edit")
def edit(
    name: SourceName,
    target: Annotated[
        str | None, typer.Option("--target", metavar="TARGET", help="Its new URL or path.")
    ] = None,
    new_name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Its new name.")
    ] = None,
    password: Annotated[
        str | None,
        typer.Option(
            "--password",
            metavar="PASSWORD",
            help="'${VARIABLE}' of the worker's environment, or the password; - asks for it.",
        ),
    ] = None,
    runs_in: RunsIn = None,
    dialect: Dialect = None,
    variables: Variables = None,
    connector: ConnectorName = None,
    sample: Sample = None,
    full: Annotated[
        bool | None,
        typer.Option("--full/--no-full", help="Whether every scan reads every row of its tables."),
    ] = None,
    billed: Billed = None,
    every: Every = None,
    watch: Watch = None,
    queue: Queue = None,
    as_json: AsJson = False,
) -> None:
    """Change a source without connecting. What is left out stays; '' restores a default."""
    changes = {
        "target": target and targets.address_of(target),
        "name": new_name,
        "password": _asked_password() if password == "-" else password,
        "runsIn": runs_in and targets.database_of(runs_in),
        "dialect": dialect,
        "variables": variables or None,
        "connector": connector,
        "sample": sample,
        "full": full,
        "billed": billed,
        "everyMinutes": None if every is None else targets.minutes_of(every),
        "watch": watch,
        "queue": queue,
    }
    source = mutate(
        "editSource",
        _FIELDS,
        source=source_meant(Client.from_environment(), name),
        input=("SourceChanges!", {key: new for key, new in changes.items() if new is not None}),
    )
    show(source, source_list([source]), as_json)


def _asked_password() -> str:
    return getpass() if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")


@app.command()
def remove(name: SourceName, as_json: AsJson = False) -> None:
    """Retire all that a source reported, and forget its credentials."""
    client = Client.from_environment()
    job = mutate("removeSource", JOB_FIELDS, source=source_meant(client, name))
    job = wait_for(client, job, "Removing")
    show(job, [f"Removed {job['source']['name']}."], as_json)


@app.command()
def accept(
    name: SourceName,
    parts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PART]...", help="As `sources` lists them; by default, all."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Confirm that a source's missing parts were deleted: scan it, and retire them."""
    client = Client.from_environment()
    source = source_meant(client, name)
    urns = [_part_meant(client, source, typed) for typed in parts] if parts else None
    job = mutate("acceptLoss", JOB_FIELDS, source=source, urns=("[String!]", urns))
    job = wait_for(client, job, "Scanning")
    show(job, scan_summary(job), as_json)


def _part_meant(client: Client, source: str, typed: str) -> str:
    """The URN of a missing part, given that, its path, or its name as it is listed."""
    known = (each for each in fetch_sources(client) if source in (each["name"], each["id"]))
    starts = (f"{typed} ".lower(), f"{targets.absolute(typed)} ".lower())
    parts = (part for each in known for part in each["refresh"]["missing"])
    meant = (part["urn"] for part in parts if part["detail"].lower().startswith(starts))
    return next(meant, typed)


def fetch_sources(client: Client) -> list[Json]:
    found: list[Json] = client.query(_SOURCES)["sources"]
    return found


def stored_name(client: Client, typed: str) -> str:
    """Ask the server how it stores a name: only it knows a sensitive value's pseudonym."""
    document = "query Stored($name: String!) { storedName(name: $name) }"
    return str(client.query(document, name=typed)["storedName"])


def source_meant(client: Client, typed: str) -> str:
    """Turn a source's name, id or target, as it was typed, into what the API knows it by."""
    address = targets.address_of(typed)
    if is_urn(address):
        from headwater_graph.common.credentials import split_credentials

        address = split_credentials(address)[0]
    known = fetch_sources(client)
    if any(typed in (source["name"], source["id"]) for source in known):
        return typed
    address = stored_name(client, address)
    matches = [source["id"] for source in known if address in (source["name"], source["target"])]
    return matches[0] if len(matches) == 1 else typed
