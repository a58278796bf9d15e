"""A progress bar for whatever takes more than a moment."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from multiprocessing import parent_process
from threading import Event, Thread
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")
#: Set in the kernels of `pisalab run`, which shows their progress and writes their report.
RUNNER = "PISALAB_RUNNER"


def progress(
    items: Iterable[T], what: str, total: int | None = None, **options: Any
) -> Iterable[T]:
    """The items, with a bar on the terminal or in the notebook's cell that leaves no trace."""
    file = _Cell() if kernel() and RUNNER not in os.environ else sys.stderr
    options |= {"disable": True} if parent_process() else {}  # a worker's bar would garble ours
    return tqdm(items, what, total, False, file, 78, 1, position=0, delay=2, **options)


@contextmanager
def waiting(what: str) -> Iterator[None]:
    """A running clock, for work that has no steps to count."""
    done = Event()
    seconds = progress(iter(lambda: done.wait(1), True), what, bar_format="{desc}: {elapsed}")
    clock = Thread(target=list, args=[seconds], daemon=True)
    clock.start()
    try:
        yield
    finally:
        done.set()
        clock.join()


def kernel() -> Any:
    """The IPython shell of the notebook that is running, if one is."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


class _Cell:
    """One line of output that is rewritten. JupyterLab would paint stderr as an error."""

    encoding = "utf-8"
    handle: Any = None

    def write(self, text: str) -> None:
        bar = {"text/plain": text.strip()} if text.strip() else {}
        options = {"raw": True, "metadata": {"pisalab": {"kind": "progress"}}}
        if self.handle:
            self.handle.update(bar or {"text/html": ""}, **options)
        elif bar:
            self.handle = sys.modules["IPython"].display.display(bar, display_id=True, **options)
