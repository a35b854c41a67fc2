"""Replace secrets with `${secret.NAME}`, and escape values for a YAML source."""

import re
from collections.abc import Iterable, Mapping

from factoryctl.convert.names import unused, variable_name
from factoryctl.model.address import Address
from factoryctl.model.definition import HIDDEN, MARK, Definition, Secret, mark
from factoryctl.model.tree import Body, Json, JsonPath, dig
from factoryctl.project.placeholders import escape, escaped
from factoryctl.secrets.detect import is_mask, looks_random, secret_spans

# Like the mark of a secret, this keeps a variable apart from the text around it until that is escaped.
VARIABLE_MARK = re.compile("\ufdd2([^\ufdd3]+)\ufdd3")
MASK = "*" * 10  # as the service writes it
_SETTING = re.compile(r"""([A-Za-z][\w-]*)"? *[=:] *N?["'{]?$""")
_NOT_A_VALUE = re.compile(r"[\ufdd0\ufdd2][^\ufdd1\ufdd3]*|\b[\w-]{1,63}(?:\.[a-z]+){2,}")  # marks and hosts
_GENERIC_KEYS = ("typeProperties", "value", "defaultValue")


def variable_mark(name: str) -> str:
    return f"\ufdd2{name}\ufdd3"


def has_marks(text: str) -> bool:
    return "\ufdd0" in text or "\ufdd2" in text


def may_be_generated_secret(path: JsonPath, text: str) -> bool:
    """Tell whether a value to be written looks like a key, though nothing says that it is one."""
    is_name = str(path[-1]).lower().endswith("name")
    return not is_name and any(map(looks_random, _NOT_A_VALUE.sub(" ", text).split()))


def spelled(value: Json) -> Json:
    """Return a copy in source form: marks become placeholders, and literal `${...}` text is escaped."""
    return escaped(value, _spell)


def _spell(text: str) -> str:
    text = escape(text)
    return text if text.isascii() else VARIABLE_MARK.sub(r"${var.\1}", MARK.sub(r"${secret.\1}", text))


class SecretNames:
    """Names each secret after the place where it is first seen. The same value gets the same name."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.upper() for name in taken}
        self._by_value: dict[str, str] = {}

    def reserve(self, names: Mapping[str, str]) -> None:
        """Register existing secrets, as a mapping from value to name, so that those names are reused."""
        self._taken |= {name.upper() for name in names.values()}
        self._by_value |= {value: mark(name) for value, name in names.items()}

    def new(self, hint: str, value: str | None = None) -> str:
        """Name a secret and return its mark.

        Each masked value gets its own name, since its value is unknown.
        """
        if value in self._by_value:
            return self._by_value[value]
        name = unused(variable_name(hint), self._taken.__contains__)
        self._taken.add(name)
        if value and not is_mask(value):
            self._by_value[value] = mark(name)
        return mark(name)

    def marked(self, address: Address, definition: Definition) -> Body:
        """Return the body with a mark in place of each secret."""
        return definition.revealed(lambda secret: self.replace(address, definition, secret))

    def replace(self, address: Address, definition: Definition, secret: Secret) -> str:
        text, hint = secret.template or "", _hint(address, definition, secret)
        if text == HIDDEN:  # the redaction text itself, written literally beside a secret
            return text
        if not has_marks(text):
            return self.new(hint, text)
        # Its author set the secret part apart, as in `Bearer ${secret.TOKEN}`, but may have missed another.
        for start, end in reversed(secret_spans(text)):
            if not has_marks(text[start:end]):
                text = text[:start] + self.new(hint, text[start:end]) + text[end:]
        return text


def _hint(address: Address, definition: Definition, secret: Secret) -> str:
    """Suggest a secret's name: the artifact's name, and the nearest key that says what the secret is."""
    neighbours = [other.slot for other in definition.secrets if other.path == secret.path]
    before = dig(definition.body, *secret.path).split(HIDDEN)[neighbours.index(secret.slot)]
    if setting := _SETTING.search(before[-60:]):
        return f"{address.name} {setting[1]}"
    for length in range(len(secret.path), 0, -1):
        step = secret.path[length - 1]
        label = step if isinstance(step, str) else dig(definition.body, *secret.path[:length], "name")
        if isinstance(label, str) and label not in _GENERIC_KEYS:
            return f"{address.name} {label}"
    return address.name
