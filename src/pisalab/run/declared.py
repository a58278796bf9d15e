"""What a notebook's ``parameters`` cell declares: the one source of names, types and defaults."""

import ast
import json
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pisalab.errors import InputError
from pisalab.paths import bundled

_SIMPLE = {"str": str, "int": int, "float": float, "bool": bool}
_KINDS: dict[str, Any] = _SIMPLE | {f"list[{name}]": list[kind] for name, kind in _SIMPLE.items()}  # type: ignore[valid-type]


class Parameter(NamedTuple):
    default: Any  # an ellipsis if it is no literal
    kind: Any  # None without an annotation
    quick: int | None  # the most that a quick run allows, from "(quick: 4)" in the comment


class Notebook:
    """A notebook's file, read as plain JSON so that checking a command takes no time."""

    def __init__(self, path: Path) -> None:
        try:
            self.cells = json.loads(path.read_bytes())["cells"]
            code = [cell for cell in self.cells if cell["cell_type"] == "code"]
            tagged = [c for c in code if "parameters" in c["metadata"].get("tags", ())]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path} is not a notebook.") from None
        self.path, self.cell = path, "".join(tagged[0]["source"]) if tagged else ""
        self.code = ["".join(cell["source"]) for cell in code if cell not in tagged]
        self.parameters = declarations(self.cell)
        named = re.search(r"\bresolve\(\s*[\"'](\w+)", "\n".join(self.code))
        self.name = named[1] if named else ""


@cache
def statements(source: str) -> list[ast.stmt]:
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
    found, lines = {}, source.split("\n")
    for node in statements(source):
        match node:
            case ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value):
                kind = _KINDS.get(ast.unparse(node.annotation).removesuffix(" | None"))
            case ast.Assign(targets=[ast.Name(name)], value=value):
                kind = None
            case _:
                continue
        quick = re.search(r"#.*\(quick: (\d+)\)", lines[node.lineno - 1])
        default = _literal(value)
        kind = kind | None if kind and default is None else kind
        found[name] = Parameter(default, kind, int(quick[1]) if quick else None)
    return found


def used_names(sources: list[str]) -> set[str]:
    """The variables that these cells read, and the attributes that they take from a variable."""
    nodes = [node for source in sources for top in statements(source) for node in ast.walk(top)]
    read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    stored |= {n.arg for n in nodes if isinstance(n, ast.arg)}
    taken = {
        n.attr for n in nodes if isinstance(n, ast.Attribute) and "settings" in ast.dump(n.value)
    }
    if "choose" in taken:
        taken |= {"models", "hidden", "transfer", "trainer", "normalizer"}
    return (read - stored) | taken


@cache
def shipped() -> dict[str, Notebook]:
    """The package's own notebooks, by name."""
    return {path.stem: Notebook(path) for path in sorted(bundled("notebooks").glob("*.ipynb"))}


@cache
def known() -> dict[str, Parameter]:
    """Every parameter of those, as the first to have it declares it."""
    notebooks = reversed(shipped().values())
    return {name: found for notebook in notebooks for name, found in notebook.parameters.items()}


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return ...
