"""The policy's mean reward on classes played as arms, when rewards are reported late."""

from __future__ import annotations

from collections.abc import Callable
from statistics import fmean
from typing import Any

from common import Rows, arguments, csv_files, progress, read_rows, show
from river import datasets

from river_gkmodl import AveragedPETPolicy

DAY = 200  # rounds


def tonight(now: int) -> int:
    return now // DAY * DAY + DAY - 1


# When a reward is reported, from the round of its pull. Ties go by the second number.
FEEDS: dict[str, Callable[[int, bool], tuple[int, int]]] = {
    "at once": lambda now, click: (now, 0),
    "5 pulls late": lambda now, click: (now + 5, 0),
    "1,000 late": lambda now, click: (now + 1000, 0),
    "clicks nightly": lambda now, click: (tonight(now) if click else now, 0),
    "failures nightly": lambda now, click: (now if click else tonight(now), 0),
    "sorted nightly": lambda now, click: (tonight(now), click),
}


def play(rows: Rows, feed: str, seed: int) -> float:
    policy, arms, clicks = AveragedPETPolicy(seed=seed), sorted({y for _, y in rows}), []
    waiting: dict[int, list[Any]] = {}
    for now, (x, y) in enumerate(rows):
        arm = policy.pull(arms, x)
        clicks.append(arm == y)
        due, rank = FEEDS[feed](now, clicks[-1])
        waiting.setdefault(due, []).append((rank, now, arm, x, clicks[-1]))
        for _, _, *report in sorted(waiting.pop(now, [])):
            policy.update(*report)
    return fmean(clicks)


def main() -> None:
    parser = arguments(__doc__, "more CSV files of classification data, or folders of them")
    parser.add_argument("--rounds", type=int, default=4000)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    tables = [read_rows(path) for path in csv_files(options.data).values()]
    tables += map(list, (datasets.Bananas(), datasets.ImageSegments()))

    means = {
        feed: fmean(
            play(rows[: options.rounds], feed, seed)
            for rows in tables
            for seed in range(options.seeds)
        )
        for feed in progress(FEEDS, "feeds")
    }
    show(f"Mean reward over {len(tables)} tables and {options.seeds} seeds", [means])


if __name__ == "__main__":
    main()
