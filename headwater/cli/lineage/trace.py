"""`headwater trace`."""

from datetime import datetime
from typing import Annotated

import typer

from headwater.cli.lineage.render_trace import trace_report
from headwater.cli.options import AsJson, AssetName, Depth, Downstream, MostAssets
from headwater.cli.output import show, terminal_width
from headwater.client import Client, Json
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.vocabulary import Method

# A large trace is much quicker without the fields that the tree does not show.
_TRACE = """
query Trace(
  $name: String!, $direction: Direction!, $depth: Int, $limit: Int! = 5000, $asOf: DateTime,
  $sql: Boolean!, $everything: Boolean!, $upstream: Boolean!,
  $includeManual: Boolean! = true, $leastMethod: Method, $caseId: ID
) {
  trace(
    name: $name, direction: $direction, depth: $depth, limit: $limit, asOf: $asOf,
    includeManual: $includeManual, leastMethod: $leastMethod, caseId: $caseId
  ) {
    root { ...Described }
    assets { ...Described }
    steps @include(if: $everything) { asset { ...Named } distance direction }
    relationships { ...Edge }
    origins { ...Named }
    originChecks {
      asset { ...Named }
      queryHistory
      coverage { scope summary unexamined }
      sources {
        source { id name refresh { stale reason } } scannedAt queryHistory unreadableStatements
      }
    }
    indirect { ...Edge from { name } }
    gaps {
      asset { ...Named } reason direction detail beyond { ...Named } source { id name }
      sql @include(if: $sql)
    }
    leaks @include(if: $upstream) { asset { ...Named } label { name } certain }
    duplicates { from { ...Named } to { ...Named } }
    truncated leftOut
  }
}
fragment Named on Asset {
  urn
  ... @include(if: $everything) { name qualifiedName kind platform scanned }
}
fragment Described on Asset {
  ...Named kind scanned table { ...Named kind }
  labels { name origin visibility masked masks recoverable }
  ... @include(if: $everything) { description owner nativeType nullable }
}
fragment Edge on Relationship {
  from { ...Named } to { ...Named } source { id name }
  kind method manual tentative derivation concealment expression expanded author note
  ... @include(if: $sql) { sql definedIn }
  ... @include(if: $everything) { id class indirect hasColumnDetail firstSeen lastSeen retiredAt }
}
"""


def trace(
    name: AssetName,
    downstream: Downstream = False,
    depth: Depth = None,
    limit: MostAssets = None,
    as_of: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Read the graph as it was then: 2026-03-01T09:30."),
    ] = None,
    no_manual: Annotated[bool, typer.Option("--no-manual", help="Leave manual edges out.")] = False,
    least_method: Annotated[
        Method | None,
        typer.Option(case_sensitive=False, metavar="METHOD", help="Leave weaker edges out."),
    ] = None,
    case_id: Annotated[
        str | None, typer.Option("--case", metavar="CASE", help="Count its tentative edges too.")
    ] = None,
    sql: Annotated[bool, typer.Option("--sql", help="Print each hop's statement.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show where a column, a table or a file comes from."""
    moment = _moment(as_of) if as_of is not None else None
    found = fetch_trace(
        Client.from_environment(),
        name,
        downstream=downstream,
        depth=depth,
        limit=limit,
        as_of=moment,
        with_sql=sql,
        everything=as_json,
        includeManual=not no_manual,
        leastMethod=least_method,
        caseId=case_id,
    )
    lines = trace_report(found, downstream=downstream, with_sql=sql, width=terminal_width())
    show(found, lines, as_json)


def fetch_trace(
    client: Client,
    name: str,
    *,
    downstream: bool = False,
    depth: int | None = None,
    limit: int | None = None,
    as_of: datetime | None = None,
    with_sql: bool = False,
    everything: bool = False,
    **edge_choices: object,
) -> Json:
    found: Json = client.query(
        _TRACE,
        name=name,
        direction="DOWNSTREAM" if downstream else "UPSTREAM",
        upstream=not downstream,
        depth=depth,
        limit=limit,
        asOf=as_of and as_of.isoformat(),
        sql=with_sql or everything,
        everything=everything,
        **edge_choices,
    )["trace"]
    return found


def _moment(text: str) -> datetime:
    """A time with no zone is local, as are the times that the commands print."""
    try:
        return datetime.fromisoformat(text.strip()).astimezone()
    except (ValueError, OverflowError):
        raise InvalidInput(
            "--as-of takes a date or a time, like 2026-03-01, 2026-03-01T09:30 or "
            "2026-03-01T09:30:00Z."
        ) from None
