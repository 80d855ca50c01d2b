"""`headwater sources`."""

from typing import Annotated

import typer

from graph_schema.urn import is_urn
from headwater.cli import targets
from headwater.cli.mutations import mutate
from headwater.cli.options import AsJson
from headwater.cli.output import show
from headwater.cli.render.lists import source_list
from headwater.cli.waiting import JOB_FIELDS, wait_for
from headwater.client import Client, Json

_FIELDS = """
  id name platform target dialect runsIn ceiling scannedAt assetCount relationshipCount
  billed queue refresh { policy everyMinutes watch nextAt stale reason }
  lastJob { id kind state error }
"""
_SOURCES = f"query Sources {{ sources(includeNew: true) {{ {_FIELDS} }} }}"
_REMOVE = (
    f"mutation Remove($source: String!) {{ removeSource(source: $source) {{ {JOB_FIELDS} }} }}"
)

Billed = Annotated[
    bool | None,
    typer.Option("--billed/--no-billed", help="Queries cost money: read it only when asked."),
]
Every = Annotated[
    str | None, typer.Option(metavar="INTERVAL", help="Scan it every 15m, 6h or 1d, or never.")
]
Watch = Annotated[
    bool | None,
    typer.Option("--watch/--no-watch", help="Scan it when its files change; at first, yes."),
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
    """List the sources, set when one is scanned, or remove one."""
    if context.invoked_subcommand is None:
        list_sources(as_json)


@app.command("list")
def list_sources(as_json: AsJson = False) -> None:
    """List the sources."""
    found = fetch_sources(Client.from_environment())
    show({"sources": found}, source_list(found), as_json)


@app.command("set")
def set_refresh(
    name: SourceName,
    billed: Billed = None,
    every: Every = None,
    watch: Watch = None,
    queue: Queue = None,
    as_json: AsJson = False,
) -> None:
    """Set when a source is scanned, and by which workers. This makes no connection to it."""
    minutes = None if every is None else targets.minutes_of(every)
    source = mutate(
        "setRefresh",
        _FIELDS,
        source=("String!", source_meant(Client.from_environment(), name)),
        billed=("Boolean", billed),
        everyMinutes=("Int", minutes),
        watch=("Boolean", watch),
        queue=("String", queue),
    )
    show(source, source_list([source]), as_json)


@app.command()
def remove(name: SourceName, as_json: AsJson = False) -> None:
    """Retire all that a source reported, and forget its credentials."""
    client = Client.from_environment()
    job = client.query(_REMOVE, source=source_meant(client, name))["removeSource"]
    job = wait_for(client, job, "Removing")
    show(job, [f"Removed {job['source']['name']}."], as_json)


def fetch_sources(client: Client) -> list[Json]:
    found: list[Json] = client.query(_SOURCES)["sources"]
    return found


def source_meant(client: Client, typed: str) -> str:
    """What the API knows a source by, given that or what was typed to scan it."""
    address = targets.address_of(typed)
    if is_urn(address):
        from graph_schema.credentials import split_credentials

        address = split_credentials(address)[0]
    known = fetch_sources(client)
    if any(typed in (source["name"], source["id"]) for source in known):
        return typed
    matches = [source["id"] for source in known if address in (source["name"], source["target"])]
    return matches[0] if len(matches) == 1 else typed


def register(root: typer.Typer) -> None:
    root.add_typer(app)
