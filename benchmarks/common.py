"""Data loading and measuring that the benchmarks share."""

from __future__ import annotations

import argparse
import itertools
import pathlib
import re
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import psutil
from tqdm import tqdm

Rows = list[tuple[dict[Any, Any], Any]]


def arguments(description: str | None, data: str | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("data", nargs="*", type=pathlib.Path, help=data)
    return parser


def csv_files(paths: Iterable[pathlib.Path]) -> dict[str, pathlib.Path]:
    """The given files, and the .csv and .csv.gz files in the given folders, by name."""
    groups = [sorted(path.glob("*.csv*")) if path.is_dir() else [path] for path in paths]
    if not all(groups):
        raise SystemExit("a folder has no CSV file")
    return {path.name.split(".csv")[0]: path for path in itertools.chain(*groups)}


def read_table(path: pathlib.Path, limit: int | None = None) -> tuple[pd.DataFrame, pd.Series]:
    """The last column is the label, and a column that is not all numbers holds categories."""
    table = pd.read_csv(path, nrows=limit, keep_default_na=False, na_values=[""], low_memory=False)
    return table.iloc[:, :-1], table.iloc[:, -1]


def read_rows(path: pathlib.Path, limit: int | None = None) -> Rows:
    return as_rows(*read_table(path, limit))


def as_rows(X: pd.DataFrame, y: Any) -> Rows:
    X = X.astype(dict.fromkeys(X.select_dtypes("number"), float))
    rows = (
        {name: value for name, value in x.items() if value == value} for x in X.to_dict("records")
    )
    return list(zip(rows, y.tolist(), strict=True))


def coded(rows: Rows) -> Rows:
    """Categories as numbers, by first appearance, which keeps river's trees on their Rust path."""
    codes: dict[Any, dict[Any, float]] = {}

    def number(name: Any, value: Any) -> float:
        if not isinstance(value, str):
            return float(value)
        known = codes.setdefault(name, {})
        return known.setdefault(value, float(len(known)))

    return [({name: number(name, value) for name, value in x.items()}, y) for x, y in rows]


def process_mib() -> float:
    return psutil.Process().memory_info().rss / 2**20


def seconds(action: Callable[[], Any], repeats: int = 3) -> float:
    """The least CPU time of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def progress(steps: Iterable[Any], name: str, total: int | None = None) -> Iterable[Any]:
    return tqdm(steps, name, total, leave=False, mininterval=1)


def show(title: str, rows: Iterable[dict[str, Any]], digits: int = 3) -> None:
    print(f"\n{title}:\n\n{markdown(rows, digits)}", flush=True)


def publish(page: pathlib.Path, name: str, rows: Iterable[dict[str, Any]]) -> None:
    """Put a table between a page's comment of that name and the next `end`."""
    pattern, table = rf"(?s)(<!-- {name} -->).*?(<!-- end -->)", markdown(rows)
    text = re.sub(pattern, rf"\1\n\n{table}\n\n\2", page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8")


def markdown(rows: Iterable[dict[str, Any]], digits: int = 3) -> str:
    """A table that is also aligned for a terminal."""

    def cell(value: Any) -> str:
        if isinstance(value, str):
            return value
        if value != value:
            return ""
        is_whole = isinstance(value, (int, np.integer)) or abs(value) >= 10 ** (digits - 1)
        return f"{value:,.0f}" if is_whole else f"{value:#.{digits}g}".removesuffix(".")

    rows = list(rows)
    columns = [[name, "---", *(cell(row.get(name, "")) for row in rows)] for name in rows[0]]
    padded = [[text.ljust(max(map(len, column))) for text in column] for column in columns]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*padded, strict=True))
