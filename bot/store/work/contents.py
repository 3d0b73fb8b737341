"""What an outbox row would write, as the JSON that is stored, shown and approved."""

from textwrap import indent
from typing import Any

from bot.comment import Audience, Comment
from bot.display import one_line
from bot.posting.proposal import Proposal
from bot.store.tables import Record, WriteKind


def contents_of(plan: Proposal) -> dict[str, Any]:
    """By kind of write. A kind with nothing to write is left out."""
    contents: dict[str, Any] = {WriteKind.LABELS: list(plan.labels)} if plan.labels else {}
    if plan.component:
        contents[WriteKind.COMPONENT] = [plan.component]
    if comment := plan.comment:
        contents[WriteKind.COMMENT] = {
            "text": comment.text,
            "links": list(comment.links),
            "audience": [comment.audience.kind, comment.audience.name],
        }
    return contents


def comment_of(content: dict[str, Any]) -> Comment:
    return Comment(content["text"], tuple(content["links"]), Audience(*content["audience"]))


def describe(write: Record) -> str:
    """The whole content, for a terminal."""
    note = f" ({why})" if (why := write.setback or write.reason) else ""
    if write.kind != WriteKind.COMMENT or write.content is None:
        return one_line(f"{write.kind} {' '.join(write.content or ())}{note}")
    comment = comment_of(write.content)
    readers = " ".join(filter(None, (comment.audience.kind, comment.audience.name)))
    text = "\n".join(map(one_line, comment.text.split("\n")))
    return f"comment, {readers}{one_line(note)}\n{indent(text, '  | ', lambda _: True)}"
