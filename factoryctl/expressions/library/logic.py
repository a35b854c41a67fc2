"""Conditions and comparisons."""

from factoryctl.expressions.context import Context
from factoryctl.expressions.dotnet.text import compare
from factoryctl.expressions.library.registry import Compiled, function
from factoryctl.expressions.syntax import ExpressionError
from factoryctl.expressions.values import identity, type_name
from factoryctl.model.tree import Json


@function("if")
def if_(context: Context, condition: bool, then: Compiled, otherwise: Compiled) -> Json:
    return (then if condition else otherwise)(context)


@function("and")
def and_(context: Context, first: bool, *others: Compiled) -> bool:
    return first and all(_boolean("and", other(context)) for other in others)


@function("or")
def or_(context: Context, first: bool, *others: Compiled) -> bool:
    return first or any(_boolean("or", other(context)) for other in others)


def _boolean(name: str, value: Json) -> bool:
    if type(value) is not bool:
        raise ExpressionError(f"{name}() needs booleans, but is given {type_name(value)}.")
    return value


@function("not")
def not_(value: bool) -> bool:
    return not value


@function("coalesce")
def coalesce(context: Context, value: Json, *others: Compiled) -> Json:
    for other in others:
        if value is not None:
            break
        value = other(context)
    return value


@function("equals")
def equals(left: Json, right: Json) -> bool:
    if type(left) is not type(right):
        return {type(left), type(right)} == {int, float} and float(left) == float(right)
    return left is right or identity(left) == identity(right)


@function("greater")
def greater(left: int | float | str, right: int | float | str) -> bool:
    return _order(left, right) > 0


@function("greaterOrEquals")
def greater_or_equals(left: int | float | str, right: int | float | str) -> bool:
    return _order(left, right) >= 0


@function("less")
def less(left: int | float | str, right: int | float | str) -> bool:
    return _order(left, right) < 0


@function("lessOrEquals")
def less_or_equals(left: int | float | str, right: int | float | str) -> bool:
    return _order(left, right) <= 0


def _order(left: Json, right: Json) -> int:
    if type(left) is type(right) is str:
        return compare(left, right)
    if str in (type(left), type(right)):
        raise ExpressionError("Text cannot be compared with a number.", advice="Convert it with int().")
    if type(left) is not type(right):
        left, right = float(left), float(right)
    return int(left > right) - int(left < right)
