"""The two steps: draw a record, then a subset. A pair measure also tests it on a second record."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.river_gkmodl._support.buffers import (
    Doubles,
    count_below,
    doubles,
    doubles_from,
    ints_from,
)
from cython.cimports.river_gkmodl.patterns._dice import Dice, running_odds
from cython.cimports.river_gkmodl.patterns._products import choose_by_product, completions
from cython.cimports.river_gkmodl.patterns._records import (
    Bucket,
    Item,
    Record,
    holds_chosen,
    to_pattern,
)
from cython.cimports.river_gkmodl.patterns._window import Window

from river_gkmodl._rows.values import sort_key
from river_gkmodl.patterns._measures import SINGLE_RECORD, length_odds, log2, mass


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
            start, class_size = ends[len(ends) - 1], sum([b.size for b in buckets.values()])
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
