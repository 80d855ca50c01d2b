"""`headwater exposure`, `blind-spots` and `leads`."""

from typing import Annotated

import typer

from headwater.cli.mutations import mutate
from headwater.cli.options import AsJson
from headwater.cli.output import show
from headwater.cli.sensitive.coverage import SUMMARY_FIELDS
from headwater.cli.sensitive.render import blind_spot_report, exposure_report, lead_list
from headwater.client import Client

LABEL_FIELDS = """
  name origin visibility masked masks recoverable contradictsMask maskDoubt
  detection { evidence matches matchRate valuesExamined counted example places paths }
  fullCount { rows matches countedAt } ruling { author note lapse }
  path { from { urn qualifiedName } to { urn qualifiedName } expression }
"""
_ASSET = "{ urn qualifiedName scanned }"
_EXPOSURE = f"""
query Exposure($label: String) {{
  exposure(label: $label) {{
    places {{ asset {_ASSET} {LABEL_FIELDS} }}
    unscannedSystems {{ urn placeholders {_ASSET} }}
    gaps {{ asset {_ASSET} reason detail }}
    dismissals {{ asset {_ASSET} label author note createdAt lapse }}
    coverage {{ {SUMMARY_FIELDS} }}
  }}
}}
"""
_BLIND_SPOTS = f"""
query BlindSpots {{
  blindSpots {{ urn placeholders {{ asset {_ASSET} labels clear masked recoverable possible }} }}
}}
"""
_SUGGESTIONS = f"""
query Suggestions($name: String!) {{
  suggestions(name: $name) {{
    asset {_ASSET} score reason bindings {{ scope alias canonical pattern }}
  }}
}}
"""
_LEADS = f"""
query Leads($name: String) {{ leads(name: $name) {{ asset {_ASSET} other {_ASSET} overlap }} }}
"""
#: Suggestions cost a search each, so only the weightiest placeholders get them unasked.
_MOST_SUGGESTED = 20

leads = typer.Typer(name="leads", help="Find copies that no lineage explains.")


def exposure(
    label: Annotated[
        str | None, typer.Argument(metavar="[LABEL]", help="Such as CARD_NUMBER; by default, all.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List every place that sensitive data reaches, those in the clear first."""
    found = Client.from_environment().query(_EXPOSURE, label=label)["exposure"]
    show(found, exposure_report(found), as_json)


def blind_spots(as_json: AsJson = False) -> None:
    """List what is not yet scanned, by how much sensitive data passes through it."""
    client = Client.from_environment()
    found = client.query(_BLIND_SPOTS)
    spots = [spot for system in found["blindSpots"] for spot in system["placeholders"]]
    spots.sort(key=lambda spot: (spot["clear"], spot["possible"], spot["masked"]), reverse=True)
    for spot in spots[:_MOST_SUGGESTED]:
        spot |= client.query(_SUGGESTIONS, name=spot["asset"]["urn"])
    show(found, blind_spot_report(found["blindSpots"]), as_json)


@leads.command("list")
def list_leads(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]", help="A column or a table; by default, all sensitive ones."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the pairs of columns whose values overlap."""
    found = Client.from_environment().query(_LEADS, name=name)
    show(found, lead_list(found["leads"]), as_json)


@leads.callback(invoke_without_command=True)
def all_leads(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand is None:
        list_leads(None, as_json)


@leads.command()
def accept(
    original: Annotated[str, typer.Argument(metavar="ORIGINAL")],
    copy: Annotated[str, typer.Argument(metavar="COPY")],
    as_json: AsJson = False,
) -> None:
    """Say that one column was copied from the other, which draws a manual edge."""
    edge = mutate("acceptLead", "id from { urn } to { urn } note", original=original, copy=copy)
    show(edge, [f"{edge['from']['urn']} now feeds {edge['to']['urn']} (M)."], as_json)
