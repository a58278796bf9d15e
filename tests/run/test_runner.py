"""The runner's promises, on notebooks of one cell."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest

from pisalab import InputError
from pisalab.cli import main
from pisalab.run.folder import staged
from pisalab.run.plan import make_plan, read_parameters

PARAMETERS = 'flag: bool = True\nname: str = ""\nout: str = ""'
WORKERS = """import joblib, os, pathlib, time
pids = {os.getpid(), *joblib.Parallel(2)(joblib.delayed(os.getpid)() for _ in range(8))}
pathlib.Path("part").write_text(" ".join(map(str, pids)))
os.rename("part", "pids")
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def notebook(name, code):
    cells = [
        nbformat.v4.new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell(code),
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), name)
    return name


def fake_run(*names, out=Path("out")):
    with staged(out, {}) as staging:
        for name in names:
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(f"{name} of {len(names)}")


def files(folder="out"):
    return {
        path.relative_to(folder).as_posix(): path.read_text()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def test_a_misspelt_parameter_is_refused_before_anything_runs(capsys):
    assert main(["run", "-p", "contry", "FIN"]) == 1
    assert "Did you mean country?" in capsys.readouterr().err and not list(Path().iterdir())


def test_default_then_quick_then_file_then_command_line(monkeypatch):
    monkeypatch.setattr(
        "pisalab.run.run",
        lambda names, values: seen.append(make_plan(names, values).steps[0].parameters["repeats"]),
    )
    Path("p.yaml").write_text("repeats: 7")
    seen, arguments = [], ["run", "7"]
    for more in ([], ["--quick"], ["-f", "p.yaml"], ["-p", "repeats", "9"]):
        arguments += more
        assert main(arguments) == 0
    assert seen == [5, 2, 7, 9]


def test_values_arrive_by_their_declared_type_in_our_own_interpreter(monkeypatch):
    (stale := Path("jupyter/kernels/python3")).mkdir(parents=True)
    (stale / "kernel.json").write_text(
        json.dumps({"argv": ["no-such-python"], "display_name": "Stale", "language": "python"})
    )
    monkeypatch.setenv("JUPYTER_PATH", str(Path("jupyter").absolute()))
    Path("p.yaml").write_text("flag: false\nname: 00123\n")
    code = f"import sys\nassert (flag, name, sys.prefix) == (False, '00123', {sys.prefix!r})"
    code += "\nprint('<b>seen</b>')"
    assert main(["run", notebook("mine.ipynb", code), "-f", "p.yaml"]) == 0
    assert "<pre>&lt;b&gt;seen" in Path("runs/default/report.html").read_text()
    Path("p.yaml").write_text("country: NO\nwhere: a=b=c\n")
    assert read_parameters(Path("p.yaml")) == {"country": "NO", "where": "a=b=c"}


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize(
    ("code", "stop", "message"),
    [
        ("1 / 0", None, "failed in cell 3. ZeroDivisionError"),
        ("os.kill(os.getpid(), 9)", None, "lost its kernel"),
        ("time.sleep(100)", signal.SIGINT, "was interrupted"),
        ("time.sleep(100)", signal.SIGTERM, "was interrupted"),
    ],
)
def test_a_failed_run_names_its_notebook_and_leaves_the_last_report(code, stop, message):
    fake_run("report.html")
    before = files()
    command = [
        sys.executable,
        "-m",
        "pisalab",
        "run",
        notebook("mine.ipynb", WORKERS + code),
        "--out",
        "out",
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        while not Path("pids").exists() and process.poll() is None:
            time.sleep(0.05)
        if stop:
            process.send_signal(stop)
        printed, errors = process.communicate(timeout=60)
    assert process.returncode != 0 and not printed and "Traceback" not in errors, errors
    assert f"mine {message}" in errors and "still that of the earlier run" in errors
    assert files() == before and len(list(Path("out").iterdir())) == 2
    alive = {
        p.pid for p in psutil.process_iter(["status"]) if p.info["status"] != psutil.STATUS_ZOMBIE
    }
    assert not alive & set(map(int, Path("pids").read_text().split()))


@pytest.mark.parametrize("name", ["thesis.docx", "run.json"])
def test_a_folder_of_the_users_own_is_refused(name):
    Path("out").mkdir()
    Path("out", name).write_text("{}")
    with pytest.raises(InputError, match="not from `pisalab run`"):
        fake_run("report.html")
    assert files() == {name: "{}"}


def test_a_second_run_replaces_the_first_and_nothing_else():
    fake_run("report.html", "tables/old.csv", "figures/old.png")
    Path("out/tables/mine.csv").write_text("mine")
    fake_run("report.html")
    assert files().keys() == {"report.html", "run.json", "tables/mine.csv"}
    before = files()
    with pytest.raises(InputError, match="would overwrite it"):
        fake_run("report.html", "tables/mine.csv")
    assert files() == before


def test_a_file_that_cannot_be_replaced_rolls_the_run_back(monkeypatch):
    fake_run("report.html", "tables.docx")
    before, rename = files(), Path.rename

    def locked(path, target):
        if path == Path("out/tables.docx"):
            raise PermissionError(path)
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", locked)
    with pytest.raises(PermissionError):
        fake_run("report.html")
    assert files() == before


def test_what_does_not_apply_is_skipped_unless_it_was_named(save, pupils):
    values = {"data": save(pupils), "outcome": "grade", "predictors": "hours"}
    assert [stem[:2] for stem in make_plan([], values).skipped] == ["06", "07", "08"]
    assert [stem[:2] for stem in make_plan([], values | {"subject": "reading"}).skipped] == [
        "07",
        "08",
    ]
    with pytest.raises(InputError, match="08_survey_estimates does not apply"):
        make_plan(["08"], values)


def test_init_never_overwrites_and_its_notebooks_are_preferred():
    assert main(["init", "."]) == 0
    notebook(edited := "notebooks/02_normality.ipynb", "# mine")
    assert main(["init", "."]) == 0
    assert "# mine" in Path(edited).read_text() and len(list(Path("notebooks").iterdir())) == 9
    assert make_plan(["2"], {}).steps[0].path == Path(edited).absolute()


def test_variables_lists_names_labels_and_codes(capsys):
    assert main(["variables", "stand-in", "immigration"]) == 0
    assert capsys.readouterr().out.split()[:7] == [
        "IMMIG",
        "Index",
        "Immigration",
        "status",
        "1",
        "=",
        "Native;",
    ]
