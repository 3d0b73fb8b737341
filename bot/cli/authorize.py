"""`mandelbot authorize`."""

from pathlib import Path
from secrets import token_urlsafe
from urllib.parse import parse_qsl, urlsplit

import click

from bot.cli.options import config_option
from bot.errors import InputError


@click.command()
@click.argument("tracker")
@config_option
def authorize(tracker: str, config_path: Path) -> None:
    """Let the bot into Jira with OAuth 2.0, and keep the tokens in `oauth.token_file`.

    TRACKER is the name of a [trackers.NAME] table.
    """
    from bot.config.loading import load_config
    from bot.config.trackers import JiraConfig
    from bot.trackers import connect
    from bot.trackers.jira.oauth import OAuth

    settings = load_config(config_path).trackers.get(tracker)
    if not (isinstance(settings, JiraConfig) and settings.oauth and settings.oauth.token_file):
        raise InputError(f"The config has no Jira called {tracker} with an `oauth.token_file`.")
    oauth, state = OAuth(settings, settings.oauth), token_urlsafe(16)
    click.echo("Log in to Jira as the bot's account, open this page, and accept:", err=True)
    click.echo(oauth.consent_page(state))
    address = click.prompt("The address that the browser went to, even if it failed", err=True)
    answer = dict(parse_qsl(urlsplit(address.strip()).query))
    if "error" in answer:
        raise InputError(
            f"Jira did not let the bot in: {answer.get('error_description', answer['error'])}"
        )
    if answer.get("state") != state or "code" not in answer:
        raise InputError("That address does not answer the page above. Run the command again.")
    oauth.redeem(answer["code"])
    click.echo(f"Logged in as {connect(settings).log_in().account}.", err=True)
