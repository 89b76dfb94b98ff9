"""Playing several models on several streams under each feed of labels."""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Callable
from typing import Any

import pandas as pd
from common import Rows, arguments, csv_files, progress, read_rows
from feeds import DELAY, FEEDS


def comparison_arguments(description: str | None) -> argparse.ArgumentParser:
    parser = arguments(description, "CSV files or folders of them; by default, river's own data")
    parser.add_argument("--rows", type=int, default=30_000)
    parser.add_argument(
        "--feed",
        nargs="+",
        choices=FEEDS,
        default=FEEDS[:1],
        help="labels come at once, DELAY rows late, or in files of DELAY rows sorted by label",
    )
    parser.add_argument("--delay", type=int, default=DELAY)
    parser.add_argument("--brief", action="store_true", help="leave out the table by stream")
    return parser


def play_all(
    options: Any, built_in: dict[str, Any], score: Callable[[str, Rows, str, int], dict[str, Any]]
) -> pd.DataFrame:
    """A row for each stream, feed and model. A stream too short for a feed is left out of it."""
    results, files = [], csv_files(options.data)
    for stream in progress(files or built_in, "streams"):
        if files:
            rows = read_rows(files[stream], options.rows)
        else:
            rows = list(itertools.islice(built_in[stream], options.rows))
        feeds = [f for f in options.feed if f == "prompt" or len(rows) > 1.2 * options.delay]
        for feed, model in progress(list(itertools.product(feeds, options.models)), stream):
            scores = score(model, rows, feed, options.delay)
            results.append({"stream": stream, "feed": feed, "model": model} | scores)
    if not results:
        raise SystemExit("every stream is too short for that delay")
    return pd.DataFrame(results)


def by_stream(results: pd.DataFrame, column: str) -> pd.DataFrame:
    return results.pivot_table(column, "stream", "model", sort=False)


def feed_title(feed: str, delay: int) -> str:
    return {
        "prompt": "Each label at once",
        "late": f"Labels {delay:,} rows late",
        "sorted": f"Labels in sorted files of {delay:,}",
    }[feed]
