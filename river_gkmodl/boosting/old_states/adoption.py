"""A booster and a stack as format 4 saved them, when they borrowed from their tree."""

from __future__ import annotations

from typing import Any

import numpy as np

from river_gkmodl._data.row import Kind
from river_gkmodl._data.schema import Schema
from river_gkmodl._io.archive import Archive
from river_gkmodl._io.old_formats.arrays import Arrays
from river_gkmodl._io.old_formats.format_5 import GROWN_UP, combiners
from river_gkmodl._io.state import State, require
from river_gkmodl._model.additive.model import Model
from river_gkmodl._model.window.window import Window
from river_gkmodl.boosting.booster import Booster
from river_gkmodl.boosting.old_states.continuity import ContinuityScorer
from river_gkmodl.boosting.rows.columns import Column, Encoding
from river_gkmodl.boosting.rows.latest import Latest
from river_gkmodl.boosting.rows.vocabulary import FIRST, MOST, Vocabulary
from river_gkmodl.boosting.stack.stack import Stack

N_CENTRING_VALUES = 200_000


def transfer_members(owner: Any, archive: Archive) -> Any:
    """Save or load all of a boosting model's core but its tree. Returns the scorer to use."""
    old, n_scores = archive.value("boosting.format_4", None), owner.target.n_scores
    if old is not None:
        adopt_booster(owner.booster, owner.schema, owner.model, owner.tree.window, n_scores, old)
        continuity = adopt_stack(owner.stack, n_scores, old)
        archive, has_continuity = Archive(continuity), bool(continuity)
    else:
        owner.transfer_members(archive)
        has_continuity = isinstance(owner.scorer, ContinuityScorer)
        has_continuity = archive.flag("boosting.has_continuity", has_continuity)
    scorer = owner.scorer
    if has_continuity and archive.is_reading:
        scorer = ContinuityScorer(owner.tree, owner.booster, owner.levels, owner.stack)
    scorer.transfer(archive)
    return scorer


