"""Tables 2 and 3 of Boley et al. (KDD 2011): patterns as features of a linear SVM."""

from __future__ import annotations

import collections
import heapq
import warnings
from statistics import fmean
from typing import Any

import fim
import numpy as np
import pandas as pd
from common import arguments, csv_files, progress, read_table, show
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import LinearSVC

from river_gkmodl.patterns import Itemizer, PatternSampler

DRAWS_PER_RECORD = 32
METHODS = ["closed", "frequency", "squared_frequency", "discriminativity"]
# The paper's accuracies: the plain SVM, then each of METHODS.
TABLE_2 = {
    "autos": (76.31, 75.79, 75.26, 74.74, 75.79),
    "balance-scale": (85.09, 85.09, 85.09, 85.09, 85.09),
    "breast-cancer": (70.37, 71.48, 72.59, 72.22, 72.96),
    "colic": (65.71, 67.14, 67.43, 66.86, 66.00),
    "credit-a": (85.44, 84.56, 85.00, 85.15, 85.00),
    "diabetes": (74.40, 75.20, 73.87, 73.87, 73.87),
    "glass": (63.00, 64.00, 65.50, 68.00, 68.50),
    "heart-c": (81.73, 79.66, 82.76, 82.76, 82.07),
    "heart-h": (82.50, 81.79, 81.43, 81.43, 81.79),
    "heart-statlog": (81.16, 80.39, 83.08, 83.46, 82.69),
    "hepatitis": (80.71, 80.71, 80.71, 85.00, 79.29),
    "hypothyroid": (97.55, 97.53, 97.50, 97.63, 97.58),
    "iris": (89.29, 88.57, 91.43, 91.43, 91.43),
    "lymph": (83.08, 85.39, 85.39, 83.85, 84.62),
    "primary-tumor": (40.94, 44.38, 45.94, 47.50, 47.81),
    "sonar": (78.42, 77.37, 78.42, 78.42, 78.42),
    "tic-tac-toe": (76.28, 92.55, 96.60, 96.60, 94.15),
    "vehicle": (67.95, 70.48, 69.64, 69.64, 70.24),
    "zoo": (91.11, 91.11, 93.33, 91.11, 92.22),
}
# The paper's mean (highest) Fisher scores, for the first three METHODS.
TABLE_3 = {
    "diabetes": ("0.023 (0.066)", "0.023 (0.066)", "0.023 (0.066)"),
    "hypothyroid": ("0.016 (0.019)", "0.356 (3.613)", "0.414 (5.420)"),
    "lymph": ("0.446 (0.580)", "0.148 (0.352)", "0.372 (0.580)"),
    "primary-tumor": ("1.035 (1.270)", "1.552 (3.630)", "1.725 (4.336)"),
}

Records = list[frozenset[int]]


def to_records(X: pd.DataFrame, training: Any) -> Records:
    """Five equal-frequency buckets per number, fitted on the training rows."""
    rows, itemizer = X.to_dict("records"), Itemizer(method="equal_frequency")
    for i in training:
        itemizer.learn_one(rows[i])
    numbers: dict[Any, int] = {}
    present = (sorted((i for i in itemizer.items(x) if i[1] is not None), key=repr) for x in rows)
    return [frozenset(numbers.setdefault(item, len(numbers)) for item in r) for r in present]


def filled(records: Records, labels: Any, measure: str = "frequency", **options: Any) -> Any:
    sampler = PatternSampler(measure, window_size=None, seed=0, **options)
    for items, label in zip(records, labels, strict=True):
        sampler.update(items, label)
    return sampler


def top_closed(records: Records, k: int) -> list[frozenset[int]]:
    support, transactions = len(records), [sorted(record) for record in records]
    while True:
        support = max(int(0.85 * support), 1)
        found = fim.eclat(transactions, target="c", supp=-support)
        if len(found) >= k or support == 1:
            return [frozenset(items) for items, _ in heapq.nlargest(k, found, key=lambda f: f[1])]


def collect(method: str, records: Records) -> list[frozenset[int]]:
    k = DRAWS_PER_RECORD * len(records)
    if method == "closed":
        return top_closed(records, k)
    return filled(records, [None] * len(records), method).sample(k)


def collect_by_class(method: str, records: Records, labels: Any) -> list[frozenset[int]]:
    patterns = []
    for label, size in collections.Counter(labels).items():
        if method == "discriminativity":
            sampler = filled(records, labels, method, positive_class=label)
            patterns += sampler.sample(DRAWS_PER_RECORD * size)
        else:
            patterns += collect(method, [records[i] for i in np.flatnonzero(labels == label)])
    return patterns


def cross_validate(X: pd.DataFrame, y: Any) -> dict[str, float]:
    hits = dict.fromkeys(["plain", *METHODS], 0)
    grid = {"C": 2.0 ** np.arange(-5, 15, 2)}
    encoded = pd.get_dummies(X, dtype=float)
    for training, test in KFold(10, shuffle=True, random_state=0).split(X):
        complete = encoded.fillna(encoded.iloc[training].mean()).fillna(0)
        plain = MinMaxScaler().fit(complete.iloc[training]).transform(complete)
        records = to_records(X, training)
        known = [records[i] for i in training], y[training]
        judge = filled(*known)
        for method in hits:
            patterns = [] if method == "plain" else judge.select(collect_by_class(method, *known))
            table = np.column_stack([plain, *([p <= r for r in records] for p in patterns)])
            svm = GridSearchCV(
                LinearSVC(dual=False), grid, cv=KFold(5, shuffle=True, random_state=0)
            )
            hits[method] += (
                svm.fit(table[training], y[training]).predict(table[test]) == y[test]
            ).sum()
    return {method: float(100 * count / len(y)) for method, count in hits.items()}


def fisher_scores(X: pd.DataFrame, y: Any, method: str) -> str:
    records = to_records(X, range(len(X)))
    judge = filled(records, y)
    scores = [judge.fisher_score(pattern) for pattern in judge.select(collect(method, records))]
    return f"{fmean(scores):.3f} ({max(scores):.3f})" if scores else "none selected"


def main() -> None:
    parser = arguments(__doc__, "the UCI tables as CSV files, or a folder of them")
    files = csv_files(parser.parse_args().data)
    if not files:
        parser.error("name at least one CSV file")
    warnings.simplefilter("ignore")
    accuracies, table_3 = {}, []
    for name, path in progress(files.items(), "tables"):
        X, y = read_table(path)
        y = pd.factorize(y)[0]
        paper = dict(zip(["plain", *METHODS], TABLE_2.get(name, [np.nan] * 5), strict=True))
        scores = cross_validate(X, y)
        accuracies[name] = np.array([(scores[method], paper[method]) for method in paper])
        if name in TABLE_3:
            pairs = zip(METHODS, TABLE_3[name], strict=False)
            table_3.append(
                {"table": name} | {m: f"{fisher_scores(X, y, m)} / {s}" for m, s in pairs}
            )
    accuracies["mean"] = np.mean(list(accuracies.values()), axis=0)
    table_2 = [
        {"table": name} | {m: f"{a:.1f} / {b:.1f}" for m, (a, b) in zip(paper, pairs, strict=True)}
        for name, pairs in accuracies.items()
    ]
    show("Table 2: accuracy (%), here / in the paper", table_2)
    if table_3:
        show("Table 3: mean (highest) Fisher score of the selection, here / in the paper", table_3)


if __name__ == "__main__":
    main()
