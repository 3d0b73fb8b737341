"""Paging through a search, which Cloud and Data Center do differently."""

from collections.abc import Iterator
from typing import Any

from bot.trackers.errors import UnavailableError
from bot.trackers.jira.client import JiraClient

PAGE_SIZE = 100


def search(client: JiraClient, jql: str, fields: str) -> Iterator[Any]:
    return (_by_token if client.is_cloud else _by_id)(client, jql, fields)


def _by_token(client: JiraClient, jql: str, fields: str) -> Iterator[Any]:
    query = {"jql": f"{jql} ORDER BY id", "fields": fields, "maxResults": PAGE_SIZE}
    token: str | None = None
    seen: set[str | None] = set()
    while token not in seen:
        seen.add(token)
        page = client.get("search/jql", nextPageToken=token, **query)
        yield from page["issues"]
        if not (token := page.get("nextPageToken")):
            return
    raise UnavailableError("Jira's search gave the same page twice")


def _by_id(client: JiraClient, jql: str, fields: str) -> Iterator[Any]:
    """An offset would skip an issue whenever an earlier one left the results."""
    after = ""
    while True:
        query = f"{jql}{after} ORDER BY id"
        page = client.get("search", jql=query, fields=fields, maxResults=PAGE_SIZE)
        if after and not page["issues"]:
            raise UnavailableError("an issue moved while Jira's search was being read")
        yield from page["issues"]
        if len(page["issues"]) >= page["total"]:
            return
        after = f" AND id > {page['issues'][-1]['id']}"
