import contextlib
import copy
import functools
import gc
import gzip
import inspect
import math
import os
import pickle
import random
import re
import subprocess
import sys
import warnings

import deep_objects
import numpy as np
import pandas as pd
import pytest
from feeds import FEEDS
from grown_objects import GROWN, answers, drifting
from hypothesis import given, settings
from hypothesis import strategies as st
from river import compose
from saved_objects import FIXTURES, MAKERS, ask, teach, trained, use
from streams import fit, held_out_accuracy, labelled, mixed, output, play, reloaded

import river_gkmodl as gk
from river_gkmodl._io import saved as saved_module
from river_gkmodl._io.old_formats import migrations
from river_gkmodl._io.old_formats.migrations import FORMAT_VERSION
from river_gkmodl.tree.node import walk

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


@pytest.mark.parametrize("feed", FEEDS)
@pytest.mark.parametrize("name", MAKERS)
@settings(max_examples=3)
@given(moments=st.sets(st.integers(0, 899), min_size=1, max_size=4))
def test_an_object_saved_at_any_point_goes_on_as_the_original(name, feed, moments):
    def answers_when_saved_at(moments):
        thing, waiting, said = MAKERS[name](), [], []
        for i, (x, y) in enumerate(mixed(900)):
            thing = reloaded(thing) if i in moments else thing
            said.append(ask(thing, x))
            waiting.append((x, y, said[-1]))
            if feed == "prompt" or (feed == "late" and len(waiting) == 150):
                teach(thing, *waiting.pop(0))
            elif len(waiting) == 150:
                for row in sorted(waiting, key=lambda row: row[1]):
                    teach(thing, *row)
                waiting.clear()
        return said

    assert answers_when_saved_at(moments) == answers_when_saved_at(())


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


@functools.cache
def fixture(name):
    return pickle.loads(gzip.decompress((FIXTURES / f"{name}.pickle.gz").read_bytes()))


FORMATS = [int(path.name.split("_")[1]) for path in sorted(FIXTURES.glob("*_grown.*"))]


def had_experts(version, name):
    """Such a model's weights pass to the combiner, and it answers within a point on average."""
    return version == 5 and "boosting" in name and "predictor" not in name


@pytest.mark.parametrize(
    ("version", "name"), [(v, n) for v in FORMATS for n in fixture(f"format_{v}")[0]]
)
def test_every_format_still_loads(version, name):
    saved, first_answers = fixture(f"format_{version}")
    thing = pickle.loads(saved[name])
    [answer], [expected] = use(thing, mixed(1, 1)), first_answers[name]
    if "regressor" in name:
        answer, expected = (answer[0], *answer[1]), (expected[0], *expected[1])
    if had_experts(version, name):
        expected = pytest.approx(expected, abs=0.01)
    assert answer == (pytest.approx(expected) if isinstance(expected, (dict, tuple)) else expected)
    use(thing, mixed(300, 2))


GROWN_FIXTURES = [f"format_{version}_grown" for version in FORMATS]


@pytest.mark.parametrize(("file", "name"), [(f, n) for f in GROWN_FIXTURES for n in fixture(f)])
def test_grown_objects_of_every_format_answer_as_they_did_and_learn_on(file, name):
    data, expected = fixture(file)[name]
    thing = pickle.loads(data)
    made = answers(thing, name)
    if had_experts(int(file.split("_")[1]), name):
        assert (pd.DataFrame(made) - pd.DataFrame(expected)).abs().mean().max() < 0.01
    else:
        assert name in GROWN and made == [pytest.approx(e, abs=1e-9) for e in expected]
    twin = reloaded(thing)
    assert use(thing, drifting(400)) == use(twin, drifting(400))


@pytest.mark.parametrize("version", FORMATS[1:])
@pytest.mark.parametrize("name", deep_objects.DEEP)
def test_deep_regressors_answer_as_they_did_and_learn_on(version, name):
    data, expected = fixture(f"format_{version}_deep")[name]
    model, rows = pickle.loads(data), deep_objects.priced(400, name)
    assert np.abs(np.array(deep_objects.answers(model, name)) - expected).max() < 1e-9
    twin = reloaded(model)
    assert play(model, rows) == play(twin, rows)


def test_every_format_has_fixtures():
    assert list(range(1, FORMAT_VERSION + 1)) == FORMATS


def test_the_deep_regressor_is_in_a_race():
    model = pickle.loads(fixture("format_2_deep")["regressor"][0])
    assert model.height > 10 and any(node.alternate for node in walk(model._core.tree.root))


