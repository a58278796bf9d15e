"""A newcomer's first study in the real JupyterLab, from ``pisalab lab`` and without any code."""

import os
import re
import shlex
import subprocess
import sys
import time
from contextlib import suppress

import docx
import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from pisalab.cli import main

PATIENCE = 120_000  # milliseconds
QUIET = [
    "--ip=127.0.0.1",
    "--allow-root",
    "--expose-app-in-browser",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]


@pytest.fixture
def wide_file(spss):
    """1,100 variables one folder above the study's. Two of the last have telling labels."""
    rng = np.random.default_rng(0)
    names = [f"V{number:04}" for number in range(1100)]
    frame = pd.DataFrame(rng.normal(size=(120, 1100)).round(2), columns=names)
    labels = {name: f"Item {name[1:]} of the questionnaire" for name in names}
    labels |= {"V0001": "Final grade", "V1050": "Hours of sleep", "V1090": "Books at home"}
    return spss(frame, name="wide.sav", column_labels=labels)


@pytest.fixture
def page(tmp_path, wide_file, browser):
    """The browser at the address that ``pisalab lab``, in an empty folder, would open."""
    (tmp_path / "empty").mkdir()
    home = tmp_path / ".jupyter"
    homes = {f"JUPYTER_{name}_DIR": str(home) for name in ("CONFIG", "DATA", "RUNTIME")}
    server = psutil.Popen(
        [sys.executable, "-m", "pisalab", "lab", "--no-browser", "--port", "0", *QUIET],
        cwd=tmp_path / "empty",
        env=os.environ | homes,
        stderr=subprocess.DEVNULL,
    )
    try:
        address = None
        while not address:
            assert server.poll() is None
            time.sleep(0.1)
            redirections = "".join(path.read_text() for path in home.glob("jpserver-*.html"))
            address = re.search(r'href="(http://127\.0\.0\.1[^"]+)"', redirections)
        context = browser.new_context(viewport={"width": 1280, "height": 720})
        context.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.goto(address[1])
        yield page
        context.close()
    finally:
        for process in [*server.children(recursive=True), server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def tables(run):
    return {path.name: path.read_bytes() for path in (run / "tables").iterdir()}


def test_from_an_empty_folder_to_the_report(page, tmp_path, monkeypatch):
    button = page.get_by_role("button", name="Open the form")
    expect(button).to_be_in_viewport(timeout=PATIENCE)
    page.get_by_text("| Idle").wait_for()  # JupyterLab drops a click before the kernel is there
    button.click()
    form = page.locator(".pisalab-form")
    run = form.get_by_role("button", name="Run", exact=True)
    expect(form.get_by_text("1. Choose your data")).to_be_in_viewport(timeout=PATIENCE)
    run.click()
    expect(form).to_contain_text("Choose your data first.", timeout=PATIENCE)

    form.get_by_label("Data", exact=True).select_option(label="../wide.sav")
    expect(form).to_contain_text("has 1,100 variables", timeout=PATIENCE)
    form.get_by_label("Outcome").fill("V0001: Final grade")
    form.get_by_label("Search").fill("sleep")
    form.get_by_role("checkbox", name="Hours of sleep").check()
    form.get_by_label("Search").fill("home")
    form.get_by_role("checkbox", name="Books at home").check()
    form.get_by_role("checkbox", name="Does a network beat regression?").uncheck()
    run.click()

    with page.expect_download() as download:
        form.get_by_role("link", name="the tables for Word").click()
    download.value.save_as(tmp_path / "downloaded.docx")
    assert docx.Document(tmp_path / "downloaded.docx").tables
    command = form.locator(".pisalab-command").inner_text()
    form.get_by_role("link", name="the report").click()
    report = page.frame_locator(".jp-HTMLViewer iframe").locator("body")
    expect(report).to_contain_text("Hours of sleep", timeout=PATIENCE)
    expect(report).to_contain_text("Books at home")

    assert command == "pisalab run 01 -f study.yaml --out runs/study"
    monkeypatch.chdir(tmp_path / "empty")
    assert main(shlex.split(command.replace("runs/study", "repeated"))[1:]) == 0
    from_form = tables(tmp_path / "empty" / "runs" / "study")
    assert b"V1050" in from_form["descriptives.csv"]
    assert from_form == tables(tmp_path / "empty" / "repeated")


def test_an_error_the_progress_and_the_answer_are_in_view_after_run_all(page):
    page.get_by_role("button", name="Open the form").wait_for()
    page.evaluate(
        """async () => {
            const path = "notebooks/02_normality.ipynb";
            window.opened = await jupyterapp.commands.execute("docmanager:open", {path});
            await opened.context.ready;
            await opened.sessionContext.ready;
            await opened.sessionContext.session.kernel.info;
        }"""
    )

    def edit_and_run_all(old, new):
        page.evaluate(
            """([old, replacement]) => {
                for (const cell of opened.model.sharedModel.cells.slice(0, 4)) {
                    cell.setSource(cell.getSource().replace(old, replacement));
                }
                jupyterapp.commands.execute("notebook:run-all-cells");
            }""",
            [old, new],
        )

    edit_and_run_all('"auto"', '"nothing.sav"')
    expect(page.get_by_text("InputError: ")).to_be_in_viewport(timeout=PATIENCE)

    slow_work = (
        "show = Results(settings)\nimport time\nfrom pisalab.progress import progress\n"
        "for _ in progress(range(4), 'slow work'): time.sleep(1)"
    )
    page.evaluate(
        """text => {
            const cell = opened.model.sharedModel.cells[3];
            cell.setSource(cell.getSource().replace("show = Results(settings)", text));
        }""",
        slow_work,
    )
    edit_and_run_all('"nothing.sav"', '"stand-in"')
    expect(page.locator("#pisalab-progress")).to_contain_text("slow work", timeout=PATIENCE)
    last_cell = page.locator(".jp-CodeCell", has_text="show.report()")
    expect(last_cell).to_contain_text("normality", timeout=PATIENCE)
    expect(last_cell.get_by_text("Both tests")).to_be_in_viewport()
