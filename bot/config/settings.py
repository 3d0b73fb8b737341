"""The config file as a whole."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from bot.config.projects import ProjectConfig
from bot.config.repositories import RepositoryConfig
from bot.config.section import ConfigPath, Secret, Section
from bot.config.trackers import TrackerConfig


class TextConfig(Section):
    backend: Literal["builtin", "stanza"] = "builtin"
    models: ConfigPath | None = None


class ClassifierConfig(Section):
    model: ConfigPath | None = None
    precision: float | None = Field(default=None, ge=0.5, lt=1)


class Config(Section):
    state_folder: ConfigPath = Field(default=Path(".mandelbot"), validate_default=True)
    """Holds the clones and, unless `database` is set, the SQLite file."""
    database: str | Secret | None = None
    text: TextConfig = TextConfig()
    classifier: ClassifierConfig = ClassifierConfig()
    ranker: Literal["learned", "classic", "classic-top1"] = "learned"
    trackers: dict[str, TrackerConfig] = Field(default_factory=dict)
    repositories: dict[str, RepositoryConfig] = Field(default_factory=dict)
    projects: tuple[ProjectConfig, ...] = ()