def test_a_direction_of_format_2_reads_as_a_sum_and_freezes():
    model = pickle.loads(fixture("format_2_grown")["tree"][0])
    label = next(name for name in model.to_dataframe()["feature"].dropna() if "·" in name)
    assert "·size" in label and label in model.draw().source
    predictor = reloaded(model.freeze(recent=True))
    for x, _ in drifting(100):
        assert predictor.predict_proba_one(x) == pytest.approx(model.predict_proba_one(x))


def test_the_grown_tree_of_format_1_has_every_kind_of_node():
    nodes = walk(pickle.loads(fixture("format_1_grown")["tree"][0])._core.tree.root, True)
    assert any(node.alternate for node in nodes) and any(node.model is None for node in nodes)
    assert {node.split.nominal for node in nodes if node.children} == {False, True}


@pytest.mark.parametrize("name", MAKERS)
def test_a_pickle_names_public_modules_only(name):
    modules = set(re.findall(rb"river_gkmodl[\w.]*", pickle.dumps(trained(name), protocol=2)))
    assert modules and not [module for module in modules if b"._" in module]


def test_a_parameter_that_a_state_lacks_takes_its_default():
    model = fit(gk.GKModlNaiveBayes(), mixed(200))
    state = model.__getstate__()
    twin = restored(gk.GKModlNaiveBayes, state | {"parameters": {}})
    assert twin.learn_weights and play(twin, mixed(50, 1)) == play(model, mixed(50, 1))


def test_versions_migrate_step_by_step(monkeypatch):
    def add_a_value(class_name, parameters, learned):
        summary = restored(gk.GKSummary, latest | {"learned": learned})
        summary.update(99.0)
        return summary.__getstate__()["learned"]

    data = fixture("format_1")[0]["summary"]
    before = pickle.loads(data)
    latest = before.__getstate__() | {"version": FORMAT_VERSION + 1}
    monkeypatch.setitem(migrations.STEPS, FORMAT_VERSION, add_a_value)
    for module in migrations, saved_module:
        monkeypatch.setattr(module, "FORMAT_VERSION", FORMAT_VERSION + 1)
    after = pickle.loads(data)
    assert (after.total_weight, after.quantile(1)) == (before.total_weight + 1, 99)


@pytest.mark.parametrize("name", ["naive Bayes", "PET", "tree"])
def test_a_state_keeps_its_meaning_when_a_constant_changes(name, monkeypatch):
    model, rows = trained(name), mixed(20, 1)
    data = pickle.dumps(model)
    monkeypatch.setattr("river_gkmodl._model.losses.loss.SMOOTHING_ROWS", 50.0)
    monkeypatch.setattr("river_gkmodl._model.losses.statistics.PRIOR_ROWS", 9.0)
    assert output(trained(name), rows[0][0]) != output(model, rows[0][0])
    assert [output(pickle.loads(data), x) for x, _ in rows] == [output(model, x) for x, _ in rows]


@pytest.mark.parametrize("name", OWN)
def test_a_clone_with_attributes_is_an_independent_copy(name):
    thing, rows = trained(name, 200), mixed(100, 1)
    assert use(thing.clone(include_attributes=True), rows) == use(thing, rows)


def test_a_clone_with_attributes_takes_new_parameters():
    model = fit(gk.GKModlNaiveBayes(learn_weights=False), [({"a": 1.0}, "old")] * 1000)
    fading = model.clone({"half_life": 20}, include_attributes=True)
    assert fading.predict_proba_one({}) == model.predict_proba_one({})
    assert fit(fading, [({"a": 1.0}, "new")] * 300).predict_one({}) == "new"


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("regressor", "loss", "poisson"),
        ("tree", "binary_split", False),
        ("boosting", "seed", 1),
        ("PET", "learn_weights", False),
        ("naive Bayes", "nominal_attributes", ["size"]),
        ("naive Bayes", "monotonic", {"size": 1}),
        ("discretizer", "method", "mdlp"),
        ("summary", "max_tuples", 3),
        ("policy", "seed", 1),
        ("pattern features", "method", "equal_frequency"),
    ],
)
def test_a_parameter_that_learning_depends_on_cannot_change(name, parameter, value):
    with pytest.raises(ValueError, match=f"cannot change {parameter} from"):
        trained(name).clone({parameter: value}, include_attributes=True)
    blank = MAKERS[name]().clone({parameter: value}, include_attributes=True)
    assert getattr(blank, parameter) == value


