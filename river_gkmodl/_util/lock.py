"""A lock for compiled code, which holds the GIL and so can test and set a plain flag."""

from __future__ import annotations

import os
import time

import cython
from cython.cimports.cpython.pythread import PyThread_get_thread_ident

n_forks = 0


def _count_fork() -> None:
    global n_forks
    n_forks += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_count_fork)


@cython.no_gc
@cython.cclass
class Lock:
    """Before Python 3.13, a system lock would take a twentieth of a row's time.

    It raises where waiting would never end: on its own thread, and after a fork.
    """

    held: cython.bint
    owner: cython.long
    forks_when_taken: cython.long

    def acquire(self) -> cython.int:
        thread: cython.long = PyThread_get_thread_ident()
        while self.held:
            if self.owner == thread:
                raise RuntimeError(
                    "the model is in the middle of a call on this thread, as when a signal or "
                    "warning handler interrupts it. Set a flag in the handler, and use the model "
                    "once that call has returned"
                )
            if self.forks_when_taken != n_forks:
                raise RuntimeError(
                    "this process was forked while another thread was using the model, so its "
                    "copy may hold half a row. Fork while no thread uses it, or pass it pickled"
                )
            time.sleep(1e-5)
        self.held, self.owner, self.forks_when_taken = True, thread, n_forks
        return 0

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *exception: object) -> None:
        # An error may come while a frame has lent the lock to another thread.
        self.held &= self.owner != PyThread_get_thread_ident()
