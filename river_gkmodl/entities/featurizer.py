"""From users' rows and frames to the features of their entities' past."""

from __future__ import annotations

import copy
import threading
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from river_gkmodl._data.columns import Coded, Sparse, values_of
from river_gkmodl._data.frames import Frame
from river_gkmodl._io.archive import Archive
from river_gkmodl._io.state import require
from river_gkmodl._model.losses.targets import Classes, Numbers
from river_gkmodl._util.arguments import is_number
from river_gkmodl._util.values import is_category, is_missing, sort_key, to_number
from river_gkmodl.entities.clock import Clock
from river_gkmodl.entities.events import WAITING_SHARE, Events, key_of_id
from river_gkmodl.entities.past import Past
from river_gkmodl.entities.plan import (
    FIRST_CATEGORY,
    FIRST_ENTITY,
    MOST_CATEGORIES,
    MOST_CLASSES,
    MOST_NUMBERS,
    Plan,
)

ROWS_PER_TURN = 2048  # for which a frame keeps the lock
MOST_LOOKED_AT = 1000  # columns, in search of numbers and categories
_KEYS = 2 + MOST_NUMBERS  # a row's cells, as in events.pxd
_ROOMS = {"number": MOST_NUMBERS, "category": MOST_CATEGORIES, "outcome": MOST_CLASSES}


