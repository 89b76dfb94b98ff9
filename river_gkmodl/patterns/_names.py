"""Readable names of items and patterns, which differ wherever the meanings do."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from river_gkmodl.patterns._intervals import Interval

_PLAIN = re.compile(r"(?!(True|False|None|inf|nan)$)[^\W\d][\w.\-/]*")


def item_name(item: Any) -> str:
    if not (type(item) is tuple and len(item) == 2):
        return _spell(item)
    feature, value = item
    if value is None:
        return f"{_spell(feature)} is missing"
    if isinstance(value, Interval):
        return f"{_spell(feature)} in {value}"
    return f"{_spell(feature)}={_spell(value)}"


def pattern_name(pattern: Iterable[Any]) -> str:
    return " & ".join(sorted(map(item_name, pattern))) or "(empty)"


def _spell(value: Any) -> str:
    """Quote any text that could be read as something else."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) and _PLAIN.fullmatch(value) else repr(value)
