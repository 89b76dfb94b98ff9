"""The saved form of every object: named fields, each with that value of every object in turn."""

from __future__ import annotations

import random
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_double
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._util.buffers import Doubles, Ints, doubles, doubles_from, ints

from river_gkmodl._io.state import LARGEST, State, require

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
    """It writes a state, or reads one if it is given one.

    A class names each of its fields once, in `transfer(archive)`. Each method here takes a field's
    present value, and returns the one to hold from now on: the same, or the saved one.

    A state has one array a field, not one dict an object, so that a large model loads quickly.
    Kernels index raw pointers, so all that is read must lie in a range. NaN is never in range.
    A lean archive asks kernels to leave out what only learning needs.
    """

    def __init__(self, state: State | None = None, is_lean: bool = False) -> None:
        self.state, self.is_reading, self.is_lean = state, state is not None, is_lean
        self.by_name: Any = {}
        self.by_owner: Any = {}

    def number(self, name: str, value: float, low: float = 0.0, high: float = HIGHEST) -> float:
        self.cells(name, cython.address(value), 1, low, high)
        return value

    def integer(
        self, name: str, value: cython.int, low: cython.int = 0, high: cython.int = 1 << 30
    ) -> cython.int:
        number = self.number(name, value, low, high)
        if number != cython.cast(cython.int, number):
            raise ValueError(f"{name} is {number!r}")
        return cython.cast(cython.int, number)

    def flag(self, name: str, value: cython.bint) -> cython.bint:
        return self.integer(name, value != 0, 0, 1)

    def length(self, name: str, value: cython.int, of: str) -> cython.int:
        """A number of entries that each have cells in the field `of`, so it is safe to allocate."""
        field = self.field(of, False)
        return self.integer(name, value, 0, min(field.numbers.size - field.position, 1 << 30))

    def attributes(self, owner: Any, prefix: str, **bounds: tuple[Any, Any]) -> None:
        """Numbers that Python can get and set. Whole bounds ask for a whole number."""
        names = self.by_owner.setdefault(prefix, {})
        for attribute, (low, high) in bounds.items():
            name = names.get(attribute) or names.setdefault(attribute, f"{prefix}.{attribute}")
            if not self.is_reading:
                self.number(name, getattr(owner, attribute))
            elif type(low) is int:
                setattr(owner, attribute, self.integer(name, 0, low, high))
            else:
                setattr(owner, attribute, self.number(name, 0.0, low, high))

    def cells(
        self, name: str, values: p_double, size: Py_ssize_t, low: float, high: float
    ) -> cython.int:
        """An array whose room is there already."""
        saved = self.next_cells(name, size, low, high)
        memcpy(values if self.is_reading else saved, saved if self.is_reading else values, 8 * size)
        return 0

    def columns(
        self,
        name: str,
        first: p_double,
        n_entries: Py_ssize_t,
        stride: Py_ssize_t,
        n_cells: Py_ssize_t,
        low: float,
    ) -> cython.int:
        """Some adjacent cells of each entry of a table whose room is there already."""
        saved = self.next_cells(name, n_entries * n_cells, low, HIGHEST)
        for i in range(n_entries):
            for j in range(n_cells):
                if self.is_reading:
                    first[i * stride + j] = saved[i * n_cells + j]
                else:
                    saved[i * n_cells + j] = first[i * stride + j]
        return 0

    def array(
        self, name: str, values: Doubles, size: Py_ssize_t, low: float, high: float
    ) -> Doubles:
        saved = self.next_cells(name, size, low, high)
        if self.is_reading:
            values = doubles(size)
            memcpy(values.data, saved, 8 * size)
        else:
            memcpy(saved, values.data, 8 * size)
        return values

    def increasing(self, name: str, values: Doubles, size: Py_ssize_t) -> Doubles:
        values = self.array(name, values, size, -INFINITY, INFINITY)
        for i in range(1, size):
            if values.data[i - 1] >= values.data[i]:
                raise ValueError(f"{name} are not in order")
        return values

    def integers(
        self, name: str, values: Ints, size: Py_ssize_t, low: cython.int, high: cython.int
    ) -> Ints:
        saved = self.next_cells(name, size, low, high)
        values = ints(size) if self.is_reading else values
        for i in range(size):
            if self.is_reading:
                values.data[i] = cython.cast(cython.int, saved[i])
            else:
                saved[i] = values.data[i]
        return values

    def table(self, name: str, cells: Any, dtype: Any, shape: Any) -> Any:
        """A numpy array of compact cells, which the caller must check."""
        stored = np.dtype(dtype).newbyteorder("<")
        raw = self.value(name, None if self.is_reading else cells.astype(stored).tobytes())
        return np.frombuffer(raw, stored).reshape(shape).astype(dtype) if self.is_reading else cells

    def value(self, name: str, value: Any) -> Any:
        """Plain Python data, which the caller must check and must not go on changing."""
        field = self.field(name, True)
        if not self.is_reading:
            field.objects.append(value)
        require(field.position < len(field.objects), f"{name} is cut short")
        field.position += 1
        return field.objects[field.position - 1]

    def items(self, name: str, values: Any) -> list[Any]:
        saved = self.value(name, list(values))
        require(type(saved) is list, f"{name} is no list")
        return list(saved)

    def generator(self, name: str, rng: random.Random) -> None:
        """The Mersenne Twister's words and position."""
        words = self.items(name, rng.getstate()[1])
        if self.is_reading:
            require(any(words[1 : len(words) - 1]), "the random generator is stuck at zero")
            rng.setstate((3, tuple(words), None))

    def field(self, name: str, holds_objects: cython.bint) -> Field:
        field: Field = self.by_name.get(name)
        if field is None:
            field = Field()
            if holds_objects:
                field.objects = self.state[name] if self.is_reading else []
            elif self.is_reading:
                field.numbers = doubles_from(np.frombuffer(self.state.get(name, b""), "<f8"))
            else:
                field.numbers = doubles(1)
            self.by_name[name] = field
        return field

    def next_cells(self, name: str, size: Py_ssize_t, low: float, high: float) -> p_double:
        """The saved cells once they are checked, or the room to write them in."""
        field = self.field(name, False)
        if not self.is_reading:
            field.numbers.reserve_blank(field.position + size)
        elif not 0 <= size <= field.numbers.size - field.position:
            raise ValueError(f"{name} is cut short")
        values = field.numbers.data + field.position
        field.position += size
        for i in range(size if self.is_reading else 0):
            if not low <= values[i] <= high:
                raise ValueError(f"{name} is {values[i]!r}")
        return values

    def finish(self) -> State:
        """Return what was written, or check that nothing was left unread."""
        state = {}
        for name in list(self.by_name):
            field: Field = self.by_name.pop(name)
            if self.is_reading:
                size = field.numbers.size if field.objects is None else len(field.objects)
                require(field.position == size, f"{name} is too long")
            else:
                state[name] = field.objects or field.numbers.dump(field.position)
        return state
