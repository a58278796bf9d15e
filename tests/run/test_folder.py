"""A run's folder holds one run whole, and loses nothing of the user's."""

import json
import os
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import nbformat
import openpyxl
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from pisalab import InputError, resolve
from pisalab.cli import main
from pisalab.results import Results
from pisalab.run.folder import check_replaceable, staged

FORMAT_1 = Path(__file__).parent / "format_1"  # notebook 01 on the stand-in, by version 0.1
FORMAT_2 = Path(__file__).parent / "format_2"  # notebook 01 on 60 invented rows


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
    with pytest.raises(InputError, match=r"would overwrite it\. The new results are in .*out-new"):
        fake_run("report.html", "tables/mine.csv")
    assert files() == before and Path("out-new/tables/mine.csv").exists()


def test_a_folder_of_the_users_that_is_named_like_ours_stays():
    fake_run("report.html")
    Path("out/.staging").mkdir()
    Path("out/.staging/notes.txt").write_text("mine")
    fake_run("report.html")
    assert files().keys() == {"report.html", "run.json", ".staging/notes.txt"}


def test_the_check_at_the_start_leaves_nothing_behind():
    check_replaceable(Path("runs/first"))
    assert not Path("runs").exists()


def test_a_run_never_replaces_a_file_that_it_reads():
    fake_run("report.html", "tables/means.csv")
    Path("out/mine.csv").write_text("mine")
    check_replaceable(Path("out"), reads=[Path("out/mine.csv")])
    reads = [Path("out/tables/../tables/means.csv").absolute()]
    with pytest.raises(InputError, match="this run reads"):
        check_replaceable(Path("out"), reads)
    with pytest.raises(InputError, match="this run reads"), staged(Path("out"), {}, reads=reads):
        pass


@pytest.mark.parametrize(
    "words",
    [
        "11 -p means out/tables/country_means.csv",
        "11 -p means ~/out/tables/country_means.csv",
        "01 -p data other.csv,out/tables/country_means.csv",
        "11 -f p.yaml",
        "edited.ipynb",
        "out/notebooks/01_data.ipynb",
    ],
)
def test_the_command_knows_what_it_reads(words, monkeypatch, capsys):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(Path.cwd()))
    with staged(Path("out"), {}) as staging:
        shutil.copytree(FORMAT_2 / "notebooks", staging / "notebooks")
        (staging / "tables").mkdir()
        (staging / "tables/country_means.csv").write_text("country,year,mean")
    Path("p.yaml").write_text("means: out/tables/country_means.csv")
    cell = new_code_cell(
        'means = "out/tables/country_means.csv"', metadata={"tags": ["parameters"]}
    )
    nbformat.write(new_notebook(cells=[cell]), "edited.ipynb")
    before = files()
    assert main(["run", *words.split(), "--out", "out"]) == 1 and files() == before
    assert "this run reads" in capsys.readouterr().err


def test_a_report_replaces_a_run_only_if_it_is_of_all_its_notebooks(capsys):
    item = {"kind": "note", "text": "Saved.", "files": {"model.json": sha256(b"{}").hexdigest()}}
    output = new_output("display_data", metadata={"pisalab": item})
    cell = new_code_cell("pass", execution_count=1, outputs=[output])
    with staged(Path("out"), {}) as staging:
        shutil.copytree(FORMAT_2 / "notebooks", staging / "notebooks")
        nbformat.write(new_notebook(cells=[cell]), staging / "notebooks/09_models.ipynb")
        (staging / "model.json").write_bytes(b"{}")
    before = files()
    assert main(["report", "out/notebooks/01*.ipynb", "--out", "out"]) == 1 and files() == before
    assert "09_models, which this report would delete" in capsys.readouterr().err
    assert main(["report", "out/notebooks/*.ipynb", "--out", "out"]) == 0
    del before["run.json"]
    assert before.items() < files().items()


@pytest.mark.parametrize(
    "damage", [{"files": None}, {"files": [1]}, {"files": "a"}, {"sha256": None}, {"parameters": 3}]
)
def test_a_damaged_record_is_refused_in_one_line(damage, capsys):
    fake_run("report.html")
    record = json.loads(files()["run.json"])
    Path("out/run.json").write_text(json.dumps(record | damage))
    before = files()
    assert main(["run", "01", "--out", "out"]) == 1 and files() == before
    [line] = capsys.readouterr().err.splitlines()
    assert "run.json is damaged" in line


def test_an_edited_file_is_kept_beside_the_new_one(capsys):
    for edit in (b"first", b"second"):
        fake_run("tables.docx")
        Path("out/tables.docx").write_bytes(edit)
    fake_run("tables.docx")
    assert [files()[f"tables-edited{end}.docx"] for end in ("", "-2")] == [b"first", b"second"]
    assert "kept as tables-edited.docx" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("fault", "raised"), [(OSError, InputError), (KeyboardInterrupt, KeyboardInterrupt)]
)
@pytest.mark.parametrize("step", range(5))
def test_a_swap_that_fails_at_any_step_is_rolled_back(monkeypatch, fault, raised, step):
    fake_run("report.html", "tables.docx")
    before, rename, steps = files(), Path.rename, iter(range(99))

    def failing(path, target):
        if next(steps) == step:
            raise fault
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(raised):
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


def test_a_folder_of_format_2_is_reported_whole_and_replaced_with_its_edits_kept():
    shutil.copytree(FORMAT_2, "out")
    before = files()
    assert json.loads(before["run.json"])["pisalab_format"] == 2
    assert main(["report", "out/notebooks/01_data.ipynb", "--out", "out"]) == 0
    after = files()
    assert after.keys() == before.keys()
    saved_by_notebook = {name for name in before if "/" in name} - {"tables/claims.csv"}
    assert all(after[name] == before[name] for name in saved_by_notebook)
    assert "60 rows" in after["report.html"].decode()
    sheets = openpyxl.load_workbook("out/tables.xlsx").sheetnames
    assert set(sheets) == set(openpyxl.load_workbook(FORMAT_2 / "tables.xlsx").sheetnames)
    shutil.copytree(FORMAT_2, "out", dirs_exist_ok=True)
    Path("out/tables.docx").write_text("edited")
    fake_run("report.html")
    assert files().keys() == {"report.html", "run.json", "tables-edited.docx"}


def test_a_notebook_never_mixes_its_results_with_others(pupils):
    def show(stem):
        return Results(resolve(stem, {"data": "stand-in", "out": "out"}))

    first = show("20_mine")
    first.save("old", pupils.describe())
    first.report()
    second = show("20_mine")
    second.save("new", pupils.describe())
    assert "tables/old.csv" in files() and "tables/new.csv" not in files()
    second.report()
    assert "tables/new.csv" in files() and "tables/old.csv" not in files()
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
