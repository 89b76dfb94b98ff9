"""Users' slips, and the places where services run."""

import io
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import river_gkmodl as gk
from river_gkmodl._util import progress, threads

X = pd.DataFrame({"amount": np.arange(600.0) % 300, "age": np.arange(600.0) % 7})
CLASSIFIERS = [gk.GKModlBoostingClassifier, gk.GKModlTreeClassifier, gk.GKModlNaiveBayes]


def learned(make, X=X):
    (model := make()).learn_many(X, X.iloc[:, 0] > 220)
    return model


@pytest.mark.parametrize("make", CLASSIFIERS)
@pytest.mark.parametrize("way", ["predict", "learn", "freeze"])
def test_a_renamed_key_warns_once_by_row(make, way):
    model, x = learned(make), {"Amount": 290.0, "age": 1.0}
    model = model.freeze() if way == "freeze" else model
    with pytest.warns(UserWarning, match="'amount' .is it 'Amount'") as caught:
        for _ in range(3):
            model.learn_one(x, True) if way == "learn" else model.predict_one(x)
    assert len(caught) == 1


@pytest.mark.parametrize("make", [gk.GKModlBoostingRegressor, gk.GKModlTreeRegressor])
def test_a_renamed_key_warns_when_quantiles_are_asked(make):
    with pytest.warns(UserWarning, match="'amount' .is it 'Amount'"):
        learned(make).predict_quantiles_one({"Amount": 290.0, "age": 1.0}, [0.5])


@pytest.mark.parametrize("name", ["y", "w"])
def test_the_same_index_in_another_order_is_refused(name):
    model, shuffled = gk.GKModlNaiveBayes(), X.sample(frac=1, random_state=0)
    given = {"y": shuffled.amount > 220, "w": shuffled.age} | {name: X.age}
    with pytest.raises(ValueError, match=rf"{name}\.loc\[X\.index\]"):
        model.learn_many(shuffled, **given)
    assert model.predict_proba_one({}) == {}


@pytest.mark.parametrize("make", CLASSIFIERS)
def test_true_has_a_probability_before_it_has_come(make):
    assert 0 < learned(make, X[:50]).predict_proba_one({"amount": 3.0})[True] < 0.05


@pytest.mark.parametrize("make", CLASSIFIERS)
def test_reasons_are_log_odds_with_a_probability(make):
    model, x = learned(make), {"amount": 220.5, "age": 1.0}
    p = model.predict_proba_one(x)[True]
    cells = {line.split()[0]: line.split()[-1] for line in model.debug_one(x).split("\n") if line}
    assert float(cells["(score)"]) == pytest.approx(np.log(p / (1 - p)), rel=1e-3)
    assert float(cells["(probability)"].strip("%")) == pytest.approx(100 * p, abs=0.06)


def test_users_text_stays_text_in_a_notebook():
    name = "<b>$x$"
    why = learned(gk.GKModlNaiveBayes, X.rename(columns={"amount": name})).explain_one({name: 3.0})
    assert "<td>&lt;b&gt;<span>$</span>x<span>$</span></td>" in why._repr_html_()


@pytest.mark.parametrize("stream", [None, object(), io.StringIO()])
def test_only_a_terminal_gets_a_bar(stream, monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE", 0)
    monkeypatch.setattr(sys, "stderr", stream)
    with progress.Progress("learning", 2, "rows") as shown:
        shown.show(1)
    assert shown.bar is None


def test_an_interruption_stops_the_other_workers():
    done = []

    def work(worker, start, end):
        if worker == 0:
            raise KeyboardInterrupt
        time.sleep(0.01)
        done.append(start)

    with pytest.raises(KeyboardInterrupt):
        threads.share(work, 1000, 2, 1)
    assert len(done) < 500


def test_work_is_shared_after_the_main_thread_has_ended():
    code = """
import threading
from river_gkmodl._util.threads import share
def late():
    threading.main_thread().join()
    parts = []
    share(lambda worker, start, end: parts.append(end - start), 10, 2)
    print(sum(parts))
threading.Thread(target=late).start()
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "10\n"
