import io
import zipfile
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pisalab.report import excel, word
from pisalab.report.tables import pack

WORDS = ["=1+1", "{=A1}", " 007", '<b> & "so"', "two\nlines", "True", "<r>Çağrı &</r>", "-5"]


def test_every_cell_keeps_its_value_and_its_type():
    numbers = [1 / 3, -1e-300, 1e22, np.nan, 3, -0.5, np.inf, 7]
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


def test_a_long_table_that_was_only_saved_is_named_with_its_file():
    long = pd.DataFrame({"fit": range(excel.MOST_SAVED_ROWS + 1)})
    tables = [
        pack("sweep", long) | {"kind": "data"},
        pack("runs", long[1:]) | {"kind": "data"},
        pack("shown", long) | {"kind": "table", "number": "4.10", "caption": "Shown"},
    ]
    sheets = pd.read_excel(io.BytesIO(excel.write(tables, [])), None, engine="calamine", dtype=str)
    contents = sheets.pop("Contents").set_index("Sheet")
    assert {name: len(sheet) for name, sheet in sheets.items()} == {"runs": 5000, "shown": 5001}
    assert contents.Caption["sweep"] == "More than 5,000 rows: see tables/sweep.csv"
    assert contents.Table["shown"] == "4.10"


@pytest.mark.parametrize("character", ["\uffff", "\ufffe", "\x07"])
def test_a_character_that_xml_forbids_breaks_neither_the_workbook_nor_word(character):
    text = f"a{character}b"
    table = pack("t", pd.DataFrame({text: [text]})) | {"kind": "table", "number": "1"}
    table |= {"caption": text, "note": text, "header": [text], "rows": [[text]], "numeric": [False]}
    workbook = excel.write([table], [text])
    for content in (workbook, word.write([text], [table], [], [text])):
        archive = zipfile.ZipFile(io.BytesIO(content))
        for name in archive.namelist():
            if name.endswith(".xml"):
                ElementTree.fromstring(archive.read(name))
    assert list(openpyxl.load_workbook(io.BytesIO(workbook))["t"].values) == [("ab",), ("ab",)]


def test_an_id_that_excel_would_round_is_written_as_text():
    frame = pd.DataFrame({"id": [123456789012345, 1234567890123456789]})
    sheet = openpyxl.load_workbook(io.BytesIO(excel.write_sheet(pack("t", frame))))["t"]
    assert list(sheet.values) == [("id",), (123456789012345,), ("1234567890123456789",)]


def test_long_names_that_start_alike_get_a_sheet_each():
    tables = [pack(f"{'x' * 31}{i}", pd.DataFrame({"i": [i]})) for i in range(2)]
    sheets = pd.read_excel(io.BytesIO(excel.write(tables, [])), None, engine="calamine")
    assert [sheet.i[0] for sheet in list(sheets.values())[1:]] == [0, 1]


def test_text_that_looks_like_an_escape_or_holds_a_return_stays_in_its_cell():
    frame = pd.DataFrame({"text": ["a_x0041_", "b\rc"], "n": [1, 2]})
    found = pd.read_excel(io.BytesIO(excel.write([pack("t", frame)], [])), "t", engine="calamine")
    assert found.to_dict("list") == {"text": ["a_x0041_", "b\nc"], "n": [1, 2]}
