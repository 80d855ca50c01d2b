"""`headwater coverage`."""

from collections.abc import Iterator
from shlex import quote
from typing import Annotated

import typer

from headwater import targets
from headwater.cli.lists import rest_of
from headwater.cli.options import AsJson, Limit
from headwater.cli.output import show
from headwater.cli.text import Line, Span, Style, bold, dim, table, warning
from headwater.client import Client, Json
from headwater_graph.model.vocabulary import Examination

#: Enough of a `Coverage` for `unexamined`.
SUMMARY_FIELDS = "scope summary unexamined"
_COUNTS = f"""
query Coverage($name: String) {{
  coverage(name: $name) {{
    {SUMMARY_FIELDS} counts {{ examination count }} reasons {{ examination reason count }}
  }}
}}
"""
_ENTRIES = """
query Entries($name: String, $examination: Examination, $first: Int!, $after: String) {
  coverage(name: $name) {
    entries(examination: $examination, first: $first, after: $after) {
      nodes {
        asset { urn qualifiedName kind }
        examination rowsExamined rows rowsEstimated reason examinedAt
      }
      totalCount
      pageInfo { hasNextPage endCursor }
    }
  }
}
"""
_WORDS = {
    "WHOLE": Span("whole", Style.GOOD),
    "SAMPLED": warning("sampled"),
    "NAMES_ONLY": warning("names only"),
    "NOT_READ": Span("not read", Style.BAD),
}


def coverage(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]",
            help="A system, schema, folder, archive, table or file; by default, everything.",
        ),
    ] = None,
    examination: Annotated[
        Examination | None,
        typer.Option(
            "--examination",
            case_sensitive=False,
            metavar="HOW",
            help=f"List only those that are {', '.join(Examination).lower()}.",
        ),
    ] = None,
    limit: Limit = 1000,
    as_json: AsJson = False,
) -> None:
    """Say how far each table and file was examined, and why not further."""
    client = Client.from_environment()
    name = targets.asset_at(name) if name and targets.exists(name) else name
    found = client.query(_COUNTS, name=name)["coverage"]
    nodes: list[Json] = []
    total, has_more = 0, False
    # The worst come first, so that a limit cuts what matters least.
    for each in reversed(found["counts"]):
        if each["count"] and examination in (None, each["examination"]):
            total += each["count"]
            asked = {"name": found["scope"], "examination": each["examination"]}
            page = client.collect(_ENTRIES, limit - len(nodes), **asked)
            nodes += page["nodes"]
            has_more |= page["pageInfo"]["hasNextPage"]
    found["entries"] = {"nodes": nodes, "totalCount": total, "pageInfo": {"hasNextPage": has_more}}
    show(found, _report(found), as_json)


def unexamined(found: Json) -> Span:
    """Say how much lies unexamined, and which command lists it."""
    if not found["unexamined"]:
        return Span(found["summary"])
    command = (
        f"headwater coverage {quote(found['scope'])}" if found["scope"] else "headwater coverage"
    )
    return warning(f"{found['summary']} `{command}` says which, and why.")


def _report(found: Json) -> Iterator[Line]:
    yield bold(found["summary"])
    nodes = found["entries"]["nodes"]
    if not nodes:
        return
    numbers = {each["reason"]: None for each in nodes if each["reason"]}
    notes = {reason: f"[{number}]" for number, reason in enumerate(numbers, 1)}
    rows = [
        (_WORDS[e["examination"]], _rows(e), dim(notes.get(e["reason"], "")), e["asset"]["urn"])
        for e in nodes
    ]
    yield ""
    yield from table(("EXAMINED", "ROWS", "WHY", "URN"), rows)
    yield from rest_of(found["entries"])
    if notes:
        yield ""
    for reason, note in notes.items():
        yield [dim(note), f" {reason}"]


def _rows(entry: Json) -> str:
    examined, rows = entry["rowsExamined"], entry["rows"]
    if examined is None:
        return "-"
    if entry["examination"] == "WHOLE":
        return f"{examined:,}"
    if rows is None:
        return f"{examined:,} of an unknown number"
    return f"{examined:,} of {'an estimated ' if entry['rowsEstimated'] else ''}{rows:,}"
