import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from pisalab import InputError, NotApplicable, resolve, rivals, survey_estimate, transfer_models
from pisalab.evaluate.transfer_results import Calibration, GenderBias, Transfer
from pisalab.files import registry
from pisalab.run.plan import choose_notebooks, make_plan

SCORES = [f"PV{number}SCIE" for number in range(1, 11)]
REPLICATES = [f"W_FSTURWT{number}" for number in range(1, 81)]
OWN = {"outcome": "grade", "predictors": "hours,track"}


def samples_of(data, target="", **values):
    return resolve("14_transfer", {"data": data, "target": target, **values}).source_and_targets


def carry(data, target="", select=None, **values):
    samples = samples_of(data, target, **values)
    models = rivals(["regression"], classify=bool(samples.source.class_names))
    return transfer_models(models, samples, folds=2, select=select, jobs=1)


def pupils(seed, rows=200):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"hours": rng.uniform(0, 10, rows), "noise": rng.normal(size=rows)})
    frame["track"] = rng.choice(["arts", "science"], rows)
    grade = 40 + 3 * frame.hours + 20 * (frame.track == "science") + rng.normal(0, 5, rows)
    return frame.assign(grade=grade)


@pytest.fixture
def halves(students):
    """Two samples of different schools, which say that they are of 2015."""
    frame = students.assign(CYC="06MS")
    return frame[frame.CNTSCHID <= 20], frame[frame.CNTSCHID > 20]


def as_2012(frame):
    names = {"ST004D01T": "ST04Q01", "CNTSCHID": "SCHOOLID", "CNTSTUID": "STIDSTD"}
    names |= {name: name.replace("FSTURWT", "FSTR") for name in REPLICATES}
    older = frame.filter(regex=r"^(?!PV([6-9]|10)|CYC)").rename(columns=names)
    return older.assign(YEAR=2012)


def test_scores_equal_scikit_learns():
    source = pupils(0)
    target = pupils(1).assign(grade=lambda rows: rows.grade + 6)
    line = LinearRegression().fit(source[["hours"]], source.grade)
    predicted = line.predict(target[["hours"]])
    bias = np.mean(predicted - target.grade)
    row = carry(source, target, outcome="grade", predictors="hours").scores().table.iloc[0]
    assert row.bias == pytest.approx(bias)
    assert row.r2 == pytest.approx(r2_score(target.grade, predicted))
    assert row.r2_without_bias == pytest.approx(r2_score(target.grade, predicted - bias))


def test_the_link_error_widens_a_bias_and_cancels_in_a_gap(halves):
    source, target = halves
    same = carry(source, target, predictors="ESCS")
    later = carry(source, target.assign(CYC="07MS"), predictors="ESCS")
    [scorer] = same.scorers.values()
    errors = scorer.predicted["regression"][0][:, None] - target[SCORES].to_numpy()
    design = target.W_FSTUWT, target[REPLICATES]
    bias, se = survey_estimate(lambda e, w: np.average(e, weights=w), errors, *design)
    assert same.scores().table.loc[0, ["bias", "bias_se"]].tolist() == pytest.approx([bias, se])
    assert later.scores().table.bias_se[0] == pytest.approx(np.hypot(se, 1.51))
    assert later.gender_bias().table.gap_se[0] == pytest.approx(same.gender_bias().table.gap_se[0])


def test_without_a_link_error_the_bias_has_no_test(halves):
    source, target = halves
    scores = carry(source, as_2012(target).assign(YEAR=2003), predictors="ESCS").scores()
    assert scores.table.bias_p.isna().all()
    assert "cannot test without a link error" in scores.sentence("regression")
    assert any("No link error" in caution for caution in scores.cautions())


@pytest.mark.parametrize(
    "values",
    [
        {"predictors": "ST004D01T,ESCS", "group": "CNTSCHID"},
        {"predictors": "ST004D01T"},
        {"predictors": "ESCS", "where": "ST004D01T=1"},
        {"predictors": "ESCS,ESCS_mean", "group_means": "ESCS"},
    ],
)
def test_an_older_cycles_names_give_the_same_predictions(halves, values):
    source, target = halves
    [newer] = carry(source, target, **values).scorers.values()
    [older] = carry(source, as_2012(target), **values).scorers.values()
    assert older.predicted["regression"][0] == pytest.approx(newer.predicted["regression"][0])
    assert np.ptp(older.predicted["regression"][0]) > 0


def test_stacked_cycles_are_fitted_to_the_earliest_unless_year_says_otherwise(halves):
    stacked = pd.concat([halves[0].drop(columns="CYC").assign(YEAR=2015), as_2012(halves[1])])
    samples = samples_of(stacked, predictors="ESCS")
    assert (samples.name[-4:], [name[-4:] for name in samples.targets]) == ("2012", ["2015"])
    assert "earliest cycle" in samples.sentence()
    [target] = samples_of(stacked, predictors="ESCS,ST004D01T", year=2015).targets.values()
    assert target.predictors.ST004D01T.tolist() == halves[1].ST004D01T.tolist()


