"""The wall time of boosting's `learn_many` on a long frame, by the number of threads."""

from __future__ import annotations

import os
import time

from common import arguments, progress, show
from millions import file_of

from river_gkmodl import GKModlBoostingRegressor


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    (X, y, _), (later, _, means), rows = file_of(0), file_of(1, 20_000), []
    for n_threads in progress(parser.parse_args().threads, "runs"):
        os.environ["OMP_NUM_THREADS"] = str(n_threads)
        model, start = GKModlBoostingRegressor(), time.perf_counter()
        model.learn_many(X, y)
        row = {"threads": n_threads, "seconds": time.perf_counter() - start}
        rows.append(row | {"excess error": ((model.predict_many(later) - means) ** 2).mean()})
    show("A million rows", rows)


if __name__ == "__main__":
    main()
