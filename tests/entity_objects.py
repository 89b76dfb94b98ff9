"""Entity models with events that wait for labels. Run it to write this format's fixture."""

import datetime
import gzip
import pickle

import numpy as np
import pandas as pd
from saved_objects import FIXTURES

import river_gkmodl as gk
from river_gkmodl._io.old_formats.migrations import FORMAT_VERSION

DAY = datetime.timedelta(days=1)


def events(kind, start, end):
    i = np.arange(start, end)
    X = pd.DataFrame(
        {"at": pd.Timestamp("2025-01-01") + pd.to_timedelta(i, "h"), "card": i * i % 17}
    )
    X = X.assign(shop=np.array(list("abc"))[i % 3], amount=1.0 + i * 7 % 23, is_online=i % 5 == 0)
    return X, X.card + X.amount > 20 if kind == "classifier" else X.card + X.amount


def trained(kind):
    options = {"time": "at", "entities": ["card", "shop"], "delay": DAY}
    if kind == "classifier":
        model = gk.EntityClassifier(gk.GKModlBoostingClassifier(max_size=1), **options)
    else:
        model = gk.EntityRegressor(
            gk.GKModlBoostingRegressor(max_size=1), horizon=3 * DAY, **options
        )
    model.learn_many(*events(kind, 0, 400))
    model.predict_many(events(kind, 400, 430)[0])
    return model


def answers(model):
    ask = getattr(model, "predict_proba_many", model.predict_many)
    return np.ravel(ask(events("", 430, 450)[0])).tolist()


def stored(version):
    path = FIXTURES / f"format_{version}_entities.pickle.gz"
    return pickle.loads(gzip.decompress(path.read_bytes()))


if __name__ == "__main__":
    saved = {kind: pickle.dumps(trained(kind)) for kind in ("classifier", "regressor")}
    fixture = {kind: (data, answers(pickle.loads(data))) for kind, data in saved.items()}
    with (FIXTURES / f"format_{FORMAT_VERSION}_entities.pickle.gz").open("xb") as file:
        file.write(gzip.compress(pickle.dumps(fixture), mtime=0))
