"""Reports from a kernel that VS Code or plain papermill drives."""

import os
from urllib.parse import quote

import nbformat
import papermill
import pytest
from jupyter_client.manager import start_new_kernel

PATIENCE = 120  # seconds
MISHAPS = """import signal
if factor == 3:
    1 / 0
if factor == 4:
    signal.raise_signal(signal.SIGINT)"""


@pytest.fixture
def kernel(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "JPY_SESSION_NAME"}
    manager, client = start_new_kernel(cwd=tmp_path, env=environment, startup_timeout=PATIENCE)
    yield client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def send(client, source, address=None):
    """Execute as VS Code does, which keeps code of its own out of the history. Gives any error."""
    content = {"code": source, "silent": False, "store_history": bool(address), "allow_stdin": True}
    content["stop_on_error"] = False  # or the kernel may drop a request that follows an error
    request = client.session.msg("execute_request", content, metadata={"cellId": address})
    client.shell_channel.send(request)
    while True:
        reply = client.get_shell_msg(timeout=PATIENCE)
        if reply["parent_header"]["msg_id"] == request["header"]["msg_id"]:
            return reply["content"].get("evalue", "")


def test_vs_code_gives_the_same_report_as_papermill(kernel, tmp_path, write_notebook, contents):
    path = tmp_path / "my çalışma" / "copy.ipynb"
    out = tmp_path / "out"
    notebook = write_notebook(path, out)
    notebook.cells[4].source += "\nprint(2 * 1234)"
    nbformat.write(notebook, path)
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    code[0] = code[0].replace("int = 2", "int = 3")  # and not saved
    address = f"vscode-notebook-cell:{quote(path.as_uri().removeprefix('file://'), safe='/%')}#W"

    def run_all():
        for number, source in enumerate(code):
            assert not send(kernel, source, f"{address}{number}sZmlsZQ%3D%3D")
            assert not send(kernel, "display('what the editor asked for')")

    assert "The parameters cell has not run" in send(kernel, code[1], f"{address}1sZmlsZQ%3D%3D")
    run_all()
    run_all()
    earlier = contents(out)
    page = earlier[out / "report.html"].decode()
    assert "The product is 3333." in page
    assert "Second section" in page
    assert "<pre>2468" in page
    assert "what the editor asked for" not in page
    assert "Every student counts once" in page

    assert not send(kernel, "sample.frame.head()", f"{address}9sZmlsZQ%3D%3D")
    assert "No report was written" in send(kernel, code[-1], f"{address}5sZmlsZQ%3D%3D")
    assert contents(out) == earlier
    assert not send(kernel, "import warnings\nassert warnings.showwarning.__module__ == 'warnings'")

    nbformat.write(notebook, tmp_path / "20_mine.ipynb")
    papermill.execute_notebook(tmp_path / "20_mine.ipynb", None, {"factor": 3}, cwd=tmp_path)
    assert (out / "report.html").read_text("utf-8") == page


def test_papermill_that_fails_leaves_the_earlier_results_whole(tmp_path, write_notebook, contents):
    path = tmp_path / "20_mine.ipynb"
    out = tmp_path / "out"
    notebook = write_notebook(path, out)
    notebook.cells.insert(-1, nbformat.v4.new_code_cell(MISHAPS))
    nbformat.write(notebook, path)
    papermill.execute_notebook(path, None, cwd=tmp_path)
    earlier = contents(out)
    assert earlier[out / "model.json"] == b"2"
    for factor, error in [(3, "ZeroDivisionError"), (4, "KeyboardInterrupt")]:
        with pytest.raises(papermill.PapermillExecutionError, match=error):
            papermill.execute_notebook(path, None, {"factor": factor}, cwd=tmp_path)
        assert contents(out) == earlier
