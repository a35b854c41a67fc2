"""Evaluate one template's expressions. A parameter stays a variable where it can."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from factoryctl.convert.arm import functions
from factoryctl.convert.arm.deployment import ABOUT_THE_TARGET, Deployment, is_deferred
from factoryctl.convert.arm.functions import member, text_of
from factoryctl.convert.arm.secure_types import SecureValues
from factoryctl.convert.arm.syntax import DOT, Unevaluable, is_expression, parse
from factoryctl.convert.arm.variables import Variables
from factoryctl.convert.placeholders import SecretNames
from factoryctl.expressions.syntax import Call, Literal, Node
from factoryctl.model.diagnostics import Failure, did_you_mean
from factoryctl.model.tree import Body, Json, JsonPath, canonical, dig, mappings_in, path_text
from factoryctl.project.files import SourceFile

_EXPANDED_CHARACTERS = 20_000_000
_BAD_ARGUMENTS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)
_LONGEST_LOOP = 800  # as in ARM
_MOST_STEPS = 100_000
_LOOKUPS = ("parameters", "variables", "lambdavariables")


@dataclass
class Work:
    """What all the templates of one import share."""

    names: SecretNames
    given: dict[str, str]  # on the command line, by name in lower case
    variables: Variables = field(default_factory=Variables)
    characters: int = 0
    steps: int = 0

    def __post_init__(self) -> None:
        self.deployment = Deployment(self.variables, self.names, self.given)
        self.secure = SecureValues(self.variables, self.names)

    def count_step(self) -> None:
        """Count one loop iteration or one call of a user-defined function, and enforce the limit."""
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise Unevaluable(f"The template's loops and functions run more than {_MOST_STEPS:,} times.")

    def count_size(self, value: Json) -> None:
        """Add a value's size to the total that expressions have expanded to, and enforce the limits."""
        size = len(canonical(self.variables.filled(value)))
        functions.check_length(size)
        self.characters += size + 10
        if self.characters > _EXPANDED_CHARACTERS:
            raise Unevaluable(
                f"The template's expressions expand to more than {_EXPANDED_CHARACTERS:,} characters."
            )


