"""Threads and leaks."""

import concurrent.futures
import gc
import sys
import tracemalloc
from fractions import Fraction

import pytest
from saved_objects import MAKERS, use
from streams import CLASSIFIERS, fit, make, mixed, output, play, reloaded

import river_gkmodl as gk


@pytest.mark.parametrize("cls", [*CLASSIFIERS, gk.GKModlDiscretizer, gk.patterns.PatternFeatures])
def test_predicting_and_saving_in_other_threads_do_not_disturb_learning(cls):
    # Reading a Fraction runs Python code, where threads can switch.
    rows = [(x | {f"f{i // 50}": Fraction(i, 7)}, y) for i, (x, y) in enumerate(mixed(1500))]
    model, interval = make(cls), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with concurrent.futures.ThreadPoolExecutor() as pool:
            readers = [
                pool.submit(lambda: [output(model, x) for x, _ in rows * 2]),
                pool.submit(lambda: [reloaded(model) for _ in range(20)]),
            ]
            fit(model, rows)
    finally:
        sys.setswitchinterval(interval)
    assert [len(reader.result()) for reader in readers] == [3000, 20]
    assert play(model, rows[:50]) == play(fit(make(cls), rows), rows[:50])


@pytest.mark.parametrize("name", MAKERS)
def test_an_object_frees_all_that_it_took(name):
    def cycle():
        thing = MAKERS[name]()
        use(thing, mixed(1500))
        use(reloaded(thing), mixed(100))
        del thing
        gc.collect()
        sys._clear_type_cache()  # it holds on to up to 4,096 attribute names
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        cycle()
        assert -cycle() + cycle() < 4000
    finally:
        tracemalloc.stop()
