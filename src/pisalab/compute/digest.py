"""The key of a cached fit: a digest of its parameters, its data and the versions of its code.

What runs the user's own code has no key. On request a notebook's function gets one, from its code
and the variables that it names.
"""

import dis
import hashlib
import pickle
import re
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from pisalab.compute.versions import Unversioned, core_version, version_of

NOTEBOOK = "__main__"  # the module of whatever a notebook or a script defines
#: Names by which a function gets at something that is none of its variables, such as a file.
READS_OUTSIDE = re.compile(r"open|read.*|load.*|fetch_.*|.*from(txt|file)|environ|getenv|globals")
RUNS_OTHER_CODE = {"__import__", "import_module", "eval", "exec"}


def digest(value: Any, added: frozenset[str] = frozenset(), functions: bool = False) -> str:
    """Equal for equal values under the same code. Raises `Unversioned` for the user's code.

    ``added`` holds the names of the user's trainers and normalizers. With ``functions``, those of
    the notebook are accepted.

    >>> digest([np.mean, np.ones(3)]) == digest([np.mean, np.ones(3)]) != digest([np.mean, 3])
    True
    """
    hashed = hashlib.sha256(core_version().encode())
    try:
        _KeyPickler(hashed, added, functions).dump(value)
    except Exception as error:  # pickling may raise anything
        raise Unversioned(str(error)) from error
    return hashed.hexdigest()


def can_travel(value: Any, added: frozenset[str] = frozenset()) -> bool:
    """Whether a worker would get this value with the very code that it has here.

    A notebook's functions and classes are sent whole. A module is sent by its name, and the worker
    may hold an older or a newer state of the user's file.
    """
    try:
        _TravelPickler(added).dump(value)
    except Exception:  # pickling may raise anything
        return False
    return True


class _KeyPickler(pickle.Pickler):
    """Pickles into a hash, so that equal values give equal bytes in any process."""

    def __init__(self, hashed: Any, added: frozenset[str], functions: bool) -> None:
        super().__init__(SimpleNamespace(write=hashed.update), pickle.HIGHEST_PROTOCOL)
        self.fast = True  # an object that occurs twice counts like two equal ones
        self.hashed = hashed
        self.added = added
        # A function could make up the name of an added trainer as it runs.
        self.accepts_functions = functions and not added

    def persistent_id(self, value: Any) -> Any:
        """What stands for this part of the value, or None if its own pickle will do."""
        if isinstance(value, str) and value in self.added:
            raise Unversioned(value)
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return self._array(value)
        if isinstance(value, np.ndarray) and value.dtype.kind in "UV":
            return str(value.dtype), value.tolist()  # texts, or records with undefined padding
        if isinstance(value, pd.DataFrame):
            return value.columns, value.index, [column.array for _, column in value.items()]
        if isinstance(value, set | frozenset):
            return type(value), sorted(value, key=repr)
        if isinstance(value, CodeType):
            return _instructions(value)
        module = _module_of(value)
        if module == NOTEBOOK and self.accepts_functions and isinstance(value, FunctionType):
            return _function_parts(value)
        if module:
            self.hashed.update(version_of(module).encode())
        return module if isinstance(value, ModuleType) else None

    def _array(self, array: np.ndarray) -> Any:
        """A plain array counts by its numbers, however they lie in memory."""
        if type(array) is not np.ndarray:
            return None
        numbers = hashlib.sha256(array.tobytes()).digest()
        return array.dtype.str, array.shape, numbers


class _TravelPickler(cloudpickle.Pickler):
    """Pickles as joblib does for a worker, and raises at code that would stay behind."""

    def __init__(self, added: frozenset[str]) -> None:
        super().__init__(SimpleNamespace(write=lambda data: None))
        self.added = added

    def persistent_id(self, value: Any) -> None:
        """Check this part of the value."""
        if isinstance(value, str) and value in self.added:
            raise Unversioned(value)
        if isinstance(value, CodeType):
            _check_imports(value)
        module = _module_of(value)
        if module == NOTEBOOK:
            if self.added or not _is_sent_whole(value):
                raise Unversioned(module)
        elif module:
            version_of(module)


def _module_of(value: Any) -> str | None:
    """The module behind a module, a class or a function. None for data."""
    if isinstance(value, ModuleType):
        return value.__name__
    return getattr(value, "__module__", None) if callable(value) else None


def _is_sent_whole(value: Any) -> bool:
    """False for a notebook's function inside a wrapper that is sent by name, as `cache` makes."""
    is_code = isinstance(value, type | FunctionType | MethodType)
    return is_code or type(value).__module__ == NOTEBOOK


def _check_imports(code: CodeType) -> None:
    """Refuse code that imports as it runs, since that may be a module of the user's."""
    imports = any(step.opname == "IMPORT_NAME" for step in dis.get_instructions(code))
    if imports or RUNS_OTHER_CODE.intersection(code.co_names):
        raise Unversioned(code.co_name)


def _instructions(code: CodeType) -> tuple:
    """What the code does, without its file and its line numbers."""
    _check_imports(code)
    if any(READS_OUTSIDE.fullmatch(name) for name in code.co_names):
        raise Unversioned(code.co_name)
    arguments = code.co_varnames, code.co_argcount, code.co_kwonlyargcount, code.co_flags
    return code.co_code, code.co_consts, code.co_names, code.co_exceptiontable, arguments


def _function_parts(function: FunctionType) -> tuple:
    """A function's code, with the present values of its defaults and of the variables it names."""
    variables = function.__globals__
    named = {name: variables[name] for name in _globals_in(function.__code__) if name in variables}
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    defaults = function.__defaults__, function.__kwdefaults__
    return function.__code__, defaults, named, enclosed, vars(function)


def _globals_in(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_in(constant)
