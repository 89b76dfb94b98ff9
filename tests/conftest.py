import gc
import importlib.machinery
import pathlib

import hypothesis
import matplotlib
import pytest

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


def pytest_sessionstart():
    """A built module hides its source, so an edit that was not built would go untested."""
    package = pathlib.Path(__file__).parents[1] / "river_gkmodl"
    suffix = importlib.machinery.EXTENSION_SUFFIXES[0]
    for declarations in package.rglob("*.pxd"):
        if not declarations.with_suffix(".py").exists():
            continue
        built = declarations.with_suffix(suffix)
        edited = max(declarations.with_suffix(kind).stat().st_mtime for kind in (".py", ".pxd"))
        if not built.exists() or built.stat().st_mtime < edited - 1:
            pytest.exit(f'{built.name} is stale or missing: run pip install ".[test]"', 1)


def pytest_collection_finish():
    """Many tests collect garbage, and would each time walk through all that was imported."""
    gc.collect()
    gc.freeze()
