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
from api.errors import BadRequest, describe_graphql
from api.query_limits import check_query
from api.reader import off_loop
from api.schema import schema
from api.services import Services
from api.settings import ApiSettings
from api.sign_in import sign_in
from graph_schema.errors import LimitExceeded, TimedOut
from graph_schema.store.database import Database
from graph_schema.store.snapshot import Snapshot
from graph_schema.vocabulary import Role

_MOST_ERRORS = 20


class TooLarge(LimitExceeded):
    pass


@dataclass(frozen=True, slots=True)
class _Operation:
    query: str
    variables: dict[str, Any] | None
    name: str | None


async def answer(services: Services, request: Request) -> dict[str, Any]:
    seconds = services.settings.max_request_seconds
    try:
        async with asyncio.timeout(seconds):
            return await _answer(services, services.database.within(seconds), request)
    except TimeoutError:
        raise TimedOut(f"The request took more than {seconds:g} seconds.") from None


async def _answer(services: Services, database: Database, request: Request) -> dict[str, Any]:
    caller = await sign_in(services, database, request)
    operation = await _read_operation(
        request, services.settings, caller.role.includes(Role.ANALYST)
    )
    check_query(operation.query, services.settings)
    context = Context(services, caller, await off_loop(Snapshot.now, database))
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
    notices = {"truncated": context.truncated, "blanked": sorted(context.blanked)}
    if any(notices.values()):
        reply["extensions"] = {name: found for name, found in notices.items() if found}
    return reply


async def _read_operation(request: Request, settings: ApiSettings, may_upload: bool) -> _Operation:
    usual = settings.max_request_bytes
    refusal = TooLarge(
        f"A request may be at most {usual} bytes long, "
        f"and an uploaded file {settings.max_upload_bytes}."
    )
    size = 0
    try:
        if request.method == "POST":
            # Base64 makes three bytes four, and some encoders break its lines.
            body = await _read_body(
                request, usual + may_upload * settings.max_upload_bytes * 7 // 5, refusal
            )
            given, size = json.loads(body), len(body)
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
    if len(given["query"]) > usual or (size > usual and "uploadToCase" not in given["query"]):
        raise refusal
    return _Operation(given["query"], given.get("variables"), given.get("operationName"))


async def _read_body(request: Request, most_bytes: int, refusal: TooLarge) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            raise refusal
    return bytes(body)
