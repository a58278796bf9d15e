"""No one pupil's grade follows from the tables of notebooks 01 and 08 on a small class."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pisalab import SampleDescription, Survey, load_sample

HER_GRADE = 41.7


@pytest.fixture
def small_class():
    """48 invented pupils. The first has the lowest grade."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "hours": rng.uniform(1, 9, 48).round(2),
            "sleep": rng.normal(7, 1, 48).round(2),
            "language": np.tile(["German", "German", "Turkish", "Polish"], 12),
            "sex": np.repeat([1.0, 2.0], 24),
            "grade": rng.uniform(50, 93, 48).round(2),
        }
    )
    frame.loc[0, "grade"] = HER_GRADE
    return frame


def shown_means(frame, tables):
    """The rows of every mean grade that a table gives, directly or as an intercept or difference."""
    predictors = tables["variables"].query("role == 'predictor'").variable.tolist()
    cells = {"mean": frame.grade.notna(), "mean_girls": frame.sex == 1, "mean_boys": frame.sex == 2}
    cells["mean:grade"] = cells["linear:intercept"] = frame[predictors].notna().all(axis=1)
    for value in frame.language.dropna().unique():
        cells[f"mean_language={value}"] = frame.language == value
    shown = tables["survey"].dropna(subset="estimate").statistic
    masks = [cells[name] for name in shown if name in cells]
    if "categories" in tables:
        for row in tables["categories"].dropna(subset="mean_outcome").itertuples():
            masks.append(frame[row.variable] == row.category)
    if "missingness" in tables:
        for name in tables["missingness"].dropna(subset="difference").variable:
            columns = [name] if name in frame else predictors
            masks.append(frame[columns].isna().any(axis=1))
    return np.column_stack(masks).astype(float)


CASES = {
    "a language of her own": lambda f: f.assign(language=["Tigrinya", *f.language[1:]]),
    "no language": lambda f: f.assign(language=f.language.mask(f.index == 0)),
    "no gender": lambda f: f.assign(sex=f.sex.mask(f.index == 0)),
    "the only girl": lambda f: f.assign(sex=np.where(f.index == 0, 1, 2)),
    "no hours, and others no sleep": lambda f: f.assign(
        hours=f.hours.mask(f.index == 0), sleep=f.sleep.mask(f.index > 40)
    ),
    "no gender, like those without sleep": lambda f: f.assign(
        sex=f.sex.mask((f.index == 0) | (f.index > 40)), sleep=f.sleep.mask(f.index > 40)
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_no_sum_or_difference_of_the_shown_means_gives_her_grade(play, save, small_class, case):
    frame = CASES[case](small_class)
    values = {"data": save(frame), "outcome": "grade", "predictors": "hours,sleep,language"}
    tables = play("01_data", **values).tables
    tables |= play("08_survey_estimates", by="language", gender="sex", **values).tables
    masks = shown_means(frame, tables)
    her = 1.0 * (frame.index == 0)
    nearest = masks @ np.linalg.lstsq(masks, her)[0]
    assert not np.allclose(nearest, her)
    for table in tables.values():
        numbers = table.select_dtypes("number").to_numpy(float)
        assert not np.isin(numbers, [HER_GRADE, frame.grade.max()]).any()
    assert tables["survey_regression"].set_index("term").se[["hours", "sleep"]].notna().all()
    blanks = tables["survey"][tables["survey"].se.isna()]
    assert blanks.note.notna().all()


def test_a_missing_number_leaves_the_regression_its_intercept(small_class):
    frame = small_class.assign(hours=small_class.hours.mask(small_class.index == 0))
    fit = Survey(load_sample(frame, outcome="grade", predictors="hours")).regression()
    slope, intercept = np.polyfit(frame.hours[1:], frame.grade[1:], 1)
    assert fit.table.estimate[:2].tolist() == pytest.approx([intercept, slope])


def test_a_second_count_and_coefficient_go_with_a_rare_category(small_class):
    sample = load_sample(small_class, outcome="grade", predictors="language")
    sample.frame["language"] = ["Tigrinya", *small_class.language[1:23], *["Turkish"] * 25]
    categories = SampleDescription(sample).categories().table.set_index("category")
    assert categories.n.dropna().to_dict() == {"German": 11, "Turkish": 31}
    survey = Survey(sample)
    for result in (survey.regression(), survey.descriptives()):
        shown = result.table.dropna(subset="estimate").term
        assert shown.tolist() == ["language=Turkish"]


def test_a_second_class_goes_with_a_rare_one(small_class):
    frame = small_class.assign(level=np.repeat(["a", "b", "c"], [8, 30, 10]))
    sample = load_sample(frame, outcome="level", predictors="hours")
    sample = replace(sample, frame=sample.frame[7:].reset_index(drop=True))
    survey = Survey(sample)
    assert survey.levels().table.estimate.notna().tolist() == [False, True, False]
    assert survey.logistic().table.dropna(subset="estimate").event.unique().tolist() == ["“b”"]


def test_a_number_that_marks_one_pupil_gets_no_correlation(small_class):
    frame = small_class.assign(repeated=1 * (small_class.index == 0))
    sample = load_sample(frame, outcome="grade", predictors="hours,repeated")
    assert SampleDescription(sample).correlations().table.variable.tolist() == ["hours"]
    pairs = Survey(sample).correlations().estimates.dropna(subset="estimate")
    assert pairs[["term", "other"]].to_numpy().tolist() == [["hours", "grade"]]


def test_extremes_are_rounded_outward_and_the_median_is_exact(small_class):
    sample = load_sample(small_class, outcome="grade")
    description = SampleDescription(sample)
    numbers = description.numbers()
    row = description.descriptives(low=numbers.min(), mid=numbers.median(), high=numbers.max())
    assert row.table.loc[0, ["low", "mid", "high"]].tolist() == [40, small_class.grade.median(), 95]
    rows = Survey(sample).distribution().estimates.set_index("quantity")
    ordered = np.sort(small_class.grade)
    assert ordered[2] - 5 < rows.estimate["p5"] < ordered[2] and rows.estimate["p5"] % 5 == 0
    assert rows.estimate_low["p5"] % 5 == 0 and rows.estimate["p50"] == ordered[23]
