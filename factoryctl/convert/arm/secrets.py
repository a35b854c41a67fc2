"""Find the secrets that a template does not mark: written inline, or passed through plain parameters."""

from collections.abc import Iterator, Mapping

from factoryctl.convert.arm.variables import Variables
from factoryctl.convert.imported import variables_in
from factoryctl.convert.placeholders import VARIABLE_MARK, SecretNames, variable_mark
from factoryctl.model.address import Address
from factoryctl.model.definition import MARK, Secret
from factoryctl.model.kinds import GLOBAL_PARAMETER
from factoryctl.model.tree import Body, Json, dig, map_strings
from factoryctl.secrets.detect import secret_spans
from factoryctl.secrets.extract import redact
from factoryctl.secrets.parameters import secure_parameters


def without_secrets(
    bodies: Mapping[Address, Body], variables: Variables, names: SecretNames
) -> dict[Address, Body]:
    """Return the bodies with a mark in place of each secret, and do the same to the variables' values."""
    hidden: dict[str, str] = {}  # variables that are nothing but a secret, with its mark
    secure = secure_parameters(bodies.items())
    for address, body in bodies.items():
        if variables_in([body], {}):
            for secret in redact(address, variables.filled(body), {}, secure).secrets:
                _hide(secret, _used_at(body, secret, variables), variables, names, hidden)
    for name, value in variables.values.items():
        # A variable is redacted as a global parameter is: by its name, and by its value.
        address = Address(GLOBAL_PARAMETER, name)
        if name not in hidden and not isinstance(value, int):
            variables.values[name] = names.marked(address, redact(address, {"value": value}, {}))["value"]
    variables.values |= {name: _inlined(value, hidden, variables) for name, value in variables.values.items()}
    return {
        address: names.marked(address, redact(address, _inlined(body, hidden, variables), {}, secure))
        for address, body in bodies.items()
    }


def _used_at(body: Body, secret: Secret, variables: Variables) -> set[str]:
    """Return the variables used at a secret's path or above it, since one may hold a whole object."""
    texts = (dig(body, *secret.path[:length]) for length in range(len(secret.path) + 1))
    return variables_in([{"": text} for text in texts if isinstance(text, str)], variables.values)


def _hide(
    secret: Secret, used: set[str], variables: Variables, names: SecretNames, hidden: dict[str, str]
) -> None:
    for part in _secret_parts(secret.template or ""):
        for name in sorted(used - hidden.keys()):
            value = variables.values.get(name, variable_mark(name))
            if type(value) in (str, int) and str(value) in part and (value != "" or not part):
                hidden[name] = names.new(name, str(value))
            elif name in variables.values:
                variables.values[name] = _replaced(value, part, name, names)
    if secret.template is None:  # a mask
        hidden |= {
            name: names.new(name) for name in sorted(used) if set(str(variables.values.get(name))) == {"*"}
        }


def _replaced(value: Json, part: str, name: str, names: SecretNames) -> Json:
    return map_strings(
        value, lambda text: text.replace(part, names.new(name, part)) if part in text else text, keys=True
    )


def _secret_parts(text: str) -> Iterator[str]:
    """Yield the parts of a text that are secret and not yet marked.

    If the text already uses a secure parameter, only those other parts that look like secrets count.
    """
    parts = [text[start:end] for start, end in secret_spans(text)] if MARK.search(text) else [text]
    return (part for part in parts if part and not MARK.search(part))


def _inlined(value: Json, hidden: Mapping[str, str], variables: Variables) -> Json:
    def change(text: str) -> str:
        if text.isascii():
            return text
        text = VARIABLE_MARK.sub(lambda match: hidden.get(match[1], match[0]), text)
        # A $ straight before a placeholder would escape it.
        for start in "\ufdd0\ufdd2":
            while f"${start}" in text:
                text = text.replace(f"${start}", variables.declare_extra("dollarSign", "", "$") + start)
        return text

    return map_strings(value, change, keys=True)
