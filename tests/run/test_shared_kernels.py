"""The package's notebooks take over each other's kernels, which must not show in any result."""

import shutil
from pathlib import Path

import nbformat
import psutil
import pytest

from pisalab.cli import main
from pisalab.run import batch, execute
from pisalab.run.declared import shipped

STUDY = ["--quick", "-p", "data", "stand-in", "-p", "predictors", "ESCS,IMMIG"]


@pytest.fixture
def started(tmp_path, monkeypatch):
    """The notebooks for which a kernel was started, in a run that takes one at a time."""
    notebooks = []

    class Counted(execute.Kernel):
        def __init__(self, notebook, staging):
            notebooks.append(notebook.path.stem[:2])
            super().__init__(notebook, staging)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batch, "NOTEBOOKS_AT_ONCE", 1)
    monkeypatch.setattr(execute, "Kernel", Counted)
    return notebooks


def test_a_notebook_gives_the_same_file_in_a_used_kernel_as_in_a_new_one(started):
    assert main(["run", "02", "01", *STUDY, "--out", "second"]) == 0
    assert started == ["02"]
    assert main(["run", "01", *STUDY, "--out", "alone"]) == 0
    tables = [f"tables/{path.name}" for path in Path("alone/tables").glob("*.csv")]
    assert tables
    for name in ["notebooks/01_data.ipynb", *tables]:
        assert Path("second", name).read_bytes() == Path("alone", name).read_bytes()


def test_an_edited_notebook_neither_takes_a_used_kernel_nor_leaves_its_own(started):
    edited = nbformat.read(shipped()["08_survey_estimates"].path, as_version=4)
    edited.cells.insert(-1, nbformat.v4.new_code_cell("import pandas\npandas.DataFrame = None"))
    edited.cells.pop()  # the report, which could not be written now
    nbformat.write(edited, "08_edited.ipynb")
    shutil.copy(shipped()["02_normality"].path, "02_copy.ipynb")
    assert main(["run", "01", "08_edited.ipynb", "02_copy.ipynb", *STUDY]) == 0
    assert started == ["01", "08"]


def test_a_refused_value_leaves_no_kernel_behind(started, capsys):
    before = set(psutil.Process().children())
    assert main(["run", "01", *STUDY, "-p", "outcome", "absent"]) == 1
    assert started == ["01"] and "absent" in capsys.readouterr().err
    assert set(psutil.Process().children()) <= before


def test_with_one_job_a_single_kernel_is_alive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = """import psutil
kernels = [child for child in psutil.Process().parent().children() if "ipykernel" in str(child.cmdline())]
assert len(kernels) == 1"""
    for name in ("first", "second"):
        parameters = nbformat.v4.new_code_cell("jobs: int = -1", metadata={"tags": ["parameters"]})
        cells = [parameters, nbformat.v4.new_code_cell(code)]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, f"{name}.ipynb")
    assert main(["run", "first.ipynb", "second.ipynb", "-p", "jobs", "1"]) == 0
