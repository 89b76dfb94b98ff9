"""Pictures of what a model has learned. Needs the `plot` extra.

Each function draws on `ax`, or on a new figure, and returns the axes.
"""

from __future__ import annotations

import collections
import itertools
from collections.abc import Hashable, Iterable
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from river_gkmodl._data.frames import Frame
from river_gkmodl._data.row import Kind
from river_gkmodl._estimator.explanations import Explaining, likeliest
from river_gkmodl._estimator.predictor import Predictor
from river_gkmodl._estimator.reports import Reporting
from river_gkmodl._modl.partitions.naming import EVERY_CATEGORY, EVERY_NUMBER, MISSING
from river_gkmodl._util.arguments import check_int
from river_gkmodl._util.text import distinct_names, one_line, percent
from river_gkmodl._util.values import is_missing
from river_gkmodl.backtesting.replay import Backtest
from river_gkmodl.drift.detector import GKModlDriftDetector
from river_gkmodl.entities.wrapper import EntityWrapper
from river_gkmodl.tree.learner import TreeLearner, WindowLearner

__all__ = ["contributions", "dependence", "history", "levels", "partition"]

_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_LONGEST_NAME = 40
_MOST_COLOURS = 20
_RARE_SHARE = 0.02  # a class with less is too thin to see in a mosaic
_THINNEST_PART = 0.05  # of the height, which leaves room for its name
_FOR, _AGAINST = "#2b6cb0", "#dd6b20"
_POINTS: dict[str, Any] = {"linestyle": "", "marker": ".", "alpha": 0.4, "color": _FOR}
_MOST_POINTS, _MOST_STRIPS = 2000, 30


