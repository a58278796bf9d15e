"""The paper's text and tables, from a run's notebooks and from planted outputs."""

import base64
import io
import re

import docx
import matplotlib.pyplot as plt
import openpyxl
import pandas as pd
import pytest

from pisalab.report import publish, run_record
from pisalab.report.chapters import Chapter
from pisalab.report.paper import apa, wording
from pisalab.report.tables import pack

FACTS = {
    "assessment": "",
    "credit": "",
    "sample": "The data are 90 rows.",
    "outcome": "GRADE_1",
    "is_score": False,
    "plausible_values": 1,
    "classes": [],
    "names": [],
    "unit": "marks",
    "predictors": ["MINS", "SLEEP", "SEX"],
    "categories": {"SEX": ["Girl", "Boy"]},
    "labels": {"GRADE_1": "Grade", "MINS": "Minutes", "SLEEP": "Sleep", "SEX": "Sex"},
}
REGRESSION = pd.DataFrame(
    [
        ("Intercept", 501.9024, 490.1, 513.7, 6.02, 0.0, None, "intercept"),
        ("Minutes", 0.00312, 0.0011, 0.00514, 0.00103, 0.0024, 0.2449, "MINS"),
        ("Sleep", 1.47584, -0.5, 3.45, 1.01, 0.146, 0.05, "SLEEP"),
        ("Sex: Boy, against Girl", -7.5, -10.0, -5.0, 1.3, 1e-6, -0.3, "SEX=2"),
    ],
    columns=["statistic", "estimate", "estimate_low", "estimate_high", "se", "p", "beta", "term"],
)


def output(kind, **item):
    return {"data": {}, "metadata": {"pisalab": {"kind": kind, **item}}}


def table(name, frame, **more):
    rows = frame.astype(str).fillna("").to_numpy().tolist()
    printed = {"header": list(frame), "rows": rows, "numeric": [False] * frame.shape[1]}
    about = {"number": "8.1", "caption": f"Caption of {name}", "note": ""}
    return output("table", **pack(name, frame), **printed, **about, **more)


def chapter(stem, *outputs, facts=FACTS, **parameters):
    record = {"sample": facts["sample"], "parameters": parameters, "versions": {"pisalab": "1.0"}}
    cells = []
    for shown in [output("run", text="", record=record, study=facts), *outputs]:
        cells.append({"cell_type": "code", "source": "", "metadata": {}, "outputs": [shown]})
    return Chapter(stem, stem, cells)


@pytest.fixture
def files(tmp_path):
    def write(*chapters):
        record = run_record({part.stem: part.record for part in chapters}, {})
        return publish(list(chapters), record, tmp_path)

    return write


def text_of(content):
    return "\n".join(paragraph.text for paragraph in docx.Document(io.BytesIO(content)).paragraphs)


def tables_of(content):
    tables = []
    for grid in docx.Document(io.BytesIO(content)).tables:
        tables.append([[cell.text for cell in row.cells] for row in grid.rows])
    return tables


def test_each_coefficient_is_given_with_its_direction_and_in_apa_style(files):
    paper = files(chapter("08_survey_estimates", table("survey_regression", REGRESSION)))[
        "paper.docx"
    ]
    text = text_of(paper)
    minutes = "“Minutes” (B = 0.0031, 95% CI [0.0011, 0.0051], β = .24, p = .002)"
    assert f"“Grade” was higher with higher values of {minutes}." in text
    assert (
        "It was lower for “Boy” than for “Girl” on “Sex” (B = −7.50, 95% CI [−10.00, −5.00]" in text
    )
    assert "no clear relation of “Grade” with “Sleep” (B = 1.48, 95% CI [−0.50, 3.45]" in text
    assert tables_of(paper)[0][1][:3] == ["Intercept", "501.90", "[490.10, 513.70]"]

    paragraphs = docx.Document(io.BytesIO(paper)).paragraphs
    assert (paragraphs[0].text, paragraphs[0].style.name) == ("Method", "Heading 1")
    sentences = next(paragraph for paragraph in paragraphs if "β" in paragraph.text)
    assert {run.text for run in sentences.runs if run.italic} == {"B", "p"}


