"""Run git unattended: it cannot prompt, outlast its time, or be redirected by the environment."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bot.git.errors import GitRefusedError, RepositoryError, explain

_LOCAL_SECONDS = 60.0

# Git's other variables choose a repository, or trace requests with their credentials.
_INHERITED = (
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_SYSTEM",
    "GIT_EXEC_PATH",
    "GIT_SSH",
    "GIT_SSL_",
)
_UNATTENDED = {
    "GIT_ALLOW_PROTOCOL": "",  # Only a caller that means to fetch allows any.
    "GIT_ASKPASS": "",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
    "SSH_ASKPASS_REQUIRE": "never",
}
_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "credential.helper": "",  # The machine's helpers can prompt, and erase what a server refuses.
    "gc.autoDetach": "false",
    "maintenance.autoDetach": "false",
    "safe.directory": "*",  # A mirror usually belongs to another account.
}


@dataclass(frozen=True)
class Git:
    """Git in one folder. Settings travel in the environment, so no file or `ps` shows them."""

    folder: Path
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)

    def run(
        self, *arguments: str, seconds: float = _LOCAL_SECONDS, keep: Sequence[int] = ()
    ) -> str:
        """Git's output. It inherits the file descriptors in `keep`."""
        try:
            process = subprocess.Popen(
                ["git", "-C", str(self.folder), *arguments],
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                pass_fds=keep,
                start_new_session=True,  # No terminal to prompt on, and one group to stop.
            )
        except FileNotFoundError:
            raise RepositoryError("Git is not on the PATH: install git 2.31 or later.") from None
        with process:
            try:
                output, messages = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                raise RepositoryError(
                    f"git {arguments[0]} timed out after {seconds:g} seconds: check the network, "
                    "or raise `timeout_seconds` or, for a fetch, `fetch_timeout_seconds`."
                ) from None
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            raise explain(messages)
        return output

    def refs(self) -> dict[str, str]:
        """The commit of each ref, by its full name."""
        listing = self.run(
            "for-each-ref",
            "--format=%(refname) %(objectname) %(objecttype) %(*objectname) %(*objecttype)",
        )
        rows = (line.rstrip(" ").split(" ") for line in listing.split("\n"))
        return {row[0]: row[-2] for row in rows if row[-1] in ("commit", "tag")}

    def find(self, expression: str) -> str | None:
        """The object that an expression of ours names, if the folder is in a repository."""
        try:
            return self.run("rev-parse", "--verify", "--quiet", expression).strip()
        except GitRefusedError:
            return None

    def _environment(self) -> dict[str, str]:
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_INHERITED)
        }
        settings = {**_SETTINGS, **self.settings}
        environment["GIT_CONFIG_COUNT"] = str(len(settings))
        for number, (key, value) in enumerate(settings.items()):
            environment[f"GIT_CONFIG_KEY_{number}"] = key
            environment[f"GIT_CONFIG_VALUE_{number}"] = value
        return {**environment, **_UNATTENDED, **self.variables}
