"""Prequential scoring, for the demonstration and the benchmarks."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import Any

LOWEST_PROBABILITY = 1e-6  # so that one certain mistake does not make a loss infinite


def prequential(model: Any, rows: Sequence[tuple[Any, Any]]) -> dict[str, float]:
    """Predict each row, then learn it. The time is the CPU time of those two calls."""
    predictions = []
    start = time.process_time()
    for x, y in rows:
        predictions.append(model.predict_proba_one(x))
        model.learn_one(x, y)
    seconds = time.process_time() - start
    hits = loss = 0.0
    for probabilities, (_, y) in zip(predictions, rows, strict=True):
        hits += bool(probabilities) and max(probabilities, key=probabilities.__getitem__) == y
        loss -= math.log(max(probabilities.get(y, 0.0), LOWEST_PROBABILITY))
    return {
        "accuracy %": 100 * hits / len(rows),
        "log loss": loss / len(rows),
        "us per row": 1e6 * seconds / len(rows),
    }
