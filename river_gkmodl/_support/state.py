"""Saved states: the versioned envelope of public objects, and checks for what is inside."""

from __future__ import annotations

import inspect
import math
import random
from typing import Any

import numpy as np

FORMAT_VERSION = 1
LARGEST = 1e300  # sums of a few such numbers are still finite

State = dict[str, Any]


class Saved:
    """Pickles as constructor parameters plus plain data, and checks both on the way back."""

    def _dump(self) -> State:
        raise NotImplementedError

    def _load(self, state: State) -> None:
        raise NotImplementedError

    def _parameters(self) -> dict[str, Any]:
        """The arguments of the package's own class, whatever a subclass adds to them."""
        return {name: getattr(self, name) for name in parameter_names(_own_class(type(self)))}

    def __getstate__(self) -> State:
        parameters = self._parameters()
        known = vars(_own_class(type(self))(**parameters))
        return {
            "version": FORMAT_VERSION,
            "parameters": parameters,
            "learned": self._dump(),
            "attributes": {name: value for name, value in vars(self).items() if name not in known},
        }

    def __setstate__(self, state: State) -> None:
        name = type(self).__name__
        version = state.get("version") if isinstance(state, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ValueError(
                f"this {name} was saved in format version {version} by a newer river_gkmodl, "
                f"and this one reads up to version {FORMAT_VERSION}: upgrade river_gkmodl"
            )
        try:
            require(version == FORMAT_VERSION, "no known format version")
            own_class = _own_class(type(self))
            require(set(state["parameters"]) == set(parameter_names(own_class)), "parameters")
            loaded = own_class(**state["parameters"])
            loaded._load(state["learned"])
            vars(self).update({**state["attributes"], **vars(loaded)})
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise ValueError(f"the saved state of this {name} is inconsistent: {error}") from error


def _own_class(cls: type) -> Any:
    return next(base for base in cls.__mro__ if base.__module__.startswith("river_gkmodl."))


_PARAMETER_NAMES: dict[type, tuple[str, ...]] = {}


def parameter_names(cls: type) -> tuple[str, ...]:
    if cls not in _PARAMETER_NAMES:
        _PARAMETER_NAMES[cls] = tuple(inspect.signature(cls).parameters)
    return _PARAMETER_NAMES[cls]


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


def read_array(
    state: State, key: str, size: int | None = None, low: float = 0.0, high: float = LARGEST
) -> Any:
    """Decode little-endian doubles. NaN is never in range."""
    values = np.frombuffer(state[key], "<f8")
    require(size in (None, len(values)), f"{key} has a wrong length")
    require(((low <= values) & (values <= high)).all(), f"{key} is out of range")
    return values


def read_sorted(state: State, key: str) -> Any:
    values = read_array(state, key, None, -math.inf, math.inf)
    require((values[:-1] < values[1:]).all(), f"{key} are not in order")
    return values


def dump_rng(rng: random.Random) -> list[int]:
    """The Mersenne Twister's words and position."""
    return list(rng.getstate()[1])


def load_rng(words: list[int]) -> random.Random:
    require(any(words[1:-1]), "the random generator is stuck at zero")
    rng = random.Random()
    rng.setstate((3, tuple(words), None))
    return rng
