"""The row reader that all learners share: it knows each feature's number and type."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import cython
from cython.cimports.cpython.dict import PyDict_Next
from cython.cimports.cpython.list import PyList_GET_ITEM
from cython.cimports.cpython.object import PyObject
from cython.cimports.libc.math import NAN
from cython.cimports.river_gkmodl._rows.row import CATEGORY, DIRECTION, NUMBER, Row, row_bytes
from cython.cimports.river_gkmodl._rows.values import (
    category_key,
    is_missing,
    size_of_name,
    to_number,
)
from cython.cimports.river_gkmodl._support.archive import Archive
from cython.cimports.river_gkmodl._support.buffers import ints
from cython.cimports.river_gkmodl._support.index import enlist, index_bytes

from river_gkmodl._rows import complaints
from river_gkmodl._rows.derived import Derived
from river_gkmodl._rows.values import is_category, sort_key
from river_gkmodl._support.arguments import is_number
from river_gkmodl._support.state import require

MAX_FEATURES = 250_000
KEY_HASH = "XXH3, top 53 bits"  # saved, as the keys in a state mean nothing under another


@cython.no_gc
@cython.cclass
class Schema:
    """The features seen so far. A read that raises leaves it as it was.

    `row` holds the row last read, and `spare_row` is scratch for rows that a model has kept.
    """

    def __init__(self, nominal_attributes: Iterable[Hashable] | None) -> None:
        self.declared = frozenset(nominal_attributes or ())
        self.name_bytes = 0
        self.names: list[Any] = []
        self.numbers: dict[Any, int] = {}
        self.kinds = ints(0)
        self.warned = False
        self.row, self.spare_row = Row(self.kinds), Row(self.kinds)
        self.recent_names: list[Any] = []
        self.recent_numbers = ints(0)
        self.n_recalled = 0  # how many keys of the last row are among the recent ones

    def find(self, name: Any) -> cython.int:
        return self.numbers.get(name, -1)

    def kind_of(self, feature: cython.int) -> cython.int:
        require(0 <= feature < len(self.names), "no such feature")
        return self.kinds.data[feature]

    def read(self, x: Any, learning: cython.bint) -> Row:
        """Read a row into the one shared buffer. Only learning adds new features."""
        mapping = x if type(x) is dict else as_dict(x)
        if learning and self.is_last_read(mapping):
            return self.row
        newcomers = self.stage(mapping)
        if newcomers is not None and learning:
            self.admit(newcomers)
            for name, kind, _ in sorted(newcomers, key=_by_name):
                self.add(name, kind)
            self.stage(mapping)
        self.row.seal()
        if self.n_recalled == len(mapping):
            self.row.source_size = self.n_recalled
        return self.row

    def is_last_read(self, x: dict[Any, Any]) -> cython.bint:
        """Whether a row has the very objects of the last one, as when it was just predicted."""
        if len(x) != self.row.source_size:
            return False
        # No Python code runs here, so the references can be borrowed.
        name = cython.declare(cython.pointer[PyObject], cython.NULL)
        value = cython.declare(cython.pointer[PyObject], cython.NULL)
        cursor: cython.Py_ssize_t = 0
        for position in range(self.row.source_size):
            PyDict_Next(x, cython.address(cursor), cython.address(name), cython.address(value))
            original = PyList_GET_ITEM(self.row.originals, self.recent_numbers.data[position])
            if PyList_GET_ITEM(self.recent_names, position) != name or original != value:
                return False
        return True

    def stage(self, x: dict[Any, Any]) -> list[Any]:
        """Stage the known features, and return (name, kind, value) of the others or None."""
        row = self.row
        row.begin()
        self.n_recalled = 0
        newcomers: Any = None
        position: cython.Py_ssize_t = 0
        for name, value in x.items():
            # Rows mostly repeat the same key objects in the same order, which saves a lookup.
            if position < len(self.recent_names) and self.recent_names[position] is name:
                feature = self.recent_numbers.data[position]
                self.n_recalled += 1
            else:
                feature = self.find_and_note(position, name)
            position += 1
            if feature < 0:
                if not is_missing(value):
                    newcomers = newcomers or []
                    newcomers.append((name, self.infer_kind(name, value), value))
            elif type(value) is float and self.kinds.data[feature] == NUMBER:
                row.originals[feature] = value
                row.stage(feature, value)
            elif (
                type(value) is str
                and self.kinds.data[feature] == CATEGORY
                and len(cython.cast(str, value))
            ):
                row.stage(feature, category_key(value))
                row.originals[feature] = value
            else:
                row.stage(feature, self.convert(name, self.kinds.data[feature], value))
                row.originals[feature] = value
        return newcomers

    def find_and_note(self, position: cython.Py_ssize_t, name: Any) -> cython.int:
        n_recent = len(self.recent_names)
        feature = self.find(name)
        if feature >= 0 and position <= n_recent:
            self.n_recalled += 1
            self.recent_numbers.reserve(position + 1)
            self.recent_numbers.data[position] = feature
            if position == n_recent:
                self.recent_names.append(name)
            else:
                self.recent_names[position] = name
        return feature

    def convert(self, name: Any, kind: cython.int, value: Any) -> float:
        """A number, a category's key, or NaN for a missing value."""
        nominal: cython.bint = kind == CATEGORY
        if nominal and type(value) is str:
            return category_key(value) if len(cython.cast(str, value)) else NAN
        if not nominal and type(value) is int:
            return to_number(value)
        if is_missing(value):
            return NAN
        if not nominal:
            if isinstance(value, float) or is_number(value):
                return to_number(value)
        elif type(value) is bool or name in self.declared or is_category(value):
            try:
                return category_key(value)
            except TypeError:
                raise complaints.unsupported(name, value) from None
        raise complaints.conflict(name, nominal, value)

    def infer_kind(self, name: Any, value: Any) -> int:
        """The kind that the first value of a feature gives it."""
        kind: cython.int = CATEGORY if name in self.declared or is_category(value) else NUMBER
        self.convert(name, kind, value)
        return kind

    def has_room(self, n_new: int) -> bool:
        return len(self.names) + n_new <= MAX_FEATURES

    def check_room(self, n_new: int) -> None:
        if not self.has_room(n_new):
            raise complaints.too_many_features(MAX_FEATURES)

    def admit(self, newcomers: list[Any]) -> None:
        """The last checks before new features are added."""
        self.check_room(len(newcomers))
        if not self.warned:
            self.warned = complaints.warn_of_numbers_as_text(
                [(name, value) for name, _, value in newcomers if name not in self.declared]
            )

    def add(self, name: Any, kind: cython.int) -> cython.int:
        feature: cython.int = len(self.names)
        self.kinds.reserve(feature + 1)
        self.kinds.data[feature] = kind
        self.row.make_room(feature + 1)
        self.spare_row.make_room(feature + 1)
        n_bytes = size_of_name(name)
        enlist(self.names, self.numbers, name)
        self.name_bytes += n_bytes
        return feature

    def find_or_add(self, name: Any, kind: cython.int) -> int:
        feature = self.find(name)
        return feature if feature >= 0 else self.add(name, kind)

    def newcomers_of(self, other: Schema) -> list[Any]:
        """(name, kind) of the features that only another schema has, if it can be united."""
        features = [(name, other.kind_of(f)) for f, name in enumerate(other.names)]
        for name, kind in features:
            if self.find(name) >= 0 and self.kind_of(self.find(name)) != kind:
                raise complaints.merge_conflict(name)
        newcomers = [feature for feature in features if self.find(feature[0]) < 0]
        self.check_room(len(newcomers))
        return newcomers

    def unite(self, other: Schema) -> list[int]:
        """Add another schema's features, and return their numbers here."""
        for name, kind in self.newcomers_of(other):
            self.add(name, kind)
        self.warned = self.warned or other.warned
        return [self.find(name) for name in other.names]

    def nbytes(self) -> cython.Py_ssize_t:
        n_features = len(self.names)
        own = cython.sizeof(Schema) + index_bytes(n_features) + self.name_bytes
        return (
            own
            + 2 * row_bytes(n_features)
            + n_features * (cython.sizeof(cython.p_void) + 2 * cython.sizeof(cython.int))
        )

    def dump(self, archive: Archive) -> None:
        archive.put_object("schema.key_hash", KEY_HASH)
        plain = [(n.source, n.aspect, n.detail) if type(n) is Derived else n for n in self.names]
        archive.put_object("schema.names", plain)
        for feature in range(len(self.names)):
            archive.put("schema.is_derived", type(self.names[feature]) is Derived)
            archive.put("schema.kinds", self.kinds.data[feature])
        archive.put("schema.warned", self.warned)

    def load(self, archive: Archive) -> None:
        require(archive.take_object("schema.key_hash") == KEY_HASH, "categories have other keys")
        names = archive.take_object("schema.names")
        require(type(names) is list, "features")
        for name in names:
            name = Derived(*name) if archive.take_int("schema.is_derived", 0, 1) else name
            require(self.find(name) < 0, "a feature is repeated")
            self.add(name, archive.take_int("schema.kinds", NUMBER, DIRECTION))
        self.warned = archive.take_int("schema.warned", 0, 1)


def as_dict(x: Any) -> Any:
    if not hasattr(x, "items"):
        raise TypeError(f"a row must be a dict of features, got a {type(x).__name__}")
    return dict(x.items())


def _by_name(newcomer: Any) -> bytes:
    return sort_key(newcomer[0])
