"""Keeps NumPy's and SciPy's linear algebra on one thread, where more would do harm.

Threads make the bits depend on their number, and go on spinning while the next step runs.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
_lock, _limit = threading.Lock(), ExitStack()
_holders: list[int] = []
"""The threads within ``single_threaded``. The limit is global, so the last to leave lifts it."""


@contextmanager
def single_threaded() -> Iterator[None]:
    with _lock:
        if not _holders:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _holders.append(threading.get_ident())
    try:
        yield
    finally:
        with _lock:
            _holders.remove(threading.get_ident())
            if not _holders:
                _limit.close()


def _forget_other_threads() -> None:
    _holders[:] = [holder for holder in _holders if holder == threading.get_ident()]
    if not _holders:
        _limit.close()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_forget_other_threads
    )


def interruptible[Result](work: Callable[[], Result]) -> Result:
    """Runs long linear algebra on another thread, since this one could not hear Ctrl-C in it."""
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(work).result()
    finally:
        pool.shutdown(wait=False)
