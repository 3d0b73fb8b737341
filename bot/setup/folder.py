"""Whether the bot can do its work in a folder."""

import os
from collections.abc import Iterator

from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.config.trackers import FolderConfig
from bot.setup.findings import Finding, blocks_writing, ok
from bot.trackers.folder.inbox import OUTPUT_FOLDER, Inbox
from bot.trackers.protocol import Tracker


def check_tracker(_: Tracker, settings: FolderConfig, _config: Config) -> Iterator[Finding]:
    entries = Inbox(settings).scan()
    errors = [entry.error for entry in entries if entry.error]
    yield ok(f"{settings.path} holds {len(entries) - len(errors):,} readable reports")
    if errors:
        yield Finding("warning", f"{len(errors):,} will be parked; the first is {errors[0]}")


def check_project(_: Tracker, settings: FolderConfig, project: ProjectConfig) -> Iterator[Finding]:
    output = settings.path / OUTPUT_FOLDER
    if os.access(output if output.exists() else settings.path, os.W_OK):
        yield ok(f"everyone who can read {output} can read the labels and comments")
    else:
        yield blocks_writing(project, f"let the bot's user write in {output}")
