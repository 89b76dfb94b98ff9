"""Threads and leaks."""

import concurrent.futures
import gc
import sys
import threading
import time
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
    # Unless it is stationary, boosting learns from when it is asked.
    options = {"stationary": True} if "Boosting" in cls.__name__ else {}
    probe, twin = rows[-1][0], make(cls, **options)
    states = [output(twin, probe)] + [output(fit(twin, [row]), probe) for row in rows]
    model, interval, done = make(cls, **options), sys.getswitchinterval(), threading.Event()

    def watch(look):
        seen = [look()]
        while not done.is_set():
            seen.append(look())
        return seen

    sys.setswitchinterval(1e-5)
    try:
        with concurrent.futures.ThreadPoolExecutor() as pool:
            readers = [
                pool.submit(watch, lambda: output(model, probe)),
                pool.submit(watch, lambda: output(reloaded(model), probe)),
            ]
            try:
                for start in range(0, len(rows), 100):
                    fit(model, rows[start : start + 100])
                    time.sleep(0.002)  # so that the readers get turns on any machine
            finally:
                done.set()
    finally:
        sys.setswitchinterval(interval)
    for reader in readers:
        # Each answer is that after a whole number of rows, and that number never falls.
        n_learned = 0
        for answer in reader.result():
            n_learned = states.index(answer, n_learned)
        assert n_learned > 0
    assert play(model, rows[:50]) == play(twin, rows[:50])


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

    cycle()  # fills the caches
    tracemalloc.start()
    try:
        assert -cycle() + cycle() < 4000
    finally:
        tracemalloc.stop()
