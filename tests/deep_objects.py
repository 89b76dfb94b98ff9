"""Trees that are saved deep and in the middle of a race. Run it to write this format's fixtures."""

import gzip
import pickle

from grown_objects import answer, drifting
from saved_objects import FIXTURES

import river_gkmodl as gk

# Each with its number of rows.
DEEP = {
    "regressor": (gk.GKModlTreeRegressor, 9000),
    "dated regressor": (lambda: gk.GKModlTreeRegressor(half_life=4000, max_size=4), 4000),
    "stationary regressor": (lambda: gk.GKModlTreeRegressor(stationary=True), 3500),
}


def priced(n_rows, name):
    """`drifting`, with a price for each label. The prices jump for the last 25 rows."""
    prices, rows = {"low": 10, "mid": 25, "high": 60}, drifting(n_rows, "dated" in name)
    return [(x, prices[y] + x["size"] + 50 * (i >= n_rows - 25)) for i, (x, y) in enumerate(rows)]


def answers(model, name):
    return [answer(model, x) for x, _ in priced(200, name)]


def deep(name):
    make, n_rows = DEEP[name]
    model = make()
    for x, y in priced(n_rows, name):
        model.learn_one(x, y)
    return model


if __name__ == "__main__":
    models = {name: deep(name) for name in DEEP}
    saved = {name: (pickle.dumps(model), answers(model, name)) for name, model in models.items()}
    version = models["regressor"].__getstate__()["version"]
    with (FIXTURES / f"format_{version}_deep.pickle.gz").open("xb") as file:
        file.write(gzip.compress(pickle.dumps(saved), mtime=0))
