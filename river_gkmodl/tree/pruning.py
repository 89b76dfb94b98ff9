"""Taking away what a tree can do without, to fit its memory cap."""

from __future__ import annotations

from river_gkmodl._model.memory.budget import FILL, share_memory
from river_gkmodl.tree.node import Node, bytes_below, twigs_of, walk
from river_gkmodl.tree.tree import Tree


def prune(tree: Tree, budget: float) -> None:
    """Undo the splits that saved the least loss per byte, until the tree has room to grow again.

    A branch that becomes a leaf goes on predicting and learning, and may split anew.
    """
    root = tree.root
    if root.children is not None and 2 * root.model.nbytes() > budget:
        share_memory(root.model, budget / 2)  # or an ID's summary could crowd out every split
        root.remeasure()
    size = bytes_below(root)
    while size > FILL * budget and (twigs := twigs_of(root)):
        for _, _, twig in sorted(twigs)[: len(twigs) // 3 + 1]:
            if size > FILL * budget:
                size -= sum(map(bytes_below, twig.children))
                tree.grower.merge_children(twig, root.model, tree.window)
                size += twig.remeasure()
    if size > budget:
        root.former = None
        plan_roots(root, budget)
        if bytes_below(root) > budget:
            root.set_alternate(None, 0.0)


def plan_roots(root: Node, budget: float) -> None:
    """Size the summaries of a lone root. Its alternate must fit too, or it could never win."""
    nodes = walk(root, True)
    for node in nodes:
        if node.depth == 0:
            share_memory(node.model, budget / len(nodes) - node.n_bytes + node.model.nbytes())
            node.remeasure()
