"""Reading a parameter by its declared type, however it was typed or passed."""

import math
from types import UnionType
from typing import Any, get_args, get_origin

from pisalab.errors import InputError

FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_WORDS = {bool: "true or false", int: "a whole number", float: "a number, with a decimal point"}


def coerce(name: str, value: Any, kind: Any) -> Any:
    """The value as ``kind``: str, bool, int or float, a list of one, or one ``| None``.

    >>> coerce("sizes", "250, 500", list[int]), coerce("quick", "false", bool)
    ([250, 500], False)
    """
    if isinstance(kind, UnionType):
        empty = value is None or str(value).strip().lower() in ("", "none", "null", "~")
        return None if empty else coerce(name, value, get_args(kind)[0])
    if get_origin(kind) is list:
        return [coerce(name, item, get_args(kind)[0]) for item in _items(value)]
    if isinstance(value, list | tuple | dict):
        raise InputError(f"{name} takes one value, not {value!r}.")
    if kind is str:
        if isinstance(value, bool):
            raise InputError(
                f"{name} arrived as {value}: YAML reads NO and yes as flags. Quote the value."
            )
        return "" if value is None else str(value).strip()
    try:
        return FLAGS[str(value).strip().lower()] if kind is bool else _number(value, kind)
    except (KeyError, ValueError, TypeError):
        raise InputError(f"{name} must be {_WORDS[kind]}, not {value!r}.") from None


def _items(value: Any) -> list[Any]:
    if isinstance(value, str):
        text = value.strip()
        parts = text[1:-1].split(",") if text[:1] + text[-1:] == "[]" else text.split(",")
        return [item for part in parts if (item := part.strip().strip("'\""))]
    if value is None:
        return []
    return list(value) if hasattr(value, "__iter__") else [value]


def _number(value: Any, kind: type) -> int | float:
    number = float(value)
    if not math.isfinite(number) or (kind is int and not number.is_integer()):
        raise ValueError(value)
    return kind(number)
