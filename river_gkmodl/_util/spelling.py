"""IDs that come as integers in one place, and as text in another."""

from __future__ import annotations

import re
from typing import Any

from river_gkmodl._util.arguments import is_number

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,39}")


def spelling_of(value: Any) -> bool | None:
    """True for an integer's plain text, False for a whole number, and None for all else."""
    if isinstance(value, str):
        return True if _INTEGER.fullmatch(value) else None
    return False if is_number(value) and abs(value) < 10**40 and value % 1 == 0 else None


def respelled(value: Any, as_text: bool) -> Any:
    if spelling_of(value) in (None, as_text):
        return value
    return str(int(value)) if as_text else int(value)
