"""The drift detector's false alarms, delay and time, beside river's KSWIN on each feature."""

from __future__ import annotations

import pathlib
import time
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import arguments, progress, show
from river import drift

from river_gkmodl import GKModlDriftDetector, plot

WINDOW = 1000


class KSWINs:
    def __init__(self) -> None:
        self.detectors: dict[Any, Any] = {}

    def update(self, x: dict[Any, float]) -> None:
        for name, value in x.items():
            if name not in self.detectors:
                self.detectors[name] = drift.KSWIN(seed=0)
            self.detectors[name].update(value)
        self.drift_detected = any(detector.drift_detected for detector in self.detectors.values())


def watch(name: str, n_features: int, n_windows: int, shift: float = 0) -> tuple[Any, float]:
    """The rows of the alarms, and µs per row. The first feature shifts after two windows."""
    detector = GKModlDriftDetector(window_size=WINDOW) if name == "GKModl" else KSWINs()
    rng, alarms, spent = np.random.default_rng(0), [], 0.0
    for window in range(n_windows):
        X = rng.normal(size=(WINDOW, n_features))
        X[:, 0] += shift * (window >= 2)
        rows, start = [dict(enumerate(row)) for row in X.tolist()], time.process_time()
        for i, x in enumerate(rows, window * WINDOW + 1):
            detector.update(x)
            if detector.drift_detected:
                alarms.append(i)
        spent += time.process_time() - start
    return np.array(alarms, int), 1e6 * spent / (n_windows * WINDOW)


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
    parser = arguments(__doc__)
    parser.add_argument("--picture", type=pathlib.Path)
    options, steady, shifted = parser.parse_args(), [], []
    runs = [("GKModl", 10, 500), ("GKModl", 1000, 25), ("KSWIN", 10, 3)]
    for name, n_features, n_windows in progress(runs, "steady"):
        alarms, micros = watch(name, n_features, n_windows)
        row = {"detector": name, "features": n_features, "windows": n_windows}
        steady.append(row | {"false alarms": len(alarms), "us per row": micros})
    show(f"Steady normal features, in windows of {WINDOW:,} rows", steady)
    for shift in progress([0.1, 0.25, 0.5, 1, 2], "shifts"):
        shifted.append({"deviations": str(shift)})
        for name in ("GKModl", "KSWIN"):
            delays = watch(name, 1, 3, shift)[0] - 2 * WINDOW
            shifted[-1][name] = next(iter(delays[delays > 0]), "missed")
    show("Rows from a shift in one feature's mean to the next alarm", shifted)
    if options.picture:
        draw(options.picture)


if __name__ == "__main__":
    main()
