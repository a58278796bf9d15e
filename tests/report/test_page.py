"""The page of a small notebook whose outputs are planted."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from pisalab.cli import main


def showing(kind, text):
    output = new_output("display_data", metadata={"pisalab": {"kind": kind, "text": text}})
    return new_code_cell("pass", execution_count=1, outputs=[output])


@pytest.fixture
def report(tmp_path):
    """Write the report of these cells, and give its page."""

    def write(*cells):
        nbformat.write(new_notebook(cells=list(cells)), tmp_path / "mine.ipynb")
        assert main(["report", str(tmp_path / "mine.ipynb"), "--out", str(tmp_path / "out")]) == 0
        return (tmp_path / "out" / "report.html").read_text("utf-8")

    return write


def test_formulas_become_mathml(report):
    prose = new_markdown_cell("# Mine\n\nWith $x_1$:\n\n$$\n\\frac{a}{b}\n$$")
    page = report(prose, showing("finding", "Found."))
    assert page.count("<math") == 2 and "<mfrac>" in page and "<h2>Mine</h2>" in page


def test_a_section_that_does_not_apply_is_left_out(report):
    page = report(
        new_markdown_cell("## Classes"),
        showing("skip", "The outcome has no classes."),
        new_markdown_cell("## Scores"),
        showing("finding", "They rise."),
    )
    assert "Scores" in page and "They rise." in page and "Classes" not in page


def test_text_that_the_file_holds_line_by_line_is_joined(report):
    outputs = [
        new_output("stream", text="one\ntwo"),
        new_output("display_data", data={"text/html": "<i>a\nb</i>", "application/json": [1]}),
    ]
    page = report(new_code_cell("a\nb", execution_count=1, outputs=outputs))
    assert "<pre>one\ntwo</pre>" in page and "<i>a\nb</i>" in page and "<pre>a\nb</pre>" in page


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b", "is not a notebook"),
        ("[]", "is not a notebook"),
        ('{"cells": [{}]}', "is not a notebook"),
        ('{"cells": []}', "has not been run"),
    ],
)
def test_a_file_without_results_is_refused(save, tmp_path, capsys, content, message):
    assert main(["report", save(content, "mine.ipynb"), "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err
