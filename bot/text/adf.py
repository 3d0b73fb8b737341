"""Atlassian Document Format, in which Jira Cloud's REST API v3 gives rich text.

https://developer.atlassian.com/cloud/jira/platform/apis/document/structure/
"""

from collections.abc import Mapping
from typing import Any

MAX_DEPTH = 100
"""Content nested deeper than this is left out."""

_LINES = frozenset({"paragraph", "heading", "taskItem", "decisionItem", "tableRow", "blockCard"})
_CELLS = frozenset({"tableCell", "tableHeader"})


def adf_to_text(document: Mapping[str, Any] | None) -> str:
    """The document's text, with code blocks fenced as in Markdown."""
    return _text(document, 0).strip()


def _text(node: object, depth: int) -> str:
    if not isinstance(node, Mapping) or depth > MAX_DEPTH:
        return ""
    kind = str(node.get("type"))
    content = node.get("content")
    if isinstance(content, list):
        text = "".join(_text(child, depth + 1) for child in content)
    else:
        text = _leaf_text(node)
    if kind == "codeBlock":
        return f"```\n{text}\n```\n"
    if kind in _CELLS:
        return f"{text.strip()}\t"
    return f"{text}\n" if kind in _LINES or kind == "hardBreak" else text


def _leaf_text(node: Mapping[str, Any]) -> str:
    if "text" in node:
        return f"{node['text']}{_link_address(node)}"
    attributes = node.get("attrs")
    if not isinstance(attributes, Mapping) or node.get("type") == "media":
        return ""
    return str(attributes.get("text") or attributes.get("url") or attributes.get("shortName") or "")


def _link_address(node: Mapping[str, Any]) -> str:
    marks = node.get("marks")
    for mark in marks if isinstance(marks, list) else ():
        match mark:
            case {"type": "link", "attrs": {"href": str(address)}} if address != node["text"]:
                return f" ({address})"
    return ""
