"""The top itemsets and rules, against enumeration."""

import collections
import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from river_gkmodl.patterns import PatternFeatures, PatternSampler


def sampler_of(records, weights=None, **parameters):
    sampler = PatternSampler(**{"window_size": None, "seed": 0} | parameters)
    for record, w in zip(records, weights or itertools.repeat(1), strict=False):
        sampler.update(record, w=w)
    return sampler


def supports(records, weights):
    found = collections.Counter()
    for record, w in zip(records, weights, strict=True):
        for size in range(len(record) + 1):
            for items in itertools.combinations(record, size):
                found[frozenset(items)] += w
    return found


@given(
    st.lists(
        st.tuples(st.frozensets(st.integers(0, 7)), st.integers(1, 4)), min_size=1, max_size=40
    ),
    st.integers(1, 30),
    st.integers(1, 3),
    st.integers(1, 40),
)
def test_the_top_itemsets_are_those_of_enumeration(weighted, k, min_length, window_size):
    records, weights = zip(*weighted, strict=True)
    true = supports(records[-window_size:], weights[-window_size:])
    top = sampler_of(records, weights, window_size=window_size).top_patterns(k, min_length)
    best = sorted((n for items, n in true.items() if len(items) >= min_length), reverse=True)
    assert [row["support"] for row in top] == best[:k]
    assert len({row["items"] for row in top}) == len(top)
    for row in top:
        assert len(row["items"]) >= min_length and row["support"] == true[row["items"]]
        assert row["frequency"] == pytest.approx(row["support"] / true[frozenset()])


def planted(seed, n_records=3000):
    """Items 0 and 1 go together, and 2 with 3 brings 4."""
    rng, records = random.Random(seed), []
    for _ in range(n_records):
        record = {item for item in range(7) if rng.random() < 0.3}
        record |= {1} if 0 in record and rng.random() < 0.8 else set()
        records.append(frozenset(record | ({4} if {2, 3} <= record else set())))
    return records


@pytest.mark.parametrize("seed", range(3))
def test_rules_have_their_true_figures_and_no_strong_one_is_skipped(seed):
    records = planted(seed)
    weights = [1 + i % 3 for i in range(len(records))]
    true, rules = supports(records, weights), sampler_of(records, weights).rules(8, 0.6)
    figures = {
        (items - {item}, frozenset({item})): (
            n,
            n / true[items - {item}],
            n / true[items - {item}] * true[frozenset()] / true[frozenset({item})],
        )
        for items, n in true.items()
        for item in items
    }
    found = {(rule["antecedent"], rule["consequent"]): rule for rule in rules}
    for key, rule in found.items():
        assert (rule["support"], rule["confidence"], rule["lift"]) == pytest.approx(figures[key])
        assert rule["confidence"] >= 0.6 and rule["lift"] > 1
    shown = [rule["support"] for rule in rules]
    assert len(rules) == 8 and shown == sorted(shown, reverse=True)
    strong = {
        key for key, (n, c, lift) in figures.items() if n > shown[-1] and c >= 0.6 < lift - 0.9
    }
    assert strong and strong <= found.keys()


@pytest.mark.parametrize("w", [1, 1000])
def test_independent_items_give_no_rules_at_any_weight(w):
    rng = random.Random(0)
    records = [{item for item in range(20) if rng.random() < 0.7} for _ in range(2000)]
    assert sampler_of(records, [w] * 2000).rules() == []


def test_dense_records_of_a_hundred_items_are_answered():
    sampler = sampler_of([set(range(100))] * 500)
    assert [row["support"] for row in sampler.top_patterns(50)] == [500] * 50
    assert sampler.rules() == []


def test_an_empty_window_is_named():
    for ask in (PatternSampler.top_patterns, PatternSampler.rules):
        with pytest.raises(ValueError, match="empty"):
            ask(PatternSampler())


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [("top_patterns", "k", 0), ("top_patterns", "min_length", -1), ("rules", "min_confidence", 2)],
)
def test_a_bad_argument_is_named(method, name, value):
    with pytest.raises(ValueError, match=name):
        getattr(sampler_of([{"a", "b"}]), method)(**{name: value})


def test_a_pattern_table_gives_its_items():
    sampler = sampler_of([{"a", "b"}, {"a"}])
    assert [row["items"] for row in sampler.pattern_table([frozenset("ab")])] == [frozenset("ab")]


def test_pattern_features_forget_ever_new_keys_within_their_cap():
    features = PatternFeatures(window_size=100, max_size=1, seed=0)
    for i in range(2500):
        features.learn_one({f"{i}.{k}": 1 for k in range(8)} | {"group": "ab"[i % 2]}, i % 2)
    assert features._raw_memory_usage < 2**20
    assert (
        features.transform_one({"group": "a"}).keys()
        != features.transform_one({"group": "b"}).keys()
    )
