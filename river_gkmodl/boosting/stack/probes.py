"""A test of the stack on rows from all of history."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_const_double
from cython.cimports.libc.math import fabs
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.window.reservoir import Rows, bytes_to_store
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, class_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles, ints_from
from cython.cimports.river_gkmodl.boosting.booster import Booster

from river_gkmodl._io.state import AMOUNT, require

MOST_PROBES = cython.declare(cython.int, 512)  # more tell a smaller harm, and teach no tree
LARGEST_SHARE = cython.declare(cython.double, 1.0 / 48)  # of the rows
# The curvature of the prior that the stack is right. Less gives up a good tree by chance.
PRIOR_CURVATURE = cython.declare(cython.double, 4)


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
        odds = min(LARGEST_SHARE, size * fabs(store.weights[store.n_rows - 1]) / store.total_weight)
        if booster.chance.uniform() < (odds if is_full else LARGEST_SHARE):
            place = cython.cast(cython.int, size * booster.chance.uniform()) if is_full else size
            self.rows.write(place, row, cython.address(outcome), 1.0, 0.0)
            booster.hold_out(place)
        return 0

    def trust_in(self, stacked: p_const_double, booster: Booster) -> float:
        """How far to go from the booster's scores of the probes to these, from 0 to 1."""
        store, objective, width = booster.store, booster.objective, booster.store.n_outputs
        scores, outcome = doubles(width), cython.declare(Outcome, class_outcome(0, 1.0))
        trust, dispersion = 0.0, 1.0
        for step in range(4):
            gradient = curvature = 0.0
            total = squares = errors = expected = 1e-30
            for k in range(booster.n_held):
                i = booster.held.data[k]
                own, w = store.scores + i * cython.cast(Py_ssize_t, width), fabs(store.weights[i])
                if objective.loss.holds_sums:
                    outcome.value = store.targets[i]
                else:
                    outcome.label = cython.cast(cython.int, store.targets[i])
                for j in range(width):
                    alone = own[j] * booster.forester.unit
                    scores.data[j] = alone + trust * (stacked[k * width + j] - alone)
                slopes = objective.slopes_at(scores.data, cython.address(outcome))
                total, squares = total + w, squares + w * w
                for j in range(width):
                    gap = (stacked[k * width + j] - own[j] * booster.forester.unit) / slopes.unit
                    gradient += w * slopes.gradients[j] * gap
                    curvature += w * slopes.curvatures[j] * gap * gap
                    errors += w * slopes.gradients[j] * slopes.gradients[j]
                    expected += w * slopes.curvatures[j]
            if (
                step == 0 and objective.loss.holds_sums
            ):  # the order of the rows can inflate the noise
                dispersion = errors / expected
            evidence = total / squares / dispersion
            change = evidence * gradient + PRIOR_CURVATURE * (trust - 1)
            change /= evidence * curvature + PRIOR_CURVATURE
            trust = min(max(trust - change, 0.0), 1.0) if change == change else trust
        return trust

    def renumber(self, numbers: list[int], scratch: Row) -> None:
        self.rows.renumber(ints_from(numbers), scratch)

    def nbytes(self) -> Py_ssize_t:
        return cython.sizeof(Probes) + self.rows.nbytes()

    def transfer(self, archive: Archive, n_features: int, booster: Booster) -> None:
        archive.attributes(self, "probes", tested_at=AMOUNT, n_switches=AMOUNT)
        (Rows() if archive.is_lean else self.rows).transfer(archive, n_features, 1)
        require(self.rows.size() >= booster.n_held, "a held row is lost")
