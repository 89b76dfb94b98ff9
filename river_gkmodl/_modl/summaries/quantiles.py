"""The Greenwald-Khanna quantile summary, with class counts in its tuples.

Tuple i holds the weight that equals its value (TIE) and weight that lies below it (LOOSE). DELTA
bounds the weight below its value that later tuples hold. With R the weight of tuples 0 to i - 1,
any point strictly between values i - 1 and i has a rank from R to R + LOOSE + DELTA.
"""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.math import INFINITY, NAN, fabs, floor, isfinite
from cython.cimports.libc.string import memcpy, memmove, memset
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._modl.summaries.cells import (
    BORN,
    DELTA,
    FOCUS,
    LOOSE,
    TIE,
    TUPLE_HEAD,
    Outcome,
    class_outcome,
    count_outcome,
    p_outcome,
    weight_of,
)
from cython.cimports.river_gkmodl._modl.summaries.summary import (
    Summary,
    Table,
    add_mapped,
    lowest_cell,
    new_table,
)
from cython.cimports.river_gkmodl._util.buffers import (
    Doubles,
    argsort,
    count_below_each,
    doubles,
    ints,
    scale,
)
from cython.cimports.river_gkmodl._util.loops import add_to, block_bytes, count_below

from river_gkmodl._io.state import AMOUNT
from river_gkmodl._util.arguments import MIN_TUPLES

# Tuples are kept small within this share of the weight around the cuts, by up to this factor.
# More places the known cuts better, and leaves fewer tuples to find new ones with.
FOCUS_REACH = cython.declare(cython.double, 0.1)
SHARPEST_FOCUS = cython.declare(cython.double, 128)
MODEL_SLACK = 2.5  # more is faster, with a larger rank error


