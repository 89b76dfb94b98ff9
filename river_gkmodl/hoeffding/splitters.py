"""Attribute observers for river's classification trees."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any

from river_gkmodl._estimator.river_bases import QuickCloningSplitter, needs_two_branches
from river_gkmodl._io.archive import Archive
from river_gkmodl._io.saved import Saved
from river_gkmodl._modl.partitions.partition import transfer_partition
from river_gkmodl._modl.summaries.categories import (
    DEFAULT_DEPTH,
    DEFAULT_VALUES,
    MAX_BUCKETS,
    MAX_DEPTH,
    Categories,
)
from river_gkmodl._modl.summaries.quantiles import MODEL_SLACK, Quantiles
from river_gkmodl._modl.summaries.summary import Summary
from river_gkmodl._util.arguments import check_int, check_resolution
from river_gkmodl.hoeffding.candidates import Candidate, best_candidate
from river_gkmodl.hoeffding.observer import Observer
from river_gkmodl.hoeffding.suggestions import Suggestion, merit_of, no_suggestion

# Some hosts ask for a split on nearly every row, so an answer stands until the weight grows.
STALE_AFTER = 1 + 1 / 20


class SummarySplitter(Saved, QuickCloningSplitter):
    def __init__(self, summary: Summary) -> None:
        self._observer = Observer(summary)
        # Leaves call these for every feature of every row, so they skip a Python frame.
        if type(self).update is SummarySplitter.update:
            vars(self)["update"] = self._observer.update
        if type(self).cond_log_proba is SummarySplitter.cond_log_proba:
            vars(self)["cond_log_proba"] = self._observer.log_likelihood
        self._population: dict[Any, float] | None = None  # set by leaves that count absences
        self._candidate = Candidate(None)
        self._asked: list[Any] = []  # what the candidate answers
        self._asked_at = 0.0
        self._in_use: Any = None  # the partition of the branch that was last assembled
        self._suggestion: tuple[Any, Any] | None = None

    def update(self, att_val: Any, target_val: Any, w: float = 1.0) -> None:
        """Count a value of the feature with its class. A missing value is skipped."""
        self._observer.update(att_val, target_val, w)

    def cond_proba(self, att_val: Any, target_val: Any) -> float:
        """The smoothed probability, within a class, of the part that holds a value."""
        return math.exp(self._observer.log_likelihood(att_val, target_val))

    def cond_log_proba(self, att_val: Any, target_val: Any) -> float:
        """The logarithm of `cond_proba`."""
        return self._observer.log_likelihood(att_val, target_val)

    def best_evaluated_split_suggestion(
        self, criterion: Any, pre_split_dist: Any, att_idx: Any, binary_only: bool = False
    ) -> Any:
        """The best split of the values seen, with its merit by the host's criterion."""
        binary = binary_only or needs_two_branches(criterion)
        binary = binary or (self._in_use is not None and self._in_use.n_parts == 2)
        self._choose_candidate(float(criterion.min_branch_fraction), bool(binary))
        if self._candidate.partition is None:
            return no_suggestion()
        labels = self._observer.classes.labels
        if self._suggestion is None or self._suggestion[0] is not type(criterion):
            self._suggestion = type(criterion), merit_of(self._candidate, labels, criterion)
        return Suggestion(self._candidate, labels, self._suggestion[1], att_idx, self._settle)

    def _choose_candidate(self, min_share: float, binary: bool) -> None:
        weight = sum(self._population.values()) if self._population else self._observer.total
        if self._asked != [min_share, binary] or weight > STALE_AFTER * self._asked_at:
            self._asked, self._asked_at, self._suggestion = [min_share, binary], weight, None
            self._candidate = Candidate(None)
            if self._observer.total > 0:
                self._candidate = self._observer.study(
                    lambda partitioner, summary: best_candidate(
                        partitioner, summary, min_share, binary
                    ),
                    self._population,
                )

    def _settle(self, n_children: int) -> Any:
        """An extremely fast tree reassembles a branch around its old children, however many."""
        if self._in_use is None or self._candidate.partition.n_parts == n_children:
            self._in_use = self._candidate.partition.copy()
            if self._in_use.nominal:
                self._in_use.name_members(self._observer.summary)
        return self._in_use

    def _transfer(self, archive: Archive) -> None:
        self._observer.transfer(archive)
        shape = self._observer.summary.nominal, len(self._observer.classes.labels)
        self._candidate = Candidate(
            transfer_partition(archive, self._candidate.partition, *shape),
            archive.flag("blind", self._candidate.blind),
        )
        self._in_use = transfer_partition(archive, self._in_use, *shape)
        self._asked = archive.items("asked", self._asked)
        self._asked_at = archive.number("asked_at", self._asked_at)


class GKModlSplitter(SummarySplitter):
    """Finds a numeric feature's cuts on a Greenwald-Khanna summary, whatever its distribution.

    Pass it as `splitter` to river's Hoeffding, adaptive, extremely fast and LAST trees, or to
    `ARFClassifier`. It offers its best single cut. Where the host allows more branches, and MODL's
    intervals (8 at most) tell half as much again, it offers those.

    Parameters
    ----------
    max_tuples
        The size of the summary. 100 unless `epsilon` is given.
    epsilon
        A guaranteed rank error for the summary, in place of a fixed size.

    Examples
    --------
    >>> from river import datasets, evaluate, metrics, tree
    >>> from river_gkmodl import GKModlSplitter
    >>> model = tree.HoeffdingTreeClassifier(splitter=GKModlSplitter())
    >>> evaluate.progressive_val_score(datasets.Bananas(), model, metrics.Accuracy()).get() > 0.7
    True
    """

    def __init__(self, *, max_tuples: int | None = None, epsilon: float | None = None) -> None:
        self.max_tuples = max_tuples
        self.epsilon = epsilon
        super().__init__(Quantiles(*check_resolution(max_tuples, epsilon), MODEL_SLACK))


class CountMinSplitter(SummarySplitter):
    """Splits a nominal feature of any cardinality into at most 8 groups, in bounded memory.

    It counts `width` values exactly, and the rest in a count-min sketch. A value that becomes
    frequent takes the place of a rare one. `SketchedHoeffdingTreeClassifier` plugs it into a tree.

    Parameters
    ----------
    width
        The number of values counted exactly, and of buckets in each row of the sketch.
    depth
        The number of rows of the sketch.

    Examples
    --------
    >>> from river_gkmodl import CountMinSplitter
    >>> splitter = CountMinSplitter()
    >>> for i in range(20_000):
    ...     splitter.update(f"user {i}" if i % 4 else "robot", i % 4 == 0)
    >>> 5000 <= splitter.count("robot", True) < 5050
    True
    """

    def __init__(self, *, width: int = DEFAULT_VALUES, depth: int = DEFAULT_DEPTH) -> None:
        check_int("width", width, 1, MAX_BUCKETS)
        check_int("depth", depth, 1, MAX_DEPTH)
        self.width = width
        self.depth = depth
        super().__init__(Categories(width, depth, True))

    @property
    def is_numeric(self) -> bool:
        return False

    def count(self, value: Any, label: Hashable) -> float:
        """The weight of a value in a class. It is never too low, and exact up to `width` values.

        With probability 1 - exp(-depth), it is too high by at most e / width of the class's weight.
        """
        return self._observer.estimate(value, label)