class ArmScope:
    """Evaluates one template's expressions. `parameter` gives a parameter's value by its declared name.

    `output` gives the value of a nested deployment's output, in a list that is empty if it cannot be found.
    """

    def __init__(
        self,
        file: SourceFile,
        document: Body,
        path: JsonPath,
        work: Work,
        parameter: Callable[["ArmScope", str], Json],
        output: Callable[["ArmScope", str, str], list[Json]],
    ) -> None:
        self.file, self.document, self.path, self.work = file, document, path, work
        self._parameter, self._output = parameter, output
        # The `subscriptionId` and `resourceGroup` that enclosing deployments set. Evaluated only if needed.
        self.redirection: Callable[[], Body] = dict
        # Values bound by the enclosing loops, lambdas and functions, by accessor function and name.
        self._bound: dict[tuple[str, str], Json] = {}
        self._known: dict[tuple[str, str], Json] = {}
        self._under_way: list[tuple[str, str]] = []
        self._names = {
            section: {name.lower(): name for name in self.mapping((*path, section))}
            for section in ("parameters", "variables")
        }
        self._variable_loops = {
            str(loop.get("name")).lower(): (*path, "variables", "copy", index)
            for index, loop in _loops(self.mapping((*path, "variables")))
        }

    def failure(self, path: JsonPath, message: str, remedy: str = "") -> Failure:
        found = self.file.failure(message, remedy, path).diagnostics[0]
        return Failure.of([replace(found, path=_where(self.document, path))])

    def raw(self, path: JsonPath) -> Json:
        return dig(self.document, *path)

    def mapping(self, path: JsonPath) -> Body:
        value = self.raw(path)
        if not isinstance(value, dict | None):
            raise self.failure(path, "This must be an object.")
        return value or {}

    def value(self, path: JsonPath) -> Json:
        return self._evaluated(self.raw(path), path)

    def needed(self, value: Json, path: JsonPath, by: str) -> Json:
        try:
            return self.work.variables.needed(value, by)
        except Unevaluable as error:
            raise self.failure(path, *error.args) from None

    def repeat(self, loop: JsonPath, action: Callable[[], Json], is_resource: bool = False) -> list[Json]:
        """Call `action` for each iteration of a `copy` loop. An unnamed copyIndex() means a resource loop."""
        names = [str(self.mapping(loop).get("name")).lower(), *([""] if is_resource else [])]
        where = (*loop, "count")
        count = self.needed(self.value(where), where, "A `copy` loop")
        if type(count) is not int or not 0 <= count <= _LONGEST_LOOP:
            raise self.failure(loop, f"A `copy` loop needs a `count` from 0 to {_LONGEST_LOOP}.")
        try:
            return [
                self._with({("copyindex", name): turn for name in names}, action) for turn in range(count)
            ]
        except Unevaluable as error:
            raise self.failure(loop, *error.args) from None

    def _with(self, names: dict[tuple[str, str], Json], action: Callable[[], Json]) -> Json:
        self.work.count_step()
        outer, self._bound = self._bound, self._bound | names
        try:
            return action()
        finally:
            self._bound = outer

    def _copied(self, loop: JsonPath) -> list[Json]:
        return self.repeat(loop, partial(self.value, (*loop, "input")))

    def _evaluated(self, node: Json, path: JsonPath) -> Json:
        if type(node) is dict:
            loops = _loops(node) if "copy" in node else []
            return {
                self._key(key, path) if key[:1] == "[" else key: self._evaluated(item, (*path, key))
                for key, item in node.items()
                if not (loops and key == "copy")
            } | {
                self._key(str(loop.get("name")), path): self._copied((*path, "copy", index))
                for index, loop in loops
            }
        if type(node) is list:
            return [self._evaluated(item, (*path, index)) for index, item in enumerate(node)]
        if type(node) is not str or node[:1] != "[":
            return node
        if not is_expression(node):
            return node[1:] if node.startswith("[[") else node
        try:
            return self._expression(parse(node))
        except Unevaluable as error:
            raise self.failure(path, *error.args) from None

    def _key(self, key: str, path: JsonPath) -> str:
        return text_of(self.needed(self._evaluated(key, (*path, key)), (*path, key), "A key"))

    def _expression(self, node: Node, is_only_read: bool = False) -> Json:
        """Evaluate a syntax node.

        With `is_only_read`, a parameter or a variable is not copied, so it does not count toward the size
        limit.
        """
        if isinstance(node, Literal):
            return node.value
        keys = [self._expression(key) for key, _ in node.selectors]
        try:
            value = self._call(node, keys)
        except _BAD_ARGUMENTS:
            message = f"{_function(node)} cannot be evaluated with these arguments."
            raise Unevaluable(message, _INSTEAD) from None
        if keys and node.name.lower() not in _LOOKUPS:
            self.work.count_size(value)
        for key in keys:
            value = self._access(value, key)
        if not (is_only_read and node.name.lower() in _LOOKUPS):
            self.work.count_size(value)
        return value

    def _access(self, container: Json, key: Json) -> Json:
        variables = self.work.variables
        key = variables.needed(key, "Picking out a part")
        if isinstance(container, str):
            if secret := self.work.secure.member(container, key):
                return secret
            container = variables.needed(container, "Picking out a part")
        try:
            return member(container, key)
        except (TypeError, LookupError):
            raise Unevaluable("This ARM expression picks out a part that its value does not have.") from None

    def _call(self, call: Call, keys: list[Json]) -> Json:
        """Evaluate a call. `keys` select a part of the result, and those used here are removed from it."""
        name, by, variables = call.name.lower(), _function(call), self.work.variables
        if name == "if":
            condition, then, otherwise = call.arguments
            holds = functions.truth(variables.needed(self._expression(condition), by))
            return self._expression(then if holds else otherwise)
        if name == "coalesce":
            given = map(self._expression, call.arguments)
            values = (variables.needed(each, by) if variables.type_of(each) else each for each in given)
            return next((value for value in values if value is not None), None)
        if name in functions.MAPPING:
            return self._mapped(name, call.arguments, by)
        if not (any(name in table for table in _TABLES) or is_deferred(name) or DOT in name):
            raise Unevaluable(f"{by} cannot be evaluated outside a deployment.", _INSTEAD)
        arguments = [self._expression(each, name == "length") for each in call.arguments]
        if DOT in name:
            return self._own_function(call, arguments)
        if name == "reference" and keys[:1] == ["outputs"] and keys[2:3] == ["value"]:
            for value in self._output(self, str.__str__(arguments[0]), str.__str__(keys[1])):
                del keys[:3]
                return value
        if self.work.deployment.defers(name, arguments):
            selected, keys[:] = keys[:], []
            return self.work.deployment.result(call.name, arguments, selected)
        if name == "contains" and isinstance(arguments[0], dict):
            arguments[0] = dict.fromkeys(arguments[0])  # its values may be secrets
        if name == "base64tojson":
            name, arguments = (
                "json",
                [functions.COMPUTING["base64tostring"](*variables.needed(arguments, by))],
            )
        if name in functions.SELECTING:
            return functions.SELECTING[name](
                self._collection(arguments[0], by), *variables.needed(arguments[1:], by)
            )
        if name in functions.BUILDING:
            if name == "createobject":
                arguments[::2] = variables.needed(arguments[::2], by)
            return functions.BUILDING[name](*arguments)
        if name in functions.COMPUTING:
            return functions.COMPUTING[name](*variables.needed(arguments, by))
        if name in functions.JOINING:
            return self._joined(name, arguments, by)
        if name in _LOOKUPS:
            (key,) = variables.needed(arguments, by)
            is_bound = (name, key.lower()) in self._bound or name == "lambdavariables"
            return self._bound[name, key.lower()] if is_bound else self._named(name, key)
        if name == "copyindex":
            return self._index(*variables.needed(arguments, by))
        if name == "json":
            return self.file.parse_json(*map(str.__str__, variables.needed(arguments, by)))
        return self.work.deployment.about_the_target(name, arguments, self.redirection())

    def _mapped(self, name: str, nodes: list[Node], by: str) -> Json:
        """Evaluate a function that takes lambdas."""
        collection, *rest = nodes
        items = self._collection(self._expression(collection), by)
        initial = [self._expression(rest.pop(0))] if name == "reduce" else []
        first, *others = (partial(self._apply, each) for each in rest)

        def decided(*values: Json) -> Json:
            return self.work.variables.needed(first(*values), by)

        return functions.MAPPING[name](
            items, *initial, decided if name in functions.DECIDING else first, *others
        )

    def _collection(self, value: Json, by: str) -> Json:
        """Return the list or object that a variable stands for. One that is written out keeps its marks."""
        return self.work.variables.needed(value, by) if isinstance(value, str) else value

    def _index(self, loop: str | int = "", offset: int = 0) -> Json:
        name, offset = ("", loop) if isinstance(loop, int) else (loop.lower(), offset)
        if ("copyindex", name) not in self._bound:
            raise Unevaluable("copyIndex() stands outside the `copy` loop that it counts.")
        return self._bound["copyindex", name] + offset

    def _apply(self, function: Node, *values: Json) -> Json:
        """Call a `lambda('name', ..., body)`."""
        if not isinstance(function, Call) or function.name.lower() != "lambda":
            raise TypeError
        *names, body = function.arguments
        keys = [("lambdavariables", self._expression(name).lower()) for name in names]
        return self._with(dict(zip(keys, values, strict=False)), partial(self._expression, body))

    def _own_function(self, call: Call, arguments: list[Json]) -> Json:
        namespace, _, name = call.name.lower().partition(DOT)
        for index, group in mappings_in(self.raw((*self.path, "functions"))):
            members = (*self.path, "functions", index, "members")
            for key, function in self.mapping(members).items():
                if (str(group.get("namespace")).lower(), key.lower()) == (namespace, name):
                    keys = [("parameters", each["name"].lower()) for each in function.get("parameters", ())]
                    body = partial(self.value, (*members, key, "output", "value"))
                    return self._with(dict(zip(keys, arguments, strict=True)), body)
        raise Unevaluable(f"{_function(call)} is not among the template's `functions`.")

    def _joined(self, name: str, arguments: list[Json], by: str) -> Json:
        """Evaluate concat(), format() or string(), keeping variables as placeholders where possible.

        Only strings and integers stay variables: a project and ARM write other types differently inside text.
        """
        variables = self.work.variables
        for index, argument in enumerate(arguments):
            is_template = (name, index) == ("format", 0)
            is_collection = isinstance(argument, dict | list) and name != "concat"
            if is_template or is_collection or variables.type_of(argument) not in (None, "string", "int"):
                arguments[index] = variables.needed(argument, by)
        joined = functions.JOINING[name](*arguments)
        return text_of(variables.needed(joined, by)) if variables.type_of(joined) == "int" else joined

    def _named(self, section: str, written: str) -> Json:
        name = self._names[section].get(written.lower())
        loop = self._variable_loops.get(written.lower()) if section == "variables" else None
        name = written.lower() if loop else name
        if name is None:
            hint = did_you_mean(written, self._names[section].values())
            raise Unevaluable(f"The template's {section} do not include '{written}'.", hint)
        key = (section, name)
        if key not in self._known:
            if key in self._under_way:
                chain = " -> ".join(name for _, name in (*self._under_way, key))
                raise Unevaluable(f"These refer to each other without end: {chain}.")
            self._under_way.append(key)
            try:
                if section == "parameters":
                    self._known[key] = self._parameter(self, name)
                else:
                    self._known[key] = self._copied(loop) if loop else self.value((*self.path, *key))
            finally:
                self._under_way.pop()
        return self._known[key]


_TABLES = (
    functions.JOINING,
    functions.BUILDING,
    functions.COMPUTING,
    functions.SELECTING,
    (*_LOOKUPS, *ABOUT_THE_TARGET, "json", "base64tojson", "copyindex"),
)
_INSTEAD = "Put its result or a parameter in its place, or deploy the template and import the live factory."


def _function(call: Call) -> str:
    return f"The ARM function {call.name.replace(DOT, '.')}()"


def _loops(node: Body) -> list[tuple[int, Body]]:
    """The `copy` loops that make some of an object's properties."""
    return list(mappings_in(node["copy"])) if dig(node, "copy", 0, "input") is not None else []


def _where(document: Body, path: JsonPath) -> str:
    """Write a path for an error. A resource goes by index, since its name is a long expression."""
    if path[:1] == ("resources",) and len(path) > 1 and isinstance(path[1], int):
        return f"resources[{path[1]}].{path_text(document['resources'][path[1]], path[2:])}".rstrip(".")
    return path_text(document, path)
