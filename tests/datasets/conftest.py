import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from pisalab.stats.metrics import average
from pisalab.stats.survey import estimate


@pytest.fixture
def roster():
    """40 invented pupils, whose mean score is 60."""
    i = np.arange(40)
    return pd.DataFrame(
        {
            "name": [f"Pupil {n}" for n in i + 1],
            "hours": i * 7 % 10 + 1.0,
            "score": 40.5 + i * 17 % 40,
            "track": np.where(i % 3, "arts", "science"),
        }
    )


@pytest.fixture
def book(tmp_path):
    """Write a workbook from lists of rows by sheet, and give its path."""

    def write(**sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
            for name, rows in sheets.items():
                sheet = workbook.add_worksheet(name)
                for i, row in enumerate(rows):
                    sheet.write_row(i, 0, row)
        return tmp_path / "book.xlsx"

    return write


@pytest.fixture
def spss(tmp_path):
    """Write an SPSS file with these value labels, and give its path."""

    def write(frame, labels=None, name="a.sav", **options):
        frame = pd.DataFrame(frame)
        pyreadstat.write_sav(frame, tmp_path / name, variable_value_labels=labels, **options)
        return tmp_path / name

    return write


@pytest.fixture
def mean():
    """The outcome's mean and its standard error by a sample's design, in some rows or all."""

    def compute(sample, rows=slice(None), of=lambda y: y):
        weightings, _ = sample.replicated()
        draws = sample.frame[sample.roles.outcome].to_numpy()[rows].T
        kept = weightings._replace(weights=weightings.weights[rows])
        return tuple(estimate(lambda y, W: {"": average(of(y), W)}, draws, kept).iloc[0, 1:])

    return compute


@pytest.fixture
def few(students):
    """The students of ten schools, with science alone."""
    return students[students.CNTSCHID <= 10].filter(regex="^(?!PV.*(MATH|READ))")
