"""From choices to a parameter file and a command, and back, without any widget."""

import shutil

import pytest

from pisalab.errors import InputError
from pisalab.form import choices
from pisalab.form.lab import copy_notebooks
from pisalab.form.questions import QUESTIONS
from pisalab.form.study import Study, StudyFolder
from pisalab.run.declared import shipped
from pisalab.run.plan import read_parameters

MATH = Study(["01"], {"data": "stand-in", "outcome": "MATH"})
READ = Study(["01"], {"data": "stand-in", "outcome": "READ"})


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "study").mkdir()
    return StudyFolder(tmp_path / "study")


def finish(folder, name):
    folder.out(name).mkdir(parents=True)
    (folder.out(name) / "report.html").touch()


def test_every_notebook_has_its_question():
    assert set(shipped()) <= {question.stem for question in QUESTIONS}


def test_a_question_is_offered_when_its_notebook_is_there(tmp_path):
    copy_notebooks(tmp_path / "notebooks")
    transfer = tmp_path / "notebooks" / "14_transfer.ipynb"
    transfer.unlink(missing_ok=True)
    assert "14" not in [question.number for question in StudyFolder(tmp_path).questions]
    shutil.copyfile(tmp_path / "notebooks" / "01_data.ipynb", transfer)
    assert "14" in [question.number for question in StudyFolder(tmp_path).questions]


def test_any_text_comes_back_from_the_file_as_it_was(folder):
    parameters = {
        "data": ["C:\\new\\öğrenci #1.sav", "b, c.csv"],
        "country": "NO",
        "predictors": ["007", "hours: home", "*ST", "a\nb"],
    }
    name = folder.save(Study(["08", "10"], parameters), "my study; 2")
    assert name == "my-study-2"
    assert read_parameters(folder.file(name)) == parameters
    assert folder.open("my-study-2.yaml") == Study(["08", "10"], parameters)


@pytest.mark.parametrize("content", ["outcome: SCIE  # mine\n", "not: [valid"])
def test_a_file_of_the_users_is_never_overwritten(folder, content):
    folder.file("study").write_text(content)
    assert folder.save(MATH, "study") == "study-2"
    assert folder.file("study").read_text() == content


def test_a_file_that_says_the_same_is_used_as_it_is(folder):
    content = "# my notes\noutcome: MATH\ndata: stand-in\n"
    folder.file("mine").write_text(content)
    assert folder.save(MATH, "mine") == "mine"
    assert folder.file("mine").read_text() == content


def test_only_an_unedited_attempt_without_a_report_is_replaced(folder):
    assert folder.save(MATH, "study") == "study"
    assert folder.save(READ, "study") == "study"
    finish(folder, "study")
    assert folder.save(READ, "study") == "study"
    assert folder.save(Study(["08"], READ.parameters), "study") == "study-2"
    folder.file("study-2").write_text("outcome: SCIE")
    assert folder.save(MATH, "study-2") == "study-3"
    assert folder.open("study.yaml") == READ


def test_results_without_a_parameter_file_are_kept_too(folder):
    finish(folder, "default")
    assert folder.save(MATH, "default") == "default-2"


def test_a_field_that_no_ticked_notebook_has_is_left_out(folder):
    fields = {"data": "stand-in", "by": "IMMIG", "country": ""}
    assert folder.compose(["01"], fields, "seed: 3").parameters == {"data": "stand-in", "seed": "3"}
    assert folder.compose(["10", "01"], fields, "").parameters["by"] == "IMMIG"
    assert folder.compose(["11"], {"data": ""}, "") == Study(["11"], {})
    with pytest.raises(InputError, match="by is set in its field and"):
        folder.compose(["10"], fields, "by: gender")
    with pytest.raises(InputError, match="at least one question"):
        folder.compose([], fields, "")


def test_a_file_without_a_command_gets_notebooks_for_all_its_parameters(folder):
    folder.file("old").write_text("printed: r=0.9\n")
    assert folder.open("old.yaml").numbers == ["01", "09", "12"]


def test_files_of_the_folder_and_the_one_above_are_offered(folder):
    for name in ("a, b.SAV", "../above.csv", "~$open.xlsx", "notes.docx"):
        (folder.path / name).touch()
    assert list(choices.data_choices(folder.path))[:3] == [
        "a, b.SAV",
        "../above.csv",
        "pisa2015-tur",
    ]
    assert folder.data_files("a, b.SAV") == ["a, b.SAV"]
    assert folder.data_files("a.sav, b.sav") == ["a.sav", "b.sav"]
