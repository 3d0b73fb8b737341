"""The application, put together."""

from importlib.metadata import version

from fastapi import FastAPI
from starlette.types import ASGIApp

from bot.web import metrics, probes, webhooks
from bot.web.guard import Guard
from bot.web.site import Site

_LARGEST_BODY = 64 * 1024


def create_app(site: Site) -> ASGIApp:
    app = FastAPI(
        title="Mandelbot",
        version=version("mandelbot"),
        # FastAPI's own viewers load from a CDN.
        openapi_url=None,
        max_body_size=_LARGEST_BODY,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.site = site
    app.include_router(probes.router)
    app.include_router(metrics.router)
    app.include_router(webhooks.router, max_body_size=webhooks.LARGEST_BODY)
    return Guard(app, site.config.web)
