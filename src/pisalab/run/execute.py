"""Runs notebooks through papermill.

A kernel's imports take longer than many a notebook, so the package's own notebooks take over each
other's kernels. A notebook with any other code gets a new kernel, which ends with it.
"""

import logging
import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from jupyter_client.kernelspec import NATIVE_KERNEL_NAME

from pisalab.errors import InputError, NotApplicable, RunFailed
from pisalab.paths import shareable
from pisalab.run.declared import Notebook
from pisalab.run.kernel import Kernel
from pisalab.run.plan import Step

if TYPE_CHECKING:
    from papermill import PapermillExecutionError

MOST_STARTS = 5  # another program may take a port between its choice and the kernel's start


class Runner:
    """Executes notebooks into a folder, from any thread, until it is stopped."""

    def __init__(self, staging: Path) -> None:
        self.staging = staging.absolute()
        self.stopped = False
        self.running: dict[str, Kernel] = {}  # by the notebook's stem
        self._ahead: dict[str, Kernel] = {}  # started before their notebook's turn
        self._spare: list[Kernel] = []  # whose notebook is done
        self._lock = Lock()  # so that `stop` misses no kernel that is on its way between these
        logging.getLogger("papermill").setLevel(logging.CRITICAL)

    def start_ahead(self, notebook: Notebook) -> None:
        """Start the notebook's kernel, so that it is ready when the notebook's turn comes."""
        self._ahead[notebook.path.stem] = Kernel(notebook, self.staging)

    def execute(self, step: Step) -> None:
        """Run the notebook, and write it with its outputs.

        Raises `NotApplicable` if the notebook does, and `RunFailed` for any other failure.
        """
        # These take a second to import, which the first kernels and a refusal should not wait for.
        import nbformat
        from papermill import PapermillExecutionError

        for attempt in range(1, MOST_STARTS + 1):
            try:
                notebook = self._run_papermill(step)
                break
            except PapermillExecutionError as error:
                raise _cell_failure(error) from None
            except RuntimeError as error:
                retry = _never_started(error) and attempt < MOST_STARTS and not self.stopped
                if not retry:
                    raise RunFailed(
                        f"lost its kernel ({error}). If memory ran out, set jobs to 1."
                    ) from None
        _make_shareable(notebook, step)
        folder = self.staging / "notebooks"
        folder.mkdir(exist_ok=True)
        nbformat.write(notebook, folder / step.notebook.path.name)

    def stop(self) -> None:
        """End every kernel at once. papermill then unwinds by itself."""
        with self._lock:
            self.stopped = True
            for kernel in self.running.values():
                kernel.kill()
        self.close_idle()

    def close_idle(self, keep: Collection[str] = ()) -> None:
        """End the kernels that run no notebook, but for those that wait for the stems to ``keep``."""
        with self._lock:
            for stem in self._ahead.keys() - set(keep):
                self._ahead.pop(stem).close()
            while self._spare:
                self._spare.pop().close()

    def watch(self) -> None:
        """Note each kernel's workers, where they cannot be found once it has died: on Windows."""
        if not hasattr(os, "killpg"):
            for kernel in list(self.running.values()):
                kernel.note_workers()

    def _run_papermill(self, step: Step) -> Any:
        import nbformat
        import papermill

        parameters = dict(step.given)
        if "out" in step.notebook.parameters:
            parameters["out"] = str(self.staging)
        # Given the path itself, papermill would read braces in it as fields.
        notebook = nbformat.read(step.notebook.path, as_version=4)
        with self._kernel_for(step.notebook) as kernel:
            return papermill.execute_notebook(
                notebook,
                output_path=None,
                parameters=parameters,
                kernel_name=NATIVE_KERNEL_NAME,
                km=kernel,
                progress_bar=False,
                request_save_on_cell_execute=False,
                stderr_file=sys.stderr,
                shutdown_kernel="immediate",
            )

    @contextmanager
    def _kernel_for(self, notebook: Notebook) -> Iterator[Kernel]:
        stem = notebook.path.stem
        with self._lock:
            kernel = self._take_kernel(notebook)
            self.running[stem] = kernel
        is_reusable = False
        try:
            yield kernel
            is_reusable = notebook.is_as_shipped()
        finally:
            with self._lock:
                del self.running[stem]
                if is_reusable and not self.stopped:
                    kernel.disconnect()
                    self._spare.append(kernel)
                else:
                    kernel.close()

    def _take_kernel(self, notebook: Notebook) -> Kernel:
        if self.stopped:
            raise RuntimeError("The run was stopped")
        if notebook.path.stem in self._ahead:
            return self._ahead.pop(notebook.path.stem)
        if self._spare and notebook.is_as_shipped():
            kernel = self._spare.pop()
            kernel.hand_over(notebook)
            return kernel
        return Kernel(notebook, self.staging)


def _cell_failure(error: "PapermillExecutionError") -> Exception:
    """What to raise for a cell that failed. A `RunFailed` reads on from the notebook's name."""
    if error.ename == NotApplicable.__name__:
        return NotApplicable(error.evalue)
    message = error.evalue.rstrip(".")
    if error.ename == InputError.__name__:
        return RunFailed(f"stopped. {message}.")
    return RunFailed(f"failed in cell {error.exec_count}. {error.ename}: {message}.")


def _never_started(error: RuntimeError) -> bool:
    return "replying to kernel_info" in str(error) or "didn't respond" in str(error)


def _make_shareable(notebook: Any, step: Step) -> None:
    """Drop timings, progress bars and this machine's folders, so that two runs give one file."""
    notebook.metadata.pop("papermill", None)
    for cell in notebook.cells:
        tags = cell.metadata.get("tags") or []
        cell.metadata = {"tags": tags} if tags else {}
        if "injected-parameters" in tags:
            lines = [f"{name} = {value!r}" for name, value in shareable(step.given).items()]
            cell.id = "injected"
            cell.source = "\n".join(["# Parameters", *lines])
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
