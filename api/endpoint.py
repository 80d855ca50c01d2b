"""GraphQL over HTTP: signing in, reading the request, and running it within its limits."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any

from fastapi import Request
from strawberry.exceptions import MissingQueryError
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError
from strawberry.types.graphql import OperationType

from api.context import Context
from api.errors import BadRequest, Unauthenticated, describe_graphql
from api.query_limits import check_query
from api.reader import off_loop
from api.schema import schema
from api.services import Services
from graph_schema.errors import LimitExceeded, TimedOut
from graph_schema.store import tokens
from graph_schema.store.database import Database
from graph_schema.store.snapshot import Snapshot
from graph_schema.store.tokens import Token

_MOST_ERRORS = 20


class TooLarge(LimitExceeded):
    pass


@dataclass(frozen=True, slots=True)
class _Operation:
    query: str
    variables: dict[str, Any] | None
    name: str | None


async def sign_in(database: Database, request: Request) -> Token:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthenticated("Send a token, as `Authorization: Bearer TOKEN`.")
    token = await off_loop(tokens.authenticate, database, secret.strip())
    if token is None:
        raise Unauthenticated("The token is unknown, or has been revoked.")
    return token


async def answer(services: Services, request: Request) -> dict[str, Any]:
    seconds = services.settings.max_request_seconds
    try:
        async with asyncio.timeout(seconds):
            return await _answer(services, services.database.within(seconds), request)
    except TimeoutError:
        raise TimedOut(f"The request took more than {seconds:g} seconds.") from None


async def _answer(services: Services, database: Database, request: Request) -> dict[str, Any]:
    token = await sign_in(database, request)
    operation = await _read_operation(request, services.settings.max_request_bytes)
    check_query(operation.query, services.settings)
    context = Context(services, token, await off_loop(Snapshot.now, database))
    allowed = {OperationType.QUERY} | (
        {OperationType.MUTATION} if request.method == "POST" else set()
    )
    try:
        result = await schema.execute(
            operation.query,
            operation.variables,
            context,
            operation_name=operation.name,
            allowed_operation_types=allowed,
        )
    except InvalidOperationTypeError:
        raise BadRequest("Send a query with GET or POST, and a mutation with POST.") from None
    except (CannotGetOperationTypeError, MissingQueryError):
        raise BadRequest("The request holds no operation of that name.") from None
    reply: dict[str, Any] = {"data": result.data}
    if result.errors:
        reply["errors"] = [describe_graphql(error) for error in result.errors[:_MOST_ERRORS]]
    if context.truncated:
        reply["extensions"] = {"truncated": context.truncated}
    return reply


async def _read_operation(request: Request, most_bytes: int) -> _Operation:
    try:
        if request.method == "POST":
            given = json.loads(await _read_body(request, most_bytes))
        else:
            given = dict(request.query_params)
            given["variables"] = json.loads(given.get("variables") or "null")
        # Half of a surrogate pair is valid JSON, but no text.
        json.dumps(given, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        raise BadRequest("The request is not valid JSON in UTF-8.") from None
    if not (
        isinstance(given, dict)
        and isinstance(given.get("query"), str)
        and isinstance(given.get("variables"), dict | None)
        and isinstance(given.get("operationName"), str | None)
    ):
        raise BadRequest('Send one JSON object, like {"query": "...", "variables": {...}}.')
    return _Operation(given["query"], given.get("variables"), given.get("operationName"))


async def _read_body(request: Request, most_bytes: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            raise TooLarge(f"A request may be at most {most_bytes} bytes long.")
    return bytes(body)
