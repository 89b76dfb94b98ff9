import io
import math
import shutil
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import pytest
from streams import CLASSIFIERS, fit, mixed, priced

import river_gkmodl as gk
from river_gkmodl import plot

AWKWARD = ["$a^$ & $b", "_prix élevé", '<b>"x"</b> &lt; \\N', "<table>"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def awkward_rows():
    return [({AWKWARD[0]: AWKWARD[i % 4]}, AWKWARD[i % 4]) for i in range(1500)]


def svg_text(svg):
    return "\n".join(node.text or "" for node in ElementTree.fromstring(svg).findall(".//{*}text"))


def rendered_text(ax):
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(buffer := io.BytesIO(), format="svg")
    return svg_text(buffer.getvalue())


def test_names_stay_text_in_plots():
    model = fit(gk.GKModlNaiveBayes(), awkward_rows())
    text = rendered_text(plot.partition(model, AWKWARD[0]))
    assert all(name in text.splitlines() for name in AWKWARD)
    assert AWKWARD[0] in rendered_text(plot.levels(model))
    assert f"P({AWKWARD[0]})" in rendered_text(plot.contributions(model, awkward_rows()[0][0]))


@pytest.mark.skipif(not shutil.which("dot"), reason="needs the Graphviz program")
@pytest.mark.parametrize("cls", [gk.GKModlTreeClassifier, gk.SketchedHoeffdingTreeClassifier])
def test_names_stay_text_in_a_drawn_tree(cls):
    text = svg_text(fit(cls(), awkward_rows()).draw().pipe(format="svg"))
    assert all(f"{name}: 100%" in text for name in AWKWARD)


@pytest.mark.parametrize(
    "cls", [gk.GKModlNaiveBayes, gk.AveragedPETClassifier, gk.GKModlDiscretizer]
)
def test_every_feature_plots_a_band_per_part_and_the_model_is_unchanged(cls):
    model = fit(cls(), mixed(3000))
    before = model.__getstate__()
    for feature in model.levels:
        ticks = [tick.get_text() for tick in plot.partition(model, feature).get_yticklabels()]
        parts = [part["part"] for part in model.partition_table(feature)]
        assert [tick[:4] for tick in ticks] == [f"{part}  "[:4] for part in parts]
    widths = [bar.get_width() for bar in plot.levels(model, top=3).patches]
    assert widths == list(model.levels.values())[:3]
    assert model.__getstate__() == before


def widths(ax):
    return [bar.get_width() for bar in ax.patches]


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_the_bars_sum_to_the_log_odds_against_the_likeliest_rival(cls):
    model, x, (_, ax) = fit(cls(), mixed(2000)), mixed(1)[0][0], plt.subplots()
    assert plot.contributions(model, x, label="mid", top=1, ax=ax) is ax
    p = model.predict_proba_one(x)
    assert len(widths(ax)) == 3
    assert sum(widths(ax)) == pytest.approx(math.log(p["mid"] / max(p["low"], p["high"])))


def test_a_regressors_bars_lead_from_the_baseline_to_the_prediction():
    model, x = fit(gk.GKModlTreeRegressor(), priced(2000)), priced(1)[0][0]
    gap = model.predict_one(x) - model.explain_one(x).baseline
    assert sum(widths(plot.contributions(model, x))) == pytest.approx(gap)
    lines = plot.partition(model, "size").collections
    means = [part["mean"] for part in model.partition_table("size")]
    assert [line.get_segments()[0][0, 0] for line in lines] == means


def test_a_rare_class_fills_the_picture():
    rows = [({"a": i % 1000}, i % 1000 >= 998 or i % 7001 == 0) for i in range(50_000)]
    model = fit(gk.GKModlNaiveBayes(), rows)
    ax = plot.partition(model, "a")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["True"]
    assert max(patch.get_data().values.max() for patch in ax.patches) > 1.06 + 0.6
    assert ax.get_yticklabels()[-1].get_text().endswith("  0.20%")
    assert widths(plot.contributions(model, {"a": 999}))[0] > 3


def test_classes_past_twenty_share_a_colour():
    model = fit(gk.GKModlNaiveBayes(), [({"a": i % 5}, i % 25) for i in range(2000)])
    names = [text.get_text() for text in plot.partition(model, "a").get_legend().get_texts()]
    assert len(names) == 20 and names[-1] == "(6 more)"


def test_bad_calls_name_their_cause():
    model = fit(gk.GKModlNaiveBayes(), mixed(50))
    for call, message in [
        (lambda: plot.levels(gk.GKModlTreeClassifier()), "GKModlTreeClassifier"),
        (lambda: plot.levels(gk.GKModlNaiveBayes()), "no feature"),
        (lambda: plot.partition(model, "sise"), "'sise'"),
        (lambda: plot.contributions(model, {}, label="tall"), "'tall'"),
    ]:
        with pytest.raises((KeyError, TypeError, ValueError), match=message):
            call()
