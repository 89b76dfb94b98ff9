"""The drift detector's false alarms, delay and time, beside KS tests and PSI."""

from __future__ import annotations

import pathlib
import time
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import arguments, csv_files, progress, read_table, show
from scipy import signal, stats

from river_gkmodl import GKModlDriftDetector, plot

WINDOW, N_WINDOWS = 1000, 40
WARM_UP = 4  # windows that are not scored


def modl_alarms(windows: list[pd.DataFrame]) -> list[bool]:
    detector = GKModlDriftDetector(window_size=WINDOW)
    return [detector.update_many(window) or detector.drift_detected for window in windows]


def ks_differs(before: pd.DataFrame, now: pd.DataFrame) -> bool:
    """At the 5% level, with Bonferroni's correction."""
    return stats.ks_2samp(before, now, method="asymp").pvalue.min() < 0.05 / now.shape[1]


def psi_differs(before: pd.DataFrame, now: pd.DataFrame) -> bool:
    """Above 0.2 on the deciles of the earlier window."""
    for name in now:
        cuts = np.unique(np.quantile(before[name], np.arange(1, 10) / 10))
        bins = (np.searchsorted(cuts, window[name]) for window in (before, now))
        old, new = ((np.bincount(b, minlength=len(cuts) + 1) + 0.5) / WINDOW for b in bins)
        if (new - old) @ np.log(new / old) > 0.2:
            return True
    return False


def in_pairs(differs: Any) -> Any:
    return lambda windows: [False, *map(differs, windows, windows[1:])]


DETECTORS = {"GKModl": modl_alarms, "KS": in_pairs(ks_differs), "PSI": in_pairs(psi_differs)}


def alarms(name: str, X: pd.DataFrame) -> list[bool]:
    return DETECTORS[name]([X[i : i + WINDOW] for i in range(0, len(X) - WINDOW + 1, WINDOW)])


def readings(correlation: float, n_features: int, seed: int = 0) -> pd.DataFrame:
    """Standard normal, each correlated with the last."""
    shocks = np.random.default_rng(seed).normal(size=(N_WINDOWS * WINDOW, n_features))
    return pd.DataFrame(signal.lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], shocks, 0))


def false_alarms(files: dict[str, pathlib.Path]) -> list[dict[str, Any]]:
    feeds = {f"correlation {c}": readings(c, 10) for c in (0, 0.9, 0.99)}
    feeds["rows in repeats of 20"] = readings(0, 10).iloc[np.arange(N_WINDOWS * WINDOW) // 20]
    for name, path in files.items():
        feeds[name] = read_table(path, N_WINDOWS * WINDOW)[0].select_dtypes("number").dropna()
    return [
        {"feed": feed} | {name: 100 * np.mean(alarms(name, X)[WARM_UP:]) for name in DETECTORS}
        for feed, X in progress(feeds.items(), "feeds")
    ]


def detections() -> list[dict[str, Any]]:
    rows = []
    for correlation, shift in progress(
        [(0, 0.25), (0, 0.5), (0, 1), (0.9, 1), (0.9, 2), (0.99, 4)], "shifts"
    ):
        feeds = [readings(correlation, 10, seed)[: 12 * WINDOW] for seed in range(20)]
        for X in feeds:
            X.iloc[-WINDOW:, 0] += shift
        found = {name: sum(alarms(name, X)[-1] for X in feeds) for name in DETECTORS}
        rows.append({"correlation": str(correlation), "shift in deviations": str(shift)} | found)
    return rows


def row_times() -> list[dict[str, Any]]:
    rng = np.random.default_rng(0)
    kinds = {
        "10 numbers": readings(0, 10).to_dict("records"),
        "3 tags of 10,000": [{"tags": t} for t in rng.integers(10_000, size=(40_000, 3)).tolist()],
    }
    times = []
    for kind, rows in kinds.items():
        detector, start = GKModlDriftDetector(), time.process_time()
        for x in rows:
            detector.update(x)
        times.append({"a row has": kind, "us": 1e6 * (time.process_time() - start) / len(rows)})
    return times


def draw(path: pathlib.Path) -> None:
    rng, detector = np.random.default_rng(0), GKModlDriftDetector(window_size=2000)
    X = pd.DataFrame(rng.normal([1013, 12, 5], [8, 6, 2], (4000, 3)))
    X.columns = ["pressure", "temperature", "wind"]
    X.loc[2000:, "wind"] *= 1.852
    detector.update_many(X)
    _, (left, right) = plt.subplots(1, 2, figsize=(10, 3), layout="constrained")
    plot.levels(detector, ax=left)
    plot.partition(detector, "wind", ax=right)
    plt.savefig(path, dpi=100)


def main() -> None:
    parser = arguments(__doc__, "real feeds as CSV files, of which the numbers are watched")
    parser.add_argument("--picture", type=pathlib.Path)
    options = parser.parse_args()
    show("Windows that end in an alarm (%)", false_alarms(csv_files(options.data)))
    show("Runs of 20 in which the window after a shift ends in an alarm", detections())
    show("Time per row, at the default window", row_times())
    if options.picture:
        draw(options.picture)


if __name__ == "__main__":
    main()
