"""What each mechanism gains: the loss without it, as a share of the loss with it.

Boosting's mechanisms are switched off in its settings. A tree's are switched off by editing a
scratch copy of the checkout, which is then built. Build the checkout in place first, so that each
copy compiles only what was edited.
"""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any
from unittest import mock

from common import arguments, csv_files, progress, read_rows, show
from feeds import FEEDS, prequential, regression_errors
from scipy.stats import gmean

import river_gkmodl as gk
from river_gkmodl.boosting.learner import BoostingLearner

CHECKOUT = pathlib.Path(__file__).resolve().parents[1]
Edit = tuple[str, str, str]  # a file, a pattern that it has once, and its replacement


def constant(file: str, name: str, value: str) -> Edit:
    return file, rf"(?m)^({name} = (?:cython\.declare\([\w.]+, )?)[^)#\n]+", rf"\g<1>{value}"


def returns(file: str, function: str, value: str) -> Edit:
    """Make a function return at once."""
    return file, rf"(?m)^( *)(def {function}\([^)]*\)[^:]*:\n)", rf"\1\2\1    return {value}\n"


# (mechanism, what it is for): the edits or the settings that switch it off.
SWITCHED_OFF: dict[str, dict[tuple[str, str], Any]] = {
    "GKModlTree": {
        ("the long window", "Starts children, trains steady weights"): [
            constant("tree/tree.py", "WINDOW_ROWS", "512")
        ],
        ("the test for sorted labels", "Sorted files"): [
            returns("_model/window/order.py", "follows_newest", "not self.stationary")
        ],
        ("regrowth after drift", "Abrupt change"): [
            constant("tree/node.py", "ALARM_THRESHOLD", "1e300")
        ],
        ("the search for interactions", "XOR and the like"): [
            returns("tree/growth.py", "find_interaction", "None")
        ],
        ("linear and Gaussian votes", "Oblique boundaries"): [
            returns("tree/joint_models.py", "affordable_joint", "None")
        ],
        ("those votes below the root", "Curved boundaries"): [
            (
                "tree/joint_models.py",
                r"if joint is not None:\n",
                "if depth:\n            return None\n        \\g<0>",
            )
        ],
        ("fast blending", "Runs of labels"): [constant("tree/path.py", "FAST_BLEND_RATE", "0")],
        ("the test for trends", "Timestamps and counters"): [
            returns("_model/window/block.py", "moves_with_time", "False")
        ],
        ("room for categories", "Thousands of brands"): [
            returns("_modl/partitions/partitioner.py", "earns_room", "False")
        ],
        ("clipped errors", "Outlying targets"): [
            constant("_model/losses/loss.py", "CLIPPED_DEVIATIONS", "1e9")
        ],
    },
    "GKModlBoosting": {
        ("the MODL tree's vote", "The first rows, drift, smooth effects"): {"has_tree": False},
        ("levels", "Shops and hours that wander"): {"has_levels": False},
        ("probes", "Rows in groups"): {"has_probes": False},
        ("linked cases", "Repeats of a customer"): {"links_cases": False},
        ("discounting contradicted rows", "Lasting change"): {"forgetting": 0},
        ("a price that adapts", "Noisy and clean tables alike"): {"price_rate": 0},
        ("pruning", "Splits that a sample chose by chance"): {"pruning_price": 0},
        ("splits on two columns", "Oblique boundaries"): {"most_pairs": 0},
        ("categories' means", "Many categories"): {"fewest_for_means": 10**6},
    },
}


@contextlib.contextmanager
def built_with(edits: list[Edit]) -> Iterator[pathlib.Path]:
    with tempfile.TemporaryDirectory() as folder:
        copy = pathlib.Path(folder) / "checkout"
        shutil.copytree(CHECKOUT, copy, ignore=shutil.ignore_patterns(".*", "tests", "docs"))
        for file, pattern, replacement in edits:
            path = copy / "river_gkmodl" / file
            text, n_found = re.subn(pattern, replacement, path.read_text(encoding="utf-8"))
            if n_found != 1:
                raise ValueError(f"{file} has {pattern!r} {n_found} times")
            path.write_text(text, encoding="utf-8")
        build = [sys.executable, "setup.py", "build_ext", "--inplace"]
        subprocess.run(build, cwd=copy, check=True, capture_output=True)
        yield copy


def losses(family: str, tables: dict[str, list[pathlib.Path]], n_rows: int) -> dict[str, float]:
    judges = {
        "classes": (getattr(gk, f"{family}Classifier"), prequential, "log loss"),
        "numbers": (getattr(gk, f"{family}Regressor"), regression_errors, "RMSE"),
    }
    result = {}
    for kind, (make, judge, loss) in judges.items():
        streams = [read_rows(path, n_rows) for path in tables[kind]]
        for feed in FEEDS:
            result[f"{kind}, {feed}"] = gmean([judge(make(), s, feed)[loss] for s in streams])
    return result


def losses_with(edits: list[Edit]) -> dict[str, float]:
    with built_with(edits) as copy:
        command = [sys.executable, __file__, *sys.argv[1:], "--as-built"]
        return json.loads(
            subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(copy)})
        )


def main() -> None:
    parser = arguments(__doc__)
    for kind in ("classes", "numbers"):
        parser.add_argument(f"--{kind}", nargs="+", type=pathlib.Path, required=True)
    parser.add_argument("--models", choices=SWITCHED_OFF, default="GKModlTree")
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument(
        "--as-built", action="store_true", help="print the losses, and edit nothing"
    )
    options = parser.parse_args()
    tables = {k: list(csv_files(vars(options)[k]).values()) for k in ("classes", "numbers")}
    if options.as_built:
        print(json.dumps(losses(options.models, tables, options.rows)))
        return

    def without(changes: Any) -> dict[str, float]:
        if options.models == "GKModlTree":
            return losses_with(changes)
        settings = dataclasses.replace(BoostingLearner._settings, **changes)
        with mock.patch.object(BoostingLearner, "_settings", settings):
            return losses(options.models, tables, options.rows)

    whole, rows = without({}), []
    for (name, purpose), edits in progress(SWITCHED_OFF[options.models].items(), "mechanisms"):
        shares = {key: f"{loss / whole[key]:.3f}" for key, loss in without(edits).items()}
        rows.append({"without": name, "for": purpose} | shares)
    show("Loss as a share of the whole model's, geometric mean", rows)


if __name__ == "__main__":
    main()
