"""Compiles every module that has a .pxd file beside it."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

DIRECTIVES = {
    "language_level": 3,
    "infer_types": True,
    "cdivision": True,
    "boundscheck": bool(os.environ.get("GKMODL_SANITIZE")),
    "wraparound": False,
    "binding": False,
    "auto_pickle": False,
}
# Cython's own helpers are compiled once, into this module.
SHARED_HELPERS = "river_gkmodl._util.cython_helpers"
N_CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
N_JOBS = min(N_CORES, 16)
# Without fused multiply-adds, sums round alike on every processor.
FLAGS = [] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"]
FLAGS += ["-fno-trapping-math"] if FLAGS else []  # or no loop with a condition is vectorised
if sys.platform == "linux":
    FLAGS += ["-fno-plt", "-fno-wrapv"]  # 3% faster, and no kernel lets a signed integer overflow
if os.environ.get("GKMODL_SANITIZE"):
    FLAGS = ["-O1", "-g1", "-fsanitize=address"]


class BuildBesideSources(build_ext):
    """Python started in a checkout imports the checkout, so it needs the built modules too."""

    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or N_JOBS

    def run(self):
        super().run()
        if not self.inplace:
            self.copy_extensions_to_source()


def kernels():
    sources = [path.with_suffix(".py") for path in Path("river_gkmodl").rglob("*.pxd")]
    # The largest come first, so that no compiler is left working alone at the end.
    sources = sorted(filter(Path.exists, sources), key=lambda path: (-path.stat().st_size, path))
    extensions = [
        Extension(".".join(path.with_suffix("").parts), [path.as_posix()], extra_compile_args=FLAGS)
        for path in sources
    ]
    helpers = Extension(SHARED_HELPERS, [], extra_compile_args=FLAGS)
    return cythonize(
        [helpers, *extensions],
        nthreads=N_JOBS,
        build_dir="build",
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=SHARED_HELPERS,
        shared_utility_features_disabled=["MemoryView"],
    )


if __name__ == "__main__":  # Cython's worker processes may import this file
    setup(ext_modules=kernels(), cmdclass={"build_ext": BuildBesideSources})
