"""Keeps NumPy's and SciPy's linear algebra on one thread, where more would do harm.

Threads make the bits depend on their number, and go on spinning while the next step runs.
"""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def single_threaded() -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _controller().limit(limits=1, user_api="blas")
    return limit
