"""A predictor's tables as an ONNX graph. It finds each row's leaf, then scores the models above."""

from __future__ import annotations

import collections
from typing import Any, NamedTuple

import numpy as np

from river_gkmodl._estimator.core import Core
from river_gkmodl._model.additive.model import Model
from river_gkmodl._model.losses.loss import AverageLoss, PoissonLoss
from river_gkmodl._modl.partitions.odds import pad
from river_gkmodl._modl.partitions.partition import Partition
from river_gkmodl._util.warning import warn_caller
from river_gkmodl.export._onnx_graph import INT64, Graph
from river_gkmodl.export._onnx_inputs import Inputs
from river_gkmodl.tree.node import Node, walk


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


def _rule(feature: int, partition: Partition, results: Any) -> Rule:
    by_key = partition.parts_by_key() if partition.nominal else None
    return Rule(feature, partition.cuts(), by_key, partition.other, partition.missing, results)


def _rules_of(model: Model, n_scores: int) -> list[Rule]:
    scale, nothing = model.vote_scale(), np.zeros((1, n_scores))
    rules = [
        _rule(feature, partition, np.vstack([scale * pad(adds, n_scores), nothing]))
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


class Translation:
    def __init__(self, core: Core) -> None:
        self.core, self.graph, self.n_scores = core, Graph(), core.target.n_scores
        if core.rows_seen == 0:
            raise ValueError("the model has learned no row yet")
        self.tree: Any = getattr(core, "tree", None)
        self.nodes = walk(self.tree.root) if self.tree else []
        models = [node.model for node in self.nodes if node.model is not None] or [core.model]
        self.rules = {id(model): _rules_of(model, self.n_scores) for model in models}
        numbers = {id(node): number for number, node in enumerate(self.nodes)}
        self.splits = [self._split(node, numbers) for node in self.nodes]
        rules = [rule for rules in self.rules.values() for rule in rules]
        rules += [rule for rule, node in zip(self.splits, self.nodes, strict=True) if node.children]
        joints: Any = self.tree and self.tree.grower.joints
        basis = joints.basis.feature_list() if joints else []
        self.inputs = Inputs(self.graph, core, {*(r.feature for r in rules), *basis}, self._names())
        self._warn_of_hashes(rules)
        self.point = self.inputs.point(joints) if basis else None
        self.matrix, self.columns = self.inputs.matrix()

    def _split(self, node: Node, numbers: dict[int, int]) -> Rule:
        """It gives the number of the next node. A leaf leads to itself."""
        if node.children is None:
            return Rule(-1, [], None, -1, -1, np.full(2, numbers[id(node)]))
        children = [*node.children, node.children[node.fallback]]
        return _rule(node.feature, node.split, np.array([numbers[id(c)] for c in children]))

    def _names(self) -> dict[int, dict[float, Any]]:
        names: dict[int, dict[float, Any]] = collections.defaultdict(dict)
        for state in filter(None, self.core.model.features.states):
            if state.summary.nominal:
                names[state.feature].update(state.summary.known_values())
                names[state.feature].update((state.partition and state.partition.members) or ())
        for node in self.nodes:
            if node.children and node.split.members:
                names[node.feature].update(node.split.members)
        return names

    def _warn_of_hashes(self, rules: list[Rule]) -> None:
        codes = self.inputs.codes
        features = {
            r.feature
            for r in rules
            if r.parts_by_key and r.parts_by_key.keys() - codes[r.feature].keys()
        }
        if features:
            names = ", ".join(repr(self.core.schema.names[f]) for f in sorted(features))
            warn_caller(
                f"some rare categories of {names} are known only by their hashes. The graph gives "
                "them the pooled evidence of all other values, so it can differ from the predictor",
                UserWarning,
            )

    def model(self) -> Any:
        g, core = self.graph, self.core
        # A zero for each row, which is the number of the root.
        place = g("Mul", g("Cast", g("IsNaN", g("Gather", self.matrix, [0], axis=1)), to=INT64), 0)
        if self.nodes and self.nodes[0].children:
            step = self._lookup(self.splits)
            for _ in range(self.nodes[-1].depth):
                place = step(place)
        place = g("Squeeze", place, [1])
        blend = g("Sum", *(self._level(*level, place) for level in self._levels()))
        if core.model.loss.holds_sums:
            [low], [high] = core.finished([-1e300]), core.finished([1e300])
            answer = g.clip(g("Add", g("Squeeze", blend, [1]), core.target.origin), low, high)
            return g.model(answer, "prediction", ["N"])
        weighted = g("Mul", blend, core.finished(np.ones(self.n_scores)))
        return g.model(self._normalised(weighted), "probabilities", ["N", self.n_scores])

    def _levels(self) -> list[tuple[list[Any], Any, Any]]:
        """For each place on a path: the models there, and each leaf's with its share."""
        if not self.nodes:
            return [([self.core.model], np.zeros(1, int), np.ones(1))]
        above: dict[int, list[Any]] = {id(self.nodes[0]): []}
        levels: list[tuple[dict[Any, int], Any, Any]] = []
        for number, node in enumerate(self.nodes):
            path = above[id(node)] + [node] * (node.model is not None)
            above |= {id(child): path for child in node.children or ()}
            shares = [] if node.children else self.tree.path.shares_along(path)
            for k, share in enumerate(shares):
                if k == len(levels):
                    levels.append(({}, np.zeros(len(self.nodes), int), np.zeros(len(self.nodes))))
                places, chosen, weights = levels[k]
                chosen[number] = places.setdefault(path[k].model, len(places))
                weights[number] = share
        return [(list(places), chosen, weights) for places, chosen, weights in levels]

    def _level(self, models: list[Any], chosen: Any, shares: Any, leaf: str) -> str:
        g, which = self.graph, self.graph("Gather", chosen, leaf)
        rules = [Rule(-1, [], None, -1, -1, np.zeros((2, self.n_scores)))]
        table = np.zeros((len(models), max(len(self.rules[id(m)]) for m in models) or 1), int)
        for row, model in zip(table, models, strict=True):
            own = self.rules[id(model)]
            row[: len(own)] = len(rules) + np.arange(len(own))
            rules += own
        votes = g.total(self._lookup(rules)(g("Gather", table, which)), 1)
        scores = g("Add", votes, g("Gather", [m.baseline(self.n_scores) for m in models], which))
        joints = [
            m.joint if m.joint is not None and m.joint.vote_weights() else None for m in models
        ]
        if any(joints):
            scores = g("Add", scores, JointVotes(g, joints, which, self.n_scores).on(self.point))
        return g("Mul", self._activated(scores), g.beside(g("Gather", shares, leaf)))

    def _activated(self, scores: str) -> str:
        g, loss = self.graph, self.core.model.loss
        if isinstance(loss, PoissonLoss):
            return g("Exp", g.clip(scores, -230.0, 100.0))
        if loss.holds_sums:
            return scores
        if isinstance(loss, AverageLoss):
            return self._normalised(g("Max", scores, 1e-15))
        return self._normalised(g("Exp", g("Sub", scores, g("ReduceMax", scores, axes=[1]))))

    def _normalised(self, values: str) -> str:
        return self.graph("Div", values, self.graph("ReduceSum", values, [1]))

    def _lookup(self, rules: list[Rule]) -> Any:
        """A function from a matrix of the rules' numbers to their results, by binary search."""
        points: list[Any] = []
        g, parts, heads, n_results = self.graph, [], [], 0
        for rule in rules:
            size, codes = len(rule.results), self.inputs.codes.get(rule.feature, {})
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


class JointVotes:
    """The votes of one level's joint models. A model that has none gets weights of 0."""

    def __init__(self, graph: Graph, joints: list[Any], which: str, n_scores: int) -> None:
        self.graph, self.which, self.n_scores = graph, which, n_scores
        self.tables: list[Any] = [{} if joint is None else joint.tables() for joint in joints]
        for table, joint in zip(self.tables, joints, strict=True):
            weights = [*(joint.vote_weights() if joint else ()), 0.0, 0.0]
            known = np.ones(len(table.get("intercepts", ())))
            table |= {"linear": weights[0] * known, "quadratic": weights[1] * known, "known": known}

    def of_rows(self, name: str) -> str:
        """Each row's own table, with classes along the last axis."""
        shape = next(table[name].shape[:-1] for table in self.tables if name in table)
        stack = np.zeros((len(self.tables), *shape, self.n_scores))
        for cells, table in zip(stack, self.tables, strict=True):
            if name in table:
                cells[..., : table[name].shape[-1]] = table[name]
        if name == "whitenings":
            stack = stack.reshape(len(stack), shape[0], -1)
        return (
            self.graph.constant(stack)
            if len(stack) == 1
            else self.graph("Gather", stack, self.which)
        )

    def on(self, point: Any) -> str:
        g, row = self.graph, self.graph.beside(point, 1)
        product = g("Squeeze", g("MatMul", row, self.of_rows("slopes")), [1])
        linear = g("Add", product, self.of_rows("intercepts"))
        if any("reach" in table for table in self.tables):
            reach = self.of_rows("reach")
            return g("Mul", g.clip(linear, g("Neg", reach), reach), self.of_rows("linear"))
        votes = g("Mul", self.bounded(linear), self.of_rows("linear"))
        if not any("whitenings" in table for table in self.tables):
            return votes
        size = next(len(table["offsets"]) for table in self.tables if "offsets" in table)
        whitened = g(
            "Reshape", g("MatMul", row, self.of_rows("whitenings")), [-1, size, self.n_scores]
        )
        whitened = g("Add", whitened, self.of_rows("offsets"))
        squares = g(
            "Add", g.total(g("Mul", whitened, whitened), 1), self.of_rows("log_determinants")
        )
        quadratic = g("Add", g("Mul", squares, -0.5), g("Mul", linear, self.of_rows("is_pooled")))
        return g("Add", votes, g("Mul", self.bounded(quadratic), self.of_rows("quadratic")))

    def bounded(self, evidence: str) -> str:
        g, gap = self.graph, max(table.get("largest_gap", 0.0) for table in self.tables)
        known = g("Where", g("Greater", self.of_rows("known"), 0.0), evidence, -1e300)
        return g("Max", g("Sub", known, g("ReduceMax", known, axes=[1])), -gap)
