"""MODL's costs, in nats (Boullé 2005 for groups of values, 2006 for intervals)."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.math import INFINITY, exp, fabs, lgamma, log, log1p
from cython.cimports.river_gkmodl._modl.summaries.cells import sums_at
from cython.cimports.river_gkmodl._modl.summaries.summary import Criterion, Table

# A part's mean has a prior worth this many rows. More keeps one outlier from buying a part.
PRIOR_ROWS = cython.declare(cython.double, 4)
# The share of its full price that a mean pays. Less cuts sooner, and more often in noise.
MEAN_PRICE = cython.declare(cython.double, 0.5)


N_TABULATED = cython.declare(Py_ssize_t, 4096)
log_factorials = cython.declare(cython.double[4096])
mean_prices = cython.declare(cython.double[4096])


def mean_price(weight: float) -> float:
    return MEAN_PRICE * log((weight + PRIOR_ROWS) / PRIOR_ROWS)


def tabulate() -> None:
    for n in range(N_TABULATED):
        log_factorials[n], mean_prices[n] = lgamma(n + 1), mean_price(n)


tabulate()


@cython.inline
@cython.cfunc
@cython.exceptval(check=False)
def log_factorial(n: float) -> float:
    whole = cython.cast(cython.Py_ssize_t, min(n, 1e9))
    if 0 <= whole < N_TABULATED and whole == n:
        return log_factorials[whole]
    return compute_log_factorial(n)


def compute_log_factorial(n: float) -> float:
    if n <= 0:  # a difference of running sums can be a hair below zero
        return 0.0
    if n < 20:
        return lgamma(n + 1)
    inverse = 1 / n  # Stirling's series, good to 1e-12 from here
    square = inverse * inverse
    series = inverse * (1.0 / 12 - square * (1.0 / 360 - square / 1260))
    return (n + 0.5) * log(n) - n + 0.9189385332046727 + series


def part_cost(counts: p_const_double, criterion: Criterion) -> float:
    return criterion.cost(counts, counts, 0.0)


@cython.no_gc
@cython.cclass
class Multinomial(Criterion):
    """MODL's own code of class labels: their counts, and then their order."""

    def cost(self, first: p_const_double, second: p_const_double, sign: float) -> float:
        total = orderings = 0.0
        for j in range(self.n_counts):
            count = first[j] + sign * second[j]
            total += count
            orderings += log_factorial(count)
        ways = log_factorial(total + self.n_classes - 1) - log_factorial(self.n_classes - 1)
        return ways - orderings

    def impurity(self, low: p_const_double, high: p_const_double, weight: float) -> float:
        result = 0.0
        for j in range(self.n_counts):
            count = high[j] - low[j]
            if count > 0:
                result += count * log(weight / count)
        return result

    def unevenness(self, table: Table, start: cython.int, end: cython.int) -> float:
        low, high, total = table.before(start), table.before(end), table.weight_between(start, end)
        statistic = -total
        for j in range(table.n_counts):
            squares = 0.0
            for i in range(start, end if high[j] > low[j] else start):
                count = table.row(i)[j]
                squares += count * count / max(table.weight_between(i, i + 1), count, 1e-300)
            statistic += squares * total / max(high[j] - low[j], 1e-300)
        return statistic

    def are_alike(self, table: Table, start: cython.int, i: cython.int) -> cython.bint:
        low, high, counts = table.before(start), table.before(i), table.row(i)
        left, right = table.weight_between(start, i), table.weight_between(i, i + 1)
        for j in range(table.n_counts):
            if fabs((high[j] - low[j]) * right - counts[j] * left) > 1e-12 * left * right:
                return False
        return True

    def n_positions(self, table: Table) -> float:
        return table.weight_between(0, table.n_bins)


def multinomial(n_counts: cython.int, n_classes: cython.int) -> Multinomial:
    criterion: Multinomial = Multinomial.__new__(Multinomial)
    criterion.n_counts, criterion.n_classes = n_counts, n_classes
    return criterion


def class_criterion(counts: p_const_double, n_counts: cython.int) -> Criterion:
    n_classes: cython.int = 0
    for j in range(n_counts):
        n_classes += counts[j] > 1e-3  # a class that has faded away is free
    return multinomial(n_counts, max(n_classes, 1))


