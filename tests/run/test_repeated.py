"""Of a name that is given twice, no value is dropped in silence."""

from pathlib import Path

import pytest

from pisalab.cli import main


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    """The values of each run that the command starts."""
    monkeypatch.chdir(tmp_path)
    started = []
    monkeypatch.setattr("pisalab.run.batch.run", lambda _, values, *a, **k: started.append(values))
    return started


def test_lists_are_joined_and_override_the_file(runs):
    Path("p.yaml").write_text("missing: [7]\nseed: 1")
    words = "run 01 -f p.yaml -p missing -99,98 -p seed 2 -p missing G -p missing -1"
    assert main(words.split()) == 0
    assert runs == [{"missing": ["-99", "98", "G", "-1"], "seed": "2"}]


@pytest.mark.parametrize("name", ["outcome", "seed", "out", "quick"])
def test_two_values_for_one_are_refused(name, runs, capsys):
    assert main(["run", "01", "-p", name, "0", "-p", name, "1"]) == 1 and not runs
    assert f"{name} takes one value, and is given twice: 0 and 1" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["where", "data"])
def test_conditions_and_files_are_joined_with_their_commas_intact(name, runs):
    assert main(["run", "01", "-p", name, "A=1, or so", "-p", name, "B=1"]) == 0
    assert runs == [{name: ["A=1, or so", "B=1"]}]


def test_a_name_twice_in_a_file_is_refused(runs, capsys):
    Path("p.yaml").write_text("predictors: [ESCS]\nseed: 1\n'predictors': [IMMIG]\n")
    assert main(["run", "01", "-f", "p.yaml"]) == 1 and not runs
    assert "gives predictors twice, in lines 1 and 3" in capsys.readouterr().err


@pytest.mark.parametrize(
    "words", ["run -f a -f b", "run --out a --out b", "predict m f --out o.csv --year 1 --year 2"]
)
def test_an_option_twice_is_refused(words, capsys):
    with pytest.raises(SystemExit):
        main(words.split())
    assert "is given twice" in capsys.readouterr().err
