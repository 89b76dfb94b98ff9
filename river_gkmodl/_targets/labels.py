"""Class labels of any hashable type, numbered in order of arrival."""

from __future__ import annotations

import reprlib
from typing import Any

import cython
from cython.cimports.river_gkmodl._rows.values import is_missing
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.index import enlist, index_bytes

from river_gkmodl._rows.values import sort_key
from river_gkmodl._support.state import require

MAX_CLASSES = 1024


@cython.no_gc
@cython.cclass
class Labels:
    def __init__(self) -> None:
        self.labels: list[Any] = []
        self.numbers: dict[Any, int] = {}

    def find(self, label: Any) -> cython.int:
        """The number of a label, or -1."""
        try:
            return self.numbers.get(label, -1)
        except TypeError:
            raise TypeError(f"a label must be hashable, got {reprlib.repr(label)}") from None

    def check(self, label: Any) -> cython.int:
        """Like `find`, and refuses a new label that a classifier cannot learn."""
        number = self.find(label)
        if number < 0:
            check_present(label)
            self.check_room(1)
        return number

    def check_room(self, n_new: int) -> None:
        if len(self.labels) + n_new > MAX_CLASSES:
            raise ValueError(
                f"the limit is {MAX_CLASSES:,} classes, and this target has more. "
                "If it is continuous, use GKModlTreeRegressor or bin it first"
            )

    def add(self, label: Any) -> cython.int:
        number = self.find(label)
        if number < 0:
            self.check_room(1)
            number = len(self.labels)
            enlist(self.labels, self.numbers, label)
        return number

    def add_all(self, labels: list[Any]) -> list[int]:
        """Add every label, or none if they do not fit."""
        self.check_room(len([label for label in labels if self.find(label) < 0]))
        return [self.add(label) for label in labels]

    def to_dict(self, values: cython.p_const_double) -> dict[Any, float]:
        """Probabilities by label. A blend of them can round to above 1."""
        return {self.labels[j]: min(values[j], 1.0) for j in range(len(self.labels))}

    def nbytes(self) -> cython.Py_ssize_t:
        return cython.sizeof(Labels) + index_bytes(len(self.labels))

    def dump(self, archive: Archive) -> None:
        archive.put_object("labels", list(self.labels))

    def load(self, archive: Archive) -> None:
        labels = archive.take_object("labels")
        require(type(labels) is list, "labels")
        for number, label in enumerate(labels):
            require(self.add(label) == number, "a label is repeated")


def number_labels(labels: list[Any]) -> tuple[list[Any], list[int]]:
    """The distinct labels in order of arrival, and the place of each label among them."""
    places: dict[Any, int] = {}
    try:
        codes = [places.setdefault(label, len(places)) for label in labels]
    except TypeError as error:
        raise TypeError(f"a label must be hashable: {error}") from None
    return list(places), codes


def check_present(label: Any) -> None:
    if is_missing(label):
        raise ValueError(f"the label is missing (got {label!r}): skip rows without a label")


def positive_class(labels: list[Any]) -> int:
    """The greater label, so that the sign does not depend on which class came first."""
    if len(labels) < 2:
        return 0
    try:
        return int(labels[1] > labels[0])
    except TypeError:
        return int(sort_key(labels[1]) > sort_key(labels[0]))
