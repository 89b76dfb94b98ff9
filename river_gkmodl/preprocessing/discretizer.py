"""The discretizer."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from river_gkmodl._data.schema import Schema
from river_gkmodl._estimator.base import CoreLearner, Features
from river_gkmodl._estimator.merging import Mergeable
from river_gkmodl._estimator.reports import Reporting
from river_gkmodl._estimator.river_bases import SupervisedTransformer
from river_gkmodl._model.additive.settings import Settings
from river_gkmodl._model.losses.targets import MAX_CLASSES
from river_gkmodl._modl.partitions.search import POLISHED
from river_gkmodl._util.arguments import (
    MAX_BINS,
    check_choice,
    check_int,
    check_monotonic,
    check_names,
    is_number,
)
from river_gkmodl._util.values import is_missing
from river_gkmodl.preprocessing.core import BinningCore
from river_gkmodl.preprocessing.outputs import OUTPUTS

METHODS = ("modl", "mdlp", "equal_frequency", "equal_width")
NO_LABEL = "(no label)"
MOST_NUMBERED_CLASSES = 32  # past these, whole numbers are a regressor's target


class GKModlDiscretizer(Mergeable, Reporting, CoreLearner, SupervisedTransformer):
    """Replaces each number with its interval, and each category with its group.

    A feature that is not cut has a single part. A missing value is left out, unless missing values
    have a part of their own and the feature is in at least one row of 16. A cut lies on a short
    decimal, and stays there until the data have really moved it.

    Parameters
    ----------
    max_tuples
        The size of each numeric feature's summary. 100 unless `epsilon` is given.
    epsilon
        A guaranteed rank error for the summaries, in place of a fixed size.
    method
        How numbers are cut: "modl", "mdlp", "equal_frequency" or "equal_width". The last two
        need no labels. Categories are always grouped by MODL.
    n_bins
        The number of intervals of "equal_frequency" and "equal_width". Ties can leave fewer.
    output
        "interval" gives the part's name, and "index" its number (-1 for an unseen category).
        "log_odds" gives its weight of evidence, which keeps its meaning when cuts move: for the
        greater of the first two labels and, if there are more, for each under "feature|label".
    nominal_attributes
        Features whose values are categories even if they are numbers.
    numeric_attributes
        Features whose values must be numbers, whatever comes first.
    half_life
        The number of rows after which a row counts half. None never forgets.
    max_size
        A cap on memory in MiB. Under it, informative features get the larger summaries.
    monotonic
        For two classes, a dict from features to 1 or -1. With 1, the share of the greater label
        rises from each interval to the next, and with -1 it falls.

    Examples
    --------
    >>> from river_gkmodl import GKModlDiscretizer
    >>> discretizer = GKModlDiscretizer()
    >>> for i in range(1000):
    ...     discretizer.learn_one({"age": i % 80, "noise": i % 7}, 18 <= i % 80 < 65)
    >>> discretizer.transform_one({"age": 40, "noise": 3})
    {'age': '(17.5, 64.5]', 'noise': '(-inf, inf)'}
    """

    def __init__(
        self,
        *,
        max_tuples: int | None = None,
        epsilon: float | None = None,
        method: str = "modl",
        n_bins: int = 10,
        output: str = "interval",
        nominal_attributes: Iterable[Hashable] | None = None,
        numeric_attributes: Iterable[Hashable] | None = None,
        half_life: float | None = None,
        max_size: float | None = None,
        monotonic: Mapping[Any, int] | None = None,
    ) -> None:
        check_choice("method", method, METHODS)
        check_int("n_bins", n_bins, 2, MAX_BINS)
        check_choice("output", output, OUTPUTS)
        self.max_tuples = max_tuples
        self.epsilon = epsilon
        self.method = method
        self.n_bins = n_bins
        self.output = output
        self.nominal_attributes = check_names(nominal_attributes)
        self.numeric_attributes = check_names(numeric_attributes, "numeric_attributes")
        self.half_life = half_life
        self.max_size = max_size
        self.monotonic = monotonic
        settings = Settings(
            max_tuples=max_tuples,
            epsilon=epsilon,
            learn_weights=False,
            half_life=half_life,
            max_size=max_size,
            method=str(method),
            n_bins=n_bins,
            effort=POLISHED,
            keeps_cuts=True,
        )
        schema = Schema(self.nominal_attributes, self.numeric_attributes)
        schema.monotonic = check_monotonic(monotonic, self.nominal_attributes)
        self._core = BinningCore(schema, settings, str(output))

    def learn_one(self, x: Features, y: Any = None, w: float = 1.0) -> None:
        """Learn a row, with the relative weight `w`. A row that raises changes nothing."""
        self._core.learn_one(x, self._labels_for([y])[0], w)

    def learn_many(self, X: Any, y: Any = None, w: Any = 1.0) -> None:
        """Learn a pandas, polars or pyarrow frame. If any row is bad, none is learned."""
        columns, ys, weights = self._frame(X).to_learn(y, w)
        self._core.learn_many(columns, self._labels_for(ys), weights)

    def _labels_for(self, ys: list[Any]) -> list[Any]:
        """Unsupervised bins take any target, so what is no class counts as `NO_LABEL`."""
        if not self._built_with["method"].startswith("equal"):
            return ys
        known, labels = set(self._core.target.labels), []
        most = (
            MAX_CLASSES - 1 if self._built_with["output"] == "log_odds" else MOST_NUMBERED_CLASSES
        )
        for y in ys:
            is_new_number = is_number(y) and y not in known
            is_class = not (is_missing(y) or (is_new_number and (y % 1 or len(known) >= most)))
            labels.append(y if is_class else NO_LABEL)
            known.add(labels[-1])
        return labels

    def transform_one(self, x: Features) -> Features:
        """The part of each feature."""
        return self._core.transform_one(x)

    def transform_many(self, X: Any) -> Any:
        """A frame of the same library. What `transform_one` leaves out is null, or 0 log-odds."""
        frame = self._frame(X)
        return frame.like(self._core.transform_many(frame.columns, frame.n_rows))
