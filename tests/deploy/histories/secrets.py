"""Where each secret may go, judged by searching requests and files for the values themselves."""

import json
import re
import zlib
from collections import defaultdict

from tests.deploy.histories.sources import GLOBALS, KINDS, SECRET


def without_state(body):
    return {key: value for key, value in body.items() if key != "runtimeState"}


def _text(body):
    return json.dumps(without_state(body), sort_keys=True)


def blanked(body):
    """A definition as text, without its run state and without the values of its secrets."""
    return SECRET.sub("?", _text(body))


class Places:
    """A place is one secret's spot in an artifact. It may get only an account that was declared for it."""

    def __init__(self, accounts):
        self.accounts = accounts  # by value
        self.layouts = {}  # the places of each definition that was ever declared, in order
        self.granted = defaultdict(set)

    def declare(self, source):
        for address, body in source.bodies.items():
            item, accounts = source.items[address], self._accounts_in(body)
            places = [
                (address, one.host, (index, len(accounts)) if item.form == "unlabelled" else one.label)
                for index, one in enumerate(accounts)
            ]
            self.layouts[address, blanked(body)] = places
            for place, account in zip(places, accounts, strict=True):
                self.granted[place].add(account)

    def check_request(self, entry, hotfixes):
        """Whatever is sent was declared once, with each secret in its own place, or restores a hotfix."""
        assert not SECRET.search(f"{entry.path} {entry.query} {entry.headers}")
        if entry.method != "PUT":
            assert not SECRET.search(str(entry.body))
            return
        collection, name = entry.path.split("/")[-2:]
        kind = next(kind for kind in KINDS if kind.lower() == collection.lower())
        sent = entry.body["properties"]
        for one, body in (sent if kind == GLOBALS else {name: sent}).items():
            if (kind, one) != (GLOBALS, "Theirs") and without_state(body) != hotfixes.get((kind, one)):
                self.check((kind, one), body)

    def check(self, address, body):
        assert (address, blanked(body)) in self.layouts, f"{address} was never declared as {body}"
        accounts = self._accounts_in(body)
        assert len(set(accounts)) == len(accounts), f"{address} has one secret in two places: {body}"
        for place, account in zip(self.layouts[address, blanked(body)], accounts, strict=True):
            assert account in self.granted[place], f"the secret of {account} went to {place}"

    def _accounts_in(self, body):
        return [self.accounts[value] for value in SECRET.findall(_text(body))]


def check_files(root):
    for path in root.rglob("*"):
        if path != root / "resources/main.yaml" and path.is_file():
            data = zlib.decompress(path.read_bytes()) if path.suffix == ".z" else path.read_bytes()
            assert not SECRET.search(data.decode()), f"{path} holds a secret: {data}"


def asked_for(text, source):
    """The variables that a stopped rollback asks for, with the values that its release had."""
    asked = {}
    for kind, name, slot, variable in re.findall(r"in (\w+)\.(\w+), at (.*)\n.* (ROLLBACK_\w+)", text):
        item = source.items[f"{kind}s", name]
        if nth := re.search(r"#(\d)$|body\[(\d)\]", slot):
            index = int(nth[1]) - 1 if nth[1] else int(nth[2])
        else:
            index = next((at for at, label in enumerate(item.labels) if f".{label}." in slot), 0)
        asked[variable] = source.values[item.accounts[index]]
    for names in re.findall(r"^ +([\w, ]+) \(for ", text, re.MULTILINE):
        asked |= {name: source.variables[name] for name in names.split(", ")}
    return asked
