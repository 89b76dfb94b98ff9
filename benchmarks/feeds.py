"""Prequential scoring under each label feed. The tests use it too."""

from __future__ import annotations

import collections
import math
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

Rows = Sequence[tuple[Any, Any]]

# A label comes at once, or `delay` rows later, or in a file of `delay` rows sorted by label.
FEEDS = ("prompt", "late", "sorted")
DELAY = 1000
LOWEST_PROBABILITY = 1e-6  # so that one certain mistake does not make a loss infinite
UNSCORED_NUMBERS = 10  # the first predictions, or a target's distance from 0 would count


def play(
    model: Any, predict: Callable[[Any], Any], rows: Rows, feed: str = "prompt", delay: int = DELAY
) -> tuple[list[tuple[Any, Any]], float]:
    """(prediction, label) from the first label's arrival on, and the CPU microseconds per row."""
    predictions = []
    waiting: collections.deque[tuple[Any, Any]] = collections.deque()
    start = time.process_time()
    for x, y in rows:
        predictions.append(predict(x))
        if feed == "prompt":
            model.learn_one(x, y)
            continue
        waiting.append((x, y))
        if len(waiting) == delay and feed == "late":
            model.learn_one(*waiting.popleft())
        elif len(waiting) == delay:
            for row in sorted(waiting, key=lambda row: row[1]):
                model.learn_one(*row)
            waiting.clear()
    microseconds = 1e6 * (time.process_time() - start) / len(rows)
    pairs = [(prediction, y) for prediction, (_, y) in zip(predictions, rows, strict=True)]
    return pairs[0 if feed == "prompt" else delay :], microseconds


def prequential(
    model: Any, rows: Rows, feed: str = "prompt", delay: int = DELAY
) -> dict[str, float]:
    pairs, microseconds = play(model, model.predict_proba_one, rows, feed, delay)
    hits = (bool(p) and max(p, key=p.__getitem__) == y for p, y in pairs)
    losses = (-math.log(max(p.get(y, 0.0), LOWEST_PROBABILITY)) for p, y in pairs)
    return {
        "accuracy %": 100 * statistics.fmean(hits),
        "log loss": statistics.fmean(losses),
        "us per row": microseconds,
    }


def regression_errors(
    model: Any, rows: Rows, feed: str = "prompt", delay: int = DELAY
) -> dict[str, float]:
    pairs, microseconds = play(model, model.predict_one, rows, feed, delay)
    errors = [abs(prediction - y) for prediction, y in pairs[UNSCORED_NUMBERS:] or pairs]
    return {
        "RMSE": math.sqrt(statistics.fmean(error * error for error in errors)),
        "MAE": statistics.fmean(errors),
        "us per row": microseconds,
    }
