"""The private modules that pickles of format 1 name, and where their classes are now."""

from __future__ import annotations

# When a module that format 1 names is moved or removed, add it here.
FORMER_PATHS = {
    "river_gkmodl._splitting.branches": "river_gkmodl.pickled",
    "river_gkmodl._splitting.leaves": "river_gkmodl.pickled",
    "river_gkmodl._summaries.gk_summary": "river_gkmodl",
    **{
        f"river_gkmodl._learners{module}": "river_gkmodl"
        for module in (
            "",
            ".discretizer",
            ".naive_bayes",
            ".pet",
            ".policy",
            ".sketched_tree",
            ".splitters",
            ".tree",
        )
    },
}
