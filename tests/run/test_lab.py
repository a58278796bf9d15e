"""A researcher's session in the real JupyterLab: a report is of one whole pass, or there is none."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time

import psutil
import pytest
from playwright.sync_api import expect

from pisalab.cli import main
from pisalab.run.declared import shipped

PATIENCE = 120_000  # milliseconds
PANEL = "window.jupyterapp?.shell.currentWidget"
PEEK = "sample.frame.head()"
ADDED = 'show.finding("An added finding.")'


class Lab:
    """Does what a user does in the open notebook. A cell is named by some text that it holds."""

    def __init__(self, page, root):
        self.page = page
        self.root = root
        self.notebook = root / "notebooks" / "20_mine.ipynb"
        self.out = root / "notebooks" / "out"

    def open(self, name):
        path = f"notebooks/{name}.ipynb"
        self.command("docmanager:open", path=path)
        self.page.wait_for_function(f"{PANEL}?.context?.path == '{path}'")
        self.wait_until_idle()

    def wait_until_idle(self):
        self.page.wait_for_function(f"{PANEL}?.sessionContext?.session?.kernel?.status == 'idle'")

    def reload(self):
        self.page.evaluate(f"{PANEL}.context.revert()")

    def restart(self):
        self.page.evaluate(f"{PANEL}.sessionContext.restartKernel()")
        self.wait_until_idle()

    def command(self, name, cell=None, **arguments):
        if cell:
            self.page.evaluate(
                f"""text => {{
                    const notebook = {PANEL}.content;
                    notebook.deselectAll();
                    notebook.activeCellIndex = notebook.widgets.findIndex(
                        cell => cell.model.sharedModel.getSource().includes(text));
                }}""",
                cell,
            )
        script = "([name, args]) => window.jupyterapp.commands.execute(name, args).then(() => {})"
        self.page.evaluate(script, [name, arguments])

    def run(self, *cells):
        for cell in cells:
            self.command("notebook:run-cell", cell)

    def run_all(self):
        self.command("notebook:run-all-cells")

    def save(self):
        self.page.evaluate(f"{PANEL}.context.save()")

    def edit(self, old, new):
        self.page.evaluate(
            f"""([old, now]) => {{
                const cells = {PANEL}.content.widgets.map(cell => cell.model.sharedModel);
                const cell = cells.find(cell => cell.getSource().includes(old));
                cell.setSource(cell.getSource().replace(old, now));
            }}""",
            [old, new],
        )

    def add(self, source, below):
        self.command("notebook:insert-cell-below", below)
        script = f"source => {PANEL}.content.activeCell.model.sharedModel.setSource(source)"
        self.page.evaluate(script, source)

    def outputs(self, cell):
        cells = self.page.evaluate(f"{PANEL}.content.model.toJSON().cells")
        return next(found["outputs"] for found in cells if cell in found["source"])

    def error(self, cell="show.report()"):
        """The cell's only output, which must be an error of one line."""
        outputs = self.outputs(cell)  # a script that scrolls to the error shows nothing
        [error] = [each for each in outputs if "application/javascript" not in each.get("data", {})]
        [line] = error["traceback"]
        return line

    def report(self):
        [output] = self.outputs("show.report()")
        assert output["output_type"] == "display_data", output
        return (self.out / "report.html").read_text("utf-8")


@pytest.fixture(scope="module")
def server(tmp_path_factory, browser, write_notebook):
    """One JupyterLab with one open notebook, for all tests."""
    root = tmp_path_factory.mktemp("lab")
    write_notebook(root / "notebooks" / "20_mine.ipynb", "out")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    token = secrets.token_hex()
    options = [
        f"--port={port}",
        "--ip=127.0.0.1",
        "--no-browser",
        "--allow-root",
        f"--IdentityProvider.token={token}",
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    home = root / ".jupyter"
    settings = home / "lab" / "user-settings" / "@jupyterlab" / "docmanager-extension"
    settings.mkdir(parents=True)
    (settings / "plugin.jupyterlab-settings").write_text('{"autosave": false}')  # tests decide
    homes = {f"JUPYTER_{name}_DIR": str(home) for name in ("CONFIG", "DATA", "RUNTIME")}
    process = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options],
        cwd=root,
        env=os.environ | homes,
        stderr=subprocess.DEVNULL,
    )
    try:
        while not list(home.glob("jpserver-*.html")) and process.poll() is None:
            time.sleep(0.1)
        context = browser.new_context(viewport={"width": 1200, "height": 900})
        context.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.goto(f"http://127.0.0.1:{port}/lab/tree/notebooks/20_mine.ipynb?token={token}")
        lab = Lab(page, root)
        lab.wait_until_idle()
        yield lab
        context.close()
    finally:
        for started in [*psutil.Process(process.pid).children(recursive=True), process]:
            started.kill()
        process.wait()