@cython.no_gc
@cython.cclass
class Gaussian(Criterion):
    """What numbers cost with a mean of their own, less what they cost with the overall `mean`."""

    precision: float
    mean: float

    def centred(self, totals: p_const_double) -> Criterion:
        return gaussian(self.precision, sums_at(totals).total / max(sums_at(totals).weight, 1e-300))

    def cost(self, first: p_const_double, second: p_const_double, sign: float) -> float:
        weight = sums_at(first).weight + sign * sums_at(second).weight
        excess = sums_at(first).total + sign * sums_at(second).total - weight * self.mean
        rows = max(weight, 0.0)
        whole = cython.cast(cython.int, rows) if rows < N_TABULATED else 0
        price = mean_prices[whole] if whole == rows else mean_price(rows)
        return (price - excess * self.precision * excess / (rows + PRIOR_ROWS)) / 2

    def impurity(self, low: p_const_double, high: p_const_double, weight: float) -> float:
        excess = sums_at(high).total - sums_at(low).total - weight * self.mean
        return -excess * self.precision * excess / weight / 2

    def unevenness(self, table: Table, start: cython.int, end: cython.int) -> float:
        total = sums_at(table.before(end)).total - sums_at(table.before(start)).total
        mean, squares = total / max(table.weight_between(start, end), 1e-300), 0.0
        for i in range(start, end):
            sums = sums_at(table.row(i))
            excess = sums.total - sums.weight * mean
            squares += excess * excess / max(sums.weight, 1e-300)
        return squares * self.precision

    def whole_cost(self, population: p_const_double) -> float:
        """Half a nat for each number, beyond what their variance costs."""
        return sums_at(population).weight / 2

    def find_absent(
        self, population: p_const_double, present: p_const_double, absent: p_double
    ) -> None:
        every, some, rest = sums_at(population), sums_at(present), sums_at(absent)
        is_any = every.weight - some.weight > 1e-9 * every.weight
        rest.weight = every.weight - some.weight if is_any else 0.0
        rest.total = every.total - some.total if is_any else 0.0

    def prefers_slopes(self, steps: Table, slopes: Table) -> cython.bint:
        """By Akaike's criterion. A regressor's tables are read, so flat steps stay whole."""
        steps.accumulate(self)
        slopes.accumulate(self)
        gain = self.unevenness(slopes, 0, slopes.n_bins) - self.unevenness(steps, 0, steps.n_bins)
        return gain > 2 * (slopes.n_bins - steps.n_bins)


def gaussian(precision: float, mean: float) -> Gaussian:
    criterion: Gaussian = Gaussian.__new__(Gaussian)
    criterion.precision, criterion.mean, criterion.is_regression = precision, mean, True
    criterion.n_counts = criterion.n_classes = 2  # a mean is one parameter, as two shares are
    return criterion


@cython.no_gc
@cython.cclass
class Poisson(Gaussian):
    """The same for totals whose variance is in proportion to their mean, with a gamma prior.

    Totals are counted in events: the unit in which they would vary as Poisson counts do.
    """

    def centred(self, totals: p_const_double) -> Criterion:
        mean = max(sums_at(totals).total / max(sums_at(totals).weight, 1e-300), 1e-100)
        return poisson(self.precision * self.mean / mean, mean)

    def cost(self, first: p_const_double, second: p_const_double, sign: float) -> float:
        per_unit = self.precision * self.mean
        weight = max(sums_at(first).weight + sign * sums_at(second).weight, 0.0)
        seen = per_unit * max(sums_at(first).total + sign * sums_at(second).total, 0.0)
        expected, imagined = per_unit * self.mean * weight, PRIOR_ROWS * per_unit * self.mean + 1
        price = mean_price(PRIOR_ROWS * expected / imagined) / 2
        return price - half_deviance(seen + imagined, expected + imagined)

    def impurity(self, low: p_const_double, high: p_const_double, weight: float) -> float:
        total = max(sums_at(high).total - sums_at(low).total, 0.0)
        return -self.precision * self.mean * half_deviance(total, weight * self.mean)


def poisson(precision: float, mean: float) -> Poisson:
    criterion: Poisson = Poisson.__new__(Poisson)
    criterion.precision, criterion.mean, criterion.is_regression = precision, mean, True
    criterion.n_counts = criterion.n_classes = 2
    return criterion


def half_deviance(seen: float, expected: float) -> float:
    return (seen * log1p((seen - expected) / expected) if seen > 1e-12 * expected else 0.0) - (
        seen - expected
    )


def prior_cost(size: float, n_parts: cython.int, grouped: cython.bint) -> float:
    """The cost of a partition of `size` values into groups, or of `size` rows into intervals."""
    choice_of_count = log(max(size, 1.0))
    if n_parts == 1:
        return choice_of_count
    if grouped:
        return choice_of_count + log_groupings(size, n_parts)
    ways = log_factorial(size + n_parts - 1) - log_factorial(size) - log_factorial(n_parts - 1)
    return choice_of_count + ways


def log_groupings(n_values: float, n_groups: cython.int) -> float:
    """ln of the number of ways to divide values into at most `n_groups` groups.

    That is the sum over k of k^V / k! times the first I - k + 1 terms of the series of 1 / e.
    No term of it is negative, so nothing cancels.
    """
    total = -INFINITY
    series, term = 0.0, 1.0
    for m in range(n_groups):
        series += term
        term /= -(m + 1.0)
        if series > 0:
            k = n_groups - m
            share = n_values * log(k) - log_factorial(k) + log(series)
            if share < total - 40:
                break
            total = max(total, share) + log1p(exp(min(total, share) - max(total, share)))
    return total


def cheapest_size(
    likelihoods: p_const_double, most: cython.int, size: float, grouped: cython.bint
) -> cython.int:
    """The best number of parts, given the summed part costs of 1 to `most` parts."""
    floor = INFINITY
    for n_parts in range(1, most + 1):
        floor = min(floor, likelihoods[n_parts])
    best, lowest = 1, INFINITY
    for n_parts in range(1, most + 1):
        prior = prior_cost(size, n_parts, grouped)
        if prior + floor >= lowest:  # the prior only grows
            break
        if prior + likelihoods[n_parts] < lowest - 1e-9:
            best, lowest = n_parts, prior + likelihoods[n_parts]
    return best
