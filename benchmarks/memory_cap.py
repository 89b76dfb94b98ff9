"""How well this package's tree and river's keep to `max_size`, on a CSV file of numbers."""

from __future__ import annotations

import concurrent.futures
import pathlib
from typing import Any

from common import arguments, process_mib, progress, show
from river import stream, tree

from river_gkmodl import GKModlTreeClassifier


def run(cls: Any, path: pathlib.Path, max_size: float) -> dict[str, Any]:
    """The file is streamed, so that the process grows only by the model."""
    model, hits, counted, grown = cls(max_size=max_size), 0, 0.0, 0.0
    start = process_mib()
    for n, (cells, _) in enumerate(progress(stream.iter_csv(path), cls.__name__), 1):
        _, y = cells.popitem()
        x = {name: float(cell) for name, cell in cells.items() if cell}
        hits += model.predict_one(x) == y
        model.learn_one(x, y)
        if n % 10_000 == 0:
            grown = max(grown, process_mib() - start)
            counted = max(counted, model._raw_memory_usage / 2**20)
    return {"model": cls.__name__, "rows": n, "accuracy %": 100 * hits / n} | {
        "peak MiB by river's count": counted,
        "peak growth of the process": grown,
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("file", type=pathlib.Path)
    parser.add_argument("--max-size", type=float, default=8)
    options = parser.parse_args()
    with concurrent.futures.ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh_processes:
        runs = [
            fresh_processes.submit(run, cls, options.file, options.max_size)
            for cls in (GKModlTreeClassifier, tree.HoeffdingTreeClassifier)
        ]
    show(f"max_size={options.max_size:g}", [job.result() for job in runs])


if __name__ == "__main__":
    main()
