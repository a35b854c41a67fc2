"""Random sources, and random edits of them. Nothing here knows how factoryctl plans."""

import json
import re
from dataclasses import dataclass, replace
from itertools import count

from tests import builders
from tests.builders import call, dataset, lookup, on_blob, pipeline, schedule, secure, tumbling, wait, web

SERVICES, DATASETS, PIPELINES, TRIGGERS, GLOBALS = KINDS = (
    "linkedServices",
    "datasets",
    "pipelines",
    "triggers",
    "globalParameters",
)
SECRET = re.compile(r"hush\d+word")
LABELS = ("de", "fr", "it", "uk")
HOSTS = ("one.example", "two.example", "three.example")


def _hook(value):
    return f"https://teams.example/webhookb2/{value}"


def _pairs(key, values):
    return [{key: label, "password": value} for label, value in values.items()]


# Ways to write several secrets, from a mapping of label to value.
TEXTS = {
    "JSON map": lambda values: json.dumps({label: _hook(value) for label, value in values.items()}),
    "JSON list": lambda values: json.dumps(_pairs("market", values)),
    "lines": lambda values: "\n".join(f"{label} {_hook(value)}" for label, value in values.items()),
    "labels last": lambda values: ", ".join(f"{_hook(value)} for {label}" for label, value in values.items()),
    "SQL": lambda values: " ".join(
        f"ALTER LOGIN {at} WITH PASSWORD = '{one}';" for at, one in values.items()
    ),
}
LISTS = {
    "hosts": lambda values: _pairs("host", values),
    "markets": lambda values: _pairs("market", values),
    "unlabelled": lambda values: [_hook(value) for value in values.values()],
    "mapping": lambda values: {label: secure(value) for label, value in values.items()},
}
# Ways to write a linked service with one secret.
CONNECTIONS = {
    "password": lambda host, user, value: builders.sql(server=host, userName=user, password=secure(value)),
    "connection string": lambda host, user, value: {
        "type": "SqlServer",
        "typeProperties": {"connectionString": f"Data Source={host};User ID={user};Password={value}"},
    },
    "URL": lambda host, user, value: {
        "type": "AzureBlobStorage",
        "typeProperties": {"sasUri": f"https://{host}/{user}?sv=1&sig={value}"},
    },
}
FORMS = {SERVICES: CONNECTIONS, PIPELINES: TEXTS | LISTS, TRIGGERS: TEXTS, GLOBALS: TEXTS}
NEEDS = {DATASETS: SERVICES, TRIGGERS: PIPELINES}


@dataclass(frozen=True)
class Account:
    """What a secret opens. Rotation gives it a new value, and a rename leaves it the same."""

    item: int
    host: str | None
    label: str


@dataclass(frozen=True)
class Item:
    """An artifact. It keeps its `id` through a rename, and others use it by that."""

    id: int
    kind: str
    name: str
    variant: int = 1
    argument: int = 1
    uses: tuple[int, ...] = ()
    shape: str = "schedule"
    state: str | None = None
    form: str = ""
    host: str | None = None
    labels: tuple[str, ...] = ()
    written: str = "inline"  # or in a variable, named "by account", "by artifact" or "by position"

    @property
    def accounts(self):
        return [Account(self.id, self.host, label) for label in self.labels]


@dataclass(frozen=True)
class Source:
    items: dict  # by kind and name
    written: dict  # the resource file
    bodies: dict  # by kind and name, with the secrets' values and without runtimeState
    values: dict  # by account
    variables: dict  # the environment that it needs

    @property
    def triggers(self):
        return {name: item for (kind, name), item in self.items.items() if kind == TRIGGERS}


