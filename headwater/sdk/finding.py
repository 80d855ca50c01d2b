"""Searching the sources for given values, as `headwater find` does."""

import time
from collections.abc import Iterable

from headwater.client import Client, Json
from headwater.jobs import JOB_FIELDS, follow
from headwater_graph.common.errors import HeadwaterError, NotFound

_MATCHES = "{ totalCount nodes { urn column rows places positions } }"
_PLACES = "{ totalCount nodes { source urn rows reason } }"
_FIND = f"""
mutation($lookFor: [String!]!, $everywhere: Boolean!, $sources: [String!], $billed: Boolean!) {{
  findValues(lookFor: $lookFor, everywhere: $everywhere, sources: $sources, billed: $billed) {{
    job {{ {JOB_FIELDS} }}
  }}
}}
"""
_RESULT = f"""
query Result($id: ID!) {{
  valueSearch(id: $id) {{
    id author createdAt narrowed complete summary job {{ state error }}
    values {{ position label masked found }}
    found {_MATCHES} possible {_MATCHES}
    searched {_PLACES} leftOut {_PLACES} notSearched {_PLACES}
  }}
}}
"""


def find(
    values: str | Iterable[str],
    *,
    everywhere: bool = False,
    sources: Iterable[str] = (),
    billed: bool = False,
    client: Client | None = None,
    timeout: float = 3600,
) -> Json:
    """Search for values, wait, and return what `headwater find --json` prints."""
    client = client or Client.from_environment()
    job = start_search(client, values, everywhere, sources, billed)
    job = follow(client, job, time.monotonic() + timeout)
    if job["state"] != "SUCCEEDED":
        raise HeadwaterError(job["error"] or "The search was cancelled.")
    return fetch_search(client, job["id"])


def start_search(
    client: Client,
    values: str | Iterable[str],
    everywhere: bool,
    sources: Iterable[str],
    billed: bool,
) -> Json:
    """Start a search, and return its job, which has the same id."""
    lines = [values] if isinstance(values, str) else [str(each) for each in values]
    names = [sources] if isinstance(sources, str) else list(sources)
    started = client.query(
        _FIND, lookFor=lines, everywhere=everywhere, sources=names, billed=billed
    )
    return dict(started["findValues"]["job"])


def fetch_search(client: Client, search_id: str) -> Json:
    search: Json | None = client.query(_RESULT, id=search_id)["valueSearch"]
    if search is None:
        raise NotFound(f"No search of yours has the id {search_id!r}.")
    return search
