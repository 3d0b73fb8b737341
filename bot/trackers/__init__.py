"""Bugzilla, Jira and a folder of files, behind one protocol."""

import time
from contextlib import suppress
from importlib import import_module
from urllib.parse import parse_qs, urlsplit

from bot.config.trackers import JiraConfig, TrackerConfig
from bot.errors import InputError, MandelbotError
from bot.trackers.protocol import Tracker

_FRONT_PAGE_SECONDS = 600
_front_pages: dict[str, tuple[float, str | None]] = {}


def connect(config: TrackerConfig) -> Tracker:
    """Nothing is sent until the tracker is first used. Threads may share it; processes may not."""
    # Each client library takes a while to import, and most teams use one.
    module = import_module(f"{__name__}.{config.kind}.tracker")
    tracker: Tracker = getattr(module, f"{config.kind.title()}Tracker")(config)
    return tracker


def link_to(config: TrackerConfig, key: str) -> str | None:
    """A ticket's page. Where the config holds only an API's address, the tracker is asked."""
    if not (isinstance(config, JiraConfig) and config.is_api_only):
        return config.link_to(key)
    expiry, page = _front_pages.get(config.url, (0, None))
    if time.monotonic() >= expiry:
        with suppress(MandelbotError):  # a ticket without a link is still worth showing
            page = connect(config).front_page()
        _front_pages[config.url] = time.monotonic() + _FRONT_PAGE_SECONDS, page
    return config.model_copy(update={"url": page}).link_to(key) if page else None


def ticket_id_in(url_or_id: str) -> str:
    """The ticket's id or key, given that or the address that a browser shows for it."""
    text = url_or_id.strip()
    if "://" not in text:
        return text.removeprefix("#")
    url = urlsplit(text)
    query = parse_qs(url.query)
    if named := query.get("id") or query.get("selectedIssue"):
        return named[0]
    last = url.path.rstrip("/").rpartition("/")[2]
    if not last.rpartition("-")[2].isdecimal():
        raise InputError(f"{url.hostname}{url.path} is not the address of one ticket")
    return last
