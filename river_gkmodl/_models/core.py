"""The base of the compiled cores: it takes users' rows and frames, one thread at a time."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import cython
from cython import Py_ssize_t, p_double
from cython.cimports.libc.math import ceil
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._rows.batch import Batch
from cython.cimports.river_gkmodl._rows.row import Row
from cython.cimports.river_gkmodl._rows.schema import Schema
from cython.cimports.river_gkmodl._support.buffers import doubles
from cython.cimports.river_gkmodl._support.lock import Lock

from river_gkmodl._support.arguments import check_weight
from river_gkmodl._support.state import State, read_float

MOST_REPEATS = cython.declare(cython.double, 16)


@cython.no_gc
@cython.cclass
class Core:
    """Subclasses learn and predict typed rows. `clock` is the weight learned so far.

    Reading a row can run Python code and so switch threads, hence the lock. The per-row methods
    take it without `with`, which would call it through Python.
    """

    def __init__(self, nominal_attributes: Iterable[Hashable] | None) -> None:
        self.schema = Schema(nominal_attributes)
        self.clock = 0.0
        self.lock = Lock()

    def learn_row(self, row: Row, label: cython.int, w: float) -> cython.int:
        raise NotImplementedError

    def predict_row(self, row: Row) -> p_double:
        raise NotImplementedError

    def nbytes(self) -> Py_ssize_t:
        return self.schema.nbytes()

    def learn_weighted(self, row: Row, label: cython.int, w: float) -> cython.int:
        """A small whole weight is exactly that many rows, for gradients and schedules too."""
        repeats = min(ceil(w), MOST_REPEATS) if w > 1 else 1.0
        for _ in range(cython.cast(cython.int, repeats)):
            self.clock += w / repeats
            self.learn_row(row, label, w / repeats)
        return 0

    def learn_one(self, x: Any, y: Any, w: Any) -> None:
        weight: float = 1.0 if type(w) is float and w == 1.0 else check_weight(w)
        if weight == 0:
            return
        self.lock.acquire()
        try:
            label = self.schema.classes.check(y)
            row = self.schema.read(x, True)
            self.learn_weighted(row, label if label >= 0 else self.schema.classes.add(y), weight)
        finally:
            self.lock.held = False

    def predict_proba_one(self, x: Any) -> dict[Any, float]:
        self.lock.acquire()
        try:
            row = self.schema.read(x, False)
            classes = self.schema.classes
            return classes.to_dict(self.predict_row(row)) if classes.labels else {}
        finally:
            self.lock.held = False

    def predict_one(self, x: Any) -> Any:
        self.lock.acquire()
        try:
            row = self.schema.read(x, False)
            labels = self.schema.classes.labels
            return labels[argmax(self.predict_row(row), len(labels))] if labels else None
        finally:
            self.lock.held = False

    def learn_many(self, columns: dict[Any, Any], labels: Any, codes: Any, weights: Any) -> None:
        with self.lock:
            batch = Batch(self.schema, columns, len(weights))
            batch.admit(labels, codes, weights)
            self.learn_batch(batch)

    def learn_batch(self, batch: Batch) -> cython.int:
        return self.learn_rows(batch, 0, batch.n_rows)

    def learn_rows(self, batch: Batch, start: Py_ssize_t, end: Py_ssize_t) -> cython.int:
        for i in range(start, end):
            self.learn_weighted(batch.read(i, True), batch.label(i), batch.weights.data[i])
        return 0

    def predict_proba_many(self, columns: dict[Any, Any], n_rows: Py_ssize_t) -> tuple[Any, Any]:
        """The labels, and an array with a row of probabilities per row."""
        with self.lock:
            batch = Batch(self.schema, columns, n_rows)
            labels = list(self.schema.classes.labels)
            width = len(labels)
            result = doubles(n_rows * width)
            for i in range(n_rows if width else 0):
                memcpy(result.data + i * width, self.predict_row(batch.read(i, False)), 8 * width)
            return labels, result.to_array(result.size).reshape(n_rows, width)

    def exclusively(self, action: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function that looks at or changes the core, while no other thread does."""
        with self.lock:
            return action(*arguments)

    def values_of(self, x: Any) -> dict[int, float]:
        """The typed values of a row's known features. Call it through `exclusively`."""
        row = self.schema.read(x, False)
        return {row.features.data[k]: row.values.data[k] for k in range(row.size)}

    def clean(self, x: Any) -> dict[Any, Any]:
        """The known features that a row has, with numbers as floats, for learners in Python."""
        with self.lock:
            return self.to_dict(self.schema.read(x, False))

    def admit(self, x: Any, y: Any) -> dict[Any, Any]:
        """Like `clean`, for a row that is about to be learned."""
        with self.lock:
            self.schema.classes.check(y)
            row = self.schema.read(x, True)
            self.schema.classes.add(y)
            return self.to_dict(row)

    def to_dict(self, row: Row) -> dict[Any, Any]:
        result = {}
        for k in range(row.size):
            feature = row.features.data[k]
            value = row.originals[feature] if row.kinds.data[feature] else row.values.data[k]
            result[self.schema.names[feature]] = value
        return result

    def check_many(self, columns: dict[Any, Any], labels: list[Any], n_rows: Py_ssize_t) -> None:
        """Raise whatever `learn_many` would, given the distinct labels."""
        with self.lock:
            Batch(self.schema, columns, n_rows).admit(labels, [], [])

    def __sizeof__(self) -> int:
        with self.lock:
            return self.nbytes()

    def dump(self) -> State:
        return {"schema": self.schema.dump(), "clock": self.clock}

    def load(self, state: State) -> None:
        self.schema.load(state["schema"])
        self.clock = read_float(state, "clock")


def argmax(values: cython.p_const_double, size: cython.int) -> cython.int:
    best = 0
    for j in range(1, size):
        if values[j] > values[best]:
            best = j
    return best
