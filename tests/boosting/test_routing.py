"""Blocks of rows in any tree, beside a plain descent of each row."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import boosted_scores

from river_gkmodl._data.schema import Schema
from river_gkmodl._io.archive import Archive
from river_gkmodl._model.losses.targets import Numbers
from river_gkmodl.boosting.booster import Booster
from river_gkmodl.boosting.settings import Settings
from river_gkmodl.boosting.trees.ensemble import SPLIT_NODE
from river_gkmodl.tree.regressor import LOSSES

N_COLUMNS = 5


def random_nodes(rng, n_splits):
    """Cuts, sets, all bins and none, on one column or two."""
    nodes, depths, leaves = np.zeros(2 * n_splits + 1, SPLIT_NODE), {0: 0}, [0]
    nodes["left"] = np.arange(len(nodes))
    for left in range(1, len(nodes), 2):
        node = leaves.pop(rng.integers(len(leaves)))
        cut = (2**64 - 1) >> int(rng.integers(64)) ^ (2**64 - 1) | int(rng.integers(2))
        bins = [cut, cut, int(rng.integers(2**64, dtype="u8")), 2**64 - 1, 0][rng.integers(5)]
        first, second = rng.integers(N_COLUMNS, size=2)
        nodes[node] = bins, first, second, left, rng.integers(8), 255 * rng.integers(2)
        depths[left] = depths[left + 1] = depths[node] + 1
        leaves += [left, left + 1] * (depths[left] < 14)
    return nodes


def booster_with(nodes, shares, codes):
    loss = LOSSES["squared_error"]()
    booster = Booster(Schema(None, None), Numbers(False), loss, Settings(), 0.0, 5e7, 0)
    archive, n_nodes = Archive(), len(nodes)
    archive.integer("ensemble.n_trees", 1)
    archive.integer("flat.n_nodes", n_nodes)
    archive.integer("flat.n_outputs", 1)
    archive.number("flat.weight", 1.0)
    archive.table("flat.forks", nodes, SPLIT_NODE, n_nodes)
    archive.table("flat.values", np.arange(n_nodes), "f4", n_nodes)
    archive.table("flat.shares", shares, "f4", n_nodes)
    booster.ensemble.transfer(Archive(archive.finish()), N_COLUMNS, 1, False)
    blank = np.zeros((len(codes), 1))
    tables = dict.fromkeys(["ids", "targets", "weights", "clocks", "folds", "scores"], blank)
    booster.store.load(tables | {"codes": codes}, 3, 0)
    return booster


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.integers(0, 10**6),
    st.sampled_from([0, 1, 7, 100, 600]),
    st.sampled_from([1, 31, 33, 500, 4100]),
)
def test_each_row_of_a_block_reaches_its_own_leaf(seed, n_splits, n_rows):
    rng = np.random.default_rng(seed)
    nodes, codes = random_nodes(rng, n_splits), rng.integers(256, size=(n_rows, N_COLUMNS))
    booster = booster_with(nodes, rng.random(len(nodes)), codes)
    booster.trainer.rescore_stretch(0, n_rows)
    wanted = boosted_scores(booster.ensemble.trees, codes, 1)
    assert booster.store.table("scores").tolist() == wanted.tolist()


@pytest.mark.parametrize(
    ("field", "node", "value"),
    [("left", 0, 3), ("left", 0, 6), ("left", 6, 1), ("first", 0, 5), ("rightward", 6, 1)],
)
def test_nodes_that_form_no_tree_are_refused(field, node, value):
    nodes = np.zeros(7, SPLIT_NODE)
    nodes["left"] = 1, 3, 5, 3, 4, 5, 6
    booster_with(nodes, np.zeros(7), np.zeros((1, N_COLUMNS)))
    nodes[field][node] = value
    with pytest.raises(ValueError, match="garbled"):
        booster_with(nodes, np.zeros(7), np.zeros((1, N_COLUMNS)))
