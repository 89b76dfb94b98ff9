"""A progress bar for a call that runs long in a terminal or a notebook."""

from __future__ import annotations

import math
import sys
import time
from typing import Any, Self

PATIENCE = 2.0  # seconds


class Progress:
    """The bar is made late, as most calls are short and tqdm starts a thread."""

    def __init__(self, name: str, total: int, unit: str) -> None:
        self.options = {"desc": name, "total": total, "unit": unit}
        self.due = time.monotonic() + PATIENCE
        self.bar: Any = None

    def show(self, n_done: int) -> None:
        if self.bar is not None:
            self.bar.update(n_done - self.bar.n)
        elif time.monotonic() >= self.due:
            self.due = math.inf
            if _is_watched():
                from tqdm.auto import tqdm

                self.bar = tqdm(initial=n_done, leave=False, **self.options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.bar is not None:
            self.bar.close()


def _is_watched() -> bool:
    """A service may have no standard error, or a logger in its place."""
    return "ipykernel" in sys.modules or getattr(sys.stderr, "isatty", bool)()
