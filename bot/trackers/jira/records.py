"""Jira's comments, attachments and changelog, as the bot's own values."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from bot.exports.fields import encodable
from bot.text.adf import adf_to_text
from bot.trackers.additions import Attachment, Remark
from bot.trackers.protocol import Change

INTERNAL = "sd.public.comment"


def account_of(user: dict[str, Any] | None) -> str | None:
    return (user.get("accountId") or user.get("name")) if user else None


def plain(body: Any) -> str:
    return encodable(adf_to_text(body) if isinstance(body, dict) else body or "")


def may_have_customers(project: dict[str, Any]) -> bool:
    return bool(project.get("projectTypeKey", "service_desk") == "service_desk")


def remark(comment: dict[str, Any], has_customers: bool) -> Remark:
    author, time = account_of(comment.get("author")), datetime.fromisoformat(comment["created"])
    is_public = not comment.get("visibility") and not (has_customers and _is_internal(comment))
    return Remark(comment["id"], author, time, plain(comment.get("body")), is_public)


def _is_internal(comment: dict[str, Any]) -> bool:
    if "jsdPublic" in comment:
        return not comment["jsdPublic"]
    if "properties" not in comment:
        return True  # unknown
    flags = (p["value"] for p in comment["properties"] if p["key"] == INTERNAL)
    return any("true" in str(flag).lower() for flag in flags)  # an object, or its JSON text


def attachment(file: dict[str, Any]) -> Attachment:
    return Attachment(
        id=str(file["id"]),
        author=account_of(file.get("author")),
        time=datetime.fromisoformat(file["created"]),
        name=file["filename"],
        media_type=file.get("mimeType", ""),
        size=file["size"],
        is_public=True,
    )


def changes(histories: Iterable[dict[str, Any]]) -> list[Change]:
    found = []
    for entry in histories:
        author, time = entry.get("author") or {}, datetime.fromisoformat(entry["created"])
        by_app = author.get("accountType") == "app"
        for item in entry["items"]:
            if field := _FIELDS.get(item["field"].lower()):
                old, new = (_values(field, item.get(side)) for side in ("fromString", "toString"))
                who = account_of(author) or ""
                found.append(Change(field, who, time, new - old, old - new, by_app))
    return sorted((c for c in found if c.added or c.removed), key=lambda change: change.time)


# A move is read from the key: the "project" item gives the projects' names, not their keys.
_FIELDS: dict[str, Literal["labels", "project", "component"]] = {
    "labels": "labels",
    "key": "project",
    "component": "component",
}


def _values(field: str, text: str | None) -> frozenset[str]:
    if not text:
        return frozenset()
    if field == "labels":
        return frozenset(text.split())
    return frozenset([text.rpartition("-")[0] if field == "project" else text])
