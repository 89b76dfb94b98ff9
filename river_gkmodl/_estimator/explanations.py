"""Why a model predicts what it does."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from river_gkmodl._data.row import Kind
from river_gkmodl._estimator.base import CoreClassifier, CoreLearner, Features
from river_gkmodl._estimator.core import Core
from river_gkmodl._estimator.reports import Reporting
from river_gkmodl._model.losses.loss import AverageLoss
from river_gkmodl._modl.partitions import naming
from river_gkmodl._util.text import Report, distinct_names, percent

MOST_CLASSES_SHOWN = 5
MOST_REASONS_IN_REPR = 5


class Explanation(NamedTuple):
    """One prediction, taken apart. For each class, score = baseline + sum of the contributions.

    The probabilities are the softmax of the scores. In a plain average of trees
    (`AveragedPETClassifier(learn_weights=False)`) they are the scores themselves. A regressor has
    one score, its prediction, so its explanation holds plain numbers in place of dicts by class.

    Attributes
    ----------
    baseline
        The score of each class before any feature is looked at.
    contributions
        For each feature, what it adds to each class. A missing feature contributes too. A tree
        lists the keys that the row has, None or not, and counts absent ones in the baseline.
    scores
        The total for each class.
    parts
        For each feature, the name of the interval or group that the row fell in (for a tree,
        at its root). A date has one for each aspect that is cut. Boosting has no such parts, so
        it names only a missing value, and gives "" for any other.

    Examples
    --------
    >>> from river_gkmodl import GKModlNaiveBayes
    >>> model = GKModlNaiveBayes()
    >>> for i in range(200):
    ...     model.learn_one({"age": i % 50}, "old" if i % 50 > 30 else "young")
    >>> why = model.explain_one({"age": 45})
    >>> why.parts
    {'age': '(30.5, inf)'}
    >>> why.scores["old"] == why.baseline["old"] + why.contributions["age"]["old"]
    True
    """

    baseline: Any
    contributions: dict[Any, Any]
    scores: Any
    parts: dict[Any, str]

    def __repr__(self) -> str:
        return repr(reasons(self, None, MOST_REASONS_IN_REPR))

    def _repr_html_(self) -> str:
        return reasons(self, None, 4 * MOST_REASONS_IN_REPR)._repr_html_()


class Explanations(Sequence[Explanation]):
    """The `Explanation` of each row of a frame, made when it is asked for.

    The arrays `baseline` and `scores` are by row and class, and `contributions` by row, feature
    and class, in the order of `features` and `labels`. A regressor has one column, and no labels.
    """

    def __init__(
        self, core: Core, rows: Any, n_rows: int, lists_absent: bool, has_parts: bool
    ) -> None:
        accounts = core.explain(rows, n_rows, lists_absent)
        numbers, self._values, self.baseline, self.contributions = accounts
        self.features = [core.schema.names[feature] for feature in numbers]
        self.labels = None
        if not core.model.statistics.is_regression:
            order, self.labels = core.target.order, core.target.sorted_labels
            self.baseline, self.contributions = (
                self.baseline[:, order],
                self.contributions[..., order],
            )
        self._namers = [_part_namer(core, f) if has_parts else _name_if_missing for f in numbers]

    def _extend(self, others: list[Explanations]) -> Explanations:
        for name in ("_values", "baseline", "contributions"):
            setattr(self, name, np.concatenate([getattr(each, name) for each in (self, *others)]))
        return self

    @property
    def scores(self) -> Any:
        return self.baseline + self.contributions.sum(axis=1)

    def __repr__(self) -> str:
        return f"<Explanations of {len(self):,} rows by {len(self.features):,} features>"

    def __len__(self) -> int:
        return len(self.baseline)

    def __getitem__(self, i: Any) -> Any:
        if isinstance(i, slice):
            return [self[k] for k in range(len(self))[i]]

        def by_class(cells: list[float]) -> Any:
            return cells[0] if self.labels is None else dict(zip(self.labels, cells, strict=True))

        baseline, lines = self.baseline[i].tolist(), self.contributions[i].tolist()
        scores = [math.fsum(cells) for cells in zip(baseline, *lines, strict=True)]
        parts = map(operator.call, self._namers, self._values[i].tolist())
        return Explanation(
            by_class(baseline),
            dict(zip(self.features, map(by_class, lines), strict=True)),
            by_class(scores),
            dict(zip(self.features, parts, strict=True)),
        )


def _name_if_missing(value: float) -> str:
    return naming.MISSING if math.isnan(value) else ""


def _part_namer(core: Core, feature: int) -> Callable[[float], str]:
    """It holds today's partitions, so later rows do not change an explanation."""
    kind, find = core.schema.kind_of(feature), core.model.features.state
    if kind != Kind.DATETIME:
        state = find(feature)
        return functools.partial(naming.part_name, state and state.partition, kind)
    states = map(find, [feature, *core.schema.aspects_of(feature)])
    return functools.partial(naming.datetime_part_name, [s and s.partition for s in states])


