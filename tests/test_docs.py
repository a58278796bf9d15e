"""The commands and examples of the manual are run, with --quick, on invented files."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from pisalab.parameters import TYPES

from pisalab.network.trainers import TRAINERS
from pisalab.run.plan import make_plan, read_parameters

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path
    for path in [ROOT / "README.md", *sorted(ROOT.glob("*/*.md"))]
    if path.parent.name in ("docs", ROOT.name)
}
# Set-up is the job of .ci/run, and a whole quick run that of tests/report.
ELSEWHERE = re.compile(r"^(make|python -m|source|pip|pisalab run --quick).*\n", re.MULTILINE)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text("utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, pupils):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    pupils.to_csv("pupils.csv", sep=";", decimal=",", index=False)


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
@pytest.mark.parametrize(
    ("page", "made"),
    [
        ("README.md", "runs/finland/tables/survey.csv"),
        ("own-data.md", "runs/pupils/tables.docx"),
        ("parameters.md", "runs/MATH/tables/normality.csv"),
    ],
)
def test_commands(page, made, students, microdata):
    script = ELSEWHERE.sub("", "".join(blocks(page, "sh"))).replace(
        "pisalab run ", "pisalab run --quick "
    )
    if "pisa2018-tur" in script:
        microdata("PISA_STU_2018.rda")
    both = pd.concat([students.assign(CNT="FIN"), students.assign(CNT="EST")])
    pyreadstat.write_sav(
        both, "STU_QQQ.sav", column_labels={"ESCS": "Economic, social and cultural status"}
    )
    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert Path(made).exists()


@pytest.mark.parametrize("page", ["api.md", "extending.md"])
def test_examples(page, monkeypatch):
    monkeypatch.setitem(TRAINERS, "sign", None)  # so that the example's is removed again
    assert blocks(page, "python")
    exec("\n".join(blocks(page, "python")), {})


def test_the_parameter_file_and_the_list_of_parameters():
    Path("p.yaml").write_text(*blocks("parameters.md", "yaml"))
    assert make_plan(["01"], read_parameters(Path("p.yaml"))).steps[0].parameters["predictors"] == [
        "ESCS",
        "IMMIG",
    ]
    table = (
        PAGES["parameters.md"]
        .read_text("utf-8")
        .partition("## Parameters\n")[2]
        .partition("| Environment")[0]
    )
    assert set(
        re.findall(r"\w+", " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)))
    ) == set(TYPES)


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", PAGES[page].read_text("utf-8"))
    assert [target for target in targets if not (PAGES[page].parent / target).exists()] == []
