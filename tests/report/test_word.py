import io

import docx

from pisalab.report import word


def test_a_table_too_wide_for_a_page_goes_on_with_its_first_column_repeated():
    header = ["Measure", *map(str, range(1, 41))]
    table = {"kind": "table", "number": "8.1", "caption": "Correlations", "note": "Weighted."}
    table |= {
        "header": header,
        "numeric": [False, *[True] * 40],
        "rows": [["ESCS", *["−0.12"] * 40]],
    }
    document = docx.Document(io.BytesIO(word.write([], [table], [], [])))
    headers = [[cell.text for cell in grid.rows[0].cells] for grid in document.tables]
    assert len(headers) > 1 and {cells[0] for cells in headers} == {"Measure"}
    assert [name for cells in headers for name in cells[1:]] == header[1:]
    texts = [paragraph.text for paragraph in document.paragraphs]
    assert "Correlations, continued" in texts and texts.count("Note. Weighted.") == 1
