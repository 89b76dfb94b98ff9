import io
import shutil
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import pytest
from streams import fit, mixed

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


def test_the_bars_sum_to_the_score():
    model, x, (_, ax) = fit(gk.GKModlNaiveBayes(), mixed(2000)), mixed(1)[0][0], plt.subplots()
    assert plot.contributions(model, x, label="mid", top=1, ax=ax) is ax
    total = sum(bar.get_width() for bar in ax.patches)
    assert len(ax.patches) == 3 and total == pytest.approx(model.explain_one(x).scores["mid"])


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
