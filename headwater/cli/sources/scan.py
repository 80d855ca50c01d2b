"""`headwater scan`."""

import os
from typing import Annotated

import typer

from headwater import targets
from headwater.cli.options import AsJson, Variables
from headwater.cli.output import show, tell
from headwater.cli.sources.commands import (
    Billed,
    ConnectorName,
    Dialect,
    Every,
    Queue,
    RunsIn,
    Sample,
    Watch,
    fetch_sources,
    stored_name,
)
from headwater.cli.sources.render_jobs import scan_summary
from headwater.cli.sources.waiting import wait_for
from headwater.client import Client, Json
from headwater.jobs import JOB_FIELDS
from headwater_graph.common.errors import InvalidInput, NotFound
from headwater_graph.model.urn import is_urn

_SCAN = f"mutation Scan($input: ScanInput!) {{ scan(input: $input) {{ {JOB_FIELDS} }} }}"
_TEST = f"mutation Test($input: ScanInput!) {{ testConnection(input: $input) {{ {JOB_FIELDS} }} }}"
_RESCAN = f"""
mutation Rescan($source: String!, $full: Boolean!) {{
  rescan(source: $source, full: $full) {{ {JOB_FIELDS} }}
}}
"""


def scan(
    target: Annotated[
        str,
        typer.Argument(
            metavar="TARGET",
            help="A database's URL, a file, a folder, an s3:// prefix, or a source's name.",
        ),
    ],
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="The source's name; by default, the target."),
    ] = None,
    dialect: Dialect = None,
    runs_in: RunsIn = None,
    variables: Variables = None,
    sample: Sample = None,
    full: Annotated[
        bool, typer.Option("--full", help="Read every row of every table, this once.")
    ] = False,
    connector: ConnectorName = None,
    billed: Billed = None,
    every: Every = None,
    watch: Watch = None,
    queue: Queue = None,
    test: Annotated[
        bool, typer.Option("--test", help="Only try whether it can be read, and keep nothing.")
    ] = False,
    no_wait: Annotated[
        bool, typer.Option("--no-wait", help="Print the job's id, and return at once.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add a source, or scan it again."""
    client = Client.from_environment()
    options = {
        "dialect": dialect,
        "runsIn": targets.database_of(runs_in) if runs_in else None,
        "variables": variables or None,
        "sample": sample,
        "full": full or None,
        "connector": connector,
        "billed": billed,
        "everyMinutes": None if every is None else targets.minutes_of(every),
        "watch": watch,
        "queue": queue,
    }
    request: Json = {key: value for key, value in options.items() if value is not None}
    source = None
    if is_urn(target) or targets.exists(target):
        request |= {"target": targets.with_pgpassword(targets.address_of(target)), "name": name}
    elif source := _source_named(client, target, name, queue):
        request |= {"target": source["target"], "name": source["name"]}
    else:
        request |= {"target": target, "name": name}

    if test:
        job = client.query(_TEST, input=request)["testConnection"]
    elif source and request.keys() - {"full"} == {"target", "name"}:
        job = client.query(_RESCAN, source=source["id"], full=full)["rescan"]
    else:
        job = start_scan(client, **request)
    if no_wait:
        if job["stalled"]:
            tell([job["stalled"]])
        show(job, [job["id"]], as_json)
    elif test:
        job = wait_for(client, job, "Testing")
        show(job, [f"The {job['connector']} connector can read {job['target']}."], as_json)
    else:
        job = wait_for(client, job, "Scanning")
        show(job, scan_summary(job), as_json)


def start_scan(client: Client, **request: object) -> Json:
    """Queue a scan, given the fields of `ScanInput`, and return its job."""
    job: Json = client.query(_SCAN, input=request)["scan"]
    return job


def _source_named(client: Client, target: str, name: str | None, queue: str | None) -> Json | None:
    """None for a path that only another machine's worker can see."""
    stored = stored_name(client, target)
    source = next((s for s in fetch_sources(client) if stored in (s["name"], s["id"])), None)
    if source is None:
        if target.startswith("/") and (queue or os.environ.get("HEADWATER_URL")):
            return None
        # It may be a connection string of some other form, with a password in it.
        shown = "that name" if set(target) & set("@=") else f"the name {target!r}"
        raise NotFound(
            f"No file, folder or source has {shown}. "
            "A database's URL looks like postgresql://user@host/database."
        )
    if name not in (None, source["name"]):
        raise InvalidInput("To rename a source, use `headwater sources edit NAME --name NEW`.")
    return source
