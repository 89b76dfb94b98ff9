"""The private names of river that the package relies on. A failure says which one has moved."""

import pathlib
import pkgutil
import re

import pytest
from river import bandit, base, tree

PACKAGE = pathlib.Path(__file__).parents[2] / "river_gkmodl"
IMPORTED = [
    "river.tree.nodes.branch:DTBranch",
    "river.tree.nodes.efdtc_nodes:BaseEFDTBranch",
    "river.tree.nodes.hatc_nodes:AdaBranchClassifier",
    "river.tree.nodes.htc_nodes:LeafMajorityClass.new_nominal_splitter",
    "river.tree.nodes.htc_nodes:LeafMajorityClass.update_splitters",
    "river.tree.nodes.htc_nodes:LeafMajorityClass.best_split_suggestions",
    "river.tree.nodes.htc_nodes:LeafNaiveBayes",
    "river.tree.nodes.htc_nodes:LeafNaiveBayesAdaptive",
    "river.tree.nodes.leaf:HTLeaf.deactivate",
    "river.tree.split_criterion:HellingerDistanceCriterion",
    "river.tree.utils:BranchFactory.assemble",
]
HOEFFDING_NAMES = """_root _new_leaf _VALID_SPLIT_CRITERIA _n_active_leaves _n_inactive_leaves
    _inactive_leaf_size_estimate _active_leaf_size_estimate _size_estimate_overhead_fraction
    _growth_allowed _estimate_model_size _train_weight_seen_by_model"""
ATTRIBUTES = {
    **dict.fromkeys(HOEFFDING_NAMES.split(), tree.HoeffdingTreeClassifier(max_size=99)),
    **dict.fromkeys(["_rewards", "_counts", "_n", "_pull"], bandit.LinUCBDisjoint()),
    **dict.fromkeys(["_multiclass", "_get_params", "_supervised"], base.Classifier),
}


@pytest.mark.parametrize("name", IMPORTED)
def test_river_still_has_the_class_or_method(name):
    assert callable(pkgutil.resolve_name(name))


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_river_still_has_the_attribute(name):
    assert hasattr(ATTRIBUTES[name], name)


def test_only_the_files_named_for_river_and_its_nodes_use_them():
    modules = {name.split(":")[0] for name in IMPORTED}
    pattern = re.compile(rf"(\.|def )({'|'.join(ATTRIBUTES)})\b|{'|'.join(modules)}")
    users = {p for p in PACKAGE.rglob("*.py") if pattern.search(p.read_text(encoding="utf-8"))}
    assert {path.stem for path in users} == {
        *("river_bases", "river_policy", "river_tree"),
        *("branches", "leaves", "suggestions"),
    }
