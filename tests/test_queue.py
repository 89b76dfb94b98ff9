"""The oracle is a tree that counts each row at once."""

import math
import pickle
import random
import struct
from unittest import mock

import pytest
from streams import fit, mixed, output, play, priced, reloaded

from river_gkmodl import GKModlTreeClassifier, GKModlTreeRegressor

TREES = [(GKModlTreeClassifier, mixed), (GKModlTreeRegressor, priced)]


def eventful(rows, seed):
    """With weights, a rare feature, a late one, a late class, a change, and some sparse rows."""
    rng = random.Random(seed)
    for i, (x, y) in enumerate(rows):
        if rng.random() < 0.03:
            x["rare"] = rng.random()
        if i > 1500:
            x["late"] = x["size"] + rng.random()
        if i > 2000 and x["count"] == 0:
            y = "other" if isinstance(y, str) else -y
        if rng.random() < 0.02:
            x = {"size": x["size"]}
        yield x, y, rng.choice([1, 1, 1, 0.3, 2.5])


def without_queues(cls, **parameters):
    with mock.patch("river_gkmodl._tree.growth.SMALLEST_CAP_FOR_QUEUES", math.inf):
        return cls(**parameters)


def n_queued(model):
    return len(model.__getstate__()["learned"].get("queue.labels", b"")) // 8


@pytest.mark.parametrize("stationary", [False, True])
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("cls", "stream"), TREES)
def test_queues_change_no_answer(cls, stream, seed, stationary):
    queued, direct = cls(stationary=stationary), without_queues(cls, stationary=stationary)
    for x, y, w in eventful(stream(4000, seed), seed):
        assert output(queued, x) == output(direct, x)
        queued.learn_one(x, y, w)
        direct.learn_one(x, y, w)
    assert n_queued(queued) > 0 and n_queued(direct) == 0


@pytest.mark.parametrize(("cls", "stream"), TREES)
def test_queues_change_no_answer_when_tags_are_forgotten(cls, stream):
    rows = stream(3000)
    for i, (x, _) in enumerate(rows[2000:2100]):
        x["tags"] = [f"tag {i} {k}" for k in range(60)]
    assert play(cls(), rows) == play(without_queues(cls), rows)


@pytest.mark.parametrize(("cls", "stream"), TREES)
def test_waiting_rows_are_saved_and_counted_in_the_size(cls, stream):
    model = fit(cls(), stream(3000))
    size, twin = model._core.__sizeof__(), reloaded(model)
    assert n_queued(twin) == n_queued(model) > 0
    assert model._core.__sizeof__() == twin._core.__sizeof__() == size
    assert play(twin, stream(1000, 1)) == play(model, stream(1000, 1))
    assert pickle.dumps(twin) == pickle.dumps(model)


@pytest.mark.parametrize(
    ("field", "value"),
    [("width", 1000), ("n_rows", 16), ("labels", 3), ("weights", -1), ("values", math.nan)],
)
def test_a_spoiled_queue_is_refused(field, value):
    state = fit(GKModlTreeClassifier(), mixed(1500)).__getstate__()
    learned = state["learned"]
    learned[f"queue.{field}"] = struct.pack("<d", value) + learned[f"queue.{field}"][8:]
    with pytest.raises(ValueError, match="inconsistent"):
        GKModlTreeClassifier.__new__(GKModlTreeClassifier).__setstate__(state)
