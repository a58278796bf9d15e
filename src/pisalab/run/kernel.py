"""A Jupyter kernel with this very interpreter, which leaves no process behind."""

import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_core.utils import ensure_event_loop

from pisalab.progress import BARS, RUNNER, shows_bars
from pisalab.run.declared import Notebook

_FOR_ALL = {"OPENBLAS_THREAD_TIMEOUT": "4"}  # its idle threads would spin on a neighbour's core
_QUIET = ["--IPKernelApp.log_level=CRITICAL", "--HistoryManager.hist_file=:memory:"]


class Kernel(KernelManager):
    """Starts at once, and makes a shipped notebook's imports while it waits for the first cell."""

    def __init__(self, notebook: Notebook, staging: Path) -> None:
        ensure_event_loop(prefer_selector_loop=True)  # on Windows, the connections need that kind
        super().__init__(
            # An installed kernel called python3 may belong to any environment.
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            client_class="jupyter_client.asynchronous.AsyncKernelClient",  # as papermill needs
        )
        self._client: Any = None  # papermill's connection
        self._handover = ""  # the code that is to run before the next notebook
        self._workers: set[psutil.Process] = set()  # all that it was seen to start
        # Other imports could print, or depend on what the parameters cell does.
        imports = notebook.first_imports() if notebook.is_as_shipped() else ""
        code = f"exec({imports!r}, dict())"  # which sets none of the notebook's names
        self.start_kernel(
            env=os.environ | _FOR_ALL | {RUNNER: str(staging)} | _variables_of(notebook),
            extra_arguments=[*_QUIET, f"--IPKernelApp.code_to_run={code}"],
        )
        self._popen: Any = self.provisioner.process  # type: ignore[union-attr]
        self._process = psutil.Process(self._popen.pid)

    def hand_over(self, notebook: Notebook) -> None:
        """Have it forget the notebook that has run, and get ready for this one."""
        self._handover = f"""
            from pisalab.run.session import start_afresh
            start_afresh(get_ipython(), {_variables_of(notebook)!r})
        """

    def client(self, **options: Any) -> Any:
        """A connection for papermill, which leaves it open. Any handover is its first request."""
        self._client = super().client(**options)
        if self._handover:
            self._client.execute(self._handover, silent=True)
        return self._client

    def note_workers(self) -> None:
        """Remember the workers, which on Windows cannot be found once the kernel has died."""
        with suppress(psutil.Error):
            self._workers.update(self._process.children(recursive=True))

    def kill(self) -> None:
        """End the kernel with its workers, which would otherwise live on."""
        self.note_workers()
        for process in [self._process, *self._workers]:
            with suppress(psutil.Error):  # psutil spares a process that has since got this id
                process.kill()
        # A dead kernel's workers are found by their group, which Windows does not have.
        with suppress(OSError, AttributeError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        """`kill` it, and give up its connections and its file."""
        self.kill()
        self._popen.wait()
        self.disconnect()
        self.cleanup_resources()

    def disconnect(self) -> None:
        """End papermill's connection. Only the thread that used it may do so."""
        if self._client:
            self._client.stop_channels()
            self._client = None


def _variables_of(notebook: Notebook) -> dict[str, str]:
    """The environment variables that tell a kernel which notebook it runs."""
    variables = {"JPY_SESSION_NAME": str(notebook.path)}
    if shows_bars():
        variables[BARS] = f"{notebook.path.stem}, "
    return variables
