"""A run's folder and the predictions under Windows, Office and OneDrive, which are imitated."""

import errno
import os
import stat
from pathlib import Path

import nbformat
import pytest

from pisalab import InputError
from pisalab.cli import main
from pisalab.run import disk
from pisalab.run.folder import check_replaceable, read_record, staged

OUT = Path("out")
NAMES = ["figures/a.png", "report.html", "tables.docx", "tables/a.csv"]


@pytest.fixture(autouse=True)
def held(tmp_path, monkeypatch):
    """Windows' rules for files. A test adds to this set the paths that another program holds."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(disk, "RETRY_SECONDS", (0, 0))
    paths = set()

    def check_not_held(path):
        if any(other.absolute().is_relative_to(Path(path).absolute()) for other in paths):
            raise PermissionError(errno.EACCES, "[WinError 32] Used by another process", str(path))

    def moving(move, overwrites):
        def imitation(source, target):
            check_not_held(source)
            if Path(target).exists() and source != target:
                check_not_held(target)
                if not overwrites:
                    raise FileExistsError(errno.EEXIST, "[WinError 183] It exists", str(source))
            move(source, target)

        return imitation

    def removing(remove):
        def imitation(path, *, dir_fd=None):
            status = os.lstat(path, dir_fd=dir_fd)
            is_held = any(os.path.samestat(status, other.stat()) for other in paths)
            if is_held or not status.st_mode & stat.S_IWUSR:
                raise PermissionError(errno.EACCES, "[WinError 5] Access is denied", str(path))
            remove(path, dir_fd=dir_fd)

        return imitation

    monkeypatch.setattr(os, "rename", moving(os.rename, overwrites=False))
    monkeypatch.setattr(os, "replace", moving(os.replace, overwrites=True))
    monkeypatch.setattr(os, "unlink", removing(os.unlink))
    monkeypatch.setattr(os, "rmdir", removing(os.rmdir))
    return paths


def fill(staging, text, names=NAMES):
    for name in names:
        (staging / name).parent.mkdir(exist_ok=True)
        (staging / name).write_text(text)


def fake_run(text, names=NAMES):
    with staged(OUT, {}) as staging:
        fill(staging, text, names)


def contents(folder=OUT):
    """The different texts in a run's files, of which none may be absent."""
    return {(folder / name).read_text() for name in read_record(folder)["files"]}


def mark_read_only(*paths):
    for path in paths:
        path.chmod(path.stat().st_mode & ~stat.S_IWUSR)


def test_a_file_that_is_open_in_word_stops_a_run_before_it_starts(held, capsys):
    fake_run("earlier")
    held.add(OUT / "tables.docx")
    cell = nbformat.v4.new_code_cell("open('started', 'w')", execution_count=1)
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), "mine.ipynb")
    for command in ("run", "report"):
        assert main([command, "mine.ipynb", "--out", "out"]) == 1
        assert "tables.docx is open in another program. Close it" in capsys.readouterr().err
    assert contents() == {"earlier"} and not Path("started").exists()
    held.clear()
    check_replaceable(OUT)


def test_a_file_that_is_opened_during_a_run_costs_neither_run(held):
    fake_run("earlier")
    held.add(OUT / "tables.docx")
    for kept in ("out-new", "out-new-2"):
        with pytest.raises(InputError, match=rf"tables.docx .* Close it .* are in .*{kept}, "):
            fake_run(kept)
    assert contents() == {"earlier"}
    assert contents(Path("out-new")) == {"out-new"}
    assert contents(Path("out-new-2")) == {"out-new-2"}


def test_new_results_that_cannot_move_at_all_are_copied(held):
    fake_run("earlier")
    with pytest.raises(InputError, match=r"are in .*out.new, "), staged(OUT, {}) as staging:
        fill(staging, "new")
        held.add(staging / "tables.docx")
    assert contents() == {"earlier"} and contents(OUT / "new") == {"new"}
    fake_run("next")  # while the file is still held, so that its staging folder stays
    assert contents() == {"next"}


def test_a_virus_scanner_that_lets_go_is_waited_for(held, monkeypatch):
    fake_run("earlier")
    held.add(OUT / "tables.docx")
    monkeypatch.setattr(disk.time, "sleep", lambda seconds: held.clear())
    fake_run("new")
    assert contents() == {"new"}


def test_a_swap_that_cannot_be_undone_deletes_nothing(held, monkeypatch):
    fake_run("earlier")
    held.update([OUT / "tables.docx", OUT / ".staging/old/report.html"])
    with pytest.raises(InputError, match="half replaced"):
        fake_run("new")
    texts = [path.read_text() for path in OUT.rglob("*") if path.is_file()]
    assert texts.count("earlier") == texts.count("new") == len(NAMES)
    held.clear()
    check_replaceable(OUT)
    assert contents() == {"new"} and not (OUT / ".staging").exists()


def test_what_onedrive_marks_read_only_is_cleared_away():
    fake_run("earlier")
    mark_read_only(OUT / "tables.docx")
    left_by_a_killed_run = OUT / ".staging/new/tables"
    left_by_a_killed_run.mkdir(parents=True)
    mark_read_only(OUT / ".staging", OUT / ".staging/new", left_by_a_killed_run)
    with pytest.raises(ZeroDivisionError), staged(OUT, {}) as staging:
        fill(staging, "failed")
        mark_read_only(staging.parent, staging, staging / "tables")
        raise ZeroDivisionError
    assert contents() == {"earlier"} and not list(OUT.glob(".staging*"))
    fake_run("new", ["report.html"])
    assert {path.name for path in OUT.iterdir()} == {"report.html", "run.json"}


def test_predictions_that_are_open_in_excel_are_refused_before_the_model_is_read(held, capsys):
    Path("predicted.xlsx").write_text("open")
    held.add(Path("predicted.xlsx"))
    assert main(["predict", "absent.json", "absent.csv", "--out", "predicted.xlsx"]) == 1
    assert "predicted.xlsx is open in another program. Close it" in capsys.readouterr().err
