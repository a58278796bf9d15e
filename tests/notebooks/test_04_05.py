import numpy as np
import pandas as pd
import pytest

from pisalab import sweep
from pisalab.papers import aksu

SWEEP = "04_normalization_sweep"
CLASSES = "05_classification"
FITS = {SWEEP: "sweep", CLASSES: "classification"}
SMALL = {"methods": ["adjusted_minmax", "none"], "sizes": [60, 120], "repeats": 2}


@pytest.fixture
def small(pupils):
    return {"data": pupils, "outcome": "grade", "predictors": "hours,track", **SMALL}


@pytest.fixture
def plant(monkeypatch):
    """Make each sweep return 30 copies of one real repeat, scoring 0.5 plus `effect(fits)`."""

    def install(effect):
        def planted(models, sample, sizes, repeats, seed, **options):
            first = sweep(models, sample, sizes, 1, seed, **options)
            fits = pd.concat([first.assign(repeat=i) for i in range(30)], ignore_index=True)
            scores = np.random.default_rng(0).normal(0.5, 0.002, len(fits)) + effect(fits)
            for column in {"r", "r2", "accuracy"} & set(fits):
                fits[column] = scores
            return fits

        monkeypatch.setattr("pisalab.evaluate.sweep.sweep", planted)

    return install


@pytest.mark.parametrize("stem", [SWEEP, CLASSES])
def test_the_network_is_a_parameter(play, small, stem):
    default = play(stem, **small)
    wide = play(stem, **small, hidden=20)
    other = play(stem, **small, trainer="rp", transfer="logsig")
    assert "20 TANSIG" in wide.text and "LOGSIG neurons" in other.text and "resilient" in other.text
    default_scores = default.tables[FITS[stem]].select_dtypes(float)
    for changed in (wide, other):
        assert not default_scores.equals(changed.tables[FITS[stem]].select_dtypes(float))


@pytest.mark.parametrize(
    ("effect", "expected"),
    [
        (
            "0.1 * (model == 'none')",
            ["raw data is better", "on average is raw data", "clearly ahead at n = 60 and 120"],
        ),
        (
            "-0.1 * (model == 'none') + 0.1 * (model == 'regression')",
            ["raw data is worse", "clearly behind"],
        ),
        (
            "-1 * (model == 'none') * (n == 60)",
            [
                "At n = 60 with Levenberg–Marquardt, raw data is worse",
                "At n = 120 with Levenberg–Marquardt, raw data is equivalent",
                "with raw data at n = ",
            ],
        ),
    ],
)
def test_04_says_what_was_planted(play, plant, small, effect, expected):
    plant(lambda fits: fits.eval(effect, engine="python"))
    run = play(SWEEP, **small)
    assert [words for words in expected if words not in run.text] == []
    assert "Aksu" not in run.text and not [name for name in run.tables if "verdicts" in name]


@pytest.mark.parametrize(("effect", "word"), [(0.1, "better"), (-0.1, "worse")])
def test_05_says_what_was_planted(play, plant, small, effect, word):
    plant(lambda fits: effect * (fits.model == "logistic"))
    run = play(CLASSES, **small)
    assert f"logistic regression is {word}" in run.text and "raw data is equivalent" in run.text
    assert f"Above {small['data'].grade.median():g}" in run.text


@pytest.mark.parametrize(("power", "is_r"), [(1, True), (0.5, False)])
def test_the_printed_column_is_called_r_only_if_our_runs_say_so(
    play, plant, microdata, power, is_r
):
    def near_the_printed_values(fits):
        keys = ["model", "n", "subset"]
        printed = aksu.printed("regression").rename(columns={"method": "model"})
        centre = fits[keys].merge(printed, "left", keys).printed_r2 / 100
        return (centre**power - 0.5).fillna(0)

    plant(near_the_printed_values)
    run = play(SWEEP, **SMALL | {"data": str(microdata("PISA_STU_2015.rda")), "sizes": [250]})
    assert ("appears to be 100 × r" in run.text) == is_r
    assert f"Of its 4 values, {4 * is_r} lie in the middle 95% of our values of r" in run.text


@pytest.mark.parametrize("stem", [SWEEP, CLASSES])
def test_one_method_that_the_paper_lacks_and_one_repeat(play, stem):
    run = play(stem, data="stand-in", methods="sigmoid", sizes="100", repeats=1)
    assert "sigmoid" in set(run.tables[FITS[stem]].method) and "nan" not in run.text.split()


def test_05_takes_several_cuts_or_an_outcome_in_words(play, small):
    three = play(CLASSES, **small, cut="55,70")
    accuracy = three.tables["classification_scores"].set_index("method").accuracy
    assert "“55 to 70”" in three.text and accuracy["logistic"] > accuracy["majority"] + 0.2
    worded = small["data"].assign(grade=np.where(small["data"].grade > 60, "pass", "fail"))
    two = play(CLASSES, **small | {"data": worded})
    at_a_cut = play(CLASSES, **small, cut="60")
    assert two.tables["classification"].equals(at_a_cut.tables["classification"])
    assert "“fail”" in two.text