def test_decimal_commas_are_written_once(files):
    shown = "R² is 0,245 [0,200; 0,300] for 1 234 rows."
    with_points = {"text": "R² is 0.245 [0.200, 0.300] for 1,234 rows."}
    scores = pd.DataFrame({"model": ["network"], "r2": 0.2449, "r2_low": 0.2, "r2_high": 0.3})
    finding = output("finding", text=shown, with_points=with_points)
    part = chapter("09_model_comparison", table("comparison", scores), finding, decimal=",")
    written = files(part)
    expected = "R² was 0,24 (95% CI [0,20; 0,30]) for 1\N{NO-BREAK SPACE}234 rows."
    assert expected in text_of(written["paper.docx"])
    assert tables_of(written["paper.docx"])[0][1] == ["Network", "0,24", "[0,20; 0,30]"]
    assert shown in written["report.html"].decode()


def test_a_number_is_rounded_once():
    """0.2449 prints as 0.245 in a notebook, and 0.2451 does too."""
    for value, expected in [(0.2449, ".24"), (0.2451, ".25")]:
        estimates = [wording.Estimate(value, 0.2, 0.3, apa.BOUNDED)]
        text = wording.in_apa_style("0.245 [0.200, 0.300]", estimates, "marks")
        assert text == f"{expected} (95% CI [.20, .30])"


def test_an_interval_that_no_table_has_keeps_its_digits():
    assert (
        wording.in_apa_style("−4.125 [−6, −2] marks", [], "marks")
        == "−4.125 marks (95% CI [−6, −2])"
    )


def test_an_r2_without_an_interval_loses_its_zero_and_a_mean_does_not():
    estimates = [wording.Estimate(0.2751, float("nan"), float("nan"), apa.BOUNDED)]
    text = wording.in_apa_style("R² is 0.275. The mean is 0.275.", estimates, "marks")
    assert text == "R² is .28. The mean is 0.275."


def test_the_analysis_is_told_once_and_only_what_is_cited_is_listed(files):
    folds = "All shared 5 folds."
    forest = "The random forest had 9 trees."
    first = f"We fitted the random forest and linear regression. {forest} {folds}"
    second = f"We split by SEX. We fitted the random forest. {forest} {folds}"
    written = files(
        chapter("09_model_comparison", output("methods", text=first)),
        chapter("10_groups", output("methods", text=second)),
    )
    text, references = text_of(written["paper.docx"]).split("References\n")
    assert text.count(folds) == text.count("random forest (Breiman, 2001)") == 1
    assert text.count("9 trees") == 1 and "We split by “Sex”." in text
    assert re.findall(r"(?m)^\w+", references) == ["Breiman"]


def test_cautions_travel_and_another_study_is_left_out(files):
    other = FACTS | {"outcome": "SLEEP"}
    written = files(
        chapter("01_data", output("caution", text="Two rows of MINS decide it.")),
        chapter("08_survey_estimates", table("survey_regression", REGRESSION), facts=other),
    )
    text = text_of(written["paper.docx"])
    assert "Two rows of “Minutes” decide it." in text
    assert "leaves out “08_survey_estimates”" in text and not tables_of(written["paper.docx"])


def test_there_is_no_paper_without_a_chapter_on_a_study(files):
    written = files(chapter("04_normalization_sweep"))
    assert "paper.docx" not in written and b"paper.docx" not in written["report.html"]


def test_what_a_users_cell_shows_reaches_word_and_a_table_to_look_up_does_not(files):
    frame = pd.DataFrame({"class": ["007", "007"], "sex": ["f", "m"], "mean": [1.5, 2.25]})
    png = io.BytesIO()
    plt.Figure(figsize=(1, 1)).savefig(png)
    written = files(
        chapter(
            "01_data",
            table("mine", pd.DataFrame({"x": ["shown"]}), added=True),
            table("long", pd.DataFrame({"x": ["hidden"]}), added=True, lookup=True),
            {"data": {"text/html": frame.set_index(["class", "sex"]).to_html()}},
            {"data": {"image/png": base64.b64encode(png.getvalue()).decode()}},
        )
    )
    plain = [["class", "sex", "mean"], ["007", "f", "1.50"], ["007", "m", "2.25"]]
    for name in ("paper.docx", "tables.docx"):
        assert tables_of(written[name]) == [[["x"], ["shown"]], plain]
        assert len(docx.Document(io.BytesIO(written[name])).inline_shapes) == 1
    assert "long" in openpyxl.load_workbook(io.BytesIO(written["tables.xlsx"])).sheetnames
