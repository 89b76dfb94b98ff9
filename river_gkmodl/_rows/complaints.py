"""What the row reader says about data it cannot take as it is."""

from __future__ import annotations

import re
import reprlib
from collections.abc import Hashable
from typing import Any

from river_gkmodl._rows.values import is_category
from river_gkmodl._support.arguments import is_number
from river_gkmodl._support.warning import warn_caller

_NUMBER = re.compile(r"\s*[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?\s*")
_MOST_NAMED = 20


def conflict(name: Hashable, nominal: bool, value: Any) -> TypeError:
    if not (is_number(value) or is_category(value)):
        return unsupported(name, value)
    if nominal:
        return TypeError(
            f"feature {name!r} holds categories, but got the number {reprlib.repr(value)}. "
            "Name the feature in nominal_attributes to treat all its values as categories, "
            "or convert its text to numbers (None for a missing one)"
        )
    return TypeError(
        f"feature {name!r} holds numbers, but got {reprlib.repr(value)}. "
        "Convert that value to a number, or to None if it means missing, "
        "or name the feature in nominal_attributes to treat all its values as categories"
    )


def unsupported(name: Hashable, value: Any) -> TypeError:
    return TypeError(
        f"feature {name!r} got the {type(value).__name__} {reprlib.repr(value)}, which is neither "
        "a number nor a category. Convert it to numbers or strings first: "
        "a date to its timestamp or weekday, a list to one feature per item"
    )


def merge_conflict(name: Hashable) -> ValueError:
    return ValueError(
        f"cannot merge: feature {name!r} holds numbers in one model and categories in the other. "
        "Give it one type, or name it in nominal_attributes of both"
    )


def too_many_features(limit: int) -> ValueError:
    return ValueError(
        f"the limit is {limit:,} features, and this stream has more. "
        "If the keys are IDs, pass them as the values of one feature, or hash them"
    )


def warn_of_numbers_as_text(first_values: list[tuple[Hashable, Any]]) -> bool:
    """Warn if some features start with a string that spells a number, and say if it did."""
    names = [repr(n) for n, v in first_values if isinstance(v, str) and _NUMBER.fullmatch(v)]
    if not names:
        return False
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    warn_caller(
        f"features {', '.join(names[:_MOST_NAMED])}{more} hold numbers as strings, which are "
        "treated as categories. Convert them, for example with "
        "stream.iter_csv(..., converters={name: float}), or name them in nominal_attributes",
        UserWarning,
    )
    return True
