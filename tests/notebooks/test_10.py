import numpy as np
import pandas as pd
import pytest

from pisalab import cross_predict, load_sample, rivals
from pisalab.errors import NotApplicable

QUICK = {"models": ["splines"], "assignments": 1}


@pytest.fixture
def run(play):
    return lambda data, **values: play("10_groups", data=data, **QUICK | values)


def own(done):
    """The challenger's row for each group."""
    return done.contest.table.query("model == 'splines'").set_index("group")


def planted(bend):
    """A straight line in each arm, with a curve of this size. The arms share all classrooms."""
    rng = np.random.default_rng(0)
    x, arm = rng.uniform(-2, 2, 900), np.tile(["a", "b", "c"], 300)
    y = x + np.tile(bend, 300) * x**2 + rng.normal(size=900)
    return pd.DataFrame(
        {"y": y, "x": x, "noise": rng.normal(size=900), "arm": arm, "room": np.arange(900) // 18}
    )


@pytest.mark.parametrize(("bend", "words"), [(1, "is more than sampling"), (0, "may be chance")])
def test_a_curve_planted_in_one_group_is_found_there(run, bend, words):
    frame = planted([0, bend, 0])
    frame = frame[(frame.arm != "c") | (frame.index < 30)]
    done = run(frame, outcome="y", predictors="x,noise", group="room", by="arm")
    gains = own(done)
    assert (gains.gain_low > 0).tolist() == [False, bool(bend)]
    assert words in done.text and "PISA" not in done.text
    assert done.differences.table.gain.iloc[-1] == pytest.approx(gains.gain["b"] - gains.gain["a"])
    assert "Left out: c. Fewer than 40" in done.text
    assert "x matters most for a and b" in done.text


def test_of_three_groups_each_meets_the_mean_of_the_others(run):
    done = run(planted([0, 0, 1]), outcome="y", predictors="x", by="arm")
    gain, row = own(done).gain, done.differences.table.iloc[-1]
    assert row.gain == pytest.approx(gain["c"] - (gain["a"] + gain["b"]) / 2) and row.p < 0.001
    se = own(done).gain_se  # the rows are independent, so the variances add
    assert row.gain_se == pytest.approx(np.linalg.norm(se * [0.5, 0.5, 1]), rel=0.15)


def test_a_difference_is_replicated_as_a_whole(run, students):
    """Boys who copy the girls differ from them in no replicate, however uncertain both are."""
    girls = students.assign(ST004D01T=1).drop(columns="CNTSTUID", errors="ignore")
    done = run(pd.concat([girls, girls.assign(ST004D01T=2)]))
    assert (own(done).r2_se > 0.01).all() and (done.differences.table.r2_se < 1e-9).all()


def test_stacked_countries_get_what_each_has_alone(run, students):
    other = students[students.CNTSCHID > 10].assign(CNT="BBB")
    both = pd.concat([students.assign(CNT="AAA"), other]).reset_index(drop=True)
    done = run(both, by="country")
    alone = cross_predict(rivals(["splines"]), load_sample(other), assignments=1, jobs=1).scores()
    columns = ["r2", "gain", "gain_low", "gain_high"]
    np.testing.assert_allclose(done.contest.table[columns][2:], alone[columns], atol=1e-12)
    se = np.linalg.norm(own(done).gain_se)
    assert done.differences.table.gain_se.iloc[-1] == pytest.approx(se)
    assert done.average.table[["gain", "se"]].iloc[0].tolist() == pytest.approx(
        [own(done).gain.mean(), se / 2]
    )
    names = ["AAA: Girls", "AAA: Boys", "BBB: Girls", "BBB: Boys"]
    by_gender = run(both)
    assert [*own(by_gender).index] == names and by_gender.average.table.group.iloc[
        -1
    ] == "Boys minus Girls"


def test_turkey_and_germany_stacked(run, microdata):
    values = {"outcome": "READ", "predictors": "ST004D01T,MATH", "by": "country"}
    frames = [
        load_sample(str(microdata(name)), **values).frame
        for name in ("PISA_STU_2018.rda", "pisa2018_deu.RData")
    ]
    stacked = run(pd.concat(frames, ignore_index=True), **values).contest.table
    for frame in frames:
        alone = run(frame, **values).contest.table
        pd.testing.assert_frame_equal(
            stacked[stacked.group == alone.group[0]].reset_index(drop=True), alone
        )


def test_without_groups_the_notebook_does_not_apply(run, pupils):
    with pytest.raises(NotApplicable, match="Set by to a category"):
        run(pupils, outcome="grade", predictors="hours")


def test_a_second_run_fits_nothing_and_an_added_model_is_fitted_alone(
    run, pupils, monkeypatch, tmp_path
):
    monkeypatch.setenv("PISALAB_CACHE", str(tmp_path))

    def stored():
        return {(path, path.stat().st_ino) for path in tmp_path.rglob("*") if path.is_file()}

    def count(**more):
        before = stored()
        run(pupils, outcome="grade", predictors="hours", by="track", folds=3, **more)
        return len(stored() - before)

    assert count() > 0
    assert count() == 0
    groups, folds, tables = 3, 3, 1
    assert count(models=["constant", "splines"]) == groups * (folds + tables)


def test_a_typo_in_one_group_withholds_its_verdict(run, pupils):
    typo = pupils.assign(hours=pupils.hours.mask(pupils.index == 5, 625))
    done = run(typo, outcome="grade", predictors="hours,sleep", by="track")
    assert (own(done).verdict == "no verdict").tolist() == [
        track == pupils.track[5] for track in own(done).index
    ]
    assert "first in hours" in done.text and "clearly above" not in done.text


def test_among_many_predictors_of_noise_none_matters_most(run):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(200, 16))).add_prefix("x").assign(arm=["a", "b"] * 100)
    done = run(noise, outcome="x15", predictors=list(noise.columns[:15]), by="arm")
    assert "No predictor clearly matters" in done.text


def test_the_mean_difference_is_named_as_it_is_computed(run, students):
    few_girls = students[(students.ST004D01T == 2) | (students.index < 20)].assign(CNT="AAA")
    done = run(pd.concat([few_girls, students.assign(CNT="BBB"), students.assign(CNT="CCC")]))
    gain, row = own(done).gain, done.average.table.iloc[-1]
    assert row.group == "Boys minus Girls"
    assert row.gain == pytest.approx(gain["BBB: Boys"] - gain["BBB: Girls"])
