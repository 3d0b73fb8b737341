"""The application, put together."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.types import ASGIApp

from bot.web import metrics, probes, webhooks
from bot.web.access import Visiting
from bot.web.api import admin, batch, insights, queue, review, suggestions, ticket
from bot.web.failures import explain_failures
from bot.web.guard import Guard
from bot.web.pages import admin as admin_pages
from bot.web.pages import forms, login, triage
from bot.web.pages import insights as insights_pages
from bot.web.site import Site

_LARGEST_BODY = 64 * 1024


class Failure(BaseModel):
    detail: str


def create_app(site: Site) -> ASGIApp:
    app = FastAPI(
        title="Mandelbot",
        version=version("mandelbot"),
        openapi_url=None,  # Ours needs a login, and FastAPI's own viewers load from a CDN.
        responses={"4XX": {"model": Failure}},
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        max_body_size=_LARGEST_BODY,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.site = site
    for part in (queue, ticket, review, suggestions, batch, insights, admin):
        app.include_router(part.router, prefix="/api")
    app.get("/api/openapi.json", include_in_schema=False)(_description)
    for part in (login, triage, forms, insights_pages, admin_pages):
        app.include_router(part.router, include_in_schema=False)
    app.include_router(probes.router)
    app.include_router(metrics.router)
    app.include_router(webhooks.router, max_body_size=webhooks.LARGEST_BODY)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    explain_failures(app)
    return Guard(app, site.config.web)


def _description(request: Request, _: Visiting) -> dict[str, Any]:
    description: dict[str, Any] = request.app.openapi()
    return description
