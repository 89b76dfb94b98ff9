"""The combiner and the losses' derivatives, beside scipy's solver on the plain losses."""

import numpy as np
import pytest
from scipy import optimize, special
from test_booster import booster_of

from river_gkmodl.boosting.combiner import Combiner

PRIOR, RIDGES = np.array([0.5, 0.5, 0.0]), np.full(3, 4.0)


def objective_of(kind, targets):
    """One that has seen these targets, with no feature."""
    booster = booster_of(kind, quiet_margin=1e9)
    for y in targets.tolist():
        booster.learn_one({}, y)
    return booster.objective


def problem(kind, rng, n_rows=240):
    """Two members know the truth in part, and the third has it the wrong way round."""
    width = 3 if kind == "three classes" else 1
    truth = rng.normal(size=(n_rows, width))
    scores = np.stack([k * truth + rng.normal(0, 0.4, truth.shape) for k in (0.9, 0.4, -0.3)], 1)
    if kind == "squared_error":
        y = truth[:, 0] + rng.normal(size=n_rows)
        objective = objective_of(kind, y)
        return objective, scores, y, lambda s: (s[:, 0] + y.mean() - y) ** 2 / 2 / objective.noise
    if kind == "poisson":
        y = rng.poisson(3 * np.exp(0.7 * truth[:, 0]))
        objective = objective_of(kind, y)
        return (
            objective,
            scores,
            y,
            lambda s: (np.exp(s[:, 0]) - y / y.mean() * s[:, 0]) / objective.noise,
        )
    n_classes = max(width, 2)
    y = (
        np.pad(truth, [(0, 0), (n_classes - width, 0)]) + rng.gumbel(size=(n_rows, n_classes))
    ).argmax(1)

    def loss(s):
        logs = special.log_softmax(np.pad(s, [(0, 0), (n_classes - width, 0)]), axis=1)
        return -logs[np.arange(n_rows), y]

    return objective_of(kind, np.arange(600) % n_classes), scores, y, loss


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["two classes", "three classes", "squared_error", "poisson"])
@pytest.mark.parametrize(("n_blocks", "tolerance"), [(1, 0.02), (6, 0.06)])
def test_it_finds_the_constrained_ridge_solution(kind, seed, n_blocks, tolerance):
    objective, scores, y, loss = problem(kind, np.random.default_rng(seed))

    def cost(weights):
        return (
            loss(np.einsum("m,imj->ij", weights, scores)).sum()
            + RIDGES @ (weights - PRIOR) ** 2 / 2
        )

    best = optimize.minimize(cost, PRIOR, bounds=[(0, None)] * 3).x
    combiner = Combiner(PRIOR, RIDGES, 1e6)
    for rows in np.array_split(np.arange(len(y)), n_blocks):
        combiner.fit(objective, scores[rows], y[rows], 1e9)
    assert combiner.get_weights() == pytest.approx(best, abs=tolerance)
