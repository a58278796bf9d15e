import numpy as np
import pytest
from scipy import stats


@pytest.fixture
def run(play):
    return lambda frame, **values: play("01_data", data=frame, outcome="grade", **values)


def test_correlations_match_pandas_whatever_the_units(run, pupils):
    frame = pupils.assign(hours=pupils.hours * 1e9, grade=pupils.grade * 1e-9, flat=0.1)
    done = run(frame, predictors="hours,sleep,flat")
    r = done.tables["correlations"].set_index(["variable", "other"])
    assert r.r["hours", "grade"] == pytest.approx(pupils.hours.corr(pupils.grade))
    assert r.r["hours", "sleep"] == pytest.approx(pupils.hours.corr(pupils.sleep))
    fisher = stats.pearsonr(pupils.hours, pupils.grade).confidence_interval()
    assert r.loc[("hours", "grade"), ["r_low", "r_high"]].tolist() == pytest.approx(
        fisher, abs=0.01
    )
    matrix = done.tables["correlation_matrix"]
    assert matrix["1"].tolist()[1:] == r.r["hours"].tolist()
    assert "flat is constant" in done.text and "flat" not in matrix.to_string()
    assert "hours is most closely related" in done.text and "PISA" not in done.text


@pytest.mark.parametrize(("deficit", "words"), [(50, "are not random"), (0, "gives no sign")])
def test_a_planted_deficit_of_those_with_gaps_is_found(run, pupils, deficit, words):
    done = run(
        pupils.assign(grade=pupils.grade - deficit * pupils.sleep.isna()), predictors="sleep"
    )
    row = done.tables["missingness"].iloc[0]
    assert row.missing == 12 and row.difference_low < -deficit < row.difference_high
    assert done.tables["sample_flow"].n.tolist() == [200, 200, 188] and words in done.text


def test_nothing_is_said_of_one_row(run, pupils):
    frame = pupils.copy()
    frame.loc[1, "track"] = "music"
    frame.loc[0, "hours"] = np.nan
    done = run(frame, predictors="hours,track")
    means = done.tables["categories"].set_index("category")
    smallest = frame.track.value_counts().drop("music").idxmin()
    merged = frame.grade[frame.track.isin([smallest, "music"])]
    assert "music" not in means.index
    assert means.mean_outcome[f"{smallest} or a rare value"] == pytest.approx(merged.mean())
    assert np.isnan(done.tables["missingness"].difference[0])
    assert "too few rows: hours" in done.figures["missingness"].caption


def test_nothing_is_said_of_one_school_nor_of_the_next_smallest_category(play, students):
    kind = np.select([students.CNTSCHID == 1, students.CNTSCHID < 10], ["alone", "few"], "most")
    done = play("01_data", data=students.assign(kind=kind), predictors="kind")
    means = done.tables["categories"]
    assert means.mean_outcome.isna().tolist() == [True, True, False]


def test_a_text_outcome_is_described_by_shares(play, pupils):
    frame = pupils.assign(result=np.where(pupils.grade > 60, "pass", "fail"))
    done = play("01_data", data=frame, outcome="result", predictors="track")
    table = done.tables["categories"].set_index("category")
    passed = pupils.grade > 60
    assert table.share["pass"] == passed.mean()
    assert table.mean_outcome["arts"] == pytest.approx(100 * passed[pupils.track == "arts"].mean())
