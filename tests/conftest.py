import functools
import gc
import importlib.machinery
import pathlib
import re

import hypothesis
import matplotlib
import pytest

ROOT = pathlib.Path(__file__).parents[1]
matplotlib.use("agg")
hypothesis.settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("quick")


@functools.cache
def cimports_of(path):
    """The declarations that a file cimports."""
    names = re.findall(
        r"^from (?:cython\.cimports\.(river_gkmodl\S+) |(river_gkmodl\S+) cimport)",
        path.read_text(encoding="utf-8"),
        re.M,
    )
    return {ROOT / f"{(first or second).replace('.', '/')}.pxd" for first, second in names}


def inputs_of(declarations):
    """All that a kernel is built from, with the files that hold only declarations."""
    found, waiting = set(), {declarations, declarations.with_suffix(".py")}
    while waiting:
        found |= waiting
        waiting = set().union(*map(cimports_of, waiting)) - found
    return found


def pytest_sessionstart():
    """A built module hides its source, so an edit that was not built would go untested."""
    suffix = importlib.machinery.EXTENSION_SUFFIXES[0]
    for declarations in (ROOT / "river_gkmodl").rglob("*.pxd"):
        if not declarations.with_suffix(".py").exists():
            continue
        built = declarations.with_suffix(suffix)
        edited = max(path.stat().st_mtime for path in inputs_of(declarations))
        if not built.exists() or built.stat().st_mtime < edited - 1:
            pytest.exit(f'{built.name} is stale or missing: run pip install ".[test]"', 1)


def pytest_collection_finish():
    """Many tests collect garbage, and would each time walk through all that was imported."""
    gc.collect()
    gc.freeze()
