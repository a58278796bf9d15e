"""What a running notebook knows of itself: its parameters cell, and what its cells have shown."""

import ast
import os
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from pisalab import markup
from pisalab.errors import InputError
from pisalab.run.declared import Notebook, declarations, known, statements

STALE = "The parameters have changed since this cell's inputs were made. Choose Run All."
INJECTED = "# Parameters\n"  # how papermill starts the cell that it adds


class Session:
    """Follows the cells of one kernel, and marks any that builds on results of other parameters."""

    def __init__(self, shell: Any) -> None:
        self.shell, self.stale = shell, False
        self.file: Notebook | None = None
        self.cells: dict[str, dict] = {}  # run since `resolve`, by their id or else their source
        self._read: Any = None  # the parameters, as `resolve` last read them
        self._made: dict[str, Any] = {}  # and as each variable was made under them
        self._outputs: list[dict] = []
        self._saved = 0.0
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)
        shell.display_pub.register_hook(self._capture)
        shell.displayhook.register_hook(self._capture)
        warnings.showwarning = _show_warning

    def parameter_cells(self) -> tuple[str, str, set[str]]:
        """The parameters cell as last run, papermill's, and what later cells have overwritten.

        A kernel is not told of tags. The parameters cell is the first to set a known parameter,
        and after that any that sets most of the same names.
        """
        cell, injected, overwritten, resolved = "", "", set[str](), False
        for source in self.shell.history_manager.input_hist_parsed:
            names, before = declarations(source).keys(), declarations(cell).keys()
            if "resolve(" in source:
                resolved = True
            elif cell and source.startswith(INJECTED) and not _annotated(source):
                injected, overwritten = source, overwritten - names
            elif 2 * len(names & before) > len(before) if cell else names & known().keys():
                cell, injected, overwritten, resolved = source, "", set(), False
            elif resolved:
                overwritten |= _reads_and_writes(source)[1]
        return cell, injected, overwritten

    def begin(self, name: str) -> None:
        """Start over: `resolve` is reading the parameters."""
        self.file = _own_file(name, self.shell.history_manager.input_hist_raw[-1])
        self._saved = self.file.path.stat().st_mtime if self.file else 0.0
        self._read, self.stale = self._current(), False
        self.cells = {"": code_cell(self.parameter_cells()[0], [], "parameters")}

    def executed(self, file: Notebook | None) -> list[dict]:
        """The cells that have run, with their outputs, each below the prose that the file gives it."""
        prose: dict[str, list[dict]] = {}
        above: list[dict] = []
        for cell in file.cells if file else []:
            source = "".join(cell["source"])
            if cell["cell_type"] == "markdown":
                above.append(cell | {"source": source})
            elif cell["cell_type"] == "code":
                first = "parameters" in cell["metadata"].get("tags", ())
                keys = [""] if first else [cell.get("id"), source.strip()]
                key = next((key for key in keys if key in self.cells), None)
                if key is not None:
                    prose[key], above = above, []
        return [part for key, cell in self.cells.items() for part in (*prose.get(key, ()), cell)]

    def _current(self) -> Any:
        """The parameters as the user last left them: run, or edited and saved since `resolve`."""
        cell, injected, _ = self.parameter_cells()
        current = _values(f"{cell}\n{injected}")
        with suppress(OSError, InputError):
            saved = self.file and not injected and self.file.path.stat().st_mtime > self._saved
            if self.file and saved and current == self._read:
                return _values(Notebook(self.file.path).cell) or current
        return current

    def _before(self, info: Any) -> None:
        self._outputs, current = [], self._current()
        read, _ = _reads_and_writes(self.shell.transform_cell(info.raw_cell))
        self.stale = any(self._made.get(name, current) != current for name in read)
        if self.stale:
            markup.say(STALE, "warning")

    def _after(self, result: Any) -> None:
        source = result.info.raw_cell.strip()
        if source in (cell.strip() for cell in self.parameter_cells()[:2]):
            return
        _, written = _reads_and_writes(self.shell.transform_cell(source))
        if result.success:
            self._made |= dict.fromkeys(written, "stale" if self.stale else self._read)
        history = self.shell.history_manager.outputs.get(result.execution_count, ())
        printed = [
            {"text": "".join(o.bundle["stream"])} for o in history if o.output_type == "out_stream"
        ]
        key = result.info.cell_id or source
        self.cells[key] = code_cell(source, printed + self._outputs)
        if not result.success:
            del self.cells[key]

    def _capture(self, message: dict) -> dict:
        if message["msg_type"] in ("display_data", "execute_result"):
            self._outputs.append(message["content"])
        return message


@cache
def session_of(shell: Any) -> Session:
    return Session(shell)


def code_cell(source: str, outputs: list[dict], *tags: str) -> dict[str, Any]:
    return {"cell_type": "code", "source": source, "metadata": {"tags": tags}, "outputs": outputs}


@cache
def _values(source: str) -> list[str]:
    """What a cell says, whatever its comments and layout."""
    return [ast.dump(node) for node in statements(source)]


def _annotated(source: str) -> bool:
    return any(found.kind for found in declarations(source).values())


@cache
def _reads_and_writes(source: str) -> tuple[set[str], set[str]]:
    """The variables that a cell takes from other cells, and those that it sets."""

    def names(tree: ast.AST, context: type) -> set[str]:
        nodes = list(ast.walk(tree))
        found = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, context)}
        return found | {n.arg for n in nodes if isinstance(n, ast.arg)}

    read, written = set[str](), set[str]()
    for node in statements(source):
        inner = node.value if isinstance(node, ast.Assign) else node
        read |= names(inner, ast.Load) - names(inner, ast.Store) - written
        written |= names(node, ast.Store)
    return read, written


def _own_file(name: str, running: str) -> Notebook | None:
    """The notebook's file: JupyterLab or the command names it, or else it lies nearby."""
    named = [os.environ.get("JPY_SESSION_NAME", "")]
    with suppress(psutil.Error):  # on Windows a launcher stands between papermill and the kernel
        named += [word for parent in psutil.Process().parents()[:2] for word in parent.cmdline()]
    paths = [Path(word) for word in named if word.endswith(".ipynb")]
    nearby = [Path(folder, f"{name}.ipynb") for folder in (".", "notebooks")]
    for path in [*paths, *nearby]:
        with suppress(OSError, InputError):
            found = Notebook(path.absolute())
            if found.name == name or running.strip() in map(str.strip, found.code):
                return found
    return None


def _show_warning(message: Any, category: type, *where: Any, **more: Any) -> None:
    """A warning as a box of its own, without the path of the file that raised it."""
    markup.say(f"{category.__name__}: {message}", "caution")
