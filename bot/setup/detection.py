"""Tells which tracker is at an address, without credentials."""

import re
from typing import Literal

from requests import Session

from bot.config.trackers import ServerConfig, is_jira_api
from bot.trackers.failures import foreign_reply, general_failure, json_object
from bot.trackers.gateway import Gateway

Product = Literal["bugzilla", "jira-cloud", "jira-data-center"]

_PAGE_IN_TRACKER = re.compile(
    r"/(browse|projects|secure|servicedesk|jira/(software|core|your-work|servicedesk))(/.*)?$"
)


def front_page(address: str) -> str:
    """People paste whatever page of the tracker they have open, or only its host."""
    scheme, _, rest = re.split(r"[?#]", address.strip())[0].rpartition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme or 'https'}://{host}{_PAGE_IN_TRACKER.sub('', slash + path)}"


def detect(server: ServerConfig) -> Product:
    if is_jira_api(server.url):
        return "jira-cloud"
    with Gateway(server, judge=general_failure).serve(Session()) as session:
        # Jira answers an unknown path with its login page, so Bugzilla is asked second.
        jira = session.get(f"{server.url}/rest/api/2/serverInfo")
        body = json_object(jira) or {}
        if "versionNumbers" in body:
            return "jira-cloud" if body.get("deploymentType") == "Cloud" else "jira-data-center"
        if jira.status_code == 401 and ("status-code" in body or "errorMessages" in body):
            return "jira-data-center"  # anonymous use is switched off
        for entry in ("rest", "rest.cgi"):
            bugzilla = session.get(f"{server.url}/{entry}/version")
            if "version" in (json_object(bugzilla) or {}):
                return "bugzilla"
    raise foreign_reply(bugzilla, "Bugzilla or Jira")
