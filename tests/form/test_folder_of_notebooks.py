"""What ``pisalab lab`` does to a folder, and how the other commands pass its start page by."""

import re

import nbformat
import pytest
from nbformat.sign import NotebookNotary

from pisalab.cli import main
from pisalab.form.lab import prepare
from pisalab.form.questions import QUESTIONS
from pisalab.paths import bundled
from pisalab.run.declared import shipped
from pisalab.run.plan import choose_notebooks

ORIGINAL = bundled("notebooks") / "00_start.ipynb"


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / ".jupyter"))
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / ".jupyter"))


def is_trusted(page):
    return NotebookNotary().check_signature(nbformat.read(page, 4))


def test_the_start_page_links_to_every_question():
    linked = re.findall(r"\((\w+)\.ipynb\)", ORIGINAL.read_text("utf-8"))
    assert linked == [question.stem for question in QUESTIONS]


def test_notebooks_that_are_there_get_only_the_start_page(tmp_path):
    (tmp_path / "01_data.ipynb").write_text("mine")
    assert prepare(tmp_path).read_bytes() == ORIGINAL.read_bytes()
    assert sorted(path.stem for path in tmp_path.rglob("*.ipynb")) == ["00_start", "01_data"]
    assert (tmp_path / "01_data.ipynb").read_text() == "mine"


def test_a_used_page_gets_its_button_back_and_an_edited_one_is_not_touched_or_trusted(tmp_path):
    page = prepare(tmp_path)
    notebook = nbformat.read(page, 4)
    notebook.cells[1].outputs = [nbformat.v4.new_output("display_data", {"text/html": "old"})]
    nbformat.write(notebook, page)
    assert nbformat.read(prepare(tmp_path), 4) == nbformat.read(ORIGINAL, 4)
    assert is_trusted(page)

    notebook.cells[1].source += "\nprint(1)"
    nbformat.write(notebook, page)
    assert nbformat.read(prepare(tmp_path), 4) == notebook
    assert not is_trusted(page)


def test_run_and_report_pass_the_start_page_by(tmp_path, capsys):
    page = prepare(tmp_path)
    every_file = sorted(map(str, page.parent.glob("*.ipynb")))
    for names in ([], every_file):
        assert [notebook.path.stem for notebook in choose_notebooks(names, {})] == list(shipped())
    assert main(["run", "00"]) == 1
    assert main(["report", str(page)]) == 1
    assert capsys.readouterr().err.count("00_start is a form") == 2
