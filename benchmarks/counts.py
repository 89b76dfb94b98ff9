"""Held-out Poisson deviance on simulated counts, beside LightGBM's Poisson objective."""

from __future__ import annotations

import lightgbm
import numpy as np
import pandas as pd
from common import progress, show
from sklearn.metrics import mean_poisson_deviance

from river_gkmodl import GKModlBoostingRegressor, GKModlTreeRegressor

N_LEARNED, N_HELD_OUT = 50_000, 20_000


def main() -> None:
    rng, results = np.random.default_rng(0), []
    X = pd.DataFrame(rng.normal(size=(N_LEARNED + N_HELD_OUT, 6)), columns=list("abcdef"))
    effects = np.exp(0.5 * X.a + 0.7 * (X.b > 0.5) + 0.6 * (X.c > 0) * (X.d > 0))
    for mean in progress([0.05, 1, 50], "means"):
        y = rng.poisson(mean * effects / effects.mean())
        truth, n = y[N_LEARNED:], N_LEARNED * 9 // 10
        data = lightgbm.Dataset(X[:n], y[:n])
        booster = lightgbm.train(
            {"objective": "poisson", "num_leaves": 15, "learning_rate": 0.08, "verbose": -1},
            data,
            1000,
            [data.create_valid(X[n:N_LEARNED], y[n:N_LEARNED])],
            callbacks=[lightgbm.early_stopping(20, verbose=False)],
        )
        made = {"LightGBM": booster.predict(X[N_LEARNED:])}
        models = {
            "boosting, Poisson": GKModlBoostingRegressor(loss="poisson"),
            "tree, Poisson": GKModlTreeRegressor(loss="poisson"),
            "tree, squared error": GKModlTreeRegressor(),
        }
        for name, model in models.items():
            model.learn_many(X[:N_LEARNED], y[:N_LEARNED])
            made[name] = model.freeze().predict_many(X[N_LEARNED:]).clip(lower=1e-6)
        cells = {
            name: f"{mean_poisson_deviance(truth, p):.3f} / {p.sum() / truth.sum():.3f}"
            for name, p in made.items()
        }
        results.append({"mean count": str(mean)} | cells)
    show("Deviance / predicted total over the true one", results)


if __name__ == "__main__":
    main()
