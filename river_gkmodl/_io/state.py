"""What a saved state is, and the bounds of its numbers."""

from __future__ import annotations

from typing import Any

LARGEST = 1e300  # sums of a few such numbers are still finite

State = dict[str, Any]

# The bounds of a saved field.
FLAG, COUNT, AMOUNT, REAL = (0, 1), (0, 2**30), (0.0, LARGEST), (-LARGEST, LARGEST)


def require(condition: Any, what: str) -> None:
    if not condition:
        raise ValueError(what)
