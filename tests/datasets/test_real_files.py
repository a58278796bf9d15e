"""Against the real student files. No assertion here may print a row."""

import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from pisalab import InputError, load_sample, read_table
from pisalab.datasets.published import published

pytestmark = pytest.mark.xdist_group("real files")


@pytest.mark.parametrize("year", [2012, 2015])
def test_exports_with_their_codes_lose_no_answer_and_keep_no_code(microdata, tmp_path, save, year):
    with zipfile.ZipFile(microdata(f"pisa{year}_tur_spss.zip")) as archive:
        [name] = [name for name in archive.namelist() if name.endswith(".sav")]
        path = archive.extract(name, tmp_path)
    options = {"row_offset": 2000, "row_limit": 500}
    coded, _ = pyreadstat.read_sav(path, user_missing=True, **options)
    clean, _ = pyreadstat.read_sav(path, user_missing=False, **options)
    numeric = coded.select_dtypes("number").columns
    rng = np.random.default_rng(0)
    for columns in rng.permutation(numeric)[:120].reshape(-1, 8).tolist():
        export = save(coded[[*dict.fromkeys(["CNT", "W_FSTUWT", *columns])]])
        try:
            frame = read_table(export)
        except InputError as error:
            assert "Set year" in str(error)
            frame = read_table(export, year=year)
        assert [name for name in columns if not frame[name].equals(clean[name])] == []


def test_spss_and_r_agree(microdata):
    columns = ["CNT", "CNTSCHID", "PV1SCIE", "ST004D01T", "ESCS", "SMINS", "COBN_M", "ST013Q01TA"]
    spss = read_table(microdata("pisa2015_tur_spss.zip"), columns)
    r = read_table(microdata("PISA_STU_2015.rda"), columns)
    is_same = spss.equals(r) and spss.attrs["labels"] == r.attrs["labels"]
    assert is_same


def test_schools_and_their_means_give_rs_regression(microdata):
    microdata("PISA_STU_2018.rda")
    microdata("PISA_SCH_2018.rda")
    options = {"predictors": "ESCS,ESCS_mean,EDUSHORT,SC013Q01TA", "group_means": "ESCS"}
    sample = load_sample(
        "pisa2018-tur", outcome="READ", schools="pisa2018-tur-schools", listwise=True, **options
    )
    root = np.sqrt(sample.weights())
    y = sample.frame[sample.roles.outcome].mean(axis=1)
    X = np.column_stack([np.ones(len(y)), sample.arrays().X])
    coefficients = np.linalg.lstsq(X * root[:, None], y * root)[0].tolist()
    assert coefficients == pytest.approx([561.960313, 4.376682, 74.273543, -8.22511, -89.858568])


@pytest.mark.parametrize(("outcome", "subject"), [("MATH", "mathematics"), ("SCIE", "science")])
def test_timss_gives_the_ieas_values(microdata, mean, outcome, subject):
    schools = microdata("TIMSS19_bcgturm7.rda")
    sample = load_sample(microdata("TIMSS19_bsgturm7.rda"), outcome=outcome, schools=schools)
    estimates = {
        "mean": mean(sample),
        "mean_girls": mean(sample, sample.boy == 0),
        "mean_boys": mean(sample, sample.boy == 1),
    }
    for limit in sample.level_limits:
        estimates[f"percent_at_or_above_{limit}"] = mean(
            sample, of=lambda y, at=limit: 100.0 * (y >= at)
        )
    rows = published("timss2019_turkey_reference").set_index(["subject", "statistic"]).loc[subject]
    np.testing.assert_allclose(
        [*estimates.values()], rows.loc[[*estimates], ["estimate", "se"]], atol=1e-3
    )
    assert (sample.year, len(estimates)) == (2019, 7)


def test_turkey_and_germany_stacked_have_the_estimates_that_each_has_alone(microdata, mean):
    alone = [
        load_sample(microdata(n), outcome="READ")
        for n in ("pisa2018_deu.RData", "PISA_STU_2018.rda")
    ]
    stacked = pd.concat([sample.frame for sample in alone])
    parts = load_sample(stacked, several=True, outcome="READ").populations()
    estimates = [mean(part) for part in parts.values()]
    expected = [mean(sample) for sample in alone]
    np.testing.assert_allclose(estimates, expected, rtol=1e-12)
    assert estimates[0] == pytest.approx((498.27926, 3.02541), abs=1e-5)
