"""Why an additive model predicts what it does."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

from river_gkmodl._learners.estimator import CoreClassifier, Features
from river_gkmodl._learners.reports import Reporting
from river_gkmodl._partitions import naming
from river_gkmodl._support.text import Report, distinct_names

MOST_CLASSES_SHOWN = 5


class Explanation(NamedTuple):
    """One prediction, taken apart. For each class, score = baseline + sum of the contributions.

    The probabilities are the softmax of the scores. In a plain average of trees
    (`AveragedPETClassifier(learn_weights=False)`) they are the scores themselves.

    Attributes
    ----------
    baseline
        The score of each class before any feature is looked at.
    contributions
        For each feature, what it adds to each class. A missing feature contributes too.
    scores
        The total for each class.
    parts
        For each feature, the name of the interval or group that the row fell in.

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

    baseline: dict[Any, float]
    contributions: dict[Any, dict[Any, float]]
    scores: dict[Any, float]
    parts: dict[Any, str]


class AdditiveClassifier(Reporting, CoreClassifier):
    def explain_one(self, x: Features) -> Explanation:
        """Each feature's contribution to each class's score."""
        return self._core.exclusively(self._explain, x)

    def debug_one(self, x: Features) -> str:
        """The contributions to the most probable classes as a table, strongest first."""
        why, probabilities = self.explain_one(x), self.predict_proba_one(x)
        if not why.scores:
            return "No row has been learned yet."
        labels = sorted(why.scores, key=lambda label: -why.scores[label])[:MOST_CLASSES_SHOWN]
        headers = [f"class {name}" for name in distinct_names(labels)]

        def line(name: Hashable, value: Any, part: str, by_class: dict[Any, float]) -> Any:
            cells = {header: by_class[label] for header, label in zip(headers, labels, strict=True)}
            return {"feature": name, "value": value, "part": part} | cells

        report = Report([line("(baseline)", "", "", why.baseline)])
        for name in strongest_first(why, labels):
            value = "" if why.parts[name] == naming.MISSING else x.get(name, "")
            report.append(line(name, value, why.parts[name], why.contributions[name]))
        report += [
            line("(score)", "", "", why.scores),
            line("(probability)", "", "", probabilities),
        ]
        return f"{report!r}\nPrediction: {labels[0]}"

    def _explain(self, x: Features) -> Explanation:
        labels, values = self._core.target.labels, self._core.values_of(x)
        first, table = self._core.take_apart(x)
        baseline = dict(zip(labels, first.tolist(), strict=True))
        contributions, parts = {}, {}
        for name, column in self._columns():
            feature = self._core.schema.find(name)
            parts[name] = _part_name(column, values.get(feature, math.nan))
            contributions[name] = dict(zip(labels, table[feature].tolist(), strict=True))
        scores = {
            label: math.fsum([baseline[label], *(row[label] for row in contributions.values())])
            for label in labels
        }
        return Explanation(baseline, contributions, scores, parts)


def strongest_first(why: Explanation, labels: list[Any]) -> list[Any]:
    """The features that move the score of any of these classes."""
    strengths = {
        name: max(abs(by_class[label]) for label in labels)
        for name, by_class in why.contributions.items()
    }
    return sorted(filter(strengths.get, strengths), key=lambda name: -strengths[name])


def _part_name(column: Any, value: float) -> str:
    partition = column.partition
    if partition is None:
        everything = naming.EVERY_CATEGORY if column.summary.nominal else naming.EVERY_NUMBER
        return naming.MISSING if math.isnan(value) else everything
    names = [*naming.part_names(partition), naming.MISSING if math.isnan(value) else naming.UNSEEN]
    return names[partition.part_of(value)]
