"""Pictures of the naive Bayes, the PET classifier and the discretizer. Needs the `plot` extra.

Each function draws on `ax`, or on a new figure, and returns the axes.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from river_gkmodl._learners.explanations import AdditiveClassifier, strongest_first
from river_gkmodl._learners.reports import Reporting
from river_gkmodl._support.arguments import check_int
from river_gkmodl._support.text import distinct_names, one_line

__all__ = ["contributions", "levels", "partition"]

_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_LONGEST_NAME = 40
_MOST_COLOURS = 20
_THINNEST_PART = 0.05  # of the height, which leaves room for its name
_FOR, _AGAINST = "#2b6cb0", "#dd6b20"


def partition(model: Any, feature: Hashable, *, ax: Axes | None = None) -> Axes:
    """A feature's class shares: in each tuple or category of its summary, and in each part.

    Heights follow the share of the rows, but a small part is enlarged to fit its name.

    Examples
    --------
    >>> from river import datasets
    >>> from river_gkmodl import GKModlNaiveBayes, plot
    >>> model = GKModlNaiveBayes()
    >>> for x, y in datasets.ImageSegments():
    ...     model.learn_one(x, y)
    >>> ax = plot.partition(model, "hue-mean")
    >>> len(ax.get_yticks()) == len(model.partition_table("hue-mean"))
    True
    """
    _check_model(model, Reporting)
    parts, bins_by_part = model._parts_over_summary(feature)
    counts = np.array([list(part["counts"].values()) for part in parts])
    names, pooling = _class_legend(list(parts[0]["counts"]), counts.sum(axis=0))
    colours = _colours(len(names))
    shares = counts.sum(axis=1) / (counts.sum() or 1)
    edges = np.cumsum([0, *np.maximum(shares, _THINNEST_PART)])
    ax = ax or _new_axes(min(max(4.2, 0.3 * len(parts) + 1.5, 0.22 * len(names) + 1), 40))
    for part, bins in enumerate(bins_by_part):
        own, span = counts[[part]] @ pooling, edges[part : part + 2]
        _draw_mosaic(ax, bins @ pooling if bins.any() else own, span, 0.0, colours)
        _draw_mosaic(ax, own, span, 1.06, colours)
    ax.hlines(edges[1:-1], 0, 2.06, color="black", linewidth=0.9)
    ticks = [
        f"{_short(part['part'])}  {share:.0%}" for part, share in zip(parts, shares, strict=True)
    ]
    ax.set_yticks((edges[:-1] + edges[1:]) / 2, ticks, **_LITERAL)
    ax.set_xticks([0.5, 1.56], ["class shares in the summary", "in the partition"])
    ax.set(xlim=(0, 2.06), ylim=(edges[-1], 0))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_title(f"{_short(feature)} (level {model.levels[feature]:.3f})", loc="left", **_LITERAL)
    _draw_legend(ax, names, colours)
    return ax


def levels(model: Any, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """The MODL levels of the `top` features.

    Examples
    --------
    >>> from river_gkmodl import GKModlNaiveBayes, plot
    >>> model = GKModlNaiveBayes()
    >>> for i in range(200):
    ...     model.learn_one({"noise": i % 7, "age": i % 50}, i % 50 > 30)
    >>> [tick.get_text() for tick in plot.levels(model).get_yticklabels()]
    ['age', 'noise']
    """
    _check_model(model, Reporting)
    check_int("top", top, 1)
    shown = dict(list(model.levels.items())[:top])
    if not shown:
        raise ValueError("the model has seen no feature yet")
    ax = _draw_bars(ax, map(_short, distinct_names(shown)), list(shown.values()))
    ax.set_xlim(left=0)
    ax.set_xlabel("MODL level")
    return ax


def contributions(
    model: Any, x: dict[Any, Any], *, label: Hashable = None, top: int = 15, ax: Axes | None = None
) -> Axes:
    """What the `top` features add to the score of `label`, by default the predicted class.

    The bars, with the baseline and the remaining features, sum to the score of `explain_one`.

    Examples
    --------
    >>> from river_gkmodl import GKModlNaiveBayes, plot
    >>> model = GKModlNaiveBayes()
    >>> for i in range(200):
    ...     model.learn_one({"noise": i % 7, "age": i % 50}, i % 50 > 30)
    >>> [tick.get_text() for tick in plot.contributions(model, {"age": 45}).get_yticklabels()]
    ['age: (30.5, inf)', '(baseline)']
    """
    _check_model(model, AdditiveClassifier)
    check_int("top", top, 1)
    why = model.explain_one(x)
    if not why.scores:
        raise ValueError("the model has learned no row yet")
    label = model.predict_one(x) if label is None else label
    if label not in why.scores:
        raise ValueError(f"label {label!r} is not a class that the model has seen")
    features = strongest_first(why, [label])
    shown, others = features[:top], features[top:]
    pairs = zip(distinct_names(shown), shown, strict=True)
    names = [f"{_short(text)}: {_short(why.parts[name])}" for text, name in pairs]
    values = [why.contributions[name][label] for name in shown]
    if others:
        names.append(f"({len(others):,} more)")
        values.append(sum(why.contributions[name][label] for name in others))
    ax = _draw_bars(ax, [*names, "(baseline)"], [*values, why.baseline[label]])
    ax.patches[-1].set_color("grey")
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_xlabel("contribution to the score")
    probability = model.predict_proba_one(x)[label]
    ax.set_title(f"P({_short(label)}) = {probability:.3f}", loc="right", **_LITERAL)
    return ax


def _check_model(model: Any, kind: type) -> None:
    if not isinstance(model, kind):
        discretizer = "" if kind is AdditiveClassifier else ", a GKModlDiscretizer"
        raise TypeError(
            f"this plot takes a GKModlNaiveBayes{discretizer} or an AveragedPETClassifier, "
            f"got a {type(model).__name__}"
        )


def _new_axes(height: float) -> Axes:
    return plt.subplots(figsize=(9, height), layout="constrained")[1]


def _short(value: Any) -> str:
    """Cut from the middle, since long names tend to differ at either end."""
    text, half = one_line(str(value)), _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[:half]}…{text[1 - half :]}"


def _draw_bars(ax: Axes | None, names: Iterable[str], values: list[float]) -> Axes:
    ax = ax or _new_axes(0.3 * len(values) + 1.2)
    positions = range(len(values))
    bars = ax.barh(positions, values, color=[_FOR if value >= 0 else _AGAINST for value in values])
    ax.bar_label(bars, fmt="%.3g", padding=3, fontsize="small")
    ax.set_yticks(positions, list(names), **_LITERAL)
    ax.set_ylim(len(values) - 0.4, -0.6)
    ax.use_sticky_edges = False
    ax.margins(x=0.16)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _class_legend(labels: list[Any], weights: Any) -> tuple[list[str], Any]:
    """The names to show, and a matrix that pools the lightest classes if colours run out."""
    names, pooling = list(map(_short, distinct_names(labels))), np.eye(len(labels))
    if len(labels) <= _MOST_COLOURS:
        return names, pooling
    heavy, light = np.split(np.argsort(-weights, kind="stable"), [_MOST_COLOURS - 1])
    pooling = np.column_stack([pooling[:, heavy], pooling[:, light].sum(axis=1)])
    return [*(names[j] for j in heavy), f"({len(light):,} more)"], pooling


def _colours(n_classes: int) -> list[Any]:
    pairs = mpl.colormaps["tab20"](range(_MOST_COLOURS)).tolist()
    return [*pairs[::2], *pairs[1::2]][:n_classes]


def _draw_mosaic(ax: Axes, counts: Any, span: Any, left: float, colours: list[Any]) -> None:
    """A stripe per row of `counts`, as high as its weight and divided by its class shares."""
    counts = counts[counts.any(axis=1)]
    if len(counts) == 0:
        return
    weights = counts.sum(axis=1)
    edges = span[0] + (span[1] - span[0]) * np.cumsum([0, *weights]) / weights.sum()
    low = np.full(len(counts), left)
    for shares, colour in zip(counts.T / weights, colours, strict=True):
        ax.stairs(
            low + shares, edges, baseline=low, orientation="horizontal", fill=True, color=colour
        )
        low = low + shares


def _draw_legend(ax: Axes, names: list[str], colours: list[Any]) -> None:
    # Names are set afterwards, as a legend drops those that start with an underscore.
    handles = [Patch(color=colour, label="class") for colour in colours]
    legend = ax.legend(
        handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small"
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **_LITERAL)
