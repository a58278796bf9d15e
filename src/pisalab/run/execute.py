"""Notebooks through papermill, in this very interpreter, leaving no process behind."""

import logging
import os
import signal
import sys
from contextlib import suppress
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
_QUIET = ["--IPKernelApp.log_level=CRITICAL", "--HistoryManager.hist_file=:memory:"]
#: Collecting garbage at Python's usual pace takes an eighth of the time of the imports.
_CALM = "--IPKernelApp.exec_lines=__import__('gc').set_threshold(50_000)"


class Runner:
    """Executes notebooks into a folder, from any thread, until it is stopped."""

    def __init__(self, staging: Path) -> None:
        self.staging, self.stopped = staging.absolute(), False
        self.kernels: dict[str, int] = {}  # the process of each notebook that is running
        logging.getLogger("papermill").setLevel(logging.CRITICAL)

    def execute(self, step: Step) -> None:
        """Run the notebook, and write it with its outputs."""
        for tries_left in reversed(range(STARTS)):
            try:
                notebook = self._papermill(step)
                break
            except papermill.PapermillExecutionError as error:
                if error.ename == NotApplicable.__name__:
                    raise NotApplicable(error.evalue) from None
                fault = f"failed in cell {error.exec_count}. {error.ename}:"
                lead = "stopped." if error.ename == "InputError" else fault
                raise RunFailed(f"{lead} {error.evalue.rstrip('.')}.") from None
            except RuntimeError as error:
                unborn = "replying to kernel_info" in str(error) or "didn't respond" in str(error)
                if self.stopped or not (unborn and tries_left):
                    hint = "If memory ran out, set jobs to 1."
                    raise RunFailed(f"lost its kernel ({error}). {hint}") from None
            finally:
                self._end(step.notebook.path.stem)
        (folder := self.staging / "notebooks").mkdir(exist_ok=True)
        nbformat.write(_tidied(notebook, step), folder / step.notebook.path.name)

    def stop(self) -> None:
        """End every kernel at once. papermill then unwinds by itself."""
        self.stopped = True
        for stem in list(self.kernels):
            self._end(stem)

    def _papermill(self, step: Step) -> Any:
        runner, path = self, step.notebook.path
        marks = {RUNNER: str(self.staging), "JPY_SESSION_NAME": str(path)}
        marks["OPENBLAS_THREAD_TIMEOUT"] = "4"  # its idle threads would spin on a neighbour's core

        class Manager(AsyncKernelManager):
            """Ignores installed kernels: one called python3 may belong to any environment."""

            def __init__(self, **options: Any) -> None:
                super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                await super().start_kernel(**options | {"env": os.environ | marks})
                runner.kernels[path.stem] = self.provisioner.process.pid  # type: ignore[union-attr]
                if runner.stopped:
                    runner.stop()

        return papermill.execute_notebook(
            nbformat.read(path, 4),  # papermill would read braces in a path as fields
            None,
            step.given | ({"out": str(self.staging)} if "out" in step.notebook.parameters else {}),
            kernel_name=NATIVE_KERNEL_NAME,
            kernel_manager_class=Manager,
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr,
            extra_arguments=[*_QUIET, _CALM],
            shutdown_kernel="immediate",
        )

    def _end(self, stem: str) -> None:
        """Kill a kernel with its workers, which would otherwise live on."""
        if pid := self.kernels.pop(stem, None):
            with suppress(psutil.Error):
                for process in [*psutil.Process(pid).children(recursive=True), psutil.Process(pid)]:
                    with suppress(psutil.Error):
                        process.kill()
            # A dead kernel's workers are found by their group, which Windows does not have.
            with suppress(OSError, AttributeError):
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
