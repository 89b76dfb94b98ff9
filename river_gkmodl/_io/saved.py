"""The base of the public objects: how they pickle, clone and keep their parameters."""

from __future__ import annotations

import contextlib
import copy
import functools
import inspect
from collections.abc import Iterator
from typing import Any, ClassVar, Self

from river_gkmodl._io.archive import Archive
from river_gkmodl._io.old_formats.migrations import FORMAT_VERSION, upgrade
from river_gkmodl._io.state import State, require
from river_gkmodl._util.warning import warn_caller


class Saved:
    """Pickles as the arguments it was built with plus plain data, and checks both on loading.

    `_adjustable` names the parameters that may be assigned later. Assigning another one warns.
    `_changeable` names the others that a clone may change while it keeps what was learned.
    """

    _adjustable: ClassVar[tuple[str, ...]] = ()
    _changeable: ClassVar[tuple[str, ...]] = ()
    _built_with: dict[str, Any]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if _is_own(cls) and "__init__" in vars(cls):
            own: Any = cls
            own.__init__ = _remembering(own)
            for name in set(parameter_names(own)) - set(cls._adjustable):
                setattr(cls, name, _FixedParameter(name))

    @classmethod
    def _blank(cls, parameters: dict[str, Any]) -> Any:
        """A new object of the package's own class, to load a state into."""
        return own_class_of(cls)(**parameters)

    def _transfer(self, archive: Archive) -> None:
        """Name each field of what was learned, for the archive to write or read."""
        raise NotImplementedError

    def _learned(self, is_lean: bool = False) -> State:
        archive = Archive(is_lean=is_lean)
        self._transfer(archive)
        return archive.finish()

    def _restore(self, learned: State) -> None:
        archive = Archive(learned)
        self._transfer(archive)
        archive.finish()

    def _can_change(self, name: str, value: Any) -> bool:
        """Whether what was learned still holds if a parameter takes this value."""
        return name in self._adjustable or name in self._changeable

    def _adopt(self, loaded: Any) -> None:
        vars(self).update(vars(loaded))

    def _parameters(self) -> dict[str, Any]:
        """The arguments in force of the package's own class, whatever a subclass adds to them."""
        return self._built_with | {name: getattr(self, name) for name in self._adjustable}

    def _attributes(self) -> dict[str, Any]:
        """What a subclass or a user has set on the object."""
        parameters = self._parameters()
        known = vars(own_class_of(type(self))(**parameters))
        return {
            name: value
            for name, value in vars(self).items()
            if name not in known or (name in parameters and not _is_same(value, parameters[name]))
        }

    def clone(self, new_params: Any = None, include_attributes: bool = False) -> Self:
        """A new object with these parameters. `include_attributes` keeps what was learned too.

        It then refuses to change a parameter on which that depends.
        """
        if include_attributes and not new_params:
            return copy.deepcopy(self)
        clone = super().clone(new_params)  # type: ignore[misc]
        if include_attributes:
            clone._take_learned(self)
            kept = {name: v for name, v in self._attributes().items() if name not in new_params}
            vars(clone).update(copy.deepcopy(kept))
        return clone

    def _take_learned(self, other: Saved) -> None:
        learned, old = other._learned(), other._parameters()
        blank = own_class_of(type(other))(**old)._learned()
        if learned | {"rng": None} == blank | {"rng": None}:
            return
        for name, value in self._parameters().items():
            if value != old[name] and not other._can_change(name, value):
                raise ValueError(
                    f"cannot change {name} from {old[name]!r} to {value!r} and keep what was "
                    "learned, which depends on it. Clone without include_attributes to start afresh"
                )
        self._restore(copy.deepcopy(learned))

    def __getstate__(self) -> State:
        return {
            "version": FORMAT_VERSION,
            "parameters": self._parameters(),
            "learned": self._learned(),
            "attributes": self._attributes(),
        }

    def __setstate__(self, state: State) -> None:
        with loading(type(self).__name__, state):
            self._adopt(rebuilt(type(self), state))
            vars(self).update(state["attributes"])


@contextlib.contextmanager
def loading(name: str, state: State) -> Iterator[None]:
    """Check a state's version, and give whatever is wrong with the rest one clear error."""
    version = state.get("version") if isinstance(state, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(
            f"this {name} was saved in format version {version} by a newer river_gkmodl, "
            f"and this one reads up to version {FORMAT_VERSION}: upgrade river_gkmodl"
        )
    try:
        require(type(version) is int and version >= 1, "no known format version")
        yield
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        StopIteration,
        TypeError,
        ValueError,
    ) as error:
        raise ValueError(f"the saved state of this {name} is inconsistent: {error}") from error


def rebuilt(cls: Any, state: State) -> Any:
    state = upgrade(own_class_of(cls).__name__, state)
    loaded = cls._blank(state["parameters"])  # a newer parameter takes its default
    loaded._restore(state["learned"])
    return loaded


class _FixedParameter:
    """It has no `__get__`, so reading the parameter is a plain attribute lookup."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __set__(self, owner: Saved, value: Any) -> None:
        attributes, name = vars(owner), self.name
        if "_built_with" in attributes and not _is_same(value, owner._built_with[name]):
            warn_caller(
                f"assigning {name} has no effect on a {type(owner).__name__} that is already "
                f"built: use clone({{{name!r}: ...}}) for a new one",
                UserWarning,
            )
        attributes[name] = value


def _remembering(cls: Any) -> Any:
    build, names = cls.__init__, parameter_names(cls)

    @functools.wraps(build)
    def __init__(self: Saved, *args: Any, **kwargs: Any) -> None:
        vars(self).pop("_built_with", None)
        build(self, *args, **kwargs)
        values = [getattr(self, name) for name in names]
        self._built_with = {
            name: value.copy() if type(value) in (list, dict) else value
            for name, value in zip(names, values, strict=True)
        }

    return __init__


def _is_same(first: Any, second: Any) -> bool:
    return first is second or (type(first) is type(second) and (first == second) is True)


def _is_own(cls: type) -> bool:
    return cls.__module__.partition(".")[0] == "river_gkmodl"


def own_class_of(cls: type) -> Any:
    return next(filter(_is_own, cls.__mro__))


@functools.cache
def parameter_names(cls: Any) -> tuple[str, ...]:
    return tuple(inspect.signature(cls.__init__).parameters)[1:]
