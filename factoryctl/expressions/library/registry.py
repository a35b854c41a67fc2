"""Register Python functions as expression functions. Their annotations give the accepted types."""

import inspect
import sys
from collections.abc import Callable
from functools import cached_property
from types import UnionType
from typing import NamedTuple, TypeAlias, TypeVar, get_args, get_origin

from factoryctl.expressions.context import Context
from factoryctl.expressions.syntax import ExpressionError
from factoryctl.expressions.values import TYPE_NAMES, type_name
from factoryctl.model.tree import Json

Compiled: TypeAlias = Callable[[Context], Json]  # a parameter of this type gets its argument unevaluated
_Implementation = TypeVar("_Implementation", bound=Callable[..., Json])
_MANY = sys.maxsize


class Parameter(NamedTuple):
    name: str
    types: tuple[type, ...]  # none if any will do
    is_lazy: bool


class Function:
    def __init__(self, name: str, run: Callable[..., Json]) -> None:
        self.name, self.run = name, run

    @cached_property
    def takes_context(self) -> bool:
        return "context" in self.run.__annotations__

    @cached_property
    def _signature(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.run).parameters.values())[self.takes_context :]

    @cached_property
    def counts(self) -> tuple[int, int]:
        """The least and the most arguments."""
        fixed = [each for each in self._signature if each.kind is not each.VAR_POSITIONAL]
        least = sum(each.default is each.empty for each in fixed)
        return least, len(fixed) if fixed == self._signature else _MANY

    @cached_property
    def _parameters(self) -> list[Parameter]:
        return [
            Parameter(one.name, _types(one.annotation), one.annotation == Compiled) for one in self._signature
        ]

    def parameter(self, index: int) -> Parameter:
        return self._parameters[min(index, len(self._parameters) - 1)]

    def wrong_type(self, index: int, value: Json, position: int | None = None) -> ExpressionError:
        types = self.parameter(index).types
        names = ["a number" if each is float else TYPE_NAMES[each] for each in types]
        wanted = " or ".join(name for name in names if name != TYPE_NAMES[int] or float not in types)
        message = f"{self.name}() needs {wanted} as argument {index + 1}, but is given {type_name(value)}."
        return ExpressionError(message, position, _advice(types, value))


REGISTERED: dict[str, Function] = {}


def function(*names: str) -> Callable[[_Implementation], _Implementation]:
    def register(run: _Implementation) -> _Implementation:
        REGISTERED.update({name.lower(): Function(name, run) for name in names})
        return run

    return register


def wrong_count(name: str, counts: tuple[int, int], given: int) -> str:
    """Why a call has the wrong number of arguments, or nothing if it has not."""
    least, most = counts
    if least <= given <= most:
        return ""
    if least == most:
        wanted = "1 argument" if least == 1 else f"{least or 'no'} arguments"
    else:
        wanted = f"{least} or more arguments" if most == _MANY else f"{least} to {most} arguments"
    return f"{name}() takes {wanted}, but is given {given}."


def _types(annotation: Json) -> tuple[type, ...]:
    """Return the types that an annotation accepts.

    None marks an optional argument, and does not admit null.
    """
    choices = get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
    types = (get_origin(each) or each for each in choices)
    return tuple(each for each in types if each in TYPE_NAMES and each is not type(None))


def _advice(types: tuple[type, ...], value: Json) -> str:
    if value is None:
        return "Give it a default with coalesce()."
    converter = {str: "string", int: "int", bool: "bool", list: "json"}.get(types[0])
    return f"Convert it with {converter}()." if converter and (types[0] is str or type(value) is str) else ""
