"""The keys `each`, `defaults`, `only`, `$file` and `with`, as editors complete and check them."""

from factoryctl.model.tree import Body

_FILLED_IN = r"\$\{"
# The YAML language server shows `patternErrorMessage` in place of the pattern.
_FIELDS = {
    "type": ["object", "string", "null"],
    "pattern": _FILLED_IN,
    "patternErrorMessage": "Write this as {NAME: VALUE}, or as a variable.",
}

INCLUDE_KEYS: Body = {
    "$file": {
        "type": "string",
        "description": "Stands for this file. The path starts at the project's root.",
    },
    "with": _FIELDS | {"description": "The file's arguments, for ${with.NAME} inside it."},
}
DOCUMENT_KEYS: Body = {
    "each": {
        "description": "Repeats this document for each entry, with ${each.key} and ${each.FIELD}.",
        "type": ["object", "array", "string"],
        "pattern": _FILLED_IN,
        "patternErrorMessage": "Write a table, a list of keys, {$file: PATH} or a variable.",
        "items": {"type": ["string", "integer"]},
        "properties": INCLUDE_KEYS,
        "patternProperties": {"^x-": {"description": "A home for anchors. It is no entry."}},
        "additionalProperties": _FIELDS,
    },
    "defaults": _FIELDS | {"description": "Values for the fields that an entry of `each` leaves out."},
    "only": {
        "description": "The environments in which this document is declared.",
        "type": ["array", "string", "object"],
        "items": {"type": ["string", "integer"]},
    },
    **INCLUDE_KEYS,
}
