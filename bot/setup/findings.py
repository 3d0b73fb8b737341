"""What a check of the set-up found."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from bot.config.projects import ProjectConfig


@dataclass(frozen=True, slots=True)
class Finding:
    level: Literal["ok", "warning", "failed"]
    message: str


def ok(message: str) -> Finding:
    return Finding("ok", message)


def blocks_writing(project: ProjectConfig, problem: str) -> Finding:
    """A dry run writes nothing, so there it is only a warning."""
    return Finding("warning" if project.mode == "dry-run" else "failed", problem)


def unknown_components(project: ProjectConfig, existing: Iterable[str]) -> Iterator[Finding]:
    if unknown := sorted({*project.components, *project.skip.components} - set(existing)):
        names = ", ".join(unknown)
        yield Finding(
            "warning", f"it has no active component {names}: spell each as the tracker does"
        )
