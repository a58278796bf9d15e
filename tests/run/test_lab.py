"""A researcher's session in the real JupyterLab."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest
from playwright.sync_api import expect

from pisalab.cli import main

PATIENCE = 120_000
PARAMETERS = """data: str = "auto"
outcome: str = ""
out: str = ""
quick: bool = False"""
SETUP = """from pisalab import resolve
from pisalab.results import Results

settings = resolve("20_mine", globals())
sample, show = settings.sample, Results(settings)"""
MEANS = """means = sample.frame[[sample.outcome]].mean().rename_axis("variable")
means = means.reset_index(name="mean")"""


def write_notebook(path):
    cells = [
        nbformat.v4.new_markdown_cell("# The mean score"),
        nbformat.v4.new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell(SETUP),
        nbformat.v4.new_markdown_cell("## The table\n\nEvery student counts once."),
        nbformat.v4.new_code_cell(MEANS),
        nbformat.v4.new_code_cell('show.table("means", means, "Means")'),
        nbformat.v4.new_code_cell("show.report()"),
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    path.parent.mkdir()
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), path)


@pytest.fixture
def lab(tmp_path, browser):
    write_notebook(tmp_path / "notebooks" / "20_mine.ipynb")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex()
    options = [
        f"--port={port}",
        "--ip=127.0.0.1",
        "--no-browser",
        "--allow-root",
        f"--IdentityProvider.token={token}",
    ]
    options += [
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
    ]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    homes = {
        f"JUPYTER_{name}_DIR": str(tmp_path / ".jupyter") for name in ("CONFIG", "DATA", "RUNTIME")
    }
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options],
        cwd=tmp_path,
        env=os.environ | homes,
        stderr=subprocess.DEVNULL,
    )
    try:
        while not list(tmp_path.glob(".jupyter/jpserver-*.html")) and server.poll() is None:
            time.sleep(0.1)
        context = browser.new_context(viewport={"width": 1200, "height": 900})
        context.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.goto(f"http://127.0.0.1:{port}/lab/tree/notebooks/20_mine.ipynb?token={token}")
        page.wait_for_function(f"{PANEL}?.sessionContext?.session?.kernel?.status == 'idle'")
        yield page
        context.close()
    finally:
        for process in [*psutil.Process(server.pid).children(recursive=True), server]:
            process.kill()
        server.wait()


PANEL = "window.jupyterapp?.shell.currentWidget"


def command(page, name, cell=None):
    """Do what the menu's item does, on the code cell that holds some text."""
    if cell:
        cells = "content.widgets.findIndex(w => w.model.sharedModel.getSource().includes(text))"
        page.evaluate(
            f"text => {{ const {{content}} = {PANEL}; content.activeCellIndex = {cells} }}", cell
        )
    page.evaluate("name => window.jupyterapp.commands.execute(name).then(() => {})", name)


def edit(page, old, new):
    source = f"{PANEL}.content.widgets.map(w => w.model.sharedModel).find(m => m.getSource().includes(old))"
    page.evaluate(
        f"([old, now]) => {{ const m = {source}; m.setSource(m.getSource().replace(old, now)) }}",
        [old, new],
    )


def outputs(page, cell):
    cells = page.evaluate(f"{PANEL}.content.model.toJSON().cells")
    return next(found["outputs"] for found in cells if cell in found["source"])


def test_edit_a_parameter_run_all_and_follow_the_link(lab, tmp_path):
    edit(lab, '"auto"', '"stand-in"')
    edit(lab, "quick: bool = False", "quick: bool = True")
    edit(lab, 'outcome: str = ""', 'outcom = "MATH"')
    command(lab, "notebook:run-all-cells")
    [error] = outputs(lab, "resolve(")
    assert len(error["traceback"]) == 1 and "'outcom'. Did you mean outcome" in error["evalue"]

    edit(lab, 'outcom = "MATH"', 'outcome = "MATH"')
    command(lab, "notebook:run-all-cells")
    assert not [o for o in outputs(lab, "show.report()") if o["output_type"] != "display_data"]
    lab.evaluate(f"{PANEL}.content.scrollToItem({PANEL}.content.widgets.length - 1)")
    lab.get_by_role("link", name="the report").click()
    report = lab.frame_locator(".jp-HTMLViewer iframe")
    expect(report.locator("body")).to_contain_text("PV1MATH: Mathematics score", timeout=PATIENCE)
    expect(report.locator("body")).to_contain_text("Every student counts once")
    expect(report.locator("body")).not_to_contain_text("PV1SCIE")
    assert len(list(tmp_path.glob("notebooks/runs/*/tables.docx"))) == 1

    lab.get_by_role("tab", name="20_mine.ipynb").click()
    command(lab, "docmanager:save")
    saved = tmp_path / "notebooks" / "20_mine.ipynb"
    assert main(["report", str(saved), "--out", str(tmp_path / "joined")]) == 0
    assert "PV1MATH" in Path(tmp_path, "joined", "tables", "means.csv").read_text()

    edit(lab, '"MATH"', '"READ"')
    command(lab, "notebook:run-cell", '"READ"')
    command(lab, "notebook:run-cell", 'show.table("means", ')
    assert "The parameters have changed" in str(outputs(lab, 'show.table("means", '))
    command(lab, "docmanager:save")
    shutil.rmtree(tmp_path / "joined")
    assert main(["report", str(saved), "--out", str(tmp_path / "joined")]) == 1
