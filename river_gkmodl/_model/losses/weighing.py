"""The unit that turns users' weights into effective rows, so that their scale does not matter."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._io.archive import Archive

from river_gkmodl._io.state import AMOUNT, COUNT, FLAG

# The unit changes only by more than this factor, as all that was learned must then be rescaled.
TOLERANCE = cython.declare(cython.double, 1.25)
LIGHTEST = cython.declare(cython.double, 1e-140)  # so that a square is above 0
MOST_CELLS = cython.declare(cython.int, 1024)  # rows that decide whether the weights are counts
# The echoes per class that show a long table of counts. Fewer takes more surveys for one.
ECHOES_PER_CLASS = cython.declare(cython.int, 6)
# A short table has its counts as evidence up to this many rows, though none of them is small.
MOST_COUNTED = cython.declare(cython.double, 4096)


@cython.no_gc
@cython.cclass
class Weighing:
    """The `unit` is Kish's: the sum of the squared weights over the sum of the weights.

    The `largest` weight is left out of those sums, or one typo would outweigh a million rows.

    A table of counts has far more evidence than rows. It gives itself away: it repeats a row
    with other labels (an *echo*), and never with the same one. `cells` has the rows so far, until
    that is decided. Its unit is the `smallest` count.
    """

    def __init__(self, half_life: float = 0.0) -> None:
        self.unit, self.smallest, self.is_uniform, self.is_counting = 1.0, 1.0, True, False
        self.decay = 0.5 ** (1 / half_life) if half_life else 1.0
        self.total = self.largest = self.others = self.other_squares = 0.0
        self.n_cells = self.n_echoes = 0
        self.cells: Any = {}

    def note_row(self, w: float, row: Row, label: cython.int, n_classes: cython.int) -> cython.int:
        is_plain: cython.bint = w == 1 and self.is_uniform and self.unit == 1
        if self.n_cells < MOST_CELLS and not is_plain:
            self.note_cell(row.fingerprint(), label, n_classes)
        return 0

    def may_be_counts(self) -> cython.bint:
        return self.is_counting or (self.n_echoes > 0 and self.n_cells < MOST_CELLS)

    def note(self, w: float) -> None:
        if self.largest == 0:
            self.unit = self.smallest = max(w, LIGHTEST)
        self.smallest = max(min(self.smallest, w), LIGHTEST)
        self.is_uniform &= w == self.unit
        self.others *= self.decay
        self.other_squares *= self.decay
        self.add(max(w, LIGHTEST))

    def add(self, w: float) -> None:
        smaller = min(w, self.largest)
        self.largest = max(w, self.largest * self.decay if w < self.largest else self.largest)
        self.others += smaller
        self.other_squares += smaller * smaller

    def note_cell(self, fingerprint: float, label: cython.int, n_classes: cython.int) -> cython.int:
        labels = self.cells.get(fingerprint, ())
        if label not in labels:
            self.cells[fingerprint] = (*labels, label)
            self.n_echoes += len(labels) > 0
            is_short: cython.bint = self.n_echoes >= 2 and 4 * self.n_echoes > self.n_cells
            self.is_counting = is_short or self.n_echoes >= ECHOES_PER_CLASS * n_classes
        else:
            self.is_counting = False
        self.n_cells = MOST_CELLS if label in labels else self.n_cells + 1
        if self.n_cells == MOST_CELLS:
            self.cells = {}
        return 0

    def due_unit(self) -> float:
        if self.others == 0 or (self.is_uniform and not self.is_counting):
            return self.unit
        unit = self.other_squares / self.others
        if self.is_counting:
            unit = min(self.smallest, max((self.others + self.largest) / MOST_COUNTED, 1.0))
        return self.unit if self.unit / TOLERANCE < unit < self.unit * TOLERANCE else unit

    def keeps_unit(self, w: float) -> cython.bint:
        """Whether a row of this weight is sure to leave the unit as it is."""
        return (
            self.is_uniform
            and w == self.unit
            and (w <= 1 or self.n_cells == MOST_CELLS and not self.is_counting)
        )

    def scale(self, factor: float) -> None:
        """As if each weight had been so many times as large."""
        self.unit, self.smallest = factor * self.unit, factor * self.smallest
        self.largest, self.others = factor * self.largest, factor * self.others
        self.other_squares *= factor * factor

    def merge(self, other: Weighing) -> float:
        """Add another's rows, and return the unit that is then due."""
        if self.largest == 0:
            self.unit, self.smallest = other.unit, other.smallest
        if other.largest > 0:
            self.is_uniform &= other.is_uniform and other.unit == self.unit
            self.smallest = min(self.smallest, other.smallest)
            self.is_counting |= other.is_counting
            self.total, self.others = self.total + other.total, self.others + other.others
            self.other_squares += other.other_squares
            self.add(other.largest)
        return self.due_unit()

    def transfer(self, archive: Archive) -> None:
        archive.attributes(self, "weighing", unit=(1e-150, 1e30), total=AMOUNT, largest=AMOUNT)
        archive.attributes(self, "weighing", others=AMOUNT, other_squares=AMOUNT, is_uniform=FLAG)
        archive.attributes(self, "weighing", is_counting=FLAG, n_echoes=COUNT, n_cells=COUNT)
        archive.attributes(self, "weighing", smallest=(1e-150, 1e30))
        cells = archive.items("weighing.cells", () if archive.is_lean else self.cells.items())
        self.cells.update({float(fingerprint): tuple(labels) for fingerprint, labels in cells})
