"""Typed access to a JSON object that anyone may have written."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from bot.errors import InputError
from bot.exports.dates import parse_date

DateReader = Callable[[str], datetime | None]

# JSON can escape half of a surrogate pair, which no output or database can then encode.
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Fields:
    """What the report is made of must have the right type. Anything else is None if it has not."""

    def __init__(self, values: object) -> None:
        self._values: dict[str, Any] = values if isinstance(values, dict) else {}

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def get(self, key: str) -> Any:
        return self._values.get(key)

    def id(self, key: str) -> str:
        if found := self.name(key):
            return found
        raise InputError(f'"{key}" is missing, or is not text or a whole number')

    def summary(self) -> str:
        if (summary := self.text("summary")) is None:
            raise InputError('"summary" is missing')
        return summary.strip()

    def text(self, key: str) -> str | None:
        value = self.get(key)
        if value is not None and not isinstance(value, str):
            raise InputError(f'"{key}" must be text, not {type(value).__name__}')
        return value and encodable(value)

    def date(self, key: str, read: DateReader = parse_date) -> datetime | None:
        value = self.get(key)
        try:
            return None if value is None else read(str(value))
        except InputError as error:
            raise InputError(f'"{key}": {error}') from error

    def name(self, key: str) -> str | None:
        return _name(self.get(key))

    def names(self, key: str) -> tuple[str, ...] | None:
        if (value := self.get(key)) is None:
            return None
        return tuple(filter(None, map(_name, value if isinstance(value, list) else [value])))

    def flag(self, key: str) -> bool | None:
        return truth_of(self.get(key))

    def child(self, key: str) -> "Fields":
        return Fields(self.get(key))

    def children(self, key: str) -> list["Fields"]:
        value = self.get(key)
        return [Fields(item) for item in value] if isinstance(value, list) else []


def encodable(text: str) -> str:
    """Text that every output and database takes. PostgreSQL refuses NUL."""
    text = text.replace("\0", "")
    return text if text.isascii() else _HALF_CHARACTER.sub("\ufffd", text)


def truth_of(value: object) -> bool | None:
    """A flag as JSON or a spreadsheet spells it."""
    return _TRUTHS.get(str(value).strip().lower())


def means_restricted(value: object) -> bool:
    """Any value but a plain no: it may be the name of a security level."""
    return truth_of(value or "no") is not False


def _name(value: object) -> str | None:
    if isinstance(value, dict):
        value = value.get("name")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int):
        return None
    return encodable(str(value)).strip() or None
