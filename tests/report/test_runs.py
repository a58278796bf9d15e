"""Every notebook, run quickly: offline on the stand-in, and on a table with awkward names."""

import json
import os
import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import docx
import nbformat
import openpyxl
import pandas as pd
import pytest

from pisalab.cli import main
from pisalab.report.chapters import distinct_texts, read_chapters
from pisalab.report.paper.study import STUDY_NOTEBOOKS
from pisalab.report.paper.tense import GENERAL
from pisalab.report.paper.wording import sentences_of

COLUMNS = {
    "sample_flow": "n",
    "normality": "protocol variable n ks_d ks_p shapiro_w shapiro_p",
    "sweep": "protocol trainer method n repeat subset r r2 mse slope intercept diverged",
    "classification": "protocol method n accuracy kappa auc",
    "countries_held_out": "model mse r2",
    "trainers": "protocol trainer transfer converged",
    "survey": "country statistic estimate se",
    "comparison": "model r2 gain gain_low gain_high",
    "groups": "group model r2 gain gain_low gain_high",
    "trends": "country subject from_year to_year change se",
    "forecasts": "subject year model mse",
    "audit": "statistic subset printed low high share_reaching",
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
    return run(
        tmp_path_factory.mktemp("stand-in"),
        "--quick",
        "-p",
        "sizes",
        "250,500",
        "-p",
        "methods",
        "zscore,none",
    )


@pytest.fixture(scope="module")
def own(tmp_path_factory, pupils):
    folder = tmp_path_factory.mktemp("own")
    pupils.rename(columns=AWKWARD).to_csv(folder / "pupils.csv", sep=";", decimal=",", index=False)
    outcome, *predictors = AWKWARD.values()
    values = {
        "data": "pupils.csv",
        "outcome": outcome,
        "predictors": ",".join(predictors),
        "repeats": "2",
        "methods": "zscore,none",
        "assignments": "1",
        "cut": "60",
    }
    values["data"] = str(folder / values["data"])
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
        assert set(table.synthetic) == {
            name not in ("countries_held_out", "trainers", "trends", "forecasts")
        }, name
    assert set(pd.read_csv(out / "tables" / "claims.csv").holds) == {"not tested"}
    chapters = read_chapters(sorted((out / "notebooks").iterdir()))
    on_students = [chapter for chapter in chapters if chapter.record["synthetic"]]
    assert on_students and distinct_texts(on_students, "advice") == []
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
        assert [o for o in outputs if "Warning: " in str(o.get("data", {}).get("text/plain"))] == []
    shared = [either / "run.json", either / "report.html", *(either / "notebooks").iterdir()]
    assert [path for path in shared if "pytest-" in path.read_text("utf-8")] == []


def test_the_page_in_a_browser(either, browser):
    check_page(browser, either / "report.html")


def test_the_report_of_the_committed_notebooks(browser, tmp_path):
    notebooks = sorted(map(str, Path(__file__).parents[2].glob("notebooks/*.ipynb")))
    assert main(["report", *notebooks, "--out", str(tmp_path)]) == 0
    page = check_page(browser, tmp_path / "report.html")
    page.set_viewport_size({"width": 1280, "height": 800})
    page.reload()
    page.evaluate("scrollTo(0, 0)")
    answers = distinct_texts(read_chapters([Path(name) for name in notebooks[1:]]), "answer")
    assert answers[0] in page.locator(".lead").first.text_content()
    picture = page.locator("header img").bounding_box()
    assert picture["y"] + picture["height"] < 800
    page.get_by_text("Their side claims").click()
    links = page.locator("a.why").all()
    assert len(links) > 30 and page.locator(".verdict").count() == 30
    for link in links:
        name = re.search(r"(Table|Figure) [\d.]+", link.inner_text())[0]
        claim = link.evaluate("a => a.closest('tr')?.querySelector('b').textContent.slice(0, 2)")
        link.click()
        target = page.locator(":target")
        assert target.is_visible() and 0 <= round(target.bounding_box()["y"]) < 800, name
        assert f"{name}. {f'Evidence on {claim}' if claim else ''}" in target.text_content()


def check_page(browser, path):
    """It asks for nothing, every link and picture works, and it fits a phone."""
    page, events = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("request", lambda request: events.append(request.url))
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, events.append)
    page.goto(path.as_uri())
    assert events == [path.as_uri()]
    for link in page.evaluate("[...document.links].map(a => a.getAttribute('href'))"):
        assert link.startswith("#") or (path.parent / link).is_file()
    assert page.evaluate(
        "[...document.links].every(a => !a.hash || document.getElementById(a.hash.slice(1)))"
    )
    assert page.evaluate("[...document.images].every(i => i.naturalWidth > 0 && i.alt.length > 20)")
    assert page.locator("script, details.code[open]").count() == 0
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate(
        "[...document.querySelectorAll('td')].every(c => c.scrollWidth <= c.clientWidth)"
    )
    return page


