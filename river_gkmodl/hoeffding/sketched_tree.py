"""river's Hoeffding tree over this package's row reader and splitters."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from river.tree.splitter import Splitter

from river_gkmodl._data.schema import Schema
from river_gkmodl._estimator.base import CoreOwner, Features
from river_gkmodl._estimator.core import Core
from river_gkmodl._estimator.drawing import drawing
from river_gkmodl._io.archive import Archive
from river_gkmodl._model.losses.targets import Classes
from river_gkmodl._util import arguments
from river_gkmodl.hoeffding.river_tree import HoeffdingTree
from river_gkmodl.hoeffding.splitters import CountMinSplitter, GKModlSplitter


class SketchedHoeffdingTreeClassifier(CoreOwner, HoeffdingTree):
    """river's Hoeffding tree, for rows with missing values and categories of any cardinality.

    It reads rows as this package's other learners do. It can split on the absence of a value, and
    never splits on categories in which MODL finds nothing.

    Parameters
    ----------
    splitter
        The observer of numeric features. None means `GKModlSplitter()`.
    nominal_splitter
        The observer of nominal features. None means `CountMinSplitter()`.
    numeric_attributes
        Features whose values must be numbers, whatever comes first.
    grace_period, max_depth, split_criterion, delta, tau, leaf_prediction, nb_threshold
        As in `river.tree.HoeffdingTreeClassifier`.
    nominal_attributes, binary_split, min_branch_fraction, max_share_to_split, max_size
        As in `river.tree.HoeffdingTreeClassifier`.
    memory_estimate_period, stop_mem_management, remove_poor_attrs, merit_preprune
        As in `river.tree.HoeffdingTreeClassifier`.

    Examples
    --------
    >>> from river_gkmodl import SketchedHoeffdingTreeClassifier
    >>> model = SketchedHoeffdingTreeClassifier()
    >>> for i in range(1000):
    ...     model.learn_one({"id": f"u{i}", "day": "MTWRFSU"[i % 7]}, i % 7 >= 5)
    >>> model.n_leaves, model.predict_one({"id": "new", "day": "S"})
    (2, True)
    """

    # river reads these as it goes.
    _adjustable = (
        *("splitter", "nominal_splitter", "grace_period", "max_depth", "split_criterion", "delta"),
        *("tau", "leaf_prediction", "nb_threshold", "binary_split", "min_branch_fraction"),
        *("max_share_to_split", "max_size", "memory_estimate_period", "stop_mem_management"),
        *("remove_poor_attrs", "merit_preprune"),
    )

    def __init__(
        self,
        *,
        splitter: Splitter | None = None,
        nominal_splitter: Splitter | None = None,
        grace_period: int = 200,
        max_depth: int | None = None,
        split_criterion: str = "info_gain",
        delta: float = 1e-7,
        tau: float = 0.05,
        leaf_prediction: str = "nba",
        nb_threshold: int = 0,
        nominal_attributes: Iterable[Hashable] | None = None,
        numeric_attributes: Iterable[Hashable] | None = None,
        binary_split: bool = False,
        min_branch_fraction: float = 0.01,
        max_share_to_split: float = 0.99,
        max_size: float = 100.0,
        memory_estimate_period: int = 1_000_000,
        stop_mem_management: bool = False,
        remove_poor_attrs: bool = False,
        merit_preprune: bool = True,
    ) -> None:
        arguments.check_int("grace_period", grace_period, 1)
        arguments.check_int("max_depth", max_depth, 0, optional=True)
        self._check_choices(split_criterion, leaf_prediction)
        arguments.check_positive("delta", delta, below=1)
        arguments.check_share("tau", tau)
        arguments.check_share("min_branch_fraction", min_branch_fraction)
        arguments.check_share("max_share_to_split", max_share_to_split)
        arguments.check_positive("max_size", max_size)
        arguments.check_int("memory_estimate_period", memory_estimate_period, 1, 2**62)
        self.nominal_splitter = _splitter("nominal_splitter", nominal_splitter, CountMinSplitter)
        super().__init__(
            splitter=_splitter("splitter", splitter, GKModlSplitter),
            grace_period=grace_period,
            max_depth=max_depth,
            split_criterion=split_criterion,
            delta=delta,
            tau=tau,
            leaf_prediction=leaf_prediction,
            nb_threshold=nb_threshold,
            nominal_attributes=arguments.check_names(nominal_attributes),
            binary_split=binary_split,
            min_branch_fraction=min_branch_fraction,
            max_share_to_split=max_share_to_split,
            max_size=max_size,
            memory_estimate_period=memory_estimate_period,
            stop_mem_management=stop_mem_management,
            remove_poor_attrs=remove_poor_attrs,
            merit_preprune=merit_preprune,
        )
        self.numeric_attributes = arguments.check_names(numeric_attributes, "numeric_attributes")
        self._core = Core(
            Schema(self.nominal_attributes, self.numeric_attributes), Classes(None, True)
        )

    def learn_one(self, x: Features, y: Any, w: float = 1.0) -> None:
        """Learn a row, which counts as `w` rows. A row that raises changes nothing."""
        if (w := arguments.check_weight(w)) > 0:
            super().learn_one(_for_river(self._core.admit(x, y)), y, w=w)
            self._watch_size(w, len(self._core.schema.names))

    def predict_proba_one(self, x: Features, **kwargs: Any) -> dict[Any, float]:
        """The probability of each class seen so far."""
        row = _for_river(self._core.clean(x))
        # In order of arrival: river sorts the labels, which mixed types do not allow.
        return dict.fromkeys(self._core.target.labels, 0.0) | self._leaf_prediction_for(row)

    def debug_one(self, x: Features) -> str | None:
        """The conditions on a row's path, and the classes in its leaf."""
        return super().debug_one(_for_river(self._core.clean(x)))

    def draw(self, max_depth: int | None = None) -> Any:
        """A `graphviz.Digraph` of the tree down to `max_depth`. Needs the `plot` extra."""
        return drawing(self._records(), max_depth)

    def _transfer(self, archive: Archive) -> None:
        super()._transfer(archive)
        self._transfer_tree(archive)
        self.classes = set(self._core.target.labels)


def _splitter(name: str, given: Any, default: type[Splitter]) -> Splitter:
    if given is not None and not (isinstance(given, Splitter) and given.is_target_class):
        raise ValueError(f"{name} must be None or a splitter for classification, got {given!r}")
    return default() if given is None else given


def _for_river(row: Features) -> Features:
    """river takes Python's booleans for numbers, but not numpy's."""
    return {name: np.bool_(value) if type(value) is bool else value for name, value in row.items()}
