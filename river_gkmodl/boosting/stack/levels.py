"""The recent errors of each shop, hour or pair of them, which follow a level with no lags."""

from __future__ import annotations

import itertools
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double, p_double, p_float, p_uint, uint, ulonglong
from cython.cimports.libc.math import exp2, floor, isnan, sqrt
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions
from cython.cimports.river_gkmodl._util.buffers import doubles, ints, ints_from
from cython.cimports.river_gkmodl._util.loops import add_multiple, scramble
from cython.cimports.river_gkmodl.boosting.objective import Derivatives
from cython.cimports.river_gkmodl.boosting.split_nodes import address_of
from cython.cimports.river_gkmodl.boosting.stack.members import N_KEYS, N_LEVELS

from river_gkmodl._io.state import LARGEST, require

NOTHING = cython.declare(cython.int, -1)  # in place of a key's feature
N_PAIRED = 5  # features. With ten single ones and the key of nothing, they make the 21 keys
MOST_PAIRED_VALUES = 400  # with more, a pair would seldom come twice
N_WAYS = cython.declare(cython.int, 4)  # slots that a value may take
# The long half-life is this many short ones. Neither is under so many of a value's own rows.
LONGER = cython.declare(cython.double, 8)
SHORTEST_DECAY = cython.declare(cython.double, 0.5)
LONG_DECAY = cython.declare(cython.double, 0.92)
MOMENT_DECAY = cython.declare(cython.double, 1 - 1.0 / 20_000)
CLIPPED_DEVIATIONS = cython.declare(cython.double, 4)


