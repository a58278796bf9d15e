"""The sentences of a sample's description, on planted numbers."""

import numpy as np
import pandas as pd
import pytest

from pisalab.survey.description_results import (
    ANY_PREDICTOR,
    MissingValues,
    SampleCorrelations,
    SampleDescriptives,
    SampleFlow,
)


@pytest.mark.parametrize(
    ("complete", "values", "sentence"),
    [
        (150, {}, "The sample is 200 rows. Of them, 150 (75%) have every predictor."),
        (200, {}, "The sample is 200 rows. All of them have every predictor."),
        (200, {"n_groups": 8, "has_predictors": False}, "The sample is 200 rows in 8 groups."),
    ],
)
def test_the_size_of_the_sample(complete, values, sentence):
    assert SampleFlow(pd.DataFrame({"n": [250, complete]}), 200, **values).sentence() == sentence


def test_only_codes_that_occur_are_counted():
    flow = SampleFlow(pd.DataFrame(), 200, missing_codes={"hours": 1200, "sleep": 0})
    assert flow.codes_sentence().endswith("missing values: 1,200 in hours.")
    assert SampleFlow(pd.DataFrame(), 200).codes_sentence() == ""


@pytest.mark.parametrize(
    ("difference", "words"),
    [
        (9, "in any predictor have a higher outcome than the rest"),
        (-9, "lower outcome than the rest, by 9.0 [7.0, 11.0] points."),
        (1, "That gives no sign"),
        (np.nan, "are too few to compare"),
    ],
)
def test_rows_with_missing_values_against_the_rest(difference, words):
    row = {"difference_low": difference - 2, "difference_high": difference + 2}
    result = MissingValues(
        pd.DataFrame([{"variable": ANY_PREDICTOR, "difference": difference, **row}])
    )
    assert words in result.sentence()
    assert ("too few rows" in result.figure_caption()) == result.compared().empty


@pytest.mark.parametrize(("sd", "words"), [(2, "are alike"), (50, "Normalization is meant")])
def test_scales_are_compared(sd, words):
    table = pd.DataFrame({"variable": ["sleep", "grade"], "sd": [1, sd]})
    sentence = SampleDescriptives(table).sentence()
    assert sentence.startswith("The SD of grade is") and words in sentence
    assert SampleDescriptives(table[:1]).sentence() == ""


def test_the_closest_predictor_may_be_a_negative_one():
    r = np.array([0.9, 0.3, -0.5])
    pairs = {"variable": ["a", "a", "b"], "other": ["b", "y", "y"]}
    table = pd.DataFrame(pairs).assign(r=r, r_low=r - 0.1, r_high=r + 0.1)
    sentence = SampleCorrelations(table, "y", mentions={"b": "Boredom"}).sentence()
    assert "Boredom is most closely related" in sentence and "25% of the variance" in sentence
    assert SampleCorrelations(table, "a class").sentence() == ""
    assert SampleCorrelations(pd.DataFrame()).sentence() == ""
