"""`headwater find`: the places that hold given values."""

import getpass
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Annotated

import typer

from headwater.cli.failures import CHECK_FAILED, JobFailed
from headwater.cli.mutations import mutate
from headwater.cli.options import AsJson
from headwater.cli.output import show, tell, write
from headwater.cli.sources.waiting import wait_for
from headwater.cli.text import Line, bold, counted, dim, table, warning
from headwater.client import Client, Json
from headwater.sdk.finding import fetch_search, start_search
from headwater_graph.common.errors import InvalidInput, NotFound

_MOST_LISTED = 20
_MOST_NAMED_VALUES = 3
_CASE = "query Case($id: ID!) { case(id: $id) { id } }"


def find(
    typed: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="Do not narrow it by labels and lineage.")
    ] = False,
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Search only this source. It can be repeated."),
    ] = None,
    billed: Annotated[
        bool, typer.Option("--billed", help="Also search sources whose queries cost money.")
    ] = False,
    case: Annotated[
        str | None, typer.Option(metavar="ID", help="Add the result to this case.")
    ] = None,
    earlier: Annotated[
        str | None,
        typer.Option("--result", metavar="ID", help="Take an earlier search's result instead."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the places that hold a card number, an email address or any other value.

    It reads the values from standard input, one to a line, and never stores them.
    It exits with 3 if it finds one.
    """
    if typed:
        raise InvalidInput(
            "Values are not taken from arguments, which stay in the shell's history. "
            "Type them at the prompt of `headwater find`, or run `headwater find < FILE`."
        )
    client = Client.from_environment()
    if case and not client.query(_CASE, id=case)["case"]:
        raise NotFound(f"No case has the id {case!r}.")
    if earlier is None:
        job = start_search(client, _read_values(), everywhere, source or (), billed)
        try:
            earlier = wait_for(client, job, "Finding")["id"]
        except JobFailed:
            if not as_json:
                write(report(fetch_search(client, job["id"])))
            raise
    search = fetch_search(client, earlier)
    show(search, report(search), as_json)
    if case:
        mutate("addSearchToCase", "id", caseId=("ID!", case), searchId=("ID!", earlier))
        tell([f"It was added to case {case}."])
    if search["found"]["totalCount"]:
        raise typer.Exit(CHECK_FAILED)


def _read_values() -> list[str]:
    if sys.stdin.isatty():
        tell(["Type each value, which is not shown, and end with an empty line."])
        return list(iter(_ask, ""))
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InvalidInput("The values are not UTF-8 text: save the list as UTF-8.") from None


def _ask() -> str:
    try:
        return getpass.getpass("Value: ")
    except EOFError:
        return ""


def report(search: Json) -> Iterator[Line]:
    values = {value["position"]: value for value in search["values"]}
    yield from _matches("Found", search["found"], values)
    yield from _matches("Possible, as part of something else", search["possible"], values)
    missing = [position for position, value in values.items() if not value["found"]]
    if 0 < len(missing) < len(values):
        yield from (f"Not found: {_named(missing, values)}", "")
    if unsearched := search["notSearched"]["totalCount"]:
        yield warning(f"Could not be searched, or not all of it: {unsearched:,}")
        for place in search["notSearched"]["nodes"][:_MOST_LISTED]:
            yield [f"  {place['urn'] or 'The source ' + place['source']}  ", dim(place["reason"])]
        yield from _more(unsearched - _MOST_LISTED)
    for title, key in (("Left out", "leftOut"), ("Searched, every row", "searched")):
        if total := search[key]["totalCount"]:
            yield bold(f"{title}: {total:,}")
            groups = Counter((each["source"], each["reason"]) for each in search[key]["nodes"])
            for (name, reason), count in groups.items():
                yield [f"  {count:,} in {name}  ", dim(reason or "")]
            yield from _more(total - groups.total())
    yield search["summary"]
    if search["narrowed"] and search["leftOut"]["totalCount"]:
        yield dim("With --everywhere, labels and lineage leave nothing out.")
    yield dim(f"To keep it in a case: headwater find --result {search['id']} --case ID")


def _matches(title: str, matches: Json, values: dict[int, Json]) -> Iterator[Line]:
    if matches["nodes"]:
        yield bold(f"{title}: {counted(matches['totalCount'], 'place')}")
        rows = [
            (f"{m['rows']:,}", _named(m["positions"], values), ", ".join(m["places"][:3]), m["urn"])
            for m in matches["nodes"]
        ]
        yield from table(("ROWS", "VALUES", "FIRST AT", "WHERE"), rows)
        yield from _more(matches["totalCount"] - len(rows))


def _named(positions: list[int], values: dict[int, Json]) -> str:
    if len(positions) > _MOST_NAMED_VALUES:
        rest = len(positions) - _MOST_NAMED_VALUES
        return f"{_named(positions[:_MOST_NAMED_VALUES], values)} and {rest:,} more"
    return ", ".join(f"#{position} {values[position]['masked']}" for position in positions)


def _more(number: int) -> Iterator[Line]:
    if number > 0:
        yield dim(f"  and {number:,} more")
    yield ""
