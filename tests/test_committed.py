"""The committed notebooks are a clean run on the real data, and the README agrees with them."""

import re
import runpy
from pathlib import Path

import nbformat
import pytest
from pisalab.parameters import TYPES

from pisalab.report.chapters import read_chapter
from pisalab.run.plan import Notebook

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_holds_a_whole_run_on_real_data(path):
    code = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert {output.output_type for cell in code for output in cell.outputs} == {"display_data"}
    chapter = read_chapter(path)
    assert chapter.items("table") and not chapter.items("warning")  # as of a synthetic or quick run
    for figure in chapter.items("figure"):
        assert all(
            (ROOT / "figures" / f"{figure['name']}.{kind}").exists() for kind in ("png", "svg")
        )
    assert not any(
        re.search(r"^\s*(def|class) |filterwarnings", cell.source, re.MULTILINE) for cell in code
    )


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_papermill_sees_every_parameter_and_no_later_cell_reuses_a_name(path):
    first, *later = (
        cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"
    )
    assert (
        set(Notebook(path).declared)
        == set(re.findall(r"^(\w+):", first, re.MULTILINE))
        <= set(TYPES)
    )
    assert not set(re.findall(r"^\s*(\w+) =", "\n".join(later), re.MULTILINE)) & set(TYPES)


def test_the_readme_states_the_committed_findings():
    script = runpy.run_path(str(ROOT / "scripts" / "refresh.py"))
    stated = script["FINDINGS"].search((ROOT / "README.md").read_text("utf-8"))[0]
    assert stated and stated == script["findings"](ROOT / "notebooks")


def test_the_default_repeats_decide_a3_under_both_protocols():
    [table] = [
        item for item in read_chapter(NOTEBOOKS[3]).items("table") if item["name"] == "verdicts_04"
    ]
    assert [row[3] in ("yes", "no") for row in table["rows"] if row[0] == "A3"] == [True, True]
