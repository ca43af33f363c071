"""The routes put together, behind the guard."""

import traceback
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.web.bearer import Token
from kognisant_lsp.web.engine_routes import engine_routes
from kognisant_lsp.web.guard import Guard
from kognisant_lsp.web.inspector_routes import inspector_routes
from kognisant_lsp.web.replies import refusal, status_of

# Not left to the system's table, which on Windows often calls a script plain text.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_PAGE_FILES = {
    "/" + path.name.removesuffix("index.html"): path
    for path in (Path(__file__).parent / "page").iterdir()
    if path.suffix in _MEDIA_TYPES
}


def make_app(runtime: Runtime, token: Token) -> ASGIApp:
    async def explain(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return refusal(error.status_code, _sentence(request, error), error.headers)
        if isinstance(error, KognisantError):
            return refusal(status_of(error), str(error))
        runtime.log("An HTTP request failed", "".join(traceback.format_exception(error)))
        return refusal(500, f"The request hit an internal error ({type(error).__name__}); the log has the detail.")

    routes = [*engine_routes(runtime), *inspector_routes(runtime), *(Route(path, _page_file) for path in _PAGE_FILES)]
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys((HTTPException, KognisantError, 500), explain))
    app.router.redirect_slashes = False
    return Guard(app, token, _PAGE_FILES)


async def _page_file(request: Request) -> Response:
    path = _PAGE_FILES[request.scope["path"]]
    return FileResponse(path, media_type=_MEDIA_TYPES[path.suffix])


def _sentence(request: Request, error: HTTPException) -> str:
    if error.status_code == 405:
        return f"This route does not take {request.method}."
    return error.detail if "endpoint" in request.scope else "There is no such route."
