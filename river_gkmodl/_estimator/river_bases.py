"""The private hooks by which river asks what an estimator is."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from river import base
from river.tree.split_criterion import HellingerDistanceCriterion
from river.tree.splitter import Splitter

from river_gkmodl._io.saved import parameter_names


class Classifier(base.Classifier):
    @property
    def _multiclass(self) -> bool:
        return True


class SupervisedTransformer(base.Transformer):
    @property
    def _supervised(self) -> bool:
        return True


class QuickCloningSplitter(Splitter):
    def _get_params(self) -> dict[str, Any]:
        """Each leaf clones a splitter per feature, and river inspects the signature every time."""
        if type(self).__module__ != "river_gkmodl":
            return super()._get_params()
        return {name: getattr(self, name) for name in parameter_names(type(self))}


def needs_two_branches(criterion: Any) -> bool:
    return isinstance(criterion, HellingerDistanceCriterion)


class FrozenStep(base.Estimator):
    """What river asks of the last step of a pipeline, for an object that holds a `_model`."""

    _model: Any

    @property
    def _last_step(self) -> Any:
        return self._model

    @property
    def _multiclass(self) -> bool:
        return self._model._multiclass

    def _get_params(self) -> dict[str, Any]:
        return {}

    def __str__(self) -> str:
        return repr(self)


class TimedWrapper(base.Wrapper[Any]):
    """A wrapper of a `model`, whose rows need a time."""

    model: Any

    @property
    def _wrapped_model(self) -> Any:
        return self.model

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {"time": "time", "delay": 0}

    def _unit_test_skips(self) -> set[str]:
        """The checks that feed it river's own data sets, which have no such time."""
        from river import checks  # which is slow to import

        model: Any = self
        fed = [check for check in checks.yield_checks(model) if hasattr(check, "keywords")]
        return {"check_learn_one_constant", *(check.__name__ for check in fed)}
