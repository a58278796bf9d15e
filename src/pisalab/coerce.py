"""Reading a parameter by its declared type, however it was typed or passed."""

import math
from types import UnionType
from typing import Any, get_args, get_origin

from pisalab.errors import InputError

#: The ways to type true and false.
FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
#: These take a text or a list of texts. They are not cut at commas here, since only the files and
#: their labels show which commas belong to a name.
ONE_OR_SEVERAL = ("data", "where")
_NONE_SPELLINGS = ("", "none", "null", "~")  # the last two are YAML's
_TYPE_NAMES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number, with a decimal point",
}


def coerce(name: str, value: Any, kind: Any) -> Any:
    """The value as ``kind``: str, bool, int or float, a list of one, or one ``| None``.

    ``name`` is the parameter's, for the message if the value is not of that kind.

    >>> coerce("sizes", "250, 500", list[int]), coerce("quick", "false", bool)
    ([250, 500], False)
    """
    if isinstance(kind, UnionType):
        if str(value).strip().lower() in _NONE_SPELLINGS:
            return None
        return coerce(name, value, get_args(kind)[0])
    if get_origin(kind) is list:
        item_kind = get_args(kind)[0]
        return [coerce(name, item, item_kind) for item in _as_list(value)]
    if name in ONE_OR_SEVERAL and isinstance(value, list | tuple):
        return [item if hasattr(item, "columns") else coerce(name, item, kind) for item in value]
    if isinstance(value, list | tuple | dict):
        raise InputError(f"{name} takes one value, not {value!r}.")
    if kind is str:
        return _as_text(name, value)
    try:
        if kind is bool:
            return FLAGS[str(value).strip().lower()]
        return _as_number(value, kind)
    except (KeyError, ValueError, TypeError):
        raise InputError(f"{name} must be {_TYPE_NAMES[kind]}, not {value!r}.") from None


def _as_list(value: Any) -> list[Any]:
    """The items of a collection or of a typed list. A single value is a list of one."""
    if value is None:
        return []
    if isinstance(value, str):
        return _split_at_commas(value)
    if hasattr(value, "__iter__"):
        return list(value)
    return [value]


def _split_at_commas(text: str) -> list[str]:
    """The items of ``a, b`` or of ``['a', 'b']``."""
    text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    items = [part.strip().strip("'\"") for part in text.split(",")]
    return [item for item in items if item]


def _as_text(name: str, value: Any) -> str:
    if isinstance(value, bool):
        raise InputError(
            f"{name} arrived as {value}: YAML reads NO and yes as flags. Quote the value."
        )
    if value is None:
        return ""
    return str(value).strip()


def _as_number(value: Any, kind: type) -> int | float:
    number = float(value)
    if not math.isfinite(number):
        raise ValueError(value)
    if kind is int and not number.is_integer():
        raise ValueError(value)
    return kind(number)
