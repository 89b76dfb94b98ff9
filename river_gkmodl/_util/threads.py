"""Sharing a long pass over rows among the cores that the process may use."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

MOST_THREADS = 8  # the passes are short, and wait on memory
LEAST_STEPS = 2**16  # that pay for starting a thread. A step is one row in one tree


def n_threads() -> int:
    """joblib and Dask set OMP_NUM_THREADS in their workers."""
    n_cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    return max(min(n_cores or 1, int(limit) if limit.isdigit() else MOST_THREADS, MOST_THREADS), 1)


def share_rows(work: Callable[[int, int], None], start: int, end: int, n_trees: int = 1) -> None:
    """Call `work` on stretches of these rows. No thread outlives the call, so a fork is safe."""
    n_worth = (end - start) * n_trees // LEAST_STEPS
    n_parts = min(n_threads(), n_worth) if n_worth > 1 else 1
    if n_parts == 1:
        return work(start, end)
    first, *others = itertools.pairwise(
        start + (end - start) * k // n_parts for k in range(n_parts + 1)
    )
    with ThreadPoolExecutor(n_parts - 1) as pool:
        futures = [pool.submit(work, *stretch) for stretch in others]
        work(*first)
        for future in futures:
            future.result()