@pytest.fixture
def lab(server, write_notebook):
    """The notebook as it was first written, in a kernel that earlier tests may have used."""
    shutil.rmtree(server.out, ignore_errors=True)
    write_notebook(server.notebook, "out")
    server.open("20_mine")
    server.reload()
    return server


@pytest.fixture
def earlier(lab, contents):
    """The files of a whole pass."""
    lab.run_all()
    assert "The product is 2222." in lab.report()
    return contents(lab.out)


def test_edit_a_parameter_run_all_and_follow_the_link(lab):
    lab.edit("'out'", "''")
    lab.edit("factor: int = 2", "factr = 3")
    lab.run_all()
    assert "'factr'. Did you mean factor" in lab.error("resolve(")

    lab.edit("factr = 3", "factor = 3")
    lab.run_all()
    lab.page.evaluate(f"{PANEL}.content.scrollToItem({PANEL}.content.widgets.length - 1)")
    lab.page.get_by_role("link", name="the report").click()
    report = lab.page.frame_locator(".jp-HTMLViewer iframe").locator("body")
    expect(report).to_contain_text("The product is 3333.", timeout=PATIENCE)
    expect(report).to_contain_text("Every student counts once")
    assert len(list(lab.root.glob("notebooks/runs/*/tables.docx"))) == 1


def test_a_new_kernel_takes_only_parameters_that_ran_as_they_stand(lab):
    lab.restart()
    lab.run("factor: int")
    lab.edit("int = 2", "int = 3")
    lab.save()
    lab.command("notebook:run-all-below", "resolve(")
    assert "edited after it ran. Choose Run All" in lab.error()
    assert not lab.out.exists()

    lab.restart()
    lab.save()
    lab.edit("int = 3", "int = 4")
    lab.run_all()
    assert "The product is 4444." in lab.report()


@pytest.mark.parametrize("saved", [True, False])
def test_a_changed_parameter_needs_its_cell_run(lab, earlier, contents, saved):
    lab.edit("int = 2", "int = 3")
    if saved:
        lab.save()
    lab.command("notebook:run-all-below", "resolve(")
    assert "Run All" in lab.error()
    assert contents(lab.out) == earlier
    lab.run_all()
    assert "The product is 3333." in lab.report()


def test_cells_may_be_run_one_by_one_unless_one_is_edited_behind(lab):
    below = ["resolve(", "base = ", "The product", "show.table", "show.file", "show.report"]
    lab.run("factor: int", *below)
    assert "The product is 2222." in lab.report()
    lab.run("factor: int")
    lab.edit("int = 2", "int = 3")
    lab.save()
    lab.run(*below)
    assert "edited after it ran" in lab.error()


def test_a_deleted_cell_is_in_no_report(lab, earlier, contents):
    lab.add(PEEK, below="show.file")
    lab.run(PEEK)
    assert "CNTSCHID" in str(lab.outputs(PEEK))
    lab.command("notebook:delete-cell", PEEK)
    for _ in range(2):  # JupyterLab names a deleted cell only once
        lab.run("show.report")
        assert "No report was written" in lab.error()
    assert contents(lab.out) == earlier
    lab.run_all()
    assert "frame.head" not in lab.report()


@pytest.mark.parametrize("saved", [True, False])
def test_a_cell_that_is_deleted_during_a_pass_is_in_no_report(lab, saved):
    lab.add(PEEK, below="show.file")
    if saved:
        lab.save()
    lab.command("notebook:run-all-above", "show.report")
    lab.command("notebook:delete-cell", PEEK)
    lab.run("show.report")
    assert "Save the notebook and choose Run All" in lab.error()
    assert not lab.out.exists()


