"""Drawing records, pairs of them and their subsets, each with its exact odds."""

from __future__ import annotations

import collections
import functools
import operator
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, ulonglong
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.math import exp2
from cython.cimports.river_gkmodl._util.buffers import (
    Doubles,
    Ints,
    doubles,
    doubles_from,
    ints,
    ints_from,
)
from cython.cimports.river_gkmodl._util.loops import count_below
from cython.cimports.river_gkmodl.patterns._window import (
    Bucket,
    Item,
    Record,
    Window,
    completions,
    holds_chosen,
    to_pattern,
)

from river_gkmodl._util.values import sort_key
from river_gkmodl.patterns._measures import SINGLE_RECORD, Sizes, log2, mass, masses_by_length

STEP = cython.declare(ulonglong, 0x9E3779B97F4A7C15)
FIRST_MIXER = cython.declare(ulonglong, 0xBF58476D1CE4E5B9)
SECOND_MIXER = cython.declare(ulonglong, 0x94D049BB133111EB)


@cython.no_gc
@cython.cclass
class Dice:
    """SplitMix64, since a call into `random` would cost more than the rest of a draw."""

    def __init__(self, seed: ulonglong) -> None:
        self.state = seed
        self.chosen, self.taken = ints(0), ints(0)
        self.n_chosen = 0

    def uniform(self) -> float:
        """A multiple of 2^-53 in [0, 1)."""
        self.state += STEP
        bits: ulonglong = (self.state ^ (self.state >> 30)) * FIRST_MIXER
        bits = (bits ^ (bits >> 27)) * SECOND_MIXER
        return cython.cast(cython.longlong, (bits ^ (bits >> 31)) >> 11) / 9007199254740992.0

    def below(self, n: Py_ssize_t) -> Py_ssize_t:
        return cython.cast(Py_ssize_t, self.uniform() * n)

    def pick(self, running: Doubles) -> Py_ssize_t:
        """A position in proportion to its odds, given their running sums, which end above 0."""
        target = (1 - self.uniform()) * running.data[running.size - 1]
        return count_below(running.data, running.size - 1, target)

    def choose(self, n: cython.int, size: cython.int) -> cython.int:
        """Put a uniform subset of range(n) in `chosen` by Floyd's method. One more will fit."""
        self.chosen.reserve(n + 1)
        self.taken.reserve(n)
        for k in range(size):
            highest = n - size + k
            position = self.below(highest + 1)
            position = highest if self.taken.data[position] else position
            self.taken.data[position] = True
            self.chosen.data[k] = position
        for k in range(size):
            self.taken.data[self.chosen.data[k]] = False
        self.n_chosen = size
        return 0


def running_odds(log2_odds: list[Any]) -> Doubles:
    """Running sums of odds that may be far too large for a double. One must be above 0."""
    highest: float = max(log2_odds)
    running = doubles(len(log2_odds))
    total = 0.0
    for i in range(running.size):
        total += exp2(cython.cast(float, log2_odds[i]) - highest)
        running.data[i] = total
    return running


@functools.lru_cache(maxsize=256)
def length_odds(sizes: Sizes, n: int) -> Any:
    """The running odds of the lengths from the shortest up, in a record of positive mass."""
    masses = masses_by_length(sizes, n, sizes.shortest, sizes.longest)
    return running_odds(list(map(log2, masses)))


def choose_by_product(
    items: tuple[Any, ...], table: Doubles, longest: cython.int, dice: Dice
) -> cython.int:
    n: Py_ssize_t = len(items)
    width: Py_ssize_t = table.size // (n + 1)
    dice.choose(n, 0)
    for i in range(n):
        cell = table.data + i * width + min(dice.n_chosen, width - 1)
        if dice.n_chosen < longest and dice.uniform() >= exp2(cell[width] - cell[0]):
            dice.chosen.data[dice.n_chosen] = i
            dice.n_chosen += 1
    return 0


