"""The ways a stand-in fails on request."""

import random
import threading
from collections import Counter
from dataclasses import replace

from bot.trackers.gateway import PAUSES
from tests.standins.server import Reply

FAULTS = ("drop", 429, 500, 503, "lost-reply")
ALL_FAULTS = (*FAULTS, "html-403", "late-write", "trickle")
ATTEMPTS = len(PAUSES) + 1
"""A read fails for its caller only if it fails this many times."""


def kinds_of(request):
    if not request.is_write:
        return {"any", "read"}
    return {"any", "write", "comment" if "/comment" in request.path else "labels"}


class Faults:
    late_seconds = 160
    """A "late-write" is answered with a 504 at once, and applied this much later."""
    trickle_seconds = 10
    """A "trickle" is applied at once, and its reply comes at a byte in this time."""
    drops_kept_connections = False
    """As Bugzilla does under mod_perl, whose processes outgrow their limit with one request."""

    def __init__(self):
        self.faults_injected = Counter()
        self._planned, self._callbacks, self._late = [], [], {}
        self._lock = threading.RLock()
        self.fail_randomly(0)

    def fail_next(self, fault, *, times=1, on="any", retry_after=None):
        """`fault` is one of ALL_FAULTS, any other status, or a whole Reply."""
        self._planned += [(on, fault, retry_after)] * times

    def fail_next_read(self, fault):
        """Fails each attempt at one read."""
        self.fail_next(fault, times=ATTEMPTS, on="read")

    def fail_randomly(self, rate, *, seed=0, retry_after=0, faults=FAULTS):
        self._rate, self._random, self._retry_after = rate, random.Random(seed), retry_after
        self._faults = faults

    def before(self, on, callback):
        self._callbacks.append((on, callback))

    def apply_late_writes(self):
        for write in list(self._late):
            self._apply(write)

    def _apply(self, write):
        with self._lock:
            if timer := self._late.pop(write, None):
                timer.cancel()
                write()

    def _delay(self, write):
        timer = threading.Timer(self.late_seconds, self._apply, [write])
        timer.daemon = True
        self._late[write] = timer
        timer.start()

    def _callback_for(self, request):
        found = _take(self._callbacks, kinds_of(request))
        return found[0] if found else lambda: None

    def _with_faults(self, request, answer):
        if self.drops_kept_connections and request.is_on_kept_connection:
            return None
        fault, retry_after = _take(self._planned, kinds_of(request)) or self._draw()
        if fault is None:
            return answer(request)
        if isinstance(fault, Reply):
            return fault
        self.faults_injected[fault] += 1
        if fault == "trickle":
            return replace(answer(request), seconds_per_byte=self.trickle_seconds)
        if fault == "html-403":
            return Reply(403, "<html><title>Attention Required!</title></html>")
        if fault == "late-write":
            if request.is_write:
                self._delay(lambda: answer(request))
            return Reply(504, "<html><title>Gateway Timeout</title></html>")
        if fault == "lost-reply":
            answer(request)
        if fault in ("drop", "lost-reply"):
            return None
        wait = {} if retry_after is None or fault == 500 else {"Retry-After": retry_after}
        return Reply(fault, "<html><title>Try again later</title></html>", wait)

    def _draw(self):
        if self._random.random() < self._rate:
            return self._random.choice(self._faults), self._retry_after
        return None, None


def _take(plans, kinds):
    index = next((i for i, plan in enumerate(plans) if plan[0] in kinds), None)
    return None if index is None else plans.pop(index)[1:]
