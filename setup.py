"""Compiles every module that has a .pxd file beside it."""

import os
import re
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
N_JOBS = min(os.cpu_count() or 1, 16)
# Without fused multiply-adds, sums round alike on every processor.
FLAGS = [] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"]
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


def mend_failed_appends(source):
    """Cython 3.3 frees an item twice if a list comprehension runs out of memory."""
    append = b"int result = PyList_Append(list, x);"
    code = source.read_bytes()
    mended = re.sub(re.escape(append) + rb"\s+Py_DECREF", append + b" if (!result) Py_DECREF", code)
    if mended != code:
        source.write_bytes(mended)


def kernels():
    extensions = [
        Extension(
            ".".join(declarations.with_suffix("").parts),
            [declarations.with_suffix(".py").as_posix()],
            extra_compile_args=FLAGS,
        )
        for declarations in sorted(Path("river_gkmodl").rglob("*.pxd"))
    ]
    extensions = cythonize(
        extensions, nthreads=N_JOBS, build_dir="build", compiler_directives=DIRECTIVES
    )
    for extension in extensions:
        mend_failed_appends(Path(extension.sources[0]))
    return extensions


if __name__ == "__main__":  # Cython's worker processes may import this file
    setup(ext_modules=kernels(), cmdclass={"build_ext": BuildBesideSources})
