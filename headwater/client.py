"""A client of the GraphQL API. It uses the standard library, which is quick to import."""

import json
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.client import HTTPException, HTTPResponse
from typing import IO, Any
from urllib import request
from urllib.error import URLError
from urllib.parse import urlsplit

from headwater.home import find_server
from headwater_graph.common.errors import HeadwaterError, InvalidInput, TimedOut, Unavailable

Json = dict[str, Any]

_LOOPBACK = re.compile(r"(.+\.)?localhost\.?|127(\.\d+){3}|::1|0\.0\.0\.0")
_VISIBLE_ASCII = re.compile(r"[!-~]+")
_PAGE_SIZE = 1000
_JSON = "application/json"
_LONGEST_OPERATION_SECONDS = 6 * 3600
_LONGEST_WAIT_SECONDS = 60


class ApiError(HeadwaterError):
    """An error as the API reported it."""

    def __init__(self, message: str, extensions: Mapping[str, Any]) -> None:
        super().__init__(message)
        self.code = extensions.get("code", HeadwaterError.code)
        self.extensions = dict(extensions)


@dataclass(frozen=True, slots=True)
class Client:
    url: str
    token: str = field(repr=False)
    #: In seconds. Longer than the server's own limit, which explains itself better.
    timeout: float = 120

    def __post_init__(self) -> None:
        # Neither is quoted: either may hold a secret.
        if not _is_base_url(self.url):
            raise InvalidInput(
                "HEADWATER_URL must look like https://host:port, with no user name or password."
            )
        if not _VISIBLE_ASCII.fullmatch(self.token):
            raise InvalidInput("The token is empty, or holds a character that no token has.")

    @classmethod
    def from_environment(cls) -> "Client":
        url, token = find_server()
        return cls(url.removesuffix("/graphql"), token)

    def query(self, document: str, **variables: object) -> Json:
        data: Json = self.checked(document, **variables)["data"]
        return data

    def checked(self, document: str, **variables: object) -> Json:
        """Send a query and return the whole reply, or raise its first error. None is left out."""
        reply = self.send(document, {k: v for k, v in variables.items() if v is not None})
        if errors := reply.get("errors"):
            raise ApiError(errors[0]["message"], errors[0].get("extensions") or {})
        return reply

    def collect(self, document: str, limit: int, **variables: object) -> Json:
        """Fetch up to `limit` nodes of the one connection that `document` pages through."""
        nodes: list[Json] = []
        after = None
        while True:
            first = min(limit - len(nodes), _PAGE_SIZE)
            [page] = self.query(document, first=first, after=after, **variables).values()
            while "nodes" not in page:
                [page] = page.values()
            nodes += page["nodes"]
            if len(nodes) >= limit or not page["pageInfo"]["hasNextPage"]:
                return {**page, "nodes": nodes}
            after = page["pageInfo"]["endCursor"]

    def send(self, document: str, variables: Mapping[str, object] | None = None) -> Json:
        """Send a query, and return the API's reply as it is, errors included."""
        status, body = self._post(json.dumps({"query": document, "variables": variables}).encode())
        self._require_admitted(status)
        if reply := _graphql_reply(body):
            return reply
        raise self._not_understood(status, "GraphQL's JSON")

    def call(self, method: str, path: str, body: Iterable[bytes] | None = None) -> Json:
        """Call a route that may take as long as the graph is large, and return its JSON."""
        with self.stream(method, path, body) as response:
            reply = _json_of(response.read())
        if not isinstance(reply, dict):
            raise self._not_understood(200, "JSON")
        return reply

    @contextmanager
    def stream(
        self, method: str, path: str, body: Iterable[bytes] | None = None
    ) -> Iterator[IO[bytes]]:
        """Call such a route, and yield its response as a stream. A `body` is a tar archive."""
        kind = "application/x-tar" if body else _JSON
        with self._open(method, path, body, kind, _LONGEST_OPERATION_SECONDS) as response:
            self._require_admitted(response.status)
            if response.status != 200:
                if errors := (_graphql_reply(response.read()) or {}).get("errors"):
                    raise ApiError(errors[0]["message"], errors[0].get("extensions") or {})
                raise self._not_understood(response.status, "Headwater's JSON")
            yield response

    def sign_in_link(self) -> str:
        """Get a link that signs a browser in once. A token would stay in its history."""
        match _json_of(self._post(b"", "/session/link")[1]):
            case {"path": str(path)}:
                return f"{self.url}{path}"
            case {"errors": [{"message": str(message)}, *_]}:
                raise HeadwaterError(message)
        raise Unavailable(f"Headwater does not answer at {self.url}.")

    def _require_admitted(self, status: int) -> None:
        if 300 <= status < 400:
            raise HeadwaterError(
                f"{self.url} redirects elsewhere, and the token is not sent on: "
                "set HEADWATER_URL to the server's own address."
            )
        if status == 401:
            raise ApiError(
                f"{self.url} refused the token, which is unknown, expired or revoked: "
                "set HEADWATER_TOKEN to one from `headwater token create`.",
                {"code": "UNAUTHENTICATED"},
            )

    def _not_understood(self, status: int, expected: str) -> HeadwaterError:
        if status in (502, 503, 504):
            return Unavailable(f"The server behind {self.url} is not answering (HTTP {status}).")
        return HeadwaterError(
            f"{self.url} did not answer with {expected} (HTTP {status}): is it a Headwater server?"
        )

    def _post(self, body: bytes, path: str = "/graphql") -> tuple[int, bytes]:
        """It waits, for a while, where the server says that requests come too fast."""
        waited = 0
        while True:
            with self._open("POST", path, body, _JSON, self.timeout) as response:
                status, reply = response.status, response.read()
                asked = response.headers.get("Retry-After", "")
            pause = max(1, int(asked)) if asked.isdecimal() else 1
            waited += pause
            if status != 429 or waited > _LONGEST_WAIT_SECONDS:
                return status, reply
            time.sleep(pause)

    @contextmanager
    def _open(
        self,
        method: str,
        path: str,
        body: bytes | Iterable[bytes] | None,
        kind: str,
        timeout: float,
    ) -> Iterator[HTTPResponse]:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind, "Accept": _JSON}
        asked = request.Request(f"{self.url}{path}", body, headers, method=method)
        try:
            with self._opener().open(asked, timeout=timeout) as response:
                yield response
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            if isinstance(cause, TimeoutError):
                raise TimedOut(f"{self.url} did not answer in {timeout:g} seconds.") from None
            why = getattr(cause, "strerror", None) or "no complete reply"
            raise Unavailable(f"Cannot reach Headwater at {self.url} ({why}).") from None

    def _opener(self) -> request.OpenerDirector:
        """One that has no handler for redirects, which would take the token to another host."""
        opener = request.OpenerDirector()
        url = urlsplit(self.url)
        if not _LOOPBACK.fullmatch(url.hostname or ""):
            opener.add_handler(request.ProxyHandler())
        opener.add_handler(request.HTTPHandler())
        opener.add_handler(request.HTTPSHandler())
        return opener


def _is_base_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        has_host = bool(url.hostname and url.hostname.encode("idna")) and url.port != 0
    except ValueError:
        return False
    is_plain = bool(_VISIBLE_ASCII.fullmatch(text)) and not set(text) & set("@?#")
    return url.scheme in ("http", "https") and has_host and is_plain


def _json_of(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def _graphql_reply(body: bytes) -> Json | None:
    match reply := _json_of(body):
        case {"errors": [{"message": str()}, *_]} | {"data": dict()}:
            return dict(reply)
    return None
