"""Classes, states and times, as the pages spell them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache

from markupsafe import Markup

from bot.display import duration
from bot.store.overview.browsing import UNSURE
from bot.taxonomy import NAMES, lineage
from bot.verdict import FLAG_TITLES

FAMILIES = {
    "bug/bohr": "Bohrbug",
    "bug/mandel/arb": "Aging-related",
    "nonbug": "Not a bug",
    "bug/mandel": "Other Mandelbug",
    "bug": "Other bug",
    UNSURE: "Unsure",
}
"""What plots and colours tell apart, in the order of the plots' palette."""

STATES = {
    "review": "To review",
    "dry-run": "Dry run",
    "sent": "Posted",
    "done": "Nothing to post",
    "overruled": "Changed in the tracker",
    "old": "Before the bot",
    "held": "Held in a flood",
    "queued": "To be posted",
    "undone": "Taken off",
    "cancelled": "Not posted",
}
FLAGS = {kind: title.capitalize() for kind, title in FLAG_TITLES.items()}
WRITES = {
    "team-labels": "The team's labels",
    "duplicate": "Link to a duplicate",
    "undo": "Labels to take off",
    "deletion": "Comment to delete",
}
_DATED_AFTER_SECONDS = 30 * 86_400


@cache
def class_name(label: str | None) -> str:
    if label is None or label == UNSURE:
        return "Unsure"
    return NAMES[label].replace("-", " ").capitalize()


@cache
def family(label: str | None) -> str:
    return next(path for path in reversed(lineage(label or UNSURE)) if path in FAMILIES)


def colour(label: str | None) -> str:
    return f"s{list(FAMILIES).index(family(label))}"


def state_name(state: str) -> str:
    return STATES.get(state, state.capitalize())


def percent(share: float) -> str:
    """Never rounds a chance into a certainty."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def ago(moment: datetime | None) -> Markup:
    if moment is None:
        return Markup("never")
    seconds = (datetime.now(UTC) - moment).total_seconds()
    words = "just now" if seconds < 10 else f"{duration(seconds)} ago"
    if abs(seconds) > _DATED_AFTER_SECONDS:
        words = f"{moment.day} {moment:%b %Y}"
    element = Markup('<time datetime="{}" title="{}">{}</time>')
    return element.format(moment.isoformat(timespec="seconds"), f"{moment:%F %H:%M} UTC", words)


def coded(text: str) -> Markup:
    """What a message holds in backticks is set as code."""
    return _alternating(text.split("`"), Markup("<code>{}</code>"))


def highlighted(text: str, phrases: Iterable[str]) -> Markup:
    """The text, escaped, with each phrase marked where it stands as whole words."""
    longest_first = sorted(filter(None, phrases), key=len, reverse=True)
    either = "|".join(map(re.escape, longest_first))
    parts = re.split(rf"(?<!\w)({either})(?!\w)", text) if either else [text]
    return _alternating(parts, Markup("<mark>{}</mark>"))


def _alternating(parts: list[str], element: Markup) -> Markup:
    return Markup().join(element.format(part) if at % 2 else part for at, part in enumerate(parts))