class Proposals:
    """The buckets of a window that does not change, laid end to end, class by class.

    `debt` counts rejections, less what each accepted draw would have cost from a table of pairs.
    """

    def __init__(self, window: Window, positive_class: Any) -> None:
        self.window, self.pairs = window, window.measure not in SINGLE_RECORD
        self.shortest, self.longest = window.sizes.shortest, window.sizes.longest
        self.debt = 0.0
        self.buckets: list[Any] = []
        n_records = len(window.records)
        log2_odds, ends, class_starts, class_ends = [], [0], [], []
        for label in sorted(window.groups, key=sort_key):
            buckets = window.groups[label]
            start = ends[len(ends) - 1]
            class_size = sum(map(operator.attrgetter("size"), buckets.values()))
            end = start
            for (length, exponent), bucket in buckets.items():
                end += bucket.size
                n_partners = 1
                if window.by_class:
                    is_positive = positive_class is None or label == positive_class
                    n_partners = n_records - class_size if is_positive else 0
                elif self.pairs:  # this record is the shorter, in either place of the pair
                    n_partners = bucket.size + 2 * (n_records - end)
                by_length = 1 if window.multiplies else mass(window.sizes, length)
                log2_odds.append(log2(by_length * bucket.size * n_partners) + exponent)
                self.buckets.append(bucket)
                ends.append(end)
                class_starts.append(start)
                class_ends.append(start + class_size)
        if max(log2_odds) == float("-inf"):
            raise zero_mass(window, positive_class)
        self.odds, self.ends = running_odds(log2_odds), doubles_from(ends[1:])
        self.class_starts, self.class_ends = ints_from(class_starts), ints_from(class_ends)
        self.length_odds: list[Any] = [None] * len(self.buckets)

    def draw(self, patterns: list[Any], k: Py_ssize_t, dice: Dice, most_debt: float) -> None:
        """Append patterns until there are k, or until `debt` reaches `most_debt`."""
        refund: float = 10 + len(self.window.records) / 10.0
        n_trials: cython.uint = 0
        while len(patterns) < k and self.debt < most_debt:
            n_trials += 1
            if n_trials % 4096 == 0:
                PyErr_CheckSignals()
            b = dice.pick(self.odds)
            bucket = cython.cast(Bucket, self.buckets[b])
            record = cython.cast(Record, bucket.records[bucket.start + dice.below(bucket.size)])
            if record.odds < 1 and dice.uniform() >= record.odds:
                continue
            self.choose_subset(b, record, dice)
            chosen, n_chosen = dice.chosen.data, dice.n_chosen
            if self.pairs:
                is_held = holds_chosen(self.partner(b, dice).items, record.items, chosen, n_chosen)
                if is_held == self.window.by_class:
                    self.debt += 1
                    continue
                self.debt = max(self.debt - refund, 0.0)
            patterns.append(to_pattern(record.items, chosen, n_chosen))

    def choose_subset(self, b: Py_ssize_t, record: Record, dice: Dice) -> cython.int:
        if self.window.multiplies:
            if self.tabled is not record:
                self.table: Doubles = completions(record.items, self.shortest, self.longest)
                self.tabled: Record = record
            return choose_by_product(record.items, self.table, self.longest, dice)
        if self.length_odds[b] is None:
            self.length_odds[b] = length_odds(self.window.sizes, len(record.items))
        size = self.shortest + dice.pick(cython.cast(Doubles, self.length_odds[b]))
        if self.window.item_weights is None:
            return dice.choose(len(record.items), size)
        return force_one(record.items, size, dice)

    def partner(self, b: Py_ssize_t, dice: Dice) -> Record:
        """A record of another class, or one at least as long, with twice the odds if longer."""
        ends = self.ends.data
        n_records = cython.cast(Py_ssize_t, ends[self.ends.size - 1])
        if self.window.by_class:
            start, end = self.class_starts.data[b], self.class_ends.data[b]
            position = dice.below(n_records - (end - start))
            position += end - start if position >= start else 0
        else:
            n_longer = n_records - cython.cast(Py_ssize_t, ends[b])
            n_alike = cython.cast(Bucket, self.buckets[b]).size
            back = dice.below(n_alike + 2 * n_longer)
            position = n_records - 1 - (back - n_longer if back >= n_longer else back)
        home = count_below(ends, self.ends.size, position + 1)
        bucket = cython.cast(Bucket, self.buckets[home])
        from_end = cython.cast(Py_ssize_t, ends[home]) - position
        return cython.cast(Record, bucket.records[bucket.start + bucket.size - from_end])


def force_one(items: tuple[Any, ...], size: cython.int, dice: Dice) -> cython.int:
    """Weighted area: one item in proportion to its weight, and the others uniformly."""
    running = doubles(len(items))
    total = 0.0
    for i in range(running.size):
        total += cython.cast(Item, items[i]).weight
        running.data[i] = total
    forced = dice.pick(running)
    dice.choose(running.size - 1, size - 1)
    for k in range(size - 1):
        dice.chosen.data[k] += dice.chosen.data[k] >= forced
    dice.chosen.data[size - 1] = forced
    dice.n_chosen = size
    return 0


def zero_mass(window: Window, positive_class: Any) -> ValueError:
    reason = "no record has a pattern of an allowed length and a weight above 0"
    if window.by_class:
        if positive_class is not None and positive_class not in window.groups:
            reason = f"no record is of the positive_class {positive_class!r}"
        elif len(window.groups) < 2:
            reason = "it has only one class"
        else:
            reason = "no pattern of an allowed length tells a class from the others"
    return ValueError(f"the {window.measure} of every pattern in the window is zero: {reason}")


