"""The part of the form that follows a run: its progress, a way to stop it, and its links."""

import os
from collections.abc import Callable
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import quote

import ipywidgets as widgets

from pisalab import markup
from pisalab.display import counted, listing
from pisalab.form.job import Job

#: The files to download, if a run has them, with the words of their links.
DOWNLOADS = {
    "paper.docx": "the paper for Word",
    "tables.docx": "the tables for Word",
    "tables.xlsx": "the tables for Excel",
}


class RunMonitor(widgets.VBox):
    """The buttons Run and Stop, and below them what the run is doing and what it gave."""

    def __init__(self, show_mistake: Callable[[str], None]) -> None:
        self.show_mistake = show_mistake
        self.job: Job | None = None
        self.thread: Thread | None = None
        self.run_button = widgets.Button(description="Run", button_style="primary")
        self.stop_button = widgets.Button(description="Stop", disabled=True)
        self.bar = widgets.IntProgress(layout={"visibility": "hidden"})
        self.status = widgets.HTML()
        # JupyterLab makes links to files work in an output, but not in an HTML widget.
        self.links = widgets.Output()
        buttons = widgets.HBox([self.run_button, self.stop_button, self.bar])
        super().__init__([buttons, self.status, self.links])
        self.stop_button.on_click(self._stop)

    def clear(self) -> None:
        """Take away what the run before has left on the page."""
        self.status.value = ""
        self.links.outputs = ()

    def follow(self, job: Job, notebook_count: int, out: Path) -> None:
        """Show the job's progress from a thread, so that the form still answers to Stop."""
        self.job = job
        self.run_button.disabled = True
        self.stop_button.disabled = False
        self.bar.max = notebook_count + 1  # the last step is the report
        self.bar.value = 0
        self.bar.layout.visibility = "visible"
        self.status.value = "Checking the data and the parameters."
        self.thread = Thread(target=self._watch, args=[job, notebook_count, out], daemon=True)
        self.thread.start()

    def _watch(self, job: Job, notebook_count: int, out: Path) -> None:
        try:
            for line in job.lines():
                self.bar.value = len(job.finished)
                done = f"{len(job.finished)} of {counted(notebook_count, 'question')} answered."
                self.status.value = f"{done} <code>{markup.text(line)}</code>"
            self._show_end(job, out)
        finally:
            self.bar.layout.visibility = "hidden"
            self.stop_button.disabled = True
            self.run_button.disabled = False

    def _show_end(self, job: Job, out: Path) -> None:
        self.clear()
        if not job.error:
            data = {"text/html": links(out), "text/plain": f"The report is in {out}."}
            self.links.outputs = ({"output_type": "display_data", "data": data, "metadata": {}},)
        elif job.stopped:
            self.status.value = "Stopped before the report was written."
        else:
            self.show_mistake(job.error)

    def _stop(self, button: Any) -> None:
        self.stop_button.disabled = True
        if self.job:
            self.job.stop()


def links(out: Path) -> str:
    """A sentence with links from this notebook to the report and the Office files of a run."""
    base = quote(Path(os.path.relpath(out)).as_posix())
    downloads = []
    for name, words in DOWNLOADS.items():
        if (out / name).exists():
            downloads.append(f'<a href="{base}/{name}" download="{name}">{words}</a>')
    return (
        f'<p><b>Done. Open <a href="{base}/report.html">the report</a>,</b> '
        f"or download {listing(downloads, 'or')}.</p>"
    )
