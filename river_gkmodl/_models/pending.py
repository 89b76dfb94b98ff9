"""The pulls of a bandit whose rewards are still due."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.libc.math import exp
from cython.cimports.river_gkmodl._support.archive import Archive

# A pull is given up on over about this many more. More bears longer delays, and holds a lost
# update against its arm for longer.
PATIENCE = cython.declare(cython.double, 4000)
# Failures count as prompt if this share of about the last `PROMPTNESS_MEMORY` answered the latest
# pull. Less would be fooled by contexts that repeat.
PROMPT_SHARE = cython.declare(cython.double, 0.9)
PROMPTNESS_MEMORY = cython.declare(cython.double, 20)


@cython.no_gc
@cython.cclass
class Pending:
    """`pulls` maps an arm to (count, age), and a count fades by e for each unit that `age` gains.

    A context is known by a fingerprint, which is -1 before any pull.
    """

    def __init__(self) -> None:
        self.pulls: dict[Any, Any] = {}
        self.age, self.promptness = 0.0, 1.0
        self.last_arm: Any = None
        self.last_context = -1.0

    def count(self, arm: Any) -> float:
        entry = self.pulls.get(arm)
        return 0.0 if entry is None else entry[0] * exp(min(entry[1] - self.age, 0.0))

    def change(self, arm: Any, by: float) -> cython.int:
        count = self.count(arm) + by
        self.pulls.pop(arm, None)  # so that the stalest arm comes first
        if count > 1e-3:
            self.pulls[arm] = count, self.age
        return 0

    def add(self, arm: Any, context: float, most_arms: cython.int) -> cython.int:
        self.age += 1 / PATIENCE
        self.last_arm, self.last_context = arm, context
        self.change(arm, 1.0)
        if len(self.pulls) > most_arms:
            del self.pulls[next(iter(self.pulls))]
        return 0

    def settle(self, arm: Any, context: float, reward: float) -> cython.int:
        """Where even failures come at once, as in the replay of a log, older pulls never will."""
        self.change(arm, -1.0)
        if reward < 1 and self.last_context >= 0:
            is_answer: cython.bint = context == self.last_context and arm == self.last_arm
            self.promptness += (is_answer - self.promptness) / PROMPTNESS_MEMORY
        if self.is_prompt() and reward < 1:
            self.age += 1
        return 0

    def is_prompt(self) -> cython.bint:
        return self.promptness > PROMPT_SHARE

    def dump(self, archive: Archive) -> None:
        archive.put_object("pending.pulls", [(arm, *entry) for arm, entry in self.pulls.items()])
        archive.put_object("pending.last_arm", self.last_arm)
        archive.put("pending.last_context", self.last_context)
        archive.put("pending.age", self.age)
        archive.put("pending.promptness", self.promptness)

    def load(self, archive: Archive) -> None:
        for arm, count, age in archive.take_object("pending.pulls"):
            self.pulls[arm] = max(0.0, float(count)), float(age)
        self.last_arm = archive.take_object("pending.last_arm")
        self.last_context = archive.take("pending.last_context", -1.0)
        self.age, self.promptness = archive.take("pending.age"), archive.take("pending.promptness")
