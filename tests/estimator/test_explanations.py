import math

import numpy as np
import pytest
from scipy.special import softmax
from streams import fit, mixed

from river_gkmodl import AveragedPETClassifier, GKModlDiscretizer, GKModlNaiveBayes

MODELS = {
    f"{cls.__name__}-{learn_weights}": cls(learn_weights=learn_weights)
    for cls in (GKModlNaiveBayes, AveragedPETClassifier)
    for learn_weights in (True, False)
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("n_rows", [3, 1500])
def test_contributions_sum_to_the_score_behind_the_prediction(name, n_rows):
    model = fit(MODELS[name].clone(), [*mixed(n_rows), ({"late": 1}, "newest")])
    before = model.__getstate__()
    for x in [{}, {"colour": "pink", "unknown": 1}, *(x for x, _ in mixed(30, 1))]:
        why = model.explain_one(x)
        for y, score in why.scores.items():
            assert score == math.fsum(
                [why.baseline[y], *(c[y] for c in why.contributions.values())]
            )
        scores = list(why.scores.values())
        expected = scores if name == "AveragedPETClassifier-False" else softmax(scores)
        assert list(model.predict_proba_one(x).values()) == pytest.approx(expected, abs=1e-9)
        assert model.debug_one(x).endswith(f"Prediction: {model.predict_one(x)}")
    for feature in model.levels:
        model.partition_table(feature)
    assert model.__getstate__() == before


@pytest.mark.parametrize("cls", [GKModlNaiveBayes, AveragedPETClassifier, GKModlDiscretizer])
def test_tables_count_the_rows_of_each_part(cls):
    rows = [(x | {"step": round(x["size"])}, y) for x, y in mixed(3000)]
    model = cls().merge(fit(cls(), rows)) if hasattr(cls, "merge") else fit(cls(), rows)
    table = model.partition_table("step")
    seen = rows[: int(sum(part["count"] for part in table))]
    assert len(seen) > 2500
    parts = np.searchsorted(model.cuts("step"), [x["step"] for x, _ in seen])
    labels = np.array([y for _, y in seen])
    for number, part in enumerate(table):
        inside = labels[parts == number]
        assert part["counts"] == {y: (inside == y).sum() for y in part["counts"]}
        assert part["shares"]["low"] == pytest.approx((inside == "low").mean())
        odds = (parts == number)[labels == "low"].mean() / (parts == number)[labels != "low"].mean()
        assert part["log_odds"]["low"] == pytest.approx(math.log(odds), abs=0.1)
    colours = [value for part in model.partition_table("colour") for value in part["values"]]
    assert sorted(colours) == ["blue", "green", "grey", "red"]
    levels = [row["level"] for row in model.feature_table()]
    assert levels == sorted(levels, reverse=True) and len(levels) == 7


def test_debug_one_shows_each_part_on_a_line_of_its_own():
    model = fit(GKModlNaiveBayes(), [({"two\nlines": i % 2}, i % 2) for i in range(100)])
    assert model.debug_one({"two\nlines": 1}).splitlines()[2].split()[:4] == [
        r"two\nlines",
        "1",
        "(0.5,",
        "inf)",
    ]
    assert GKModlNaiveBayes().debug_one({}) == "No row has been learned yet."
