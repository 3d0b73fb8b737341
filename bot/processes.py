"""Sharing work out among the cores that this process may use."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from bot.errors import MandelbotError

Item = TypeVar("Item")
Result = TypeVar("Result")

CAN_FORK = sys.platform == "linux"  # macOS's system libraries do not survive a fork.

_function: Callable[[Any], Any]


class HelperLostError(MandelbotError):
    pass


def helpers_for(shares: int) -> int:
    """How many processes to use for so many shares of work, within a container's CPU limit."""
    if shares < 2:
        return 1
    from multiprocessing import current_process

    from loky import cpu_count

    return 1 if current_process().daemon else min(shares, int(cpu_count()))


@contextmanager
def in_parallel(
    function: Callable[[Item], Result], items: Sequence[Item], helpers: int, *, forks: bool
) -> Iterator[Iterator[Result]]:
    """The results in order. Each helper keeps one copy of `function`, and none outlives the block.

    Forked helpers start at once and share the caller's memory, but no other thread may be at work.
    """
    from multiprocessing import get_context

    from loky import ProcessPoolExecutor

    context = get_context("fork" if forks else "loky")
    pool = ProcessPoolExecutor(
        helpers, context=context, initializer=_start, initargs=(function, os.getpid())
    )
    try:
        yield pool.map(_call, items)
    except BrokenExecutor:
        raise HelperLostError("A helper process was killed, perhaps for lack of memory.") from None
    finally:
        pool.shutdown(kill_workers=True)


def limit_blas_threads() -> None:
    """Our arrays are small and we scale by processes, so more threads would only spin."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if "numpy" in sys.modules:
        from threadpoolctl import threadpool_limits

        threadpool_limits(1, user_api="blas")


def _start(function: Callable[[Any], Any], parent: int) -> None:
    global _function
    _function = function
    gc.freeze()  # Or the collector would write to all the memory that is shared with the parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _call(item: object) -> Any:
    return _function(item)


def _end_with(parent: int) -> None:
    """The pool's helpers would wait for ever for a parent that was killed."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
