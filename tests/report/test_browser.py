"""The page of planted notebooks in a browser: its links, a phone's width, and print."""

import re
import shutil
import subprocess

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from pisalab.cli import main
from pisalab.papers import claims
from pisalab.presentation import Layout
from pisalab.report import page as report_page
from pisalab.report import run_record
from pisalab.report.tables import pack
from pisalab.report.verdicts import claims_table

PHONE = {"width": 360, "height": 640}
LAPTOP = {"width": 1280, "height": 500}
OTHER_STEMS = ["01_data", "02_normality", "03_mine", "09_model_comparison", "11_trends"]
PRINTED_TABLES = 20
LONG_ROWS = 150


def showing(kind, **item):
    output = new_output("display_data", metadata={"pisalab": {"kind": kind, **item}})
    return new_code_cell("pass", execution_count=1, outputs=[output])


def table(name, number, frame, folded=True):
    item = pack(name, frame) | Layout().apply(frame)
    return showing("table", **item, number=number, caption=f"About {name}", note="", folded=folded)


def rows(label, count):
    return pd.DataFrame({"row": [f"{label}-{row}" for row in range(count)]})


def planted_sweep():
    ruling = claims.Ruling([claims.Test("", "", 1, 0, 2, "no")], "It is planted.")
    verdicts = pd.DataFrame(claims.judge("A2", lambda _: ruling).verdicts)
    wide = pd.DataFrame({f"measurement_{column}": [1234.5] for column in range(9)})
    return [
        new_markdown_cell("# 4. Sweep\n\nSee notebook 09, notebook 05 and `notebook 09`."),
        showing("answer", text="It is so.", see="long"),
        new_markdown_cell("## The *small* print"),
        showing("finding", text="A detail."),
        table("verdicts_04", "4.1", verdicts),
        table("claim_a2_04", "4.2", wide.assign(verdict="undecided")),
        table("long", "4.3", rows("long", LONG_ROWS)),
    ]


def planted_tables():
    """Tables of many lengths, so that some would begin at the foot of a page."""
    cells = [new_markdown_cell("# 13. Tables")]
    for number in range(PRINTED_TABLES):
        frame = rows(f"t{number}", 5 + number * 7 % 31)
        cells.append(table(f"t{number}", f"13.{number}", frame, folded=number % 4 > 0))
    return cells


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    notebooks = {"04_normalization_sweep": planted_sweep(), "13_explanations": planted_tables()}
    for stem in OTHER_STEMS:
        notebooks[stem] = [new_markdown_cell(f"# {stem}"), showing("finding", text="Found.")]
    for stem, cells in notebooks.items():
        nbformat.write(new_notebook(cells=cells), folder / f"{stem}.ipynb")
    paths = sorted(map(str, folder.glob("*.ipynb")))
    assert main(["report", *paths, "--out", str(folder / "out")]) == 0
    return folder / "out" / "report.html"


@pytest.fixture
def page(browser, report):
    page = browser.new_page(viewport=PHONE)
    page.goto(report.as_uri())
    return page


def is_in_view(locator):
    return locator.is_visible() and locator.evaluate(
        """element => {
            const box = element.getBoundingClientRect();
            const middle = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
            return box.left >= 0 && box.right <= innerWidth && element.contains(middle);
        }"""
    )


def test_links_open_the_folds_that_they_lead_into(page):
    evidence = page.locator("[id='table-4.2'] th").first
    assert not evidence.is_visible()
    page.locator(".claims").get_by_text("Table 4.2").first.click()
    assert is_in_view(evidence)
    assert is_in_view(page.locator("summary", has_text="About claim_a2_04"))

    page.goto("about:blank")
    page.go_back()
    page.evaluate("document.querySelectorAll('main details').forEach(fold => fold.open = false)")
    page.locator("nav summary", has_text="4. Sweep").press("Enter")
    page.locator("nav").get_by_text("The small print").click()
    assert is_in_view(page.get_by_text("A detail."))
    assert is_in_view(page.locator("main summary", has_text="The small print"))


def test_the_contents_have_parts_and_scroll(page):
    assert page.locator("nav .part, nav summary").all_text_contents() == [
        *["Your study", "01_data", "02_normality", "09_model_comparison", "13. Tables"],
        *["How networks behave", "4. Sweep"],
        *["Countries and published claims", "11_trends"],
        *["Your own chapters", "03_mine"],
        "Sources",
    ]
    page.set_viewport_size(LAPTOP | {"height": 300})
    last = page.locator("nav a").last
    assert not is_in_view(last)
    page.locator("nav").hover()
    page.mouse.wheel(0, 1000)
    page.wait_for_function("() => document.querySelector('nav').scrollTop > 0")
    last.scroll_into_view_if_needed()
    assert is_in_view(last)


def test_a_phone_shows_the_verdicts_and_every_row(page):
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for verdict in page.locator(".claims .verdict").all():
        verdict.evaluate("element => scrollBy(0, element.getBoundingClientRect().y - 100)")
        assert is_in_view(verdict)

    wide = page.locator("[id='table-4.2']")
    wide.evaluate("element => element.scrollIntoView()")
    assert wide.locator("table").bounding_box()["width"] > 2 * PHONE["width"]
    assert is_in_view(wide.get_by_text("undecided"))

    long = page.locator("[id='table-4.3']")
    assert long.locator("tbody tr").count() == LONG_ROWS
    assert long.bounding_box()["height"] < PHONE["height"]
    long.evaluate("element => element.scrollIntoView()")
    long.locator(".scroll").evaluate("element => element.scrollTop = element.scrollHeight")
    assert is_in_view(long.locator("td").last) and is_in_view(long.locator("th"))


def test_print_keeps_captions_with_their_tables_and_numbers_the_pages(page, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext on PATH")
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    command = ["pdftotext", "-layout", tmp_path / "report.pdf", "-"]
    text = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    sheets = text.split("\f")[:-1]
    for number, sheet in enumerate(sheets, 1):
        assert f"Page {number} of {len(sheets)}" in sheet
    for number in range(PRINTED_TABLES):
        [sheet] = [sheet for sheet in sheets if f"Table 13.{number}. " in sheet]
        assert f"t{number}-0" in sheet
    assert len(re.findall(r"long-\d+", text)) == LONG_ROWS


def test_only_the_reports_own_notebooks_are_called_chapters(report):
    assert "See chapter 9, notebook 05 and <code>notebook 09</code>." in report.read_text("utf-8")


def test_the_page_links_to_the_files_that_the_run_has(report):
    linked = re.findall(r'<a href="([^#"]+)"', report.read_text("utf-8"))
    assert {"tables.docx", "tables.xlsx"} <= set(linked)
    assert set(linked) == {path.name for path in report.parent.glob("*.???x")}
    no_claims = claims_table([])[:0]
    with_paper = report_page.render([], no_claims, run_record({}, {}), ["paper.docx"])
    assert re.findall(r'<a href="([^#"]+)"', with_paper) == ["paper.docx"]
