"""The switch through which benchmarks/ablations.py changes a constant before the kernels load."""

from __future__ import annotations

OVERRIDES: dict[str, float] = {}


def tuned(name: str, value: float) -> float:
    return OVERRIDES.get(name, value)