class Author:
    """Edits a small factory. Names come from small pools, so they are used again for other things."""

    def __init__(self, rng):
        self.rng, self.items, self.values, self.numbers = rng, {}, {}, count(1)
        self.accounts = {}  # of every value that there has been
        for kind in (SERVICES, PIPELINES, TRIGGERS, *rng.choices([*KINDS, TRIGGERS], k=rng.randint(1, 4))):
            self.add(kind)

    def edit(self):
        edits = [self.add, self.remove, self.change, self.rewire, self.switch, self.rotate, self.move]
        edits += [self.rename, self.rename_trigger, self.relabel, self.rewrite] * 2
        edits += [self.reuse_name, self.swap_names, self.rename_with_arguments]
        for edit in self.rng.choices(edits, k=self.rng.choice([1, 2, 3, 4, 8])):
            edit()
        if not self.items:  # only `destroy` empties a factory
            self.add(SERVICES)

    def add(self, kind=None, name=None):
        rng = self.rng
        kind = kind or rng.choice([*KINDS, TRIGGERS])
        if (name := name or self._free_name(kind)) and (kind not in NEEDS or self._all(NEEDS[kind])):
            item = Item(next(self.numbers), kind, name, state=self._state() if kind == TRIGGERS else None)
            item = replace(item, shape=self._shape(), uses=self._uses(item, self._all(PIPELINES)))
            if kind in (SERVICES, PIPELINES):
                item = replace(item, host=rng.choice(HOSTS))
            if kind in FORMS and rng.random() < (0.7 if item.host else 0.3):
                item = replace(item, labels=self._labels(kind), **self._writing(kind))
            self.items[item.id] = item

    def remove(self, item=None):
        if item := item or self._pick(*KINDS):
            del self.items[item.id]
            for user in [one for one in self.items.values() if item.id in one.uses]:
                if user.kind in NEEDS:
                    self.remove(user)
                else:
                    uses = self.items[user.id].uses
                    self._set(self.items[user.id], uses=tuple(one for one in uses if one != item.id))

    def change(self):
        if item := self._pick(*KINDS):
            self._set(item, variant=3 - item.variant, shape=self.rng.choice([item.shape, self._shape()]))

    def rewire(self):
        """Rank the pipelines anew, so that references turn round."""
        ranked = self.rng.sample(self._all(PIPELINES), len(self._all(PIPELINES)))
        for rank, item in enumerate(ranked):
            self._set(item, uses=self._uses(item, ranked[:rank]))
        if item := self._pick(*NEEDS):
            self._set(item, uses=self._uses(item, ()))

    def switch(self):
        if item := self._pick(TRIGGERS):
            self._set(item, state=self._state())

    def rename(self, *kinds):
        if (item := self._pick(*kinds or KINDS)) and (name := self._free_name(item.kind)):
            self._set(item, name=name, state=self.rng.choice([item.state, None]))

    def rename_trigger(self):
        self.rename(TRIGGERS)

    def reuse_name(self):
        if (item := self._pick(TRIGGERS)) and (name := self._free_name(TRIGGERS)):
            self._set(item, name=name, state=None)
            self.add(TRIGGERS, item.name)

    def swap_names(self):
        if len(triggers := self._all(TRIGGERS)) > 1:
            pair = self.rng.sample(triggers, 2)
            for item, other in (pair, pair[::-1]):
                self._set(item, name=other.name, state=self.rng.choice([item.state, None]))

    def rename_with_arguments(self):
        if (item := self._pick(TRIGGERS)) and (name := self._free_name(TRIGGERS)):
            self._set(item, name=name, state=None, argument=3 - item.argument, variant=self.rng.randint(1, 2))

    def retype_trigger(self):
        """Give a trigger another type, which forces a replacement. Return its name."""
        if item := self._pick(TRIGGERS):
            self._set(item, shape=self.rng.choice(sorted({"schedule", "event", "tumbling"} - {item.shape})))
        return item and item.name

    def rotate(self):
        if item := self._holder():
            self.values.pop(self.rng.choice(item.accounts), None)

    def move(self):
        if item := self._pick(SERVICES, PIPELINES):
            self._set(item, host=self.rng.choice(HOSTS))

    def relabel(self):
        """Add, drop or reorder an artifact's secrets."""
        if item := self._holder():
            self._set(item, labels=self._labels(item.kind))

    def rewrite(self):
        if item := self._holder():
            key, value = self.rng.choice(sorted(self._writing(item.kind).items()))
            self._set(item, **{key: value})

    def declare_state(self, name):
        state = self.rng.choice(["Started", "Started", "Stopped"])
        self._set(next(one for one in self._all(TRIGGERS) if one.name == name), state=state)

    def source(self):
        items, written, bodies, values, variables = {}, {}, {}, {}, {}
        for item in self.items.values():
            plain, given = {}, {}
            for index, account in enumerate(item.accounts):
                value = self.values.get(account) or f"hush{next(self.numbers)}word"
                self.values[account], self.accounts[value] = value, account
                values[account] = plain[account.label] = given[account.label] = value
                variable = {
                    "by account": f"A{item.id}_{account.label}_{HOSTS.index(item.host or HOSTS[0])}",
                    "by artifact": f"{item.name}_{index}",
                    "by position": f"S{sum(name[0] == 'S' for name in variables)}",
                }.get(item.written)
                if variable:
                    variables[variable], given[account.label] = value, f"${{secret.{variable}}}"
            items[item.kind, item.name], bodies[item.kind, item.name] = item, self._body(item, plain)
            state = {"runtimeState": item.state} if item.state else {}
            written.setdefault(item.kind, {})[item.name] = self._body(item, given) | state
        return Source(items, written, bodies, values, variables)

    def _body(self, item, secrets):
        used = [self.items[one] for one in item.uses]
        if item.kind == DATASETS:
            return dataset(used[0].name, f"{item.variant}.csv")
        if item.kind == SERVICES:
            body = builders.lake(f"https://{item.host}/")
            for user, value in secrets.items():
                body = CONNECTIONS[item.form](item.host, user, value)
            return body | {"annotations": [f"v{item.variant}"]}
        held = FORMS[item.kind][item.form](secrets) if secrets else "none"
        if item.kind == GLOBALS:
            return builders.parameter(held if secrets else str(item.variant))
        if item.kind == PIPELINES:
            steps = [lookup(one.name) if one.kind == DATASETS else call(one.name) for one in used]
            steps.sort(key=lambda step: step["name"])  # activities that only change places are no change
            post = [web(f"https://{item.host}/", method="POST", body=held)] if secrets else []
            parameters = {name: {"type": "String"} for name in ("feed", "day", "notify")}
            return pipeline(wait(item.variant), *post, *steps, parameters=parameters)
        body = {
            "schedule": schedule(used[0].name, item.variant, None),
            "event": on_blob(used[0].name, f"folder{item.variant}", None),
            "tumbling": tumbling(used[0].name, state=None, interval=item.variant),
        }[item.shape]
        # Each has a job of its own, so that the only trigger that it can be taken for is itself, renamed.
        run_of(body)["parameters"] = {"feed": str(item.id), "day": str(item.argument), "notify": held}
        return body

    def _set(self, item, **changes):
        self.items[item.id] = replace(item, **changes)

    def _all(self, *kinds):
        return [item for item in self.items.values() if item.kind in kinds]

    def _pick(self, *kinds):
        return self.rng.choice(self._all(*kinds) or [None])

    def _holder(self):
        return self.rng.choice([item for item in self.items.values() if item.labels] or [None])

    def _free_name(self, kind):
        names = {f"{kind[0].upper()}{number}" for number in range(4)} - {one.name for one in self._all(kind)}
        return self.rng.choice(sorted(names) or [None])

    def _uses(self, item, callable_pipelines):
        if item.kind in NEEDS:
            return (self._pick(NEEDS[item.kind]).id,)
        choices = [*self._all(DATASETS), *callable_pipelines] if item.kind == PIPELINES else []
        return tuple(one.id for one in choices if self.rng.random() < 0.4)

    def _state(self):
        return self.rng.choice(["Started", "Started", "Started", "Stopped", None])

    def _shape(self):
        return self.rng.choice(["schedule", "schedule", "event", "tumbling"])

    def _labels(self, kind):
        return tuple(self.rng.sample(LABELS, 1 if kind == SERVICES else self.rng.randint(1, 3)))

    def _writing(self, kind):
        written = self.rng.choice(["inline", "inline", "by account", "by artifact", "by position"])
        return {"form": self.rng.choice(sorted(FORMS[kind])), "written": written}


def run_of(trigger):
    """The pipeline that a trigger runs, with its arguments."""
    return trigger.get("pipeline") or trigger["pipelines"][0]
