import numpy as np
import pytest

SWEEP, CLASSES = "04_normalization_sweep", "05_classification"
SMALL = {"methods": ["adjusted_minmax", "none"], "sizes": [60, 120], "repeats": 2}


@pytest.fixture
def own(pupils):
    return {"data": pupils, "outcome": "grade", "predictors": "hours,track", **SMALL}


def repeated(names, effect, repeats=30):
    """Replace the notebook's fits by copies of its first repeat, with planted scores."""
    names["repeats"] = repeats
    for arm, fits in names["arms"].items():
        fits = fits[fits.repeat == 0]
        fits = fits.iloc[np.tile(np.arange(len(fits)), repeats)].assign(
            repeat=np.arange(repeats).repeat(len(fits))
        )
        fits = fits.reset_index(drop=True)
        score = np.random.default_rng(0).normal(0.5, 0.002, len(fits)) + fits.eval(
            effect, engine="python"
        )
        names["arms"][arm] = fits.assign(**dict.fromkeys({"r", "r2", "accuracy"} & {*fits}, score))


@pytest.mark.parametrize("stem", [SWEEP, CLASSES])
def test_the_network_is_a_parameter(play, own, stem):
    usual, wide, other = (
        play(stem, until="figure, [ax]" if stem == CLASSES else "placed = ", **own, **network)
        for network in ({}, {"hidden": 20}, {"trainer": "rp", "transfer": "logsig"})
    )
    assert "20 TANSIG" in wide.text and "LOGSIG neurons" in other.text and "resilient" in other.text
    for changed in (wide, other):
        assert not usual.fits.select_dtypes(float).equals(changed.fits.select_dtypes(float))


@pytest.mark.parametrize(
    ("effect", "said"),
    [
        (
            "0.1 * (model == 'none')",
            ["better: raw data", "normalization, raw data", "clearly ahead at n = 60 and 120"],
        ),
        (
            "-0.1 * (model == 'none') + 0.1 * (model == 'regression')",
            ["worse: raw data", "clearly behind"],
        ),
        (
            "-1 * (model == 'none') * (n == 60)",
            ["with raw data and", "at n = 60 under", "equivalent: raw data"],
        ),
    ],
)
def test_04_says_what_was_planted(play, own, effect, said):
    run = play(SWEEP, before={"fits = pd.concat": lambda names: repeated(names, effect)}, **own)
    assert [words for words in said if words not in run.text] == []
    assert "Aksu" not in run.text and not [name for name in run.tables if "verdicts" in name]


@pytest.mark.parametrize(("sign", "word"), [(1, "better"), (-1, "worse")])
def test_05_says_what_was_planted(play, own, sign, word):
    effect = f"{sign} * 0.1 * (model == 'logistic')"
    run = play(CLASSES, before={"fits = pd.concat": lambda names: repeated(names, effect)}, **own)
    assert f"{word}: logistic regression" in run.text and "equivalent: raw data" in run.text
    assert f"Above {own['data'].grade.median():g}" in run.text


@pytest.mark.parametrize(("power", "told"), [(1, True), (0.5, False)])
def test_the_printed_column_is_called_r_only_if_our_runs_say_so(play, microdata, power, told):
    def plant(names):
        repeated(names, "0")
        runs, keys = names["arms"]["paper", "lm"], ["model", "n", "subset"]
        printed = names["aksu"].printed("regression").rename(columns={"method": "model"})
        centre = runs[keys].merge(printed, "left", keys).printed_r2 / 100
        runs["r"] = centre**power + runs.r - 0.5

    values = SMALL | {"data": str(microdata("PISA_STU_2015.rda")), "sizes": [250], "repeats": 1}
    run = play(SWEEP, before={"fits = pd.concat": plant}, until="if drawn", **values)
    assert ("appears to be 100 × r" in run.text) == told
    assert f"{4 * told} lie in the central 95%" in run.text


def test_05_takes_several_cuts_or_an_outcome_in_words(play, own):
    three = play(CLASSES, **own, cut="55,70")
    assert (
        "“55 to 70”" in three.text and three.accuracy["logistic"] > three.accuracy["majority"] + 0.2
    )
    worded = own["data"].assign(grade=np.where(own["data"].grade > 60, "pass", "fail"))
    two = play(CLASSES, **own | {"data": worded})
    assert two.fits.equals(play(CLASSES, **own, cut="60").fits) and "“fail”" in two.text
