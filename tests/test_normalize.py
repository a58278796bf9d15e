import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from pisalab.errors import InputError
from pisalab.normalize import NORMALIZERS, make_normalizer

Z = np.array([-2, -1, 3]) / np.sqrt(14 / 3)


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "zscore": Z,
        "minmax": [0, 0.2, 1],
        "adjusted_minmax": [0.1, 0.26, 0.9],
        "qnet": [0.15, 0.29, 0.85],
        "median": [0.5, 1, 3],
        "decimal": [0.1, 0.2, 0.6],
        "sigmoid": expit(Z),
        "none": [1, 2, 6],
    }.items(),
)
def test_formulas(name, expected):
    assert make_normalizer(name).fit_transform([[1], [2], [6]]).ravel() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("largest", "scaled"), [(1000, 0.1), (999, 0.999), (0.02, 0.2), (-1, -0.1)]
)
def test_decimal_scaling_stays_strictly_below_one(largest, scaled):
    assert make_normalizer("decimal").fit_transform([[largest]]).item() == pytest.approx(scaled)


@pytest.mark.parametrize("name", NORMALIZERS)
@given(values=st.lists(st.floats(0.01, 1e4), min_size=2, max_size=30))
def test_normalizers_invert(name, values):
    X = np.array([values, -np.array(values)]).T
    normalizer = make_normalizer(name)
    assert normalizer.inverse_transform(normalizer.fit_transform(X)) == pytest.approx(X, abs=1e-6)


@pytest.mark.parametrize("name", NORMALIZERS)
def test_constant_columns_give_numbers_and_gaps_stay_gaps(name):
    scaled = make_normalizer(name).fit_transform([[0, 7, 1], [0, 7, np.nan], [0, 7, 2]])
    assert np.argwhere(~np.isfinite(scaled)).tolist() == [[1, 2]]


def test_a_zero_median_names_the_column():
    with pytest.raises(InputError, match="absences"):
        make_normalizer("median").fit(pd.DataFrame({"age": [1, 2, 3], "absences": [0, 0, 4]}))


def test_sigmoid_inverts_outputs_beyond_its_range():
    back = make_normalizer("sigmoid").fit([[1], [2]]).inverse_transform([[-0.1], [1.1]])
    assert np.isfinite(back).all()


def test_any_range_and_unknown_names():
    assert make_normalizer("minmax", feature_range=(-1, 1)).fit_transform([[3], [5]]).min() == -1
    with pytest.raises(InputError, match="Did you mean zscore"):
        make_normalizer("z-score")
