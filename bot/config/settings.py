"""The config file as a whole."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from bot.config.notifications import ChannelConfig
from bot.config.projects import ProjectConfig
from bot.config.repositories import RepositoryConfig
from bot.config.section import ConfigPath, Secret, Section
from bot.config.trackers import TrackerConfig
from bot.config.web import WebConfig


class TextConfig(Section):
    backend: Literal["builtin", "stanza"] = "builtin"
    models: ConfigPath | None = None


class ClassifierConfig(Section):
    model: ConfigPath | None = None
    precision: float | None = Field(default=None, ge=0.5, lt=1)


class RetrainingConfig(Section):
    every_days: float | None = Field(default=None, ge=0.25, le=366)
    promote: bool = False
    automation: tuple[str, ...] = ("*automation*", "*[-_.]bot", "*[-_.]bot@*")

    def is_automation(self, account: str) -> bool:
        """Only Jira Cloud says so itself."""
        return any(fnmatchcase(account.casefold(), glob.casefold()) for glob in self.automation)


class TimingConfig(Section):
    job_seconds: PositiveFloat = 300
    retry_seconds: PositiveFloat = 10
    settle_seconds: NonNegativeFloat = 900
    overlap_seconds: NonNegativeFloat = 300

    @property
    def kill_seconds(self) -> float:
        """When a worker that ignores the job's time limit is killed."""
        return self.job_seconds * 1.1

    @property
    def lease_seconds(self) -> float:
        return self.job_seconds * 1.2


class Config(Section):
    state_folder: ConfigPath = Field(default=Path(".mandelbot"), validate_default=True)
    """Holds the clones and, unless `database` is set, the SQLite file."""
    database: str | Secret | None = None
    broker: str | Secret | None = None
    log_format: Literal["text", "json"] = "text"
    text: TextConfig = TextConfig()
    classifier: ClassifierConfig = ClassifierConfig()
    ranker: Literal["learned", "classic", "classic-top1"] = "learned"
    retraining: RetrainingConfig = RetrainingConfig()
    timing: TimingConfig = TimingConfig()
    web: WebConfig = WebConfig()
    trackers: dict[str, TrackerConfig] = Field(default_factory=dict)
    repositories: dict[str, RepositoryConfig] = Field(default_factory=dict)
    notifications: dict[str, ChannelConfig] = Field(default_factory=dict)
    projects: tuple[ProjectConfig, ...] = ()
    _file: Path | None = None

    def model_post_init(self, context: dict[str, Path] | None) -> None:
        self._file = (context or {}).get("file")

    @property
    def file(self) -> Path | None:
        """Where it was read from, for the commands that the service starts."""
        return self._file

    def project(self, tracker: str, name: str | None) -> ProjectConfig | None:
        """Both trackers match project names without regard to case."""
        wanted = (name or "").casefold()
        return next((p for p in self.projects_of(tracker) if p.name.casefold() == wanted), None)

    def projects_of(self, tracker: str) -> list[ProjectConfig]:
        return [project for project in self.projects if project.tracker == tracker]
