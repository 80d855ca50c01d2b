"""The routes."""

import json

from fastapi import FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse, Response

from api import browser_session, endpoint, openlineage, operations, pages
from api.errors import Unauthenticated, describe
from api.mcp import http as mcp
from api.reader import off_loop
from api.services import Services
from graph_schema.errors import Forbidden, HeadwaterError, TimedOut, Unavailable
from graph_schema.store.database import StoreRefused
from graph_schema.store.migrations import MIGRATIONS, stored_format

_STATUS = {
    Unauthenticated: 401,
    Forbidden: 403,
    endpoint.TooLarge: 413,
    Unavailable: 503,
    StoreRefused: 503,
    TimedOut: 504,
}
_READY_SECONDS = 3


class _JsonResponse(JSONResponse):
    def render(self, content: object) -> bytes:
        # A name from a file system that is not UTF-8 can hold half of a surrogate pair.
        return json.dumps(content, ensure_ascii=False).encode(errors="replace")


def create_app(services: Services) -> FastAPI:
    app = FastAPI(title="Headwater", docs_url=None, redoc_url=None, openapi_url=None)
    if services.settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=services.settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "Content-Type"],
        )

    @app.exception_handler(HeadwaterError)
    async def refuse(request: Request, error: HeadwaterError) -> Response:
        status = _STATUS.get(type(error), 400)
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
        return _JsonResponse({"errors": [describe(error)]}, status, headers)

    @app.api_route("/graphql", methods=["GET", "POST"])
    async def graphql(request: Request) -> Response:
        if pages.is_browsing(request) and "query" not in request.query_params:
            return pages.page("graphiql")
        reply = await endpoint.answer(services, request)
        return _JsonResponse(reply, headers={"Cache-Control": "no-store"})

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/readyz")
    async def readyz() -> dict[str, str]:
        found = await off_loop(stored_format, services.database.within(_READY_SECONDS))
        if found != len(MIGRATIONS):
            raise StoreRefused(f"The store has format {found}, not {len(MIGRATIONS)}.")
        return {"status": "ready"}

    openlineage.add_routes(app, services)
    operations.add_routes(app, services)
    mcp.add_routes(app, services)
    browser_session.add_routes(app, services)
    pages.add_routes(app, services)
    return app
