"""The searches for a table's best partition: MODL's intervals and groups, and top-down cuts."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t
from cython.cimports.libc.math import INFINITY, fabs, log, log1p, pow, sqrt
from cython.cimports.libc.string import memmove, memset
from cython.cimports.river_gkmodl._modl.partitions.cost import (
    cheapest_size,
    multinomial,
    part_cost,
    prior_cost,
)
from cython.cimports.river_gkmodl._modl.summaries.summary import Table, new_table
from cython.cimports.river_gkmodl._util.buffers import argsort, doubles, doubles_from, ints
from cython.cimports.river_gkmodl._util.loops import add_to

# The efforts of a search: add cuts while they pay; merge and polish if that leaves uneven parts;
# always merge and polish; also look for bumps.
QUICK, CAREFUL, POLISHED, THOROUGH = range(4)
MOST_CARVED = cython.declare(cython.int, 256)  # trying every pair of cuts is quadratic


def search_intervals(table: Table, grouped: cython.bint, effort: cython.int) -> float:
    """Partition an accumulated table and return the cost. `grouped` takes the prior of groups."""
    search = IntervalSearch(table, grouped)
    if table.weight_between(0, table.n_bins) >= 2 and table.criterion.n_classes > 1:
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
        return self.table.criterion.cost(high, low, -1.0)

    def total_cost(self) -> float:
        total = prior_cost(self.size, self.n_parts, self.grouped)
        for p in range(self.n_parts):
            total += self.cost(self.bounds.data[p], self.bounds.data[p + 1])
        return total

    def join_alike(self) -> None:
        """No best cut parts neighbours with the same class shares, such as pure ones."""
        self.n_atoms = 1
        for i in range(1, self.table.n_bins):
            if not self.table.criterion.are_alike(self.table, self.edges.data[self.n_atoms - 1], i):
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
        """A chi-square test for stripes, which only two cuts together would pay for."""
        table, edges, bounds = self.table, self.edges.data, self.bounds.data
        is_cut = self.n_parts > 1
        if is_cut and self.grouped:  # sorted by class share, so uneven by design
            return False
        total = table.weight_between(0, table.n_bins)
        if total < 4.0 * table.n_bins:  # too thin to tell
            return not is_cut
        freedom: float = (table.n_bins - self.n_parts) * (table.criterion.n_classes - 1.0)
        excess = -freedom - sqrt(2 * freedom)
        for p in range(self.n_parts):
            excess += table.criterion.unevenness(table, edges[bounds[p]], edges[bounds[p + 1]])
        # The chi-square allowed is twice a cut's price. Each part may hold that much of a slope,
        # and a stripe needs two more cuts.
        allowance = (table.criterion.n_classes + 1) * log(total)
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
    return table.n_bins if grouped else table.criterion.n_positions(table)


MOST_CLUSTERS = cython.declare(cython.int, 48)  # merging the best pair of all is cubic
MOST_PASSES = cython.declare(cython.int, 8)  # more gains little
# The cells that one stage of a search may visit. More groups many classes better, and stalls a row.
MOST_STEPS = cython.declare(cython.double, 1e6)

# Of each class, as in the leaves of a PET.
IMAGINED_ROWS = cython.declare(cython.double, 4)


def search_groups(table: Table, effort: cython.int) -> float:
    """Group the bins of an accumulated table, which may be reordered, and return the cost."""
    if (
        table.n_bins > 1
        and table.criterion.n_classes > 1
        and table.weight_between(0, table.n_bins) >= 2
    ):
        if table.n_counts == 2:
            sort_by_share(table, 1, 0.0)
            search_intervals(table, True, effort)
        else:
            cluster(table)
            merge_affordably(table)
        n_passes = MOST_STEPS // (1.0 * table.n_bins * table.n_parts * table.n_counts + 1)
        if effort != THOROUGH or table.n_parts > 256:
            n_passes = 0 if effort == QUICK else min(n_passes, MOST_PASSES)
        else:
            n_passes = MOST_PASSES
        for _ in range(cython.cast(cython.int, n_passes)):
            if not move_values(table):
                break
            merge_groups(table)
        cost = grouping_cost(table)
        if cost < null_cost(table, True):
            return cost
    memset(table.parts.data, 0, 4 * table.n_bins)
    table.n_parts = 1
    return null_cost(table, True)


def null_cost(table: Table, grouped: cython.bint) -> float:
    size = prior_size(table, grouped)
    labels = part_cost(table.before(table.n_bins), table.criterion)
    return prior_cost(size, 1, grouped) + labels


def grouping_cost(table: Table) -> float:
    groups = table.by_part()
    cost = prior_cost(table.n_bins, table.n_parts, True)
    for g in range(groups.n_bins):
        cost += part_cost(groups.row(g), table.criterion)
    return cost


def cluster(table: Table) -> cython.int:
    """Start from single values or, if many, from values alike in their most striking class."""
    totals = table.before(table.n_bins)
    n_levels = max(1, MOST_CLUSTERS // table.criterion.n_classes)
    for i in range(table.n_bins):
        table.parts.data[i] = i
        weight = table.weight_between(i, i + 1)
        if table.n_bins > MOST_CLUSTERS:
            striking, highest, share = 0, -INFINITY, 0.0
            for j in range(table.n_counts if weight > 0 else 0):
                if table.row(i)[j] == 0:
                    continue
                expected = weight * totals[j] / totals[table.n_counts]
                excess = (table.row(i)[j] - expected) / sqrt(expected + 1)
                if excess > highest:
                    striking, highest, share = j, excess, table.row(i)[j] / weight
            level = cython.cast(cython.int, min(share, 0.999) * n_levels)
            table.parts.data[i] = striking * n_levels + level
    table.n_parts = max(table.n_bins, table.n_counts * n_levels)
    return renumber(table)


def merge_affordably(table: Table) -> cython.int:
    """If the groups are too many to compare in pairs, keep them or fold them by number first."""
    most = cython.cast(cython.int, max(sqrt(MOST_STEPS / table.n_counts), 8))
    if table.n_parts <= most:
        return merge_groups(table)
    parts, n_parts, cost = table.parts, table.n_parts, grouping_cost(table)
    table.parts, table.n_parts = ints(table.n_bins), most
    for i in range(table.n_bins):
        table.parts.data[i] = parts.data[i] % most
    merge_groups(table)
    if cost < grouping_cost(table):
        table.parts, table.n_parts = parts, n_parts
    return 0


def renumber(table: Table) -> cython.int:
    """Number the groups that have members in order of appearance."""
    numbers = ints(table.n_parts)
    table.n_parts = 0
    for i in range(table.n_bins):
        group = table.parts.data[i]
        if numbers.data[group] == 0:
            table.n_parts += 1
            numbers.data[group] = table.n_parts
        table.parts.data[i] = numbers.data[group] - 1
    return 0


def merge_groups(table: Table) -> cython.int:
    """Merge the closest two groups until one is left, and keep the best grouping on the way."""
    groups = table.by_part()
    n: Py_ssize_t = groups.n_bins
    n_counts, criterion = table.n_counts, table.criterion
    sums, links = doubles(n * n + 2 * n + 1), ints(2 * n)
    deltas, costs, likelihoods = sums.data, sums.data + n * n, sums.data + n * n + n
    merged_into, merged_at = links.data, links.data + n
    for a in range(n):
        costs[a] = part_cost(groups.row(a), criterion)
        likelihoods[n] += costs[a]
        for b in range(a):
            joined = criterion.cost(groups.row(a), groups.row(b), 1.0)
            deltas[a * n + b] = joined - costs[a] - costs[b]
    for n_groups in range(n - 1, 0, -1):
        gone, kept, lowest = 0, 0, INFINITY
        for a in range(n):
            for b in range(a if merged_at[a] == 0 else 0):
                if deltas[a * n + b] < lowest:
                    gone, kept, lowest = a, b, deltas[a * n + b]
        likelihoods[n_groups] = likelihoods[n_groups + 1] + lowest
        merged_into[gone], merged_at[gone] = kept, n_groups
        costs[kept] += costs[gone] + lowest
        add_to(groups.row(kept), groups.row(gone), n_counts)
        for b in range(n):
            deltas[b * n + gone] = INFINITY
            if b != kept and merged_at[b] == 0:
                joined = criterion.cost(groups.row(kept), groups.row(b), 1.0)
                deltas[max(b, kept) * n + min(b, kept)] = joined - costs[kept] - costs[b]
    best = cheapest_size(likelihoods, n, table.n_bins, True)
    for a in range(n):  # a group only merges into an earlier one
        merged_into[a] = merged_into[merged_into[a]] if merged_at[a] >= best else a
    for i in range(table.n_bins):
        table.parts.data[i] = merged_into[table.parts.data[i]]
    return renumber(table)


def move_values(table: Table) -> cython.bint:
    """Move each value to the group where it costs least. True if any moved."""
    groups = table.by_part()
    n_counts, criterion = table.n_counts, table.criterion
    costs = doubles(groups.n_bins)
    for g in range(groups.n_bins):
        costs.data[g] = part_cost(groups.row(g), criterion)
    moved = False
    for i in range(table.n_bins):
        counts, home = table.row(i), table.parts.data[i]
        without = criterion.cost(groups.row(home), counts, -1.0)
        best, lowest = home, costs.data[home] - without - 1e-9
        for g in range(groups.n_bins):
            if g != home:
                extra = criterion.cost(groups.row(g), counts, 1.0) - costs.data[g]
                if extra < lowest:
                    best, lowest = g, extra
        if best != home:
            for j in range(n_counts):
                groups.row(home)[j] -= counts[j]
            add_to(groups.row(best), counts, n_counts)
            costs.data[home] = without
            costs.data[best] += lowest
            table.parts.data[i] = best
            moved = True
    renumber(table)
    return moved


def impurity(table: Table, start: cython.int, end: cython.int) -> float:
    weight = table.weight_between(start, end)
    if weight <= 0:
        return 0.0
    return table.criterion.impurity(table.before(start), table.before(end), weight)


def best_cut(table: Table, start: cython.int, end: cython.int, min_weight: float) -> cython.int:
    """The first bin after the purest cut with more than `min_weight` on each side, or -1."""
    best, lowest = -1, INFINITY
    for cut in range(start + 1, end):
        if min(table.weight_between(start, cut), table.weight_between(cut, end)) > min_weight:
            cost = impurity(table, start, cut) + impurity(table, cut, end)
            if cost + 1e-12 * fabs(cost) < lowest:
                best, lowest = cut, cost
    return best


def sort_by_share(table: Table, label: cython.int, smoothing: float) -> cython.int:
    """Order categories by their share of a class, shrunk by `smoothing` rows of that class."""
    totals = table.before(table.n_bins)
    extra_rows = smoothing * totals[table.n_counts] / totals[label] if totals[label] > 0 else 0.0
    shares = doubles(table.n_bins)
    for i in range(table.n_bins):
        weight = table.weight_between(i, i + 1) + extra_rows
        shares.data[i] = (table.row(i)[label] + smoothing) / weight if weight > 0 else 0.0
    return table.reorder(argsort(shares.data, table.n_bins))


def sort_for_cutting(table: Table, smoothing: float) -> cython.int:
    """Order categories by the share of the class that allows the best single cut."""
    if table.n_counts == 2:
        totals = table.before(table.n_bins)
        return sort_by_share(table, totals[1] <= totals[0], smoothing)
    best, lowest = 0, INFINITY
    ranking = argsort(table.before(table.n_bins), table.n_counts)
    for rank in range(max(table.n_counts - 8, 0), table.n_counts):  # the heaviest classes
        label = ranking.data[rank]
        sort_by_share(table, label, smoothing)
        cut = best_cut(table, 0, table.n_bins, 0.0)
        if cut > 0:
            cost = impurity(table, 0, cut) + impurity(table, cut, table.n_bins)
            if cost < lowest:
                best, lowest = label, cost
    return sort_by_share(table, best, smoothing)


def number_parts(table: Table) -> None:
    part = 0
    for i in range(table.n_bins):
        part += table.parts.data[i]
        table.parts.data[i] = part
    table.n_parts = part + 1


def cut_by_mdlp(table: Table) -> cython.int:
    """Fayyad and Irani's recursive entropy cuts."""
    memset(table.parts.data, 0, 4 * table.n_bins)
    start: cython.int
    end: cython.int
    spans = [(0, table.n_bins)]
    while spans:
        start, end = spans.pop()
        cut = best_cut(table, start, end, 0.0)
        if cut > 0 and passes_mdlp(table, start, cut, end):
            table.parts.data[cut] = 1
            spans += [(start, cut), (cut, end)]
    number_parts(table)
    return 0


