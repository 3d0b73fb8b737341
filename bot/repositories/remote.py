"""Reach a repository's server with its own proxy, certificates and credentials."""

import math
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bot.config.repositories import RepositoryConfig
from bot.config.section import Secret
from bot.git.errors import GitTimeoutError, RepositoryError, explain
from bot.git.runner import Runner

# printf is built into the shell, so the secret is never a process's argument.
_CREDENTIAL_HELPER = (
    '!f() { [ "$1" != get ] || printf "username=%s\\npassword=%s\\n" '
    '"$MANDELBOT_GIT_LOGIN" "$MANDELBOT_GIT_SECRET"; }; f'
)
# GitHub and GitLab take a token under any user name.
_DEFAULT_LOGIN = "git"
_TLS_VARIABLES = {
    "ca_bundle": "GIT_SSL_CAINFO",
    "client_certificate": "GIT_SSL_CERT",
    "client_key": "GIT_SSL_KEY",
}


def ask_server(
    config: RepositoryConfig,
    git_dir: Path,
    *arguments: str,
    seconds: float,
    keep: Sequence[int] = (),
) -> str:
    """The output of a git command that talks to `origin`."""
    try:
        done = _connect(config, git_dir).attempt(*arguments, seconds=seconds, keep=keep)
    except GitTimeoutError as error:
        key = "fetch_timeout_seconds" if arguments[0] == "fetch" else "timeout_seconds"
        raise GitTimeoutError(f"{error}: check the network, or raise `{key}`.") from None
    if done.returncode:
        raise explain(done.stderr.decode(errors="replace"))
    return done.stdout.decode(errors="replace")


def _connect(config: RepositoryConfig, git_dir: Path) -> Runner:
    """Git with the configured server as `origin`. Secrets are read anew each time."""
    settings = {"remote.origin.url": address_of(config)}
    variables = {
        "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",
        "GIT_HTTP_LOW_SPEED_LIMIT": "1",
        "GIT_HTTP_LOW_SPEED_TIME": str(math.ceil(config.timeout_seconds)),
    }
    for key, variable in _TLS_VARIABLES.items():
        if file := getattr(config, key):
            variables[variable] = _readable(key, file)
    if config.ssh_key:
        key_file = shlex.quote(_readable("ssh_key", config.ssh_key))
        variables["GIT_SSH_COMMAND"] = f"ssh -o BatchMode=yes -o IdentitiesOnly=yes -i {key_file}"
    if proxy := config.proxy:
        settings["remote.origin.proxy"] = proxy.reveal() if isinstance(proxy, Secret) else proxy
        variables |= {"NO_PROXY": "", "no_proxy": ""}
    if config.secret:
        url = urlsplit(config.url or "")
        # Bound to this server, so that a redirect cannot take the secret elsewhere.
        server = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
        settings[f"credential.{server}.helper"] = _CREDENTIAL_HELPER
        variables["MANDELBOT_GIT_LOGIN"] = config.login or unquote(url.username or _DEFAULT_LOGIN)
        variables["MANDELBOT_GIT_SECRET"] = config.secret.reveal()
    return Runner(git_dir, settings=settings, variables=variables)


def address_of(config: RepositoryConfig) -> str:
    """The URL without an HTTP user name, which can be a token."""
    if not config.is_http:
        return config.url or ""
    url = urlsplit(config.url or "")
    return url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()


def _readable(key: str, file: Path) -> str:
    if not (os.access(file, os.R_OK) and file.is_file()):
        raise RepositoryError(f"Cannot read {file}: correct `{key}`, or the file's permissions.")
    return str(file.absolute())
