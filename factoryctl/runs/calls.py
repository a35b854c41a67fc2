"""What a storage event trigger passes to a pipeline, now and in earlier versions."""

import json
import re
from contextlib import suppress
from random import Random

from factoryctl.expressions.firing import arguments_of, blob_event, pipeline_of
from factoryctl.model.address import Address
from factoryctl.model.definition import HIDDEN
from factoryctl.model.diagnostics import Failure
from factoryctl.model.events import BlobFilter, blob_subject
from factoryctl.model.pipeline import mapping
from factoryctl.model.tree import Body, Json, canonical, dig, strings
from factoryctl.runs.arguments import SECURE, declared_types
from factoryctl.runs.blobs import File

_VARIES = re.compile(r"\b(utcNow|guid|rand|getPastTime|getFutureTime)\s*\(|\b(start|scheduled)Time\b", re.I)
_READS_FILE = re.compile(r"\b(fileName|folderPath)\b", re.I)
_READS_NAME = re.compile(r"\bfileName\b", re.I)
_READS_EVENT = re.compile(r"\btrigger\w*\(\s*\)[\w.?]*(\.|\[\s*')event\b", re.I)


class Call:
    """One of a trigger's pipelines, and which of its arguments show what file a run was for."""

    def __init__(self, target: Body, pipeline: Body) -> None:
        self.pipeline, self.definition = pipeline_of(target), pipeline
        self.types = declared_types(pipeline)
        declared_names = {name.lower(): name for name in self.types}
        given = mapping(target.get("parameters"))
        given = {
            declared_names[name.lower()]: given[name] for name in given if name.lower() in declared_names
        }
        self.target = {"parameters": given}
        code = {name: " ".join(text for _, text in strings(given[name]) if "@" in text) for name in given}
        if reader := next((name for name in code if _READS_EVENT.search(code[name])), None):
            raise Failure(f"Its argument '{reader}' reads the event itself, which a listing cannot supply.")
        # A run shows a secure argument as a mask, and one that reads the clock is never the same twice.
        self.comparable = sorted(
            name
            for name, value in given.items()
            if value is not None and self.types[name] != SECURE and not _VARIES.search(code[name])
        )
        self.of_file = [name for name in self.comparable if _READS_FILE.search(code[name])]
        self.of_name = [name for name in self.of_file if _READS_NAME.search(code[name])]
        self.shows_name = bool(self.of_name)
        self.hides_file = not self.shows_name and any(
            _READS_FILE.search(code[name]) for name in code if name not in self.of_file
        )

    def arguments(self, trigger: Address, file: File) -> Body:
        """Evaluate the trigger's arguments for a file, as of the time when it landed."""
        event = {"body": blob_event(file.path)}
        values = arguments_of(self.target, trigger.name, event, file.landed, random=Random())
        return {
            name: {"type": "SecureString", "value": value}
            if self.types[name] == SECURE and isinstance(value, str)
            else value
            for name, value in values.items()
        }

    def signature(self, arguments: Body) -> tuple[str, ...]:
        values = {name.lower(): value for name, value in arguments.items()}
        return (self.pipeline.lower(), *(argument_text(values.get(name.lower())) for name in self.comparable))

    def may_have_been(self, earlier: Body, defaulted: set[str], arguments: Body, file: File) -> bool:
        """Tell whether an older version of the trigger may have passed `earlier` for this file.

        The `defaulted` parameters had their default values, which say nothing about the file.
        """
        then = {name.lower(): argument_text(value) for name, value in earlier.items() if value is not None}
        if any(name.lower() not in then for name in self.of_file):
            return True
        if self.of_file and all(name.lower() in defaulted for name in self.of_name or self.of_file):
            return True
        if self.shows_name:
            name = re.compile(rf"(?<![\w.-]){re.escape(file.path.rpartition('/')[2])}(?![\w.-])", re.I)
            return any(map(name.search, then.values()))
        others = (name for name in self.comparable if name not in self.of_file)
        return any(then.get(name.lower()) != argument_text(arguments.get(name)) for name in others)


class FormerCall(Call):
    """A call that a trigger made in an earlier version, under another name or in another factory.

    Only the arguments that can be evaluated again are compared.
    """

    def __init__(self, trigger: Address, files: BlobFilter, target: Body) -> None:
        given = mapping(target.get("parameters"))
        known = {
            name: {"type": "String"}
            for name, value in given.items()
            if not any(
                HIDDEN in text or is_mask(text) or _READS_EVENT.search(text) for _, text in strings(value)
            )
            and dig(value, "type") != "SecureString"
        }
        super().__init__(target, {"parameters": known})
        self.trigger, self.files, self.passed = trigger, files, {name.lower() for name in given}

    def fired_on(self, file: File) -> bool:
        return not self.files.unmet(blob_subject(*file.path.split("/", 1)))


def is_mask(value: Json) -> bool:
    """Whether the service has put asterisks in place of a value."""
    return isinstance(value, str) and bool(re.fullmatch(r"\*{3,}", value))


def argument_text(value: Json) -> str:
    """Normalize an argument for comparison, since the service returns values of every type as text."""
    if not isinstance(value, str):
        return canonical(value)
    if value[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            return canonical(json.loads(value))
    return value.lower() if value in ("True", "False") else value
