"""Which code is behind a fit: pisalab's by its source, and an installed library's by its version.

Any other code is the user's, and has no version.
"""

import ast
import hashlib
import sys
import sysconfig
from functools import cache
from importlib import import_module
from pathlib import Path

from pisalab.cache import Store
from pisalab.paths import PACKAGE

#: The parts of the package that no fit depends on. All others are *numerical*.
PRESENTATION = {
    "__main__",
    "cli",
    "display",
    "form",
    "markup",
    "plots",
    "presentation",
    "progress",
    "report",
    "results",
    "run",
    "words",
}
CORE_LIBRARIES = ["numpy", "pandas", "scipy", "sklearn", "statsmodels"]
LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


class Unversioned(TypeError):
    """Something runs code that could change without a change of any version."""


def is_numerical(module: str) -> bool:
    """Whether this is a module of pisalab that a fit may depend on.

    >>> is_numerical("pisalab.network.trainers"), is_numerical("pisalab.plots.style")
    (True, False)
    """
    package, _, inside = module.partition(".")
    room, _, _ = inside.partition(".")
    return package == "pisalab" and room not in PRESENTATION


@cache
def core_version() -> str:
    """A digest of what is behind every fit: Python, the core libraries and the numerical source."""
    libraries = [import_module(name).__version__ for name in CORE_LIBRARIES]
    sources = [path.read_bytes() for path in _files_at_first_use()]
    # Parsing them all takes too long to be repeated in every process.
    source = Store("fits").remember(lambda: _without_prose(sources), _sha256(sources), sys.version)
    return _sha256((sys.version_info[:], libraries, source))


def source_was_edited() -> bool:
    """Whether a numerical file has been written since this process first fitted something."""
    return _files_at_first_use() != _numerical_files()


@cache
def version_of(module: str) -> str:
    """What a module's version adds to `core_version`. Raises `Unversioned` for the user's modules."""
    package, _, _ = module.partition(".")
    if is_numerical(module) or package in CORE_LIBRARIES or package in sys.builtin_module_names:
        return ""
    file = getattr(sys.modules.get(module), "__file__", None)
    if not file or package in ("pisalab", "__main__"):
        raise Unversioned(module)
    for folder in Path(file).parents:
        if folder.name in LIBRARY_FOLDERS:
            return _installed_in(folder)
    if package in sys.stdlib_module_names and _is_in_python(Path(file)):
        return ""
    raise Unversioned(module)


def _is_in_python(file: Path) -> bool:
    """Whether the file came with Python. A user's ``statistics.py`` has only the name of one."""
    standard_library = Path(sysconfig.get_path("stdlib")).resolve()
    return file.resolve().is_relative_to(standard_library.parent)  # where Windows has its DLLs


@cache
def _installed_in(folder: Path) -> str:
    """A digest of every library in the folder, since one may call any other.

    The time of installation counts, since a user's own package is often installed anew under the
    same version.
    """
    records = sorted(folder.glob("*-info"))
    return _sha256([(record.name, record.stat().st_mtime_ns) for record in records])


def _numerical_files() -> dict[Path, int]:
    """Each numerical file, with the time at which it was written."""
    files = {}
    for room in sorted(PACKAGE.iterdir()):
        if room.stem in PRESENTATION:
            continue
        paths = [room] if room.suffix == ".py" else sorted(room.rglob("*.py"))
        for path in paths:
            files[path] = path.stat().st_mtime_ns
    return files


_files_at_first_use = cache(_numerical_files)


class _ProseRemover(ast.NodeTransformer):
    """Drops docstrings, and the ``layout`` methods, which hold the results' captions and formats."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        """Look inside modules, classes and functions alone, since only they have docstrings."""
        has_body = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        return super().generic_visit(node) if has_body else node

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        """Drop a text that stands alone."""
        return None if isinstance(node.value, ast.Constant) else node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST | None:
        """Drop a function that returns a table's `Layout`."""
        returns_layout = isinstance(node.returns, ast.Name) and node.returns.id == "Layout"
        return None if returns_layout else self.generic_visit(node)


def _without_prose(sources: list[bytes]) -> str:
    """A digest of these modules that no comment, docstring or caption changes."""
    trees = (_ProseRemover().visit(ast.parse(source)) for source in sources)
    return _sha256([ast.dump(tree) for tree in trees])


def _sha256(plain_value: object) -> str:
    return hashlib.sha256(repr(plain_value).encode()).hexdigest()
