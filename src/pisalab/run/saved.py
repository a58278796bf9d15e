"""The cells that a kernel ran, set against the notebook's saved file.

A kernel is sent code, and nothing of the prose or of a cell's place. Only the file has those.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import psutil

from pisalab.errors import InputError
from pisalab.run.declared import Notebook

#: JupyterLab's Run All sends every cell at once, however long they then take to run.
RUN_ALL_SECONDS = 2
_SLASH_BEFORE_DRIVE = re.compile(r"^/(?=[A-Za-z]:)")


@dataclass
class Execution:
    """One run of one cell. Of a cell that ran before the first `resolve`, no request is known."""

    source: str
    count: int
    request: dict[str, Any] = field(default_factory=dict)  # the editor's message to the kernel
    failed: bool = False
    tag: str = ""
    printed: str = ""
    outputs: list[dict] = field(default_factory=list)

    @property
    def metadata(self) -> dict[str, Any]:
        """What the editor said of the cell. Only JupyterLab lists its ``deletedCells``."""
        return self.request.get("metadata", {})

    @property
    def cell_id(self) -> str:
        """The cell's id in JupyterLab, its address in VS Code, and empty under papermill."""
        return self.metadata.get("cellId") or ""

    @property
    def sent(self) -> float:
        """When the editor sent the cell, in seconds like a file's time."""
        return self.request["header"]["date"].timestamp()

    @property
    def is_interactive(self) -> bool:
        """Whether a person chose to run it. papermill names no cell and allows no input."""
        return bool(self.cell_id or self.request["content"].get("allow_stdin"))

    def is_of(self, cell: dict[str, Any]) -> bool:
        """Whether this is a run of that saved code cell, which may have been edited since."""
        same_id = self.cell_id == cell.get("id")
        same_tag = self.tag in cell["metadata"].get("tags", ())
        return same_id or same_tag or self.source.strip() == cell["source"].strip()

    def as_cell(self, saved: dict[str, Any] | None = None) -> dict[str, Any]:
        """A cell for the report, with the tags of the ``saved`` one."""
        tags = [self.tag]
        if saved:
            tags += saved["metadata"].get("tags", ())
        outputs = list(self.outputs)
        if self.printed:
            outputs.insert(0, {"text": self.printed})
        return code_cell(self.source.strip(), outputs, tags)


def code_cell(source: str, outputs: list[dict], tags: list[str]) -> dict[str, Any]:
    """A code cell as a notebook's file holds it."""
    return {"cell_type": "code", "source": source, "metadata": {"tags": tags}, "outputs": outputs}


def no_report(reason_and_remedy: str) -> InputError:
    """The one line that the last cell shows in place of its links."""
    return InputError(f"No report was written, because {reason_and_remedy}")


def find_notebook(name: str, running: Execution) -> Notebook | None:
    """The notebook's file: the editor or the command names it, or else it lies nearby."""
    address = unquote(urlsplit(running.cell_id).path)
    words = [_SLASH_BEFORE_DRIVE.sub("", address), os.environ.get("JPY_SESSION_NAME", "")]
    with suppress(psutil.Error):  # on Windows a launcher stands between papermill and the kernel
        for parent in psutil.Process().parents()[:2]:
            words += parent.cmdline()
    named = [Path(word) for word in words if word.endswith(".ipynb")]
    nearby = [Path(folder, f"{name}.ipynb") for folder in (".", "notebooks")]
    for path in [*named, *nearby]:
        with suppress(OSError, InputError):
            notebook = Notebook(path.absolute())
            if notebook.name == name or running.source.strip() in map(str.strip, notebook.code):
                return notebook
    return None


def as_saved(
    executions: list[Execution], file: Notebook, deleted: set[str]
) -> list[dict[str, Any]]:
    """The file's cells with their outputs, if each ran once and in order. Else `InputError`.

    An unsaved edit of a cell is taken as it ran. So is an unsaved new cell, if Run All sent it
    and no prose stands between its neighbours, since only then is its place known. The file
    is out of date if it has one of the cells that were ``deleted`` since it was saved.
    """
    differs = no_report(
        f"the cells did not run once each, from top to bottom, as {file.path.name} has them. "
        "Save the notebook and choose Run All."
    )
    saved_ids = {cell.get("id") for cell in file.cells}
    executed_ids = {execution.cell_id for execution in executions}
    if deleted & (saved_ids | executed_ids):
        raise differs
    may_add = _is_run_all(executions)
    waiting = [cell for cell in file.cells if cell["source"].strip()]
    cells = []
    for execution in executions:
        prose = []
        while waiting and waiting[0]["cell_type"] != "code":
            prose.append(waiting.pop(0))
        is_new = execution.cell_id not in saved_ids and execution is not executions[-1]
        if waiting and execution.is_of(waiting[0]):
            saved = waiting.pop(0)
            if _was_edited_after(execution, executions, saved, file):
                raise no_report("a cell was edited after it ran. Choose Run All.")
            cells += [*prose, execution.as_cell(saved)]
        elif may_add and is_new and not prose:
            cells.append(execution.as_cell())
        else:
            raise differs
    return cells + [cell for cell in waiting if cell["cell_type"] == "markdown"]


def with_prose(executions: list[Execution], file: Notebook | None) -> list[dict[str, Any]]:
    """The cells that papermill ran, which is always in order, below any prose that the file has."""
    waiting = list(file.cells) if file else []
    cells = []
    for execution in executions:
        saved = None
        for position, cell in enumerate(waiting):
            if cell["cell_type"] == "code" and execution.is_of(cell):
                cells += [above for above in waiting[:position] if above["cell_type"] == "markdown"]
                waiting = waiting[position + 1 :]
                saved = cell
                break
        cells.append(execution.as_cell(saved))
    return cells + [cell for cell in waiting if cell["cell_type"] == "markdown"]


def _is_run_all(executions: list[Execution]) -> bool:
    """Whether JupyterLab sent these cells together, and each only once."""
    requested = [execution for execution in executions if execution.request]
    is_jupyterlab = all("deletedCells" in execution.metadata for execution in requested)
    each_once = len({execution.cell_id for execution in requested}) == len(requested)
    return is_jupyterlab and each_once and requested[-1].sent - requested[0].sent < RUN_ALL_SECONDS


def _was_edited_after(
    execution: Execution, executions: list[Execution], saved: dict[str, Any], file: Notebook
) -> bool:
    """Whether the file has other code for this cell than what ran, and is the newer of the two."""
    if execution.source.strip() == saved["source"].strip():
        return False
    if execution.request:
        return file.saved_at > execution.sent
    # A kernel's first cells have no time. The file is newer if it was saved after the next
    # request, or shows this very run of the cell and not yet that of the next.
    following = next(later for later in executions if later.request)
    counts = [cell.get("execution_count") for cell in file.cells]
    shows_this_run = saved["execution_count"] == execution.count and following.count not in counts
    is_of_this_kernel = file.saved_at > psutil.Process().create_time()
    return file.saved_at > following.sent or (shows_this_run and is_of_this_kernel)
