"""Writes a first config file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot.config.checks import literal_passwords
from bot.config.problems import explain
from bot.config.repositories import RepositoryConfig
from bot.config.settings import Config
from bot.config.trackers import ServerConfig
from bot.errors import InputError
from bot.files import replacing
from bot.setup.repositories import proposed_versions

SECRET_VARIABLE = "MANDELBOT_TRACKER_KEY"
_TRACKER, _REPOSITORY = "main", "code"
_NOTES = {
    "mode": '"dry-run" writes nothing; "review" waits for approval; "auto" posts',
    "secret": "where the API key or token is kept",
    "readers_may_see_paths": "may everyone who can read a comment see these file paths?",
    "versions": "how the tag or branch of a ticket's affected version is named",
    "audience": 'who reads the comment; "none" for labels only',
}

Table = Mapping[str, Any]


def server_settings(settings: Table) -> ServerConfig:
    try:
        return ServerConfig.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"{problem['loc'][0]}: {problem['msg'].removeprefix('Value error, ')}"
        ) from None


def write_config(path: Path, tracker: Table, project: str, repository: Table | None) -> None:
    repositories = {_REPOSITORY: repository} if repository else {}
    watched = {
        "tracker": _TRACKER,
        "name": project,
        "mode": "dry-run",
        "repositories": [*repositories],
    }
    _validate(
        {"trackers": {_TRACKER: tracker}, "repositories": repositories, "projects": [watched]}
    )
    if repository and (versions := proposed_versions(RepositoryConfig(**repository))):
        repositories[_REPOSITORY] = {**repository, "versions": versions}
    tables = [
        _table(f"[trackers.{_TRACKER}]", tracker),
        *(_table(f"[repositories.{name}]", values) for name, values in repositories.items()),
        _table("[[projects]]", watched),
        _table("[projects.comment]", {"audience": "public"}),
    ]
    try:
        with replacing(path) as draft:
            draft.write_text("\n".join(tables), "utf-8")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _validate(document: dict[str, Any]) -> None:
    problems = list(literal_passwords(document))
    try:
        Config.model_validate(document)
    except ValidationError as error:
        problems += explain(error)
    if problems:
        raise InputError("\n".join(problems))


def _table(header: str, values: Table) -> str:
    lines = (
        f"{key} = {_value(value)}" + (f"  # {_NOTES[key]}" if key in _NOTES else "")
        for key, value in values.items()
    )
    return "\n".join((header, *lines, ""))


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_value(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)  # TOML spells these values as JSON does
