"""Drawing from the weights of all pairs of records, for windows where nearly every trial fails."""

from __future__ import annotations

import collections
from typing import Any

import cython
from cython import Py_ssize_t
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.river_gkmodl._support.buffers import (
    Doubles,
    Ints,
    doubles,
    doubles_from,
    ints,
    ints_from,
)
from cython.cimports.river_gkmodl.patterns._dice import Dice, running_odds
from cython.cimports.river_gkmodl.patterns._records import holds_chosen, to_pattern
from cython.cimports.river_gkmodl.patterns._window import Window

from river_gkmodl.patterns._measures import length_odds, log2, mass
from river_gkmodl.patterns._proposals import zero_mass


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
        copies = collections.Counter(
            [(r.items, numbers[r.label] if window.by_class else 0) for r in window.records]
        )
        self.records = [items for items, _ in copies]
        self.classes = ints_from([number for _, number in copies])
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
        self.cost = sum([len(listed) ** 2 for listed in holders.values()])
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
