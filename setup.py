"""Compiles every module that has a .pxd file beside it."""

import gc
import hashlib
import os
import re
import sys
from pathlib import Path

import Cython
from Cython.Build import cythonize
from Cython.Build.Dependencies import create_dependency_tree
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
    "emit_code_comments": False,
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
    FLAGS += ['-DCYTHON_SMALL_CODE=__attribute__((optimize("O0")))']
if os.environ.get("GKMODL_SANITIZE"):
    FLAGS = ["-O1", "-g1", "-fsanitize=address", "-DCYTHON_SMALL_CODE="]
# Other options, or another Cython, start afresh.
RECIPE = f"{Cython.__version__} {DIRECTIVES} {FLAGS}".encode()
C_FOLDER = Path("build", hashlib.sha256(RECIPE).hexdigest()[:8])

FUNCTION = re.compile(r"^static ([\w *]+?\b(\w+)\([^;{}]*\{$.*?^\})", re.M | re.S)
NEVER_HOT = re.compile(r"transfer|__init__|etprop_|_tp_(traverse|clear)|__Pyx_(AddTrace|Import)")
WRITTEN_AS_DEF = re.compile(r"__pyx_(pf|pw|gb)_")
CALLED_BY_ROW = re.compile(r"(_one|update|pull|exclusively|branch_of|descend|log_proba)$")
COUNTED_LOOP = re.compile(r"for \(__pyx_t_\d+ = |PyEval_SaveThread|Py_UNBLOCK_THREADS")

# These are also compiled for AVX2, and the loader picks the copy that the processor can run.
VECTORISED = re.compile(
    r"(routing_sweep|Subsample_select|Subsample_measure|splits_scan|HistogramGrower_divide"
    r"|shapley_visit|update_scores|(Loss|Objective)_differentiate(_many)?)$"
)
CLONES = """#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
__attribute__((target_clones("avx2", "default")))
#endif
"""


def mark(function):
    """Most of the C only calls Python, where optimising takes long and gains nothing."""
    text, name = function.groups()
    if VECTORISED.search(name):
        return f"{CLONES}static {text}"
    is_glue = WRITTEN_AS_DEF.match(name) and not (
        CALLED_BY_ROW.search(name) or COUNTED_LOOP.search(text)
    )
    is_cold = (is_glue or NEVER_HOT.search(name)) and not text.startswith("CYTHON_")
    return f"static CYTHON_SMALL_CODE {text}" if is_cold else function[0]


class BuildBesideSources(build_ext):
    """Python started in a checkout imports the checkout, so it needs the built modules too."""

    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or N_JOBS

    def run(self):
        super().run()
        if not self.inplace:
            self.copy_extensions_to_source()


def is_current(c_file, source):
    """Cython would also ask this of its own files, which pip installs anew for each build."""
    inputs = map(Path, create_dependency_tree().all_dependencies(str(source)) if source else ())
    own = [path for path in inputs if path.resolve().is_relative_to(Path("river_gkmodl").resolve())]
    return c_file.exists() and all(path.stat().st_mtime <= c_file.stat().st_mtime for path in own)


def kernels():
    paths = [path.with_suffix(".py") for path in Path("river_gkmodl").rglob("*.pxd")]
    # The largest come first, so that no compiler is left working alone at the end.
    paths = sorted(filter(Path.exists, paths), key=lambda path: (-path.stat().st_size, path))
    sources = {".".join(path.with_suffix("").parts): path for path in paths}
    sources[SHARED_HELPERS] = None
    c_files = {name: C_FOLDER / f"{name}.c" for name in sources}
    stale = [
        Extension(name, [source.as_posix()] if source else [])
        for name, source in sources.items()
        if not is_current(c_files[name], source)
    ]
    for extension in stale and cythonize(
        stale,
        force=True,
        nthreads=N_JOBS,
        build_dir=str(C_FOLDER),
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=SHARED_HELPERS,
        shared_utility_features_disabled=["MemoryView"],
    ):
        code = Path(extension.sources[0]).read_text(encoding="utf-8")
        code = FUNCTION.sub(mark, code) if sys.platform == "linux" else code
        c_files[extension.name].write_text(code, encoding="utf-8")
    return [
        Extension(name, [c_file.as_posix()], extra_compile_args=FLAGS)
        for name, c_file in c_files.items()
    ]


gc.disable()  # Cython spends a sixth of its time there
if __name__ == "__main__":  # Cython's worker processes may import this file
    setup(ext_modules=kernels(), cmdclass={"build_ext": BuildBesideSources})
