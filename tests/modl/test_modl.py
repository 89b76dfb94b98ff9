import math

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from river_gkmodl import modl
from river_gkmodl._modl.partitions.search import (
    CAREFUL,
    POLISHED,
    QUICK,
    THOROUGH,
    from_array,
    search_groups,
    search_intervals,
)


def random_table(rng, most_bins):
    n_bins, n_classes = rng.integers(2, most_bins + 1), rng.integers(2, 5)
    shares = rng.dirichlet(np.full(n_classes, rng.choice([0.5, 2, 10])), rng.integers(1, 7))
    regimes = np.sort(rng.integers(len(shares), size=n_bins))
    sizes = rng.integers(1, rng.choice([4, 20, 200]), n_bins)
    return np.array([rng.multinomial(n, shares[r]) for n, r in zip(sizes, regimes, strict=True)])


@pytest.mark.parametrize(
    ("search", "table", "parts", "cost", "null_cost"),
    [
        (modl.discretize, [[5, 0], [0, 5]], [0, 1], math.log(3960), math.log(27720)),
        (modl.discretize, [[3, 1], [1, 3]], [0, 0], math.log(5040), math.log(5040)),
        (
            modl.discretize,
            [[6, 0, 0], [0, 5, 1], [0, 0, 6]],
            [0, 1, 2],
            19.92576882981,
            24.640936722232,
        ),
        (
            modl.group,
            [[8, 0], [7, 1], [1, 7], [0, 8]],
            [0, 0, 1, 1],
            math.log(2367488),
            25.09704116654,
        ),
    ],
)
def test_worked_values(search, table, parts, cost, null_cost):
    result = search(table)
    assert result.parts == parts
    assert (result.cost, result.null_cost) == pytest.approx((cost, null_cost), abs=1e-9)
    assert result.level == pytest.approx(1 - cost / null_cost)


@pytest.mark.parametrize("grouped", [False, True])
def test_each_effort_of_the_search_finds_the_optimum_at_its_stated_rate(grouped):
    rng = np.random.default_rng(0)
    tables = [random_table(rng, 8 if grouped else 60).astype(float) for _ in range(300)]
    optimum = oracles.best_group_cost if grouped else oracles.best_interval_cost
    best = np.array([optimum(table) for table in tables])
    # The tree's nodes, the naive Bayes, the discretizer and `modl`. The first two reach about 96%.
    for effort, least in [(QUICK, 0.9), (CAREFUL, 0.91), (POLISHED, 0.98), (THOROUGH, 0.98)]:
        costs = [
            search_groups(table, effort) if grouped else search_intervals(table, False, effort)
            for table in map(from_array, tables)
        ]
        gaps = np.array(costs) - best
        assert gaps.min() > -1e-7 and (gaps / best).mean() < 0.002
        assert (gaps < 1e-7).mean() >= least


def test_mdlp_follows_its_definition():
    rng = np.random.default_rng(0)
    for table in (random_table(rng, 30) for _ in range(200)):
        cuts = np.flatnonzero(np.diff(modl.mdlp(table).parts)) + 1
        assert cuts.tolist() == oracles.mdlp_cuts(table)


@pytest.mark.parametrize(("n_rows", "n_bins"), [(1000, 1000), (1000, 100), (50_000, 100)])
def test_noise_is_seldom_cut(n_rows, n_bins):
    rng = np.random.default_rng(0)
    tables = rng.multinomial(n_rows // n_bins, [0.5, 0.5], (300, n_bins))
    assert sum(modl.discretize(table).level > 0 for table in tables) <= 3


shapes = st.tuples(st.integers(1, 12), st.integers(1, 4))
counts = st.one_of(st.integers(0, 30), st.floats(0.01, 500))


@given(arrays(float, shapes, elements=counts).filter(lambda table: table.sum() >= 2))
def test_the_cost_is_that_of_the_parts_returned(table):
    for search, prior, size in [
        (modl.discretize, oracles.interval_prior, table.sum()),
        (modl.group, oracles.group_prior, len(table)),
    ]:
        result = search(table)
        parts = [table[np.equal(result.parts, p)].sum(axis=0) for p in range(len(result.counts))]
        assert np.array(result.counts) == pytest.approx(np.array(parts))
        expected = prior(size, len(parts)) + sum(map(oracles.part_cost, parts))
        assert result.cost == pytest.approx(expected, abs=1e-7)
        assert result.cost <= result.null_cost + 1e-9


def test_thousands_of_values_fall_into_their_true_groups():
    rng = np.random.default_rng(0)
    shares, truth = rng.dirichlet(np.full(20, 0.3), 6), rng.integers(6, size=5000)
    parts = modl.group([rng.multinomial(100, shares[group]) for group in truth]).parts
    assert len(set(parts)) == len(set(zip(parts, truth, strict=True))) == 6


@pytest.mark.parametrize("search", [modl.discretize, modl.group, modl.mdlp])
def test_light_tables_are_not_cut_and_bad_ones_are_refused(search):
    assert search([[0.5, 0], [0, 0.5]]).parts == search([[0, 0], [0, 0]]).parts == [0, 0]
    for table in ([], [1, 2], [[1, -1]], [[math.nan, 1]], [[1], [1, 2]], [["a"]]):
        with pytest.raises(ValueError, match="counts"):
            search(table)
