"""The categories of one feature, each with an ID of two bytes."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_int, ulonglong
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import doubles, ints, list_bytes
from cython.cimports.river_gkmodl._util.loops import block_bytes, scramble
from cython.cimports.river_gkmodl._util.values import size_of_name

from river_gkmodl._io.state import LARGEST, require

FIRST, MOST = 2, 65536  # IDs, as in the declarations
FEWEST_IDS = 32  # categories, of a feature that may get new ones


@cython.no_gc
@cython.cclass
class Vocabulary:
    """`keys`, `names` and `counts` are by ID, and `size` is the next ID.

    The store has each row's ID in its column `place`, so a row can be coded anew at any time.
    """

    def __init__(self, feature: int, place: int) -> None:
        self.feature, self.place, self.size, self.name_bytes = feature, place, FIRST, 0
        self.keys, self.counts, self.slots = doubles(FIRST), doubles(FIRST), ints(8)
        self.names: list[Any] = [None] * FIRST

    def slot_of(self, key: float) -> p_int:
        mask = self.slots.size - 1
        bits: ulonglong = 0
        key += 0.0
        memcpy(cython.address(bits), cython.address(key), 8)
        slot: Py_ssize_t = scramble(bits ^ (bits >> 32), 0) & mask
        while self.slots.data[slot] and self.keys.data[self.slots.data[slot]] != key:
            slot = (slot + 1) & mask
        return self.slots.data + slot

    def find(self, key: float) -> cython.int:
        return max(self.slot_of(key)[0], 1)

    def add(self, key: float, name: Any, count: float) -> cython.int:
        """List a new category, and return its ID."""
        self.keys.reserve(self.size + 1)
        self.counts.reserve(self.size + 1)
        if 2 * self.size >= self.slots.size:
            self.index(2 * self.slots.size)
        n_bytes = size_of_name(name)
        self.names.append(name)
        self.keys.data[self.size], self.slot_of(key)[0] = key, self.size
        self.counts.data[self.size] = count
        self.size, self.name_bytes = self.size + 1, self.name_bytes + n_bytes
        return self.size - 1

    def name(self, number: int, name: Any) -> None:
        self.name_bytes += size_of_name(name)
        self.names[number] = name

    def ids_of(self, keys: list[float]) -> list[int]:
        ids = []
        for key in keys:
            ids.append(self.find(key))
        return ids

    def index(self, n_slots: Py_ssize_t) -> cython.int:
        self.slots = ints(n_slots)
        for number in range(FIRST_ID, self.size):
            self.slot_of(self.keys.data[number])[0] = number
        return 0

    def tables(self) -> tuple[Any, Any]:
        """The keys and the counts, by ID."""
        return self.keys.to_array(self.size), self.counts.to_array(self.size)

    def selection(self, ids: list[int]) -> Vocabulary:
        """One with only these categories, whose IDs follow that order."""
        result = Vocabulary(self.feature, self.place)
        old: cython.int
        for old in ids:
            result.add(self.keys.data[old], self.names[old], self.counts.data[old])
        return result

    def nbytes(self) -> Py_ssize_t:
        """By its size and not its room, as a reloaded model must make the same choices."""
        own = block_bytes(cython.sizeof(Vocabulary)) + 200 + list_bytes(self.size)
        return own + self.name_bytes + 40 * self.size

    def transfer(self, archive: Archive) -> None:
        names = archive.items("vocabulary.names", self.names[FIRST:])
        require(len(names) <= MOST - FIRST, "too many categories")
        for number, name in enumerate(names, FIRST):
            key = 0.0 if archive.is_reading else self.keys.data[number]
            key = archive.number("vocabulary.keys", key, -INFINITY, INFINITY)
            if archive.is_reading:
                require(self.find(key) < FIRST, "a category is repeated")
                self.add(key, name, 0.0)
        archive.cells("vocabulary.counts", self.counts.data, self.size, 0, LARGEST)
