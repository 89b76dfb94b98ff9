import math
import random

import pytest
from feeds import prequential
from river import linear_model, optim
from streams import accuracy, fit, labelled, mixed

from river_gkmodl import GKModlNaiveBayes
from river_gkmodl.patterns import Interval, Itemizer, PatternFeatures


def parity(n, seed=0):
    rng = random.Random(seed)
    rows = [[rng.getrandbits(1) for _ in range(10)] for _ in range(n)]
    return [({f"b{i}": "ny"[b] for i, b in enumerate(r)}, sum(r[:3]) % 2 == 1) for r in rows]


def logistic():
    return linear_model.LogisticRegression(optim.SGD(0.3))


@pytest.mark.parametrize("learner", [logistic, GKModlNaiveBayes])
@pytest.mark.parametrize(
    "rows",
    [parity(3000), labelled(lambda x: (x["a"] > 0.5) != (x["b"] > 0.5), 3000, 4)],
    ids=["parity", "numeric xor"],
)
def test_an_additive_model_learns_interactions(learner, rows):
    assert accuracy(PatternFeatures(seed=0) | learner(), rows, last=1000) > 0.92
    assert accuracy(GKModlNaiveBayes(), rows, last=1000) < 0.6


def test_a_name_always_means_the_same_items():
    features, meanings = PatternFeatures(max_patterns=5, window_size=300, seed=0), {}
    for i, (x, y) in enumerate(mixed(4000)):
        features.learn_one(x | {"size": x["size"] + i / 1000}, y)
        assert len(features.patterns) <= 5
        for name, pattern in features.patterns.items():
            assert meanings.setdefault(name, pattern) == pattern
    assert len(meanings) > 5


@pytest.mark.parametrize("learner", [logistic, GKModlNaiveBayes])
def test_a_pipelines_memory_levels_off(learner):
    pipeline = PatternFeatures(window_size=300, seed=0) | learner()
    early = fit(pipeline, mixed(6000, classes=(False, True)))._raw_memory_usage
    assert fit(pipeline, mixed(14_000, 1, (False, True)))._raw_memory_usage < 1.15 * early


def test_names_keep_look_alike_values_apart():
    features = PatternFeatures(nominal_attributes=["a"], seed=0)
    values = [1, "1", "x & b=y", "x"]
    names = [next(iter(features.transform_one({"a": value}))) for value in values]
    assert names == ["a=1", "a='1'", "a='x & b=y'", "a=x"]


def test_equal_frequency_items_need_no_labels():
    itemizer = Itemizer(method="equal_frequency")
    rows = [x for x, _ in labelled(bool, 5000, 1)]
    for x in rows:
        itemizer.learn_one(x)
    intervals = sorted({interval for x in rows for _, interval in itemizer.items(x)})
    assert [high for _, high in intervals] == pytest.approx(
        [0.2, 0.4, 0.6, 0.8, math.inf], abs=0.04
    )


def test_a_pattern_keeps_its_meaning_when_the_cuts_move():
    itemizer = fit(Itemizer(half_life=200), labelled(lambda x: x["a"] > 0.3, 2000, 1))
    pattern = itemizer.items({"a": 0.5})
    fit(itemizer, labelled(lambda x: x["a"] > 0.7, 4000, 1))
    assert itemizer.items({"a": 0.5}) != pattern
    assert [itemizer.matches(pattern, {"a": a}) for a in (0.1, 0.9, None)] == [False, True, False]


def test_intervals_are_closed_on_the_right_and_hold_the_infinities():
    assert [value in Interval(0.0, 1.0) for value in (0, 1)] == [False, True]
    assert -math.inf in Interval(-math.inf, 0.0) and math.inf in Interval(0.0, math.inf)


def test_the_lines_of_tic_tac_toe_are_found_within_its_few_boards():
    lines = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]

    def wins(board, player):
        return any(all(board[cell] == player for cell in line) for line in lines)

    boards, ends = {"." * 9}, set()
    for player in "xoxoxoxox":
        boards = {b[:i] + player + b[i + 1 :] for b in boards for i in range(9) if b[i] == "."}
        ends |= {board for board in boards if wins(board, player) or "." not in board}
        boards -= ends
    assert len(ends) == 958
    rows, accuracies = [(dict(enumerate(board)), wins(board, "x")) for board in sorted(ends)], []
    for seed in range(6):
        model = PatternFeatures(seed=seed) | linear_model.LogisticRegression(optim.SGD(0.3))
        accuracies.append(prequential(model, random.Random(seed).sample(rows, 958))["accuracy %"])
    assert sum(accuracies) / 6 > 82
