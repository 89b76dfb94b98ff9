"""The saved form of the kernels: named fields, each with that value of every object in turn."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._util.buffers import Doubles, doubles, doubles_from

from river_gkmodl._io.state import LARGEST, Fields, State, read_list, require

HIGHEST = cython.declare(cython.double, LARGEST)


@cython.no_gc
@cython.cclass
class Field:
    """Numbers or Python objects, with the place of the next one to write or read."""

    numbers: Doubles
    objects: Any
    position: Py_ssize_t


@cython.no_gc
@cython.cclass
class Archive:
    """Written with `put` and `to_state`, or read from a state with `take` and `close`.

    A state has one array a field, not one dict an object, so that a large model loads quickly.
    Kernels index raw pointers, so each `take` checks a range. NaN is never in range.
    A lean archive asks kernels to leave out what only learning needs.
    """

    def __init__(self, state: State | None = None, is_lean: bool = False) -> None:
        self.state, self.is_lean = state, is_lean
        self.fields: Any = {}

    def room(self, name: str, size: Py_ssize_t) -> p_double:
        field: Field = self.fields.get(name)
        if field is None:
            field = self.fields[name] = Field()
            field.numbers = doubles(1)
        field.numbers.reserve_blank(field.position + size)
        field.position += size
        return field.numbers.data + field.position - size

    def put(self, name: str, value: float) -> cython.int:
        self.room(name, 1)[0] = value
        return 0

    def put_many(self, name: str, values: p_const_double, size: Py_ssize_t) -> cython.int:
        memcpy(self.room(name, size), values, 8 * size)
        return 0

    def put_fields(self, owner: Any, fields: Fields) -> None:
        for attribute, name, _, _ in fields:
            self.put(name, getattr(owner, attribute))

    def put_cells(
        self,
        name: str,
        first: p_const_double,
        n_entries: Py_ssize_t,
        stride: Py_ssize_t,
        n_cells: Py_ssize_t,
    ) -> cython.int:
        """Some adjacent cells of each entry of a table."""
        target = self.room(name, n_entries * n_cells)
        for i in range(n_entries):
            for j in range(n_cells):
                target[i * n_cells + j] = first[i * stride + j]
        return 0

    def put_object(self, name: str, value: Any) -> cython.int:
        field: Field = self.fields.get(name)
        if field is None:
            field = self.fields[name] = Field()
            field.objects = []
        field.objects.append(value)
        return 0

    def to_state(self) -> State:
        """Lists of objects, and numbers as little-endian doubles. It empties the archive."""
        state = {}
        for name in list(self.fields):
            field: Field = self.fields.pop(name)
            state[name] = field.objects or field.numbers.dump(field.position)
        return state

    def open(self, name: str, holds_objects: cython.bint) -> Field:
        field: Field = self.fields.get(name)
        if field is None:
            field = Field()
            if holds_objects:
                field.objects = read_list(self.state, name)
            else:
                field.numbers = doubles_from(np.frombuffer(self.state[name], "<f8"))
            self.fields[name] = field
        return field

    def view(self, name: str, size: Py_ssize_t, low: float, high: float) -> p_const_double:
        field = self.open(name, False)
        if not 0 <= size <= field.numbers.size - field.position:
            raise ValueError(f"{name} is cut short")
        values = field.numbers.data + field.position
        field.position += size
        for i in range(size):
            if not low <= values[i] <= high:
                raise ValueError(f"{name} is {values[i]!r}")
        return values

    def take(self, name: str, low: float = 0.0, high: float = HIGHEST) -> float:
        return self.view(name, 1, low, high)[0]

    def take_int(self, name: str, low: cython.int = 0, high: cython.int = 1 << 30) -> cython.int:
        value = self.view(name, 1, low, high)[0]
        if value != cython.cast(cython.int, value):
            raise ValueError(f"{name} is {value!r}")
        return cython.cast(cython.int, value)

    def take_ints(self, name: str, size: cython.int, high: cython.int) -> list[int]:
        result = []
        for _ in range(size):
            result.append(self.take_int(name, 0, high))
        return result

    def take_fields(self, owner: Any, fields: Fields) -> None:
        for attribute, name, low, high in fields:
            if type(low) is int:
                setattr(owner, attribute, self.take_int(name, low, high))
            else:
                setattr(owner, attribute, self.take(name, low, high))

    def take_many(self, name: str, size: Py_ssize_t, low: float, high: float) -> Doubles:
        values = self.view(name, size, low, high)
        result = doubles(size)
        memcpy(result.data, values, 8 * size)
        return result

    def take_sorted(self, name: str, size: Py_ssize_t) -> Doubles:
        result = self.take_many(name, size, -INFINITY, INFINITY)
        for i in range(1, size):
            if result.data[i - 1] >= result.data[i]:
                raise ValueError(f"{name} are not in order")
        return result

    def take_cells(
        self,
        name: str,
        first: p_double,
        n_entries: Py_ssize_t,
        stride: Py_ssize_t,
        n_cells: Py_ssize_t,
        low: float,
    ) -> cython.int:
        values = self.view(name, n_entries * n_cells, low, HIGHEST)
        for i in range(n_entries):
            for j in range(n_cells):
                first[i * stride + j] = values[i * n_cells + j]
        return 0

    def take_object(self, name: str) -> Any:
        field = self.open(name, True)
        require(field.position < len(field.objects), f"{name} is cut short")
        field.position += 1
        return field.objects[field.position - 1]

    def close(self) -> None:
        field: Field
        for name, field in self.fields.items():
            size = field.numbers.size if field.objects is None else len(field.objects)
            require(field.position == size, f"{name} is too long")


def dumped(*kernels: Any) -> State:
    archive = Archive()
    for kernel in kernels:
        kernel.dump(archive)
    return archive.to_state()


def restore(state: State, *kernels: Any) -> None:
    archive = Archive(state)
    for kernel in kernels:
        kernel.load(archive)
    archive.close()