class Pairs:
    """The distinct records of a window, and the `holders` of each item among them.

    Building it takes linear time, and finds out whether any pattern has mass. The first draw then
    weighs the pairs, in `cost` steps but linear memory.
    """

    def __init__(self, window: Window, positive_class: Any) -> None:
        self.window = window
        numbers: dict[Any, int] = {None: 0}
        if window.by_class:
            numbers = {label: number for number, label in enumerate(window.groups)}
        copies: Any = collections.Counter()
        for kept in window.records:
            copies[kept.items, numbers[kept.label] if window.by_class else 0] += 1
        self.records = list(map(operator.itemgetter(0), copies))
        self.classes = ints_from(list(map(operator.itemgetter(1), copies)))
        self.copies = ints_from(list(copies.values()))
        self.n_partners = [len(window.records)] * len(numbers)
        if window.by_class:
            for (_, number), count in copies.items():
                self.n_partners[number] -= count
            for label, number in numbers.items():
                self.n_partners[number] *= positive_class is None or label == positive_class
            if not self.any_tells_apart(copies):
                raise zero_mass(window, positive_class)
        holders = collections.defaultdict(list)
        for number, items in enumerate(self.records):
            for item in items:
                holders[item].append(number)
        self.holders = {item: ints_from(listed) for item, listed in holders.items()}
        self.cost = np.square(list(map(len, holders.values())), dtype=float).sum()
        self.overlaps, self.touched = ints(len(copies)), ints(len(copies))
        self.shares: dict[Any, Any] = {}

    def any_tells_apart(self, copies: Any) -> bool:
        """Whether a long enough positive record has an item that some other record lacks."""
        uses_in_class: Any = collections.Counter()
        for (items, number), count in copies.items():
            for item in items:
                uses_in_class[item, number] += count
        sizes = self.window.sizes
        for items, number in copies:
            if sizes.longest > 0 and len(items) >= sizes.shortest:
                for item in items:
                    if item.uses - uses_in_class[item, number] < self.n_partners[number]:
                        return True
        return False

    def overlap_with(self, a: cython.int) -> cython.int:
        """Count each record's items in common with record a. Returns how many are `touched`."""
        overlaps, touched = self.overlaps.data, self.touched.data
        n_touched = 0
        for item in self.records[a]:
            holders = cython.cast(Ints, self.holders[item])
            for i in range(holders.size):
                b = holders.data[i]
                if overlaps[b] == 0:
                    touched[n_touched] = b
                    n_touched += 1
                overlaps[b] += 1
        return n_touched

    def shares_of(self, a: cython.int) -> Doubles:
        length = len(self.records[a])
        if length not in self.shares:
            self.shares[length] = doubles_from([-1] * (length + 1))
        return self.shares[length]

    def share(self, shares: Doubles, overlap: cython.int) -> float:
        """The share of a record's mass that a partner with this overlap accepts."""
        if shares.data[overlap] < 0:
            whole = mass(self.window.sizes, shares.size - 1)
            common = mass(self.window.sizes, overlap)
            shares.data[overlap] = (whole - common if self.window.by_class else common) / whole
        return shares.data[overlap]

    def partner_mass(self, a: cython.int) -> float:
        shares, own_class = self.shares_of(a), self.classes.data[a]
        n_apart: Py_ssize_t = self.n_partners[own_class]
        total = 0.0
        for i in range(self.overlap_with(a)):
            b = self.touched.data[i]
            if not self.window.by_class or self.classes.data[b] != own_class:
                total += self.copies.data[b] * self.share(shares, self.overlaps.data[b])
                n_apart -= self.copies.data[b]
            self.overlaps.data[b] = 0
        return total + n_apart * self.share(shares, 0)

    def pick_partner(self, a: cython.int, dice: Dice) -> cython.int:
        shares, running = self.shares_of(a), doubles(len(self.records))
        self.overlap_with(a)
        total = 0.0
        for b in range(running.size):
            if not self.window.by_class or self.classes.data[b] != self.classes.data[a]:
                total += self.copies.data[b] * self.share(shares, self.overlaps.data[b])
            self.overlaps.data[b] = 0
            running.data[b] = total
        return dice.pick(running)

    def weigh(self) -> None:
        log2_odds = []
        for a in range(len(self.records)):
            PyErr_CheckSignals()
            own_mass = mass(self.window.sizes, len(self.records[a])) * self.copies.data[a]
            can_pair = own_mass > 0 and self.n_partners[self.classes.data[a]] > 0
            log2_odds.append(log2(own_mass) + log2(self.partner_mass(a) if can_pair else 0))
        self.odds: Doubles = running_odds(log2_odds)

    def draw(self, patterns: list[Any], k: Py_ssize_t, dice: Dice) -> None:
        """Append patterns until there are k."""
        if self.odds is None:
            self.weigh()
        sizes = self.window.sizes
        items: tuple[Any, ...]
        partner: tuple[Any, ...]
        while len(patterns) < k:
            PyErr_CheckSignals()
            a = dice.pick(self.odds)
            items, partner = self.records[a], self.records[self.pick_partner(a, dice)]
            if not self.window.by_class:
                items = tuple(filter(set(partner).__contains__, items))
            odds: Doubles = length_odds(sizes, len(items))
            shortest: cython.int = sizes.shortest
            # The partner lacks an item, which at least one subset in length + 1 has.
            while True:
                dice.choose(len(items), shortest + dice.pick(odds))
                is_held = holds_chosen(partner, items, dice.chosen.data, dice.n_chosen)
                if is_held != self.window.by_class:
                    break
            patterns.append(to_pattern(items, dice.chosen.data, dice.n_chosen))
