"""One notebook through papermill, in this very interpreter, leaving no process behind."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import nbformat
import papermill
import psutil
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager

from pisalab.errors import NotApplicable, RunFailed
from pisalab.paths import shareable
from pisalab.progress import RUNNER
from pisalab.run.plan import Step

STARTS = 5  # another program may take a port between its choice and the kernel's start


def execute(step: Step, staging: Path) -> None:
    """Run the notebook, and write it with its outputs into the folder."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    for tries_left in reversed(range(STARTS)):
        try:
            notebook = _papermill(step, staging)
            break
        except papermill.PapermillExecutionError as error:
            if error.ename == NotApplicable.__name__:
                raise NotApplicable(error.evalue) from None
            fault = f"failed in cell {error.exec_count}. {error.ename}:"
            lead = "stopped." if error.ename == "InputError" else fault
            raise RunFailed(f"{lead} {error.evalue.rstrip('.')}.") from None
        except RuntimeError as error:
            unborn = "before replying to kernel_info" in str(error) or "didn't respond" in str(
                error
            )
            if not (unborn and tries_left):
                raise RunFailed(
                    f"lost its kernel ({error}). If memory ran out, set jobs to 1."
                ) from None
    (staging / "notebooks").mkdir(exist_ok=True)
    nbformat.write(_tidied(notebook, step), staging / "notebooks" / step.notebook.path.name)


def _papermill(step: Step, staging: Path) -> Any:
    out = {"out": str(staging.absolute())} if "out" in step.notebook.parameters else {}
    source = nbformat.read(step.notebook.path, 4)  # papermill would read braces in a path as fields
    with _own_kernel(step.notebook.path, staging) as manager:
        return papermill.execute_notebook(
            source,
            None,
            step.given | out,
            kernel_name=NATIVE_KERNEL_NAME,
            kernel_manager_class=manager,
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr,
            extra_arguments=[
                "--IPKernelApp.log_level=CRITICAL",
                "--HistoryManager.hist_file=:memory:",
            ],
        )


@contextmanager
def _own_kernel(path: Path, staging: Path) -> Iterator[type]:
    """A kernel manager whose processes end with the block, and at once on Ctrl-C.

    Ctrl-C kills the kernel and lets papermill unwind from that, since an exception in the middle
    of its event loop would leave tracebacks on the terminal.
    """
    kernels: list[int] = []
    signals: list[int] = []
    marks = {RUNNER: str(staging.absolute()), "JPY_SESSION_NAME": str(path)}

    class Manager(AsyncKernelManager):
        """Ignores installed kernels: one called python3 may belong to any environment."""

        def __init__(self, **options: Any) -> None:
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**options | {"env": os.environ | marks})
            kernels.append(self.provisioner.process.pid)  # type: ignore[union-attr]
            if signals:
                _end(kernels)

    def stop(number: int, frame: Any) -> None:
        signals.append(number)
        _end(kernels)

    previous = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield Manager
    finally:
        _end(kernels)
        for number, handler in previous.items():
            signal.signal(number, handler)
        if signals:
            raise KeyboardInterrupt


def _end(kernels: list[int]) -> None:
    """Kill the kernels with their workers, which would otherwise live on."""
    for pid in kernels:
        with suppress(psutil.Error):
            for process in [*psutil.Process(pid).children(recursive=True), psutil.Process(pid)]:
                with suppress(psutil.Error):
                    process.kill()
        with suppress(
            OSError, AttributeError
        ):  # the workers of a dead kernel; Windows has no groups
            os.killpg(pid, signal.SIGKILL)


def _tidied(notebook: Any, step: Step) -> Any:
    """Without timings, progress bars and this machine's folders, two runs give the same file."""
    notebook.metadata.pop("papermill", None)
    for cell in notebook.cells:
        cell.metadata = {"tags": tags} if (tags := cell.metadata.get("tags")) else {}
        if "injected-parameters" in (tags or ()):
            lines = [f"{name} = {value!r}" for name, value in shareable(step.given).items()]
            cell.id, cell.source = "injected", "\n".join(["# Parameters", *lines])
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook
