"""The replica meets the printed values, and each rule meets planted results on both sides."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from pisalab import NetworkClassifier, NetworkRegressor, load_sample, sweep
from pisalab.papers import aksu, aksu_claims, claims
from pisalab.report.tables import pack
from pisalab.report.verdicts import claims_table
from pisalab.stats.paired import place

ADJUSTED = "(method == 'adjusted_minmax')"
RAW = "(method == 'none')"
RULES = {
    "A2": (aksu_claims.half_explained, "0.25", "0"),
    "A3": (
        aksu_claims.adjusted_is_best,
        f"0.05 * {ADJUSTED}",
        f"0.05 * ({ADJUSTED} | (method == 'zscore'))",
    ),
    "A4": (
        aksu_claims.minmax_like_median,
        "0.05 * (method == 'zscore')",
        "0.05 * (method == 'median')",
    ),
    "A5": (aksu_claims.method_matters, f"-0.05 * {RAW}", f"-0.003 * {RAW}"),
    "A6": (aksu_claims.raw_will_do, "0", f"-0.05 * {RAW}"),
    "A7": (partial(aksu_claims.size_matters, value="r2", score=""), "n / 20000", "0"),
    "A8": (aksu_claims.steadier, "noise * 100 / n", "noise * n / 10000 * (method != 'regression')"),
    "A9": (aksu_claims.overfits, "(subset == 'training') * 50 / n", "(subset == 'training') * 0.1"),
}


def planted(effect, repeats=40):
    methods = [*aksu.WITH_RAW, "regression"]
    subsets = ["training", "test", "overall"]
    cells = product(claims.PROTOCOLS, methods, aksu.SIZES, range(repeats), subsets)
    fits = pd.DataFrame(cells, columns=["protocol", "method", "n", "repeat", "subset"])
    fits["noise"] = np.random.default_rng(0).standard_normal(len(fits))
    fits["noise"] -= fits.groupby(["protocol", "method", "n", "subset"]).noise.transform("mean")
    score = 0.2 + 0.002 * fits.noise + fits.eval(effect, engine="python")
    return fits.assign(r2=score, r=score, accuracy=score)


def verdict(claim, effect, protocol="sound"):
    return claims.overall(test.verdict for test in RULES[claim][0](planted(effect), protocol).tests)


@pytest.fixture(scope="module")
def real(microdata):
    return partial(load_sample, microdata("PISA_STU_2015.rda"))


@pytest.mark.parametrize(("claim", "protocol"), list(product(RULES, claims.PROTOCOLS)))
def test_a_rule_follows_its_evidence(claim, protocol):
    assert [verdict(claim, effect, protocol) for effect in RULES[claim][1:]] == ["yes", "no"]


@pytest.mark.parametrize("claim", ["A3", "A4", "A5", "A6"])
def test_noise_leaves_a_comparison_undecided(claim):
    assert verdict(claim, "noise * 0.2") == "undecided"


def test_a_claim_that_holds_at_some_sizes_holds_partly_and_names_them():
    rule = partial(aksu_claims.method_matters, planted(f"-0.05 * {RAW} * (n < 1000)"))
    found = claims.judge("A5", rule).verdicts[1]
    assert found.verdict == "partly"
    assert found.evidence == (
        "The choice of normalization (or of none) matters for predicting scores with 250 or 500 "
        "students, but not with 1,000 to 2,000 students (the clearest loser is raw data with 250 or "
        "500 students)."
    )


@pytest.mark.parametrize(
    ("claim", "if_yes", "if_no"),
    [
        ("A2", "about half or more", "well under half"),
        ("A3", "min-max beats every other", "as well as adjusted"),
        ("A4", "normalization predict equally", "do not predict equally"),
        ("A5", "matters for", "no real difference"),
        ("A6", "data predict pass or fail equally", "do not predict"),
        ("A7", "by enough to matter", "little or nothing"),
        ("A8", "more closely", "less closely"),
        ("A9", "sample) more with 250", "little or no more"),
    ],
)
def test_a_sentence_follows_its_evidence(claim, if_yes, if_no):
    rule, *effects = RULES[claim]
    holds, fails = (rule(planted(effect), "sound").sentence for effect in effects)
    assert if_yes in holds and if_yes not in fails
    assert if_no in fails and if_no not in holds


def test_most_printed_values_lie_in_our_spread_only_when_read_as_r(real):
    toolbox = NetworkRegressor(
        **aksu.NETWORK, matlab=True, output_transfer="tansig", test_fraction=0.2
    )
    filled = aksu.interpolated(real())
    replicas = aksu.replicas(toolbox, aksu.METHODS, filled, 2000)
    runs = sweep(replicas, filled, aksu.SIZES, 40, rows=aksu.first_rows, jobs=1)
    runs = runs.assign(method=runs.model, square=runs.r**2)
    printed = aksu.printed("regression").eval("printed = printed_r2 / 100")
    keys = ["method", "n", "subset"]
    as_r = place(printed, runs, keys, "r").covered
    as_square = place(printed, runs, keys, "square").covered
    assert len(as_r) == 80 and as_r.sum() >= 64 and as_square.sum() < 20


def test_a1(real):
    table = pd.DataFrame({"protocol": claims.PROTOCOLS, "ks_p": 0.001, "shapiro_p": [0.001, 0.02]})
    [judged] = aksu_claims.normality(real(), table)
    assert [found.verdict for found in judged.verdicts] == ["yes", "no"]


def test_only_the_papers_design_gets_a_verdict(real):
    network = NetworkClassifier(**aksu.NETWORK)
    fits = planted("0")
    sample = real().classes(425)

    def verdicts(sample=sample, fits=fits, quick=False, **changes):
        models = {m: clone(network).set_params(normalizer=m, **changes) for m in aksu.WITH_RAW}
        judged = aksu_claims.classification(sample, models, fits, quick)
        return {found.verdict for claim in judged for found in claim.verdicts} - {"not tested"}

    assert verdicts() == {"yes", "no"}
    changes = [{"hidden_layer_sizes": (20,)}, {"transfer": "logsig"}, {"trainer": "scg"}]
    changes += [{"quick": True}, {"fits": planted("0", 29)}, {"fits": fits[fits.n == 250]}]
    others = [
        load_sample("stand-in"),
        real(group="none"),
        real(outcome="MATH"),
        real(where="ST004D01T=1"),
    ]
    changes += [
        {"sample": sample.classes(400)},
        *({"sample": other.classes(425)} for other in others),
    ]
    for change in changes:
        assert not verdicts(**change), change


@pytest.mark.parametrize(("second", "expected"), [("yes", "yes"), ("no", "no"), ("", "not tested")])
def test_a7_needs_both_notebooks(second, expected):
    def saved(number, verdict):
        ruling = claims.Ruling([claims.Test("", "it", 1, 0, 2, verdict)])
        return pack(
            f"verdicts_{number}", pd.DataFrame(claims.judge("A7", lambda _: ruling).verdicts)
        )

    table = claims_table([saved("04", "yes"), *([saved("05", second)] if second else [])])
    holds = table.set_index("id").holds
    assert len(holds) == 15 and holds.pop("A7") == expected and set(holds) == {"not tested"}