def partition(model: Any, feature: Hashable, *, ax: Axes | None = None) -> Axes:
    """A feature's class shares: in each tuple or category of its summary, and in each part.

    Heights follow the share of the rows, but a small part is enlarged to fit its name. If one class
    has nearly all rows, only the shares of the others are drawn. A regressor's shows the means.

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
    model = model._model if isinstance(model, Predictor) else model
    _check_model(model, Reporting)
    parts, bins_by_part = model._parts_over_summary(feature)
    shares = np.array([part["count"] for part in parts])
    shares /= shares.sum() or 1
    edges = np.cumsum([0, *np.maximum(shares, _THINNEST_PART)])
    n_classes = min(len(parts[0].get("counts", ())), _MOST_COLOURS)
    ax = ax or _new_axes(min(max(4.2, 0.3 * len(parts) + 1.5, 0.22 * n_classes + 1), 40))
    if "mean" in parts[0]:
        _draw_means(ax, parts, bins_by_part, edges, model._core.target.origin)
    else:
        _draw_classes(ax, parts, bins_by_part, edges)
    for edge in edges[1:-1]:
        ax.axhline(edge, color="black", linewidth=0.9)
    pairs = zip(parts, shares.tolist(), strict=True)
    ticks = [f"{_short(part['part'])}  {percent(share)}" for part, share in pairs]
    ax.set_yticks((edges[:-1] + edges[1:]) / 2, ticks, **_LITERAL)
    ax.set_ylim(edges[-1], 0)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_title(f"{_short(feature)} (level {model.levels[feature]:.3g})", loc="left", **_LITERAL)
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
    model = model._model if isinstance(model, Predictor) else model
    _check_model(model, Reporting)
    check_int("top", top, 1)
    shown = dict(list(model.levels.items())[:top])
    if not shown:
        raise ValueError("the model has seen no feature yet")
    ax = _draw_bars(ax, map(_short, distinct_names(shown)), list(shown.values()))
    ax.set_xlim(left=0)
    ax.set_xlabel("MODL level")
    return ax


def history(detector: Any, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """How a drift detector, a boosting model, a tree or a backtest has fared.

    A detector shows the levels of its `top` features in recent windows, with a cross for each that
    drifted. The others show their loss beside the baseline's, with a cross where a drift was
    followed.

    Examples
    --------
    >>> from river_gkmodl import GKModlDriftDetector, plot
    >>> detector = GKModlDriftDetector(window_size=200)
    >>> for i in range(2000):
    ...     detector.update({"site": "ab"[i % 2], "bar": i % 7 * (100 if i >= 1400 else 1)})
    >>> [tick.get_text() for tick in plot.history(detector).get_yticklabels()]
    ['bar', 'site']
    """
    check_int("top", top, 1)
    if isinstance(detector, Backtest):
        return _draw_losses(ax, detector.periods, "start", "start of the period")
    if isinstance(detector, (WindowLearner, EntityWrapper)):
        blocks = _of_one_width(detector.history())
        if blocks and all(block.get("time") for block in blocks):
            return _draw_losses(ax, blocks, "time", "time")
        return _draw_losses(ax, blocks, "rows", "rows learned")
    if not isinstance(detector, GKModlDriftDetector):
        raise TypeError(
            "history takes a GKModlDriftDetector, a boosting model, a tree or what backtest "
            f"returns, got a {type(detector).__name__}"
        )
    rows = detector.history()
    if not rows:
        raise ValueError("the detector has compared no windows yet")
    ranked = sorted(rows, key=lambda row: (not row["drifted"], -row["level"]))
    names = list(dict.fromkeys(row["feature"] for row in ranked))[:top]
    first, last = rows[0]["window"], rows[-1]["window"]
    rows = [row | {"line": names.index(row["feature"])} for row in rows if row["feature"] in names]
    cells = np.zeros((len(names), last - first + 1))
    for row in rows:
        cells[row["line"], row["window"] - first] = row["level"]
    ax = ax or _new_axes(max(2.5, 0.3 * len(names) + 1.2))
    extent = (first - 0.5, last + 0.5, len(names) - 0.5, -0.5)
    image = ax.imshow(
        cells, "Blues", vmin=0, vmax=max(cells.max(), 0.01), aspect="auto", extent=extent
    )
    alarms = [row for row in rows if row["drifted"]]
    ax.scatter(
        [r["window"] for r in alarms], [r["line"] for r in alarms], marker="x", color=_AGAINST
    )
    ax.set_yticks(range(len(names)), list(map(_short, distinct_names(names))), **_LITERAL)
    ax.locator_params(axis="x", integer=True)
    ax.set_xlabel("window")
    ax.figure.colorbar(image, ax=ax, label="MODL level")
    return ax


def contributions(
    model: Any, x: dict[Any, Any], *, label: Hashable = None, top: int = 15, ax: Axes | None = None
) -> Axes:
    """What the `top` features add to the log-odds of `label`, or to a regressor's prediction.

    `label` is by default the predicted class. Its odds are against the likeliest other class, and
    the bars, with the baseline and the remaining features, sum to their logarithm. The plain
    average of trees (`AveragedPETClassifier(learn_weights=False)`) shows shares of the probability.

    Examples
    --------
    >>> from river_gkmodl import GKModlNaiveBayes, plot
    >>> model = GKModlNaiveBayes()
    >>> for i in range(200):
    ...     model.learn_one({"noise": i % 7, "age": i % 50}, i % 50 > 30)
    >>> [tick.get_text() for tick in plot.contributions(model, {"age": 45}).get_yticklabels()]
    ['age: (30.5, inf)', '(baseline)']
    """
    if isinstance(model, EntityWrapper):
        model, x = model.model, model.features_one(x)
    _check_model(model, Explaining)
    check_int("top", top, 1)
    why = model.explain_one(x)
    if model._core.rows_seen == 0:
        raise ValueError("the model has learned no row yet")
    effect, meaning, title = _reading(model, why, label)
    effects = {name: effect(scores) for name, scores in why.contributions.items()}
    features = sorted(filter(effects.get, effects), key=lambda name: -abs(effects[name]))
    shown, others = features[:top], features[top:]
    pairs = zip(distinct_names(shown), shown, strict=True)
    names = [f"{_short(text)}: {_short(_state(model, why, x, name))}" for text, name in pairs]
    values = [effects[name] for name in shown]
    if others:
        names.append(f"({len(others):,} more)")
        values.append(sum(effects[name] for name in others))
    if isinstance(why.scores, dict):
        ax = _draw_bars(ax, [*names, "(baseline)"], [*values, effect(why.baseline)])
        ax.patches[-1].set_color("grey")
    else:  # a target's offset would dwarf the other bars
        ax = _draw_bars(ax, names, values)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_xlabel(meaning, **_LITERAL)
    ax.set_title(title, loc="right", **_LITERAL)
    return ax


def dependence(
    model: Any, X: Any, feature: Hashable, *, label: Hashable = None, ax: Axes | None = None
) -> Axes:
    """A feature's contribution to each row of a frame, against its value.

    For a classifier it is to the log-odds of `label` against the mean of the other classes. That is
    by default the greatest label. A long frame is sampled. The points of one value spread where the
    feature acts together with others, and rows that lack it stand apart.

    Examples
    --------
    >>> import pandas as pd
    >>> from river_gkmodl import GKModlTreeRegressor, plot
    >>> X, model = pd.DataFrame({"size": list("SML") * 300}), GKModlTreeRegressor()
    >>> model.learn_many(X, X["size"].map({"S": 1, "M": 2, "L": 3}))
    >>> [tick.get_text() for tick in plot.dependence(model, X, "size").get_xticklabels()]
    ['S', 'M', 'L']
    """
    if isinstance(model, EntityWrapper):
        model, X = model.model, model.features_many(X)
    owner = model._model if isinstance(model, Predictor) else model
    _check_model(owner, Explaining)
    frame = Frame(X).frame
    if feature not in frame.columns:
        raise ValueError(f"feature must name a column of X, got {feature!r}")
    frame = frame[:: len(frame) // _MOST_POINTS + 1]
    why = model.explain_many(frame.to_native())
    if feature not in why.features or len(why) == 0:
        raise ValueError(f"the model has not learned feature {feature!r}, or X has no rows")
    effects, meaning = _effects(
        why.contributions[:, why.features.index(feature)], why.labels, label
    )
    values, ax = frame.get_column(feature).to_list(), ax or _new_axes(4)
    is_present = np.array([not is_missing(value) for value in values])
    kind = owner._core.schema.kind_of(owner._core.schema.find(feature))
    if kind in (Kind.NUMBER, Kind.DATETIME):
        ax.plot(list(itertools.compress(values, is_present)), effects[is_present], **_POINTS)
        edge: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "marker": "_"}
        edge["color"] = _AGAINST
        ax.plot(np.full((~is_present).sum(), 0.01), effects[~is_present], **_POINTS | edge)
    else:
        _draw_strips(ax, [MISSING if is_missing(v) else _short(v) for v in values], effects)
    ax.axhline(0, color="black", linewidth=0.8)
    ax.set_xlabel(_short(feature), **_LITERAL)
    ax.set_ylabel(meaning, **_LITERAL)
    return ax


def _effects(contributions: Any, labels: list[Any] | None, label: Any) -> tuple[Any, str]:
    if labels is None:
        if label is not None:
            raise ValueError("label is for classifiers: a regressor has no classes")
        return contributions[:, 0], "contribution"
    label = labels[-1] if label is None else label
    if label not in labels:
        raise ValueError(f"label {label!r} is not a class that the model has seen")
    own = contributions[:, labels.index(label)]
    others = (contributions.sum(axis=1) - own) / max(len(labels) - 1, 1)
    return own - others, f"contribution to {_short(label)}"


def _draw_strips(ax: Axes, names: list[str], effects: Any) -> None:
    """The commonest categories, by their mean effect."""
    common = [name for name, _ in collections.Counter(names).most_common(_MOST_STRIPS)]
    strips = {name: effects[np.array(names) == name] for name in common}
    common.sort(key=lambda name: strips[name].mean())
    for place, name in enumerate(common):
        ax.plot(
            place + np.linspace(-0.3, 0.3, len(strips[name]) + 2)[1:-1], strips[name], **_POINTS
        )
    ax.set_xticks(range(len(common)), common, rotation=45 * (len(common) > 6), **_LITERAL)


def _of_one_width(blocks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Join recent blocks until they are as wide as old ones, or they would look noisier."""
    width = max((block["rows"] - block["start"] for block in blocks), default=1)
    joined = []
    for _, group in itertools.groupby(blocks, lambda block: block["start"] // width):
        own = list(group)
        sizes = [block["rows"] - block["start"] for block in own]
        means = {
            k: np.average([b[k] for b in own], weights=sizes) for k in ("loss", "baseline_loss")
        }
        joined.append(own[-1] | means | {"drifted": any(block["drifted"] for block in own)})
    return joined


def _draw_losses(ax: Axes | None, rows: list[dict[str, Any]], key: str, meaning: str) -> Axes:
    if not rows:
        raise ValueError("the model has learned no row yet")
    ax, places = ax or _new_axes(4), [row[key] for row in rows]
    ax.plot(places, [row["baseline_loss"] for row in rows], ".-", color="grey", label="baseline")
    ax.plot(places, [row["loss"] for row in rows], ".-", color=_FOR, label="model")
    if drifts := [(row[key], row["loss"]) for row in rows if row.get("drifted")]:
        ax.plot(*zip(*drifts, strict=True), "x", color=_AGAINST, label="a drift was followed")
    # A model's first losses may dwarf all others.
    losses = np.array([[row["loss"], row["baseline_loss"]] for row in rows])[len(rows) // 20 :]
    losses = losses[np.isfinite(losses)]
    ax.set(xlabel=meaning, ylabel="loss", ylim=(0, 1.1 * losses.max(initial=0) or None))
    ax.legend(frameon=False)
    return ax


def _reading(model: Any, why: Any, label: Any) -> tuple[Any, str, str]:
    """How to make one number of a feature's contributions, what that means, and a title."""
    if not isinstance(why.scores, dict):
        if label is not None:
            raise ValueError("label is for classifiers: a regressor has no classes")
        return float, f"added to the baseline of {why.baseline:.6g}", f"prediction {why.scores:.6g}"
    label = likeliest(why)[0] if label is None else label
    if label not in why.scores:
        raise ValueError(f"label {label!r} is not a class that the model has seen")
    title = f"P({_short(label)}) = {percent(model._probabilities(why)[label], 1)}"
    rivals = [other for other in likeliest(why) if other != label]
    if not rivals or model._averages:
        return lambda scores: scores[label], "contribution to the score", title
    meaning = f"log-odds of {_short(label)} against {_short(rivals[0])}"
    return lambda scores: scores[label] - scores[rivals[0]], meaning, title


def _state(model: Any, why: Any, x: Any, name: Any) -> Any:
    """The part where that is all that counts, and else the value."""
    is_whole = why.parts[name] in ("", EVERY_NUMBER, EVERY_CATEGORY)
    if why.parts[name] == MISSING or not (is_whole or isinstance(model, TreeLearner)):
        return why.parts[name]
    value = x.get(name)
    return MISSING if is_missing(value) else f"{value:.6g}" if isinstance(value, float) else value


def _check_model(model: Any, kind: type) -> None:
    if not isinstance(model, kind):
        other = "GKModlTreeClassifier" if kind is Explaining else "GKModlDiscretizer"
        raise TypeError(
            f"this plot takes a GKModlNaiveBayes, an AveragedPETClassifier, a {other} or a "
            f"GKModlTreeRegressor, got a {type(model).__name__}"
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


def _draw_classes(ax: Axes, parts: list[Any], bins_by_part: list[Any], edges: Any) -> None:
    counts = np.array([list(part["counts"].values()) for part in parts])
    names, pooling = _class_legend(list(parts[0]["counts"]), counts.sum(axis=0))
    colours, counts = _colours(len(names)), counts @ pooling
    totals, weights = counts.sum(axis=0), np.maximum(counts.sum(axis=1), 1e-300)
    shown, full = np.arange(len(names)), 1.0
    if 0 < totals.sum() - totals.max() < _RARE_SHARE * totals.sum():
        shown = np.delete(shown, totals.argmax())
        rates = counts[:, shown].sum(axis=1) / weights
        full = min(1.5 * rates.max(), 1.0)
        for rate, middle in zip(rates.tolist(), (edges[:-1] + edges[1:]) / 2, strict=True):
            ax.text(1.08 + rate / full, middle, percent(rate), va="center", fontsize="small")
    colours = [colours[j] for j in shown]
    for part, bins in enumerate(bins_by_part):
        own, span = counts[[part]], edges[part : part + 2]
        for left, table in (0.0, bins @ pooling if bins.any() else own), (1.06, own):
            _draw_mosaic(ax, table[:, shown] / full, table.sum(axis=1), span, left, colours)
    scale = "" if full == 1 else f", up to {percent(full)}"
    ax.set_xticks([0.5, 1.56], [f"class shares in the summary{scale}", "in the partition"])
    ax.set_xlim(0, 2.06)
    _draw_legend(ax, [names[j] for j in shown], colours)


def _draw_means(
    ax: Axes, parts: list[Any], bins_by_part: list[Any], edges: Any, origin: float
) -> None:
    for part, bins, top, bottom in zip(parts, bins_by_part, edges, edges[1:], strict=False):
        bins = bins[bins[:, 0] > 0]
        middles = (bins[:, 0].cumsum() - bins[:, 0] / 2) / (bins[:, 0].sum() or 1)
        means = origin + bins[:, 1] / bins[:, 0]
        ax.plot(means, top + (bottom - top) * middles, ".", color="grey")
        ax.vlines(part["mean"], top, bottom, color=_FOR, linewidth=2.5)
    ax.set_xlabel("mean target in the summary (dots) and in the partition (lines)")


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


def _draw_mosaic(
    ax: Axes, counts: Any, weights: Any, span: Any, left: float, colours: list[Any]
) -> None:
    """A stripe per row of `counts`, as high as its weight and divided by its class shares."""
    counts, weights = counts[weights > 0], weights[weights > 0]
    if len(counts) == 0:
        return
    edges = span[0] + (span[1] - span[0]) * np.cumsum([0, *weights]) / weights.sum()
    low = np.full(len(counts), left)
    for shares, colour in zip(counts.T / weights, colours, strict=True):
        high = np.minimum(low + shares, left + 1)
        ax.stairs(high, edges, baseline=low, orientation="horizontal", fill=True, color=colour)
        low = high


def _draw_legend(ax: Axes, names: list[str], colours: list[Any]) -> None:
    # Names are set afterwards, as a legend drops those that start with an underscore.
    handles = [Patch(color=colour, label="class") for colour in colours]
    legend = ax.legend(
        handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small"
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **_LITERAL)
