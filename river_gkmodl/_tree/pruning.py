"""Taking away what a tree can do without: for speed, and to fit its memory cap."""

from __future__ import annotations

import heapq

from river_gkmodl._memory.budget import FILL, share_memory
from river_gkmodl._tree.node import Node, walk

# A branch keeps its model only if it sees less than this share of the rows of the model above it.
# More keeps more models on a path, which takes time and gains little.
DISTINCT_SHARE = 0.15


def retire_parent(path: list[Node]) -> int:
    """After the last node of a path has split, drop its parent's model if it is much like the next
    one up. A row then meets a few models, however deep the tree. Returns the bytes freed.
    """
    if len(path) < 3 or path[-2].retired:
        return 0
    share = 1.0
    for i in range(len(path) - 2, 0, -1):
        siblings = sum(child.model.statistics.n_rows for child in path[i - 1].children)
        share *= path[i].model.statistics.n_rows / siblings if siblings else 1.0
        if not path[i - 1].retired:
            break
    before = path[-2].nbytes()
    if share > DISTINCT_SHARE:
        path[-2].retire()
    return before - path[-2].nbytes()


def shrink(root: Node, budget: float) -> None:
    """Undo the splits that saved the least loss per byte, until the tree has room to grow again.

    A branch that becomes a leaf goes on predicting and learning, and may split anew.
    """
    nodes = walk(root, True)
    size = sum(node.nbytes() for node in nodes)
    parents = {id(child): node for node in nodes for child in node.children or ()}
    order = {id(node): position for position, node in enumerate(nodes)}

    def entry(node: Node) -> tuple[float, int, Node]:
        return node.benefit / _bytes_below(node), order[id(node)], node

    twigs = [entry(node) for node in nodes if _is_twig(node)]
    heapq.heapify(twigs)
    while twigs and size > FILL * budget:
        twig = heapq.heappop(twigs)[-1]
        size -= _bytes_below(twig) + twig.nbytes()
        twig.collapse()
        size += twig.nbytes()
        parent = parents.get(id(twig))
        if parent is not None and _is_twig(parent):
            heapq.heappush(twigs, entry(parent))
    if size > budget and root.children is None:
        plan_roots(root, budget)
        if sum(node.nbytes() for node in walk(root, True)) > budget:
            root.alternate = None


def plan_roots(root: Node, budget: float) -> None:
    """Size the summaries of a lone root. Its alternate must fit too, or it could never win."""
    nodes = walk(root, True)
    for node in nodes:
        share_memory(node.model, budget / len(nodes) - node.nbytes() + node.model.nbytes())


def _is_twig(node: Node) -> bool:
    return node.children is not None and all(
        child.children is None and (child.alternate is None or child.alternate.children is None)
        for child in node.children
    )


def _bytes_below(twig: Node) -> int:
    return sum(node.nbytes() for child in twig.children for node in walk(child, True))
