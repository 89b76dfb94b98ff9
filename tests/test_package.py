"""The examples run, and the code keeps its shape."""

import ast
import collections
import contextlib
import doctest
import graphlib
import inspect
import io
import operator
import pathlib
import re
import subprocess
import sys

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from streams import mixed

import river_gkmodl as gk
from river_gkmodl import compat, distributed, export, plot

ROOT = pathlib.Path(__file__).parents[1]
PUBLIC = [
    getattr(module, name)
    for module in (gk, gk.modl, gk.patterns, compat, distributed, export, plot)
    for name in module.__all__
    if not inspect.ismodule(getattr(module, name))
]
LAYERS = [
    ["_util"],
    ["_io"],
    ["_data"],
    ["_modl.summaries"],
    ["_modl.partitions"],
    ["_model.losses", "modl"],
    ["_model.scoring"],
    ["_model.linear", "_model.window"],
    ["_model.additive"],
    ["_model.memory"],
    ["_estimator"],
    ["naive_bayes", "tree", "drift", "hoeffding", "sketch"],
    ["preprocessing", "bandit", "boosting"],
    ["entities"],
    ["backtesting"],
    ["patterns", "compat", "distributed", "export", "plot"],
    ["pickled"],
]


def run_script(code, names):
    with contextlib.redirect_stdout(io.StringIO()):  # its output is not on the page
        exec(code, names)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def run_examples(text, name):
    if "import onnxruntime" in text:
        pytest.importorskip("onnxruntime")
    examples = doctest.DocTestParser().get_doctest(
        text, {"run_script": run_script}, name, None, None
    )
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    plt.close("all")
    assert result.failed == 0
    return result.attempted


@pytest.mark.parametrize("thing", PUBLIC, ids=lambda thing: thing.__name__)
def test_everything_public_has_a_working_example(thing):
    assert run_examples(thing.__doc__, thing.__name__) > 0


@pytest.mark.parametrize(
    "page",
    [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")],
    ids=lambda p: p.relative_to(ROOT).as_posix(),
)
def test_the_manuals_examples_and_links_work(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    orders = pd.DataFrame(x | {"returned": y} for x, y in mixed(300))
    orders["placed"] = pd.date_range("2026-01-05", periods=300, freq="3h")
    orders.to_csv("orders.csv", index=False)
    text, session = page.read_text(encoding="utf-8"), []
    for kind, code in re.findall(r"^```(python|pycon)\n(.*?)^```", text, re.M | re.S):
        transcript = code.replace("\n\n", "\n")  # to doctest, an empty line ends the output
        session.append(transcript if kind == "pycon" else f">>> run_script({code!r}, globals())\n")
    run_examples("\n".join(session), page.name)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_reference_lists_everything_public():
    listed = re.findall(r"^::: river_gkmodl\.(.*)", (ROOT / "docs/reference.md").read_text(), re.M)
    assert {operator.attrgetter(name)(gk) for name in listed} == set(PUBLIC)


def demonstration(folder, *arguments):
    """Each model's first figure."""
    command = [sys.executable, "-m", "river_gkmodl", "--rows", "400", *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    figures = dict(re.findall(r"^([^\d\n]+?)  +([\d.]+) ", result.stdout, re.M))
    assert f"[{len(figures)}/{len(figures)}]" in result.stderr
    return {name: float(figure) for name, figure in figures.items()}


def test_the_demonstration_prints_progress_and_accuracies(tmp_path):
    accuracies = demonstration(tmp_path)
    assert accuracies["GKModlNaiveBayes"] > accuracies["river HoeffdingTreeClassifier"]


def test_the_demonstration_takes_a_numeric_target(tmp_path):
    errors = demonstration(tmp_path, "--dataset", "TrumpApproval")
    assert errors["GKModlTreeRegressor"] < errors["river HoeffdingTreeRegressor"]


def test_the_extras_are_not_needed_to_import():
    script = "import sys, river_gkmodl; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "river_gkmodl" in modules and not {
        "matplotlib",
        "dask",
        "graphviz",
        "sqlglot",
        "onnx",
    } & set(modules)


def sources_by_module():
    """The text of each module, with that of its declarations."""
    sources = collections.defaultdict(str)
    for path in (ROOT / "river_gkmodl").rglob("*.p[yx]*"):
        if path.suffix in (".py", ".pxd") and path.stem != "__main__":
            name = ".".join(path.relative_to(ROOT / "river_gkmodl").with_suffix("").parts)
            sources[name] += path.read_text(encoding="utf-8")
    return sources


def imports_in(text):
    return set(re.findall(r"^ *from \S*river_gkmodl\.([\w.]+)", text, re.M))


def layer_of(module):
    [found] = [
        (height, name)
        for height, names in enumerate(LAYERS)
        for name in names
        if f"{module}.".startswith(f"{name}.")
    ]
    return found


def test_imports_point_down_the_layers():
    for module, text in sources_by_module().items():
        for imported in imports_in(text) if module != "__init__" else ():
            theirs, own = layer_of(imported), layer_of(module)
            assert theirs == own or theirs[0] < own[0], (module, imported)


def test_no_modules_import_each_other_in_a_circle():
    imports = {module: imports_in(text) - {module} for module, text in sources_by_module().items()}
    order = list(graphlib.TopologicalSorter(imports).static_order())  # it raises on a circle
    assert order.index("_util.buffers") < order.index("tree.core")


def test_no_argument_hides_a_class_of_the_package_behind_any():
    """That would let a module use a higher layer without the import that gives it away."""
    sources = sources_by_module()
    hidden = {"core", "model", "tree", "node", "grower", "window", "schema", "features", "state"}
    hidden |= {"summary", "partition", "partitioner", "target", "settings", "joints"}
    for module in sources.keys() - {
        "plot",
        "compat",
        "backtesting.player",
        "backtesting.replay",
        *(f"entities.{name}" for name in ("classifier", "regressor", "wrapper")),
        "distributed",
        "_estimator.predictor",
    }:
        for arguments in re.findall(r"def \w+\(([^)]*)\)", sources[module]):
            assert not hidden & set(re.findall(r"(\w+): Any\b", arguments)), (module, arguments)


def test_kernels_have_no_list_comprehensions():
    """Cython 3.3 frees an item twice if such a list cannot grow."""
    for declarations in (ROOT / "river_gkmodl").rglob("*.pxd"):
        if (source := declarations.with_suffix(".py")).exists():
            nodes = ast.walk(ast.parse(source.read_text(encoding="utf-8")))
            assert not any(isinstance(node, ast.ListComp) for node in nodes), source