def test_each_plausible_value_of_a_predictor_meets_its_own_outcome(halves):
    rng = np.random.default_rng(0)
    frames = []
    for frame in halves:
        maths = rng.normal(450, 80, (len(frame), 10))  # the draws have nothing in common
        frame = frame.copy()
        frame[[name.replace("SCIE", "MATH") for name in SCORES]] = maths
        frame[SCORES] = maths + rng.normal(0, 40, maths.shape)
        frames.append(frame)
    assert carry(*frames, predictors="MATH").scores().table.r2[0] == pytest.approx(0.8, abs=0.03)


def test_categories_are_matched_by_label(spss):
    def saved(frame, codes, name):
        labels = {"track": {code: word for word, code in codes.items()}}
        return str(spss(frame.assign(track=frame.track.map(codes)), labels, name))

    source = saved(pupils(0), {"arts": 1, "science": 2}, "last.sav")
    target = saved(pupils(1), {"arts": 2, "science": 1}, "this.sav")
    by_label = carry(source, target, categorical="track", **OWN).scores().table
    assert by_label.r2[0] == pytest.approx(carry(pupils(0), pupils(1), **OWN).scores().table.r2[0])


def test_classes_are_matched_by_label(spss):
    source = pupils(0).assign(grade=lambda rows: np.where(rows.grade > 65, "pass", "fail"))
    target = pupils(1).assign(grade=lambda rows: np.where(rows.grade > 65, 1, 2))
    file = spss(target, {"grade": {1: "Pass", 2: "Fail"}})
    assert carry(source, str(file), **OWN).scores().table.r2[0] > 0.6
    with pytest.raises(InputError, match="has the class absent"):
        samples_of(source, target.assign(grade=target.grade.map({1: "pass", 2: "absent"})), **OWN)


def test_where_and_missing_outcomes_leave_each_row_with_its_own_prediction():
    target = pupils(1)
    target.loc[::7, "grade"] = np.nan
    carried = carry(pupils(0), target, outcome="grade", predictors="hours", where="track=arts")
    kept = target[target.track == "arts"].dropna()
    assert carried.samples.targets["the target"].predictors.hours.tolist() == kept.hours.tolist()
    assert abs(carried.scores().table.bias[0]) < 2


def test_a_new_category_is_named_in_a_caution():
    target = pupils(1)
    target.loc[:30, "track"] = "music"
    [caution] = carry(pupils(0), target, **OWN).scores().cautions()
    assert "a category of track" in caution


def test_a_target_without_a_predictor_is_refused():
    with pytest.raises(InputError, match=r"target: .* lacks hours\. Did you mean hour\?"):
        samples_of(pupils(0), pupils(1).rename(columns={"hours": "hour"}), **OWN)


def test_a_country_without_values_of_a_predictor_is_left_out(halves):
    source, target = halves
    target = target.assign(CNT=np.where(target.CNTSCHID > 30, "AAA", "BBB"))
    target.loc[target.CNT == "BBB", "ESCS"] = np.nan
    samples = samples_of(source, target, predictors="ESCS")
    assert list(samples.targets) == ["AAA 2015"]
    assert samples.cautions == ["Left out: BBB 2015 has no value of ESCS."]


def test_an_item_that_another_cycle_uses_anew_is_refused(halves, spss):
    def saved(frame, label, name):
        frame = frame.assign(ST011Q01TA=np.arange(len(frame)) % 4)
        return str(spss(frame, name=name, column_labels={"ST011Q01TA": label}))

    source = saved(halves[0], "A desk to study at", "a.sav")
    target = saved(halves[1].assign(CYC="07MS"), "Hours of sleep", "b.sav")
    with pytest.raises(InputError, match="Hours of sleep"):
        samples_of(source, target, predictors="ST011Q01TA")


def test_training_rows_in_the_target_get_held_out_predictions():
    source = pupils(0)
    carried = carry(source, pd.concat([pupils(1), source[:50]]), **OWN)
    predicted = carried.scorers["the target"].predicted["regression"][0]
    assert np.array_equal(predicted[200:], carried.home.predicted["regression"][0, 0, :50])
    assert "50 rows of 250 repeat rows" in carried.scores().cautions()[0]
    assert "no test on other rows" in carried.scores().sentence("regression")


def test_rows_that_agree_by_chance_are_no_overlap():
    assert carry(pupils(0).round(), pupils(1).round(), **OWN).overlaps == {"the target": 0}


def test_the_source_alone_selects_the_predictors():
    target = pupils(1).assign(grade=lambda rows: rows.grade + 40 * rows.noise)
    carried = carry(pupils(0), target, select=1, outcome="grade", predictors="noise,track")
    assert list(carried.fits["regression"][0].columns) == ["track"]
    assert carried.scores().table.r2_there[0] > 0.8


