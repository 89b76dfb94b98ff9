"""Learning how much each branch's own model counts against its subtree. The path must be judged."""

from __future__ import annotations

import cython
from cython.cimports.river_gkmodl._summaries.summary import p_outcome
from cython.cimports.river_gkmodl._tree.path import Path

# The bound on a blend's logit. More lets the better model have it all, and is slower to reverse.
LARGEST_BLEND_LOGIT = cython.declare(cython.double, 6.0)
# The blends' learning rates, and the share of a quick offset that is lost per row. Higher rates
# find the better model sooner, and jitter.
STEADY_BLEND_RATE = cython.declare(cython.double, 0.1)
QUICK_BLEND_RATE = cython.declare(cython.double, 0.5)
BLEND_LEAK = cython.declare(cython.double, 0.005)


def train_quick_blends(path: Path, outcome: p_outcome, leaks: cython.bint) -> None:
    w = min(outcome.w, 1.0)
    for i in range(path.length - 1):
        node = path.node(i)
        if not node.retired:
            leak = BLEND_LEAK * (node.blend_logit - node.steady_logit) if leaks else 0.0
            change = w * (QUICK_BLEND_RATE * gradient_at(path, i, outcome) - leak)
            node.blend_logit = bounded(node.blend_logit + change)


def train_steady_blends(path: Path, outcome: p_outcome, w: float) -> None:
    for i in range(path.length - 1):
        node = path.node(i)
        logit = bounded(node.steady_logit + STEADY_BLEND_RATE * w * gradient_at(path, i, outcome))
        node.blend_logit = bounded(node.blend_logit + logit - node.steady_logit)
        node.steady_logit = logit


def note_benefits(path: Path, outcome: p_outcome, recency: float) -> None:
    """Add the loss that each subtree has saved, by which pruning goes."""
    w = min(outcome.w, 1.0)
    for i in range(path.length - 1):
        node, step = path.node(i), path.steps + i
        model = node.model
        saved = model.link.advantage(model.tally, step.forecast, step.own_forecast, outcome)
        node.benefit += w * recency * saved


def gradient_at(path: Path, i: cython.int, outcome: p_outcome) -> float:
    """The nats that a node's blend would have saved, per unit of its logit."""
    model, step = path.node(i).model, path.steps + i
    lift = step.own_share * (1 - step.own_share) * (step.own_forecast - step[1].forecast)
    return min(max(lift * model.link.slope(model.tally, step.forecast, outcome), -1.0), 1.0)


def bounded(logit: float) -> float:
    return min(max(logit, -LARGEST_BLEND_LOGIT), LARGEST_BLEND_LOGIT)
