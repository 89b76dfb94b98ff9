"""Branches of river's trees that route by a partition. Pickled trees name these classes."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from river.tree.nodes.branch import DTBranch
from river.tree.nodes.efdtc_nodes import BaseEFDTBranch
from river.tree.nodes.hatc_nodes import AdaBranchClassifier

from river_gkmodl._io.archive import Archive
from river_gkmodl._io.saved import Saved
from river_gkmodl._model.losses.targets import MAX_CLASSES
from river_gkmodl._modl.partitions import naming
from river_gkmodl._modl.partitions.partition import Partition, heaviest_part, transfer_partition
from river_gkmodl.hoeffding.observer import branch_of, descend


class Route(Saved):
    """A partition, with the branch that takes the values that have no part."""

    def __init__(self) -> None:
        self.partition: Any = None
        self.fallback = 0

    def follow(self, partition: Partition) -> Route:
        self.partition, self.fallback = partition, heaviest_part(partition)
        return self

    def names(self) -> list[str]:
        return naming.branch_names(self.partition, self.fallback)

    def __repr__(self) -> str:
        return " | ".join(self.names())

    def _transfer(self, archive: Archive) -> None:
        nominal = archive.flag("nominal", self.partition is not None and self.partition.nominal)
        self.follow(transfer_partition(archive, self.partition, nominal, MAX_CLASSES))


class PartitionBranch(DTBranch):
    """Unlike river's branches it never raises on a missing value, and never gains children."""

    def __init__(
        self, stats: Any, feature: Any, route: Route, depth: int, *children: Any, **attributes: Any
    ) -> None:
        super().__init__(stats, *children, **attributes)
        self.feature, self.route, self.depth = feature, route, depth
        cuts = route.partition.cuts()
        self.threshold = cuts[0] if len(cuts) == 1 else None

    def branch_no(self, x: Any) -> int:
        return branch_of(self.route.partition, x.get(self.feature), self.route.fallback)

    def walk(self, x: Any, until_leaf: bool = True) -> Iterator[Any]:
        path = descend(self, x)
        last = path.pop()
        return itertools.chain(path, last.walk(x, until_leaf))

    def traverse(self, x: Any, until_leaf: bool = True) -> Any:
        node = descend(self, x)[-1]
        return node.traverse(x, until_leaf) if hasattr(node, "children") else node

    def max_branches(self) -> int:
        return len(self.children)

    def most_common_path(self) -> tuple[int, Any]:
        return self.route.fallback, self.children[self.route.fallback]

    def repr_branch(self, index: int, shorten: bool = False) -> str:
        name = self.route.names()[index]
        return name if shorten else f"{self.feature}: {name}"

    @property
    def repr_split(self) -> str:
        return f"{self.feature}: {self.route!r}"


class AdaptivePartitionBranch(AdaBranchClassifier, PartitionBranch):
    pass


class EFDTPartitionBranch(BaseEFDTBranch, PartitionBranch):
    pass


def branch_like(stock_branch: type) -> type[PartitionBranch]:
    """The branch that does for a host what its own would."""
    if issubclass(stock_branch, AdaBranchClassifier):
        return AdaptivePartitionBranch
    return EFDTPartitionBranch if issubclass(stock_branch, BaseEFDTBranch) else PartitionBranch
