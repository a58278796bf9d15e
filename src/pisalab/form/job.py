"""A ``pisalab`` command that runs as a process of its own, can be followed, and can be stopped."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from pisalab.progress import BARS

CLEAN_UP_SECONDS = 10  # how long a stopped command may take to tidy its folder
_ERROR_PREFIX = "pisalab: "
_FINISHED_NOTEBOOK = re.compile(r"\[(\d+)/\d+\] (\S+)")


class Job:
    """Starts the command in a folder. `lines` then follows it to its end.

    Attributes:
        finished: The stems of the notebooks that are done.
        stopped: Whether `stop` was called.
        error: Once it has ended, the one line that says why it failed; else empty.
    """

    def __init__(self, arguments: list[str], folder: Path) -> None:
        self.finished: list[str] = []
        self.stopped = False
        self.error = ""
        self._process = subprocess.Popen(
            # With -P, a user's file such as random.py in that folder replaces no module.
            [sys.executable, "-P", "-m", "pisalab", *arguments],
            cwd=folder,
            env=os.environ | {"PYTHONIOENCODING": "utf-8", BARS: ""},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )

    def lines(self) -> Iterator[str]:
        """Each message and each state of a progress bar, as the command prints it."""
        last_line = ""
        message = ""
        assert self._process.stderr is not None
        with self._process.stderr as output:
            for line in filter(None, map(str.strip, output)):
                last_line = line
                notebook = _FINISHED_NOTEBOOK.search(line)
                if _ERROR_PREFIX in line:  # it may follow a progress bar on the same line
                    message = line.partition(_ERROR_PREFIX)[2]
                elif notebook:
                    self.finished.append(notebook[2])
                yield line
        status = self._process.wait()
        if status != 0:
            self.error = message or f"The run ended with status {status}. {last_line}".strip()

    def stop(self) -> None:
        """End the command and all that it started."""
        if self._process.poll() is not None:
            return
        self.stopped = True
        started = []
        with suppress(psutil.NoSuchProcess):
            started = psutil.Process(self._process.pid).children(recursive=True)
        self._process.terminate()
        try:
            self._process.wait(CLEAN_UP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
        for process in started:  # on Windows the command gets no chance to end its kernels
            with suppress(psutil.NoSuchProcess):
                process.kill()
