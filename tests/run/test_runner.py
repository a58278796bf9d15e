"""The runner's promises, on notebooks of a few cells."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import papermill
import psutil
import pytest

from pisalab.cli import main
from pisalab.run.folder import staged

PARAMETERS = 'flag: bool = True\nname: str = ""\nout: str = ""'
WORKERS = """import joblib, os, pathlib, time
pids = {os.getpid(), *joblib.Parallel(2)(joblib.delayed(os.getpid)() for _ in range(8))}
pathlib.Path("part").write_text(" ".join(map(str, pids)))
os.rename("part", "pids")
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    (folder := tmp_path / "proj {2025}").mkdir()
    monkeypatch.chdir(folder)


def notebook(name, *code, parameters=PARAMETERS):
    cells = [nbformat.v4.new_code_cell(source) for source in (parameters, *code)]
    cells[0].metadata.tags = ["parameters"]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), name)
    return name


def files(folder="out"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def running_processes():
    processes = psutil.process_iter(["status"])
    return {process.pid for process in processes if process.info["status"] != psutil.STATUS_ZOMBIE}


def test_values_arrive_by_their_declared_type_in_our_own_interpreter(monkeypatch):
    (stale := Path("jupyter/kernels/python3")).mkdir(parents=True)
    spec = {"argv": ["no-such-python"], "display_name": "Stale", "language": "python"}
    (stale / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(Path("jupyter").absolute()))
    Path("p.yaml").write_text("flag: false\nname: 00123\n")
    code = f"import sys\nassert (flag, name, sys.prefix) == (False, '00123', {sys.prefix!r})"
    assert main(["run", notebook("mine.ipynb", code, "print('<b>seen</b>')"), "-f", "p.yaml"]) == 0
    assert "<pre>&lt;b&gt;seen" in Path("runs/default/report.html").read_text("utf-8")


def test_a_kernel_that_cannot_start_is_started_again(monkeypatch):
    execute, faults = (
        papermill.execute_notebook,
        [RuntimeError("Kernel died before replying to kernel_info")],
    )

    def flaky(*given, **options):
        if faults:
            raise faults.pop()
        return execute(*given, **options)

    monkeypatch.setattr(papermill, "execute_notebook", flaky)
    assert main(["run", notebook("mine.ipynb", "1 + 1")]) == 0 and not faults


def test_a_file_that_is_saved_during_the_run_stops_it(capsys):
    Path("marks.csv").write_text("a")
    assert (
        main(
            ["run", notebook("mine.ipynb", "open(name, 'a').write('b')"), "-p", "name", "marks.csv"]
        )
        == 1
    )
    assert "marks.csv was changed" in capsys.readouterr().err and not Path("runs").exists()


def test_a_file_whose_times_and_permissions_change_does_not_stop_the_run():
    Path("marks.csv").write_text("a")
    code = "import os\nos.chmod(name, 0o444)\nos.utime(name, (1, 1))"
    assert main(["run", notebook("mine.ipynb", code), "-p", "name", "marks.csv"]) == 0


@pytest.mark.skipif(os.name != "posix", reason="st_ctime is the time of creation on Windows")
def test_a_change_deep_in_a_file_is_noticed_though_its_size_and_time_are_the_same(capsys):
    Path("marks.csv").write_bytes(b"a" * 3_000_000)
    code = """import os
before = os.stat(name)
with open(name, "r+b") as file:
    file.seek(2_000_000)
    file.write(b"b")
os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))"""
    assert main(["run", notebook("mine.ipynb", code), "-p", "name", "marks.csv"]) == 1
    assert "marks.csv was changed" in capsys.readouterr().err


@pytest.mark.parametrize(("code", "status"), [("", 0), ("1 / 0", 1), ("os._exit(9)", 1)])
def test_no_worker_stays_without_process_groups_as_on_windows(code, status, monkeypatch):
    monkeypatch.delattr(os, "killpg", raising=False)
    fitting = "time.sleep(1)\n"  # the runner looks for workers five times a second
    assert main(["run", notebook("mine.ipynb", WORKERS + fitting + code)]) == status
    started = set(map(int, Path("pids").read_text().split()))
    deadline = time.monotonic() + 2  # a killed process takes a moment to go
    while started & running_processes() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(started) > 1 and not started & running_processes()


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
    with staged(Path("out"), {}) as staging:
        (staging / "report.html").write_text("earlier")
    before, program = files(), "import sys; from pisalab.cli import main; sys.exit(main())"
    program = (
        f"import os; del os.killpg; {program}" if stop == signal.SIGINT else program
    )  # as on Windows
    command = [
        sys.executable,
        "-c",
        program,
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
    assert not running_processes() & set(map(int, Path("pids").read_text().split()))


def test_plain_papermill_and_then_a_report_of_plain_outputs_that_names_no_folder(save, students):
    cells = [
        "import warnings, seaborn as sns\nfrom IPython.display import Markdown\nfrom pisalab import resolve\n"
        "from pisalab.results import Results\n"
        "settings = resolve('20_mine', globals())\nsample, show = settings.sample, Results(settings)",
        "Markdown(f'**{len(sample.roles.outcome)} draws, {len(sample.roles.replicates)} replicates**')",
        "sample.frame[[sample.outcome]].describe()",
        "sns.histplot(sample.frame[sample.outcome]).set_xlabel('成绩')",
        "show.figure('odd', sns.histplot([1, 2]).set_xlabel('a\\x07b'), 'Odd', 'Bars')",
        "warnings.warn('mind this')",
        "show.report()",
    ]
    notebook(
        "mine.ipynb", *cells, parameters='data: str = "auto"\noutcome: str = ""\nout: str = ""'
    )
    papermill.execute_notebook(
        "mine.ipynb", "done.ipynb", {"data": save(students), "outcome": "READ", "out": "own"}
    )
    assert main(["report", "done.ipynb", "--out", "joined"]) == 0
    for folder in ("own", "joined"):
        page = Path(folder, "report.html").read_text("utf-8")
        assert "<strong>10 draws, 80 replicates</strong>" in page and "<th>PV1READ</th>" in page
        assert page.count("<img") == 2 and "mind this" in page and "&lt;Axes" not in page
        assert not [path for path, content in files(folder).items() if b"pytest-" in content]
        assert "site-packages" not in page
    assert ">ab<" in Path("own/figures/odd.svg").read_text("utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_variables_lists_names_labels_and_codes(encoding, save):
    def listed(*words):
        command, environment = (
            [sys.executable, "-m", "pisalab", "variables", *words],
            {"PYTHONIOENCODING": encoding},
        )
        return (
            subprocess.check_output(command, env=os.environ | environment).decode(encoding).split()
        )

    if encoding == "cp1252":  # what Windows gives a redirected output
        assert listed(save("şehir,b\n1,2\n")) == ["\\u015fehir", "b"]
    else:
        assert (
            " ".join(listed("stand-in", "immigration")[:7])
            == "IMMIG Index Immigration status 1 = Native;"
        )
