"""The search for MODL's best partition of ordered bins."""

from __future__ import annotations

import cython
from cython.cimports.libc.math import INFINITY, fabs, sqrt
from cython.cimports.libc.string import memmove
from cython.cimports.river_gkmodl._partitions.cost import cheapest_size, prior_cost, span_cost
from cython.cimports.river_gkmodl._summaries.table import Table
from cython.cimports.river_gkmodl._support.buffers import doubles, ints

# The efforts of a search: add cuts while they pay; also merge, if that finds none; always merge
# and then polish; also look for bumps.
QUICK, CAREFUL, POLISHED, THOROUGH = range(4)
MOST_CARVED = cython.declare(cython.int, 256)  # trying every pair of cuts is quadratic


def search_intervals(table: Table, grouped: cython.bint, effort: cython.int) -> float:
    """Partition an accumulated table and return the cost. `grouped` takes the prior of groups."""
    search = IntervalSearch(table, grouped)
    if table.weight_between(0, table.n_bins) >= 2 and table.n_classes > 1:
        if effort < POLISHED:
            search.split_greedily()
        is_unsure = effort == CAREFUL and search.n_parts == 1 and not looks_even(table)
        if effort >= POLISHED or is_unsure:
            search.merge_greedily()
            while search.improve():
                pass
        part = 0
        while effort == THOROUGH and part < search.n_parts:
            part = 0 if search.carve(part) else part + 1
    search.write_parts()
    return search.total_cost()


@cython.no_gc
@cython.cclass
class IntervalSearch:
    """Atom a starts at bin `edges[a]`, and part p at atom `bounds[p]`."""

    def __init__(self, table: Table, grouped: cython.bint) -> None:
        self.table, self.grouped = table, grouped
        self.size = table.n_bins if grouped else table.weight_between(0, table.n_bins)
        self.edges = ints(table.n_bins + 2)
        self.join_alike()
        self.bounds = ints(self.n_atoms + 2)
        self.bounds.data[1] = self.n_atoms
        self.n_parts = 1

    def cost(self, start: cython.int, end: cython.int) -> float:
        table, edges = self.table, self.edges.data
        low, high = table.before(edges[start]), table.before(edges[end])
        return span_cost(low, high, table.width, table.n_classes)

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

    def split_greedily(self) -> None:
        """Add cuts while one pays for itself, which is quickest where none does."""
        part = 0
        while part < self.n_parts:
            part += not self.rework(part, 1)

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
        if not lowest < current - 1e-9 - 1e-12 * self.table.weight_between(0, self.table.n_bins):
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
        lowest = self.cost(start, end) + prior_cost(self.size, self.n_parts, self.grouped)
        lowest -= prior_cost(self.size, self.n_parts + 2, self.grouped)
        lowest -= 1e-9 + 1e-12 * self.table.weight_between(0, self.table.n_bins)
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
        while self.improve():
            pass
        return True

    def write_parts(self) -> None:
        edges, bounds = self.edges.data, self.bounds.data
        for p in range(self.n_parts):
            for i in range(edges[bounds[p]], edges[bounds[p + 1]]):
                self.table.parts.data[i] = p
        self.table.n_parts = self.n_parts


def looks_even(table: Table) -> cython.bint:
    """Whether Pearson's chi-square is within a deviation of chance: too low to pay for cuts."""
    totals, total = table.before(table.n_bins), table.weight_between(0, table.n_bins)
    if total < 4.0 * table.n_bins:  # too thin to tell
        return False
    chi_square = -total
    for j in range(table.width):
        squares = 0.0
        for i in range(table.n_bins if totals[j] > 0 else 0):
            count = table.row(i)[j]
            squares += count * count / max(table.weight_between(i, i + 1), count, 1e-300)
        chi_square += squares * total / max(totals[j], 1e-300)
    freedom: float = (table.n_bins - 1.0) * (table.n_classes - 1)
    return chi_square < freedom + sqrt(2 * freedom)


def are_alike(table: Table, start: cython.int, i: cython.int) -> cython.bint:
    """Whether bin i has the class shares of the bins from `start` up to it."""
    low, high, counts = table.before(start), table.before(i), table.row(i)
    left, right = table.weight_between(start, i), table.weight_between(i, i + 1)
    for j in range(table.width):
        if fabs((high[j] - low[j]) * right - counts[j] * left) > 1e-12 * left * right:
            return False
    return True
