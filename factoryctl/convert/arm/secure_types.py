"""Replace the values of `secureString` and `secureObject` parameters with secrets' marks."""

from collections.abc import Iterator

from factoryctl.convert.arm.variables import Variables
from factoryctl.convert.placeholders import SecretNames
from factoryctl.model.definition import MARK
from factoryctl.model.pipeline import mapping
from factoryctl.model.tree import Body, Json, JsonPath, canonical, strings


def resolved(declaration: Json, definitions: Body) -> Body:
    """Return a declaration merged with the types that its `$ref` leads to, with its `type` in lower case."""
    merged, seen = dict(mapping(declaration)), set()
    while (name := str(merged.pop("$ref", "")).rpartition("/")[2]) in definitions and name not in seen:
        seen.add(name)
        merged = mapping(definitions[name]) | merged
    return merged | {"type": str(merged.get("type") or "string").lower()}


class SecureValues:
    """A secret is always text, so each value inside a secure object becomes a secret of its own.

    A path starts with the parameter's name.
    """

    def __init__(self, variables: Variables, names: SecretNames) -> None:
        self._variables, self._names = variables, names
        self._marks: dict[str, str] = {}  # by path and value
        self._unknown: dict[str, JsonPath] = {}  # objects whose keys are not given, and their members

    def unknown(self, parameter: str, form: str) -> str:
        """Return a mark for a secret whose value is not given. Of an object, only members can be used."""
        mark = self._names.new(parameter)
        if form in ("secureobject", "object", "array"):
            self._unknown[mark] = (parameter,)
        return mark

    def member(self, container: str, key: str | int) -> str | None:
        """Return the mark for a member of an unknown object, or None if the container is something else."""
        if container not in self._unknown:
            return None
        path = (*self._unknown[container], key)
        mark = self._mark(path, container)
        self._unknown[mark] = path
        return mark

    def used_whole(self, value: Json) -> Iterator[str]:
        """Yield the name of each unknown object that the value holds as a whole."""
        for _, text in strings(value) if self._unknown else ():
            if len(path := self._unknown.get(text, ())) == 1:
                yield str(path[0])

    def hidden(self, value: Json, declaration: Json, definitions: Body, path: JsonPath) -> Json:
        """Hide the parts of a value that its declared type calls secure."""
        declared = resolved(declaration, definitions)
        if declared["type"] in ("securestring", "secureobject"):
            return self._all_hidden(value, path)
        if not declared.keys() & {"properties", "additionalProperties", "items"}:
            return value
        opened = self._variables.filled(value) if isinstance(value, str) else value
        result: Json = opened
        if isinstance(opened, dict):
            types = {key.lower(): each for key, each in mapping(declared.get("properties")).items()}
            other = declared.get("additionalProperties")
            result = {
                key: self.hidden(item, types.get(key.lower(), other), definitions, (*path, key))
                for key, item in opened.items()
            }
        elif isinstance(opened, list):
            result = [
                self.hidden(item, declared.get("items"), definitions, (*path, index))
                for index, item in enumerate(opened)
            ]
        return value if result == opened else result

    def _all_hidden(self, value: Json, path: JsonPath) -> Json:
        if self._variables.type_of(value) in ("object", "array"):
            value = self._variables.filled(value)
            if isinstance(value, str):
                return self.unknown(str(path[0]), "object")
        if isinstance(value, dict):
            return {key: self._all_hidden(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self._all_hidden(item, (*path, index)) for index, item in enumerate(value)]
        return value if value is None or MARK.search(str(value)) else self._mark(path, value)

    def _mark(self, path: JsonPath, value: Json) -> str:
        """Name a secret after its path. A module that is given different values gets a secret for each."""
        key = canonical([[str(step).lower() for step in path], value])
        if key not in self._marks:
            # Equal members need not be one secret: they may be blanks that only give the keys.
            shared = value if isinstance(value, str) and not path[1:] else None
            self._marks[key] = self._names.new(" ".join(map(str, path)), shared)
        return self._marks[key]
