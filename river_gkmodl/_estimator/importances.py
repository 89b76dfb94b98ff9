"""What a prediction would lose without each feature's contribution."""

from __future__ import annotations

from typing import Any

import numpy as np


def losses_without(baseline: list[float], contributions: list[float], link: str) -> Any:
    """By feature, the divergence from the prediction: the loss that the model itself expects.

    It needs no label, so a feature that only fitted the noise of these rows gets no credit for it.
    """
    lines = np.array(contributions).reshape(-1, len(baseline))
    scores = baseline + lines.sum(axis=0)
    if link == "identity":
        return lines[:, 0] ** 2
    if link == "log":
        rate, steps = np.exp(min(scores[0], 100.0)), lines[:, 0].clip(-30, 30)
        return rate * (np.expm1(-steps) + steps)
    logs = scores - np.logaddexp.reduce(scores)
    divergences = np.logaddexp.reduce(logs - lines, axis=1) + lines @ np.exp(logs)
    return divergences.clip(min=0) * lines.any(axis=1)
