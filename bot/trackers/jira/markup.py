"""A comment in Jira's two markups, such that every character stays text."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from bot.comment import Comment

_ESCAPABLE = re.compile(r"[\[\]{}!*_\-+^~?|#(]")
# What a backslash cannot disarm is written as a numeric entity instead.
_UNESCAPABLE = re.compile(
    r"""\\
    | &(?=\#?\w{1,32};)                        # an entity
    | :(?=[PpD]\b|//) | (?<=mailto): | (?<=file):    # a smiley or an address
    | (?:(?<=\bh[1-6])|(?<=\bbq))\.            # a heading or a quotation
    """,
    re.VERBOSE,
)
_SPECIAL = re.compile(f"(?P<escapable>{_ESCAPABLE.pattern}) | {_UNESCAPABLE.pattern}", re.VERBOSE)
_SMILE = re.compile(r"(?<=[:;])\)+")


def to_wiki(comment: Comment) -> str:
    pieces = _pieces(comment.text, comment.links)
    return "".join(_wiki_link(text) if is_link else _wiki_text(text) for text, is_link in pieces)


def to_adf(comment: Comment) -> dict[str, Any]:
    blocks = (block for block in comment.text.split("\n\n") if block.strip())
    paragraphs = [{"type": "paragraph", "content": _adf_nodes(b, comment.links)} for b in blocks]
    return {"type": "doc", "version": 1, "content": paragraphs}


def _pieces(text: str, links: tuple[str, ...]) -> Iterator[tuple[str, bool]]:
    known = "|".join(re.escape(link) for link in sorted(links, key=len, reverse=True))
    parts = re.split(f"({known})", text) if links else [text]
    return ((part, index % 2 == 1) for index, part in enumerate(parts) if part)


def _wiki_text(text: str) -> str:
    escaped = _SPECIAL.sub(lambda m: f"\\{m[0]}" if m["escapable"] else _entities(m), text)
    return _SMILE.sub(_entities, escaped)  # last, since an entity ends in ";"


def _entities(match: re.Match[str]) -> str:
    return "".join(f"&#{ord(character)};" for character in match[0])


def _wiki_link(url: str) -> str:
    return "[" + quote(url, safe=":/?#@&=+,;%") + "]"


def _adf_nodes(block: str, links: tuple[str, ...]) -> list[dict[str, Any]]:
    nodes: list[dict[str, Any]] = []
    for line in block.split("\n"):
        for text, is_link in _pieces(line, links):
            marks = {"marks": [{"type": "link", "attrs": {"href": text}}]} if is_link else {}
            nodes.append({"type": "text", "text": text, **marks})
        nodes.append({"type": "hardBreak"})
    return nodes[:-1]
