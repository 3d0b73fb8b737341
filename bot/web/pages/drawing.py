"""Templates, and the redirects that follow a form."""

from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.posting.class_descriptions import WORDINGS
from bot.store.learning.bundles import SHORT_CHECKSUM
from bot.taxonomy import LABELS, STAGES, lineage
from bot.web.pages import captions

_TEMPLATES = Environment(
    loader=PackageLoader("bot.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals |= {"LABELS": LABELS, "STAGES": STAGES, "WORDINGS": WORDINGS}
_TEMPLATES.filters |= {
    "ago": captions.ago,
    "class_name": captions.class_name,
    "colour": captions.colour,
    "highlighted": captions.highlighted,
    "lineage": lineage,
    "percent": captions.percent,
    "short": lambda checksum: checksum[:SHORT_CHECKSUM],
    "state_name": captions.state_name,
}
_NOTE_COOKIE = "mandelbot-note"
# Only these can be shown, so nobody can put words on the page with a cookie.
_NOTES = {
    "approved": "The last ticket is approved, and queued for posting.",
    "rejected": "The last ticket is rejected. Nothing of it will be posted.",
    "confirmed": "The last ticket's label is confirmed.",
    "corrected": "Label corrected.",
    "done": "Done.",
    "end": "There are no more tickets that way.",
}


def page(request: Request, template: str, *, status: int = 200, **values: Any) -> HTMLResponse:
    note = _NOTES.get(request.cookies.get(_NOTE_COOKIE, ""))
    shared = {"visit": getattr(request.state, "visit", None), "path": request.url.path}
    html = _TEMPLATES.get_template(f"{template}.html").render(**shared, note=note, **values)
    response = HTMLResponse(html, status)
    if note:
        response.delete_cookie(_NOTE_COOKIE)
    return response


def go_to(path: str, note: str | None = None) -> RedirectResponse:
    response = RedirectResponse(path, 303)
    if note:
        response.set_cookie(_NOTE_COOKIE, note, max_age=60, httponly=True)
    return response
