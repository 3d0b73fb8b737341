"""Runs a slow `mandelbot` command as a process of its own, behind triage."""

import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from tempfile import TemporaryFile

from bot.config.settings import Config

_LONGEST_SECONDS = 3 * 3600
_COMMAND = (sys.executable, "-P", "-c", "from bot.cli.main import main; main()")


def run_command(config: Config, arguments: Sequence[str], stop: threading.Event) -> tuple[int, str]:
    """Its exit status, and its output as one line."""
    with TemporaryFile("w+", errors="replace") as output:
        status = _run([*_COMMAND, *arguments, "--config", str(config.file)], output.fileno(), stop)
        output.seek(0)
        return status, " ".join(output.read().split())


def _run(command: list[str], output: int, stop: threading.Event) -> int:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as child:
        try:
            os.setpriority(os.PRIO_PROCESS, child.pid, 19)  # Triage comes first.
            for _ in range(_LONGEST_SECONDS):
                if child.poll() is not None or stop.wait(1):
                    break
        finally:
            child.kill()
    return child.returncode
