"""Checks of users' arguments, with messages that name them."""

from __future__ import annotations

import math
import numbers
from collections.abc import Collection, Hashable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

DEFAULT_TUPLES = 100
MIN_TUPLES = 2
MAX_BINS = 10_000
MAX_WEIGHT = 1e18

_NUMBER_TYPES = (numbers.Real, Decimal)


def is_number(value: Any) -> bool:
    return isinstance(value, _NUMBER_TYPES) and not isinstance(value, (bool, np.timedelta64))


def check_int(name: str, value: Any, low: int, high: int = 2**30, optional: bool = False) -> None:
    if optional and value is None:
        return
    if not (is_number(value) and isinstance(value, numbers.Integral) and low <= int(value) <= high):
        raise ValueError(f"{name} must be an integer from {low} to {high:,}, got {value!r}")


def check_positive(name: str, value: Any, below: float = math.inf) -> float:
    """Accept a number strictly between 0 and `below`, or None, which becomes 0."""
    if value is not None and not (is_number(value) and 0 < float(value) < below):
        bound = "finite" if below == math.inf else f"below {below:g}"
        raise ValueError(f"{name} must be None or a number above 0 and {bound}, got {value!r}")
    return float(value or 0)


def check_share(name: str, value: Any) -> float:
    if not (is_number(value) and 0 <= float(value) <= 1):
        raise ValueError(f"{name} must be a number from 0 to 1, got {value!r}")
    return float(value)


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise ValueError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")


def check_seed(seed: Any) -> int | None:
    if seed is not None and not isinstance(seed, numbers.Integral):
        raise ValueError(f"seed must be None or an integer, got {seed!r}")
    return None if seed is None else int(seed)


def check_weight(w: Any, name: str = "the weight w") -> float:
    if not ((is_number(w) or isinstance(w, (bool, np.bool_))) and 0 <= float(w) <= MAX_WEIGHT):
        raise ValueError(f"{name} must be a number from 0 to {MAX_WEIGHT:g}, got {w!r}")
    return float(w)


def check_resolution(max_tuples: Any, epsilon: Any) -> tuple[int, float]:
    """The starting capacity of a quantile summary, and its error bound (0 for none)."""
    check_int("max_tuples", max_tuples, MIN_TUPLES, optional=True)
    check_positive("epsilon", epsilon, below=1)
    if epsilon is None:
        return DEFAULT_TUPLES if max_tuples is None else int(max_tuples), 0.0
    if max_tuples is not None:
        raise ValueError("give max_tuples (fixed memory) or epsilon (guaranteed error), not both")
    return int(min(1 / float(epsilon) + MIN_TUPLES, 2**24)), float(epsilon)


def check_names(names: Any, parameter: str = "nominal_attributes") -> list[Hashable] | None:
    """Return feature names as a list, since river cannot clone an empty tuple."""
    if names is None:
        return None
    try:
        if not isinstance(names, (str, bytes)):
            listed = sorted(names, key=repr) if isinstance(names, (set, frozenset)) else list(names)
            hash(tuple(listed))
            return listed
    except TypeError:
        pass
    raise ValueError(f"{parameter} must be a list of feature names, got {names!r}")


def check_monotonic(monotonic: Any, nominal: Collection[Hashable] | None) -> dict[Hashable, int]:
    signs = {} if monotonic is None else monotonic
    if not (
        isinstance(signs, Mapping) and all(is_number(s) and s in (1, -1) for s in signs.values())
    ):
        raise ValueError(
            f"monotonic must be None or a dict from features to 1 or -1, got {signs!r}"
        )
    for name in signs.keys() & set(nominal or ()):
        raise ValueError(f"monotonic needs numbers, but {name!r} is in nominal_attributes")
    return {name: int(sign) for name, sign in signs.items()}
