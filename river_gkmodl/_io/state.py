"""Checks for the plain data inside a saved state."""

from __future__ import annotations

import random
from typing import Any

LARGEST = 1e300  # sums of a few such numbers are still finite

State = dict[str, Any]

# The bounds of a saved field. Whole bounds ask for a whole number.
FLAG, COUNT, AMOUNT, REAL = (0, 1), (0, 2**30), (0.0, LARGEST), (-LARGEST, LARGEST)
Fields = tuple[tuple[str, str, Any, Any], ...]


def fields(owner: str, **bounds: tuple[Any, Any]) -> Fields:
    """Declare the attributes that `Archive.put_fields` saves and `take_fields` checks."""
    return tuple((name, f"{owner}.{name}", low, high) for name, (low, high) in bounds.items())


def require(condition: Any, what: str) -> None:
    if not condition:
        raise ValueError(what)


def read_int(state: State, key: str, low: int = 0, high: int = 2**30) -> int:
    value = state[key]
    require(type(value) is int and low <= value <= high, f"{key} is {value!r}")
    return value


def read_float(state: State, key: str, low: float = 0.0, high: float = LARGEST) -> float:
    value = state[key]
    require(type(value) is float and low <= value <= high, f"{key} is {value!r}")
    return value


def read_list(state: State, key: str, size: int | None = None) -> list[Any]:
    values = state[key]
    require(type(values) is list and size in (None, len(values)), f"{key} has a wrong length")
    return list(values)


def dump_rng(rng: random.Random) -> list[int]:
    """The Mersenne Twister's words and position."""
    return list(rng.getstate()[1])


def load_rng(words: list[int]) -> random.Random:
    require(any(words[1:-1]), "the random generator is stuck at zero")
    rng = random.Random()
    rng.setstate((3, tuple(words), None))
    return rng
