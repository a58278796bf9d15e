import numpy as np
import pandas as pd
import pytest

from pisalab import rivals

STEM = "14_transfer"


def year_group(seed, rows=300):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"hours": rng.uniform(0, 10, rows), "sex": rng.choice(["F", "M"], rows)})
    return frame.assign(grade=40 + 4 * frame.hours + rng.normal(0, 5, rows))


@pytest.fixture
def run(play, save):
    def with_target(target, **values):
        files = {"data": save(year_group(0), "last.csv"), "target": save(target, "this.csv")}
        design = {"outcome": "grade", "predictors": "hours", "gender": "sex", "folds": 2}
        return play(STEM, **files | design | values)

    return with_target


def test_a_shift_of_the_girls_is_their_bias_and_changes_no_model(run):
    target = year_group(1)
    plain = run(target)
    shifted = run(target.assign(grade=target.grade + 8 * (target.sex == "F")))

    before = plain.tables["transfer"].set_index(["group", "model"])
    after = shifted.tables["transfer"].set_index(["group", "model"])
    assert set(after.population) == {"this.csv"}
    assert (after.bias - before.bias)["girls"].tolist() == pytest.approx([-8] * 3)
    assert after.bias["boys"].tolist() == pytest.approx(before.bias["boys"].tolist())
    assert (after.bias_low["girls"] < -8).all() and (after.bias_high["girls"] > -8).all()
    assert "underrates girls" in shifted.text and "underrates girls" not in plain.text
    assert "PISA" not in shifted.text

    for name, [fitted] in plain.carried.fits.items():
        [other] = shifted.carried.fits[name]
        assert np.array_equal(fitted.predict(target), other.predict(target))
    assert repr(plain.contestants) == repr(rivals(["splines", "network"]))
    assert repr(plain.classifiers) == repr(rivals(["splines", "network"], classify=True))


def test_a_cut_carries_classifiers_too(run):
    target = year_group(1)
    done = run(target.assign(grade=target.grade + 8), cut=[60], models="regression")
    row = done.tables["transfer_classification"].iloc[0]
    assert row.bias_low < -0.2 < row.bias_high < 0  # 8 of the 40 points that the grades span
    assert "in the share of “Above 60”" in done.text


def test_each_other_country_of_a_file_is_scored_apart(play, students):
    frame = students.assign(CNT=np.array(["AAA", "BBB", "CCC"])[students.CNTSCHID.astype(int) % 3])
    done = play(STEM, data=frame, country="BBB", predictors="ESCS", models="regression", folds=2)
    table = done.tables["transfer"]
    assert table.population.str[:3].unique().tolist() == ["AAA", "CCC"]
    assert table.group.unique().tolist() == ["all", "girls", "boys"]
    assert set(done.figures) == {"transfer", "calibration"}


def test_the_default_carries_turkey_from_2015_to_2018(play, microdata):
    microdata("PISA_STU_2015.rda")
    microdata("PISA_STU_2018.rda")
    done = play(STEM, models="regression")
    row = done.tables["transfer"].iloc[0]
    assert (row.population, row.link_error) == ("TUR 2018", 1.51)
    assert done.samples.source.predictors == ["SMINS", "ST004D01T", "ESCS", "IMMIG", "GRADE", "AGE"]
    scorer = done.carried.scorers["TUR 2018"]
    predicted = np.average(scorer.predicted["regression"][0], weights=scorer.sample.weights())
    assert predicted - row.bias == pytest.approx(468.3, abs=0.05)  # the OECD's mean
