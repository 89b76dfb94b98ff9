"""The search for MODL's best partition of ordered bins."""

from __future__ import annotations

import cython
from cython.cimports.libc.math import INFINITY, fabs, log, sqrt
from cython.cimports.libc.string import memmove
from cython.cimports.river_gkmodl._partitions.cost import cheapest_size, prior_cost, span_cost
from cython.cimports.river_gkmodl._summaries.table import Table
from cython.cimports.river_gkmodl._support.buffers import doubles, ints

# The efforts of a search: add cuts while they pay; merge and polish if that leaves uneven parts;
# always merge and polish; also look for bumps.
QUICK, CAREFUL, POLISHED, THOROUGH = range(4)
MOST_CARVED = cython.declare(cython.int, 256)  # trying every pair of cuts is quadratic


def search_intervals(table: Table, grouped: cython.bint, effort: cython.int) -> float:
    """Partition an accumulated table and return the cost. `grouped` takes the prior of groups."""
    search = IntervalSearch(table, grouped)
    if table.weight_between(0, table.n_bins) >= 2 and table.code.n_classes > 1:
        if effort < POLISHED:
            search.split_greedily()
        if effort >= POLISHED or (effort == CAREFUL and search.may_hide_cuts()):
            search.merge_greedily()
            while search.improve():
                pass
        has_carved = effort == THOROUGH
        while has_carved:
            has_carved = False
            for part in range(search.n_parts - 1, -1, -1):
                has_carved |= search.carve(part)
            while has_carved and search.improve():
                pass
    search.write_parts()
    return search.total_cost()


