"""`headwater label`."""

from typing import Annotated

import typer

from headwater.cli.mutations import mutate
from headwater.cli.options import AsJson
from headwater.cli.output import show
from headwater.cli.sensitive.exposure import LABEL_FIELDS
from headwater.cli.sensitive.render import column_list, pattern_list
from headwater.cli.sources.waiting import wait_for
from headwater.client import Client
from headwater.jobs import JOB_FIELDS
from headwater_graph.common.errors import NotFound, UnknownName

_COLUMN = f"""
  urn name labels {{ asset {{ urn }} {LABEL_FIELDS} }}
  sampling {{ sampled rowsExamined sampledAt reason doubts }}
"""
_SHOW = (
    f"query Labels($name: String!) {{ asset(name: $name) {{ {_COLUMN} columns {{ {_COLUMN} }} }} }}"
)
_NEAREST = "query Nearest($name: String!) { nearest(name: $name) { urn } }"
_PATTERN = "label values columnName"
_PATTERNS = f"query Patterns {{ labelPatterns {{ {_PATTERN} }} }}"
_REMOVE_PATTERN = "mutation RemovePattern($label: String!) { removeLabelPattern(label: $label) }"

Column = Annotated[str, typer.Argument(metavar="COLUMN", help="A URN or a dotted suffix.")]
Label = Annotated[str, typer.Argument(metavar="LABEL", help="Such as CARD_NUMBER.")]
Note = Annotated[str | None, typer.Option("--note", metavar="TEXT", help="Why.")]

app = typer.Typer(name="label", help="Show, declare, dismiss and count labels.")


@app.command("show")
def show_labels(
    name: Annotated[str, typer.Argument(metavar="NAME")], as_json: AsJson = False
) -> None:
    """Show the labels of a column or a table's columns, and how many rows were examined."""
    client = Client.from_environment()
    asset = client.query(_SHOW, name=name)["asset"]
    if asset is None:
        raise UnknownName(
            name, [each["urn"] for each in client.query(_NEAREST, name=name)["nearest"]]
        )
    if not (asset["sampling"] or asset["columns"] or asset["labels"]):
        raise NotFound(
            f"No column or label of {asset['urn']} is known."
            " `headwater coverage` says how far it was examined."
        )
    show(asset, column_list([asset, *asset["columns"]]), as_json)


@app.command()
def declare(column: Column, label: Label, note: Note = None, as_json: AsJson = False) -> None:
    """Say that a column holds a label, whatever scans find."""
    ruled = mutate("declareLabel", _COLUMN, name=column, label=label, note=note)
    show(ruled, column_list([ruled]), as_json)


@app.command()
def dismiss(column: Column, label: Label, note: Note = None, as_json: AsJson = False) -> None:
    """Say that a column does not hold a label, until what feeds it changes."""
    ruled = mutate("dismissLabel", _COLUMN, name=column, label=label, note=note)
    show(ruled, column_list([ruled]), as_json)


@app.command()
def reset(column: Column, label: Label, as_json: AsJson = False) -> None:
    """Take a declaration or a dismissal back."""
    ruled = mutate("resetLabel", _COLUMN, name=column, label=label)
    show(ruled, column_list([ruled]), as_json)


@app.command()
def count(column: Column, label: Label, as_json: AsJson = False) -> None:
    """Read every row of a table's, a view's or a file's column, and label it by what is found."""
    job = mutate("countMatches", JOB_FIELDS, name=column, label=label)
    job = wait_for(Client.from_environment(), job, "Counting")
    show(job, ["{matches:,} of {rows:,} rows match.".format(**job["counts"])], as_json)


@app.command()
def define(
    label: Label,
    values: Annotated[
        str | None, typer.Option(metavar="REGEX", help="Searched for in each value.")
    ] = None,
    column_name: Annotated[
        str | None, typer.Option(metavar="REGEX", help="Searched for in the column's name.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add a pattern of your own, or replace it."""
    pattern = mutate(
        "setLabelPattern", _PATTERN, label=label, values=values, columnName=column_name
    )
    show(pattern, [f"Each source's next scan will look for {pattern['label']}."], as_json)


@app.command()
def undefine(label: Label, as_json: AsJson = False) -> None:
    """Remove a pattern of your own."""
    found = Client.from_environment().query(_REMOVE_PATTERN, label=label)
    show(found, ["What it found goes with each source's next scan."], as_json)


@app.command()
def patterns(as_json: AsJson = False) -> None:
    """List your own patterns."""
    found = Client.from_environment().query(_PATTERNS)
    show(found, pattern_list(found["labelPatterns"]), as_json)
