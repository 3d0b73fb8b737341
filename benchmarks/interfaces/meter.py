"""Runs a command under caps, and ends its output with a line of what it took.

A process of its own, because on Linux a child's peak memory starts at its parent's.
"""

import os
import resource
import signal
import sys
import time

MOST_BYTES = 3_000_000_000
MOST_CPU_SECONDS = 120


def main(command: list[str]) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))
    began = time.perf_counter()
    child = os.posix_spawn(command[0], command, os.environ)
    signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGTERM))
    _, status, used = os.wait4(child, 0)
    wall, cpu = time.perf_counter() - began, used.ru_utime + used.ru_stime
    print(f"\n{wall} {cpu} {used.ru_maxrss / 1000}")
    sys.exit(os.waitstatus_to_exitcode(status))


if __name__ == "__main__":
    main(sys.argv[1:])
