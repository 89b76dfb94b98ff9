"""A service's limits: the cap, signals, forks, and running out of memory."""

import contextlib
import gc
import itertools
import os
import pickle
import random
import signal
import threading
import tracemalloc
import warnings
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from streams import CLASSIFIERS, fit, held_out_accuracy, mixed, output, play, priced, reloaded

import river_gkmodl as gk

CAPPED = [
    gk.GKModlNaiveBayes,
    gk.GKModlTreeClassifier,
    gk.GKModlTreeRegressor,
    gk.GKModlDiscretizer,
    gk.GKModlBoostingClassifier,
    gk.GKModlBoostingRegressor,
]
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and interval timers")


def ever_new_words(n, start=0):
    for i in range(start, start + n):
        yield {f"{i}.{k}": 1 for k in range(10)} | {f"topic {i % 20}": 1}, i % 2


def long_values(n):
    rng = random.Random(0)
    return (({"url": f"u{v}" * 300}, v % 2) for v in (rng.randrange(3000) for _ in range(n)))


def many_classes(n):
    rng = random.Random(0)
    labels = (rng.randrange(100) for _ in range(n))
    return (({j: f"v{int(rng.gauss(3 * y, 200))}" for j in range(4)}, y) for y in labels)


@pytest.mark.parametrize("cls", CAPPED)
@pytest.mark.parametrize("stream", [ever_new_words, long_values, many_classes])
def test_the_cap_bounds_all_that_is_allocated_at_any_moment(cls, stream):
    fit(cls(max_size=1), stream(300))  # so that what is set up once is not counted
    tracemalloc.start()
    try:
        fit(cls(max_size=3), stream(3000))
        assert tracemalloc.get_traced_memory()[1] < 3 * 2**20
    finally:
        tracemalloc.stop()


def ten_thousand_numbers(n, seed=0):
    """Only the feature whose name comes last tells the label."""
    rng, names = np.random.default_rng(seed), [f"x{j:04}" for j in range(10_000)]
    for _ in range(n):
        values = rng.random(10_000).tolist()
        yield dict(zip(names, values, strict=True)), values[-1] > 0.5


@pytest.mark.parametrize("cls", CAPPED)
def test_the_cap_holds_on_ten_thousand_dense_features(cls):
    rows = list(ten_thousand_numbers(40))
    tracemalloc.start()
    try:
        fit(cls(max_size=10), rows)
        assert tracemalloc.get_traced_memory()[1] < 10 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("cls", CAPPED[:2])
def test_features_that_do_not_fit_take_turns_until_the_useful_one_is_found(cls):
    table = pd.DataFrame(np.random.default_rng(0).random((1700, 400))).add_prefix("x")
    rows = list(zip(table.to_dict("records"), table.x99 > 0.5, strict=True))
    model, by_batch = fit(cls(max_size=0.6), rows[:1500]), cls(max_size=0.6)
    by_batch.learn_many(table[:1500], table.x99[:1500] > 0.5)
    assert held_out_accuracy(model, rows[1500:]) > 0.9 and model._raw_memory_usage < 0.6 * 2**20
    assert play(reloaded(by_batch), rows[1500:]) == play(model, rows[1500:])


@pytest.mark.parametrize("cls", CAPPED[:2])
def test_a_capped_model_forgets_useless_features_and_keeps_the_others(cls, monkeypatch):
    monkeypatch.setattr("river_gkmodl._data.schema.MAX_FEATURES", 15_000)
    model = fit(cls(max_size=1), ever_new_words(4000))
    assert held_out_accuracy(model, list(ever_new_words(100, 10**6))) == 1
    rows = list(ever_new_words(500, 4000))
    assert play(reloaded(model), rows) == play(model, rows)


@pytest.mark.parametrize("cls", CAPPED)
def test_a_batch_equals_the_row_loop_while_features_are_forgotten(cls):
    rows, model = list(ever_new_words(300)), cls(max_size=0.6)
    size = 30 if "Boosting" in cls.__name__ else 300  # it shuffles a longer frame
    for piece in (rows[start : start + size] for start in range(0, 300, size)):
        model.learn_many(pd.DataFrame([x for x, _ in piece]), [y for _, y in piece])
    assert play(model, rows[:50]) == play(fit(cls(max_size=0.6), rows), rows[:50])


def test_a_batch_equals_the_row_loop_while_a_refresh_is_spread_over_rows():
    rng = random.Random(0)
    labels = [rng.randrange(60) for _ in range(1200)]
    rows = [({j: rng.gauss(y, 20) for j in range(40)}, y) for y in labels]
    model = gk.GKModlNaiveBayes()
    model.learn_many(pd.DataFrame([x for x, _ in rows]), labels)
    assert model.__getstate__() == fit(gk.GKModlNaiveBayes(), rows).__getstate__()


