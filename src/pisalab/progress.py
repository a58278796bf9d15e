"""A progress bar for whatever takes more than a moment."""

import json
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
#: Set where bars are wanted although they go to no terminal: for the form, and for such a kernel.
#: Its value stands before each bar's title.
BARS = "PISALAB_BARS"
#: A file in the folder that `RUNNER` names. It is there while every core has a notebook to run.
CORES_TAKEN = "cores_taken"

BAR_WIDTH = 78  # characters
DELAY_SECONDS = 2  # work that is done sooner shows no bar
REFRESH_SECONDS = 1
BANNER_SECONDS = 4
BANNER_STYLE = (
    "position:fixed;top:5em;right:4em;z-index:100;padding:0.6em;color:white;background:#0072b2"
)


def progress(
    items: Iterable[T], what: str, total: int | None = None, **options: Any
) -> Iterable[T]:
    """The items, with a bar on the terminal or in the notebook's cell that leaves no trace.

    ``what`` is the bar's title, and the ``options`` are tqdm's. Output to a file gets no bar.
    """
    is_interactive_notebook = kernel() is not None and RUNNER not in os.environ
    output = _CellOutput() if is_interactive_notebook else sys.stderr
    is_worker = parent_process() is not None  # whose bar would garble that of the main process
    if is_worker or not (is_interactive_notebook or shows_bars()):
        return items
    return tqdm(
        items,
        desc=os.environ.get(BARS, "") + what,
        total=total,
        leave=False,
        file=output,
        ncols=BAR_WIDTH,
        mininterval=REFRESH_SECONDS,
        position=0,
        delay=DELAY_SECONDS,
        **options,
    )


def shows_bars() -> bool:
    """Whether somebody is watching this process's messages as they come."""
    return BARS in os.environ or sys.stderr.isatty()


@contextmanager
def waiting(what: str) -> Iterator[None]:
    """A running clock, for work that has no steps to count."""
    done = Event()
    ticks = progress(_ticks_until(done), what, bar_format="{desc}: {elapsed}")
    clock = Thread(target=_run_through, args=[ticks], daemon=True)
    clock.start()
    try:
        yield
    finally:
        done.set()
        clock.join()


def _ticks_until(done: Event) -> Iterator[None]:
    while not done.wait(REFRESH_SECONDS):
        yield


def _run_through(ticks: Iterable[None]) -> None:
    """Take each tick, since that is what redraws the clock."""
    for _ in ticks:
        pass


def kernel() -> Any:
    """The IPython shell of the notebook that is running, or None."""
    if "IPython" not in sys.modules:  # then no notebook is, and importing it would be slow
        return None
    shell = sys.modules["IPython"].get_ipython()
    return shell if hasattr(shell, "kernel") else None


def is_in_jupyterlab() -> bool:
    """Whether JupyterLab sent the cell that is running. Only it lists the deleted cells."""
    shell = kernel()
    return shell is not None and "deletedCells" in shell.get_parent().get("metadata", {})


def scroll_to_cell() -> None:
    """Bring the running cell's output into view, since Run All leaves the page at its end."""
    script = "setTimeout(() => element.scrollIntoView({block: 'center'}), 300)"
    metadata = {"pisalab": {"kind": "progress"}}
    sys.modules["IPython"].display.display(
        {"application/javascript": script}, raw=True, metadata=metadata
    )


def _banner(text: str) -> str:
    """A script that shows the line in its cell, and for a moment on top of the page, wherever it is."""
    return f"""
        element.textContent = {json.dumps(text)};
        document.getElementById("pisalab-progress")?.remove();
        const banner = document.body.appendChild(document.createElement("pre"));
        banner.id = "pisalab-progress";
        banner.textContent = element.textContent;
        banner.style.cssText = {json.dumps(BANNER_STYLE)};
        setTimeout(() => banner.remove(), {1000 * BANNER_SECONDS});
    """


class _CellOutput:
    """A file for tqdm: one line below a cell, rewritten. JupyterLab paints stderr as an error."""

    encoding = "utf-8"
    handle: Any = None  # IPython's, once the line is shown

    def write(self, text: str) -> None:
        """Replace the line by this text. tqdm writes a blank one to clear its bar."""
        text = text.strip()
        content = {"text/plain": text} if text else {"text/html": ""}
        if text and is_in_jupyterlab():
            content["application/javascript"] = _banner(text)
        metadata = {"pisalab": {"kind": "progress"}}
        if self.handle:
            self.handle.update(content, raw=True, metadata=metadata)
        elif text:
            display = sys.modules["IPython"].display.display
            self.handle = display(content, raw=True, metadata=metadata, display_id=True)