def passes_mdlp(table: Table, start: cython.int, cut: cython.int, end: cython.int) -> cython.bint:
    total = table.weight_between(start, end)
    k: float = count_classes(table, start, end)
    if total < 2 or k < 2:
        return False
    whole = impurity(table, start, end)
    left, right = impurity(table, start, cut), impurity(table, cut, end)
    threshold = log(total - 1) + k * log(3) + log1p(-2 * pow(3, -k)) - k * whole / total
    threshold += count_classes(table, start, cut) * left / table.weight_between(start, cut)
    threshold += count_classes(table, cut, end) * right / table.weight_between(cut, end)
    return whole - left - right > threshold


def count_classes(table: Table, start: cython.int, end: cython.int) -> cython.int:
    count: cython.int = 0
    for j in range(table.n_counts):
        count += table.before(end)[j] > table.before(start)[j]
    return count


def cut_as_tree(table: Table, depth: cython.int) -> cython.int:
    """The leaves of an unpruned tree of classes."""
    memset(table.parts.data, 0, 4 * table.n_bins)
    grow(table, 0, table.n_bins, depth)
    number_parts(table)
    return 0


def grow(table: Table, start: cython.int, end: cython.int, depth: cython.int) -> None:
    best, highest = -1, 0.0
    for cut in range(start + 1, end):
        gain = shrunk_chi_square(table, start, cut, end)
        if gain > highest * (1 + 1e-12) + 1e-12:
            best, highest = cut, gain
    if best > 0:
        table.parts.data[best] = 1
        if depth > 1:
            grow(table, start, best, depth - 1)
            grow(table, best, end, depth - 1)


