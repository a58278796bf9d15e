import subprocess
import sys
from pathlib import Path

import pytest

from pisalab import InputError, resolve
from pisalab.cli import main
from pisalab.run.declared import declarations, shipped, used_names
from pisalab.run.parameters import _check_use
from pisalab.run.plan import choose_notebooks, make_plan, read_parameters

OWN = {"outcome": "grade", "predictors": "hours, track"}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def given(monkeypatch):
    """What the command line hands to the first notebook."""

    def parse(*words):
        seen = []
        monkeypatch.setattr(
            "pisalab.run.batch.run", lambda n, v, *_, named: seen.append(make_plan(n, v, named))
        )
        assert main(["run", *words]) == 0
        return seen[0].steps[0].given

    return parse


def test_text_is_read_by_the_declared_type():
    values = {"data": "stand-in", "sizes": "250,500", "quick": "false", "repeats": "7", "other": 1}
    settings = resolve("04_normalization_sweep", values)
    assert (settings.sizes, settings.quick, settings.repeats) == ([250, 500], False, 7)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sizes": "250,9000"}, "a size can be from 20 to"),
        ({"methods": "zscor"}, "Did you mean zscore"),
        ({"trainer": "lmm"}, "lm"),
        ({"hidden": "0"}, "at least 1"),
        ({"repeats": "0"}, "at least 1"),
        ({"repeats": "1e9"}, "at most 10,000"),
        ({"repeats": "many"}, "whole number"),
        ({"cut": "2000"}, "fewer than 10"),
    ],
)
def test_what_cannot_work_is_refused_with_what_can(values, message):
    with pytest.raises(InputError, match=message):
        resolve("05_classification", {"data": "stand-in"} | values)


def test_defaults_adapt_to_a_small_table(pupils):
    assert resolve("05_classification", {"data": pupils} | OWN).sizes == [40, 80, 120, 160]


def test_a_median_of_zero_rules_out_only_a_method_that_nobody_chose(pupils):
    values = {"data": pupils.assign(hours=(pupils.hours > 8) * 1)} | OWN
    assert "median" not in resolve("04_normalization_sweep", values).methods
    with pytest.raises(InputError, match="median of column hours"):
        resolve("04_normalization_sweep", values | {"methods": "median"})


def test_a_misspelt_parameter_is_refused_before_anything_runs(capsys):
    assert main(["run", "-p", "contry", "FIN"]) == 1
    assert "Did you mean country or target_country?" in capsys.readouterr().err
    assert not list(Path().iterdir())


@pytest.mark.parametrize("stem", shipped())
def test_a_notebook_takes_its_own_parameters_and_none_that_it_would_ignore(stem):
    notebook = shipped()[stem]
    assert _check_use(notebook.parameters, declarations("jobs = 1"), notebook) == set()
    ignored = {"by", "gender", "variables", "means", "data", "country"} - notebook.parameters.keys()
    for name in ignored:
        with pytest.raises(InputError, match=f"uses the parameter '{name}'"):
            _check_use(notebook.parameters, declarations(f"{name} = 'x'"), notebook)


def test_choosing_models_uses_the_parameters_that_describe_them():
    names = {"models", "hidden", "transfer", "trainer", "normalizer"}
    used = used_names(["regressors = settings.choose(regressors)"])
    assert names <= used and "folds" not in used
    assert not names & used_names(["menu.choose(settings.seed)", "choose(settings)"])


def test_a_refused_value_does_not_wait_for_papermill():
    code = """
import sys
from pisalab.cli import main
status = main(["run", "02", "-p", "data", "stand-in", "-p", "outcome", "absent"])
print(status, sorted({"nbformat", "papermill"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "1 []"


def test_quick_lowers_only_what_was_not_given():
    values = {"data": "stand-in", "quick": True}
    assert resolve("04_normalization_sweep", values).repeats == 4
    assert resolve("04_normalization_sweep", values | {"repeats": 7}).repeats == 7


def test_the_command_line_overrides_the_file(given):
    Path("p.yaml").write_text("repeats: 7\ndata: stand-in")
    assert given("4", "-f", "p.yaml")["repeats"] == 7
    assert given("4", "-f", "p.yaml", "-p", "repeats", "9")["repeats"] == 9


def test_a_parameter_file_of_format_1(given):
    Path("p.yaml").write_text(
        "data: stand-in\noutcome: MATH\npredictors: [ESCS, IMMIG]\ncut: 425\nyear:"
    )
    found = given("05", "-f", "p.yaml")
    assert (found["predictors"], found["cut"], found["year"]) == (["ESCS", "IMMIG"], [425], None)
    Path("p.yaml").write_text("country: NO\nwhere: a=b=c\n")
    assert read_parameters(Path("p.yaml")) == {"country": "NO", "where": "a=b=c"}


def test_a_list_may_start_with_a_negative_number(given):
    assert given("02", "-p", "data", "stand-in", "-p", "missing", "-99,-88")["missing"] == [
        "-99",
        "-88",
    ]


def test_what_does_not_use_the_users_data_is_left_out_unless_it_is_asked_for(save, pupils):
    def skipped(**more):
        values = {"data": save(pupils), **OWN, **more}
        return {stem[:2] for stem in make_plan(choose_notebooks([], values), values, False).skipped}

    assert {"06", "07", "11"} <= skipped() and "04" not in skipped()
    assert "07" not in skipped(goal="0.1")


def test_init_never_overwrites_and_its_notebooks_are_preferred_from_outside_and_inside(monkeypatch):
    assert main(["init", "."]) == 0
    edited = Path("notebooks/02_normality.ipynb").absolute()
    mine = edited.read_bytes() + b"\n"
    edited.write_bytes(mine)
    assert main(["init", "."]) == 0 and edited.read_bytes() == mine
    assert choose_notebooks(["2"], {})[0].path == edited
    monkeypatch.chdir("notebooks")
    assert choose_notebooks(["02"], {})[0].path == edited
    Path("02_mine.ipynb").write_bytes(edited.read_bytes())
    with pytest.raises(InputError, match="02_mine or 02_normality"):
        choose_notebooks(["02"], {})


def test_a_notebook_that_fits_no_model_does_not_wait_for_the_slowest_imports():
    code = """
import sys
import pisalab.survey.regression, pisalab.results, pisalab.run.batch
pisalab.resolve("08_survey_estimates", {"data": "stand-in"})
print(sorted({"sklearn", "scipy.stats", "statsmodels"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