def test_the_sketched_tree_keeps_its_cap_and_pickles_at_any_height():
    rng = random.Random(0)
    table = ({j: rng.random() for j in range(20)} for _ in range(4000))
    rows = ((x, int(4 * x[0]) + 4 * (x[1] > 0.5)) for x in table)
    capped = fit(gk.SketchedHoeffdingTreeClassifier(max_size=0.25), rows)
    assert capped._raw_memory_usage < 1.5 * 2**18
    deep = gk.SketchedHoeffdingTreeClassifier(grace_period=50, delta=0.1)
    fit(deep, (({"t": i}, i // 10 % 2) for i in range(18_000)))
    assert reloaded(deep).height == deep.height > 300


@pytest.mark.parametrize("cls", [*CLASSIFIERS, gk.patterns.PatternFeatures])
def test_a_handler_that_uses_the_model_gets_an_error_and_no_hang(cls):
    model = cls()
    with warnings.catch_warnings(action="always"):
        warnings.showwarning = lambda *_: pickle.dumps(model)
        with pytest.raises(RuntimeError, match="Set a flag in the handler"):
            model.learn_one({"a": "1.5"}, 0)
    assert output(fit(model, mixed(50)), {"colour": "red"})


@needs_posix
@pytest.mark.parametrize("cls", [gk.GKModlNaiveBayes, gk.patterns.PatternFeatures])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_beside_a_learning_thread_gets_an_error_and_no_hang(cls):
    inside, resume, model = threading.Event(), threading.Event(), cls()

    class Slow(Fraction):
        def __float__(self):
            inside.set()
            return float(resume.wait())

    learner = threading.Thread(target=model.learn_one, args=({"a": Slow(1)}, 0))
    learner.start()
    inside.wait()
    if (child := os.fork()) == 0:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(20)
        try:
            output(model, {})
        except RuntimeError as error:
            os._exit("forked" not in str(error))
        finally:
            os._exit(1)
    resume.set()
    learner.join()
    assert os.waitpid(child, 0)[1] == 0


@needs_posix
@pytest.mark.parametrize("cls", CAPPED)
def test_a_signal_stops_a_batch_between_whole_rows(cls):
    rows = [
        ({"a": x["size"], "b": x["count"], "c": i % 7}, y == "low")
        for i, (x, y) in enumerate(mixed(20_000))
    ]
    X, y, model = pd.DataFrame([x for x, _ in rows]), [y for _, y in rows], cls()

    def interrupt(*_):
        if model._core.rows_seen > 0 and not stops:
            stops.append(True)
            raise InterruptedError

    stops, usual = [], signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 1e-4, 1e-4)
    try:
        with pytest.raises(InterruptedError):
            model.learn_many(X, y)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)
    n_learned = int(model._core.rows_seen)
    assert 0 < n_learned < len(rows)
    if "Boosting" in cls.__name__:  # it has learned a random sample of the frame
        assert model._core.booster.store.n_rows == n_learned
        twin = reloaded(model)
    else:
        twin = fit(cls(), rows[:n_learned])
    assert play(model, rows[:200]) == play(twin, rows[:200])


@pytest.mark.parametrize(
    "model",
    [
        gk.GKModlNaiveBayes(max_tuples=8),
        gk.GKModlNaiveBayes(epsilon=0.1, half_life=50),
        gk.GKModlNaiveBayes(max_size=0.015),
        gk.GKModlDiscretizer(max_tuples=8),
        gk.GKModlTreeClassifier(),
        gk.GKModlTreeRegressor(),
        gk.GKModlBoostingClassifier(max_size=1),
    ],
    ids=["bayes", "epsilon", "capped", "discretizer", "tree", "regressor", "boosting"],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_model_outlives_the_failure_of_each_allocation(model, request):
    capi = pytest.importorskip("_testcapi")
    # Rows repeat each other's allocations, so the larger models share them out among their rows.
    is_small = request.node.callspec.id in ("bayes", "discretizer")
    step = 1 if is_small or os.environ.get("GKMODL_EVERY_ALLOCATION") else 7
    step *= 5 if step > 1 and request.node.callspec.id == "boosting" else 1
    is_numeric = isinstance(model, gk.GKModlTreeRegressor)
    rows = priced(104) if is_numeric else mixed(104)
    rows = [
        ({"size": x["size"], "id": x["id"], "colour": x["colour"], "n": x["count"]}, y)
        for x, y in rows
    ]
    rows[20:] = [(x | {"tags": [x["colour"]]}, y) for x, y in rows[20:]]
    model, n_failures = model.clone({"nominal_attributes": ["id", "colour"]}), 0
    gc.disable()  # a failure inside a collection would land in some other object's finalizer
    try:
        for i, (x, y) in enumerate(rows[:100]):
            saved = pickle.dumps(model)
            for n_allowed in itertools.count(i % step, step):
                victim, has_failed = pickle.loads(saved), True
                # CPython and numpy report some of their own failures as a SystemError.
                with contextlib.suppress(MemoryError, SystemError):
                    try:
                        capi.set_nomemory(n_allowed, n_allowed + 1)
                        victim.learn_one(x, y)
                        has_failed = False
                    finally:
                        capi.remove_mem_hooks()
                if not has_failed:
                    break
                n_failures += 1
                assert play(reloaded(victim), rows[100:]) == play(victim, rows[100:])
            model.learn_one(x, y)
    finally:
        gc.enable()
    assert n_failures > 300
