"""How pisalab in this process differs from its files, which are what keys and workers go by."""

import sys
from functools import cache, partial
from importlib.util import module_from_spec
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from pisalab.compute.versions import is_numerical, source_was_edited

PLAIN = (bool, int, float, str, bytes, type(None))


class Patches(NamedTuple):
    """What the user has done to pisalab since it was imported."""

    added: frozenset[str] = frozenset()  # new names in a table, such as a trainer in `TRAINERS`
    replaced: bool = False  # something of pisalab's own is not as in its file


def patches() -> Patches:
    """Compare each numerical module that is in use with a fresh copy from its file."""
    if source_was_edited():
        return Patches(replaced=True)
    added: set[str] = set()
    for module in _modules_in_use():
        try:
            originals = _outlines_in_file(module)
        except Exception:  # the file was edited since its import, and may raise anything
            return Patches(replaced=True)
        for name, original in originals.items():
            current = _outline(vars(module).get(name), module.__name__)
            if isinstance(original, dict) and isinstance(current, dict):
                added |= current.keys() - original.keys()
                current = {key: current.get(key) for key in original}
            if current != original:
                return Patches(replaced=True)
    return Patches(frozenset(added))


def _modules_in_use() -> list[ModuleType]:
    """The numerical modules that have been imported, except those that hand out the work."""
    names = filter(is_numerical, list(sys.modules))
    return [sys.modules[name] for name in names if not name.startswith("pisalab.compute")]


@cache
def _outlines_in_file(module: Any) -> dict[str, Any]:
    """The outline of each variable that the module's file defines."""
    fresh = module_from_spec(module.__spec__)
    module.__spec__.loader.exec_module(fresh)
    names = [name for name in vars(fresh) if not name.startswith("__")]
    return {name: _outline(vars(fresh)[name], module.__name__) for name in names}


def _outline(value: Any, module: str) -> Any:
    """Something that is equal for the same variable in two copies of a module."""
    if isinstance(value, PLAIN):
        return repr(value)
    if isinstance(value, FunctionType):
        return value.__code__, _outline([value.__defaults__, value.__kwdefaults__], module)
    if isinstance(value, type):
        return _members(value) if value.__module__ == module else repr(value)
    if isinstance(value, dict):
        return {str(key): _outline(item, module) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_outline(item, module) for item in value]
    if isinstance(value, partial):
        return _outline([value.func, value.args, value.keywords], module)
    return type(value).__name__


def _members(kind: type) -> list:
    """The outlines of a class's methods and constants, without the notes that Python adds to it."""
    members = []
    for name, member in vars(kind).items():
        is_constant = isinstance(member, (*PLAIN, tuple)) and not name.startswith("__")
        if is_constant or isinstance(member, FunctionType):
            members.append(_outline(member, module=""))
    return members
