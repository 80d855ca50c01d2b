"""GraphiQL, served from this package so that it needs no internet. `web/graphiql/` builds it."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles

_FILES = Path(__file__).parent / "static" / "graphiql"
_HEADERS = {
    # The page holds a token, so it may run only our scripts and talk only to us.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    # The same URL gives JSON to other clients.
    "Vary": "Accept",
    "Cache-Control": "no-cache",
}
_NOT_BUILT = """\
GraphiQL is not part of this installation: npm was missing or failed when Headwater was built.

To get it, install Node.js with npm, install Headwater again, and restart it. In a checkout, that
is `pip install --editable .`; otherwise, add `--force-reinstall --no-cache-dir` to the command
that installed it. With `--verbose`, pip shows what npm said.

The API works without it: POST to this URL, or run `headwater graphql 'QUERY'`.
"""


def page() -> Response:
    index = _FILES / "index.html"
    if not index.is_file():
        return PlainTextResponse(_NOT_BUILT, 404, _HEADERS)
    return FileResponse(index, headers=_HEADERS)


def serve_files(app: FastAPI) -> None:
    if _FILES.is_dir():
        app.mount("/static/graphiql", StaticFiles(directory=_FILES))
