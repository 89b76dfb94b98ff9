import contextlib
import copy
import gzip
import math
import os
import pickle
import random
import subprocess
import sys
import warnings

import pytest
from saved_objects import FIXTURES, MAKERS, trained, use
from streams import fit, labelled, mixed, play, reloaded

import river_gkmodl as gk

OWN = [name for name in MAKERS if name != "host tree"]


def restored(cls, state):
    thing = cls.__new__(cls)
    thing.__setstate__(state)
    return thing


@pytest.mark.parametrize("name", MAKERS)
def test_saving_mid_stream_changes_nothing_later(name):
    plain, saved, rows = MAKERS[name](), MAKERS[name](), mixed(2600)
    for start, end in [(0, 1), (1, 30), (30, 700), (700, 1900), (1900, 2600)]:
        saved = copy.deepcopy(saved) if start == 30 else reloaded(saved)
        assert use(saved, rows[start:end]) == use(plain, rows[start:end])


def test_a_tree_resumes_while_it_regrows():
    plain = fit(gk.GKModlTreeClassifier(), labelled(lambda x: x["a"] > 0.5, 2000, noise=0.1))
    saved, rows = reloaded(plain), labelled(lambda x: x["b"] > 0.5, 600, seed=1)
    for start in range(0, 600, 10):
        saved = reloaded(saved)
        assert play(saved, rows[start : start + 10]) == play(plain, rows[start : start + 10])


def test_another_hash_seed_learns_and_resumes_alike():
    script = (
        "import pickle, sys; from saved_objects import *;"
        "saved = pickle.load(sys.stdin.buffer);"
        "things = [*saved, *map(trained, MAKERS)];"
        "pickle.dump([use(thing, mixed(200, 1)) for thing in things], sys.stdout.buffer)"
    )
    things = list(map(trained, MAKERS))
    data, expected = pickle.dumps(things), [use(thing, mixed(200, 1)) for thing in things]
    for seed in ("1", "2"):
        options = {"cwd": FIXTURES.parent, "env": os.environ | {"PYTHONHASHSEED": seed}}
        answers = subprocess.check_output([sys.executable, "-c", script], input=data, **options)
        assert pickle.loads(answers) == 2 * expected


@pytest.mark.parametrize("name", OWN)
def test_format_1_still_loads(name):
    saved, answers = pickle.loads(gzip.decompress((FIXTURES / "format_1.pickle.gz").read_bytes()))
    thing = pickle.loads(saved[name])
    [answer], [expected] = use(thing, mixed(1, 1)), answers[name]
    assert answer == (pytest.approx(expected) if isinstance(expected, (dict, tuple)) else expected)
    use(thing, mixed(300, 2))


@pytest.mark.parametrize("name", OWN)
def test_a_newer_or_foreign_state_is_refused(name):
    thing = trained(name, 50)
    with pytest.raises(ValueError, match="newer river_gkmodl.*upgrade"):
        restored(type(thing), thing.__getstate__() | {"version": 2})
    for state in ({}, [1], thing.__getstate__() | {"learned": {}}):
        with pytest.raises(ValueError, match="inconsistent"):
            restored(type(thing), state)


def slots(tree):
    """Every (container, key) of a nested state, with only the first few cells of a list."""
    for key in list(tree) if isinstance(tree, dict) else range(min(len(tree), 4)):
        yield tree, key
        if isinstance(tree[key], (dict, list)):
            yield from slots(tree[key])


def spoiled(value, rng):
    if isinstance(value, bytes) and value and rng.random() < 0.8:
        return rng.choice(
            [value[8:], value * 2, value[::-1], bytes(len(value)), b"\xff" * len(value)]
        )
    if isinstance(value, list) and rng.random() < 0.8:
        return rng.choice([value[1:], value * 2, value[::-1], []])
    if type(value) in (int, float) and rng.random() < 0.8:
        return rng.choice([value + 1, value - 1, -value, value * 0, value * 1000 + 999, math.nan])
    return rng.choice([None, "text", -1, 2**70, [], {}, True, False])


@pytest.mark.parametrize("name", OWN)
def test_a_spoiled_state_is_refused_or_harmless(name):
    rng, thing, rows, n_refused = random.Random(0), trained(name), mixed(150, 1), 0
    data = pickle.dumps(thing.__getstate__())
    for _ in range(int(os.environ.get("GKMODL_SPOILED_STATES", 100))):
        state = pickle.loads(data)
        container, key = rng.choice(list(slots(state["learned"])))
        container[key] = spoiled(container[key], rng)
        try:
            loaded = restored(type(thing), state)
        except ValueError as error:
            assert "inconsistent" in str(error)
            n_refused += 1
            continue
        # A valid state of another model may disagree with these rows, but must not crash.
        with contextlib.suppress(TypeError, ValueError), warnings.catch_warnings(action="ignore"):
            use(loaded, rows)
    assert n_refused > 30


class Labelled(gk.GKModlNaiveBayes):
    def __init__(self, title="untitled", half_life=None):
        super().__init__(half_life=half_life)
        self.title = title


def test_a_subclass_keeps_its_own_attributes():
    model = fit(Labelled("churn", 100), mixed(200))
    twin = reloaded(model)
    assert (type(twin), twin.title, twin.half_life) == (Labelled, "churn", 100)
    assert play(twin, mixed(50, 1)) == play(model, mixed(50, 1))
