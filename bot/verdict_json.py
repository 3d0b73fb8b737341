"""The parts of a verdict as programs get them, from `--format jsonl` and from the API alike."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from functools import cache
from typing import Any, get_type_hints

_DIGITS = 6


@cache
def types_of(part: type) -> dict[str, Any]:
    """The type of each field and property, by its name."""
    computed = {n: p.fget for n, p in vars(part).items() if isinstance(p, property)}
    return get_type_hints(part) | {n: get_type_hints(get)["return"] for n, get in computed.items()}


def members_of(part: Any) -> dict[str, Any]:
    return {name: getattr(part, name) for name in types_of(part.__class__)}


def to_json(value: Any) -> Any:
    """Members that have no value are left out."""
    if isinstance(value, float):
        return round(value, _DIGITS)
    if isinstance(value, tuple):
        return [to_json(each) for each in value]
    if is_dataclass(value):
        value = members_of(value)
    if isinstance(value, Mapping):
        return {name: to_json(each) for name, each in value.items() if each is not None}
    return value
