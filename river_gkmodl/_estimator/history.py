"""A running model's loss beside a baseline's, by block of rows, and an alarm when it collapses."""

from __future__ import annotations

import math
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double
from cython.cimports.libc.math import log
from cython.cimports.libc.string import memmove, memset
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.targets import Target
from cython.cimports.river_gkmodl._model.window.turns import note_turn, transfer_turns
from cython.cimports.river_gkmodl._modl.summaries.cells import p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles
from cython.cimports.river_gkmodl._util.loops import add_to

from river_gkmodl._data.times import datetime_at
from river_gkmodl._io.state import AMOUNT, COUNT, FLAG, LARGEST, REAL
from river_gkmodl._model.losses.targets import positive_class
from river_gkmodl._util.text import Report
from river_gkmodl._util.warning import warn_caller

N_CELLS = cython.declare(cython.int, 8)  # of a block
MOST_BLOCKS = 256
SHORTEST_BLOCK = cython.declare(cython.double, 100)  # rows
LONGEST_BLOCK = cython.declare(cython.double, 1000)  # until it is joined to another
LEAST_PROBABILITY = cython.declare(cython.double, 1e-6)
# The model is judged on stretches of so many rows, in which the target turns so often. A run of one
# class, or a sorted file, is no stretch.
STRETCH_ROWS = cython.declare(cython.double, 20)
STRETCH_TURNS = cython.declare(cython.int, 8)
PROVEN_STRETCHES = cython.declare(cython.double, 50)
PROVEN_SAVING = cython.declare(cython.double, 0.1)  # of the baseline's loss
# A stretch is bad if it loses by both these shares: of the baseline's usual loss, and of its last.
FAR_BEHIND = cython.declare(cython.double, 0.5)
BEHIND = cython.declare(cython.double, 0.3)
BAD_STRETCHES = cython.declare(cython.int, 3)  # in a row
DISASTER = cython.declare(cython.double, 2.5)  # times the baseline's loss. It counts twice
_COLLAPSE = (
    "this model has long beaten the mean of its labels, and is now far behind it. Check the latest "
    "labels and features, and see history(). If the change is real, the model will follow it"
)