def test_a_small_class_is_scored_in_few_bins_and_not_fitted_to():
    carried = carry(pupils(0), pupils(1, rows=15), **OWN)
    scores = carried.scores()
    assert scores.table.r2[0] > 0.5 and scores.table.r2_there.isna().all()
    assert len(carried.calibration().table) == 1


def test_calibration_gives_the_means_of_the_tenths():
    target = pupils(1)
    table = carry(pupils(0), target, outcome="grade", predictors="hours").calibration().table
    tenths = target.groupby(pd.qcut(target.hours, 10)).grade.mean()
    assert table.observed.tolist() == pytest.approx(tenths.tolist())


def test_a_plain_table_of_countries_is_carried_from_the_one_that_is_named():
    frame = pd.concat([pupils(seed).assign(country=name) for seed, name in enumerate("abc")])
    samples = samples_of(frame, country="b", **OWN)
    assert (samples.name, list(samples.targets)) == ("B", ["A", "C"])
    assert samples.targets["C"].predictors.hours.tolist() == pupils(2).hours.tolist()


def test_two_sheets_of_one_workbook(book):
    def rows(frame):
        return [list(frame), *frame.to_numpy().tolist()]

    file = str(book(last=rows(pupils(0)), this=rows(pupils(1, rows=50))))
    [target] = samples_of(file, file, sheet="last", target_sheet="this", **OWN).targets.values()
    assert len(target.predictors) == 50


def test_data_with_nothing_to_score_leave_the_notebook_out(save):
    file = save(pupils(0))
    for given in ({"data": file, **OWN}, {"data": "stand-in"}):
        plan = make_plan(choose_notebooks(["14"], given), given, named=False)
        assert "Set target" in plan.skipped["14_transfer"]
    with pytest.raises(NotApplicable, match="no other rows"):
        samples_of(file, file, **OWN)


def test_the_second_file_is_not_downloaded_unasked(microdata, tmp_path, monkeypatch):
    first = microdata("PISA_STU_2015.rda")
    monkeypatch.setenv("PISALAB_DATA", str(tmp_path))
    monkeypatch.setattr(registry, "_download", lambda *_: pytest.fail("a download was started"))
    with pytest.raises(NotApplicable, match="pisalab fetch pisa2018-tur"):
        samples_of(str(first))


def planted(biases, p):
    table = pd.DataFrame({"bias": biases, "bias_p": p, "r2": np.linspace(-0.3, 0.2, len(p))})
    table = table.assign(population=list("ABCDEFGH"[: len(p)]), group="all", model="regression")
    for name, width in (("bias", 2), ("r2", 0.05)):
        table[f"{name}_low"] = table[name] - width
        table[f"{name}_high"] = table[name] + width
    return table.assign(link_error=0.0, training_rows=0)


@pytest.mark.parametrize(
    ("biases", "p", "words"),
    [
        ([9], [0.001], "so it predicts too high"),
        ([-9], [0.001], "so it predicts too low"),
        ([1], [0.3], "may be chance"),
        ([9, -9, 3, 1], [0.001, 0.001, 0.04, 0.3], "too high in 1 and too low in 1"),
        ([9, -9, 3], [0.001, 0.001, np.nan], "In 1 the bias cannot be tested"),
    ],
)
def test_the_sentence_follows_the_test(biases, p, words):
    table = planted(biases, p)
    assert words in Transfer(table, home=table).sentence("regression")


@pytest.mark.parametrize(
    ("loss", "margin", "training_rows", "start"),
    [
        (0.08, 0.05, 0, "Linear regression predicts clearly less well in A than in the source."),
        (0.06, 0.05, 0, "Linear regression has no clear loss of R² in A."),
        (-0.2, 0.05, 0, "Linear regression has no clear loss of R² in A."),
        (0.08, np.nan, 0, "Fitted to"),
        (0.0, 0.05, 30, "Fitted to"),
    ],
)
def test_the_answer_opens_with_any_loss_that_can_be_tested(loss, margin, training_rows, start):
    table = planted([1], [0.3]).assign(training_rows=training_rows)
    home = table.assign(r2=table.r2 + loss, r2_low=table.r2 + loss - margin)
    assert Transfer(table, home).sentence("regression").startswith(start)


def test_the_sentence_on_girls_and_boys_follows_the_test():
    table = planted([9, 1], [0.001, 0.3])
    gaps = GenderBias(table.rename(columns=lambda name: name.replace("bias", "gap")))
    gaps.table["p"] = table.bias_p
    first, second = gaps.sentence("regression").split(" In B")
    assert "overrates girls" in first and "cannot tell" in second


def test_of_many_targets_the_panels_span_the_biases():
    table = pd.DataFrame({"population": list("ABCDE"), "predicted": [3, 9, 1, 5, 7], "observed": 0})
    assert [rows.population.iloc[0] for rows in Calibration(table).panels(3)] == ["C", "D", "B"]
