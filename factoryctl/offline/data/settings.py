"""Read one group of settings, and refuse those that are not implemented."""

from collections.abc import Iterable
from datetime import datetime
from typing import NoReturn

from factoryctl.model.times import read_time
from factoryctl.model.tree import Json
from factoryctl.offline.errors import ActivityFailed, NeedsMock


class Settings:
    """A mapping whose keys ignore letter case, and in which null counts as unset.

    `known` lists the keys that the caller implements or that cannot change the data. `off` lists the
    switches that are accepted only while they are off. Any other key needs a mock.
    """

    def __init__(self, body: Json, where: str, known: Iterable[str], off: Iterable[str] = ()) -> None:
        if not isinstance(body, dict | None):
            raise ActivityFailed(f"{where} must be an object, not {body!r}.")
        self.where = where
        given = {key: value for key, value in (body or {}).items() if value is not None}
        self._values = {key.lower(): value for key, value in given.items()}
        allowed = {"type", *map(str.lower, known), *(key.lower() for key in off if not self.flag(key))}
        for key in given:
            if key.lower() not in allowed:
                self.refuse(key, show_value=False)  # an unknown setting may hold a secret

    def refuse(self, key: str, show_value: bool = True) -> NoReturn:
        shown = f" = {self.get(key)!r}" if show_value else ""
        raise NeedsMock(f"{self._place(key)}{shown} is not implemented offline, and could change the data.")

    def get(self, key: str) -> Json:
        return self._values.get(key.lower())

    def group(self, key: str, known: Iterable[str], off: Iterable[str] = ()) -> "Settings":
        return Settings(self.get(key), self._place(key), known, off)

    def groups(self, key: str, known: Iterable[str]) -> list["Settings"]:
        items = self.get(key) or []
        if not isinstance(items, list):
            self._fail(key, "an array")
        return [Settings(item, f"{self._place(key)}[{index}]", known) for index, item in enumerate(items)]

    def text(self, key: str, default: str = "") -> str:
        value = self.get(key)
        if isinstance(value, dict | list):
            self._fail(key, "a string")
        return default if value is None else str(value)

    def flag(self, key: str, default: bool = False) -> bool:
        text = self.text(key, str(default)).lower()
        if text not in ("true", "false"):
            self._fail(key, "true or false")
        return text == "true"

    def number(self, key: str) -> int:
        """Return a whole number, or 0 if it is unset."""
        text = self.text(key).strip() or "0"
        if not text.isdecimal() or len(text) > 18:
            self._fail(key, "a whole number")
        return int(text)

    def time(self, key: str) -> datetime | None:
        if not (text := self.text(key)):
            return None
        return read_time(text) or self.refuse(key)  # the service reads more forms than ISO 8601

    def _place(self, key: str) -> str:
        return f"{self.where}.{key}" if self.where else key

    def _fail(self, key: str, expected: str) -> NoReturn:
        raise ActivityFailed(f"{self._place(key)} must be {expected}, not {self.get(key)!r}.")
