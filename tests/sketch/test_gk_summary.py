import collections
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from streams import reloaded

from river_gkmodl import GKSummary


def outside_in(n):
    i = np.arange(n)
    return np.where(i % 2, n - i // 2, i // 2)


ORDERS = {
    "random": lambda n: np.random.default_rng(0).normal(size=n),
    "sorted": lambda n: np.arange(n),
    "reversed": lambda n: np.arange(n)[::-1],
    "outside-in": outside_in,
    "inside-out": lambda n: outside_in(n)[::-1],
    "sawtooth": lambda n: np.arange(n) % 1000 + np.arange(n) / n,
    "tied": lambda n: np.maximum(np.random.default_rng(0).normal(size=n), 0.5),
}


def summarise(values, weights=None, **parameters):
    summary = GKSummary(**parameters)
    weights = np.ones(len(values)) if weights is None else weights
    for i, (value, w) in enumerate(
        zip(values.astype(float).tolist(), weights.tolist(), strict=True)
    ):
        summary.update(value, w, label=i % 3)
    return summary


def merged(values, weights, n_shards, **parameters):
    pieces = zip(np.array_split(values, n_shards), np.array_split(weights, n_shards), strict=True)
    first, *others = (summarise(*piece, **parameters) for piece in pieces)
    for other in others:
        first.merge(other)
    return first


def check_against_sorting(summary, values, weights):
    order = np.argsort(values)
    ordered, running = values[order], np.concatenate([[0], np.cumsum(weights[order])])
    allowed = (summary.error + 1e-9) * running[-1]
    for value in [*ordered[:: len(ordered) // 300 + 1], *(value for value, _ in summary.table())]:
        for probe in (np.nextafter(float(value), -np.inf), value):
            true_rank = running[np.searchsorted(ordered, probe, "right")]
            assert abs(summary.rank(probe) - true_rank) <= allowed
    for q in np.linspace(0, 1, 41):
        value = summary.quantile(q)
        low, high = (running[np.searchsorted(ordered, value, side)] for side in ("left", "right"))
        assert low < high and low - allowed <= q * running[-1] <= high + allowed
    assert (summary.quantile(0), summary.quantile(1)) == (ordered[0], ordered[-1])
    assert sum(summary.class_weights.values()) == pytest.approx(running[-1])


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_shards", [1, 5])
@pytest.mark.parametrize("parameters", [{"max_tuples": 30}, {"epsilon": 0.02}], ids=str)
def test_the_error_is_true_and_within_its_bound(order, weighted, n_shards, parameters):
    values = ORDERS[order](6000)
    weights = np.random.default_rng(1).lognormal(0, 2, 6000) if weighted else np.ones(6000)
    summary = merged(values, weights, n_shards, **parameters)
    check_against_sorting(summary, values, weights)
    assert summary.error <= parameters.get("epsilon", 1)
    assert len(summary) <= parameters.get("max_tuples", 600)
    expected = {label: weights[label::3].sum() for label in range(3)}
    assert summary.class_weights == pytest.approx(expected)


@pytest.mark.parametrize("order", ORDERS)
def test_a_hundred_tuples_hold_a_million_values(order):
    values, weights = ORDERS[order](1_000_000), np.ones(1_000_000)
    assert summarise(values).error <= 0.03
    summary = merged(values, weights, 8)
    assert summary.error <= 0.06
    check_against_sorting(summary, values, weights)


entries = st.tuples(
    st.one_of(st.integers(-5, 5), st.floats(-1e6, 1e6)), st.floats(0.01, 100), st.integers(0, 4)
)


@given(st.lists(st.lists(entries, min_size=1, max_size=80), min_size=1, max_size=3), st.data())
def test_any_merge_of_any_input_keeps_the_promises(shards, data):
    sizes = st.integers(2, 12).map(lambda size: {"max_tuples": size})
    parameters = data.draw(sizes | st.floats(0.01, 0.5).map(lambda e: {"epsilon": e}))
    whole, expected = GKSummary(**parameters), collections.Counter()
    for shard in shards:
        summary = GKSummary(**parameters)
        for value, w, label in shard:
            summary.update(value, w, label=label)
            expected[label] += w
        whole.merge(summary)
    values, weights, _ = np.array([entry for shard in shards for entry in shard]).T
    check_against_sorting(whole, values, weights)
    assert whole.class_weights == pytest.approx(expected)
    assert whole.error <= parameters.get("epsilon", 1)
    assert len(whole) <= parameters.get("max_tuples", len(values))
    assert reloaded(whole).table() == whole.table()


def test_few_distinct_values_are_exact():
    summary = summarise(np.arange(5000) % 7)
    assert (summary.error, len(summary), summary.rank(2)) == (0, 7, 715 + 715 + 714)


def test_numbers_of_any_type_count_and_missing_ones_do_not():
    summary = GKSummary()
    for value in (1, Decimal(2), Fraction(3), np.float32(4), math.inf, -(10**400), None, math.nan):
        summary.update(value)
    summary.update(99, 0)
    assert [value for value, _ in summary.table()] == [-math.inf, 1, 2, 3, 4, math.inf]


def test_merging_with_itself_doubles_the_weight():
    values = ORDERS["random"](1000)
    summary = summarise(values)
    check_against_sorting(summary.merge(summary), values, np.full(1000, 2.0))


def test_bad_calls_name_their_cause_and_change_nothing():
    summary = GKSummary()
    with pytest.raises(ValueError, match="empty"):
        summary.quantile(0.5)
    summary.update(1.0)
    for call, message in [
        (lambda: summary.update("2"), "x must be a number"),
        (lambda: summary.update(2, -1), "weight"),
        (lambda: summary.update(2, label=[]), "hashable"),
        (lambda: summary.quantile(1.5), "q must"),
        (lambda: summary.rank(math.nan), "value must"),
        (lambda: summary.merge(GKSummary(epsilon=0.1)), "epsilon"),
        (lambda: GKSummary(max_tuples=10, epsilon=0.1), "not both"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
    assert summary.table() == [(1.0, {None: 1.0})]