@cython.no_gc
@cython.cclass
class IntervalSearch:
    """Atom a starts at bin `edges[a]`, and part p at atom `bounds[p]`."""

    def __init__(self, table: Table, grouped: cython.bint) -> None:
        self.table, self.grouped = table, grouped
        self.size = prior_size(table, grouped)
        self.edges = ints(table.n_bins + 2)
        self.join_alike()
        self.bounds = ints(self.n_atoms + 2)
        self.bounds.data[1] = self.n_atoms
        self.n_parts = 1

    def cost(self, start: cython.int, end: cython.int) -> float:
        stride: cython.Py_ssize_t = self.table.n_counts + 1
        low = self.table.running.data + stride * self.edges.data[start]
        high = self.table.running.data + stride * self.edges.data[end]
        return span_cost(low, high, cython.address(self.table.code))

    def total_cost(self) -> float:
        total = prior_cost(self.size, self.n_parts, self.grouped)
        for p in range(self.n_parts):
            total += self.cost(self.bounds.data[p], self.bounds.data[p + 1])
        return total

    def join_alike(self) -> None:
        """No best cut parts neighbours with the same class shares, such as pure ones."""
        self.n_atoms = 1
        for i in range(1, self.table.n_bins):
            if not are_alike(self.table, self.edges.data[self.n_atoms - 1], i):
                self.edges.data[self.n_atoms] = i
                self.n_atoms += 1
        self.edges.data[self.n_atoms] = self.table.n_bins

    def margin(self) -> float:
        """What a change must save, so that rounding never decides."""
        return 1e-9 + 1e-12 * self.table.weight_between(0, self.table.n_bins)

    def split_greedily(self) -> cython.int:
        """Add cuts while one pays for itself, which is quickest where none does."""
        sides = doubles(2 * self.n_atoms)  # the costs before and after each cut, within its part
        heads, tails = sides.data, sides.data + self.n_atoms
        for cut in range(1, self.n_atoms):
            heads[cut], tails[cut] = self.cost(0, cut), self.cost(cut, self.n_atoms)
        part = 0
        while part < self.n_parts:
            start, end = self.bounds.data[part], self.bounds.data[part + 1]
            best, lowest = -1, self.cost(start, end) - self.price_of(1)
            for cut in range(start + 1, end):
                if heads[cut] + tails[cut] < lowest:
                    best, lowest = cut, heads[cut] + tails[cut]
            if best < 0:
                part += 1
                continue
            self.replace(part, 1, best)
            for cut in range(start + 1, best):
                tails[cut] = self.cost(cut, best)
            for cut in range(best + 1, end):
                heads[cut] = self.cost(best, cut)
        return 0

    def price_of(self, n_cuts: cython.int) -> float:
        """What that many more cuts must save."""
        more = prior_cost(self.size, self.n_parts + n_cuts, self.grouped)
        return more - prior_cost(self.size, self.n_parts, self.grouped) + self.margin()

    def may_hide_cuts(self) -> cython.bint:
        """Whether the parts are too uneven for chance: no single cut pays for stripes."""
        table, edges, bounds = self.table, self.edges.data, self.bounds.data
        is_cut = self.n_parts > 1
        if is_cut and self.grouped:  # sorted by class share, so uneven by design
            return False
        total = table.weight_between(0, table.n_bins)
        if total < 4.0 * table.n_bins:  # too thin to tell
            return not is_cut
        freedom: float = (table.n_bins - self.n_parts) * (table.code.n_classes - 1.0)
        excess = -freedom - sqrt(2 * freedom)
        for p in range(self.n_parts):
            excess += chi_square(table, edges[bounds[p]], edges[bounds[p + 1]])
        # Twice a cut's price. Each part may hold that much of a slope, and a stripe needs two cuts.
        allowance = (table.code.n_classes + 1) * log(total)
        return excess > ((self.n_parts + 2) * allowance if is_cut else 0.0)

    def merge_greedily(self) -> cython.int:
        """Drop the cheapest cut until none is left, and keep the best partition on the way."""
        n = self.n_atoms
        if n < 2:
            return 0
        links, sums = ints(3 * (n + 1)), doubles(2 * (n + 1))
        before, after, dropped_at = links.data, links.data + n + 1, links.data + 2 * (n + 1)
        costs, likelihoods = sums.data, sums.data + n + 1
        self.winners, self.deltas = ints(2 * n), doubles(n)
        deltas, winners = self.deltas.data, self.winners.data
        for a in range(n):
            before[a], after[a], winners[n + a] = a - 1, a + 1, a
            costs[a] = self.cost(a, a + 1)
            likelihoods[n] += costs[a]
            deltas[a] = self.cost(a - 1, a + 1) - costs[a - 1] - costs[a] if a else INFINITY
        for node in range(n - 1, 0, -1):
            left, right = winners[2 * node], winners[2 * node + 1]
            winners[node] = left if deltas[left] <= deltas[right] else right
        for n_parts in range(n - 1, 0, -1):
            cut = winners[1]
            start, end = before[cut], after[cut]
            likelihoods[n_parts] = likelihoods[n_parts + 1] + deltas[cut]
            costs[start] += costs[cut] + deltas[cut]
            after[start], before[end], dropped_at[cut] = end, start, n_parts
            self.set_delta(cut, INFINITY)
            if start > 0:
                joined = self.cost(before[start], end)
                self.set_delta(start, joined - costs[before[start]] - costs[start])
            if end < n:
                self.set_delta(end, self.cost(start, after[end]) - costs[start] - costs[end])
        best = cheapest_size(likelihoods, n, self.size, self.grouped)
        self.n_parts = 1
        for cut in range(1, n):
            if dropped_at[cut] < best:
                self.bounds.data[self.n_parts] = cut
                self.n_parts += 1
        self.bounds.data[self.n_parts] = n
        return 0

    def set_delta(self, atom: cython.int, delta: float) -> None:
        """Update a tournament whose winner is the cut that costs least to drop."""
        deltas, winners = self.deltas.data, self.winners.data
        deltas[atom] = delta
        node = (self.n_atoms + atom) >> 1
        while node > 0:
            left, right = winners[2 * node], winners[2 * node + 1]
            winners[node] = left if deltas[left] <= deltas[right] else right
            node >>= 1

    def improve(self) -> cython.bint:
        """One pass of splits, merge-splits and merge-merge-splits. True if any helped."""
        improved = False
        for count in range(1, 4):
            first = 0
            while first + count <= self.n_parts:
                improved = self.rework(first, count) or improved
                first += 1
        return improved

    def rework(self, first: cython.int, count: cython.int) -> cython.bint:
        """Replace `count` adjacent parts with the best one or two, if that is cheaper."""
        bounds = self.bounds.data
        start, end = bounds[first], bounds[first + count]
        current = prior_cost(self.size, self.n_parts, self.grouped)
        for p in range(first, first + count):
            current += self.cost(bounds[p], bounds[p + 1])
        n_merged = self.n_parts - count + 1
        best, lowest = -1, prior_cost(self.size, n_merged, self.grouped) + self.cost(start, end)
        prior = prior_cost(self.size, n_merged + 1, self.grouped)
        for cut in range(start + 1, end):
            cost = prior + self.cost(start, cut) + self.cost(cut, end)
            if cost < lowest:
                best, lowest = cut, cost
        if not lowest < current - self.margin():
            return False
        self.replace(first, count, best)
        return True

    def replace(self, first: cython.int, count: cython.int, cut: cython.int) -> None:
        """Turn adjacent parts into one, or into two if `cut` is not -1."""
        bounds = self.bounds.data + first
        n_new = 1 if cut < 0 else 2
        memmove(bounds + n_new, bounds + count, 4 * (self.n_parts - first - count + 1))
        if cut >= 0:
            bounds[1] = cut
        self.n_parts += n_new - count

    def carve(self, part: cython.int) -> cython.bint:
        """Cut a part in three, which finds a bump that no single cut pays for."""
        start, end = self.bounds.data[part], self.bounds.data[part + 1]
        if not 3 <= end - start <= MOST_CARVED:
            return False
        lowest = self.cost(start, end) - self.price_of(2)
        best_low = best_high = -1
        for low in range(start + 1, end):
            head = self.cost(start, low)
            for high in range(low + 1, end):
                cost = head + self.cost(low, high) + self.cost(high, end)
                if cost < lowest:
                    best_low, best_high, lowest = low, high, cost
        if best_low < 0:
            return False
        self.replace(part, 1, best_low)
        self.replace(part + 1, 1, best_high)
        return True

    def write_parts(self) -> None:
        edges, bounds = self.edges.data, self.bounds.data
        for p in range(self.n_parts):
            for i in range(edges[bounds[p]], edges[bounds[p + 1]]):
                self.table.parts.data[i] = p
        self.table.n_parts = self.n_parts


