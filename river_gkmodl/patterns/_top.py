"""The itemsets and the rules of highest support, by branch and bound."""

from __future__ import annotations

import functools
import heapq
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from river_gkmodl.patterns._transactions import Transactions

Itemset = tuple[int, ...]  # rarest first

FALSE_RULE_RATE = 0.01  # the odds that independent items give any rule
# The itemsets to which a search for rules adds an item, beside single items. It bounds the time.
MOST_TRIED = 5000
MOST_CELLS = 5e8  # that it reads for them, which bounds it on dense records
FEWEST_WEIGHTED = 100  # records. The weights of fewer are counts, as in a table of baskets


class Rule(NamedTuple):
    antecedent: Itemset
    consequent: int
    support: float
    confidence: float
    lift: float


class Best:
    """The k entries of highest support. Of equal ones, the first stay."""

    def __init__(self, k: int) -> None:
        self.k, self.serials = k, itertools.count(0, -1)
        self.heap: list[tuple[float, int, Any]] = []

    def bound(self) -> float:
        """The support that a newcomer must pass."""
        return self.heap[0][0] if len(self.heap) == self.k else 0.0

    def offer(self, support: float, entry: Any) -> None:
        push: Any = heapq.heappushpop if len(self.heap) == self.k else heapq.heappush
        push(self.heap, (support, next(self.serials), entry))

    def ranked(self) -> list[Any]:
        return [entry for _, _, entry in sorted(self.heap, reverse=True)]


def itemsets(
    table: Transactions, bound: Callable[[], float], shortest: int
) -> Iterator[tuple[Itemset, float]]:
    """Depth first, those above a bound that may rise. Common items come first, to raise it soon."""
    stack: list[Any] = [((), None, table.supports, iter(range(len(table.values))))]
    while stack:
        prefix, cover, supports, items = stack[-1]
        lowest = bound()
        item = next((item for item in items if supports[item] > lowest), None)
        if item is None:
            stack.pop()
            continue
        itemset = (*prefix, item)
        if len(itemset) >= shortest:
            yield itemset, float(supports[item])
        if item >= max(shortest - len(itemset), 1):
            narrowed = table.cover(item, cover)
            counts = table.supports_in(narrowed, item)
            frequent = np.flatnonzero(counts > bound()).tolist()
            # The first few lack enough commoner items to reach the length.
            needed = max(shortest - len(itemset) - 1, 0)
            stack.append((itemset, narrowed, counts, iter(frequent[needed:])))


def top_itemsets(table: Transactions, k: int, min_length: int) -> list[tuple[Itemset, float]]:
    best = Best(k)
    for itemset, support in itemsets(table, best.bound, min_length):
        best.offer(support, (itemset, support))
    return best.ranked()


