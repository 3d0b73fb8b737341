"""A failure is JSON for a program, and a page for a person."""

import logging
from collections.abc import Mapping
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from bot.errors import ConfigError, InputError, MandelbotError
from bot.redaction import redact
from bot.web.pages.drawing import go_to, page

_FOR_PROGRAMS = ("/api/", "/webhooks/", "/metrics")

log = logging.getLogger(__name__)


def explain_failures(app: FastAPI) -> None:
    app.exception_handler(HTTPException)(_refused)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(MandelbotError)(_failed)


def _refused(request: Request, error: HTTPException) -> Response:
    return _answer(request, error.status_code, error.detail, error.headers)


def _invalid(request: Request, error: RequestValidationError) -> Response:
    problems = (
        f"{each['loc'][-1]}: {each['msg'].removeprefix('Value error, ')}" for each in error.errors()
    )
    return _answer(request, 422, "; ".join(problems))


def _failed(request: Request, error: MandelbotError) -> Response:
    if isinstance(error, InputError) and not isinstance(error, ConfigError):
        return _answer(request, 409, redact(str(error)))
    log.error("%s", error)  # It names files and servers, and the caller may be a stranger.
    return _answer(request, 503, "The server cannot answer just now. Its log says why.")


def _answer(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    url = request.url
    if url.path.startswith(_FOR_PROGRAMS):
        return JSONResponse({"detail": detail}, status, headers)
    if status == 401:
        wanted = f"{url.path}?{url.query}".rstrip("?") if request.method == "GET" else "/"
        return go_to("/login" if wanted == "/" else f"/login?{urlencode({'next': wanted})}")
    ticket = request.path_params.get("ticket") if status == 409 else None
    return page(request, "failure", status=status, code=status, detail=detail, ticket=ticket)