def test_a_pass_that_fails_leaves_the_earlier_results_whole(lab, earlier, contents):
    lab.edit("int = 2", "int = 3")
    lab.edit('"a model")', '"a model")\n1 / 0')
    lab.run_all()
    assert "ZeroDivisionError" in str(lab.outputs("show.file"))
    assert contents(lab.out) == earlier
    lab.run("show.report")
    assert "a cell failed or was interrupted. Choose Run All" in lab.error()
    assert contents(lab.out) == earlier


def test_an_interrupted_pass_leaves_the_earlier_results_whole(lab, earlier, contents):
    lab.edit("int = 2", "int = 3")
    lab.edit('"a model")', '"a model")\nimport time\nprint("wait" + "ing")\ntime.sleep(100)')
    lab.page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
    lab.page.wait_for_function(f"{PANEL}.content.model.toString().includes('waiting')")
    lab.command("notebook:interrupt-kernel")
    lab.page.wait_for_function(f"{PANEL}.content.model.toString().includes('KeyboardInterrupt')")
    lab.wait_until_idle()
    lab.run("show.report")
    assert "interrupted" in lab.error()
    assert contents(lab.out) == earlier


def test_rerunning_some_cells_writes_nothing(lab, earlier, contents):
    lab.edit("1111", "1212")
    lab.run("base = ", "show.table", "show.report")
    assert "choose Run All" in lab.error()
    lab.edit("int = 2", "int = 3")
    lab.run("factor: int", "resolve(", "show.table", "show.report")
    assert "choose Run All" in lab.error()
    assert contents(lab.out) == earlier
    lab.run_all()  # neither edit is saved
    assert "The base is 1212." in lab.report()
    assert "The product is 3636." in lab.report()


def test_an_added_cell_lands_in_its_place(lab, earlier):
    lab.add(ADDED, below="base = ")
    lab.run_all()
    page = lab.report()
    assert page.index("The base is 1111") < page.rindex("An added") < page.index("product is 2222")


def test_a_cell_added_beside_prose_has_no_known_place_until_it_is_saved(lab):
    lab.add(ADDED, below="The product")
    lab.run_all()
    assert "Save the notebook and choose Run All" in lab.error()
    lab.save()
    lab.run_all()
    page = lab.report()
    assert page.index("product is 2222") < page.rindex("An added") < page.rindex("Second section")


def test_deleted_prose_is_in_no_report(lab):
    lab.command("notebook:delete-cell", "## Second section")
    for _ in range(2):
        lab.run_all()
        assert "Save the notebook" in lab.error()
    lab.save()
    lab.run_all()
    assert "Second section" not in lab.report()


def test_a_folder_that_jupyterlab_cannot_serve_is_given_in_words(lab, tmp_path):
    lab.edit("'out'", repr(str(tmp_path)))
    lab.run_all()
    [output] = lab.outputs("show.report()")
    assert "href" not in output["data"]["text/html"]
    assert str(tmp_path) in output["data"]["text/plain"]
    assert (tmp_path / "report.html").is_file()


def test_the_report_command_takes_a_saved_pass_and_refuses_a_stale_one(lab, earlier, tmp_path):
    def status():
        lab.save()
        return main(["report", str(lab.notebook), "--out", str(tmp_path)])

    assert status() == 0
    lab.run("base = ")
    assert status() == 1
    lab.run_all()
    assert status() == 0
    lab.edit("int = 2", "int = 3")
    assert status() == 1


@pytest.mark.parametrize(
    ("stem", "name"), [("11_trends", "country"), ("09_model_comparison", "by")]
)
def test_a_parameter_that_the_notebook_ignores_is_refused_at_once(lab, stem, name):
    shutil.copy(shipped()[stem].path, lab.notebook.parent)
    lab.open(stem)
    lab.edit("seed: int", f'{name}: str = "FIN"\nseed: int')
    lab.run_all()
    assert f"Nothing in this notebook uses the parameter '{name}'" in lab.error("resolve(")
