"""A test of the stack on rows from all of history."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_const_double
from cython.cimports.libc.math import fabs, sqrt
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.window.reservoir import Rows, bytes_to_store
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, class_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles, ints_from
from cython.cimports.river_gkmodl.boosting.booster import Booster
from cython.cimports.river_gkmodl.boosting.objective import centre_of

from river_gkmodl._io.state import AMOUNT, require

MOST_PROBES = cython.declare(cython.int, 512)  # more tell a smaller harm, and teach no tree
LARGEST_SHARE = cython.declare(cython.double, 1.0 / 48)  # of the rows
DEVIATIONS = cython.declare(cython.double, 1.5)  # fewer gives up a good tree by chance
N_NEWTON_STEPS = cython.declare(cython.int, 4)


@cython.no_gc
@cython.cclass
class Probes:
    """A uniform sample of the rows, by value, which the booster holds out while they are in it.

    The next row is too easy a test where rows come in groups: a tree that knows only the present
    group passes it. It fails this one. The last test was at the row `tested_at`, and after the
    tree's `n_switches`.
    """

    def __init__(self, max_bytes: float) -> None:
        self.rows, self.max_bytes, self.tested_at, self.n_switches = Rows(), max_bytes, 0.0, 0.0

    def offer(self, row: Row, booster: Booster) -> cython.int:
        """The row that the booster has just kept."""
        size, store, outcome = booster.n_held, booster.store, class_outcome(0, 1.0)
        most: cython.int = min(MOST_PROBES, booster.most_rows // 32)
        is_full: cython.bint = (
            size >= most or self.rows.nbytes() + bytes_to_store(row) > self.max_bytes
        )
        probability = min(
            LARGEST_SHARE, size * fabs(store.weights[store.n_rows - 1]) / store.total_weight
        )
        if booster.chance.uniform() < (probability if is_full else LARGEST_SHARE):
            place = cython.cast(cython.int, size * booster.chance.uniform()) if is_full else size
            self.rows.write(place, row, cython.address(outcome), 1.0, 0.0)
            booster.hold_out(place)
        return 0

    def trust_in(self, stacked: p_const_double, booster: Booster) -> float:
        """How far to go from the booster's scores of the probes to these, from 0 to 1.

        It is an upper confidence bound on the best step, so chance takes nothing from the stack.
        """
        step, hessian, dispersion = 0.0, 0.0, 1.0
        for k in range(N_NEWTON_STEPS):
            fit: Fit = fit_of(stacked, booster, step)
            if k == 0 and booster.objective.loss.is_regression:  # as an order can inflate the noise
                dispersion = fit.dispersion
            hessian = fit.hessian / dispersion + 1e-9
            step = min(max(step - fit.gradient / dispersion / hessian, -0.5), 1.0)
        trust = step + DEVIATIONS / sqrt(hessian)
        return min(max(trust, 0.0), 1.0) if trust == trust else 0.0

    def renumber(self, numbers: list[int], scratch: Row) -> None:
        self.rows.renumber(ints_from(numbers), scratch)

    def nbytes(self) -> Py_ssize_t:
        return cython.sizeof(Probes) + self.rows.nbytes()

    def transfer(self, archive: Archive, n_features: int, booster: Booster) -> None:
        archive.attributes(self, "probes", tested_at=AMOUNT, n_switches=AMOUNT)
        (Rows() if archive.is_lean else self.rows).transfer(archive, n_features, 1)
        require(self.rows.size() >= booster.n_held, "a held row is lost")


def fit_of(stacked: p_const_double, booster: Booster, step: float) -> Fit:
    """The loss's derivatives in the step, with weights that add up to Kish's effective rows."""
    store, objective, width = booster.store, booster.objective, booster.store.n_outputs
    cells, outcome = doubles(2 * width), cython.declare(Outcome, class_outcome(0, 1.0))
    scores, gaps = cells.data, cells.data + width
    gradient = hessian = 0.0
    total = squares = errors = expected = 1e-30
    for k in range(booster.n_held):
        i: Py_ssize_t = booster.held.data[k]
        if objective.loss.is_regression:
            outcome.value = store.targets[i]
        else:
            outcome.label = cython.cast(cython.int, store.targets[i])
        for j in range(width):
            alone = store.scores[i * width + j] * booster.trainer.unit
            gaps[j] = stacked[k * width + j] - alone
            scores[j] = alone + step * gaps[j]
        derivatives, w = (
            objective.safe_derivatives_at(scores, cython.address(outcome)),
            fabs(store.weights[i]),
        )
        total, squares, centre = total + w, squares + w * w, centre_of(gaps, derivatives)
        for j in range(width):
            gap = (gaps[j] - centre) / derivatives.unit
            gradient += w * derivatives.gradients[j] * gap
            hessian += w * derivatives.hessians[j] * gap * gap
            errors += w * derivatives.gradients[j] * derivatives.gradients[j]
            expected += w * derivatives.hessians[j]
    return Fit(gradient * total / squares, hessian * total / squares, errors / expected)
