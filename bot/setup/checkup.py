"""Checks everything that a config names. Nothing is written to a tracker."""

from collections.abc import Iterator
from contextlib import closing, suppress
from importlib import import_module
from types import ModuleType

from bot.config.notifications import ChannelConfig
from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.config.trackers import TrackerConfig
from bot.errors import MandelbotError
from bot.notifications import send, service_of
from bot.posting.render import check_template
from bot.project_triage import Analyst
from bot.report import Report
from bot.setup.broker import check_broker
from bot.setup.findings import Finding, blocks_writing, ok, written_fields
from bot.setup.libraries import check_libraries
from bot.setup.repositories import check_repository
from bot.store.database import Database, DatabaseUnavailableError
from bot.store.learning.unpacking import promoted_folder
from bot.trackers import connect
from bot.trackers.protocol import Tracker

_MODES = {
    "dry-run": "nothing is written to the tracker",
    "review": "labels and comments are written once a person approves",
    "auto": "labels and comments are written without asking",
}


def check_up(config: Config, *, notifies: bool = False) -> Iterator[tuple[str, Finding]]:
    """Each finding with its subject, as soon as it is known. One failure hides no other."""
    if not config.projects:
        yield "config", Finding("failed", "no project is watched: add a [[projects]] table")
    for name, settings in config.trackers.items():
        tracker = connect(settings)
        login = list(
            _about(f"tracker {name}", _checks(settings).check_tracker(tracker, settings, config))
        )
        yield from login
        # More requests with refused credentials could lock the account.
        if all(finding.level != "failed" for _, finding in login):
            for project in config.projects_of(name):
                yield from _about(f"project {project.name}", _project(tracker, project, config))
    for name, code in config.repositories.items():
        yield from _about(f"repository {name}", check_repository(name, code, config.state_folder))
    yield from _about("libraries", check_libraries())
    yield from _about("model", _model(config))
    yield from _about("database", _database(config))
    if config.broker:
        yield from _about("broker", check_broker(config))
    for name, channel in config.notifications.items():
        yield from _about(f"notifications {name}", _channel(channel, config, notifies))


def _about(subject: str, findings: Iterator[Finding]) -> Iterator[tuple[str, Finding]]:
    try:
        for finding in findings:
            yield subject, finding
    except (MandelbotError, OSError) as error:
        yield subject, Finding("failed", str(error))


def _checks(settings: TrackerConfig) -> ModuleType:
    """Each kind of tracker has a module here, with `check_tracker` and `check_project`."""
    return import_module(f"{__package__}.{settings.kind}")


def _project(tracker: Tracker, project: ProjectConfig, config: Config) -> Iterator[Finding]:
    settings = config.trackers[project.tracker]
    yield from _checks(settings).check_project(tracker, settings, project)
    for field in sorted(written_fields(project) - tracker.settable_fields()):
        fix = f"remove `write` from related.fields.{field}"
        yield blocks_writing(project, f"the tracker has no field {field} for the bot to set: {fix}")
    yield ok(f"mode {project.mode}: {_MODES[project.mode]}")
    yield from _comment(project, config)


def _comment(project: ProjectConfig, config: Config) -> Iterator[Finding]:
    if project.comment.readers is None:
        yield ok("labels only: there are no comments")
        return
    names = sorted(project.all_repositories)
    if not names:
        yield Finding("warning", "comments list no files until `repositories` names one")
    for name in names:
        shown = "show" if config.repositories[name].readers_may_see_paths else "never show"
        yield ok(f"comments {shown} paths from the repository {name}")
    if template := project.comment.template:
        check_template(template, config.repositories)
        yield ok(f"the template {template} works")


def _model(config: Config) -> Iterator[Finding]:
    promoted = None
    with suppress(DatabaseUnavailableError):  # Its own check says so.
        promoted = promoted_folder(config)
    classifier = Analyst(config, promoted).classifier
    classifier.classify([Report("The server sometimes hangs after a few days of uptime")])
    yield ok(f"{classifier.checksum[:12]} runs with the text backend {config.text.backend}")


def _channel(channel: ChannelConfig, config: Config, notifies: bool) -> Iterator[Finding]:
    service = service_of(channel)[0].service_name
    if not any(map(channel.covers, config.projects)):
        yield Finding("warning", "it gets nothing until one of its `projects` leaves the dry run")
    if notifies:
        send(channel, "Mandelbot: a test", "`mandelbot doctor --notify` sent this.")
    yield ok(f"{service}: " + ("a test was sent" if notifies else "--notify sends a test"))


def _database(config: Config) -> Iterator[Finding]:
    with closing(Database.open(config)) as database:
        database.verify()
    yield ok(f"{database.name} is ready")
