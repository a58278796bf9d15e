"""The manual's examples run, and its commands are planned, on invented files."""

import re
import shlex
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pyreadstat
import pytest

from pisalab.cli import main
from pisalab.network.trainers import TRAINERS
from pisalab.run.declared import known
from pisalab.run.plan import choose_notebooks, make_plan, read_parameters

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path
    for path in [ROOT / "README.md", *sorted(ROOT.glob("*/*.md"))]
    if path.parent.name in ("docs", ROOT.name)
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text("utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, pupils):
    monkeypatch.chdir(tmp_path)
    pupils.to_csv("pupils.csv", sep=";", decimal=",", index=False)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "pisalab run" in "".join(blocks(page, "sh"))]
)
def test_every_run_passes_the_checks_that_come_before_its_notebooks(
    page, students, microdata, monkeypatch
):
    script, plans = "".join(blocks(page, "sh")).replace("\\\n", " "), []
    for name, file in {
        "pisa2018-tur": "PISA_STU_2018.rda",
        "-schools": "PISA_SCH_2018.rda",
    }.items():
        if name in script + "".join(blocks(page, "yaml")):
            microdata(file)
    if "STU_QQQ.sav" in script:
        pyreadstat.write_sav(
            pd.concat([students.assign(CNT=c) for c in ("FIN", "EST")]), "STU_QQQ.sav"
        )
    for name in re.findall(r"-f (\S+)", script):
        Path(name).write_text(*blocks(page, "yaml"))
    monkeypatch.setattr(
        "pisalab.run.batch.run", lambda n, v, _, named: plans.append(make_plan(n, v, named))
    )
    for line in re.findall(r"^pisalab (run .*)", script, re.MULTILINE):
        if not re.search(r"-p (data|schools) [A-Z]{4}\b", line):  # a placeholder, such as FILE
            assert main(shlex.split(line, comments=True)) == 0 and plans[-1].steps, line


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_examples(page, capsys):
    with patch.dict(TRAINERS):  # so that the example's own is removed again
        exec("\n".join(blocks(page, "python")), {})
    assert capsys.readouterr().out


def test_the_parameter_file_and_the_list_of_parameters():
    Path("p.yaml").write_text(*blocks("parameters.md", "yaml"))
    values = read_parameters(Path("p.yaml"))
    [step] = make_plan(choose_notebooks(["01"], values), values, True).steps
    assert step.given["predictors"] == ["ESCS", "IMMIG"]
    table = (
        PAGES["parameters.md"]
        .read_text("utf-8")
        .partition("## Parameters\n")[2]
        .partition("| Environment")[0]
    )
    assert set(
        re.findall(r"\w+", " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)))
    ) == set(known())


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    text = PAGES[page].read_text("utf-8")
    for file, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists(), file
        titles = (
            re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if section else [""]
        )
        assert section in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles], (
            section
        )
