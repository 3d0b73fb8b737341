"""`mandelbot init`."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from bot.cli.options import config_option
from bot.errors import InputError

_FILE = click.Path(exists=True, resolve_path=True)


@click.command()
@click.argument("tracker")
@click.argument("project")
@click.option("--login", help="The bot account's e-mail address. Jira Data Center needs none.")
@click.option("--repository", metavar="URL|PATH", help="The code to search for suspect files.")
@click.option(
    "--show-paths/--hide-paths",
    default=None,
    help="Whether everyone who can read a comment may see the repository's file paths.",
)
@click.option(
    "--secret-file", type=_FILE, help="A file that holds the API key, in place of a variable."
)
@click.option("--proxy", metavar="URL", help="The proxy to reach the tracker through.")
@click.option("--ca-bundle", type=_FILE, help="The authority of the tracker's certificate (PEM).")
@click.option("--client-certificate", type=_FILE, help="The bot's own certificate (PEM).")
@click.option("--client-key", type=_FILE, help="Its key, if that is in another file.")
@click.option(
    "--header",
    "headers",
    metavar="NAME=VARIABLE",
    multiple=True,
    help="A header for an access proxy, and the environment variable that holds its value.",
)
@config_option
def init(
    tracker: str,
    project: str,
    login: str | None,
    repository: str | None,
    show_paths: bool | None,
    secret_file: str | None,
    headers: tuple[str, ...],
    config_path: Path,
    **connection: str | None,
) -> None:
    """Write a config for a dry run.

    TRACKER is the address of a Bugzilla or Jira, or a folder of reports. PROJECT is the Bugzilla
    product, the Jira project key, or any name for the folder.
    """
    from bot.setup.starter import SECRET_VARIABLE, write_config

    if config_path.exists():
        raise InputError(
            f"{config_path} exists already. Edit it, or name another file with --config."
        )
    code = _repository(repository, show_paths) if repository else None
    past = [] if Path(tracker).is_dir() else ["mandelbot sync", "mandelbot backfill --since 7d"]
    steps = ["mandelbot doctor", *past, "mandelbot run --once"]
    if config_path != Path("mandelbot.toml"):
        steps = [f"{step} --config {shlex.quote(str(config_path))}" for step in steps]
    if Path(tracker).is_dir():
        settings = {"kind": "folder", "path": str(Path(tracker).resolve())}
    else:
        secret = {"file": secret_file} if secret_file else {"env": SECRET_VARIABLE}
        given = {
            key: value
            for key, value in {**connection, "headers": _headers(headers)}.items()
            if value
        }
        settings = _server(tracker, login, {"secret": secret, **given})
        if not secret_file:
            steps.insert(0, f"export {SECRET_VARIABLE}=...  # the account's API key or token")
    write_config(config_path, settings, project.strip(), code)
    click.echo("\n  ".join((f"Wrote {config_path}. Next:", *steps)), err=True)


def _headers(options: tuple[str, ...]) -> dict[str, dict[str, str]]:
    pairs = [option.partition("=") for option in options]
    if not all(variable.isidentifier() and variable in os.environ for _, _, variable in pairs):
        raise InputError("Write --header NAME=VARIABLE, and export the header's value as VARIABLE.")
    return {name: {"env": variable} for name, _, variable in pairs}


def _server(address: str, login: str | None, settings: dict[str, Any]) -> dict[str, Any]:
    from bot.setup.detection import detect, front_page
    from bot.setup.starter import server_settings

    if "://" not in address and "." not in address.partition("/")[0].strip("."):
        raise InputError(f"{address} is not a folder, nor an address that starts with https://")
    server = server_settings({"url": front_page(address), **settings})
    product = detect(server)
    if product == "jira-data-center":
        return {"kind": "jira", "url": server.url, **settings}
    if not login and not sys.stdin.isatty():
        raise InputError("This tracker needs the bot account's e-mail address. Add --login.")
    login = login or click.prompt("The bot account's e-mail address", err=True)
    return {"kind": product.removesuffix("-cloud"), "url": server.url, "login": login, **settings}


def _repository(source: str, show_paths: bool | None) -> dict[str, Any]:
    if show_paths is None:
        question = "May everyone who can read a comment see this repository's file paths?"
        if not sys.stdin.isatty():
            raise InputError(f"{question} Add --show-paths or --hide-paths.")
        show_paths = click.confirm(question, default=None, err=True)
    place = {"path": str(Path(source).resolve())} if Path(source).is_dir() else {"url": source}
    return {**place, "readers_may_see_paths": show_paths}
