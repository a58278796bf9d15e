"""What a notebook's ``parameters`` cell declares: the one source of names, types and defaults."""

import ast
import json
import re
from functools import cache
from itertools import chain, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from pisalab.errors import InputError
from pisalab.paths import bundled

#: The notebook with the form. It holds no analysis, so runs and reports pass it by.
START_PAGE = "00_start"
#: The parameters that ``settings.choose(models)`` applies, so that a notebook need not name them.
APPLIED_BY_CHOOSE = {"models", "hidden", "transfer", "trainer", "normalizer"}

_TYPES: dict[str, Any] = {
    "str": str,
    "int": int,
    "float": float,
    "bool": bool,
    "list[str]": list[str],
    "list[int]": list[int],
    "list[float]": list[float],
    "list[bool]": list[bool],
}
_QUICK_LIMIT = re.compile(r"#.*\(quick: (\d+)\)")
_RESOLVE_CALL = re.compile(r"\bresolve\(\s*[\"'](\w+)")


class Parameter(NamedTuple):
    """One line of a parameters cell."""

    default: Any  # an ellipsis if it is no literal
    kind: Any  # its type, or None without an annotation
    quick: int | None  # the most that a quick run allows, from "(quick: 4)" in the comment


class Notebook:
    """A notebook's file, read as plain JSON so that checking a command takes no time.

    ``cell`` is the source of its parameters cell, and ``code`` that of each other code cell.
    ``name`` is what it calls itself in `resolve`, which a copy under another file name keeps.
    It is empty if the notebook does not call `resolve`.
    """

    def __init__(self, path: Path) -> None:
        try:
            self.cells = json.loads(path.read_bytes())["cells"]
            for cell in self.cells:
                cell["source"] = "".join(cell["source"])  # a file may hold it as a list of lines
            code = [cell for cell in self.cells if cell["cell_type"] == "code"]
            tagged = [cell for cell in code if "parameters" in cell["metadata"].get("tags", ())]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path} is not a notebook.") from None
        self.path = path
        self.saved_at = path.stat().st_mtime
        self.cell = tagged[0]["source"] if tagged else ""
        self.code = [cell["source"] for cell in code if cell not in tagged]
        self.parameters = declarations(self.cell)
        call = _RESOLVE_CALL.search("\n".join(self.code))
        self.name = call[1] if call else ""

    def is_as_shipped(self) -> bool:
        """Whether its code is that of the package's notebook, which changes nothing in a library."""
        original = shipped().get(self.name)
        return original is not None and (self.cell, self.code) == (original.cell, original.code)

    def first_imports(self) -> str:
        """The import statements that come before all other code, apart from the parameters."""
        every_statement = chain.from_iterable(map(statements, self.code))
        imports = takewhile(_is_import, every_statement)
        return "; ".join(map(ast.unparse, imports))

    def cells_above_parameters(self) -> int:
        """How many cells of code run before the parameters cell."""
        code = [cell["source"] for cell in self.cells if cell["cell_type"] == "code"]
        sources = [source for source in code if source.strip()]
        return sources.index(self.cell) if self.cell in sources else 0


@cache
def statements(source: str) -> list[ast.stmt]:
    """A cell's statements, or none if it is not valid Python."""
    try:
        return ast.parse(source).body
    except SyntaxError:  # IPython reports it when the cell runs
        return []


@cache
def declarations(source: str) -> dict[str, Parameter]:
    """The names that a cell assigns.

    >>> declarations("repeats: int = 200  # how often (quick: 4)")
    {'repeats': Parameter(default=200, kind=<class 'int'>, quick=4)}
    """
    lines = source.split("\n")
    parameters = {}
    for statement in statements(source):
        match statement:
            case ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value):
                annotation = ast.unparse(statement.annotation)
                kind = _TYPES.get(annotation.removesuffix(" | None"))
            case ast.Assign(targets=[ast.Name(name)], value=value):
                kind = None
            case _:
                continue
        default = _literal(value)
        if kind and default is None:
            kind = kind | None
        mark = _QUICK_LIMIT.search(lines[statement.lineno - 1])
        quick_limit = int(mark[1]) if mark else None
        parameters[name] = Parameter(default, kind, quick_limit)
    return parameters


def used_names(sources: list[str]) -> set[str]:
    """The variables that these cells read and never set, and what they take from ``settings``.

    >>> sorted(used_names(["rows = size", "print(rows, settings.seed)"]))
    ['print', 'seed', 'settings', 'size']
    >>> "hidden" in used_names(["regressors = settings.choose(regressors)"])
    True
    """
    nodes: list[ast.AST] = []
    for source in sources:
        for statement in statements(source):
            nodes += ast.walk(statement)
    read = set()
    assigned = set()
    from_settings = set()
    for node in nodes:
        match node:
            case ast.Name(name, ast.Load()):
                read.add(name)
            case ast.Name(name, ast.Store()) | ast.arg(name):
                assigned.add(name)
            case ast.Attribute(owner, name) if ast.unparse(owner).endswith("settings"):
                from_settings.add(name)
    if "choose" in from_settings:
        from_settings |= APPLIED_BY_CHOOSE
    return (read - assigned) | from_settings


@cache
def shipped() -> dict[str, Notebook]:
    """The notebooks that come with the package, by name and without the start page."""
    paths = analyses_in(bundled("notebooks"))
    return {path.stem: Notebook(path) for path in paths}


def analyses_in(folder: Path) -> list[Path]:
    """A folder's numbered notebooks in their order, without the start page."""
    paths = sorted(folder.glob("[0-9][0-9]_*.ipynb"))
    return [path for path in paths if path.stem != START_PAGE]


@cache
def known() -> dict[str, Parameter]:
    """Every parameter of the `shipped` notebooks, as the first to have it declares it."""
    parameters: dict[str, Parameter] = {}
    for notebook in reversed(shipped().values()):
        parameters.update(notebook.parameters)
    return parameters


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return ...
