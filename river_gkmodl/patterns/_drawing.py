"""Drawing from a window that stands still, by rejection or from pairs, whichever is cheaper."""

from __future__ import annotations

from typing import Any

from river_gkmodl.patterns._proposals import Dice, Pairs, Proposals
from river_gkmodl.patterns._window import Window

STEPS_PER_TRIAL = 100  # of `Pairs.cost`, in about equal time


class Drawing:
    """Both ways are exact, and accepted draws do not depend on the trials they took, so neither
    does switching bias them. It switches once rejections have cost as much as the pairs would.
    """

    def __init__(self, window: Window, positive_class: Any, debt: float = 0.0) -> None:
        self.window, self.positive_class = window, positive_class
        self.proposals = Proposals(window, positive_class)
        self.proposals.debt = debt
        self.pairs: Pairs | None = None

    def draw(self, k: int, seed: int) -> list[frozenset[Any]]:
        patterns: list[frozenset[Any]] = []
        dice = Dice(seed)
        patience = 1000 + 2 * len(self.window.records)
        self.proposals.draw(patterns, k, dice, patience)
        if len(patterns) < k:
            self.pairs = self.pairs or Pairs(self.window, self.positive_class)
            self.proposals.draw(patterns, k, dice, patience + self.pairs.cost / STEPS_PER_TRIAL)
            if len(patterns) < k:
                self.pairs.draw(patterns, k, dice)
        return patterns
