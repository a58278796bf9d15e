"""Every notebook, run quickly: offline on the stand-in, and on a table with awkward names."""

import json
import os
import shutil
import subprocess
import sys

import docx
import nbformat
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

COLUMNS = {
    "sample_flow": "n",
    "normality": "protocol variable n ks_d ks_p shapiro_w shapiro_p",
    "sweep": "protocol trainer method n repeat subset r r2 mse slope intercept diverged",
    "classification": "protocol method n accuracy kappa auc",
    "countries_held_out": "model mse r2",
    "trainers": "protocol trainer transfer converged",
    "survey": "country statistic estimate se",
    "comparison": "model r2 gain gain_low gain_high",
    "claims": "id claim reproduced holds evidence",
}
AWKWARD = {
    "grade": "$x_1$ \\frac",
    "hours": "=1+1",
    "sleep": "<script>alert(1)</script>",
    "track": "{=A1}",
}
on_stand_in, on_own = pytest.mark.xdist_group("stand-in"), pytest.mark.xdist_group("own")


def run(folder, *arguments):
    command = [sys.executable, "-m", "pisalab", "run", "-p", "jobs", "1", *arguments]
    environment = os.environ | {"PISALAB_DATA": str(folder / "absent")}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder / "runs" / "default", done.stderr


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return run(tmp_path_factory.mktemp("stand-in"), "--quick", "-p", "sizes", "250,500")


@pytest.fixture(scope="module")
def own(tmp_path_factory, pupils):
    folder = tmp_path_factory.mktemp("own")
    pupils.rename(columns=AWKWARD).to_csv(folder / "pupils.csv", sep=";", decimal=",", index=False)
    outcome, *predictors = AWKWARD.values()
    values = {
        "data": "pupils.csv",
        "outcome": outcome,
        "predictors": ",".join(predictors),
        "repeats": "3",
        "assignments": "1",
        "cut": "60",
    }
    return run(folder, *(word for pair in values.items() for word in ("-p", *pair)))


@pytest.fixture(
    params=[pytest.param("stand_in", marks=on_stand_in), pytest.param("own", marks=on_own)]
)
def either(request):
    return request.getfixturevalue(request.param)[0]


@on_stand_in
def test_the_stand_in_is_marked_everywhere(stand_in):
    out, terminal = stand_in
    page = (out / "report.html").read_text()
    assert "synthetic" in terminal and "(synthetic data)</h1>" in page and "quick run" in page
    for name, columns in COLUMNS.items():
        table = pd.read_csv(out / "tables" / f"{name}.csv")
        assert set(columns.split()) <= set(table), name
        assert set(table.synthetic) == {name not in ("countries_held_out", "trainers")}, name
    assert set(pd.read_csv(out / "tables" / "claims.csv").holds) == {"not tested"}
    assert "printed values among our runs" not in page
    assert "synthetic" in docx.Document(out / "tables.docx").sections[0].header.paragraphs[0].text


def test_the_record_lists_every_file_and_no_notebook_warns(either):
    record = json.loads((either / "run.json").read_text())
    assert {*record["files"], "run.json"} == {
        path.relative_to(either).as_posix() for path in either.rglob("*") if path.is_file()
    }
    assert (
        record["checksums"] and record["versions"]["numpy"] and set(record["seeds"].values()) == {0}
    )
    for path in (either / "notebooks").iterdir():
        outputs = [
            output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", [])
        ]
        assert [output for output in outputs if output.output_type != "display_data"] == [], (
            path.name
        )


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page_in_a_browser(either):
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=quiet
        ).new_page(viewport={"width": 400, "height": 800})
        events, address = [], (either / "report.html").as_uri()
        page.on("request", lambda request: events.append(request.url))
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.goto(address)
        assert events == [address]
        assert (
            page.evaluate(
                "[...document.links].filter(a => "
                "!document.getElementById(a.getAttribute('href').slice(1))).length"
            )
            == 0
        )
        assert page.evaluate(
            "[...document.images].every(i => i.naturalWidth > 0 && i.alt.length > 30)"
        )
        assert (
            page.locator("script, details[open]").count() == 0 and page.locator("math").count() > 5
        )
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 400


@on_own
def test_own_data_opens_with_its_findings_and_says_what_was_left_out(own):
    out, terminal = own
    opening = (out / "report.html").read_text().partition("</section>")[0]
    assert "The sample is 200 rows" in opening and "Which published claims" not in opening
    assert (
        "Leaving out 08_survey_estimates" in terminal
        and "08_survey_estimates was left out" in opening
    )
    assert str(out.parents[1]) not in (out / "report.html").read_text()


@on_own
def test_users_text_stays_text(own):
    out, names = own[0], set(AWKWARD.values())
    sheet = openpyxl.load_workbook(out / "tables.xlsx")["variables"]
    assert {(cell.value, cell.data_type) for cell in sheet["A"][1:]} == {
        (name, "s") for name in names
    }
    assert names <= {
        cell.text for cell in docx.Document(out / "tables.docx").tables[0].columns[0].cells
    }
    assert "'=1+1" in (out / "tables" / "variables.csv").read_text()
    assert ">$x_1$ \\frac<" in (out / "figures" / "histograms.svg").read_text()


@on_own
def test_the_workbook_is_unrounded_and_word_is_in_apa_style(own):
    out = own[0]
    pd.testing.assert_frame_equal(
        pd.read_excel(out / "tables.xlsx", "comparison", engine="openpyxl"),
        pd.read_csv(out / "tables" / "comparison.csv"),
        rtol=1e-12,
    )
    document = docx.Document(out / "tables.docx")
    number, title = document.paragraphs[:2]
    assert number.text == "Table 1.1" and number.runs[0].bold and title.runs[0].italic
    assert any(
        cell.text == "< .001"
        for table in document.tables
        for row in table.rows
        for cell in row.cells
    )
