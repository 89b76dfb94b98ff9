"""Tables that an ONNX graph searches, such as the intervals or the groups of a feature."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from river_gkmodl._model.additive.model import Model
from river_gkmodl._modl.partitions.odds import pad
from river_gkmodl._modl.partitions.partition import Partition
from river_gkmodl.export._onnx_graph import INT64
from river_gkmodl.export._onnx_inputs import Inputs


class Rule(NamedTuple):
    """A lookup with a result for each part, and a last one for the values in none.

    Categories have `parts_by_key`, and numbers `cuts`.
    """

    feature: int
    cuts: list[float]
    parts_by_key: dict[float, int] | None
    other: int
    missing: int
    results: Any


def rule_of(feature: int, partition: Partition, results: Any) -> Rule:
    by_key = partition.parts_by_key() if partition.nominal else None
    return Rule(feature, partition.cuts(), by_key, partition.other, partition.missing, results)


def rules_of(model: Model, n_scores: int) -> list[Rule]:
    scale, nothing = model.vote_scale(), np.zeros((1, n_scores))
    rules = [
        rule_of(feature, partition, np.vstack([scale * pad(adds, n_scores), nothing]))
        for feature, (partition, _, adds) in model.terms.tables().items()
        if adds.any()
    ]
    for state in filter(None, model.features.states if model.features else ()):
        if votes := model.features.weak_votes(state):
            by_key = (
                {key: k for k, (key, _, _) in enumerate(votes)} if state.summary.nominal else None
            )
            adds = pad(np.array([vote for _, _, vote in votes]), n_scores)
            rules.append(Rule(state.feature, [], by_key, -1, -1, np.vstack([adds, nothing])))
    return rules


class Lookups:
    """`zeros` is a column with a 0 for each row."""

    def __init__(self, inputs: Inputs) -> None:
        self.graph, self.inputs, g = inputs.graph, inputs, inputs.graph
        self.matrix, self.columns = inputs.matrix()
        self.zeros = g(
            "Mul", g("Cast", g("IsNaN", g("Gather", self.matrix, [0], axis=1)), to=INT64), 0
        )

    def of(self, rules: list[Rule]) -> Any:
        """A function from a matrix of the rules' numbers to their results, by binary search."""
        points: list[Any] = []
        g, parts, heads, n_results = self.graph, [], [], 0
        for rule in rules:
            size, codes = len(rule.results), self.inputs.codes.get(rule.feature)
            if codes is None:  # a number that is an ID is its own code
                codes = {key: key for key in rule.parts_by_key or ()}
            listed = sorted(
                (codes[k], p) for k, p in (rule.parts_by_key or {}).items() if k in codes
            )
            own = [
                *(listed or ((cut, p) for p, cut in enumerate(rule.cuts))),
                (np.inf, len(rule.cuts) if rule.parts_by_key is None else rule.other % size),
            ]
            column = self.columns.get(rule.feature, len(self.columns))
            first, last = len(points), len(points) + len(own) - 1
            other, missing = (n_results + part % size for part in (rule.other, rule.missing))
            heads.append((column, first, last, other, missing, rule.parts_by_key is not None))
            points += [point for point, _ in own]
            parts += [n_results + part for _, part in own]
            n_results += size
        columns = np.array(heads).T
        n_steps = int((columns[2] - columns[1]).max()).bit_length()
        tables = [
            *columns[:5],
            columns[5] > 0,
            np.array(points),
            parts,
            np.concatenate([r.results for r in rules]),
        ]
        *heads_of, point_of, part_of, result_of = map(g.constant, tables)

        def look_up(numbers: str) -> str:
            column, place, last, other, missing, is_nominal = (
                g("Gather", t, numbers) for t in heads_of
            )
            value = g("GatherElements", self.matrix, column, axis=1)
            for step in reversed(range(n_steps)):
                probe = g("Min", g("Add", place, 2**step - 1), last)
                is_below = g("Less", g("Gather", point_of, probe), value)
                place = g("Where", is_below, g("Add", probe, 1), place)
            is_other = g(
                "And", is_nominal, g("Not", g("Equal", g("Gather", point_of, place), value))
            )
            part = g("Where", is_other, other, g("Gather", part_of, place))
            return g("Gather", result_of, g("Where", g("IsNaN", value), missing, part))

        return look_up
