"""The form's widgets, used as a browser would use them."""

import html
import time

import pandas as pd
import psutil
import pytest

from pisalab import StudyForm
from pisalab.files.reader import FileReader
from pisalab.form.monitor import links
from pisalab.run.plan import read_parameters

PATIENCE = 120  # seconds


@pytest.fixture
def form(tmp_path, pupils):
    pupils.to_csv(tmp_path / "pupils.csv", index=False)
    return StudyForm(tmp_path)


@pytest.fixture
def saved(form, monkeypatch):
    """Click Run, and give the parameters that the command would get, without starting it."""

    def click():
        commands = []
        monkeypatch.setattr("pisalab.form.page.Job", lambda words, _: commands.append(words))
        monkeypatch.setattr(form.monitor, "follow", lambda *arguments: None)
        form.monitor.run_button.click()
        assert form.mistake.value == ""
        [words] = commands
        return read_parameters(form.folder.path / words[words.index("-f") + 1])

    return click


def visible(form):
    return [box for box in form.predictors.boxes if box.layout.display != "none"]


def test_1100_variables_are_searched_without_reading_a_row(form, spss, saved, monkeypatch):
    columns = {f"V{number}": [1.0, 2.0] for number in range(1100)} | {"CNT": ["FIN", "EST"]}
    labels = {"V7": "Books at home", "V1099": "Hours of sleep"}
    countries = {"CNT": {"FIN": "Finland", "EST": "Estonia"}}
    path = spss(columns, countries, column_labels=labels)
    monkeypatch.setattr(FileReader, "read", lambda *arguments: pytest.fail("a row was read"))
    form.path.value = f'"{path}"'
    assert "1,101" in form.predictors.count.value
    form.fields["country"].value = "Finland (FIN)"
    for word in ("SLEEP", "home books"):
        form.predictors.query.value = word
        [box] = visible(form)
        assert not box.value
        box.value = True
    form.predictors.query.value = ""
    assert [box.description for box in visible(form) if box.value] == ["V7: Books at home"]
    assert saved() == {"data": str(path), "country": "FIN", "predictors": ["V1099", "V7"]}


def test_an_opened_file_keeps_all_that_was_not_changed(form, saved, tmp_path):
    content = (
        "data: pupils.csv,more.csv\noutcome: grade\npredictors: all\ncountry: NO\n"
        "missing: [99, '007']\nwhere: [hours>2, sleep<p25]\nquick: yes\n"
    )
    (tmp_path / "mine.yaml").write_text(content)
    original = read_parameters(tmp_path / "mine.yaml")
    form.refresh_button.click()
    form.saved.value = "mine.yaml"
    assert form.data.value == ("pupils.csv", "more.csv")
    assert len(visible(form)) == 4
    assert saved() == original
    assert form.name.value == "mine"

    form.fields["outcome"].value = "sleep"
    form.predictors.chosen.value = ["ho*"]
    assert saved() == original | {"outcome": "sleep", "predictors": ["ho*"]}
    assert "This one is mine-2.yaml" in form.command.value
    assert (tmp_path / "mine.yaml").read_text() == content


def test_other_data_drop_only_the_choices_that_they_lack(form, saved, save):
    save(pd.DataFrame({"hours": [1, 2], "age": [3, 4]}), "other.csv")
    form.refresh_button.click()
    form.data.value = ["pupils.csv"]
    form.fields["outcome"].value = "grade"
    form.predictors.chosen.value = ["hours", "sleep"]
    form.data.value = ["other.csv"]
    assert saved() == {"data": "other.csv", "predictors": ["hours"]}
    assert "sleep and grade" in form.data_message.value
    form.data.value = ["other.csv", "pupils.csv"]
    assert saved()["data"] == ["other.csv", "pupils.csv"]


def test_a_mistake_in_the_data_is_one_line_and_can_be_mended_in_the_form(form, book):
    form.path.value = "<b>pupil.csv"
    assert "There is no file" in form.data_message.value
    assert "<b>" not in form.data_message.value
    rows = [[number, number + 1] for number in range(5)]
    form.path.value = str(book(first=[["a", "b"], *rows], second=[["c", "d"], *rows]))
    assert "Set sheet" in form.data_message.value
    form.further.value = "sheet: second"
    assert [box.description for box in visible(form)] == ["c", "d"]


def test_a_mistake_that_the_command_finds_is_its_one_line(form):
    form.data.value = ["pupils.csv"]
    form.fields["outcome"].value = "grade"
    form.predictors.chosen.value = ["huors"]
    form.monitor.run_button.click()
    form.monitor.thread.join(PATIENCE)
    assert "no column 'huors'. Did you mean hours?" in html.unescape(form.mistake.value)
    assert not form.monitor.links.outputs
    assert not form.monitor.run_button.disabled


def test_stop_ends_the_command_and_its_kernels(form):
    before = set(psutil.Process().children(recursive=True))
    form.data.value = ["stand-in"]
    form.ticks["09"].value = False
    form.monitor.run_button.click()
    started = set()
    while len(started) < 2:  # the command and a kernel
        assert form.monitor.thread.is_alive()
        time.sleep(0.1)
        started = set(psutil.Process().children(recursive=True)) - before
    form.monitor.stop_button.click()
    form.monitor.thread.join(PATIENCE)
    assert form.monitor.status.value.startswith("Stopped")
    assert form.mistake.value == ""
    for process in started:
        assert not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    assert not (form.folder.out("study") / "report.html").exists()


def test_the_paper_is_linked_if_the_run_has_one(tmp_path, monkeypatch):
    out = tmp_path / "runs" / "ö"
    out.mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    (out / "tables.docx").touch()
    assert "paper.docx" not in links(out)
    (out / "paper.docx").touch()
    assert 'href="runs/%C3%B6/paper.docx"' in links(out)
