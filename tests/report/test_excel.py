import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pisalab.report import excel
from pisalab.report.tables import pack

WORDS = ["=1+1", "{=A1}", " 007", '<b> & "so"', "two\nlines", "True", "Çağrı", "-5"]


def test_every_cell_keeps_its_value_and_its_type():
    numbers = [0.1 + 0.2, -1e-300, 1e22, np.nan, 3, -0.5, np.inf, 7]
    frame = pd.DataFrame({"=words": WORDS, "x": numbers, "flag": [True, False] * 4})
    book = openpyxl.load_workbook(io.BytesIO(excel.write([pack("t", frame)], [])), read_only=True)
    header, *rows = book["t"].iter_rows()
    assert [cell.value for cell in header] == list(frame)
    assert [(row[0].value, row[0].data_type) for row in rows] == [(word, "s") for word in WORDS]
    assert [row[1].value for row in rows] == [*numbers[:3], None, 3, -0.5, "inf", 7]
    assert [row[2].value is True for row in rows] == frame.flag.tolist()


@pytest.mark.parametrize("engine", ["openpyxl", "calamine"])
def test_a_table_that_is_left_out_does_not_shift_the_others(engine):
    wide = pd.DataFrame(np.arange(60).reshape(2, 30)).add_prefix("c")
    file = io.BytesIO(excel.write([{"name": "absent"}, pack("wide", wide)], []))
    pd.testing.assert_frame_equal(pd.read_excel(file, "wide", engine=engine), wide)


def test_text_that_looks_like_an_escape_or_holds_a_return_stays_in_its_cell():
    frame = pd.DataFrame({"text": ["a_x0041_", "b\rc"], "n": [1, 2]})
    found = pd.read_excel(io.BytesIO(excel.write([pack("t", frame)], [])), "t", engine="calamine")
    assert found.to_dict("list") == {"text": ["a_x0041_", "b\nc"], "n": [1, 2]}
