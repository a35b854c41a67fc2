"""The project variables that a template's parameters turn into."""

import re

from factoryctl.convert.arm.functions import check_length, text_of
from factoryctl.convert.arm.syntax import Unevaluable
from factoryctl.convert.names import unused
from factoryctl.convert.placeholders import VARIABLE_MARK, variable_mark
from factoryctl.model.definition import MARK
from factoryctl.model.tree import Body, Json, map_strings, strings


class Variables:
    def __init__(self) -> None:
        self.types: dict[str, str] = {}
        self.values: Body = {}  # which may hold the marks of other variables
        self.unset: dict[str, str] = {}  # with a description of each
        self.computed_with: dict[str, str] = {}  # a value that went into a function, and the function's name
        self._filled: Body = {}
        self._complete: set[str] = set()  # marks whose values hold no other

    def declare(self, parameter: str, form: str) -> str:
        name = unused(re.sub(r"[{}$=\ufdd0-\ufdd3]", "_", parameter) or "_", self.types.__contains__)
        self.types[name] = form
        return name

    def declare_extra(self, name: str, description: str, value: str | None = None) -> str:
        """Declare a variable that is no parameter, such as the resource group, and return its mark."""
        if name not in self.types:
            self.types[name] = "string"
            if value is None:
                self.unset[name] = description
            else:
                self.values[name] = value
        return variable_mark(name)

    def type_of(self, value: Json) -> str | None:
        """Return the variable's type if the value is exactly one variable, and otherwise None."""
        whole = isinstance(value, str) and VARIABLE_MARK.fullmatch(value)
        return self.types[whole[1]] if whole else None

    def filled(self, value: Json) -> Json:
        """Return the value with each variable that is set replaced by its value."""
        return map_strings(value, self._fill, keys=True)

    def _fill(self, text: str) -> Json:
        if "\ufdd2" not in text:
            return text
        if whole := VARIABLE_MARK.fullmatch(text):
            if whole[1] in self.values and whole[1] not in self._filled:
                self._filled[whole[1]] = self.filled(self.values[whole[1]])
            return self._filled.get(whole[1], text)
        length = 0

        def piece(match: re.Match[str]) -> str:
            nonlocal length
            filled = text_of(self._fill(match[0]))
            check_length(length := length + len(filled))
            return filled

        return VARIABLE_MARK.sub(piece, text)

    def needed(self, value: Json, by: str) -> Json:
        """Resolve a value now, because `by` cannot be evaluated later in a project.

        Raises if it holds a secret or an unset variable, and records the variables that it used.
        """
        filled = self.filled(value)
        is_whole = self.type_of(value) is not None
        for _, text in () if is_whole and value in self._complete else strings(filled):
            if secret := MARK.search(text):
                raise Unevaluable(
                    f"{by} needs the value of the secure parameter {secret[1]}, which is never read.",
                    "Pass the finished value in as a secure parameter of its own. If only the keys of a"
                    """ secureObject matter, give them with --var 'NAME={"KEY": ""}'.""",
                )
            if unset := VARIABLE_MARK.search(text):
                raise Unevaluable(
                    f"{by} needs the value of '{unset[1]}', which the template does not give.",
                    f"Give it with --var {unset[1]}=VALUE, or in a file with --parameters.",
                )
        if is_whole:  # a loop asks for the same list on every turn
            self._complete.add(value)
        for _, text in strings(value):
            self.computed_with |= dict.fromkeys(VARIABLE_MARK.findall(text), by)
        return filled
