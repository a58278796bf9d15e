"""Giving a folder its notebooks, and opening their start page in JupyterLab."""

import os
import shutil
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

from pisalab.paths import bundled
from pisalab.run.declared import START_PAGE, Notebook
from pisalab.run.plan import notebook_folder

#: Tells the form the folder that JupyterLab shows, since no link can lead out of it.
LAB_FOLDER = "PISALAB_LAB_FOLDER"
#: The output of the form's cell until that has run. A click selects the cell, and runs it.
BUTTON = {
    "text/html": (
        '<button data-commandlinker-command="notebook:run-cell" style="font-size:1.4em;'
        "margin:0.5em 0;padding:0.6em 1.6em;border:0;border-radius:4px;cursor:pointer;"
        'color:white;background-color:#0072b2">▶ Open the form</button>'
    ),
    "text/plain": "Run this cell to open the form.",
}


def copy_notebooks(folder: Path) -> dict[Path, bool]:
    """Copy the notebooks that the folder lacks. Returns each file, and whether it is new."""
    folder.mkdir(parents=True, exist_ok=True)
    is_new = {}
    for notebook in sorted(bundled("notebooks").glob("*.ipynb")):
        target = folder / notebook.name
        is_new[target] = not target.exists()
        if is_new[target]:
            shutil.copyfile(notebook, target)
    return is_new


def prepare(folder: Path) -> Path:
    """The folder's start page. The notebooks are copied there first, if it has none."""
    notebooks = notebook_folder(folder)
    if notebooks is None:
        notebooks = folder / "notebooks"
        copy_notebooks(notebooks)
    page = notebooks / f"{START_PAGE}.ipynb"
    original = bundled("notebooks") / page.name
    if not page.exists():
        shutil.copyfile(original, page)
    if _sources(page) == _sources(original):
        _reset_and_trust(page)
    return page


def open_lab(folder: Path, options: Sequence[str]) -> None:
    """Show the start page in a browser, until JupyterLab is shut down. It takes the ``options``."""
    from jupyterlab.labapp import LabApp  # slow, and `pisalab init` has no need of it

    folder = folder.expanduser().resolve()
    address = "/lab/tree/" + prepare(folder).relative_to(folder).as_posix()
    os.environ[LAB_FOLDER] = str(folder)
    print("JupyterLab opens in your browser. Keep this window open, and end it with Ctrl-C.")
    LabApp.launch_instance(
        [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url={address}", *options]
    )


def study_folder() -> Path:
    """The folder of ``pisalab lab`` if this notebook is one of its, or else the notebook's."""
    here = Path.cwd().resolve()
    if here.name == "notebooks" and os.environ.get(LAB_FOLDER) == str(here.parent):
        return here.parent
    return here


def _sources(path: Path) -> list[tuple[str, str]]:
    """The kind and the text of each cell that is not empty."""
    cells = [(cell["cell_type"], "".join(cell["source"])) for cell in Notebook(path).cells]
    return [(kind, source) for kind, source in cells if source]


def _reset_and_trust(page: Path) -> None:
    """Give an unedited start page its button back, and sign it as ``jupyter trust`` would.

    A form that was saved in an earlier session would show as an error. In a page that is not
    signed, JupyterLab answers the button with a warning. Only the package's text gets signed.
    """
    import nbformat  # slow, like JupyterLab
    from nbformat.sign import NotebookNotary

    saved = nbformat.read(page, as_version=4)
    notebook = deepcopy(saved)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.execution_count = None
            cell.outputs = []
            if cell.source:
                cell.outputs.append(nbformat.v4.new_output("display_data", BUTTON))
    if notebook != saved:
        nbformat.write(notebook, page)
    NotebookNotary().sign(notebook)
