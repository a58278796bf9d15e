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
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager

from pisalab.errors import RunFailed
from pisalab.run.plan import Step


def execute(step: Step, staging: Path) -> None:
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    with _own_kernel() as manager:
        try:
            notebook = papermill.execute_notebook(
                str(step.path),
                None,
                step.given | ({"out": str(staging.absolute())} if step.takes_out else {}),
                kernel_name=NATIVE_KERNEL_NAME,
                kernel_manager_class=manager,
                progress_bar=False,
                request_save_on_cell_execute=False,
                stderr_file=sys.stderr,
                extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
            )
        except papermill.PapermillExecutionError as error:
            raise RunFailed(
                f"failed in cell {error.exec_count}. {error.ename}: {error.evalue.rstrip('.')}."
            ) from None
        except RuntimeError as error:
            raise RunFailed(
                f"lost its kernel ({error}). If memory ran out, set jobs to 1."
            ) from None
    (staging / "notebooks").mkdir(exist_ok=True)
    nbformat.write(_tidied(notebook), staging / "notebooks" / step.path.name)


@contextmanager
def _own_kernel() -> Iterator[type]:
    """A kernel manager whose processes end with the block, and at once on Ctrl-C.

    Ctrl-C kills the kernel and lets papermill unwind from that, since an exception in the middle
    of its event loop would leave tracebacks on the terminal.
    """
    kernels: list[Any] = []
    signals: list[int] = []

    class Manager(AsyncKernelManager):
        """Ignores installed kernels: one called python3 may belong to any environment."""

        def __init__(self, **options: Any) -> None:
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**options)
            kernels.append(self.provisioner.process)  # type: ignore[union-attr]
            if signals:
                end()

    def end() -> None:
        for kernel in kernels:
            with suppress(OSError):  # the whole group, or a killed kernel's workers would live on
                os.killpg(kernel.pid, signal.SIGKILL) if hasattr(os, "killpg") else kernel.kill()

    def stop(number: int, frame: Any) -> None:
        signals.append(number)
        end()

    previous = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield Manager
    finally:
        end()
        for number, handler in previous.items():
            signal.signal(number, handler)
        if signals:
            raise KeyboardInterrupt


def _tidied(notebook: Any) -> Any:
    """Without timings, progress bars and the staging folder, two runs give the same file."""
    notebook.metadata.pop("papermill", None)
    for cell in notebook.cells:
        cell.metadata = {"tags": tags} if (tags := cell.metadata.get("tags")) else {}
        if "injected-parameters" in (tags or ()):
            cell.id = "injected"
            cell.source = "\n".join(
                line for line in cell.source.splitlines() if not line.startswith("out = ")
            )
        if cell.cell_type == "code":
            cell.outputs = [
                output
                for output in cell.outputs
                if not (output.get("name") == "stderr" and "\r" in output.text)
            ]
    return notebook