@cython.no_gc
@cython.cclass
class Quantiles(Summary):
    """At most `capacity` tuples, or with `epsilon` above 0 as many as that error needs.

    A `slack` above 1 gives up some worst-case error for tuples that move less. That is faster, and
    keeps class counts nearer to the values they came with. If it `interpolates`, a new tuple takes
    its share of the class counts of the one that it splits.
    """

    def __init__(
        self,
        capacity: cython.int,
        epsilon: float,
        slack: float = 1.0,
        interpolates: cython.bint = False,
        is_regression: cython.bint = False,
    ) -> None:
        Summary.__init__(self, False, capacity, TUPLE_HEAD, is_regression)
        self.epsilon, self.slack, self.interpolates = epsilon, slack, interpolates
        # DELTA shrinks beside a growing total, so it counts less unless the error is guaranteed.
        self.delta_weight = 1.0 if epsilon > 0 else 0.75
        self.total = self.ticks = 0.0
        self.room = 0.0  # a tuple takes in neighbours until it costs this share of the total
        self.values = doubles(0)
        self.allocate(0)

    def entry(self, i: Py_ssize_t) -> p_double:
        return self.cells + i * self.stride

    def add(self, value: float, label: cython.int, w: float) -> cython.int:
        outcome: Outcome = class_outcome(label, w)
        place = count_below(self.points, self.size, value)
        return self.add_at(place, value, cython.address(outcome))

    def add_each(
        self, values: p_const_double, outcomes: p_outcome, n_values: cython.int
    ) -> cython.int:
        """Add the values that are not NaN. They are sought 16 at a time."""
        places = cython.declare(cython.int[16])
        for r in range(n_values):
            if r & 15 == 0:
                n_sought = min(16, n_values - r)
                count_below_each(self.points, self.size, values + r, n_sought, places)
            value, points = values[r], self.points
            i: Py_ssize_t = min(places[r & 15], self.size)
            while i > 0 and points[i - 1] >= value:  # tuples came or went since the search
                i -= 1
            while i < self.size and points[i] < value:
                i += 1
            if value == value:
                self.add_at(i, value, outcomes + r)
        return 0

    def fill(self, values: p_const_double, outcomes: p_outcome, n_values: cython.int) -> cython.int:
        """Start afresh from values that are all at hand, in tuples of about equal weight."""
        order = argsort(values, n_values)
        n_distinct: cython.int = n_values > 0
        most_label: cython.int = 0
        for k in range(n_values):
            n_distinct += k > 0 and values[order.data[k]] != values[order.data[k - 1]]
            most_label = max(most_label, outcomes[k].label)
        self.size, self.total, self.room = 0, 0.0, 0.0
        if most_label >= self.n_counts:
            self.widen_entries(most_label + 1)
            self.allocate(0)
        if self.allocated < min(n_distinct, self.capacity):
            self.allocate(min(n_distinct, self.capacity))
        self.ticks = n_values
        entry = self.cells
        last: cython.int = 0  # the first row after the open tuple
        for k in range(n_values):
            value, outcome = values[order.data[k]], outcomes + order.data[k]
            if k == 0 or value != self.points[self.size - 1]:
                n_spare: cython.int = self.capacity - self.size
                # The minimum has a tuple of its own, and so has each value while they all fit.
                if k == 0 or (n_spare > 0 and (k >= last or n_distinct <= n_spare)):
                    entry, last = self.entry(self.size), k + (n_values - k) // n_spare * (k > 0)
                    memset(entry, 0, 8 * self.stride)
                    entry[FOCUS] = 1.0
                    self.size += 1
                entry[LOOSE] += entry[TIE]
                entry[TIE], self.points[self.size - 1] = 0.0, value
                n_distinct -= 1
            entry[TIE] += outcome.w
            self.total += outcome.w
            count_outcome(entry + TUPLE_HEAD, outcome, self.is_regression)
        return 0

    def add_at(self, i: Py_ssize_t, value: float, outcome: p_outcome) -> cython.int:
        """Add a value that has i tuples below it: mostly to the next tuple, if that has room."""
        w = outcome.w
        if i == self.size or outcome.label >= self.n_counts:
            return self.add_as_tie(i, value, outcome)
        entry = self.entry(i)
        if self.points[i] == value:
            entry[TIE] += w
        elif (
            i > 0
            and self.cost(entry, w) <= self.room * (self.total + w)
            and entry[BORN] <= self.newest_mergeable() + 1
        ):
            entry[LOOSE] += w
        else:
            return self.add_as_tie(i, value, outcome)
        self.total += w
        self.ticks += 1
        count_outcome(entry + TUPLE_HEAD, outcome, self.is_regression)
        return 0

    def add_as_tie(self, i: Py_ssize_t, value: float, outcome: p_outcome) -> cython.int:
        if outcome.label >= self.n_counts:
            self.widen_entries(outcome.label + 1)
            self.allocate(self.size)
        if self.size == self.allocated and (i == self.size or self.points[i] != value):
            self.allocate(self.size + 1)
        self.total += outcome.w
        self.ticks += 1
        if i == self.size and self.extend_maximum(value):
            i -= 1
        elif i == self.size or self.points[i] != value:
            self.insert(i, value)
            if self.interpolates and 0 < i < self.size - 1:
                self.share_down(i + 1, i)
        entry = self.entry(i)
        entry[TIE] += outcome.w
        count_outcome(entry + TUPLE_HEAD, outcome, self.is_regression)
        return self.compress() if self.size > self.capacity else 0

    def cost(self, entry: p_const_double, extra: float) -> float:
        """How bad a tuple would be with extra loose weight."""
        return (entry[LOOSE] + extra) * entry[FOCUS] + self.delta_weight * entry[DELTA]

    def newest_mergeable(self) -> float:
        """The newest tuples are not merged, or values that converge would inherit their error."""
        return self.ticks - (16 if self.capacity >= 96 else self.capacity // 6)

    def extend_maximum(self, value: float) -> cython.bint:
        """Move the last tuple up to a new maximum, which makes timestamps cheap."""
        if self.size < 2:
            return False
        last = self.entry(self.size - 1)
        if self.cost(last, last[TIE]) > self.room * self.total or self.room == 0:
            return False
        last[LOOSE] += last[TIE]
        last[TIE] = 0.0
        self.points[self.size - 1] = value
        return True

    def insert(self, i: Py_ssize_t, value: float) -> cython.int:
        entry, n_after = self.entry(i), self.size - i
        delta, focus = self.uncertainty(i), entry[FOCUS] if n_after else 1.0
        memmove(entry + self.stride, entry, 8 * self.stride * n_after)
        memmove(self.points + i + 1, self.points + i, 8 * n_after)
        memset(entry, 0, 8 * self.stride)
        entry[DELTA], entry[FOCUS], entry[BORN] = delta, focus, self.ticks
        self.points[i] = value
        self.size += 1
        return 0

    def share_down(self, i: Py_ssize_t, lower: Py_ssize_t) -> None:
        """Give a tuple within the range of tuple i its share of that one's loose class counts.

        Where classes come one after the other, old tuples would else hold the old classes and new
        ones the new, and MODL would cut between them. Whole counts stay whole, which is faster.
        """
        source, target = self.entry(i) + TUPLE_HEAD, self.entry(lower) + TUPLE_HEAD
        total = weight_of(source, self.n_counts, self.is_regression)
        loose = max(total - self.entry(i)[TIE], 0.0)
        below = self.points[lower - 1]
        share = (self.points[lower] - below) / (self.points[i] - below)
        share = (share if 0 <= share <= 1 else 0.5) * loose / max(total, 1e-300)
        owed = 0.5 + 1e-9
        for j in range(self.n_counts):
            moved = share * source[j]
            if source[j] == floor(source[j]) and not self.is_regression:
                owed += moved
                moved = min(floor(owed), source[j])
                owed -= moved
            source[j] -= moved
            target[j] += moved

    def absorb(self, i: Py_ssize_t, successor: Py_ssize_t) -> None:
        source, target = self.entry(i), self.entry(successor)
        target[LOOSE] += source[LOOSE] + source[TIE]
        add_to(target + TUPLE_HEAD, source + TUPLE_HEAD, self.n_counts)

    def compress(self) -> cython.int:
        if self.epsilon > 0:
            self.room = 2 * self.epsilon * (1 - 1e-9)  # rounding must not break the guarantee
            self.merge_under(self.room * self.total, self.newest_mergeable())
            self.capacity = max(self.capacity, self.size + self.size // 2)
            return self.allocate(self.size)
        while self.size > self.capacity:
            self.merge_cheapest()
        return 0

    def merge_cheapest(self) -> None:
        """Remove one tuple. The minimum and the maximum always stay."""
        best: Py_ssize_t = 1
        lowest, newest = INFINITY, self.newest_mergeable()
        entry = self.entry(1)
        for i in range(1, self.size - 1):
            successor = entry + self.stride
            cost = self.cost(successor, entry[LOOSE] + entry[TIE])
            if cost < lowest and entry[BORN] <= newest and successor[BORN] <= newest:
                best, lowest = i, cost
            entry = successor
        self.absorb(best, best + 1)
        self.size -= 1
        n_after = self.size - best
        memmove(self.entry(best), self.entry(best + 1), 8 * self.stride * n_after)
        memmove(self.points + best, self.points + best + 1, 8 * n_after)
        if lowest < INFINITY and self.total > 0:
            self.room = self.slack * lowest / self.total

    def merge_under(self, limit: float, newest: float) -> None:
        """Make every merge that costs at most `limit`, in one pass."""
        kept: Py_ssize_t = min(self.size, 1)
        for i in range(1, self.size):
            entry = self.entry(i)
            if i + 1 < self.size:
                successor = self.entry(i + 1)
                cost = self.cost(successor, entry[LOOSE] + entry[TIE])
                if cost <= limit and entry[BORN] <= newest and successor[BORN] <= newest:
                    self.absorb(i, i + 1)
                    continue
            memmove(self.entry(kept), entry, 8 * self.stride)
            self.points[kept] = self.points[i]
            kept += 1
        self.size = kept

    def allocate(self, n_entries: cython.int) -> cython.int:
        # Whichever allocation fails, both arrays hold `allocated` entries.
        self.values.resize(max(self.entries_for(n_entries), self.allocated))
        self.points = self.values.data
        self.allocate_entries(n_entries)
        self.values.resize(self.allocated)
        self.points = self.values.data
        own = block_bytes(cython.sizeof(Quantiles))
        self.nbytes = own + self.entries.nbytes() + self.values.nbytes()
        return 0

    def bytes_per_entry(self) -> float:
        return 8 * (self.stride + 1)

    def resize(self, capacity: cython.int) -> cython.int:
        self.capacity = capacity
        self.compress()
        if self.size < capacity:
            self.room = 0.0
        return self.allocate(self.size)

    def fade(self, factor: float) -> cython.int:
        self.total *= factor
        for i in range(self.size):
            scale(self.entry(i) + DELTA, self.stride - DELTA, factor)
        return 0

    def uncertainty(self, i: Py_ssize_t) -> float:
        """The width of the rank bounds just below tuple i."""
        return self.entry(i)[LOOSE] + self.entry(i)[DELTA] if i < self.size else 0.0

    def has_loose_weight(self, i: int) -> bool:
        return self.uncertainty(i) > 0

    def error(self) -> float:
        widest = 0.0
        for i in range(self.size):
            widest = max(widest, self.uncertainty(i))
        return widest / (2 * self.total) if widest > 0 and self.total > 0 else 0.0

    def rank(self, value: float) -> float:
        """The middle of the bounds on the weight at or below a value."""
        position = count_below(self.points, self.size, value)
        below = 0.0
        for i in range(position):
            below += self.entry(i)[LOOSE] + self.entry(i)[TIE]
        if position < self.size and self.points[position] == value:
            entry = self.entry(position)
            return below + entry[LOOSE] + entry[TIE] + entry[DELTA] / 2
        return below + self.uncertainty(position) / 2

    def rank_error(self, value: float) -> float:
        """How far `rank` can be off."""
        position = count_below(self.points, self.size, value)
        is_tuple = position < self.size and self.points[position] == value
        return (self.entry(position)[DELTA] if is_tuple else self.uncertainty(position)) / 2

    def quantile(self, q: float) -> float:
        below = 0.0
        for i in range(self.size - 1 if q < 1 else 0):
            below += self.entry(i)[LOOSE] + self.entry(i)[TIE]
            if q * self.total <= below + self.uncertainty(i + 1) / 2:
                return self.points[i]
        return self.points[self.size - 1]

    def interpolated(self, q: float) -> float:
        """A quantile on the line between the tuples, each at the middle of its possible ranks."""
        wanted, below, previous = q * self.total, 0.0, 0.0
        for i in range(self.size):
            entry = self.entry(i)
            start = max(below + entry[LOOSE] + entry[DELTA] / 2, previous)
            if wanted < start and i > 0:
                share = (wanted - previous) / (start - previous)
                return min(
                    self.points[i - 1] + share * (self.points[i] - self.points[i - 1]),
                    self.points[i],
                )
            below += entry[LOOSE] + entry[TIE]
            previous = start + entry[TIE]
            if wanted <= previous:
                return self.points[i]
        return self.points[self.size - 1] if self.size else 0.0

    def inner_value(self, weight: float, from_top: cython.bint) -> float:
        """The first value with at least that much weight at or beyond it, for certain."""
        beyond = 0.0
        for k in range(self.size):
            i = self.size - 1 - k if from_top else k
            beyond += self.entry(i)[TIE] + (0.0 if from_top else self.entry(i)[LOOSE])
            if beyond >= weight:
                return self.points[i]
            beyond += self.entry(i)[LOOSE] if from_top else 0.0
        return NAN

    def merge(self, other: Quantiles, classes: list[Any]) -> cython.int:
        """Add a summary whose class j is `classes[j]` here."""
        if max(classes, default=0) >= self.n_counts:
            self.widen_entries(max(classes) + 1)
        most = self.size + other.size
        values, entries = doubles(most), doubles(most * self.stride)
        firsts = ints(most)
        self.size = self.interleave(other, classes, values, entries, firsts.data)
        self.values, self.points = values, values.data
        self.hold(entries)
        self.allocated = most
        for i in range(self.size if self.interpolates else 0):
            for lower in range(max(firsts.data[i], 1), i):
                self.share_down(i, lower)
        self.total += other.total
        self.ticks += other.ticks
        if self.size > self.capacity:
            self.compress()
        return self.allocate(self.size)

    def interleave(
        self,
        other: Quantiles,
        classes: list[Any],
        values: Doubles,
        entries: Doubles,
        firsts: cython.p_int,
    ) -> cython.int:
        """Write the tuples of both in order. Each inherits the other's rank error at its value.

        `firsts` gets, for each, the first tuple within the range that it had before.
        """
        i, k, size = 0, 0, 0
        my_first = their_first = 0
        while i < self.size or k < other.size:
            mine = self.points[i] if i < self.size else INFINITY
            theirs = other.values.data[k] if k < other.size else INFINITY
            values.data[size] = min(mine, theirs)
            entry = entries.data + size * self.stride
            if i < self.size and mine <= theirs:
                firsts[size], my_first = my_first, size + 1
                memcpy(entry, self.entry(i), 8 * self.stride)
                i += 1
            else:
                entry[DELTA] = self.uncertainty(i)
            if k < other.size and theirs <= mine:
                firsts[size], their_first = max(firsts[size], their_first), size + 1
                source = other.entry(k)
                add_to(entry + DELTA, source + DELTA, TUPLE_HEAD - DELTA)
                add_mapped(entry + TUPLE_HEAD, source + TUPLE_HEAD, other.n_counts, classes)
                k += 1
            else:
                entry[DELTA] += other.uncertainty(k)
            entry[FOCUS], entry[BORN] = 1.0, 0.0
            size += 1
        return size

    def focus_on(self, cuts: p_const_double, n_cuts: cython.int) -> None:
        """Keep tuples small near the cuts, where a straddling one would blur the boundary."""
        if n_cuts == 0:
            for i in range(self.size):
                self.entry(i)[FOCUS] = 1.0
            return
        ranks = doubles(self.size + 1)
        cut_ranks = doubles(n_cuts)
        for i in range(self.size):
            ranks.data[i + 1] = ranks.data[i] + self.entry(i)[LOOSE] + self.entry(i)[TIE]
        for c in range(n_cuts):
            after: Py_ssize_t = count_below(self.points, self.size, cuts[c])
            after += after < self.size and self.points[after] == cuts[c]
            cut_ranks.data[c] = ranks.data[after]
        for i in range(self.size):
            # From its middle, or a wide tuple beside a cut would starve all the others.
            middle = (ranks.data[i] + ranks.data[i + 1]) / 2
            nearest = count_below(cut_ranks.data, n_cuts, middle)
            distance = middle - cut_ranks.data[nearest - 1] if nearest > 0 else INFINITY
            if nearest < n_cuts:
                distance = min(distance, cut_ranks.data[nearest] - middle)
            reach = FOCUS_REACH * self.total / max(n_cuts, 1)
            is_close = distance * SHARPEST_FOCUS <= reach
            self.entry(i)[FOCUS] = SHARPEST_FOCUS if is_close else max(1.0, reach / distance)

    def table(self, n_counts: cython.int) -> Table:
        table = new_table(self.size, n_counts, self.is_regression)
        for i in range(self.size):
            memcpy(table.row(i), self.entry(i) + TUPLE_HEAD, 8 * min(n_counts, self.n_counts))
            table.points.data[i] = self.cut_after(i)
        return table

    def cut_after(self, i: Py_ssize_t) -> float:
        """Halfway to the next tuple if nothing lies between them, else the tuple's own value."""
        low = self.points[i]
        if i + 1 == self.size or self.uncertainty(i + 1) > 0:
            return low
        high = self.points[i + 1]
        # A hair above the middle, so that a value on it falls the same way in any unit.
        middle = low / 2 + high / 2 + 1e-15 * max(fabs(low), fabs(high))
        return middle if isfinite(middle) and low < middle < high else low

    def tuples(self) -> tuple[Any, Any]:
        """The values, and their class counts."""
        entries = self.entries.to_array(self.size * self.stride).reshape(self.size, self.stride)
        return self.values.to_array(self.size), entries[:, TUPLE_HEAD:]

    def transfer(self, archive: Archive) -> None:
        size = archive.integer("quantiles.size", self.size)
        self.values = archive.increasing("quantiles.values", self.values, size)
        self.capacity = archive.integer("quantiles.capacity", self.capacity, max(size, MIN_TUPLES))
        self.n_counts = archive.integer("quantiles.n_counts", self.n_counts, 2, 2048)
        archive.attributes(self, "quantiles", total=AMOUNT, room=AMOUNT, ticks=AMOUNT)
        if archive.is_reading:
            self.stride, self.allocated = TUPLE_HEAD + self.n_counts, 0
            self.allocate(size)
            self.size = size
        stride, first, lowest = self.stride, self.cells, lowest_cell(self.is_regression)
        archive.columns("quantiles.focus", first + FOCUS, size, stride, 1, 0.0)
        archive.columns("quantiles.born", first + BORN, size, stride, 1, 0.0)
        archive.columns("quantiles.delta", first + DELTA, size, stride, 1, 0.0)
        archive.columns("quantiles.loose", first + LOOSE, size, stride, 1, 0.0)
        archive.columns("quantiles.tie", first + TIE, size, stride, 1, 0.0)
        archive.columns("quantiles.counts", first + TUPLE_HEAD, size, stride, self.n_counts, lowest)
        if archive.is_reading and not self.adds_up():
            raise ValueError("weight is lost")

    def adds_up(self) -> cython.bint:
        by_class = by_rank = 0.0
        for i in range(self.size):
            by_class += weight_of(self.entry(i) + TUPLE_HEAD, self.n_counts, self.is_regression)
            by_rank += self.entry(i)[LOOSE] + self.entry(i)[TIE]
        gap = max(fabs(by_class - self.total), fabs(by_rank - self.total))
        return gap <= 1e-6 * self.total + 1e-150