def adopt_booster(
    booster: Booster, schema: Schema, root: Model, window: Window, n_scores: int, saved: State
) -> None:
    """It must be blank. The rest is of its tree, which has been loaded."""
    old, statistics = Arrays(saved), booster.objective.statistics
    statistics.copy(root.statistics)
    n_rows = min(window.n_rows, N_CENTRING_VALUES // (len(schema.names) + 1) + 1)
    booster.bin_mapper.take(*_columns(old, schema, root, Latest(window, schema, n_rows)))
    n_columns, n_classes = (
        len(booster.bin_mapper.columns),
        n_scores * (not statistics.is_regression),
    )
    booster.ensemble.transfer(Archive(saved), n_columns, n_scores, n_classes > 0)
    [booster.trainer.unit], [booster.objective.noise] = map(
        old.each, ("booster.unit", "gradients.noise")
    )
    [booster.penalty_share] = old.each("booster.price_share")
    slope = combiners([(old.array("newton.weights")[16:], [1.0], [0.0], 1000)])
    booster.calibration.transfer(Archive(dict(slope)), n_scores, n_classes)
    [n_rows], [n_outputs] = (map(int, old.each(f"binned.{n}")) for n in ("n_rows", "n_outputs"))
    tables = {
        name: np.frombuffer(old[f"binned.{name}"][0], dtype).reshape(n_rows, width).copy()
        for name, dtype, width in (
            *(("codes", "u1", n_columns), ("targets", "<f8", 1)),
            *(("weights", "<f4", 1), ("scores", "<f4", n_outputs)),
        )
    }
    tables["clocks"] = np.array(list(map(booster.tick, tables["targets"][:, 0].tolist())))[:, None]
    tables["ids"] = np.zeros((n_rows, len(booster.bin_mapper.vocabularies)))
    tables["folds"] = np.zeros((n_rows, 1))
    booster.store.load(tables, 0, n_classes)
    booster.take_loaded_rows()


def _columns(old: Arrays, schema: Schema, root: Model, latest: Latest) -> tuple[Any, Any]:
    columns: list[Column] = []
    vocabularies: dict[int, Any] = {}
    names = ("feature", "encoding", "label", "usual_code", "is_timeline", "is_drifting")
    fields = [old.array(f"column.{name}").astype(int).tolist() for name in names]
    points = np.split(old.array("column.points"), old.array("column.size").cumsum().astype(int))
    [is_sorted] = old.each("booster.is_sorted")
    for place, (feature, encoding, label, *marks) in enumerate(zip(*fields, strict=True)):
        state = root.features.state(feature) if feature >= 0 else None
        if feature < 0 or (encoding == Encoding.MEANS and (is_sorted or state is None)):
            columns.append(Column())
            continue
        is_nominal = schema.kind_of(feature) == Kind.CATEGORY
        require(is_nominal == (encoding != Encoding.INTERVALS), "a wrong column")
        columns.append(column := Column(feature, encoding, label))
        column.usual_code, column.is_timeline, column.is_drifting = marks
        column.set_bins(points[place], np.frombuffer(old["column.codes"][place], "u1"))
        if not is_nominal:
            column.centres = _centres(points[place], latest.column(feature)[1])
            continue
        if feature not in vocabularies:
            vocabularies[feature] = Vocabulary(feature, len(vocabularies))
        column.vocabulary = vocabularies[feature]
        _list_categories(column, state and state.summary, root.statistics.is_regression)
    return columns, list(vocabularies.values())


def _centres(cuts: Any, values: Any) -> Any:
    centres = np.append(cuts, np.nextafter(cuts[-1:], np.inf) if len(cuts) else 0.0)
    centres[np.searchsorted(cuts, values)] = values
    return centres


def _list_categories(column: Column, summary: Summary | None, is_regression: bool) -> None:
    vocabulary = column.vocabulary
    keys, cells = summary.tuples() if summary else (np.zeros(0), np.zeros((0, 2)))
    keys, cells = keys[keys >= 0][: MOST - 100], cells[keys >= 0][: MOST - 100]
    weights = cells[:, 0] if is_regression else cells.sum(axis=1)
    names = dict(summary.known_values()) if summary else {}
    counts = dict.fromkeys(column.bins()[0].tolist(), 0.0) | dict(zip(keys, weights, strict=True))
    for key, count in counts.items():
        if vocabulary.ids_of([key])[0] < FIRST:
            vocabulary.add(key, names.get(key), max(count, 0.0))
    output = 1 if is_regression else column.label
    if column.encoding == Encoding.MEANS and output < cells.shape[1]:
        sums = column.sum_table()
        shares = np.column_stack([weights, cells[:, output]]) / sums.shape[1]
        sums[vocabulary.ids_of(keys.tolist())] = shares[:, None]
        column.set_sums(sums)


def adopt_stack(stack: Stack, n_scores: int, saved: State) -> State:
    """It must be blank. Returns the state of what weighs the latest rows, unless it is settled."""
    old, continuity = Arrays(saved), Arrays()
    weights = old.array("newton.weights")[10:13]
    hessian = old.array("newton.hessian")[50:75].reshape(5, 5)[:3, :3]
    fresh = combiners([(weights, weights, hessian, GROWN_UP)])
    stack.fresh.transfer(Archive(dict(fresh)), n_scores, 0)
    stack.find_lasting()
    if old.array("stack.is_settled")[0]:
        stack.is_frozen = stack.follows
        return {}
    near, far = old.each("continuity.means")
    slope = max(far - near, 0.0) / (old.array("continuity.variances").mean() + 0.01)
    residuals = old.array("stack.residuals")
    residuals = np.pad(residuals, (0, n_scores - len(residuals)))
    residuals = np.diff(residuals) if n_scores == 2 else residuals
    codes = np.frombuffer(old["continuity.codes"][0], "u1")
    continuity.put("continuity", slope=slope, intercept=-slope * (near + far) / 2)
    continuity.put("continuity", is_sorted=old.array("booster.is_sorted"))
    continuity.put("continuity", live=old.array("stack.weights"), size=len(codes), codes=codes)
    continuity.put("continuity", n_outputs=len(residuals), errors=residuals)
    return dict(continuity)
