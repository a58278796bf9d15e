"""``pisalab predict`` replaces its own earlier output, whole, and nothing else."""

import errno
import os
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pisalab import load_sample, rivals
from pisalab.cli import main
from pisalab.models.fitted import fit
from pisalab.models.saved import model_file
from pisalab.report import excel

READERS = {".csv": pd.read_csv, ".xlsx": partial(pd.read_excel, engine="openpyxl")}
WRITERS = {".csv": pd.DataFrame.to_csv, ".xlsx": pd.DataFrame.to_excel}
HOURS = np.arange(40) % 10
TRAINING = pd.DataFrame({"hours": HOURS, "grade": 50 + 2 * HOURS + np.repeat([-3, 3], 20)})


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    """A model whose prediction is 50 + 2 * hours."""
    monkeypatch.chdir(tmp_path)
    sample = load_sample(TRAINING, outcome="grade", predictors=["hours"])
    fitted = fit(rivals()["regression"], sample)
    Path("model.json").write_bytes(model_file(sample, {"predicted": fitted}))


@pytest.fixture(params=["predicted.csv", "predicted.xlsx"])
def out(request):
    return Path(request.param)


def predict(out, hours, *options):
    pd.DataFrame({"hours": hours}).to_csv("new.csv", index=False)
    return main(["predict", "model.json", "new.csv", "--out", str(out), *options])


def read(out):
    return READERS[out.suffix](out)


def write(table, out):
    WRITERS[out.suffix](table, out, index=False)


@pytest.mark.parametrize("cache_is_lost", [False, True])
def test_its_own_output_is_replaced(out, cache_is_lost, monkeypatch):
    assert predict(out, [1, 2, 3]) == 0
    if cache_is_lost:
        monkeypatch.setenv("PISALAB_CACHE", "another-cache")
    assert predict(out, [4, 5]) == 0
    assert read(out).predicted.tolist() == pytest.approx([58, 60])


@pytest.mark.parametrize("extra", [{}, {"gaps": 0, "out_of_range": False, "unusual": ""}])
def test_a_file_of_the_users_stays(out, extra, capsys):
    write(TRAINING.assign(predicted=1, **extra), out)
    before = out.read_bytes()
    assert predict(out, [1, 2]) == 1 and out.read_bytes() == before
    assert "is not from `pisalab predict`" in capsys.readouterr().err


def test_an_output_in_which_the_user_changed_a_value_stays(out):
    predict(out, [1, 2])
    write(read(out).assign(predicted=[1, 2]), out)
    assert predict(out, [1, 2]) == 1 and read(out).predicted.tolist() == [1, 2]


def test_a_full_disk_leaves_the_earlier_output_whole(out, monkeypatch, capsys):
    def full(descriptor):
        os.ftruncate(descriptor, 10)
        raise OSError(errno.ENOSPC, "No space left on device")

    predict(out, [1, 2])
    before = {path: path.read_bytes() for path in Path().glob("*") if path.name != "new.csv"}
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert predict(out, [3, 4]) == 1
    assert f"{out} could not be written (No space left" in capsys.readouterr().err
    assert {p: p.read_bytes() for p in Path().glob("*") if p.name != "new.csv"} == before
    assert predict(out, [3, 4]) == 0


def test_a_workbook_has_one_sheet_of_numbers_and_flags():
    assert predict("predicted.XLSX", [2, 98, 99], "--missing", "98", "--missing", "99") == 0
    [sheet] = openpyxl.load_workbook("predicted.XLSX")
    columns = {cells[0]: cells[1:] for cells in sheet.iter_cols(values_only=True)}
    assert columns["predicted"] == pytest.approx((54, 59, 59))
    assert columns["gaps"] == (0, 1, 1) and columns["out_of_range"][0] is False


def test_what_cannot_be_written_is_refused(monkeypatch, capsys):
    monkeypatch.setattr(excel, "MOST_ROWS", 2)
    assert predict("predicted.xlsx", [1, 2, 3]) == 1 and predict("predicted.sav", [1, 2]) == 1
    errors = capsys.readouterr().err
    assert "cannot hold 3 rows" in errors and "a .csv or an .xlsx file" in errors
    assert not list(Path().glob("predicted*"))
