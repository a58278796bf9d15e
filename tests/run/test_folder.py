"""A run's folder holds one run whole, and loses nothing of the user's."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from pisalab import InputError, resolve
from pisalab.cli import main
from pisalab.results import Results
from pisalab.run.folder import staged

FORMAT_1 = Path(__file__).parent / "format_1"  # notebook 01 on the stand-in, by version 0.1


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fake_run(*names):
    with staged(Path("out"), {}) as staging:
        for name in names:
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(f"{name} of {len(names)}")


def files():
    paths = filter(Path.is_file, Path("out").rglob("*"))
    return {path.relative_to("out").as_posix(): path.read_bytes() for path in paths}


@pytest.mark.parametrize("name", ["thesis.docx", "run.json"])
def test_a_folder_of_the_users_own_is_refused(name):
    Path("out").mkdir()
    Path("out", name).write_text("{}")
    with pytest.raises(InputError, match="not from `pisalab run`"):
        fake_run("report.html")
    assert files() == {name: b"{}"}


def test_what_windows_leaves_in_a_folder_does_not_count():
    Path("out").mkdir()
    Path("out/desktop.ini").touch()
    fake_run("report.html")
    assert files().keys() == {"desktop.ini", "report.html", "run.json"}


def test_a_second_run_replaces_the_first_and_nothing_else():
    fake_run("report.html", "tables/old.csv", "figures/old.png")
    Path("out/tables/mine.csv").write_text("mine")
    fake_run("report.html")
    assert (before := files()).keys() == {"report.html", "run.json", "tables/mine.csv"}
    with pytest.raises(InputError, match="would overwrite it"):
        fake_run("report.html", "tables/mine.csv")
    assert files() == before


def test_an_edited_file_is_kept_beside_the_new_one(capsys):
    for edit in (b"first", b"second"):
        fake_run("tables.docx")
        Path("out/tables.docx").write_bytes(edit)
    fake_run("tables.docx")
    assert [files()[f"tables-edited{end}.docx"] for end in ("", "-2")] == [b"first", b"second"]
    assert "kept as tables-edited.docx" in capsys.readouterr().err


@pytest.mark.parametrize("fault", [PermissionError, KeyboardInterrupt])
@pytest.mark.parametrize("step", range(5))
def test_a_swap_that_fails_at_any_step_is_rolled_back(monkeypatch, fault, step):
    fake_run("report.html", "tables.docx")
    before, rename, steps = files(), Path.rename, iter(range(99))

    def failing(path, target):
        if next(steps) == step:
            raise fault
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(fault):
        fake_run("report.html")
    assert files() == before


@pytest.mark.parametrize("step", range(5))
def test_the_next_run_finishes_a_swap_that_was_killed(step):
    fake_run("report.html", "tables.docx")
    script = f"""
import os, pathlib
from pisalab.run.folder import staged
rename, steps = pathlib.Path.rename, iter(range(99))
pathlib.Path.rename = lambda *paths: os._exit(9) if next(steps) == {step} else rename(*paths)
with staged(pathlib.Path("out"), {{}}) as staging:
    (staging / "report.html").write_text("new")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    with pytest.raises(ZeroDivisionError), staged(Path("out"), {}):
        raise ZeroDivisionError
    assert files().keys() == {"report.html", "run.json"} and files()["report.html"] == b"new"


def test_a_second_writer_is_refused():
    with staged(Path("out"), {}) as staging:
        (staging / "report.html").write_text("first")
        with pytest.raises(InputError, match="another run is writing"):
            fake_run("report.html")
    assert files()["report.html"] == b"first"


def test_a_notebook_never_mixes_its_results_with_others(pupils):
    def show(stem):
        return Results(resolve(stem, {"data": "stand-in", "out": "out"}))

    first = show("20_mine")
    first.save("old", pupils.describe())
    first.report()
    show("20_mine").save("new", pupils.describe())
    assert files().keys() == {"run.json", "tables/new.csv"}
    with pytest.raises(InputError, match="another run has written"):
        first.save("late", pupils.describe())
    with pytest.raises(InputError, match="holds the results of 20_mine"):
        show("21_other")


def test_a_folder_of_format_1_is_reported_and_replaced_with_its_edits_kept():
    shutil.copytree(FORMAT_1, "out")
    Path("out/tables.docx").write_text("edited")
    record = json.loads(files()["run.json"])
    assert record["pisalab_format"] == 1
    assert main(["report", "out/notebooks/01_data.ipynb", "--out", "again"]) == 0
    page, book = (
        Path("again/report.html").read_text("utf-8"),
        openpyxl.load_workbook("again/tables.xlsx"),
    )
    assert "The sample is" in page and "synthetic" in page and book["sample_flow"].max_row > 2
    assert Path("again/tables/sample_flow.csv").read_bytes() == files()["tables/sample_flow.csv"]
    for name, time in {**dict.fromkeys(files(), 1), "run.json": 2, "tables.docx": 3}.items():
        os.utime(Path("out", name), (time, time))
    fake_run("report.html")
    assert files().keys() == {"report.html", "run.json", "tables-edited.docx"}
