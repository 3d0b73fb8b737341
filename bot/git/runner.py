"""Run git unattended: it cannot prompt, outlast its time, or be redirected by the environment."""

import os
import signal
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bot.git.errors import OLDEST_GIT, GitTimeoutError, RepositoryError

Finished = subprocess.CompletedProcess[bytes]

_LOCAL_SECONDS = 600.0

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
    "GIT_ALLOW_PROTOCOL": "none",  # Only a caller that means to fetch allows any.
    "GIT_ASKPASS": "",
    "GIT_FLUSH": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
    "SSH_ASKPASS_REQUIRE": "never",
}
# A mirror may be another account's, so its config may start no program.
_SETTINGS = {
    "core.fsmonitor": "",  # Before 2.36, git would take "false" for a program's name.
    "core.fsync": "committed",  # Or a power cut leaves empty object files.
    "core.hooksPath": os.devnull,
    "credential.helper": "",  # The machine's helpers can prompt, and erase what a server refuses.
    "gc.autoDetach": "false",
    "log.showSignature": "false",
    "maintenance.autoDetach": "false",
}


@dataclass(frozen=True)
class Runner:
    """Settings travel in the environment, so no file or `ps` shows them.

    Git is told its directory. One that it finds by itself, it refuses if another account owns it
    or, by `safe.bareRepository`, if it is bare.
    """

    git_dir: Path
    work_tree: Path | None = None
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)

    def attempt(
        self,
        *arguments: str,
        lines: Iterable[str] = (),
        seconds: float = _LOCAL_SECONDS,
        keep: Sequence[int] = (),
    ) -> Finished:
        """Git reads `lines`, and inherits the file descriptors in `keep`."""
        given = os.fsencode("".join(f"{line}\n" for line in lines))
        try:
            process = subprocess.Popen(
                ["git", "-C", self.work_tree or os.sep, *arguments],
                env=self._environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=keep,
                start_new_session=True,  # No terminal to prompt on, and one group to stop.
            )
        except FileNotFoundError:
            fix = f"install git {OLDEST_GIT} or later"
            raise RepositoryError(f"Git is not on the PATH: {fix}.") from None
        with process:
            try:
                output, messages = process.communicate(given, timeout=seconds)
            except subprocess.TimeoutExpired:
                what = f"git {arguments[0]} timed out after {seconds:g} seconds"
                raise GitTimeoutError(f"{what} in {self.git_dir}") from None
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        return subprocess.CompletedProcess(arguments, process.returncode, output, messages)

    def _environment(self) -> dict[str, str]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_INHERITED)
        }
        # How git hands `-c` on to its children. GIT_CONFIG_COUNT would need git 2.31.
        settings = (f"{key}={value}" for key, value in {**_SETTINGS, **self.settings}.items())
        quoted = " ".join("'" + setting.replace("'", r"'\''") + "'" for setting in settings)
        own = {"GIT_DIR": str(self.git_dir.absolute()), "GIT_CONFIG_PARAMETERS": quoted}
        return {**inherited, **own, **_UNATTENDED, **self.variables}