@cython.no_gc
@cython.cclass
class Levels:
    """A *key* is nothing at all, a feature or two. Each of its values has a slot in a hash table,
    with the faded sums of its rows' gradients and Hessians, over a short and a long memory.

    A level is Newton's step on those sums, shrunk as a random effect is. That effect's variance is
    estimated, in `moments`, from how far each level foretold the next error. `keys` has for each
    its two features, and whether each is an hour, which is rounded down. A free key has no first.
    """

    def __init__(self, max_bytes: float) -> None:
        self.keys, self.moments = ints_from([-1, -1, 0, 0] * N_KEYS), doubles(2 * N_LEVELS)
        self.max_bytes, self.now, self.n_slots = max_bytes, 0.0, 0
        self.resize(N_WAYS, 1)

    def key_list(self) -> list[tuple[int, ...]]:
        cells = self.keys.to_list(4 * N_KEYS)
        return list(zip(cells[::4], cells[1::4], cells[2::4], cells[3::4], strict=True))

    def choose_keys(self, sizes: dict[tuple[int, bool], int]) -> list[int]:
        """From the number of values of each (feature, is an hour). Returns the new keys."""
        wanted, paired = [], []
        for feature, is_hour in sizes:
            wanted.append((feature, NOTHING, is_hour, 0))
            paired += [(feature, is_hour)] if sizes[feature, is_hour] <= MOST_PAIRED_VALUES else []
        for first, second in itertools.combinations(sorted(paired[:N_PAIRED]), 2):
            wanted.append((first[0], second[0], first[1], second[1]))
        keys, renewed = self.key_list(), []
        newcomers = sorted(set(wanted).difference(keys))
        for place in range(1, N_KEYS):
            if keys[place] not in wanted and (newcomers or keys[place][0] != NOTHING):
                keys[place] = newcomers.pop(0) if newcomers else (NOTHING, NOTHING, 0, 0)
                renewed.append(place)
                memset(self.moments.data + 4 * cython.cast(cython.int, place), 0, 32)
        self.keys = ints_from(list(itertools.chain(*keys)))
        return renewed

    def hash_of(self, key: cython.int, row: Row) -> uint:
        """0 if the row lacks the key."""
        own, hashed = self.keys.data + 4 * key, cython.cast(ulonglong, key)
        bits: ulonglong = 0
        if key > 0 and own[0] == NOTHING:
            return 0
        for k in range(2):
            value = 0.0 if own[k] == NOTHING else row.value_of(own[k]) + 0.0
            if isnan(value):
                return 0
            value = floor(value) if own[2 + k] else value
            memcpy(cython.address(bits), cython.address(value), 8)
            hashed = scramble(hashed ^ bits ^ (bits >> 32), key + k + 1)
        return hashed | 1

    def slot_of(self, hashed: uint) -> p_uint:
        """Its own, or else the stalest that it may take. A slot starts with a hash and a time."""
        first: Py_ssize_t = (hashed >> 1) & (self.n_slots - N_WAYS)
        slots = stalest = cython.cast(p_uint, self.table.data) + first * self.stride
        now: uint = cython.cast(ulonglong, self.now)
        for way in range(N_WAYS):
            slot = slots + way * self.stride
            if slot[0] == hashed or slot[0] == 0:
                return slot
            if cython.cast(uint, now - slot[1]) > cython.cast(uint, now - stalest[1]):
                stalest = slot
        return stalest

    def shrinkage(self, level: cython.int) -> float:
        """The Hessian of the prior: one over the variance of the levels."""
        moments = self.moments.data + 2 * level
        return min(max((moments[1] + 10) / (max(moments[0], 0.0) + 0.1), 0.25), 1000.0)

    def predict(self, row: Row, level_scores: p_double) -> None:
        width = self.n_outputs
        for key in range(N_KEYS):
            hashed = self.hash_of(key, row)
            slot = self.slot_of(hashed)
            for memory in range(2 if hashed and slot[0] == hashed else 0):
                level, cells = 2 * key + memory, cython.cast(p_float, slot + 2) + 2 * memory * width
                shrinkage = self.shrinkage(level)
                for j in range(width):
                    level_scores[level * width + j] = cells[j] / (cells[width + j] + shrinkage)

    def learn(self, row: Row, derivatives: Derivatives, w: float, span: float) -> cython.int:
        """The short memory halves in `span` rows."""
        if derivatives.n_outputs != self.n_outputs:
            self.resize(N_WAYS, derivatives.n_outputs)
        elif 3 * self.n_used > self.n_slots and 12 * self.table.size <= self.max_bytes:
            self.resize(2 * self.n_slots, self.n_outputs)
        self.now += 1
        now: uint = cython.cast(ulonglong, self.now)
        for key in range(N_KEYS):
            hashed = self.hash_of(key, row)
            if hashed:
                slot = self.slot_of(hashed)
                if slot[0] != hashed:
                    self.n_used += slot[0] == 0
                    memset(slot, 0, 4 * self.stride)
                age = cython.cast(uint, now - slot[1]) / (LONGER * span)
                slot[0], slot[1], cells = hashed, now, cython.cast(p_float, slot + 2)
                decay = exp2(-age) if age < 0.125 else 0.0
                square = decay * decay * decay * decay
                self.learn_level(
                    2 * key, cells, derivatives, w, max(square * square, SHORTEST_DECAY)
                )
                cells += 2 * self.n_outputs
                self.learn_level(2 * key + 1, cells, derivatives, w, max(decay, LONG_DECAY))
        return 0

    def learn_level(
        self, level: cython.int, cells: p_float, derivatives: Derivatives, w: float, decay: float
    ) -> None:
        moments, width = self.moments.data + 2 * level, self.n_outputs
        moments[0], moments[1] = MOMENT_DECAY * moments[0], MOMENT_DECAY * moments[1]
        for j in range(width):
            hessian = w * derivatives.hessians[j]
            most = CLIPPED_DEVIATIONS * sqrt(hessian + 0.1)
            error, known = min(max(-w * derivatives.gradients[j], -most), most), cells[width + j]
            earlier = min(max(cells[j] / (derivatives.unit * (known + 1)), -most), most)
            moments[0] += error * earlier
            moments[1] += hessian * known / (known + 1)
            cells[j] = min(max(decay * cells[j] + error * derivatives.unit, -1e37), 1e37)
            cells[width + j] = min(decay * known + hessian, 1e37)

    def resize(self, n_slots: Py_ssize_t, n_outputs: cython.int) -> cython.int:
        """The levels are lost if the outputs change."""
        old, n_kept = self.table, self.n_slots if n_outputs == self.n_outputs else 0
        self.table = ints(n_slots * (2 + 4 * n_outputs))
        self.n_slots, self.n_outputs, self.stride = n_slots, n_outputs, 2 + 4 * n_outputs
        self.n_used = 0
        for s in range(n_kept):
            if old.data[s * self.stride]:
                slot = self.slot_of(old.data[s * self.stride])
                memcpy(slot, old.data + s * self.stride, 4 * self.stride)
                self.n_used += 1
        return 0

    def credit(
        self,
        level_scores: p_const_double,
        weights: p_const_double,
        width: cython.int,
        credits: Contributions,
    ) -> None:
        """A pair's level goes half to each feature, and that of nothing to the baseline."""
        first: cython.int = credits.n_scores == 2
        for level in range(N_LEVELS):
            own = self.keys.data + 4 * (level // 2)
            for k in range(2):
                feature = own[0] if own[k] == NOTHING else own[k]
                line = credits.baseline if feature == NOTHING else credits.line(feature)
                add_multiple(line + first, level_scores + level * width, weights[level] / 2, width)

    def renumber(self, numbers: list[int]) -> None:
        for key in range(1, N_KEYS):
            own = self.keys.data + 4 * key
            for k in range(2):
                if own[k] != NOTHING:
                    own[k] = numbers[own[k]]
                    own[0] = NOTHING if own[k] == NOTHING else own[0]
            own[1] = NOTHING if own[0] == NOTHING else own[1]

    def nbytes(self) -> Py_ssize_t:
        return cython.sizeof(Levels) + self.table.nbytes() + 1200

    def transfer(self, archive: Archive, n_features: int, n_scores: int, is_used: bool) -> None:
        archive.attributes(self, "levels", now=(0.0, 2.0**62))
        self.keys = archive.integers(
            "levels.keys", self.keys, 4 * N_KEYS, -1, max(n_features, 2) - 1
        )
        archive.cells("levels.moments", self.moments.data, 2 * N_LEVELS, -LARGEST, LARGEST)
        n_outputs = archive.integer("levels.n_outputs", self.n_outputs, 1, max(n_scores, 1))
        n_slots = archive.integer("levels.n_slots", self.n_slots if is_used else N_WAYS, N_WAYS)
        size: Py_ssize_t = n_slots * (2 + 4 * cython.cast(Py_ssize_t, n_outputs))
        raw = cython.cast(cython.p_char, self.table.data)[: 0 if archive.is_reading else 4 * size]
        table: Any = archive.table("levels.table", np.frombuffer(raw, "u4"), "u4", size)
        if archive.is_reading:
            slots = table.reshape(n_slots, -1)
            sums = slots[:, 2:].view("f4").reshape(n_slots, 2, 2, n_outputs)
            require(np.isfinite(sums).all() and sums[:, :, 1].min() >= 0, "a level is garbled")
            require(n_slots & (n_slots - 1) == 0, "a table has a wrong size")
            require(np.max(np.array(self.key_list())[:, :2]) < n_features, "no such feature")
            self.resize(n_slots, n_outputs)
            memcpy(self.table.data, address_of(table), 4 * size)
            self.n_used = int(np.count_nonzero(slots[:, 0]))
