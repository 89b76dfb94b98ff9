import collections
import itertools
import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from streams import reloaded

from river_gkmodl.patterns import PatternSampler

MEASURES = ["frequency", "area", "squared_frequency", "squared_area", "discriminativity"]
LIMITS = [{}, {"min_length": 2}, {"max_length": 2}, {"min_length": 2, "max_length": 3}]
ITEMS = "abcdef"
N_DRAWS = 30_000
SIGNIFICANCE = 1e-4  # a hundred-odd fits are tested


def random_records(n, seed=0, weighted=False):
    rng = random.Random(seed)
    weights = [0.1, 1, 7.5] if weighted else [1]
    return [
        (frozenset(rng.sample(ITEMS, rng.randrange(7))), rng.choice("xxyz"), rng.choice(weights))
        for _ in range(n)
    ]


def filled(records, measure="frequency", **parameters):
    sampler = PatternSampler(measure, seed=0, **parameters)
    for items, label, w in records:
        sampler.update(items, label, w=w)
    return sampler


def true_measure(pattern, records, measure, item_weights=None, positive_class=None):
    support = sum(w for items, _, w in records if pattern <= items)
    weights = [(item_weights or {}).get(item, 1) for item in pattern]
    return {
        "frequency": support * math.prod(weights),
        "area": support * sum(weights),
        "squared_frequency": support**2,
        "squared_area": (support * len(pattern)) ** 2,
        "discriminativity": sum(
            pattern <= a and not pattern <= b and y != z and positive_class in (None, y)
            for (a, y, _), (b, z, _) in itertools.product(records, repeat=2)
        ),
    }[measure]


def enumerated(records, measure, min_length=0, max_length=6, **options):
    subsets = (itertools.combinations(ITEMS, n) for n in range(min_length, max_length + 1))
    patterns = map(frozenset, itertools.chain(*subsets))
    masses = {pattern: true_measure(pattern, records, measure, **options) for pattern in patterns}
    return {pattern: mass for pattern, mass in masses.items() if mass}


def p_value(draws, masses):
    counts = collections.Counter(draws)
    assert counts.keys() <= masses.keys()
    expected = np.array(list(masses.values())) * len(draws) / sum(masses.values())
    return stats.chisquare([counts[pattern] for pattern in masses], expected).pvalue


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("limits", LIMITS, ids=str)
@pytest.mark.parametrize("n_evicted", [0, 45])
def test_draws_follow_the_measure(measure, limits, n_evicted):
    records = random_records(12 + n_evicted)
    sampler = filled(records, measure, window_size=12, **limits)
    assert (
        p_value(sampler.sample(N_DRAWS), enumerated(records[-12:], measure, **limits))
        > SIGNIFICANCE
    )


@pytest.mark.parametrize("measure", MEASURES[:2])
@pytest.mark.parametrize("limits", LIMITS, ids=str)
@pytest.mark.parametrize("item_weights", [None, {"a": 3, "b": 0.4, "c": 0}], ids=str)
def test_weighted_draws_follow_the_measure(measure, limits, item_weights):
    records, options = random_records(40, weighted=True), {"item_weights": item_weights, **limits}
    sampler = filled(records, measure, window_size=12, **options)
    assert (
        p_value(sampler.sample(N_DRAWS), enumerated(records[-12:], measure, **options))
        > SIGNIFICANCE
    )


@pytest.mark.parametrize(
    ("measure", "options"),
    [*((m, {}) for m in MEASURES[2:]), ("discriminativity", {"positive_class": "y"})],
    ids=str,
)
@pytest.mark.parametrize("limits", LIMITS, ids=str)
@pytest.mark.parametrize("debt", [0.0, 1e18], ids=["rejection", "fallback"])
def test_both_ways_to_draw_pairs_follow_the_measure(measure, options, limits, debt):
    records = random_records(30, 1) + random_records(4, 2) * 2
    sampler = filled(records, measure, window_size=16, **options, **limits)
    sampler._saved_debt = debt
    draws = sampler.sample(N_DRAWS)
    assert (sampler._drawing.pairs is not None) == (debt > 0)
    assert p_value(draws, enumerated(records[-16:], measure, **options, **limits)) > SIGNIFICANCE


def test_rare_acceptance_takes_the_fallback_by_itself():
    records = [(frozenset("abc"), "x", 1)] * 1000 + [(frozenset("abc"), "y", 1)] * 1000
    sampler = filled([*records, (frozenset("abcd"), "x", 1)], "discriminativity")
    draws = sampler.sample(4000)
    assert sampler._drawing.pairs is not None
    subsets = itertools.chain(*(itertools.combinations("abc", n) for n in range(4)))
    assert p_value(draws, {frozenset([*subset, "d"]): 1 for subset in subsets}) > SIGNIFICANCE


def test_the_test_rejects_the_papers_area_step():
    rng, records = random.Random(0), random_records(12)
    lists = [sorted(items) for items, _, _ in records]

    def two_steps(odds_of_size):
        for items in rng.choices(lists, [len(r) * 2 ** len(r) for r in lists], k=N_DRAWS):
            sizes = range(1, len(items) + 1)
            [size] = rng.choices(sizes, [odds_of_size(len(items), s) for s in sizes])
            yield frozenset(rng.sample(items, size))

    masses = enumerated(records, "area")
    assert p_value(list(two_steps(math.comb)), masses) < 1e-9
    assert p_value(list(two_steps(lambda n, s: s * math.comb(n, s))), masses) > SIGNIFICANCE


