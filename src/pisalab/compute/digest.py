"""A digest of a value together with all the code that it can reach: the key of a cached fit.

A function counts by its bytecode and by whatever it names, so an edited model, in the package or
in a notebook, gets a new key, and an edited caption or comment does not. An installed library
counts by its version.
"""

import copyreg
import dis
import hashlib
import sys
from collections.abc import Iterator, Set
from functools import cache, cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd


def digest(value: Any) -> str:
    """Equal for values that compute the same. Raises TypeError for what cannot be pickled.

    >>> digest(lambda x: x + 1) == digest(lambda x: x + 1) != digest(lambda x: x + 2)
    True
    """
    hashed = hashlib.sha256(sys.version.encode())
    _feed(hashed, value, {})
    return hashed.hexdigest()


def _feed(hashed: Any, value: Any, seen: dict[int, tuple[int, Any]]) -> None:
    if value is None or type(value) in (bool, int, float, complex, str, bytes):
        hashed.update(repr(value).encode() + b",")
    elif isinstance(value, np.ndarray) and value.dtype != object:
        hashed.update(f"{value.dtype}{value.shape}".encode() + value.tobytes())
    elif id(value) in seen:
        hashed.update(b"@%d," % seen[id(value)][0])
    else:
        seen[id(value)] = len(seen), value
        hashed.update(f"{type(value).__name__}(".encode())
        for part in _parts(value):
            _feed(hashed, part, seen)
        hashed.update(b")")
        if not isinstance(value, type | FunctionType):  # equal data count alike, shared or not
            del seen[id(value)]


def _parts(value: Any) -> Any:
    """What a value is made of."""
    match value:
        case type() | FunctionType() if library := _library(value.__module__):
            closure = [] if isinstance(value, type) else _enclosed(value)
            return library, value.__module__, value.__qualname__, closure
        case FunctionType() if _is_decorated(value):
            return value.__code__.co_name, vars(value)["__wrapped__"]
        case FunctionType():
            defaults = value.__defaults__, value.__kwdefaults__
            return value.__code__, defaults, _enclosed(value), dict(_named(value))
        case type():
            members = sorted(item for item in vars(value).items() if _is_behaviour(*item))
            return value.__name__, value.__bases__, members
        case CodeType():
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        case ModuleType():
            return value.__name__, _library(value.__name__)
        case property():
            return [value.fget]
        case cached_property():
            return [value.func]
        case partial():
            return value.func, value.args, value.keywords
        case _ if hasattr(value, "__wrapped__"):
            return [value.__wrapped__]
        case dict():
            return value.items()
        case list() | tuple():
            return [type(value), *value]
        case Set():
            return sorted(value, key=repr)
        case pd.DataFrame() | pd.Series():
            return list(pd.DataFrame(value)), pd.util.hash_pandas_object(value).to_numpy()
        case _ if type(value).__name__ == "fortran":  # a LAPACK routine, which has no pickle
            return [value.__name__]
        case Iterator():
            raise TypeError("An iterator cannot be read without using it up.")
    special = copyreg.dispatch_table.get(type(value))  # for ufuncs and patterns
    reduced = special(value) if special else value.__reduce_ex__(4)
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _named(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """The globals that a function names, and what it takes from modules that are not installed."""
    variables, names = _names(function.__code__)
    for name in filter(function.__globals__.__contains__, variables):
        yield name, (value := function.__globals__[name])
        if isinstance(value, ModuleType) and not _library(value.__name__):
            yield from ((f"{name}.{n}", vars(value)[n]) for n in names if n in vars(value))


@cache
def _names(code: CodeType) -> tuple[list[str], list[str]]:
    """The global variables that the code loads, and those with the attributes."""
    variables = [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]
    inner = [_names(part) for part in code.co_consts if isinstance(part, CodeType)]
    variables += [name for found, _ in inner for name in found]
    return variables, [*code.co_names, *(name for _, found in inner for name in found)]


def _is_decorated(function: FunctionType) -> bool:
    """Whether it is a library's wrapper around a function of ours or the user's."""
    return "__wrapped__" in vars(function) and bool(_library(function.__globals__.get("__name__")))


def _enclosed(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _is_behaviour(name: str, member: Any) -> bool:
    """Methods and constants, and none of what Python and scikit-learn write into a class."""
    generated = name.startswith(("__", "_abc_", "_field")) or name.endswith("_request")
    written = isinstance(member, FunctionType) and member.__code__.co_filename != "<string>"
    return written or not (generated or type(member).__name__.endswith("descriptor"))


@cache
def _library(module: str | None) -> str:
    """The name and version of an installed library, or nothing for our code and the user's."""
    top = (module or "__main__").partition(".")[0]
    root = sys.modules.get(top)
    folders = Path(getattr(root, "__file__", "") or "").parts
    installed = "site-packages" in folders or "dist-packages" in folders
    if top in sys.stdlib_module_names or (installed and top not in ("pisalab", "__main__")):
        return f"{top} {getattr(root, '__version__', '')}"
    return ""
