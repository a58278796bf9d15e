"""Each rule is given planted results that support its claim, and results that refute it."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from pisalab import resolve
from pisalab.datasets.published import SIZES
from pisalab.findings import claims, countries, normality, sweep_claims, trainers
from pisalab.report.verdicts import claims_table
from pisalab.studies.sweep import KEYS, PAPERS_METHODS

REGRESSION = {
    "A2": (sweep_claims.half_explained, "0.25", "0"),
    "A3": (
        sweep_claims.adjusted_is_best,
        "0.05 * (method == 'adjusted_minmax')",
        "0.05 * (method in ['adjusted_minmax', 'zscore'])",
    ),
    "A4": (
        sweep_claims.minmax_like_median,
        "0.05 * (method == 'zscore')",
        "0.05 * (method == 'median')",
    ),
    "A5": (
        sweep_claims.method_matters,
        "-0.05 * (method == 'none')",
        "-0.003 * (method == 'none')",
    ),
    "A6": (sweep_claims.raw_will_do, "0", "-0.05 * (method == 'none')"),
    "A7": (lambda *given: sweep_claims.size_matters(*given, "r2", ""), "n / 20000", "0"),
    "A8": (
        lambda fits, protocol: sweep_claims.steadier(
            fits, protocol, fits.drop_duplicates(["n", "repeat"])
        ),
        "noise * 100 / n",
        "noise * 0.1",
    ),
    "A9": (
        sweep_claims.overfits,
        "(subset == 'training') * 50 / n",
        "(subset == 'training') * 0.1",
    ),
}


def sweep(effect):
    cells = product(
        ["sound"], ["lm"], PAPERS_METHODS, SIZES, range(40), ["training", "test", "overall"]
    )
    fits = pd.DataFrame(cells, columns=KEYS)
    fits["noise"] = np.random.default_rng(0).standard_normal(len(fits))
    score = 0.2 + 0.002 * fits.noise + fits.eval(effect, engine="python")
    return fits.assign(r2=score, r=score, accuracy=score)


@pytest.mark.parametrize("claim", REGRESSION)
def test_aksu_et_al(claim):
    rule, *effects = REGRESSION[claim]
    assert [rule(sweep(effect), "sound")[0] for effect in effects] == ["yes", "no"]


@pytest.mark.parametrize("claim", ["A3", "A4", "A5", "A6"])
def test_noise_leaves_a_comparison_undecided(claim):
    assert REGRESSION[claim][0](sweep("noise * 0.2"), "sound")[0] == "undecided"


def test_a1_and_what_rules_out_a_test(microdata):
    real = {"data": microdata("PISA_STU_2015.rda")}
    table = pd.DataFrame(
        {
            "protocol": ["paper", "sound"],
            "ks_p": 0.001,
            "shapiro_p": [0.001, 0.02],
            "shapiro_w": 0.9,
        }
    )
    assert [v.verdict for v in normality.verdicts(resolve("02", real), table)] == ["yes", "no"]
    assert not claims.student_obstacle(resolve("05", real), SIZES, PAPERS_METHODS)
    changes = [
        {"data": "stand-in"},
        {"repeats": 29},
        {"quick": True},
        {"sizes": [250]},
        {"methods": "zscore"},
        {"cut": 400},
        {"group": "none"},
        {"outcome": "MATH"},
        {"where": "ST004D01T=1"},
    ]
    for change in changes:
        assert claims.student_obstacle(resolve("05", real | change), SIZES, PAPERS_METHODS), change


@pytest.mark.parametrize(
    ("won", "ends", "r2", "expected"),
    [
        (3, (-9, -1), 0.85, ["yes", "yes", "not tested", "yes"]),
        (2, (1, 9), 0.75, ["no", "no", "not tested", "no"]),
        (5, (-9, 9), 0.8, ["yes", "undecided", "not tested", "yes"]),
    ],
)
def test_benzer_and_benzer(won, ends, r2, expected):
    fitted = pd.DataFrame({"model": ["winner_of_the_search"], "searches_won": won, "searches": 5})
    unseen = pd.DataFrame(
        {
            "model": ["network"],
            "minus_regression": np.mean(ends),
            "minus_regression_low": ends[0],
            "minus_regression_high": ends[1],
        }
    )
    forecast = pd.DataFrame(
        {
            "model": ["regression", "network"],
            "year": 2015,
            "r2": [0.9, r2],
            "r2_low": 0,
            "r2_high": 1,
            "minus_carry_forward_high": 1,
        }
    )
    assert [
        v.verdict for v in countries.verdicts(resolve("06", {}), fitted, unseen, forecast)
    ] == expected
    assert not countries.verdicts(resolve("06", {"subject": "reading"}), fitted, unseen, forecast)


@pytest.mark.parametrize("as_claimed", [True, False])
def test_priyadarshini_et_al(as_claimed):
    cells = product(
        ["paper", "sound"],
        ["iris", "breast_cancer"],
        ["lm", "scg"],
        ["logsig", "tansig", "purelin"],
        range(5),
    )
    fits = pd.DataFrame(cells, columns=["protocol", "dataset", "trainer", "transfer", "repeat"])
    lm = (fits.trainer == "lm") == as_claimed
    fits = fits.assign(
        epochs_needed=np.where(lm, 5, 50),
        operations=np.where(lm, 9e6, 1e6),
        converged=(fits.transfer == "logsig") | (not as_claimed),
    )
    passes = pd.DataFrame(
        {
            "trainer": ["learngd", "learngdm"] * 5,
            "repeat": np.arange(5).repeat(2),
            "mse": [0.1, 0.05 if as_claimed else 0.1] * 5,
        }
    )
    found = [v.verdict for v in trainers.verdicts(resolve("07", {}), fits, passes)]
    assert found.pop(6) == "not tested" and found == ["yes" if as_claimed else "no"] * 7


@pytest.mark.parametrize(
    ("second", "expected"), [("yes", "yes"), ("no", "no"), (None, "not tested")]
)
def test_a7_needs_both_notebooks(tmp_path, second, expected):
    for number, verdict in {"04": "yes", "05": second}.items():
        if verdict:
            pd.DataFrame(claims.judge("A7", lambda _, v=verdict: (v, "Seen."))).to_csv(
                tmp_path / f"verdicts_{number}.csv"
            )
    table = claims_table(tmp_path).set_index("id")
    assert (
        len(table) == 15
        and expected == table.holds.A7
        and set(table.holds.drop("A7")) == {"not tested"}
    )
