"""``all``, patterns and ``exclude``, and the model that is saved from a selection."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from pisalab import InputError, NotApplicable, cross_predict, load_model, load_sample
from pisalab.datasets import patterns, screening
from pisalab.models.checks import check_few_enough
from pisalab.run.provenance import describe_left_out, left_out_table

N = 200


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(N, 4)), columns=["q1", "q2", "q3", "birth_weight"])
    frame["track"] = rng.choice(["arts", "law"], N)
    frame["grade"] = 60 + 8 * frame.q1 + 5 * frame.q2 + rng.normal(0, 5, N)
    return frame


def test_all_leaves_out_and_lists_what_cannot_serve(table, save):
    rng = np.random.default_rng(1)
    school = np.arange(N) % 10
    planted = {
        "StudentID": (rng.integers(10**6, size=N), patterns.DESIGN),
        "case": (rng.permutation(N), patterns.DESIGN),
        "school": (school, patterns.DESIGN),
        "wgt": (rng.uniform(1, 2, N), patterns.DESIGN),
        "PV1LIT": (rng.normal(size=N), patterns.SCORE),
        "percent": (table.grade / 0.9, screening.FROM_OUTCOME),
        "rank": (table.grade.rank() / N, screening.FROM_OUTCOME),
        "letter": (pd.qcut(table.grade, 4, list("DACB")), screening.FROM_OUTCOME),
        "level": (table.grade.groupby(school).transform("mean"), screening.FROM_OUTCOME),
        "same": (1, screening.CONSTANT),
        "blank": (np.nan, screening.EMPTY),
        "few": (table.q3.head(50), screening.MOSTLY_EMPTY),
        "comment": ([f"text {number}" for number in range(N)], screening.TOO_MANY_VALUES),
        "tested": (rng.choice(["2024-05-01", "2024-05-02"], N), screening.DATE),
        "age": (rng.choice([14, 15, 16, 99], N), screening.SUSPECTED_CODE),
    }
    frame = table.assign(**{name: values for name, (values, _) in planted.items()})
    sample = load_sample(save(frame), outcome="grade", predictors="all", group="school")
    assert sample.predictors == ["q1", "q2", "q3", "birth_weight", "track"]
    listed = left_out_table(sample).set_index("variable").reason.to_dict()
    assert listed == {name: reason for name, (_, reason) in planted.items()}
    assert "5 predictors, and leaves out 15 columns" in describe_left_out(sample)

    # A column that is named is never dropped in silence.
    with pytest.raises(InputError, match="set missing to age=99"):
        load_sample(frame, outcome="grade", predictors="all,age")


def test_all_leaves_out_a_total_and_the_score_behind_a_class(table):
    with_total = table.assign(total=table.grade + 10 * table.q3)
    sample = load_sample(with_total, outcome="grade", predictors="all")
    assert sample.roles.left_out == dict.fromkeys(["q3", "total"], screening.IN_FORMULA)
    with_class = table.assign(result=np.where(table.grade > 55, "pass", "fail"))
    sample = load_sample(with_class, outcome="result", predictors="all")
    assert sample.roles.left_out == {"grade": screening.FROM_OUTCOME}


def test_all_leaves_out_every_domain_and_what_is_made_from_one(students):
    frame = students.assign(numeracy=students.filter(regex=r"PV\d+MATH").mean(axis=1))
    frame["PV1READ.1"] = frame["WLEREAD"] = np.random.default_rng(0).normal(size=len(frame))
    sample = load_sample(frame, outcome="SCIE", predictors="all")
    assert {"ESCS", "ST004D01T"} <= set(sample.predictors)
    assert not [name for name in sample.predictors if name.startswith(("PV", "W", "CNT", "num"))]


def test_patterns_and_exclude(table):
    def predictors(frame, **parameters):
        return load_sample(frame, outcome="grade", **parameters).predictors

    assert predictors(table, predictors="track,Q?,q1", exclude="q2") == ["track", "q3", "q1"]
    assert predictors(table, predictors="all", exclude="q*") == ["birth_weight", "track"]
    renamed = table.rename(columns={"q1": "All", "q2": "q*"})
    assert predictors(renamed, predictors="all,q*") == ["All", "q*"]
    mistakes = {
        r"Did you mean trac\*": {"predictors": "trak*"},
        "Did you mean track": {"predictors": "all", "exclude": "trak"},
        "not among the predictors": {"predictors": "q*", "exclude": "track"},
        "no column is left": {"predictors": "q*", "exclude": "q?"},
    }
    for message, parameters in mistakes.items():
        with pytest.raises(InputError, match=message):
            predictors(table, **parameters)


def test_only_a_pattern_of_many_columns_leaves_an_analysis_out():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(N, 61))).add_prefix("x")
    check_few_enough(load_sample(frame, outcome="x0", predictors=list(frame)[1:]))
    with pytest.raises(NotApplicable, match="60 are too many"):
        check_few_enough(load_sample(frame, outcome="x0", predictors="all"))


def test_the_saved_model_of_a_selection_needs_only_its_columns(table, tmp_path):
    # Only the extremes of q3 matter, so the score and the class choose different predictors.
    table["grade"] += np.where(table.q3 > 1.5, 200, 0)
    sample = load_sample(table, outcome="grade", predictors="all")
    options = {"assignments": 1, "select": 2, "jobs": 1}
    final = cross_predict({"regression": LinearRegression()}, sample, **options).fit_to_all_rows()
    classes = cross_predict({"regression": LogisticRegression()}, sample.classes(60), **options)
    classifiers = classes.fit_to_all_rows()
    assert classifiers.sample.predictors == ["q1", "q2"] != final.sample.predictors

    (tmp_path / "model.json").write_bytes(final.to_json(classifiers))
    model = load_model(tmp_path)
    X = table[final.sample.predictors]
    predicted = model.predict(X)
    line = LinearRegression().fit(X, table.grade).predict(X)
    is_within_limits = line > table.grade.min()
    assert np.allclose(predicted.predicted_regression[is_within_limits], line[is_within_limits])
    chance = LogisticRegression().fit(X, table.grade > 60).predict_proba(X)[:, 1]
    assert np.allclose(predicted["chance_Above 60"], chance)