@cython.no_gc
@cython.cclass
class History:
    """The baseline is the mean of the labels so far, which `counts` and `total` give.

    When there are too many blocks, the two older neighbours with the fewest rows merge. `saved` is
    the share of the baseline's loss that the model has saved on the `n_judged` stretches.
    """

    def __init__(self, max_bytes: float) -> None:
        self.buffer, self.counts, self.size, self.total = doubles(0), doubles(1), 0, 0.0
        self.most_blocks = min(max(max_bytes / 8192, 8), MOST_BLOCKS)
        self.n_drifts = self.n_rows = self.saved = self.n_judged = 0.0
        self.recent_loss = self.recent_baseline = self.usual_baseline = 0.0
        self.n_bad = self.is_alarmed = 0

    def note(
        self,
        fresh: p_const_double,
        served: p_const_double,
        outcome: p_outcome,
        target: Target,
        moment: Moment,
    ) -> cython.int:
        """A row's prediction just before it is learned, and the one that was served for it.

        The alarm goes by the first, as the baseline too knows all labels so far.
        """
        self.counts.reserve(target.n_scores)
        block, counts, w = self.open_block(moment.n_rows), self.counts.data, outcome.w
        observed: float
        if target.n_scores != target.n_counts:
            predicted, observed = served[0], outcome.value
            gap = counts[0] / self.total - observed if self.total > 0 else fresh[0] - observed
            loss, baseline_loss = (predicted - observed) * (predicted - observed), gap * gap
            fresh_loss = (fresh[0] - observed) * (fresh[0] - observed)
            counts[0] += w * observed
        else:
            best: cython.int = target.n_scores == 2
            for j in range(target.n_scores if target.n_scores > 2 else 0):
                best = j if served[j] > served[best] else best
            predicted, observed = served[best], outcome.label == best
            if target.n_scores == 1:
                predicted = observed = 0.0
            loss = fresh_loss = -log(max(fresh[outcome.label], LEAST_PROBABILITY))
            if served != fresh:
                loss = -log(max(served[outcome.label], LEAST_PROBABILITY))
            baseline_loss = -log(
                (counts[outcome.label] + 0.5) / (self.total + 0.5 * target.n_scores)
            )
            counts[outcome.label] += w
        block.end, block.time = moment.n_rows, max(block.time, moment.time)
        block.weight += w
        block.loss += w * loss
        block.baseline_loss += w * baseline_loss
        block.predicted += w * predicted
        block.observed += w * observed
        block.n_drifts += max(moment.n_drifts - self.n_drifts, 0.0)
        self.total, self.n_drifts = self.total + w, moment.n_drifts
        self.watch(fresh_loss, baseline_loss, outcome)
        return 0

    def open_block(self, now: float) -> cython.pointer[Block]:
        blocks = cython.cast(cython.pointer[Block], self.buffer.data)
        start = blocks[self.size - 2].end if self.size > 1 else 0.0
        length: float = SHORTEST_BLOCK if start < 10 * LONGEST_BLOCK else LONGEST_BLOCK
        if self.size > 0 and now - start <= length:
            return blocks + self.size - 1
        if self.size >= self.most_blocks:
            shortest, fewest = 0, blocks[1].end
            for k in range(1, self.size // 2):
                if blocks[k + 1].end - blocks[k - 1].end < fewest:
                    shortest, fewest = k, blocks[k + 1].end - blocks[k - 1].end
            cells = self.buffer.data + N_CELLS * shortest
            add_to(cells + N_CELLS + 1, cells + 1, N_CELLS - 2)
            blocks[shortest + 1].time = max(blocks[shortest].time, blocks[shortest + 1].time)
            self.size -= 1
            memmove(cells, cells + N_CELLS, 8 * N_CELLS * (self.size - shortest))
        self.buffer.reserve(N_CELLS * (self.size + 1))
        memset(self.buffer.data + N_CELLS * self.size, 0, 8 * N_CELLS)
        block = cython.cast(cython.pointer[Block], self.buffer.data) + self.size
        block.time, self.size = -LARGEST, self.size + 1
        return block

    def watch(self, loss: float, baseline_loss: float, outcome: p_outcome) -> None:
        note_turn(cython.address(self.turns), outcome.value + outcome.label)
        self.recent_loss += outcome.w * loss
        self.recent_baseline += outcome.w * baseline_loss
        self.n_rows += 1
        if self.n_rows < STRETCH_ROWS or self.turns.count < STRETCH_TURNS:
            return
        # A stretch that is easy for the baseline by luck says nothing against the model.
        usual = max(self.recent_baseline, self.usual_baseline * self.n_rows)
        # Wrong labels can trouble the baseline too, so the gap is measured by its usual loss.
        gap = max(FAR_BEHIND * self.usual_baseline * self.n_rows, BEHIND * usual)
        is_bad: cython.bint = self.recent_loss > usual + gap
        self.n_bad = (self.n_bad + 1 + (self.recent_loss > DISASTER * usual)) * is_bad
        if self.n_bad >= BAD_STRETCHES:
            self.is_alarmed |= self.n_judged >= PROVEN_STRETCHES and self.saved > PROVEN_SAVING
            self.n_judged = self.saved = 0.0
        elif not is_bad:
            self.n_judged = min(self.n_judged + 1, 10 * PROVEN_STRETCHES)
            self.saved += (1 - self.recent_loss / (usual + 1e-300) - self.saved) / self.n_judged
            self.usual_baseline += (
                self.recent_baseline / self.n_rows - self.usual_baseline
            ) / self.n_judged
        self.recent_loss = self.recent_baseline = self.n_rows = 0.0
        self.turns.count = 0

    def sound_alarm(self) -> None:
        self.is_alarmed = False
        warn_caller(_COLLAPSE, RuntimeWarning)

    def report(self, target: Target) -> Report:
        """The time is listed if it mostly rises, as a date of birth does not."""
        owner: Any = target
        of_numbers, rows, start = target.n_scores != target.n_counts, Report(), 0
        is_reversed = not of_numbers and target.n_scores == 2 and positive_class(owner.labels) == 0
        table = self.buffer.to_array(N_CELLS * self.size).reshape(-1, N_CELLS)
        steps = np.diff(table[:, N_CELLS - 1])
        has_times = np.any(table[:, N_CELLS - 1] > -LARGEST) and 4 * sum(steps < 0) <= len(steps)
        for end, weight, *sums, n_drifts, time in table.tolist():
            loss, baseline_loss, predicted, observed = np.divide(sums, weight or math.nan).tolist()
            if of_numbers:
                loss, baseline_loss = math.sqrt(loss), math.sqrt(baseline_loss)
                predicted, observed = predicted + owner.origin, observed + owner.origin
            elif is_reversed:
                predicted, observed = 1 - predicted, 1 - observed
            row = {"start": start, "rows": int(end), "loss": loss, "baseline_loss": baseline_loss}
            row |= {"time": datetime_at(time)} if has_times else {}
            rows.append(
                row | {"predicted": predicted, "observed": observed, "drifted": n_drifts > 0}
            )
            start = int(end)
        return rows

    def nbytes(self) -> Py_ssize_t:
        return cython.sizeof(History) + 200 + 12 * (N_CELLS * self.size + self.counts.size)

    def transfer(self, archive: Archive) -> None:
        self.size = archive.length("history.size", self.size, "history.blocks")
        self.buffer = archive.array(
            "history.blocks", self.buffer, N_CELLS * self.size, -LARGEST, LARGEST
        )
        size = archive.integer("history.n_counts", self.counts.size, 1)
        self.counts = archive.array("history.counts", self.counts, size, -LARGEST, LARGEST)
        self.total = archive.number("history.total", self.total)
        archive.attributes(self, "history", n_drifts=AMOUNT)
        transfer_turns(archive, cython.address(self.turns))
        archive.attributes(self, "history", n_rows=AMOUNT, saved=REAL, n_judged=AMOUNT)
        archive.attributes(
            self, "history", recent_loss=REAL, recent_baseline=REAL, usual_baseline=REAL
        )
        archive.attributes(self, "history", n_bad=COUNT, is_alarmed=FLAG)
