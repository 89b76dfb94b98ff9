"""A lock for compiled code, which holds the GIL and so can test and set a plain flag."""

from __future__ import annotations

import time

import cython


@cython.no_gc
@cython.cclass
class Lock:
    """Before Python 3.13, a system lock would take a twentieth of a row's time."""

    held: cython.bint

    def acquire(self) -> cython.int:
        while self.held:
            time.sleep(1e-5)
        self.held = True
        return 0

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *exception: object) -> None:
        self.held = False