def prior_size(table: Table, grouped: cython.bint) -> float:
    """The number of things that a partition's prior chooses among."""
    return (
        table.n_bins
        if grouped or table.code.precision > 0
        else table.weight_between(0, table.n_bins)
    )


def chi_square(table: Table, start: cython.int, end: cython.int) -> float:
    """Pearson's statistic for the independence of some bins and the class."""
    low, high, total = table.before(start), table.before(end), table.weight_between(start, end)
    if table.code.precision > 0:
        return squares_between(table, start, end) * table.code.precision
    statistic = -total
    for j in range(table.n_counts):
        squares = 0.0
        for i in range(start, end if high[j] > low[j] else start):
            count = table.row(i)[j]
            squares += count * count / max(table.weight_between(i, i + 1), count, 1e-300)
        statistic += squares * total / max(high[j] - low[j], 1e-300)
    return statistic


def squares_between(table: Table, start: cython.int, end: cython.int) -> float:
    mean = (table.before(end)[1] - table.before(start)[1]) / max(
        table.weight_between(start, end), 1e-300
    )
    squares = 0.0
    for i in range(start, end):
        excess = table.row(i)[1] - table.row(i)[0] * mean
        squares += excess * excess / max(table.row(i)[0], 1e-300)
    return squares


def are_alike(table: Table, start: cython.int, i: cython.int) -> cython.bint:
    """Whether bin i has the class shares of the bins from `start` up to it."""
    if table.code.precision > 0:
        return False
    low, high, counts = table.before(start), table.before(i), table.row(i)
    left, right = table.weight_between(start, i), table.weight_between(i, i + 1)
    for j in range(table.n_counts):
        if fabs((high[j] - low[j]) * right - counts[j] * left) > 1e-12 * left * right:
            return False
    return True
