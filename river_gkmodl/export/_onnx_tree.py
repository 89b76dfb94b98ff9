"""A tree, or a lone additive model, as part of an ONNX graph."""

from __future__ import annotations

from typing import Any

import numpy as np

from river_gkmodl._estimator.core import Core
from river_gkmodl._model.losses.loss import Loss
from river_gkmodl.export._onnx_graph import Graph
from river_gkmodl.export._onnx_lookup import Lookups, Rule, rule_of, rules_of
from river_gkmodl.tree.node import Node, walk


class TreeGraph:
    """It finds each row's `leaf`, then scores the models above. `paths` has each leaf's number,
    the nodes with a model on its way, and their shares.
    """

    def __init__(self, core: Core) -> None:
        self.core, self.n_scores, self.leaf = core, core.target.n_scores, ""
        tree: Any = getattr(core, "tree", None)
        self.nodes = walk(tree.root) if tree else []
        models = [node.model for node in self.nodes if node.model is not None] or [core.model]
        self.rules = {id(model): rules_of(model, self.n_scores) for model in models}
        numbers = {id(node): number for number, node in enumerate(self.nodes)}
        self.splits = [self._split(node, numbers) for node in self.nodes]
        self.paths: list[tuple[int, list[Node], list[float]]] = []
        above: dict[int, list[Node]] = {}
        for number, node in enumerate(self.nodes):
            path = above.get(id(node), []) + [node] * (node.model is not None)
            above |= {id(child): path for child in node.children or ()}
            if not node.children:
                self.paths.append((number, path, tree.path.shares_along(path)))

    def all_rules(self) -> list[Rule]:
        return [*(rule for rules in self.rules.values() for rule in rules), *self.splits]

    def prediction(self, lookups: Lookups, point: Any) -> str:
        g, place = lookups.graph, lookups.zeros
        if self.nodes and self.nodes[0].children:
            step = lookups.of(self.splits)
            for _ in range(self.nodes[-1].depth):
                place = step(place)
        self.leaf = g("Squeeze", place, [1])
        return g("Sum", *(self._level(lookups, point, *level) for level in self._levels()))

    def _split(self, node: Node, numbers: dict[int, int]) -> Rule:
        """It gives the number of the next node. A leaf leads to itself."""
        if node.children is None:
            return Rule(-1, [], None, -1, -1, np.full(2, numbers[id(node)]))
        children = [*node.children, node.children[node.fallback]]
        return rule_of(node.feature, node.split, np.array([numbers[id(c)] for c in children]))

    def _levels(self) -> list[tuple[list[Any], Any, Any]]:
        """For each place on a path: the models there, and each leaf's with its share."""
        if not self.nodes:
            return [([self.core.model], np.zeros(1, int), np.ones(1))]
        levels: list[tuple[dict[Any, int], Any, Any]] = []
        for number, path, shares in self.paths:
            for k, share in enumerate(shares):
                if k == len(levels):
                    levels.append(({}, np.zeros(len(self.nodes), int), np.zeros(len(self.nodes))))
                places, chosen, weights = levels[k]
                chosen[number] = places.setdefault(path[k].model, len(places))
                weights[number] = share
        return [(list(places), chosen, weights) for places, chosen, weights in levels]

    def _level(
        self, lookups: Lookups, point: Any, models: list[Any], chosen: Any, shares: Any
    ) -> str:
        g, which = lookups.graph, lookups.graph("Gather", chosen, self.leaf)
        rules = [Rule(-1, [], None, -1, -1, np.zeros((2, self.n_scores)))]
        table = np.zeros((len(models), max(len(self.rules[id(m)]) for m in models) or 1), int)
        for row, model in zip(table, models, strict=True):
            own = self.rules[id(model)]
            row[: len(own)] = len(rules) + np.arange(len(own))
            rules += own
        votes = g.total(lookups.of(rules)(g("Gather", table, which)), 1)
        scores = g("Add", votes, g("Gather", [m.baseline(self.n_scores) for m in models], which))
        joints = [
            m.joint if m.joint is not None and m.joint.vote_weights() else None for m in models
        ]
        if any(joints):
            scores = g("Add", scores, JointVotes(g, joints, which, self.n_scores).on(point))
        return g(
            "Mul",
            activated(g, self.core.model.loss, scores),
            g.beside(g("Gather", shares, self.leaf)),
        )


def activated(g: Graph, loss: Loss, scores: str) -> str:
    if loss.link_name == "log":
        return g("Exp", g.clip(scores, -230.0, 100.0))
    if loss.link_name == "identity":
        return scores
    if loss.link_name == "share":
        return g.normalised(g("Max", scores, 1e-15))
    return g.normalised(g("Exp", g("Sub", scores, g("ReduceMax", scores, axes=[1]))))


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
