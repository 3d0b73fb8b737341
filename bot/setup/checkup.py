"""Checks everything that a config names. Nothing is written to a tracker."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from urllib.parse import urlsplit

from bot.comment import Audience
from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.config.trackers import BugzillaConfig, FolderConfig, TrackerConfig
from bot.errors import MandelbotError
from bot.posting.render import render_comment
from bot.project_triage import Analyst
from bot.report import Report
from bot.setup.broker import check_broker
from bot.setup.bugzilla import check_product
from bot.setup.findings import Finding, blocks_writing, ok
from bot.setup.jira import check_project
from bot.setup.repositories import check_repository
from bot.store.database import Database, DatabaseUnavailableError
from bot.store.learning.unpacking import promoted_folder
from bot.trackers import connect
from bot.trackers.bugzilla.tracker import BugzillaTracker
from bot.trackers.folder.inbox import OUTPUT_FOLDER, Inbox
from bot.trackers.jira.tracker import JiraTracker
from bot.trackers.protocol import Tracker
from bot.verdict import Suspect

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_MODES = {
    "dry-run": "nothing is written to the tracker",
    "review": "labels and comments are written once a person approves",
    "auto": "labels and comments are written without asking",
}


def check_up(config: Config) -> Iterator[tuple[str, Finding]]:
    """Each finding with its subject, as soon as it is known. One failure hides no other."""
    if not config.projects:
        yield "config", Finding("failed", "no project is watched: add a [[projects]] table")
    for name, settings in config.trackers.items():
        tracker = connect(settings)
        login = list(_about(f"tracker {name}", _login(tracker, settings)))
        yield from login
        # More requests with refused credentials could lock the account.
        if all(finding.level != "failed" for _, finding in login):
            for project in config.projects_of(name):
                yield from _about(f"project {project.name}", _project(tracker, project, config))
    for name, code in config.repositories.items():
        yield from _about(f"repository {name}", check_repository(name, code, config.state_folder))
    yield from _about("model", _model(config))
    yield from _about("database", _database(config))
    if config.broker:
        yield from _about("broker", check_broker(config))


def _about(subject: str, findings: Iterator[Finding]) -> Iterator[tuple[str, Finding]]:
    try:
        for finding in findings:
            yield subject, finding
    except (MandelbotError, OSError) as error:
        yield subject, Finding("failed", str(error))


def _login(tracker: Tracker, settings: TrackerConfig) -> Iterator[Finding]:
    if isinstance(settings, FolderConfig):
        entries = Inbox(settings.path).scan()
        errors = [entry.error for entry in entries if entry.error]
        yield ok(f"{settings.path} holds {len(entries) - len(errors):,} readable reports")
        if errors:
            yield Finding("warning", f"{len(errors):,} will be parked; the first is {errors[0]}")
        return
    url = urlsplit(settings.url)
    if url.scheme == "http" and url.hostname not in _LOOPBACK:
        yield Finding("warning", "the key travels unencrypted: use an https:// `url`")
    yield ok(f"logged in to {settings.url} as {tracker.log_in().account}")


def _project(tracker: Tracker, project: ProjectConfig, config: Config) -> Iterator[Finding]:
    settings = config.trackers[project.tracker]
    if isinstance(tracker, BugzillaTracker) and isinstance(settings, BugzillaConfig):
        yield from check_product(tracker, settings, project)
    elif isinstance(tracker, JiraTracker):
        yield from check_project(tracker, project)
    elif isinstance(settings, FolderConfig):
        yield _output_folder(settings, project)
    yield ok(f"mode {project.mode}: {_MODES[project.mode]}")
    yield from _comment(project, config)


def _output_folder(settings: FolderConfig, project: ProjectConfig) -> Finding:
    output = settings.path / OUTPUT_FOLDER
    if os.access(output if output.exists() else settings.path, os.W_OK):
        return ok(f"everyone who can read {output} can read the labels and comments")
    return blocks_writing(project, f"let the bot's user write in {output}")


def _comment(project: ProjectConfig, config: Config) -> Iterator[Finding]:
    if project.comment.readers is None:
        yield ok("labels only: there are no comments")
        return
    names = sorted({*project.repositories, *(n for ns in project.components.values() for n in ns)})
    if not names:
        yield Finding("warning", "comments list no files until `repositories` names one")
    for name in names:
        shown = "show" if config.repositories[name].readers_may_see_paths else "never show"
        yield ok(f"comments {shown} paths from the repository {name}")
    if template := project.comment.template:
        files = [Suspect("pool.c", 1.0, ("in the trace",), repository=name) for name in names]
        render_comment(
            "bug/mandel",
            ["sometimes"],
            files,
            repositories=config.repositories,
            audience=Audience(),
            template=template,
        )
        yield ok(f"the template {template} works")


def _model(config: Config) -> Iterator[Finding]:
    promoted = None
    with suppress(DatabaseUnavailableError):  # Its own check says so.
        promoted = promoted_folder(config)
    classifier = Analyst(config, promoted).classifier
    classifier.classify([Report("The server sometimes hangs after a few days of uptime")])
    yield ok(f"{classifier.checksum[:12]} runs with the text backend {config.text.backend}")


def _database(config: Config) -> Iterator[Finding]:
    with closing(Database.open(config)) as database:
        database.verify()
    yield ok(f"{database.name} is ready")
