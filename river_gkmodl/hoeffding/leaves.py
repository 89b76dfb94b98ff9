"""river's leaves, for a tree that takes absence as evidence. Pickled trees name these classes."""

from __future__ import annotations

from typing import Any

from river.tree import HoeffdingTreeClassifier
from river.tree.nodes.htc_nodes import LeafMajorityClass, LeafNaiveBayes, LeafNaiveBayesAdaptive
from river.tree.utils import BranchFactory


class MajorityLeaf(LeafMajorityClass):
    """`population` counts the rows that the observers could have seen."""

    def __init__(self, stats: Any, depth: int, splitter: Any, nominal_splitter: Any) -> None:
        super().__init__(stats, depth, splitter)
        self.nominal_splitter = nominal_splitter
        self.population: dict[Any, float] = {}

    def new_nominal_splitter(self) -> Any:  # type: ignore[override]
        return self.nominal_splitter.clone()

    def deactivate(self) -> None:
        super().deactivate()
        self.population = {}

    def update_splitters(self, x: Any, y: Any, w: float, nominal_attributes: Any) -> None:
        self.population[y] = self.population.get(y, 0.0) + w
        super().update_splitters(x, y, w, nominal_attributes)

    def best_split_suggestions(
        self, criterion: Any, tree: HoeffdingTreeClassifier
    ) -> list[BranchFactory]:
        """No suggestion at all makes the tree wait, where a null one would freeze the leaf."""
        for splitter in (self.splitters or {}).values():
            if hasattr(splitter, "_population"):
                splitter._population = self.population
        suggestions = super().best_split_suggestions(criterion, tree)
        best = sorted(suggestions)[-1] if suggestions else BranchFactory()
        return [] if best.feature is None or getattr(best, "blind", False) else suggestions

    def __repr__(self) -> str:
        total = self.total_weight
        ranking = sorted(self.stats, key=lambda y: -self.stats[y])
        shares = "".join(f"\n\tP({y}) = {self.stats[y] / total:.2g}" for y in ranking)
        return f"Class {ranking[0]}:{shares}" if ranking else ""


class NaiveBayesLeaf(MajorityLeaf, LeafNaiveBayes):
    pass


class AdaptiveLeaf(MajorityLeaf, LeafNaiveBayesAdaptive):
    pass


LEAVES = {"mc": MajorityLeaf, "nb": NaiveBayesLeaf, "nba": AdaptiveLeaf}
