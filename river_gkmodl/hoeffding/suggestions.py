"""A candidate split in the form that river's trees compare and assemble."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from river.tree.utils import BranchFactory

from river_gkmodl.hoeffding.branches import Route, branch_like
from river_gkmodl.hoeffding.candidates import Candidate


class Suggestion(BranchFactory):
    """`settle` is given the number of children, and returns the partition to route them by."""

    def __init__(
        self,
        candidate: Candidate,
        labels: list[Any],
        merit: float,
        feature: Any,
        settle: Callable[[int], Any],
    ) -> None:
        partition, self.blind = candidate
        cuts = partition.cuts()
        parts = partition.counts_by_label(labels)
        super().__init__(
            merit=merit,
            feature=feature,
            split_info=cuts[0] if len(cuts) == 1 else cuts,
            # river reads a class of weight 0 as certain.
            children_stats=[{y: n for y, n in part.items() if n} for part in parts],
            numerical_feature=not partition.nominal,
            multiway_split=partition.n_parts > 2,
        )
        self.settle = settle

    def assemble(self, branch: Any, stats: Any, depth: int, *children: Any, **kwargs: Any) -> Any:
        route = Route().follow(self.settle(len(children)))
        return branch_like(branch)(stats, self.feature, route, depth, *children, **kwargs)


def merit_of(candidate: Candidate, labels: list[Any], criterion: Any) -> float:
    """The criterion's merit, from the observer's own counts: a leaf's include inherited rows."""
    parts = candidate.partition.counts_by_label(labels)
    totals = dict(parts[0])
    for part in parts[1:]:
        for y, n in part.items():
            totals[y] += n
    if candidate.blind:  # exactly the merit of a useless split, which luck cannot raise
        parts = [{y: n / 2 for y, n in totals.items()} for _ in parts]
    merit = criterion.merit_of_split(totals, parts)
    return -math.inf if math.isnan(merit) else merit


def no_suggestion() -> BranchFactory:
    return BranchFactory()
