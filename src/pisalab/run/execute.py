"""Runs notebooks through papermill, with this very interpreter, and leaves no process behind."""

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

from pisalab.errors import InputError, NotApplicable, RunFailed
from pisalab.paths import shareable
from pisalab.progress import BARS, RUNNER, shows_bars
from pisalab.run.plan import Step

MOST_STARTS = 5  # another program may take a port between its choice and the kernel's start
_QUIET_KERNEL = ["--IPKernelApp.log_level=CRITICAL", "--HistoryManager.hist_file=:memory:"]


class Runner:
    """Executes notebooks into a folder, from any thread, until it is stopped."""

    def __init__(self, staging: Path) -> None:
        self.staging = staging.absolute()
        self.stopped = False
        self.kernels: dict[str, int] = {}  # the process of each notebook that is running
        self._workers: dict[str, set[psutil.Process]] = {}  # all that each was seen to start
        logging.getLogger("papermill").setLevel(logging.CRITICAL)

    def execute(self, step: Step) -> None:
        """Run the notebook, and write it with its outputs.

        Raises `NotApplicable` if the notebook does, and `RunFailed` for any other failure.
        """
        for attempt in range(1, MOST_STARTS + 1):
            try:
                notebook = self._run_papermill(step)
                break
            except papermill.PapermillExecutionError as error:
                raise _cell_failure(error) from None
            except RuntimeError as error:
                retry = _never_started(error) and attempt < MOST_STARTS and not self.stopped
                if not retry:
                    raise RunFailed(
                        f"lost its kernel ({error}). If memory ran out, set jobs to 1."
                    ) from None
            finally:
                self._kill_kernel(step.stem)
        _make_shareable(notebook, step)
        folder = self.staging / "notebooks"
        folder.mkdir(exist_ok=True)
        nbformat.write(notebook, folder / step.notebook.path.name)

    def stop(self) -> None:
        """End every kernel at once. papermill then unwinds by itself."""
        self.stopped = True
        for stem in list(self.kernels):
            self._kill_kernel(stem)

    def watch(self) -> None:
        """Note each kernel's workers, where they cannot be found once it has died: on Windows."""
        if not hasattr(os, "killpg"):
            for stem in list(self.kernels):
                self._note_workers(stem)

    def _run_papermill(self, step: Step) -> Any:
        parameters = dict(step.given)
        if "out" in step.notebook.parameters:
            parameters["out"] = str(self.staging)
        # Given the path itself, papermill would read braces in it as fields.
        notebook = nbformat.read(step.notebook.path, as_version=4)
        return papermill.execute_notebook(
            notebook,
            output_path=None,
            parameters=parameters,
            kernel_name=NATIVE_KERNEL_NAME,
            kernel_manager_class=self._kernel_manager_class(step),
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr,
            extra_arguments=list(_QUIET_KERNEL),
            shutdown_kernel="immediate",
        )

    def _kernel_manager_class(self, step: Step) -> type[AsyncKernelManager]:
        """How papermill is to start this step's kernel, so that the runner can end it."""
        runner = self
        environment = os.environ | {
            RUNNER: str(self.staging),
            "JPY_SESSION_NAME": str(step.notebook.path),
            "OPENBLAS_THREAD_TIMEOUT": "4",  # its idle threads would spin on a neighbour's core
        }
        if shows_bars():
            environment[BARS] = f"{step.stem}, "

        class Manager(AsyncKernelManager):
            """Ignores installed kernels: one called python3 may belong to any environment."""

            def __init__(self, **options: Any) -> None:
                super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                """Start the kernel, and give the runner its process."""
                options["env"] = environment
                await super().start_kernel(**options)
                runner.kernels[step.stem] = self.provisioner.process.pid  # type: ignore[union-attr]
                if runner.stopped:  # while this kernel was starting
                    runner.stop()

            async def shutdown_kernel(self, **options: Any) -> None:  # type: ignore[override]
                """End the kernel, once the runner knows of all its workers."""
                runner._note_workers(step.stem)
                await super().shutdown_kernel(**options)

        return Manager

    def _note_workers(self, stem: str) -> None:
        pid = self.kernels.get(stem)
        if pid:
            with suppress(psutil.Error):
                workers = psutil.Process(pid).children(recursive=True)
                self._workers.setdefault(stem, set()).update(workers)

    def _kill_kernel(self, stem: str) -> None:
        """Kill a kernel with its workers, which would otherwise live on."""
        self._note_workers(stem)
        pid = self.kernels.pop(stem, None)
        if not pid:
            return
        with suppress(psutil.Error):
            psutil.Process(pid).kill()
        for worker in list(self._workers.pop(stem, ())):
            with suppress(psutil.Error):  # psutil spares a process that has since got this id
                worker.kill()
        # A dead kernel's workers are found by their group, which Windows does not have.
        with suppress(OSError, AttributeError):
            os.killpg(pid, signal.SIGKILL)


def _cell_failure(error: papermill.PapermillExecutionError) -> Exception:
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
