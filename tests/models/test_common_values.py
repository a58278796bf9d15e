import numpy as np
import pandas as pd
import pyreadstat
import pytest

from pisalab import (
    NetworkEnsemble,
    NetworkEnsembleClassifier,
    SplineClassifier,
    SplineRegressor,
    load_model,
    load_sample,
    read_table,
)
from pisalab.evaluate.context import Context
from pisalab.evaluate.methods import on_the_models
from pisalab.models.common_values import CommonValues
from pisalab.models.fitted import fit
from pisalab.models.saved import model_file

# An index's 60 values at five decimals, of which every third lies halfway between two at four.
SCALE = np.round(np.linspace(-2, 2, 60) + 1e-5 * np.arange(60), 4) + np.tile([5e-5, 2e-5, 7e-5], 20)
JUMPS = np.random.default_rng(0).normal(0, 1, len(SCALE))


def students(n, seed, jump=1.0):
    """The first column's values each have an effect of their own. The second's lie on a line."""
    rng = np.random.default_rng(seed)
    patterns = rng.integers(len(SCALE), size=(n, 2))
    X = np.column_stack([SCALE[patterns], rng.normal(size=n)])
    return X, X.sum(axis=1) / 2 + jump * JUMPS[patterns[:, 0]] + rng.normal(0, 0.5, n)


@pytest.mark.parametrize("regressor", [NetworkEnsemble, SplineRegressor])
def test_planted_common_values_are_learned_unless_switched_off(regressor):
    training = students(1500, 1)
    new = students(3000, 2)
    model = regressor().fit(*training)
    smooth = regressor(common_values=False).fit(*training)
    assert model.common_values_.of_columns([0]).values == pytest.approx(SCALE, abs=5e-5)
    assert model.score(*new) > 0.85  # of 0.88
    assert smooth.score(*new) < 0.7 and not len(smooth.common_values_.column)
    assert "exact value" in on_the_models({"mine": model}, load_sample("stand-in"), Context())
    assert "exact value" not in on_the_models({"mine": smooth}, load_sample("stand-in"), Context())


@pytest.mark.parametrize("classifier", [NetworkEnsembleClassifier, SplineClassifier])
def test_classifiers_learn_them_too(classifier):
    X, y = students(1500, 1)
    new, truth = students(3000, 2)
    accuracy = classifier().fit(X, y > 0).score(new, truth > 0)
    smooth_accuracy = classifier(common_values=False).fit(X, y > 0).score(new, truth > 0)
    assert accuracy > smooth_accuracy + 0.05


def test_values_that_lie_on_a_curve_seldom_count():
    fits = [SplineRegressor().fit(*students(600, seed, jump=0)) for seed in range(10)]
    assert sum(len(model.common_values_.column) > 0 for model in fits) <= 2


def test_a_value_needs_five_rows_and_its_column_more_than_twelve_values():
    many = np.concatenate([np.arange(21.0), [0.5] * 4, [1.5] * 5])
    few = np.arange(30) % 3
    common = CommonValues.find(np.column_stack([few, many]))
    assert common.column.tolist() == [1] and common.values == pytest.approx([1.5])


def test_a_column_that_dummies_spell_out_has_none():
    codes = np.arange(30) % 3
    assert not len(CommonValues.find(np.column_stack([codes, np.eye(3)[codes]])).column)


def test_the_most_common_values_keep_their_order():
    x = np.concatenate([np.arange(20.0), [3] * 7, [5] * 5, [9] * 8])[:, None]
    common = CommonValues.find(x).most_common(2)
    assert common.indicators(np.array([[9], [5], [3], [-1]])).tolist() == [
        [0, 1],
        [0, 0],
        [1, 0],
        [0, 0],
    ]


@pytest.fixture(scope="module")
def frame():
    X, y = students(1500, 1)
    frame = pd.DataFrame(X, columns=["joy", "fear", "status"]).assign(y=y)
    frame.loc[::10, "joy"] = np.nan
    return frame


def test_the_mean_that_fills_missing_values_is_no_common_value(frame):
    fitted = fit(SplineRegressor(), load_sample(frame, outcome="y", predictors="joy,fear"))
    assert fitted.model.common_values_.of_columns([0]).values == pytest.approx(SCALE, abs=5e-5)


@pytest.mark.parametrize("trained_on", ["data.sav", "data.csv"])
@pytest.mark.parametrize("halves", [-1e-9, 1e-9], ids=["halves down", "halves up"])
def test_an_spss_file_and_its_csv_export_give_the_same_predictions(
    frame, tmp_path, save, trained_on, halves
):
    spss = str(tmp_path / "data.sav")
    pyreadstat.write_sav(frame, spss)
    export = save((frame + halves).to_csv(index=False, float_format="%.4f"))
    sample = load_sample(tmp_path / trained_on, outcome="y", predictors="joy,fear,status")
    network = fit(NetworkEnsemble(), sample)
    for fitted in (network, fit(SplineRegressor(), sample)):
        assert len(fitted.model.common_values_.column) >= len(SCALE)
        from_export = fitted.predict(pd.read_csv(export))
        assert from_export == pytest.approx(fitted.predict(read_table(spss)), abs=0.01)

    saved = load_model(save(model_file(sample, {"predicted": network}), "model.json"))
    expected = network.predict(frame)
    assert saved.predict(spss).predicted.to_numpy() == pytest.approx(expected)
    assert saved.predict(export).predicted.to_numpy() == pytest.approx(expected, abs=0.01)


def test_no_ramp_ends_at_one_rows_value():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=200), rng.permutation(200), np.arange(200) % 2])
    network = NetworkEnsemble(max_epochs=1).fit(X, X[:, 0])
    ends = network.ramp_start_ + network.ramp_width_
    for column in (0, 1):
        is_its_ramp = network.ramp_column_ == column
        assert network.ramp_start_[is_its_ramp].min() < X[:, column].min() - 0.01
        assert ends[is_its_ramp].max() > X[:, column].max() + 0.01
    assert (network.ramp_start_[-1], ends[-1]) == (0, 1)  # a hundred rows share each
