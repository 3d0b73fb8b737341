"""An analyst whose verdicts a test can foresee. Run as a module, it is `mandelbot` with it."""

import multiprocessing
import os
import signal
import time
from pathlib import Path

from bot.processes import in_parallel
from bot.verdict import Classification, Flag, Suspect, Verdict
from workers.runtime import Runtime

_CLASSES = {"leak": "bug/mandel/arb/mem", "race": "bug/mandel/nam/tim", "vague": None}
_FLAGS = {"remote code": "vulnerability", "cve-": "vulnerability", "data loss": "data-loss"}


class ScriptedAnalyst:
    bundle = "scripted"

    def __init__(self):
        self.seen = []

    def prepare(self):
        pass

    def analyze(self, ticket, project):
        self.seen.append(ticket)
        _misbehave(ticket.report.summary, ticket.report.description)
        text = f"{ticket.report.summary} {ticket.report.description}".lower()
        word = next((word for word in _CLASSES if word in text), None)
        label = _CLASSES.get(word, "bug/bohr")
        suspect = Suspect(
            "src/pool.py", 1.0, ("words match",), 0.9, repository="code", is_listed=True
        )
        return Verdict(
            Classification(label, {"bug": 0.9}, (word,) if word else ()),
            (suspect,) if label else (),
            flags=tuple(Flag(kind, sign=sign) for sign, kind in _FLAGS.items() if sign in text),
        )


def _misbehave(order, detail):
    if order == "RAISE":
        raise ValueError(detail)
    if order == "CRASH":
        os.kill(os.getpid(), signal.SIGKILL)
    if order == "FREEZE":  # As native code does, deaf to the time limit.
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    if order in ("HANG", "FREEZE"):
        time.sleep(600)
    if order == "FORK":
        assert not multiprocessing.current_process().daemon
        for forks in (True, False):
            with in_parallel(abs, [-1], 1, forks=forks) as results:
                assert list(results) == [1]
    if order == "WAIT":  # Creates the file, and goes on when the test deletes it.
        Path(detail).touch()
        while Path(detail).exists():
            time.sleep(0.02)


if __name__ == "__main__":
    from bot.cli.main import main

    Runtime.analyst = ScriptedAnalyst()
    main()
