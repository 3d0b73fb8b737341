"""Paging through a search, which Cloud and Data Center do differently."""

from collections.abc import Collection, Iterator
from typing import Any

from bot.trackers.errors import UnavailableError
from bot.trackers.jira.client import JiraClient

PAGE_SIZE = 100


def search(
    client: JiraClient, jql: str, fields: str, after: str | None = None, expand: str | None = None
) -> Iterator[Any]:
    query = {"fields": fields, "expand": expand, "maxResults": PAGE_SIZE}
    return (_by_token if client.is_cloud else _by_id)(client, jql, after, **query)


def fetch(client: JiraClient, ids: Collection[str], fields: str) -> Any:
    """A plain search for an id that is gone would be refused as a whole."""
    if client.is_cloud:
        wanted = {"issueIdsOrKeys": list(ids), "fields": fields.split(",")}
        return client.send("POST", "issue/bulkfetch", json=wanted)["issues"]
    jql = f"id in ({','.join(ids)})"
    query = {"jql": jql, "fields": fields, "maxResults": len(ids), "validateQuery": "false"}
    return client.get("search", **query)["issues"]


def _in_order(jql: str, after: str | None) -> str:
    return f"{jql} AND id > {int(after)} ORDER BY id" if after else f"{jql} ORDER BY id"


def _by_token(client: JiraClient, jql: str, after: str | None, **query: Any) -> Iterator[Any]:
    token: str | None = None
    seen: set[str | None] = set()
    while token not in seen:
        seen.add(token)
        page = client.get("search/jql", jql=_in_order(jql, after), nextPageToken=token, **query)
        yield from page["issues"]
        if not (token := page.get("nextPageToken")):
            return
    raise UnavailableError("Jira's search gave the same page twice")


def _by_id(client: JiraClient, jql: str, after: str | None, **query: Any) -> Iterator[Any]:
    """An offset would skip an issue whenever an earlier one left the results."""
    expects_more = False
    while True:
        page = client.get("search", jql=_in_order(jql, after), **query)
        if not page["issues"] and (expects_more or page["total"]):
            raise UnavailableError("an issue moved while Jira's search was being read")
        yield from page["issues"]
        if len(page["issues"]) >= page["total"]:
            return
        after, expects_more = page["issues"][-1]["id"], True
