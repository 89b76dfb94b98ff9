"""Sharing a long pass over rows among the cores that the process may use."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable

import joblib

MOST_THREADS = 8  # the passes are short, and wait on memory
LEAST_STEPS = 2**16  # that pay for starting a thread. A step is one row in one tree

_n_cores = functools.cache(joblib.cpu_count)  # it obeys a container's quota


def n_threads() -> int:
    """joblib and Dask set OMP_NUM_THREADS in their workers."""
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    return max(min(_n_cores(), int(limit) if limit.isdigit() else MOST_THREADS, MOST_THREADS), 1)


def share(
    work: Callable[[int, int, int], None], n_rows: int, n_workers: int, longest: int = 2**62
) -> None:
    """Call `work(worker, start, end)` on stretches of the rows. The caller is worker 0.

    An error or Ctrl-C stops each worker after its stretch. No thread outlives the call, so a fork
    is safe. An executor would not do, as it refuses work once the main thread has ended.
    """
    length = max(min(-(-n_rows // n_workers), longest), 1)
    starts = iter(range(0, n_rows, length))
    errors: list[BaseException] = []

    def serve(worker: int) -> None:
        try:
            while not errors and (start := next(starts, None)) is not None:
                work(worker, start, min(start + length, n_rows))
        except BaseException as error:
            errors.append(error)

    threads = [threading.Thread(target=serve, args=[k]) for k in range(1, n_workers)]
    for thread in threads:
        thread.start()
    serve(0)
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]


def share_rows(work: Callable[[int, int], None], start: int, end: int, n_trees: int = 1) -> None:
    """Call `work` on stretches of these rows, in as many threads as pay."""
    n_worth = (end - start) * n_trees // LEAST_STEPS
    if n_worth <= 1:
        return work(start, end)
    share(lambda _, a, b: work(start + a, start + b), end - start, min(n_threads(), n_worth))
