"""The committed notebooks are a clean run on the real data, and the README agrees with them."""

import runpy
from pathlib import Path

import nbformat
import papermill
import pytest

from pisalab.report.chapters import read_chapters
from pisalab.report.verdicts import claims_table
from pisalab.run.declared import Notebook, analyses_in

ROOT = Path(__file__).parents[1]
NOTEBOOKS = analyses_in(ROOT / "notebooks")


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_holds_a_whole_run_on_real_data(path):
    code = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not [o for cell in code for o in cell.outputs if o.output_type in ("error", "stream")]
    [chapter] = read_chapters([path])
    assert chapter.items("table") and not chapter.items("warning")  # as of a synthetic or quick run
    assert not [item for item in chapter.items("caution") if "Warning: " in item["text"]]
    for figure in chapter.items("figure"):
        assert all(
            (ROOT / "figures" / f"{figure['name']}.{kind}").exists() for kind in ("png", "svg")
        )
    assert all(chapter.find(item["see"]) for item in chapter.items("advice", "answer"))
    assert code[-1].source == "show.report()"


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_papermill_sees_every_parameter(path):
    assert papermill.inspect_notebook(path).keys() == Notebook(path).parameters.keys()


def test_no_two_notebooks_save_under_one_name():
    for kinds in (["table", "data"], ["figure"]):
        names = [
            item["name"] for path in NOTEBOOKS for item in read_chapters([path])[0].items(*kinds)
        ]
        assert sorted(name for name in names if names.count(name) > 1) == []


def test_the_readme_states_the_committed_findings():
    script = runpy.run_path(str(ROOT / "scripts" / "refresh.py"))
    stated = script["FINDINGS"].search((ROOT / "README.md").read_text("utf-8"))[0]
    assert stated and stated == script["findings"](ROOT / "notebooks")


def test_a_finding_is_led_by_its_question():
    script = runpy.run_path(str(ROOT / "scripts" / "refresh.py"))
    [chapter] = read_chapters([ROOT / "notebooks" / "09_model_comparison.ipynb"])
    [answer] = chapter.items("answer")
    findings = " ".join(script["findings"](ROOT / "notebooks").split())
    assert f"- **Does a network beat regression?** {answer['text']}" in findings
    assert "- **How well do the published networks predict?** Not as well as printed." in findings


def test_every_claim_has_a_verdict():
    table = claims_table(
        [t for chapter in read_chapters(NOTEBOOKS) for t in chapter.items("table")]
    )
    assert len(table) == 15 and "not tested" not in set(table.holds)
