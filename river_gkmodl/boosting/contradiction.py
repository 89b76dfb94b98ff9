"""Old rows lose weight where like rows have contradicted them for long.

Rows are *like* if they share a leaf of a tree that was grown to tell the errors on old rows from
those on recent ones. The history is cut into eras, and the last four are short. An older era is
contradicted in a leaf only if each of those four has rows there, and all disagree with it the same
way. So a new region, a storm or one bad file takes nothing away.

Time is the store's clock, which ticks when the target turns. A file that is sorted by its target
is then one moment, and contradicts nothing.
"""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import p_const_float
from cython.cimports.libc.math import fabs
from cython.cimports.river_gkmodl._util.buffers import data_of
from cython.cimports.river_gkmodl._util.loops import count_below
from cython.cimports.river_gkmodl.boosting.rows.bin_mapper import BinMapper
from cython.cimports.river_gkmodl.boosting.rows.store import Store
from cython.cimports.river_gkmodl.boosting.trees.leaves import LeafFitter

from river_gkmodl.tree.drift import LASTING_SHARE

FEWEST_TICKS = 4  # in an era
N_SAMPLED = 2048  # rows that place the eras
DEVIATIONS = 2  # that chance may put between two eras
# A change is gross if it costs a row so many nats, and this share of all that the trees save. A
# season seldom does. A slight change must last for some more eras, about 30% of the history.
GROSS_NATS, GROSS_SHARE = 0.2, 0.2
N_LONGER = 3
LARGEST_LOSS = 3  # the logarithm of the weight that one test can take


def find_eras(store: Store) -> Any:
    """The clock at which each era but the first starts, or None if too little has happened."""
    step = store.n_rows // N_SAMPLED + 1
    clocks, weights = store.table("clocks")[::step, 0], store.table("weights")[::step, 0]
    order = np.argsort(clocks, kind="stable")
    clocks, below = clocks[order].astype(float), np.abs(weights[order]).cumsum(dtype=float)
    n_old, recent = N_ERAS - N_RECENT, 1 - LASTING_SHARE
    shares = np.append(np.arange(1, n_old) * recent / n_old, np.linspace(recent, 1, N_RECENT + 1))
    starts = clocks[np.searchsorted(below, shares * below[len(below) - 1]).clip(0, len(below) - 1)]
    for era in range(N_ERAS - 2, -1, -1):
        starts[era] = min(starts[era], starts[era + 1] - FEWEST_TICKS)
    starts[starts < clocks[0] + FEWEST_TICKS] = -1
    return starts[: N_ERAS - 1] if starts[n_old - 1] > 0 else None


def recent_start(starts: Any) -> int:
    return int(starts[N_ERAS - N_RECENT - 1])


def discount(
    store: Store,
    bin_mapper: BinMapper,
    fitter: LeafFitter,
    cells: p_const_float,
    output: cython.int,
    n_nodes: cython.int,
    starts: Any,
    penalty: float,
    skill: float,
    forgetting: float,
) -> float:
    """The fitter has each row's leaf. Returns the weight that was taken."""
    table, edges = np.zeros((n_nodes, N_ERAS, 3)), np.ascontiguousarray(starts - 0.5)
    sums, points, width = data_of(table), data_of(edges), store.n_outputs
    for i in range(cython.cast(cython.Py_ssize_t, store.n_rows)):
        era = count_below(points, N_ERAS - 1, store.clocks[i])
        own = sums + 3 * (N_ERAS * fitter.places[i] + era)
        own[0] += cells[2 * width * i + output]
        own[1] += cells[2 * width * i + width + output]
        own[2] += max(store.weights[i], 0)
    table[..., 2] *= store.evidence()
    kept = np.exp(-log_losses(table, penalty, skill, forgetting))
    factors, lost = data_of(kept), 0.0
    for i in range(cython.cast(cython.Py_ssize_t, store.n_rows if kept.min() < 1 else 0)):
        factor = factors[
            N_ERAS * fitter.places[i] + count_below(points, N_ERAS - 1, store.clocks[i])
        ]
        if factor < 1:
            taken = fabs(store.weights[i]) * (1 - factor)
            bin_mapper.count(store, i, -taken)
            store.weights[i] *= factor
            lost += taken
    return lost


def log_losses(table: Any, penalty: float, skill: float, forgetting: float) -> Any:
    """By leaf and era. A change soon counts if it is gross, and a slight one once it is old."""
    recent, weights = disagreements(table, penalty, N_RECENT), table[..., 2]
    least = max(GROSS_NATS, GROSS_SHARE * skill)
    overall = (recent * weights).sum(axis=0) / (weights.sum(axis=0) + 1e-9)
    gross = recent * ((recent > 2 * least) | (overall > least))
    lasting = disagreements(table, penalty, N_RECENT + N_LONGER)
    return np.minimum(forgetting * np.maximum(gross, lasting), LARGEST_LOSS)


def disagreements(table: Any, penalty: float, n_last: int) -> Any:
    """By leaf and era, the nats that a row of any of the last eras loses under that era's step."""
    gradients, hessians, weights = table[..., 0], table[..., 1], table[..., 2]
    steps, variances = -gradients / (hessians + penalty), 1 / (hessians + 1e-9)
    last = slice(N_ERAS - n_last, None)
    above = steps[:, last].min(axis=1, keepdims=True) - steps
    below = steps - steps[:, last].max(axis=1, keepdims=True)
    chance = variances + variances[:, last].max(axis=1, keepdims=True) / 2
    excess = np.maximum(np.maximum(above, below), 0) ** 2 - DEVIATIONS**2 * chance
    hessian = hessians.sum(axis=1, keepdims=True) / (weights.sum(axis=1, keepdims=True) + 1e-9)
    return np.maximum(excess, 0) * hessian / 2
