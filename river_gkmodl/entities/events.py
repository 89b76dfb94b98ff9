"""A row's way through the past: it is given features, noted as an event, and labelled."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double, p_float, ulonglong
from cython.cimports.libc.math import INFINITY, NAN, fabs, floor, isnan
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._data.calendar import aspects_at
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import data_of, doubles, ints
from cython.cimports.river_gkmodl._util.values import category_key, is_missing, to_number
from cython.cimports.river_gkmodl.entities.past import Past, mixed
from cython.cimports.river_gkmodl.entities.pool import Pool, cells_of

from river_gkmodl._util.arguments import is_number
from river_gkmodl.entities.plan import Plan

WAITING_SHARE = 0.2  # of the cap
LARGEST_NUMBER = cython.declare(cython.double, 1e30)  # that sums of single precision can hold
NEAREST_SHARE = cython.declare(cython.double, 1.0 / 3)  # of the rows, under a horizon


@cython.no_gc
@cython.cclass
class Events:
    """`row` has the cells of the row in hand, and `recalled` what the past says of it.

    A row that was asked is `waiting` with that, under its time, its entities and its categories.
    """

    def __init__(self, plan: Plan, past: Past, horizon: float, max_bytes: float) -> None:
        self.past, self.horizon, self.waiting = past, horizon, Pool(max_bytes)
        self.n_cells = KEYS + FIRST_ENTITY + plan.n_entities
        self.row = doubles(self.n_cells)
        self.follow(plan)

    def follow(self, plan: Plan) -> None:
        self.buffer = ints(2 * len(plan.names))
        self.recalled = cython.cast(p_float, self.buffer.data)
        self.features, self.names = self.recalled + len(plan.names), list(plan.names)
        self.past.follow(plan)

    def trial(self, plan: Plan) -> Events:
        """One that keeps to itself what it notes."""
        trial = Events(plan, self.past.trial(plan), self.horizon, INFINITY)
        trial.waiting = Pool(INFINITY, self.waiting)
        return trial

    def enter(self) -> None:
        """Derive the row's other keys. A missing ID has no past, but is a part of its event."""
        row, keys = self.row.data, self.row.data + KEYS
        key: ulonglong = 0
        for k in range(FIRST_ENTITY, self.n_cells - KEYS):
            key = mixed(key, -1.0 if isnan(keys[k]) else keys[k])
        keys[STREAM], keys[EVENT], keys[HOUR], keys[WEEKDAY], keys[WEEK] = (
            0,
            key >> 11,
            NAN,
            NAN,
            NAN,
        )
        if self.past.has_dates:
            aspects = aspects_at(row[WALL_CLOCK])
            weeks = floor((aspects.days + 3) / 7)
            keys[WEEKDAY], keys[WEEK] = aspects.weekday, weeks - 52 * floor(weeks / 52)
            keys[HOUR] = floor(aspects.hours) if aspects.hours > 0 else NAN
        for k in range(FIRST_CATEGORY, FIRST_ENTITY):
            key = key if isnan(keys[k]) else mixed(key + k, keys[k])
        for k in range(NUMBERS, KEYS):
            row[k] = row[k] if fabs(row[k]) < LARGEST_NUMBER else NAN
        self.key = mixed(key, row[TIME])

    def find_features(self, is_labelled: cython.bint) -> None:
        """A labelled row gets what it had when it was asked, or is taken as asked further ahead."""
        past, row, size = self.past, self.row.data, self.past.n_features
        waiting = self.waiting.find(self.key) if is_labelled else cython.NULL
        draw = ((self.key >> 11) / 2.0**53 - NEAREST_SHARE) / (1 - NEAREST_SHARE)
        further = max(self.horizon - past.delay, 0.0) * max(draw, 0.0) * is_labelled
        n_kept: cython.int = 0
        if waiting != cython.NULL and further == 0 and waiting.width > FEATURES:
            n_kept = min(waiting.width - FEATURES, size)
        if n_kept > 0:
            memcpy(self.recalled, cells_of(waiting, 0) + FEATURES, 4 * n_kept)
            for k in range(n_kept, size):
                self.recalled[k] = NAN
        else:
            past.read(row + KEYS, row[TIME], past.delay + further, self.recalled)
        memcpy(self.features, self.recalled, 4 * size)
        past.compare(row + NUMBERS, self.features)

    def note(self, is_labelled: cython.bint) -> cython.int:
        """Only a new time or new entities are a new event. Its numbers are the latest given."""
        past, row, keys = self.past, self.row.data, self.row.data + KEYS
        n_features = 0 if is_labelled else past.n_features
        waiting = self.waiting.use(self.key, FEATURES + n_features)
        cells = cells_of(waiting, 0)
        if waiting.size == 0:
            waiting.size, waiting.times[0] = 1, row[TIME]
            for k in range(MOST_NUMBERS):
                cells[NOTED + k] = NAN
            if not past.has_event(keys, row[TIME]):
                cells[OWNS_EVENT] = True
                past.add_event(keys, row[TIME])
        for k in range(MOST_NUMBERS if cells[OWNS_EVENT] else 0):
            value: cython.float = row[NUMBERS + k]
            if not isnan(value) and value != cells[NOTED + k]:
                if not isnan(cells[NOTED + k]):
                    past.add_number(keys, row[TIME], k, cells[NOTED + k], -1)
                past.add_number(keys, row[TIME], k, value, 1)
                cells[NOTED + k] = value
        memcpy(cells + FEATURES, self.recalled, 4 * n_features)
        cells[IS_LABELLED] = is_labelled
        if is_labelled:  # it stays while its instant lasts, as its event may have more rows
            self.waiting.unlist(waiting)
            while self.waiting.oldest:
                oldest = self.waiting.items + self.waiting.oldest - 1
                if oldest.times[0] == row[TIME] or not cells_of(oldest, 0)[IS_LABELLED]:
                    break
                self.waiting.remove(oldest)
            self.waiting.list_as(waiting, False)
        self.waiting.keep_cap()
        past.keep_cap()
        return 0

    def label(self, outcomes: p_const_double) -> cython.int:
        self.past.add_label(self.row.data + KEYS, self.row.data[TIME], outcomes)
        return self.note(True)

    def take_one(
        self, x: Any, time: float, wall_clock: float, entities: list[Any], plan: Plan
    ) -> None:
        """Take a row in hand. A value of another kind than its column's counts as missing."""
        row = self.row.data
        for k in range(self.n_cells):
            row[k] = NAN
        row[TIME], row[WALL_CLOCK], k = time, wall_clock, NUMBERS
        for name in plan.numbers:
            value = x.get(name)
            row[k], k = to_number(value) if type(value) is float or is_number(value) else NAN, k + 1
        for k, names in ((FIRST_CATEGORY, plan.categories), (FIRST_ENTITY, entities)):
            for name in names:
                row[KEYS + k], k = key_of_id(name, x.get(name)), k + 1
        self.enter()

    def describe_one(self, features: dict[Any, Any], is_labelled: cython.bint) -> None:
        """Add those of the row in hand."""
        self.find_features(is_labelled)
        for k in range(self.past.n_features):
            if self.names[k] is not None and fabs(self.features[k]) < INFINITY:
                features[self.names[k]] = self.features[k]

    def note_one(self, outcomes: list[float] | None) -> None:
        values = cython.declare(cython.double[MOST_CLASSES])
        if outcomes is None:
            self.note(False)
            return
        for k in range(min(len(outcomes), MOST_CLASSES)):
            values[k] = outcomes[k]
        self.label(values)

    def play_many(
        self,
        rows: Any,
        places: Any,
        outcomes: Any,
        columns: Any,
        start: Py_ssize_t,
        end: Py_ssize_t,
    ) -> None:
        """Note these rows, with their outcomes if any, and write each one's column of features."""
        cells, order, table = data_of(rows), data_of(places), data_of(columns)
        n_rows: Py_ssize_t = len(rows)
        n_features: cython.int = min(len(columns), self.past.n_features)
        labels: p_const_double = cython.NULL if outcomes is None else data_of(outcomes)
        for step in range(start, end):
            i = cython.cast(Py_ssize_t, order[step])
            memcpy(self.row.data, cells + i * self.n_cells, 8 * self.n_cells)
            self.enter()
            self.find_features(labels != cython.NULL)
            for k in range(n_features):
                table[k * n_rows + i] = (
                    self.features[k] if fabs(self.features[k]) < INFINITY else NAN
                )
            if labels == cython.NULL:
                self.note(False)
            else:
                self.label(labels + i * MOST_CLASSES)

    def __sizeof__(self) -> int:
        return cython.sizeof(Events) + self.past.nbytes() + self.waiting.nbytes()

    def transfer(self, archive: Archive) -> None:
        self.past.transfer(archive)
        self.waiting.transfer(archive, 1)
        for place in range(self.waiting.n_places):
            if 0 < self.waiting.items[place].width < FEATURES:
                raise ValueError("a waiting row is cut short")


def key_of_id(name: Any, value: Any) -> float:
    """123, 123.0 and "123" are one ID, as a column with a hole turns to floats."""
    if is_missing(value):
        return NAN
    if type(value) is not str and is_number(value) and value % 1 == 0:
        value = str(int(value))
    try:
        return category_key(value)
    except TypeError:
        raise TypeError(f"{name!r} must hold one ID or category a row, got {value!r}") from None
