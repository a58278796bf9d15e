import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, QuantileTransformer

from pisalab import InputError, load_model, load_sample, rivals
from pisalab.cli import main
from pisalab.errors import NotApplicable
from pisalab.models.fitted import fit
from pisalab.models.saved import model_file

ROLES = {"outcome": "grade", "predictors": "hours,sleep,track"}
NETWORKS = [{}, {"normalizer": "median"}, {"normalizer": "sigmoid", "hidden": [3, 2]}]


@pytest.fixture
def saved(save, pupils):
    sample = load_sample(pupils, **ROLES)
    return save(model_file(sample, {"predicted": fit(rivals()["network"], sample)}), "model.json")


@pytest.mark.parametrize("cuts", [[], [60], [55, 70]])
@pytest.mark.parametrize("network", NETWORKS)
def test_a_reloaded_model_predicts_as_the_fitted_one(save, pupils, network, cuts):
    bent = pupils.assign(hours=(pupils.hours - 3).abs())
    sample = load_sample(bent, **ROLES).classes(cuts)
    new = bent.assign(hours=bent.hours * 1.5)
    for model in rivals(["network"], **network, classify=bool(cuts)).values():
        fitted = fit(model, sample)
        path = save(model_file(sample, {"predicted": fitted}, sample.class_names), "model.json")
        table = load_model(path).predict(new)
        ours = table.filter(like="chance_") if cuts else table.predicted
        expected = fitted.predict(new, limited=False)
        if not cuts:
            expected = expected.clip(20, 100)  # the grades' range, rounded outward
        assert ours.to_numpy()[..., 1 if len(cuts) == 1 else slice(None)] == pytest.approx(
            expected, rel=1e-9
        )


def test_odd_rows_are_flagged_and_no_row_depends_on_another(saved, pupils):
    new = pd.DataFrame(
        {"hours": [5, 5, 40, None], "sleep": 7, "track": ["arts", "music", "arts", None]},
        list("abcd"),
    )
    model = load_model(saved)
    table = model.predict(new)
    assert table.unusual.to_dict() == {"a": "", "b": "track", "c": "hours", "d": ""}
    assert table.out_of_range.tolist() == [False, True, True, False] and table.gaps.d == 2
    assert table.predicted[["a", "b", "d"]].tolist() == pytest.approx([60, 62, 62], abs=4)
    assert table.predicted.c == 100
    alone = [model.predict(new.loc[[row]]).predicted[row] for row in new.index]
    assert alone == pytest.approx(table.predicted.tolist(), rel=1e-12)


def test_the_command_writes_a_row_each_and_spares_its_input(saved, save, pupils, tmp_path, capsys):
    data, out = save(pupils.drop(columns="grade").fillna({"sleep": -99})), str(tmp_path / "out.csv")
    assert main(["predict", str(tmp_path), data, "--missing", "-99", "--out", out]) == 0
    assert pd.read_csv(out).predicted.tolist() == pytest.approx(
        load_model(saved).predict(pupils).predicted
    )
    assert "200 rows, of which 20 have missing values and 0 lie outside" in capsys.readouterr().out
    assert main(["predict", saved, data, "--out", data]) == 1 and "hours" in pd.read_csv(data)
    assert main(["predict", saved, save(pupils[["hours", "track"]]), "--out", out]) == 1
    assert "sleep" in capsys.readouterr().err


def test_school_columns_are_asked_for(save, students):
    schools = pd.DataFrame({"CNTSCHID": np.arange(1, 41), "SIZE": np.arange(40) ** 2})
    parts = {"schools": save(schools), "group_means": "ESCS", "predictors": "ESCS_mean,SIZE"}
    sample = load_sample(students, **parts)
    fitted = fit(LinearRegression(), sample)
    model = load_model(save(model_file(sample, {"predicted": fitted}), "model.json"))
    assert model.predict(students, schools).predicted.tolist() == pytest.approx(
        fitted.predict(sample.frame)
    )
    with pytest.raises(InputError, match="--schools"):
        model.predict(students)


@pytest.mark.xdist_group("real files")
def test_a_model_of_2015_scores_2018(save, microdata):
    microdata("PISA_STU_2015.rda"), microdata("PISA_STU_2018.rda")
    shared = {"outcome": "READ", "predictors": "ESCS,HOMEPOS,GRADE,ST004D01T,REPEAT,IMMIG,LMINS"}
    earlier, later = (load_sample(f"pisa{year}-tur", **shared) for year in (2015, 2018))
    fitted = fit(rivals()["network"], earlier)
    table = load_model(save(model_file(earlier, {"predicted": fitted}), "m.json")).predict(
        "pisa2018-tur"
    )
    assert table.predicted.tolist() == pytest.approx(fitted.predict(later.frame))
    assert table.predicted.corr(later.frame.PV1READ) > 0.4


def test_other_files_and_other_models_are_refused(saved, save, pupils):
    content = load_model(saved).content
    for text, why in [
        ("a,b", "not a model"),
        (json.dumps(content | {"version": 3}), "version 3"),
        (json.dumps({key: content[key] for key in content if key != "recipe"}), "damaged"),
        (json.dumps(content | {"recipe": {}}), "damaged"),
        (json.dumps(content | {"models": {"predicted": {}}}), "damaged"),
    ]:
        with pytest.raises(InputError, match=why):
            load_model(save(text, "other.json"))
    sample = load_sample(pupils, **ROLES)
    pipelines = [
        make_pipeline(s, LinearRegression())
        for s in (PolynomialFeatures(), QuantileTransformer(n_quantiles=9))
    ]
    for model in [rivals()["splines"], *pipelines]:
        with pytest.raises(NotApplicable, match="lain weights"):
            model_file(sample, {"predicted": fit(model, sample)})