class Explaining(CoreLearner):
    _lists_absent = _has_parts = True

    def explain_one(self, x: Features) -> Explanation:
        """What each feature contributes to the prediction."""
        return self._explain(x, -1)[0]

    def explain_many(self, X: Any) -> Explanations:
        """A sequence with each row's `Explanation`, which also holds them all as arrays.

        `baseline` and `scores` are by row and class, and `contributions` by row, feature and class,
        in the order of `features` and `labels`.
        """
        frame = self._frame(X)
        return self._explain(frame.columns, frame.n_rows)

    def _explain(self, rows: Any, n_rows: int) -> Explanations:
        options = self._lists_absent, self._has_parts
        return self._core.exclusively(Explanations, self._core, rows, n_rows, *options)

    def _probabilities(self, why: Explanation) -> dict[Any, float]:
        """From the scores, as asking the model would count as serving the row."""
        scores = np.array(list(why.scores.values()))
        shares = scores if self._averages else special.softmax(scores)
        return dict(zip(why.scores, shares.tolist(), strict=True))

    @property
    def _averages(self) -> bool:
        return isinstance(self._core.model.settings.loss, AverageLoss)

    def _debug(self, x: Features, most: int | None, path: Callable[[Any], str]) -> str:
        why = self.explain_one(x)
        if self._core.rows_seen == 0:
            return "No row has been learned yet."
        if not isinstance(why.scores, dict):
            return f"{reasons(why, x, most)!r}\n{path(None)}Prediction: {why.scores:.6g}"
        report, labels = reasons(why, x, most, self._averages), likeliest(why)
        shown = [list(why.scores)[-1]] if len(labels) == 2 else labels[:MOST_CLASSES_SHOWN]
        probabilities = self._probabilities(why)
        cells = ["(probability)", "", "", *(percent(probabilities[label], 1) for label in shown)]
        report.append(dict(zip(report[0], cells, strict=True)))
        return f"{report!r}\n{path(labels[:3])}Prediction: {labels[0]}"


class AdditiveClassifier(Explaining, Reporting, CoreClassifier):
    def debug_one(self, x: Features) -> str:
        """The contributions to the most probable classes as a table, strongest first."""
        return self._debug(x, None, lambda labels: "")


def likeliest(why: Explanation) -> list[Any]:
    return sorted(why.scores, key=lambda label: -why.scores[label])


def reasons(
    why: Explanation, x: Features | None, most: int | None, averages: bool = False
) -> Report:
    """A table of the contributions, strongest first. Two classes get the greater one's log-odds."""
    labels = list(why.scores) if isinstance(why.scores, dict) else None
    if labels is None:
        headers = ["adds"]
    elif len(labels) == 2:
        headers = [f"class {labels[1]}" if averages else f"{labels[1]} against {labels[0]}"]
    else:
        labels = likeliest(why)[:MOST_CLASSES_SHOWN]
        headers = [f"class {name}" for name in distinct_names(labels)]

    def cells(scores: Any) -> list[float]:
        if labels is not None and len(labels) == 2:
            return [scores[labels[1]] - (0.0 if averages else scores[labels[0]])]
        return [scores] if labels is None else [scores[label] for label in labels]

    def line(name: Hashable, value: Any, part: str, numbers: Any) -> Any:
        start = {"feature": name} | ({} if x is None else {"value": value}) | {"part": part}
        return start | dict(zip(headers, numbers, strict=True))

    lines = {name: cells(scores) for name, scores in why.contributions.items()}
    names = sorted((n for n in lines if any(lines[n])), key=lambda n: -max(map(abs, lines[n])))
    report = Report([line("(baseline)", "", "", cells(why.baseline))])
    for name in names[:most]:
        value = "" if x is None or why.parts[name] == naming.MISSING else x.get(name, "")
        report.append(line(name, value, why.parts[name], lines[name]))
    if others := [lines[name] for name in names[len(report) - 1 :]]:
        report.append(line(f"({len(others):,} more)", "", "", np.sum(others, axis=0).tolist()))
    report.append(line("(score)", "", "", cells(why.scores)))
    return report