def shrunk_chi_square(table: Table, start: cython.int, cut: cython.int, end: cython.int) -> float:
    """Pearson's statistic for a cut, with imagined rows added to what each side should hold.

    So a few rows cannot buy a part by luck, and any number that tell enough can.
    """
    low, middle, high = table.before(start), table.before(cut), table.before(end)
    share = table.weight_between(start, cut) / max(table.weight_between(start, end), 1e-300)
    statistic = 0.0
    for j in range(table.n_counts):
        total = high[j] - low[j]
        excess = middle[j] - low[j] - share * total
        lower, upper = share * total + IMAGINED_ROWS, (1 - share) * total + IMAGINED_ROWS
        statistic += excess * excess * (lower + upper) / (lower * upper)
    return statistic


def cut_evenly(table: Table, n_parts: cython.int) -> cython.int:
    """Cut at the bin edges nearest to the quantiles. Ties can leave fewer parts."""
    memset(table.parts.data, 0, 4 * table.n_bins)
    total = table.weight_between(0, table.n_bins)
    cut = 1
    for k in range(1, n_parts if table.n_bins > 1 else 0):
        target = total * k / n_parts
        while cut + 1 < table.n_bins and (
            table.weight_between(0, cut + 1) - target < fabs(table.weight_between(0, cut) - target)
        ):
            cut += 1
        table.parts.data[cut] = 1
    number_parts(table)
    return 0


def from_array(counts: Any) -> Table:
    """The table of an array with a row per bin and a column per class."""
    table = new_table(counts.shape[0], counts.shape[1], False)
    table.counts = doubles_from(counts)
    table.points = doubles_from(range(table.n_bins))
    table.accumulate(multinomial(table.n_counts, table.n_counts))
    return table
