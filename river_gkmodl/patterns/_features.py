"""Patterns as binary features."""

from __future__ import annotations

import collections
import math
import random
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from river_gkmodl._data.derived import source_of
from river_gkmodl._data.frames import Frame
from river_gkmodl._estimator.base import Features
from river_gkmodl._estimator.river_bases import SupervisedTransformer
from river_gkmodl._io.archive import Archive
from river_gkmodl._io.saved import Saved
from river_gkmodl._model.losses.targets import check_present
from river_gkmodl._util import arguments
from river_gkmodl._util.lock import Lock
from river_gkmodl._util.values import sort_key
from river_gkmodl.patterns._intervals import DateInterval, Interval
from river_gkmodl.patterns._itemizer import Itemizer, holds
from river_gkmodl.patterns._mining import Mining
from river_gkmodl.patterns._names import pattern_name
from river_gkmodl.patterns._selection import Pattern
from river_gkmodl.patterns._vocabulary import Vocabulary

SHORTEST_GAP = 40  # rows between searches
# Of the cap. The rest is for the names of the items, and for the search.
SUMMARIES_SHARE, ROWS_SHARE = 0.5, 0.2
BYTES_PER_CELL = 150
CUT_MEMORY = 20  # the half-life of the cuts' summaries, in windows


class PatternFeatures(Saved, SupervisedTransformer):
    """Turns a row into binary features: its own items, and the live patterns that it matches.

    Patterns are drawn by discriminativity from the latest rows. One goes live if each of its items
    adds to what it tells of the class, and stays until it fades or far better ones need its place.
    A feature's name says what it means, and a feature that does not hold is left out.

    Parameters
    ----------
    window_size
        The number of rows in which patterns are sought and judged.
    max_patterns
        The most live patterns. Beside them, up to 1,000 categories of each feature pass through.
    max_length
        The most items in a pattern.
    method
        How numbers become intervals: "modl", or "equal_frequency" for five of them. See `Itemizer`.
    nominal_attributes
        Features whose values are categories even if they are numbers.
    numeric_attributes
        Features whose values must be numbers, whatever comes first.
    seed
        Makes the draws reproducible.
    dense
        Also give 0 for each known item and pattern that does not hold. river's trees, `GaussianNB`
        and scalers need that, as they skip absent keys.
    max_size
        A cap on memory in MiB, or None. At the cap, rare features are forgotten.

    Examples
    --------
    >>> from river_gkmodl.patterns import PatternFeatures
    >>> features = PatternFeatures(seed=0)
    >>> for i in range(400):
    ...     a, b = "ny"[i % 2], "ny"[i // 2 % 2]
    ...     features.learn_one({"a": a, "b": b}, a != b)
    >>> features.transform_one({"a": "y", "b": "n"})
    {'a=y': 1, 'b=n': 1, 'a=y & b=n': 1}
    """

    _adjustable = ("max_patterns", "max_length", "dense")
    _changeable = ("window_size", "max_size")

    def __init__(
        self,
        *,
        window_size: int = 1000,
        max_patterns: int = 50,
        max_length: int = 3,
        method: str = "modl",
        nominal_attributes: Iterable[Hashable] | None = None,
        numeric_attributes: Iterable[Hashable] | None = None,
        seed: int | None = None,
        dense: bool = False,
        max_size: float | None = 100.0,
    ) -> None:
        arguments.check_int("window_size", window_size, 2)
        arguments.check_int("max_patterns", max_patterns, 1)
        arguments.check_int("max_length", max_length, 2)
        self.window_size = window_size
        self.max_patterns = max_patterns
        self.max_length = max_length
        self.method = method
        self.nominal_attributes = arguments.check_names(nominal_attributes)
        self.numeric_attributes = arguments.check_names(numeric_attributes, "numeric_attributes")
        self.seed = seed
        self.dense = arguments.check_flag("dense", dense)
        self._itemizer = Itemizer(
            method=method,
            nominal_attributes=self.nominal_attributes,
            numeric_attributes=self.numeric_attributes,
            half_life=CUT_MEMORY * window_size,
        )
        self.max_size = max_size
        max_bytes = 2**20 * arguments.check_positive("max_size", max_size) or math.inf
        self._most_cells = ROWS_SHARE * max_bytes / BYTES_PER_CELL
        self._itemizer._start(max_size and SUMMARIES_SHARE * max_size)
        self._rows: Any = collections.deque(maxlen=int(window_size))
        self._vocabulary = Vocabulary()
        self._live: dict[str, Pattern] = {}
        self._n_rows, self._search_at = 0, SHORTEST_GAP
        self._rng = random.Random(arguments.check_seed(seed))
        self._lock = Lock()

    @property
    def patterns(self) -> dict[str, Pattern]:
        """The items of each live pattern by its name, best first."""
        return dict(self._live)

    def learn_one(self, x: Features, y: Hashable, w: float = 1.0) -> None:
        """Learn a row, with the relative weight `w`. A row that raises changes nothing."""
        if (w := arguments.check_weight(w)) == 0:
            return
        _check_label(y)
        with self._lock:
            self._itemizer.learn_one(x, y, w=w)
            row = self._itemizer._clean(x)
            self._rows.append((row, y, w))
            while len(self._rows) > max(self._most_cells / (len(row) + 2), SHORTEST_GAP):
                self._rows.popleft()
            self._vocabulary.admit(self._itemizer._items(row))
            self._n_rows += 1
            if self._n_rows >= self._search_at:
                self._search()

    def transform_one(self, x: Features) -> Features:
        """1 under the name of each item and pattern that holds."""
        with self._lock:
            row = self._itemizer._clean(x)
            names = map(self._vocabulary.name, self._itemizer._items(row))
            features = {name: 1 for name in names if name is not None}
            for name, pattern in self._live.items():
                for item in pattern:
                    if not holds(item, row):
                        break
                else:
                    features[name] = 1
            if self.dense:
                known = map(self._vocabulary.name, self._vocabulary.items())
                return dict.fromkeys([*known, *self._live], 0) | features
            return features

    def learn_many(self, X: Any, y: Any, w: Any = 1.0) -> None:
        """Learn a pandas, polars or pyarrow frame. If any row is bad, none is learned."""
        core = self._itemizer._core
        frame = Frame(X, core.schema.declared)
        columns, labels, _ = frame.to_learn(y, w)
        for label in labels:
            _check_label(label)
        supervised = self._built_with["method"] == "modl"
        core.exclusively(core.admit_many, columns, labels if supervised else [0] * len(labels))
        rows = zip(frame.rows(), frame.per_row("y", y), frame.weights(w).tolist(), strict=True)
        for row, label, weight in rows:
            self.learn_one(row, label, w=weight)

    def transform_many(self, X: Any) -> Any:
        """A frame of 0 and 1, with a column for each live pattern and each item in the rows.

        Unless `dense`, its zeros stand for absent keys: pandas gets sparse columns, others nulls.
        """
        frame = Frame(X, self._itemizer._core.schema.declared)
        rows = [self.transform_one(row) for row in frame.rows()]
        names = dict.fromkeys([*(name for row in rows for name in row), *self._live])
        columns = {name: np.zeros(len(rows), np.int64) for name in names}
        for i, row in enumerate(rows):
            for name, value in row.items():
                columns[name][i] = value
        return frame.like(columns) if self.dense else frame.indicators_like(columns)

    def _search(self) -> None:
        self._search_at += max(SHORTEST_GAP, min(self._n_rows // 5, self._rows.maxlen // 2))
        rows = list(self._rows)
        records = [self._itemizer._items(row) for row, _, _ in rows]
        self._vocabulary.review(records)
        schema = self._itemizer._core.schema
        self._vocabulary.keep(lambda name: schema.find(source_of(name)) >= 0)
        mining = Mining(rows, records, int(self.max_length))
        seed = self._rng.getrandbits(64)
        chosen = mining.improve(list(self._live.values()), self.max_patterns, seed)
        names = {pattern: name for name, pattern in self._live.items()}
        self._live = {names.get(pattern) or pattern_name(pattern): pattern for pattern in chosen}

    def _transfer(self, archive: Archive) -> None:
        with self._lock:
            self._itemizer._transfer(archive)
            rows = archive.items("rows", self._rows)
            names = self._vocabulary.name
            known = archive.items(
                "vocabulary", ((_to_plain(i), names(i)) for i in self._vocabulary.items())
            )
            patterns = archive.items(
                "patterns",
                ((n, sorted(map(_to_plain, p), key=sort_key)) for n, p in self._live.items()),
            )
            self._n_rows = int(archive.number("n_rows", self._n_rows))
            self._search_at = int(archive.number("search_at", self._search_at))
            archive.generator("rng", self._rng)
        if archive.is_reading:
            for row, label, w in rows:
                _check_label(label)
                self._rows.append((dict(row), label, arguments.check_weight(w)))
            self._vocabulary = Vocabulary((_from_plain(item), name) for item, name in known)
            self._live = {name: frozenset(map(_from_plain, items)) for name, items in patterns}


def _check_label(label: Any) -> None:
    hash(label)
    check_present(label)


def _to_plain(item: Any) -> tuple[Any, ...]:
    """(feature, low, high) for an interval, so that a saved state names no class."""
    if type(item[1]) is DateInterval:
        return item[0], *item[1], "dates"
    return (item[0], *item[1]) if type(item[1]) is Interval else item


def _from_plain(plain: Any) -> Any:
    name, *rest = plain
    kind = DateInterval if len(rest) == 3 else Interval
    return name, kind(*map(float, rest[:2])) if len(rest) > 1 else rest[0]