class Featurizer:
    """The first numbers, categories and classes that come are followed, and join the `plan`.

    Of classes that are not True and False, the very first is left out, as the others imply it.
    """

    def __init__(
        self,
        clock: Clock,
        entities: list[Hashable],
        nominal: Iterable[Hashable],
        has_classes: bool,
        max_bytes: float,
    ) -> None:
        self.clock, self.entities, self.nominal = clock, entities, frozenset(nominal)
        self.target: Any = Classes() if has_classes else Numbers()
        self.has_classes, self.lock = has_classes, threading.RLock()
        self.plan, self.looked_at = Plan(entities, clock.has_dates), {clock.name, *entities}
        reach, n_bytes = max(clock.delay, clock.horizon), (1 - WAITING_SHARE) * max_bytes
        past = Past(has_classes, clock.has_dates, clock.delay, reach, n_bytes)
        self.events = Events(self.plan, past, clock.horizon, WAITING_SHARE * max_bytes)

    # One row, under the lock

    def describe_one(self, x: Mapping[Any, Any], is_labelled: bool) -> dict[Any, Any]:
        """The row without its IDs, and with its features. It stays in hand, and nothing changes."""
        time, wall_clock = self.clock.read(x.get(self.clock.name))
        if not is_labelled:
            self._check_age(time)
        self.events.take_one(x, time, wall_clock, self.entities, self.plan)
        features = dict(x)
        for name in self.entities:
            features.pop(name, None)
        self.events.describe_one(features, is_labelled)
        return features

    def note_one(self, x: Mapping[Any, Any], y: Any = None) -> None:
        """The row in hand, with its label unless that is None."""
        if not x.keys() <= self.looked_at and self._look_at(x):
            self.describe_one(x, True)
        self.events.note_one(None if y is None else self._outcomes([y])[0])

    # Frames

    def read_many(self, frame: Frame, is_labelled: bool) -> Any:
        """The cells of each row. It raises what noting them would, and changes nothing."""
        for name in (self.clock.name, *self.entities):
            if name not in frame.columns:
                kind = "the time" if name == self.clock.name else "the entity"
                raise ValueError(f"X has no column for {kind} {name!r}")
        rows = np.full((frame.n_rows, _KEYS + FIRST_ENTITY + len(self.entities)), np.nan)
        rows[:, :2] = self.clock.read_many(frame)
        for place, name in enumerate(self.entities, _KEYS + FIRST_ENTITY):
            rows[:, place] = _keys(name, frame.columns[name])
        if not is_labelled:
            self._check_age(rows[:, 0].min(initial=np.inf))
        return rows

    def describe_many(self, frame: Frame, rows: Any, ys: list[Any] | None, notes: bool) -> Frame:
        """The frame without its IDs, and with the features that its rows would have had live."""
        order = np.argsort(rows[:, 0], kind="stable")
        with self.lock:
            if notes:
                self._look_at({name: _a_value(frame, name) for name in frame.columns})
            outcomes = None
            if ys is not None:
                outcomes = np.zeros((len(rows), MOST_CLASSES))
                found = np.reshape(self._outcomes([ys[i] for i in order.tolist()]), (len(rows), -1))
                outcomes[order, : found.shape[1]] = found
            plan = copy.copy(self.plan.names), self.plan.numbers, self.plan.categories
            names, numbers, categories = plan
            for place, name in enumerate(numbers, 2):
                rows[:, place] = _numbers(frame.columns.get(name, [None]))
            for place, name in enumerate(categories, _KEYS + FIRST_CATEGORY):
                rows[:, place] = _keys(name, frame.columns.get(name, [None]))
            table, places = np.empty((len(names), len(rows))), order.astype(float)
            if not notes:
                self.events.trial(self.plan).play_many(rows, places, None, table, 0, len(rows))
        for start in range(0, len(rows) * notes, ROWS_PER_TURN):
            with self.lock:
                end = min(start + ROWS_PER_TURN, len(rows))
                self.events.play_many(rows, places, outcomes, table, start, end)
        described = copy.copy(frame)
        described.columns = {n: c for n, c in frame.columns.items() if n not in self.entities}
        described.columns |= {name: table[k] for k, name in enumerate(names) if name}
        return described

    def _check_age(self, time: float) -> None:
        if time < (earliest := self.events.past.earliest()):
            raise ValueError(
                f"the time {self.clock.name!r} is {self.clock.spell(time)}, and the past can be "
                f"read only from {self.clock.spell(earliest)} on: earlier sums have later labels "
                "in them. Use backtest to score old rows"
            )

    def _look_at(self, x: Mapping[Any, Any]) -> bool:
        """True if a column is followed from now on."""
        n_steps = len(self.plan.steps)
        if len(self.looked_at) < MOST_LOOKED_AT:
            for name in sorted(x.keys() - self.looked_at, key=sort_key):
                if not is_missing(x[name]):
                    self.looked_at.add(name)
                    if name in self.nominal or is_category(x[name]):
                        self._follow("category", name)
                    elif is_number(x[name]):
                        self._follow("number", name)
        return len(self.plan.steps) > n_steps

    def _follow(self, step: str, name: Any) -> None:
        if sum(each == step for each, _ in self.plan.steps) < _ROOMS[step]:
            self.plan.take(step, name)
            self.events.follow(self.plan)

    def _outcomes(self, ys: list[Any]) -> list[list[float]]:
        """A wild number is clipped, or one typo would stay in the means for good."""
        followed = self.plan.outcomes
        if not self.has_classes:
            if not followed:
                self._follow("outcome", None)
            return [[min(max(self.target.tamed(y), -1e30), 1e30)] for y in ys]
        for y in dict.fromkeys(ys):
            if self.target.classes.find(y) < 0:
                is_first = not self.target.labels
                self.target.add_all([y])
                if is_first and y in (False, True):
                    self._follow("outcome", type(y)(1))
                elif not is_first and y not in followed and not (y == 0 and followed[:1] == [1]):
                    self._follow("outcome", y)
        return [[float(y == label) for label in followed] for y in ys]

    def transfer(self, archive: Archive) -> None:
        with self.lock:
            steps = archive.items("entities.steps", self.plan.steps)
            looked_at = archive.items("entities.looked_at", sorted(self.looked_at, key=sort_key))
            if archive.is_reading:
                for step, name in steps:
                    require(step in _ROOMS, "no such step")
                    self._follow(step, name)
                self.looked_at = set(looked_at)
            self.target.transfer(archive)
            self.events.transfer(archive)


def _a_value(frame: Frame, name: Hashable) -> Any:
    column = frame.columns[name]
    if type(column) is Coded:
        return str(column.values[0]) if column.values else None
    return None if type(column) is Sparse else next((v for v in column if not is_missing(v)), None)


def _numbers(column: Any) -> Any:
    if isinstance(column, np.ndarray) and column.dtype == float:
        return column
    values = [None] if type(column) is Sparse else values_of(column)
    return [to_number(value) if is_number(value) else np.nan for value in values]


def _keys(name: Hashable, column: Any) -> Any:
    if type(column) is Coded:
        return np.array([*(key_of_id(name, value) for value in column.values), np.nan])[
            column.codes
        ]
    if type(column) is Sparse:
        raise TypeError(f"{name!r} holds IDs or categories, so it must not be a sparse column")
    return [key_of_id(name, value) for value in values_of(column)]
