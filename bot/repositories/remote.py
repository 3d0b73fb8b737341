"""Fetch from a repository's server, with its own proxy, certificates and credentials."""

import hashlib
import math
import os
import re
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bot.config.repositories import RepositoryConfig
from bot.config.section import Secret
from bot.git.errors import GitRefusedError, GitTimeoutError, RepositoryError, explain
from bot.git.runner import Finished, Runner

_LEFT_BY_A_KILL = ("**/*.lock", "objects/**/tmp_*", "shallow_*")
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


def list_refs(config: RepositoryConfig, *kinds: str) -> dict[str, str]:
    """The server's refs, of such kinds as `--heads`. No clone is involved, so none can hinder."""
    listing = _ask(config, Path(os.devnull), "timeout_seconds", "ls-remote", *kinds, "origin")
    return {ref: commit for commit, ref in re.findall(r"^(\w+)\t(.+)$", listing, re.MULTILINE)}


def prepare(folder: Path, commit: str, lock: int, head: str | None = None) -> None:
    """Make a bare repository fit to fetch `commit` into, or one that a kill left behind.

    Git inherits the lock and can outlive us, so under it no other git writes here.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for pattern in _LEFT_BY_A_KILL:
        for file in folder.glob(pattern):
            file.unlink()
    # A variable, because git before 2.29 would refuse the option.
    algorithm = {"GIT_DEFAULT_HASH": "sha256" if len(commit) == 64 else "sha1"}
    runner = Runner(folder, variables=algorithm)
    _output(runner.attempt("init", "--bare", "--template=", keep=[lock]))
    if head:
        _output(runner.attempt("symbolic-ref", "HEAD", head, keep=[lock]))


def fetch(
    config: RepositoryConfig, folder: Path, refspecs: Sequence[str], depth: int, lock: int
) -> None:
    ask = partial(_ask, config, folder, "fetch_timeout_seconds", "fetch", keep=[lock])
    # With its progress shown, a server that is packing does not look stalled.
    arguments = ("--no-tags", "--prune", "--progress", "origin", *refspecs)
    try:
        ask(f"--depth={depth}", *arguments)
    except GitRefusedError as error:
        if "does not support shallow" not in str(error):  # As a plain web server does not.
            raise
        ask(*arguments)


def digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def _ask(
    config: RepositoryConfig, git_dir: Path, limit: str, *arguments: str, keep: Sequence[int] = ()
) -> str:
    """`limit` is the key of the setting that bounds its time."""
    seconds = getattr(config, limit)
    try:
        return _output(_connect(config, git_dir).attempt(*arguments, seconds=seconds, keep=keep))
    except GitTimeoutError:
        raise GitTimeoutError(
            f"git {arguments[0]} timed out after {seconds:g} seconds: check the network, or "
            f"raise `{limit}`."
        ) from None


def _output(done: Finished) -> str:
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
