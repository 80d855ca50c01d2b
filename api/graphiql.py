"""GraphiQL, served from this package."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles

_FILES = Path(__file__).parent / "static" / "graphiql"


def page() -> Response:
    if not (_FILES / "index.html").exists():
        return PlainTextResponse("GraphiQL is not part of this build.", 404)
    return FileResponse(_FILES / "index.html")


def serve_files(app: FastAPI) -> None:
    if _FILES.is_dir():
        app.mount("/static/graphiql", StaticFiles(directory=_FILES))
