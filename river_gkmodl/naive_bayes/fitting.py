"""Fitting an additive model's weights to convergence, for a predictor."""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import log
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._model.additive.model import Model, Trainer
from cython.cimports.river_gkmodl._model.additive.optimiser import annealing_at
from cython.cimports.river_gkmodl._model.scoring.scores import Scores
from cython.cimports.river_gkmodl._model.scoring.votes import Draw
from cython.cimports.river_gkmodl._model.window.reservoir import Reservoir

N_PASSES = 48  # more settles closer, and takes time
# What the latest rows must save beyond Akaike's price. Less follows a drift sooner, and jitters.
DRIFT_NATS = 8.0
OUTGROWN = 0.2  # less makes the cuts of two predictors differ by chance


def has_outgrown_cuts(model: Model) -> bool:
    """Whether the rows since the last refresh crowd an outer interval, as a rising price's do."""
    for state in model.features.states:
        if state is not None and state.partition is not None and not state.summary.nominal:
            (values, counts), cuts = state.summary.tuples(), state.partition.cuts()
            fitted = state.partition.class_counts().sum(axis=1)[: len(cuts) + 1]
            weights = np.bincount(np.searchsorted(cuts, values), counts.sum(axis=1), len(fitted))
            growth = (weights / (fitted + 1))[[0, len(cuts)]].max() - 1
            if growth > 2 * (weights.sum() / fitted.sum() - 1) + OUTGROWN:
                return True
    return False


def fit_weights(model: Model, trainer: Trainer, scratch: Row) -> None:
    """To the whole history, unless weights from the latest rows do clearly better on those."""
    latest, history = trainer.reservoir, trainer.history
    if latest.is_cramped():  # the weights would overfit so few rows
        return
    if history.n_rows <= latest.n_rows:
        anneal(model, latest, scratch, N_PASSES if model.settings.stationary else N_PASSES // 4)
        return
    anneal(model, latest, scratch, N_PASSES // 4)
    to_beat = loss_on(model, latest, scratch) + model.terms.size + model.statistics.n_counts
    # That sample has the class shares of all time, so a feature that moves them looks like a drift.
    # The history's own recent rows have their true shares.
    since = model.now - latest.horizon
    to_match = loss_on(model, history, scratch, since) - DRIFT_NATS
    anneal(model, history, scratch, N_PASSES)
    is_behind = loss_on(model, latest, scratch) > to_beat + DRIFT_NATS
    if is_behind and loss_on(model, history, scratch, since) > to_match:
        anneal(model, latest, scratch, N_PASSES // 2)


def anneal(model: Model, rows: Reservoir, scratch: Row, n_passes: cython.int) -> cython.int:
    draw = cython.declare(Draw)
    scored, n_steps = Scores(), n_passes * rows.n_rows
    rows.sweeps = True
    for step in range(n_steps):
        model.settings.annealing = annealing_at(step, n_steps)
        if rows.draw(model.statistics, 0.0, scratch, cython.address(draw)):
            model.replay(scratch, cython.address(draw), model.optimiser.n_scores, scored)
    rows.sweeps = False
    return 0


def loss_on(model: Model, rows: Reservoir, scratch: Row, since: float = 0.0) -> float:
    """The nats of one pass, with each row left out of the counts. Each call draws the same rows."""
    draw = cython.declare(Draw)
    scored, total, rows.n_draws, rows.n_replays = Scores(), 0.0, 0.0, 0.0
    model.settings.annealing = 1e-12
    for _ in range(4 * rows.n_rows):
        if rows.draw(model.statistics, 0.0, scratch, cython.address(draw)) and draw.time >= since:
            model.replay(scratch, cython.address(draw), model.optimiser.n_scores, scored)
            total -= draw.importance * log(scored.prediction[draw.outcome.label] + 1e-9)
    return total / 4
