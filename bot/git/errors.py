"""Git's failures, put so that an admin knows what to change."""

import re
from collections.abc import Iterable

from bot.errors import MandelbotError
from bot.redaction import redact

OLDEST_GIT = "2.20"


class RepositoryError(MandelbotError):
    """A repository that cannot be read or fetched. The message holds no secret."""


class GitRefusedError(RepositoryError):
    """Git ran to its end, and failed."""


class GitTimeoutError(RepositoryError):
    pass


# The first that matches wins. Curl words its TLS failures as its TLS library does.
_FIXES = {
    r"\b407\b": "The proxy refused the login: put a valid user and password in the `proxy` URL.",
    r"resolve proxy|from proxy|proxy connect|connect tunnel|proxy syntax": (
        "The proxy did not pass the connection on: check `proxy`, or the https_proxy variable."
    ),
    r"certificate (?:is )?required|client (?:certificate|key)|private key|key or certificate"
    r"|alert (?:bad certificate|unknown ca)|certificate is bad|handshake fail": (
        "The server wants a client certificate: set `client_certificate` and `client_key` to "
        "valid PEM files, the key without a passphrase."
    ),
    r"subject name|does not match target": (
        "The server's certificate is for another host: use that host's name in `url`."
    ),
    r"certificate|ca cert": (
        "The server's certificate is not trusted: set `ca_bundle` to a PEM file with its issuer."
    ),
    r"gnutls|ssl_read|not connected|connection reset|broken pipe|empty reply|error: 400": (
        "The server broke off the connection: if it wants a client certificate, set "
        "`client_certificate` and `client_key`."
    ),
    r"host key verification": (
        "The server's SSH key is unknown or has changed: check it, and add it to known_hosts."
    ),
    r"permission denied \(": (
        "The server refused the SSH key: set `ssh_key` to a key without a passphrase that can "
        "read the repository."
    ),
    r"authentication failed|could not read (?:username|password)|error: 40[13]": (
        "The server refused the login: set `login` and `secret` to an account that can read the "
        "repository."
    ),
    r"url base from redirection|is this a git repository": (
        "The server answered with a web page, such as a single-sign-on page: use the clone "
        "address as `url`, and an access token as `secret`."
    ),
    r"find remote ref head": "The server has no default branch: set `branch`.",
    r"dubious ownership|unsafe repository": (
        "The repository belongs to another account: name it as `path` instead of `url`."
    ),
    r"not found|does not appear to be a git repository": (
        "The server has no such repository, or hides it from this login: check `url` and `secret`."
    ),
    r"resolve host|connect to|connection refused|too slow|timed out": (
        "The server or its proxy cannot be reached: check `url`, `proxy` and the network."
    ),
}
_PROGRESS = re.compile(r"(?:remote: )?(?:\w+ (?:objects|deltas):|Total \d)")
_QUOTED_LINES = 5
_QUOTED_LINE_LENGTH = 300


def explain(stderr: str) -> GitRefusedError:
    """The fix, where one is known, followed by git's last words."""
    lines = [line.strip() for line in redact(stderr).splitlines() if not _PROGRESS.match(line)]
    said = " ".join([line[:_QUOTED_LINE_LENGTH] for line in lines if line][-_QUOTED_LINES:])
    # A repository's own name, which git quotes, must not decide the diagnosis.
    symptoms = re.sub(r"'\w+://[^']*'", "", said).lower()
    fix = next((fix for symptom, fix in _FIXES.items() if re.search(symptom, symptoms)), "")
    return GitRefusedError(f"{fix} Git said: {said}".lstrip())


def missing_branch(branch: str | None, refs: Iterable[str]) -> RepositoryError:
    wanted = f"branch {branch}" if branch else "default branch"
    branches = [ref.removeprefix("refs/heads/") for ref in refs if ref.startswith("refs/heads/")]
    examples = f", such as {', '.join(branches[:5])}" if branches else ""
    return RepositoryError(f"There is no {wanted}: set `branch` to one that exists{examples}.")
