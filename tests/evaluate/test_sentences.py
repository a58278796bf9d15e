"""Each branch of the sentences about a comparison of models, on planted numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pisalab.evaluate.between import BetweenWithin
from pisalab.evaluate.classification import Classification
from pisalab.evaluate.comparison import Comparison
from pisalab.evaluate.context import Context
from pisalab.evaluate.explanations import Dependence, Importance
from pisalab.evaluate.final import Training
from pisalab.evaluate.group_results import (
    AverageGain,
    GroupComparison,
    GroupDifferences,
    GroupImportance,
)
from pisalab.evaluate.ladder import Ladder
from pisalab.stats.intervals import p_value

SCIENCE = Context("science", {"ESCS": "Status", "age": "age"}, "students", "schools", "points")
TYPO = replace(SCIENCE, outliers="A few rows dominate the error.")
CLASSES = replace(SCIENCE, class_names=("fail", "pass"))


def estimate(name, value, se=0.005):
    ends = {f"{name}_low": value - 1.96 * se, f"{name}_high": value + 1.96 * se}
    return {name: value, f"{name}_se": se, f"{name}_df": np.inf} | ends


def comparison(gain, se=0.005, splines=0.04, r2=0.2, p=None, context=SCIENCE, **more):
    rows = [
        {"model": name, "gain_p": p or p_value(size, se)}
        | estimate("r2", r2 + size, 0.03)
        | estimate("gain", size, se)
        | estimate("mae", 50, 1)
        for name, size in {"regression": 0, "splines": splines, "network": gain}.items()
    ]
    return Comparison(pd.DataFrame(rows), context, **more)


@pytest.mark.parametrize(
    ("gain", "se", "ending"),
    [
        (0.05, 0.01, "so it is better, by enough to matter."),
        (0.02, 0.008, "so it is better, but perhaps by too little to matter."),
        (0.002, 0.002, "so the two are as good as equal."),
        (0.01, 0.015, "so we cannot tell which is better."),
        (-0.05, 0.01, "so it is worse, by enough to matter."),
    ],
)
def test_the_answer_follows_the_gain(gain, se, ending):
    result = comparison(gain, se)
    assert result.sentence("network").startswith("With 2 predictors of science, the network")
    assert result.sentence("network").endswith(ending)
    assert result.gain_sentence("network").endswith(ending)


def test_the_verdict_agrees_with_the_adjusted_p_and_the_margin():
    adjusted = comparison(0.021, 0.01, p=0.111)
    assert "may be chance" in adjusted.sentence("network")
    assert "as good as equal" in comparison(0.03, margin=0.05).sentence("network")


def test_noise_gets_no_praise_and_the_baseline_no_gain():
    noise = comparison(0.05, r2=-0.1)
    assert "no model clearly beats a constant" in noise.sentence("network")
    assert not noise.best_sentence()
    assert "gain" not in comparison(0.05).sentence("regression")
    assert not comparison(0.05).gain_sentence("regression")


def test_another_model_is_named_if_it_is_the_best():
    assert "regression with splines, 0.240" in comparison(0.03).best_sentence(besides="network")
    assert not comparison(0.05).best_sentence(besides="network")


def test_a_caution_travels_with_the_result_and_withholds_the_verdict():
    result = comparison(0.5, splines=0.4, context=TYPO)
    assert "no verdict" in result.sentence("network") and "better" not in result.sentence("network")
    for shown in (repr(result), result._repr_html_(), result.errors()._repr_html_()):
        assert "A few rows dominate" in shown and "Network" in shown


def test_errors_are_in_the_outcomes_units_and_classes_have_none():
    assert "network is off by 50.0 [48.0, 52.0] points" in comparison(0).errors().sentence(
        "network"
    )
    errors = comparison(0, context=CLASSES).errors()
    assert not errors and not errors.sentence("network") and "is a class" in repr(errors)


def test_a_classifier_is_set_beside_the_largest_class():
    row = {"model": "network", "majority": 0.6} | estimate("accuracy", 0.7)
    result = Classification(pd.DataFrame([row | estimate("accuracy_gain", -0.04)]), CLASSES)
    text = result.sentence("network")
    assert "holds 60.0% of the students" in text and "classifies 70.0%" in text
    assert "over logistic regression is −4.0%" in text and "it is worse" in text
    assert "those of the class pass" in result.rates().layout().note


def test_r2_between_and_within():
    row = {"model": "forest", "share_between": 0.55}
    row |= estimate("r2_between", 0.4) | estimate("r2_within", 0.1)
    text = BetweenWithin(pd.DataFrame([row]), SCIENCE).sentence("forest")
    assert "make up 55%" in text and "random forest is 0.400" in text and "and 0.100" in text


def importance(losses, group="Girls"):
    rows = [{"variable": name} | estimate("loss", loss) for name, loss in losses.items()]
    return pd.DataFrame(rows).assign(model="network", group=group)


def test_only_a_clear_single_predictor_is_the_leader():
    table = importance({"ESCS + age": 0.3, "age": 0.02, "ESCS": 0.1, "Non-response": 0.05})
    result = Importance(table, SCIENCE)
    assert "leans most on “Status”. Shuffling it costs 0.100" in result.sentence("network")
    assert "did not answer matters too" in result.sentence("network")
    assert result.predictors("network", 1) == ["ESCS"]
    refitted = Importance(table.assign(**estimate("refit", 0.06)), CLASSES).sentence("network")
    assert "tell the classes apart" in refitted and "again costs 0.060" in refitted
    nothing = Importance(importance({"ESCS": 0.005, "Non-response": 0}), SCIENCE)
    assert nothing.sentence("network") == "No predictor's values clearly matter to the network."


@pytest.mark.parametrize(("last", "words"), [(9, "7.00 points above"), (-9, "11.0 points below")])
def test_the_curves_are_compared_where_they_differ_most(last, words):
    table = pd.DataFrame({"model": ["regression"] * 2 + ["network"] * 2, "value": [1, 2] * 2})
    table = table.assign(variable="age", category="", predicted=[-2, 2, -1, last])
    text = Dependence(table, SCIENCE).sentence("network")
    assert "where age is 2.00" in text and words in text
    assert not Dependence(table, SCIENCE).sentence("regression")


def ladder(gains, errors, context=SCIENCE):
    steps = ["Conventional", "Then whole schools held out", "Then errors that resample schools"]
    rows = [{"step": s} | estimate("gain", g, se) for s, g, se in zip(steps, gains, errors)]
    return Ladder(pd.DataFrame(rows), context)


def test_the_ladder_names_the_step_that_matters():
    wider = ladder([0.04] * 3, [0.004, 0.004, 0.008])
    assert (
        "2.0 times as large. Of the single steps, it grows most with errors that"
        in wider.sentence()
    )
    assert "the students in them are not independent" in wider.advice_on_errors()
    assert wider.advice_on_errors().endswith("2.0 times as large.")
    assert not wider.advice_on_folds()
    leak = ladder([0.3, 0.02, 0.02], [0.004] * 3)
    assert "gains 0.300 of R² on random rows, but 0.020 on new schools" in leak.advice_on_folds()
    assert "grows most" not in leak.sentence() and not leak.advice_on_errors()
    typo = ladder([0.3, 0.02, 0.02], [0.004, 0.004, 0.008], TYPO)
    assert not typo.advice_on_errors() and not typo.advice_on_folds()


@pytest.mark.parametrize(
    ("share", "words"),
    [(None, "were kept."), (0, "predicts alone."), (0.8, "20% that of a linear")],
)
def test_the_training_tells_how_much_the_hidden_units_count(share, words):
    training = Training(pd.DataFrame({"epoch": range(9)}), best_epoch=5, hidden_share=share)
    assert "ran for 8 epochs, and the weights of epoch 5" in training.sentence()
    assert words in training.sentence()


def in_groups(gains, **more):
    rows = [{"group": name} | estimate("gain", gain) for name, gain in gains.items()]
    return pd.DataFrame(rows).assign(model="network", **more)


@pytest.mark.parametrize(
    ("gains", "words"),
    [
        ([0.05, 0.015], "for Finland and b, and by enough to matter for Finland."),
        ([0.001, 0.002], "In no group is it clearly"),
        ([-0.05, 0, 0, 0.001], "has a median of 0.000 over the 4 groups"),
        ([-0.05, 0, 0, 0.001], "clearly below zero for Finland."),
    ],
)
def test_the_gains_of_groups_are_counted(gains, words):
    table = in_groups(dict(zip(["FIN", "b", "c", "d"], gains)))
    assert words in GroupComparison(table, SCIENCE, {"FIN": "Finland"}).sentence("network")
    assert "no verdict" in GroupComparison(table, TYPO).sentence("network")


@pytest.mark.parametrize(
    ("p", "words"),
    [
        ([0.01], "for a minus that for z is 0.020 [0.010, 0.030], which is more than sampling"),
        ([0.2], "which may be chance."),
        ([0.2, 0.3, 0.4], "None of the 3 differences"),
        ([0.2, 0.01, 0.02], "more than sampling error: b and c."),
    ],
)
def test_differences_follow_their_adjusted_p(p, words):
    table = in_groups(dict.fromkeys("abc"[: len(p)], 0.02), p=p, against="z")
    assert words in GroupDifferences(table, SCIENCE).sentence("network")


def test_the_average_says_whose_it_is_and_whether_it_varies():
    everybody = AverageGain(in_groups({"All": 0.02}, count=41, p=0.01), SCIENCE).sentence("network")
    assert (
        everybody.startswith("The gain of the network averages 0.020") and "It varies" in everybody
    )
    girls = AverageGain(in_groups({"Girls": 0.02}, count=3, p=0.5), SCIENCE).sentence("network")
    assert girls.startswith("For girls, the gain") and "does not clearly vary" in girls


def test_the_leading_predictor_of_each_group_is_named_if_it_is_clear():
    def sentence(girls, boys):
        table = pd.concat([importance(girls), importance(boys, "Boys")], ignore_index=True)
        return GroupImportance(table, SCIENCE).sentence()

    status, noise = {"ESCS": 0.2, "age": 0.1}, {"ESCS": 0.002, "age": 0.001}
    assert sentence(status, status) == "“Status” matters most for girls and boys."
    assert sentence(noise, {"ESCS": 0, "age": 0.1}) == "age matters most for boys."
    assert sentence(noise, noise) == "No predictor clearly matters in any group."


@pytest.mark.parametrize(("ridge", "is_baseline"), [(0.045, True), (0.002, False)])
def test_the_gain_is_over_ridge_where_that_is_the_better_line(ridge, is_baseline):
    table = comparison(0.05, 0.002, splines=ridge).table.replace("splines", "ridge")
    table = table.assign(**estimate("over_ridge", 0.05 - ridge, 0.002))
    text = Comparison(table, SCIENCE).sentence("network")
    assert (
        text.endswith("gains 0.005 [0.001, 0.009], so the two are as good as equal.") == is_baseline
    )
    assert text.endswith("by enough to matter.") != is_baseline
