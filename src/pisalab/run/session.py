"""What a notebook's kernel knows: which cells have run, and what they have shown."""

import os
import warnings
from functools import cache
from typing import Any

from pisalab import markup
from pisalab.errors import InputError
from pisalab.progress import is_in_jupyterlab, scroll_to_cell
from pisalab.run.declared import Notebook, declarations, known, shipped
from pisalab.run.saved import Execution, as_saved, find_notebook, no_report, with_prose

INJECTED = "# Parameters\n"  # how papermill starts the cell that it adds


class Session:
    """Follows one kernel from the first call of `resolve`, through IPython's events and hooks.

    A pass is one run of the notebook's cells from top to bottom. `begin` opens it, and
    `whole_pass` gives it to the report.
    """

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.name = ""  # of the notebook, as it was given to `resolve`
        self.parameters_cell = ""
        self.injected_cell = ""
        self.is_reread = False  # whether `resolve` has read this run of the parameters cell before
        self._start = 0  # where the parameters cell is among the executions
        self._is_open = False
        self._showwarning = warnings.showwarning
        history = shell.history_manager
        self._executions: list[Execution] = []
        for count, source in enumerate(history.input_hist_raw[1:-1], 1):
            self._executions.append(Execution(source, count, failed=count in history.exceptions))
        self._add_execution(history.input_hist_raw[-1])
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)
        shell.display_pub.register_hook(self._capture)
        shell.displayhook.register_hook(self._capture)

    def end(self) -> None:
        """Stop following the kernel."""
        self.shell.events.unregister("pre_run_cell", self._before_cell)
        self.shell.events.unregister("post_run_cell", self._after_cell)
        self.shell.display_pub.unregister_hook(self._capture)
        self.shell.displayhook.unregister_hook(self._capture)

    def saved_notebook(self) -> Notebook | None:
        """The notebook as it was last saved, if its file can be found."""
        return find_notebook(self.name, self._executions[-1])

    def begin(self, name: str) -> bool:
        """Open a pass at the latest run of the parameters cell. False if the notebook has none."""
        self.name = name
        file = self.saved_notebook()
        sources = [self.shell.transform_cell(cell.source) for cell in self._executions]
        start = _last_parameters_cell(sources[:-1], file)
        if start is None:
            if file and file.parameters:
                raise InputError("The parameters cell has not run. Save, and choose Run All.")
            return False
        self.is_reread = bool(self.parameters_cell) and start == self._start
        self._start = start
        self.parameters_cell = sources[start]
        self._executions[start].tag = "parameters"
        self.injected_cell = ""
        if _is_injected(sources[start + 1]):
            self.injected_cell = sources[start + 1]
            self._executions[start + 1].tag = "injected-parameters"
        self._is_open = True
        self._box_warnings()
        return True

    def whole_pass(self) -> list[dict[str, Any]]:
        """The cells with their outputs and prose. Raises `InputError` unless they ran as one pass."""
        self._is_open = False
        last = self._executions[-1]
        self._add_printed(last)
        file = self.saved_notebook()
        start = self._start
        if file and last.is_interactive:
            start = max(0, start - file.cells_above_parameters())
        executions = self._executions[start:]
        if any(execution.failed for execution in executions):
            raise no_report("a cell failed or was interrupted. Choose Run All.")
        if file and last.is_interactive:
            return as_saved(executions, file, self._deleted_since(file.saved_at))
        if last.cell_id:
            raise no_report(
                "the notebook's file was not found. Save it, restart the kernel and choose Run All."
            )
        return with_prose(executions, file or shipped().get(self.name))

    def _deleted_since(self, time: float) -> set[str]:
        """The ids of the cells whose deletion JupyterLab has reported since then."""
        deleted = set()
        for execution in self._executions:
            if execution.request and execution.sent > time:
                deleted.update(execution.metadata.get("deletedCells", ()))
        return deleted

    def _add_execution(self, source: str) -> None:
        count = len(self._executions) + 1
        self._executions.append(Execution(source, count, request=self.shell.get_parent()))

    def _before_cell(self, info: Any) -> None:
        if _is_cell(info):
            self._add_execution(info.raw_cell)
            if self._is_open:
                self._box_warnings()

    def _after_cell(self, result: Any) -> None:
        if result and not _is_cell(result.info):
            return
        if warnings.showwarning is _show_in_box:
            warnings.showwarning = self._showwarning
        execution = self._executions[-1]
        self._add_printed(execution)
        if not (result and result.success):  # an interrupt may leave no result
            execution.failed = True
            self._is_open = False
            is_last_cell = ".report()" in execution.source  # where Run All leaves the page
            if is_in_jupyterlab() and not is_last_cell:
                scroll_to_cell()

    def _add_printed(self, execution: Execution) -> None:
        outputs = self.shell.history_manager.outputs.get(execution.count, ())
        streams = [
            output.bundle["stream"] for output in outputs if output.output_type == "out_stream"
        ]
        execution.printed = "".join("".join(stream) for stream in streams)

    def _capture(self, message: dict) -> dict:
        execution = self._executions[-1]
        is_from_cell = message["parent_header"].get("msg_id") == execution.request["msg_id"]
        if is_from_cell and message["msg_type"] in ("display_data", "execute_result"):
            execution.outputs.append(message["content"])
        return message

    def _box_warnings(self) -> None:
        """Until this cell ends, show warnings as cautions, so that they reach the report."""
        if warnings.showwarning is not _show_in_box:
            self._showwarning = warnings.showwarning
            warnings.showwarning = _show_in_box


@cache
def session_of(shell: Any) -> Session:
    """The one session of this kernel."""
    return Session(shell)


def start_afresh(shell: Any, environment: dict[str, str]) -> None:
    """Make the kernel ready for another notebook: it keeps its imports, and forgets all else."""
    session_of(shell).end()
    session_of.cache_clear()
    shell.reset()
    os.environ.update(environment)
    with warnings.catch_warnings():  # which makes Python forget the warnings that it has given
        pass


def _is_cell(info: Any) -> bool:
    """Editors run code of their own in the kernel, which they keep out of the history."""
    return bool(info.store_history and info.raw_cell.strip())


def _last_parameters_cell(sources: list[str], file: Notebook | None) -> int | None:
    """The position of the last source that sets most of the notebook's parameters.

    A kernel is not told of tags. Without a tagged cell in the file, the parameters are the names
    in the first cell that sets one of the package's.
    """
    names = set(file.parameters) if file else set()
    last = None
    for position, source in enumerate(sources):
        assigned = declarations(source).keys()
        if not names and assigned & known().keys():
            names = set(assigned)
        is_papermills = last == position - 1 and _is_injected(source)
        if len(assigned & names) > len(names) / 2 and not is_papermills:
            last = position
    return last


def _is_injected(source: str) -> bool:
    is_annotated = any(parameter.kind for parameter in declarations(source).values())
    return source.startswith(INJECTED) and not is_annotated


def _show_in_box(message: Any, category: type, *where: Any, **more: Any) -> None:
    """A warning as a box of its own, without the path of the file that raised it."""
    markup.say(f"{category.__name__}: {message}", "caution")
