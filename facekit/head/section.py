"""A table of a head file, whose every error names its key."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Any, NoReturn


class Section:
    """`given` is the user's table, and `defaults` has whatever that leaves out."""

    def __init__(
        self, given: Any, defaults: dict[str, Any], name: str = "", more_keys: Iterable[str] = ()
    ) -> None:
        if not isinstance(given, dict):
            raise ValueError(f"`{name}` must be a table, got {given!r}")
        self.given, self._defaults, self._name = given, defaults, name
        known = [*defaults, *more_keys]
        for key in given:
            if key not in known:
                close = get_close_matches(key, known, 1)
                hint = f"did you mean `{close[0]}`?" if close else f"there are {', '.join(known)}"
                raise ValueError(f"`{self._path(key)}` is not a key; {hint}")

    def __getitem__(self, key: str) -> Any:
        return self.given.get(key, self._defaults.get(key))

    def section(
        self, key: str, more_keys: Iterable[str] = (), defaults: dict[str, Any] | None = None
    ) -> "Section":
        defaults = defaults or self._defaults[key]
        return Section(self.given.get(key, {}), defaults, self._path(key), more_keys)

    def number(self, key: str, least: float, most: float) -> float:
        if not _is_within(self[key], least, most):
            self.refuse(key, f"a number from {least:g} to {most:g}")
        return float(self[key])

    def whole(self, key: str, least: int, most: int) -> int:
        if not (_is_within(self[key], least, most) and self[key] == int(self[key])):
            self.refuse(key, f"a whole number from {least} to {most}")
        return int(self[key])

    def pair(self, key: str, least: float, most: float) -> tuple[float, float]:
        given = self[key]
        is_pair = isinstance(given, list) and len(given) == 2
        if not (is_pair and all(_is_within(value, least, most) for value in given)):
            self.refuse(key, f"two numbers from {least:g} to {most:g}")
        return given[0], given[1]

    def choice(self, key: str, choices: Collection[int]) -> int:
        if type(self[key]) not in (int, float) or self[key] not in choices:
            self.refuse(key, f"one of {', '.join(map(str, choices))}")
        return int(self[key])

    def text(self, key: str) -> str:
        if not isinstance(self[key], str):
            self.refuse(key, "text in quotes")
        return str(self[key])

    def refuse(self, key: str, expected: str) -> NoReturn:
        got = "but is missing" if self[key] is None else f"got {self[key]!r}"
        raise ValueError(f"`{self._path(key)}` must be {expected}, {got}")

    def _path(self, key: str) -> str:
        return f"{self._name}.{key}" if self._name else key


def _is_within(value: Any, least: float, most: float) -> bool:
    return type(value) in (int, float) and least <= value <= most