@pytest.mark.parametrize("measure", MEASURES)
def test_records_of_5000_items_are_exact_and_leave_no_trace(measure):
    huge = [(range(5000), "x", 1), (range(10_000, 15_001), "y", 1)]
    sampler = filled(huge, measure, window_size=12)
    draws = sampler.sample(600)
    n_from_longer = sum(min(pattern) >= 10_000 for pattern in draws)
    assert stats.binomtest(n_from_longer, 600, 2 / 3).pvalue > SIGNIFICANCE
    assert np.mean([len(pattern) for pattern in draws]) == pytest.approx(2500, abs=6)
    records = random_records(12)
    for items, label, _ in records:
        sampler.update(items, label)
    assert p_value(sampler.sample(N_DRAWS), enumerated(records, measure)) > SIGNIFICANCE
    assert set(sampler._window.items) <= set(ITEMS)


records_and_labels = st.tuples(
    st.frozensets(st.sampled_from(ITEMS)), st.sampled_from("xy"), st.just(1)
)


@given(
    st.lists(records_and_labels, min_size=1, max_size=8),
    st.sampled_from(MEASURES),
    st.sampled_from(LIMITS),
)
def test_draws_have_mass_and_zero_mass_is_an_error(records, measure, limits):
    sampler = filled(records, measure, window_size=5, **limits)
    masses = enumerated(records[-5:], measure, **limits)
    if masses:
        twin, draws = reloaded(sampler), sampler.sample(30)
        assert draws == twin.sample(30)
        assert all(sampler.measures(pattern)[measure] == masses[pattern] for pattern in draws)
    else:
        with pytest.raises(ValueError, match="is zero"):
            sampler.sample(1)


def test_repeated_items_count_once_and_empty_records_are_fine():
    sampler = filled([(["a", "a"], None, 1), ([], None, 1)], window_size=None)
    assert p_value(sampler.sample(3000), {frozenset(): 2, frozenset("a"): 1}) > SIGNIFICANCE


def test_the_fisher_score_follows_its_definition():
    records = random_records(60)
    held = np.array([frozenset("ab") <= items for items, _, _ in records], float)
    classes = [held[[label == y for _, label, _ in records]] for y in "xyz"]
    between = sum(len(c) * (c.mean() - held.mean()) ** 2 for c in classes)
    within = sum(len(c) * c.var() for c in classes)
    sampler = filled(records)
    assert sampler.fisher_score({"a", "b"}) == pytest.approx(between / within)
    assert (sampler.support({"a", "b"}), sampler.fisher_score({"never"})) == (held.sum(), 0)


def test_selection_takes_frequent_patterns_that_cover_new_records():
    records = [("ab", "x", 1)] * 48 + [("c", "y", 1)] * 46 + [("cd", "x", 1)] * 4
    records += [("e", "y", 1)] * 2
    sampler = filled([(set(items), label, w) for items, label, w in records])
    candidates = [set(items) for items in ("ab", "a", "c", "d", "e")]
    assert sampler.select(candidates) == [{"a"}, {"c"}]
    assert sampler.select(candidates, min_frequency=0.02) == [{"a"}, {"c"}, {"e"}]
    assert sampler.select(candidates, min_frequency=0.02, min_coverage=0.03) == [{"a"}, {"c"}]
    table = sampler.pattern_table(candidates * 2, top=2)
    assert [(row["pattern"], row["draws"], row["support"]) for row in table] == [
        ("a", 2, 48),
        ("a & b", 2, 48),
    ]


def test_memory_is_flat_over_ever_new_items():
    sampler, sizes = PatternSampler("discriminativity", window_size=100), []
    for i in range(50_000):
        sampler.update([f"{i}:{k}" for k in range(i % 5)], i // 30)
        if i in (10_000, 49_990):
            sizes.append(sampler._raw_memory_usage)
    assert sizes[1] < 1.1 * sizes[0]


def test_bad_calls_name_their_cause():
    alike = [({"a"}, "x", 1), ({"a"}, "y", 1)] * 2000
    contrast = filled(alike[:1], "discriminativity")
    for call, message in [
        (PatternSampler().sample, "window is empty"),
        (contrast.sample, "only one class"),
        (filled(alike, "discriminativity").sample, "tells a class from the others"),
        (filled(alike, "discriminativity", positive_class="z").sample, "positive_class 'z'"),
        (lambda: contrast.update({"a"}), "label is missing"),
        (lambda: contrast.update("milk", "x"), "string 'milk'"),
        (lambda: contrast.update({"a": 1}, "x"), "Itemizer"),
        (lambda: contrast.update([["a"]], "x"), "hashable"),
        (lambda: contrast.update({"a"}, "x", w=2), "'frequency' or 'area'"),
        (lambda: filled([({"a"}, None, 1)]).fisher_score({"a"}), "label is missing"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
    assert len(contrast) == 1


def test_padding_is_no_item():
    padded, plain = PatternSampler(seed=0), PatternSampler(seed=0)
    for i in range(50):
        padded.update([i % 7, float("nan"), None, i % 3 + 10, float("nan")])
        plain.update([i % 7, i % 3 + 10])
    assert padded.sample(100) == plain.sample(100)


def test_long_records_that_leave_nothing_to_select_name_the_cure():
    sampler = PatternSampler("discriminativity", seed=0)
    for i in range(200):
        sampler.update([*range(100 * i, 100 * i + 40), -1 - i % 2], i % 2)
    with pytest.warns(UserWarning, match="max_length"):
        assert sampler.select(sampler.sample(200)) == []