@on_own
def test_own_data_opens_with_its_findings_and_says_what_was_left_out(own):
    out, terminal = own
    page = (out / "report.html").read_text("utf-8")
    opening = page.partition("</section>")[0]
    assert "The data are 200 rows" in opening and "Which published claims" not in opening
    assert "Leaving out 06_countries" in terminal and "06_countries was left out" in opening
    prose = re.sub(r"<pre>.*?</pre>|<img .*?>", "", page, flags=re.DOTALL)
    assert (
        re.findall(r".{0,40}(?:PISA|OECD|Aksu|Benzer|Priyadarshini|[Tt]he paper).{0,40}", prose)
        == []
    )


@on_own
def test_users_text_stays_text(own):
    out, names = own[0], set(AWKWARD.values())
    sheet = openpyxl.load_workbook(out / "tables.xlsx")["variables"]
    assert {(cell.value, cell.data_type) for cell in sheet["A"][1:]} == {
        (name, "s") for name in names
    }
    tables = docx.Document(out / "tables.docx").tables
    assert any(names <= {cell.text for cell in table.columns[0].cells} for table in tables)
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
    heading, population, *others = document.paragraphs
    assert (heading.text, population.text) == ("Method", "The data are 200 rows.")
    number, title = next(pair for pair in pairwise(others) if pair[0].text == "Table 1.1")
    assert number.runs[0].bold and title.runs[0].italic
    assert len(document.inline_shapes) == len(list(out.glob("figures/*.png"))) > 5
    assert any(
        cell.text == "< .001"
        for table in document.tables
        for row in table.rows
        for cell in row.cells
    )


def paper_of(out):
    """The paper's paragraphs of running text, by the section that they stand in."""
    parts = {}
    for paragraph in docx.Document(out / "paper.docx").paragraphs:
        if paragraph.style.name == "Heading 1":
            section = parts.setdefault(paragraph.text, [])
        elif paragraph.style.name in ("Body Text", "Reference"):
            section.append(paragraph.text)
    return {heading: "\n".join(texts) for heading, texts in parts.items()}


def matches(values, printed):
    """Which of the values this is, rounded."""
    digits = printed.replace("−", "-").replace(",", "")
    if digits.endswith("%"):
        values = values * 100
    digits = digits.removesuffix("%")
    half_unit = 0.5 * 10 ** -len(digits.partition(".")[2])
    return (values - float(digits)).abs() <= half_unit * (1 + 1e-9)