def with_old_keys(name):
    """A model that hashed midnights and intervals as version 0.2 did, its rows and answers."""
    data, rows, expected = fixture("format_3_old_keys")[name]
    return data, [(x | {"band": pd.Interval(*x["band"])}, y) for x, y in rows], expected


@pytest.mark.parametrize("name", ["naive Bayes", "tree", "sketched tree", "pattern features"])
def test_categories_under_the_keys_of_formats_1_and_2_are_found_again(name):
    data, rows, expected = with_old_keys(name)
    model = pickle.loads(data)
    assert [output(model, x) for x, _ in rows] == expected


def test_a_model_with_the_keys_of_formats_1_and_2_merges_with_a_new_one():
    data, rows, _ = with_old_keys("naive Bayes")
    old = pickle.loads(data)
    for merged in (reloaded(old).merge(fit(old.clone(), rows)), fit(old.clone(), rows).merge(old)):
        assert {row["feature"]: row["size"] for row in merged.feature_table()} == {
            "day": 6,
            "band": 3,
        }
        assert held_out_accuracy(merged, rows) == held_out_accuracy(old, rows) > 0.8


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("naive Bayes", "half_life", 20),
        ("tree", "max_depth", 0),
        ("discretizer", "output", "index"),
        ("policy", "learn_weights", False),
        ("summary", "max_tuples", 3),
        ("sampler", "measure", "area"),
        ("itemizer", "method", "equal_frequency"),
        ("pattern features", "window_size", 10),
        ("sketched tree", "nominal_attributes", ["count"]),
    ],
)
def test_an_assigned_parameter_warns_and_never_takes_effect(name, parameter, value):
    thing, untouched, rows = trained(name, 100), trained(name, 100), mixed(300, 1)
    with pytest.warns(UserWarning, match=f"assigning {parameter} has no effect.*clone"):
        setattr(thing, parameter, value)
    twin = reloaded(thing)
    assert getattr(twin, parameter) == getattr(thing.clone(), parameter) == value
    assert use(twin, rows) == use(thing, rows) == use(untouched, rows)


def test_rivers_own_parameters_can_be_assigned():
    model = trained("sketched tree", 20)
    model.mutate({"grace_period": 10_000})
    assert fit(reloaded(model), mixed(1000)).n_leaves == 1 < trained("sketched tree", 1000).n_leaves


@pytest.mark.parametrize("name", OWN)
def test_a_newer_or_foreign_state_is_refused(name):
    thing = trained(name, 50)
    with pytest.raises(ValueError, match="newer river_gkmodl.*upgrade"):
        restored(type(thing), thing.__getstate__() | {"version": FORMAT_VERSION + 1})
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
    if isinstance(value, bytes) and value and len(value) % 8 == 0 and rng.random() < 0.6:
        cells = np.frombuffer(value, "<f8").copy()
        place = rng.randrange(len(cells))
        cells[place] = rng.choice([-1, 0, 1, 2, 1e9, math.nan, cells[place] + 1, cells[place] - 1])
        return cells.tobytes()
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


def states_of(name):
    """New, asked, young, grown and loaded, and the same of its predictors."""
    rows = mixed(40, 5)
    new, asked = MAKERS[name](), MAKERS[name]()
    ask(asked, rows[0][0])
    for thing in (new, asked, trained(name, 1), trained(name, 40), reloaded(trained(name, 300))):
        yield thing
        for recent in (False, True) if hasattr(thing, "freeze") else ():
            yield (predictor := thing.freeze(recent))
            predictor.predict_one(rows[0][0])
            yield predictor
            predictor.explain_one(rows[0][0])
            yield compose.Discard("unknown") | predictor


def parts_of(thing):
    """All the package's objects that the collector or an attribute leads to."""
    found, waiting = {}, [thing]
    while waiting:
        part = waiting.pop()
        is_own = type(part).__module__.startswith("river_gkmodl")
        if id(part) not in found and (is_own or part is thing or type(part) in (list, dict, tuple)):
            found[id(part)] = part
            waiting += gc.get_referents(part)
            fields = inspect.getmembers(type(part), inspect.isgetsetdescriptor) if is_own else ()
            waiting += [getattr(part, field, None) for field, _ in fields]
    return found.values()


@pytest.mark.parametrize("name", MAKERS)
def test_every_state_is_measured_copied_and_pickled(name):
    for thing in states_of(name):
        assert all(sys.getsizeof(part) > 0 for part in parts_of(thing))
        assert getattr(thing, "_raw_memory_usage", 1) > 0
        for twin in (copy.copy(thing), copy.deepcopy(thing), reloaded(thing)):
            assert type(twin) is type(thing) and repr(twin) == repr(thing)
