"""What each mechanism of the trees gains: the loss without it, as a share of the loss with it.

The kernels read their constants as they load, so each run has a process of its own.
"""

from __future__ import annotations

import concurrent.futures
import importlib.util
import math
import multiprocessing
import pathlib
import sys
from typing import Any

from common import arguments, csv_files, progress, read_rows, show
from scipy.stats import gmean

FEEDS = ["prompt", "late", "sorted"]
# (mechanism, what it is for): the constants that switch it off.
SWITCHED_OFF: dict[tuple[str, str], dict[str, float]] = {
    ("nothing", ""): {},
    ("the long window", "Starts children, trains steady weights"): {"WINDOW_ROWS": 512},
    ("the account of label order", "Sorted files"): {
        "COSTLY_RUN": math.inf,
        "SUSPICIOUS_COST": math.inf,
    },
    ("regrowth after drift", "Abrupt change"): {"ALARM_THRESHOLD": math.inf},
    ("the search for interactions", "XOR and the like"): {"FEWEST_FOR_PAIRS": math.inf},
    ("linear and Gaussian votes", "Oblique boundaries"): {
        "MOST_FEATURES": 0,
        "MOST_FEATURES_IN_NODES": 0,
    },
    ("those votes below the root", "Curved boundaries"): {"MOST_FEATURES_IN_NODES": 0},
    ("quick blending", "Runs of labels"): {"QUICK_BLEND_RATE": 0},
    ("the test for clocks", "Timestamps and counters"): {"FEWEST_CROSSINGS": 0},
    ("room for categories", "Thousands of brands"): {"ROOM_DEVIATIONS": math.inf},
    ("clipped errors", "Outlying targets"): {"CLIPPED_DEVIATIONS": 1e9},
}


def losses(overrides: dict[str, float], tables: dict[str, Any], n_rows: int) -> dict[str, float]:
    # Importing the switch as usual would load the kernels first.
    package: Any = importlib.util.find_spec("river_gkmodl")
    name = "river_gkmodl._util.tuning"
    path = pathlib.Path(package.origin).parent / "_base" / "tuning.py"
    spec: Any = importlib.util.spec_from_file_location(name, path)
    sys.modules[name] = tuning = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(tuning)
    tuning.OVERRIDES.update(overrides)

    from river_gkmodl import GKModlTreeClassifier, GKModlTreeRegressor
    from river_gkmodl._util.prequential import prequential, regression_errors

    judges = {
        "classes": (GKModlTreeClassifier, prequential, "log loss"),
        "numbers": (GKModlTreeRegressor, regression_errors, "RMSE"),
    }
    result = {}
    for kind, (make, judge, loss) in judges.items():
        streams = [read_rows(path, n_rows) for path in tables[kind]]
        for feed in FEEDS:
            result[f"{kind}, {feed}"] = gmean([judge(make(), s, feed, 1000)[loss] for s in streams])
    return result


def main() -> None:
    parser = arguments(__doc__)
    for kind in ("classes", "numbers"):
        parser.add_argument(f"--{kind}", nargs="+", type=pathlib.Path, required=True)
    parser.add_argument("--rows", type=int, default=50_000)
    options = parser.parse_args()
    tables = {k: list(csv_files(vars(options)[k]).values()) for k in ("classes", "numbers")}
    with concurrent.futures.ProcessPoolExecutor(
        mp_context=multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        jobs = [pool.submit(losses, off, tables, options.rows) for off in SWITCHED_OFF.values()]
        whole, *others = [job.result() for job in progress(jobs, "mechanisms")]
    rows = [
        {"without": name, "for": purpose}
        | {key: f"{loss / whole[key]:.3f}" for key, loss in result.items()}
        for (name, purpose), result in zip(list(SWITCHED_OFF)[1:], others, strict=True)
    ]
    show("Loss as a share of the whole tree's, geometric mean", rows)


if __name__ == "__main__":
    main()