@on_stand_in
def test_every_number_of_the_papers_results_is_in_a_table(stand_in):
    out = stand_in[0]
    tables = []
    for part in read_chapters(sorted((out / "notebooks").glob("*.ipynb"))):
        if part.stem in STUDY_NOTEBOOKS:
            names = [item["name"] for item in part.items("table", "data")]
            tables += [pd.read_csv(out / "tables" / f"{name}.csv") for name in names]
    numbers = pd.concat([table.select_dtypes("number") for table in tables], ignore_index=True)
    # A sentence may give a difference's direction in words, and so its size without a sign.
    other_limit = {}
    for name in numbers.filter(regex="_low$"):
        other_limit[name] = name.removesuffix("_low") + "_high"
        other_limit[other_limit[name]] = name
    numbers = pd.concat([numbers, -numbers.rename(columns=other_limit)], ignore_index=True)
    text = paper_of(out)["Results"]
    number = r"−?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)%?"

    # An estimate and its limits must stand side by side in one row.
    intervals = re.findall(rf"({number})[^\d\[]*95% CI \[({number}), ({number})\]", text)
    assert len(intervals) == text.count("[") > 20
    estimates = [name.removesuffix("_low") for name in numbers if name.endswith("_low")]
    for value, low, high in intervals:
        rows = []
        for name in estimates:
            has_limits = matches(numbers[f"{name}_low"], low) & matches(
                numbers[f"{name}_high"], high
            )
            rows.append((has_limits & matches(numbers[name], value)).any())
        assert any(rows), (value, low, high)

    every_value = numbers.stack().dropna()
    others = re.sub(r"95% CI|(?:Table|Figure) [\d.]+|p [<>] \.\d+", "", text)
    for printed in re.findall(number, others):
        assert matches(every_value, printed).any(), printed


@on_stand_in
def test_every_number_of_the_papers_method_is_in_a_table(stand_in):
    """But for what only chapters 13 and 14 did, which the paper of docs/paper.md leaves out."""
    out = stand_in[0]
    names = ["study_design", "sample_flow", "survey_groups", "missingness"]
    tables = [pd.read_csv(out / "tables" / f"{name}.csv") for name in names]
    values = pd.concat([table.stack() for table in tables])
    values = pd.to_numeric(values, errors="coerce").dropna().astype(float).abs()
    text = re.split("Interventional SHAP|We fitted the models in each", paper_of(out)["Method"])[0]
    text = re.sub(r"“.*?”|95% CI|Table \d|(?:PISA|,) (?:19|20)\d\d", "", text)
    printed_numbers = re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?%?", text)
    assert len(printed_numbers) > 15
    for printed in printed_numbers:
        assert matches(values, printed).any(), printed


@on_stand_in
def test_the_papers_results_are_in_the_past_tense(stand_in):
    text = paper_of(stand_in[0])["Results"].partition("The students are synthetic")[0]
    results = [part for part in sentences_of(text) if not part.startswith(GENERAL)]
    assert len(results) > 25
    for sentence in results:
        if not sentence.startswith(("Table ", "Figure ", "The supplement")):
            assert not re.search(r"\b(is|are|has|reaches)\b", re.sub("“.*?”", "", sentence))


@on_stand_in
def test_the_paper_has_labels_and_numbers_its_tables_as_it_cites_them(stand_in):
    out = stand_in[0]
    document = docx.Document(out / "paper.docx")
    paper = paper_of(out)
    everything = " ".join(document.element.body.itertext())
    for code in pd.read_csv(out / "tables" / "variables.csv").variable:
        assert code not in everything
    assert "(WLE)" not in everything and "<science>" not in everything
    assert "The students are synthetic" in paper["Results"]
    assert paper["Method"].count("cross-validation folds that kept") == 1

    counts = {"Table": len(document.tables), "Figure": len(document.inline_shapes)}
    for kind, count in counts.items():
        cited = re.findall(rf"{kind} (\d+) ", paper["Method"] + paper["Results"])
        assert count > 2 and cited == [str(place) for place in range(1, count + 1)]
    cited_years = re.findall(r"[a-zD.], ((?:19|20)\d\d)[;)]", paper["Method"])
    assert sorted(cited_years) == sorted(re.findall(r"\. \((\d{4})\)", paper["References"]))
    assert 'href="paper.docx"' in (out / "report.html").read_text("utf-8")


@on_stand_in
def test_each_sheet_has_a_caption_of_its_own(stand_in):
    contents = pd.read_excel(stand_in[0] / "tables.xlsx", "Contents", engine="calamine")
    saved_only = contents[contents.Table.isna()].Caption.dropna()
    assert len(saved_only) > 10 and saved_only.is_unique
