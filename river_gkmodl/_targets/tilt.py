"""`class_weight`: it tilts the probabilities that come out, and has no part in learning."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import cython
from cython import p_const_double
from cython.cimports.river_gkmodl._support.buffers import doubles, total_of

from river_gkmodl._support.arguments import is_number


@cython.no_gc
@cython.cclass
class Tilt:
    """Without a dict of weights, it balances the classes."""

    def __init__(self, class_weight: Any) -> None:
        self.class_weight = class_weight
        self.weights, self.tilted = doubles(1), doubles(1)

    def find_weights(
        self, labels: list[Any], counts: p_const_double, n_counts: cython.int
    ) -> p_const_double:
        self.weights.reserve(len(labels))
        total = total_of(counts, n_counts)
        for j in range(len(labels)):
            if self.class_weight is not None:
                self.weights.data[j] = self.class_weight.get(labels[j], 1.0)
            else:  # a class that has all but faded away counts as one row
                count = counts[j] if j < n_counts else 0.0
                self.weights.data[j] = (total + 1) / (len(labels) * max(count, 1.0))
        return self.weights.data

    def apply(
        self,
        probabilities: p_const_double,
        labels: list[Any],
        counts: p_const_double,
        n_counts: cython.int,
    ) -> p_const_double:
        weights, n_classes = self.find_weights(labels, counts, n_counts), len(labels)
        self.tilted.reserve(n_classes)
        tilted = self.tilted.data
        for j in range(n_classes):
            tilted[j] = probabilities[j] * weights[j]
        total = total_of(tilted, n_classes)
        for j in range(n_classes):
            tilted[j] /= total
        return tilted


def tilt_for(class_weight: Any) -> Tilt | None:
    if class_weight is None:
        return None
    if isinstance(class_weight, str) and class_weight == "balanced":
        return Tilt(None)
    if isinstance(class_weight, Mapping) and all(map(_is_weight, class_weight.values())):
        return Tilt({label: float(weight) for label, weight in class_weight.items()})
    raise ValueError(
        "class_weight must be None, 'balanced' or a dict from labels to numbers "
        f"between 1e-18 and 1e18, got {class_weight!r}"
    )


def _is_weight(value: Any) -> bool:
    return is_number(value) and 1e-18 <= float(value) <= 1e18
