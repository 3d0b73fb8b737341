"""What a check of the set-up found."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from bot.config.projects import ProjectConfig
from bot.config.trackers import ServerConfig
from bot.config.web import is_loopback
from bot.trackers.protocol import Tracker


@dataclass(frozen=True, slots=True)
class Finding:
    level: Literal["ok", "warning", "failed"]
    message: str


def ok(message: str) -> Finding:
    return Finding("ok", message)


def blocks_writing(project: ProjectConfig, problem: str) -> Finding:
    """A dry run writes nothing, so there it is only a warning."""
    return Finding("warning" if project.mode == "dry-run" else "failed", problem)


def logging_in(tracker: Tracker, settings: ServerConfig) -> Iterator[Finding]:
    url = urlsplit(settings.url)
    if url.scheme == "http" and not is_loopback(url.hostname or ""):
        yield Finding("warning", "the key travels unencrypted: use an https:// `url`")
    yield ok(f"logged in to {settings.url} as {tracker.log_in().account}")


def written_fields(project: ProjectConfig) -> set[str]:
    """Those besides the labels that the bot is to set."""
    return set(filter(project.related.writes, project.related.learned)) - {"labels"}


def unknown_components(project: ProjectConfig, existing: Iterable[str]) -> Iterator[Finding]:
    if unknown := sorted({*project.components, *project.skip.components} - set(existing)):
        names = ", ".join(unknown)
        yield Finding(
            "warning", f"it has no active component {names}: spell each as the tracker does"
        )
