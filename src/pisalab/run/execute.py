"""One notebook through papermill, in this very interpreter, leaving no process behind."""

import logging
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager
from nbclient.exceptions import DeadKernelError

from pisalab.errors import RunFailed
from pisalab.run.plan import Step


def execute(step: Step, staging: Path) -> None:
    target = staging / "notebooks" / step.path.name
    target.parent.mkdir(exist_ok=True)
    kernels: list[Any] = []

    class OwnKernel(AsyncKernelManager):
        """Ignores installed kernels: one called python3 may belong to any environment."""

        def __init__(self, **options: Any) -> None:
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**options)
            kernels.append(getattr(self.provisioner, "process", None))

    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    try:
        notebook = papermill.execute_notebook(
            str(step.path),
            None,
            step.given | ({"out": str(staging.absolute())} if step.takes_out else {}),
            kernel_name=NATIVE_KERNEL_NAME,
            kernel_manager_class=OwnKernel,
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        raise RunFailed(
            f"failed in cell {error.exec_count}. {error.ename}: {error.evalue}"
        ) from None
    except DeadKernelError:
        raise RunFailed(
            "lost its kernel, as happens when memory runs out. Try a lower value of jobs."
        ) from None
    finally:
        for process in filter(None, kernels):
            _end_group(process.pid)
    nbformat.write(_tidied(notebook), target)


def _end_group(pid: int) -> None:
    """A kernel that was killed leaves its workers running."""
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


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