class RuleSearch:
    """A rule must pass a G-test, with Bonferroni's correction for all rules of its length.

    Where no rule is found, no bound rises, and the itemsets of many items are beyond counting. So a
    longer rule than `longest` is tried only if it adds one item to a rule that was found.
    """

    def __init__(self, table: Transactions, k: int, min_confidence: float) -> None:
        self.table, self.best, self.min_confidence = table, Best(k), min_confidence
        weights, n_items = table.weights, len(table.values)
        self.total = float(weights.sum())
        are_counts = len(weights) < FEWEST_WEIGHTED and np.all(weights % 1 == 0)
        self.rows_per_weight = 1.0 if are_counts else self.total / float(weights @ weights)
        tried = itertools.accumulate(math.comb(n_items, size) for size in range(1, n_items + 1))
        self.longest = max(len(list(itertools.takewhile(MOST_TRIED.__ge__, tried))), 3)
        self.supports_with = functools.lru_cache(256)(self._supports_with)

    def run(self) -> list[Rule]:
        self.search_best_first()
        for length in itertools.count(self.longest):
            found = {(*rule.antecedent, rule.consequent) for rule in self.best.ranked()}
            longer = {}
            for itemset in sorted(itemset for itemset in found if len(itemset) == length):
                supports = self.supports_with(itemset)
                for item in set(np.flatnonzero(supports > self.bound()).tolist()) - set(itemset):
                    longer[tuple(sorted((*itemset, item), reverse=True))] = float(supports[item])
            if not longer:
                break
            for itemset, support in sorted(longer.items(), key=lambda pair: (-pair[1], pair[0])):
                self.try_rules(itemset, support)
        return self.best.ranked()

    def search_best_first(self) -> None:
        """Add a commoner item to each prefix, from the highest support down to the bound."""
        prefixes: list[tuple[float, Itemset]] = [
            (-support, (item,)) for item, support in enumerate(self.table.supports.tolist())
        ]
        admitted, n_tried, n_read = Best(MOST_TRIED), 0, 0
        mean_length = self.table.supports.sum() / self.total
        while prefixes and -prefixes[0][0] > self.bound():
            negated, prefix = heapq.heappop(prefixes)
            if len(prefix) > 1 and (n_tried == MOST_TRIED or n_read * mean_length > MOST_CELLS):
                continue
            cover = self.cover_of(prefix)
            n_tried, n_read = n_tried + (len(prefix) > 1), n_read + len(cover)
            supports = self.table.supports_in(cover, prefix[-1])
            for item in self.promising(prefix, -negated, supports):
                self.try_rules((*prefix, item), float(supports[item]))
            if len(prefix) + 1 < self.longest:
                for item in np.flatnonzero(supports > max(self.bound(), admitted.bound())).tolist():
                    admitted.offer(float(supports[item]), None)
                    heapq.heappush(prefixes, (-float(supports[item]), (*prefix, item)))

    def promising(self, prefix: Itemset, own: float, supports: Any) -> list[int]:
        """The items that may make a rule with a prefix. The chi-square bounds their nats."""
        items = np.flatnonzero(supports > self.bound())
        if not len(items):
            return []
        both, total, singles = supports[items], self.total, self.table.supports
        sides = [(own, singles[items])]
        for place in range(len(prefix) if len(prefix) > 1 else 0):
            rest = prefix[:place] + prefix[place + 1 :]
            sides.append((self.supports_with(rest)[items], singles[prefix[place]]))
        price = self.price_of(len(prefix) + 1) / self.rows_per_weight / total
        is_promising = np.zeros(len(items), bool)
        for given, then in sides:  # of a pair, the rarer item is the more confident antecedent
            excess = both * total - given * then
            spread = given * then * (total - given) * (total - then)
            is_confident = both >= self.min_confidence * given * (1 - 1e-9)
            is_promising |= is_confident & (excess > 0) & (excess * excess >= price * spread)
        return items[is_promising].tolist()

    def bound(self) -> float:
        """One record alone is never more than chance."""
        return max(self.best.bound(), 1 / self.rows_per_weight)

    def cover_of(self, itemset: Itemset) -> Any:
        return functools.reduce(lambda cover, item: self.table.cover(item, cover), itemset, None)

    def _supports_with(self, itemset: Itemset) -> Any:
        return self.table.supports_in(self.cover_of(itemset), len(self.table.values))

    def try_rules(self, itemset: Itemset, support: float) -> None:
        for place, consequent in enumerate(itemset):
            then = float(self.table.supports[consequent])
            # No antecedent gives more evidence than one that is never without the consequent.
            price = self.price_of(len(itemset))
            if support <= self.best.bound() or self.nats(support, support, then) <= price:
                continue
            antecedent = itemset[:place] + itemset[place + 1 :]
            supports = (
                self.supports_with(antecedent[:-1]) if antecedent[1:] else self.table.supports
            )
            given = float(supports[antecedent[-1]])
            confidence = min(support / given, 1.0)
            lift = confidence * self.total / then
            is_strong = confidence >= self.min_confidence and lift > 1
            if is_strong and self.nats(support, given, then) > price:
                self.best.offer(support, Rule(antecedent, consequent, support, confidence, lift))

    def price_of(self, length: int) -> float:
        """Each length has half as much of the rate as the one before."""
        n_rules = length * math.comb(len(self.table.values), length)
        return math.log(n_rules) + (length - 1) * math.log(2) - math.log(FALSE_RULE_RATE)

    def nats(self, both: float, given: float, then: float) -> float:
        """The log-likelihood ratio against independence."""
        total = self.total
        cells = (both, given - both, then - both, total - given - then + both, total)
        margins = (given, total - given, then, total - then)
        return self.rows_per_weight * (sum(map(_x_log_x, cells)) - sum(map(_x_log_x, margins)))


def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0
