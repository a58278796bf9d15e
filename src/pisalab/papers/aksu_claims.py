"""The rules that turn notebooks 02, 04 and 05 into verdicts on Aksu, Güzeller and Eser (2019)."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.sample import Sample
from pisalab.papers import aksu, claims
from pisalab.papers.aksu import BEST, METHODS, SIZES, WITH_RAW
from pisalab.papers.claims import NO, YES, Judgement, Ruling, Test, above, denied, inside, mean_of
from pisalab.stats.equivalence import MARGIN
from pisalab.stats.intervals import with_interval
from pisalab.stats.metrics import variance
from pisalab.stats.paired import FEWEST_REPEATS
from pisalab.stats.survey import bootstrap, estimate
from pisalab.words import word

SMALL, LARGE = min(SIZES), max(SIZES)
Rule = Callable[[pd.DataFrame, str], Ruling]


def normality(sample: Sample, tests: pd.DataFrame) -> list[Judgement]:
    def rule(protocol: str) -> Ruling:
        p = tests[tests.protocol == protocol][["ks_p", "shapiro_p"]].max(axis=None)
        verdict = YES if p < 0.01 else NO
        return Ruling([Test("all six variables", "the largest p of both tests", p, p, p, verdict)])

    obstacle = "The variables are not the paper's." if sample.roles.variables else _obstacle(sample)
    return [claims.judge("A1", rule, obstacle, "p")] if aksu.is_papers_data(sample) else []


def regression(
    sample: Sample, models: Mapping[str, Any], fits: pd.DataFrame, quick: bool = False
) -> list[Judgement]:
    """``fits`` has both protocols, with linear regression among the sound one's methods."""
    rules: dict[str, Rule] = {"A2": half_explained, "A3": adjusted_is_best}
    rules |= {"A4": minmax_like_median, "A5": method_matters}
    rules["A7"] = partial(size_matters, value="r2", score="R²")
    rules |= {"A8": steadier, "A9": overfits}
    return _judged(rules, sample, models, fits, WITH_RAW, quick)


def classification(
    sample: Sample, models: Mapping[str, Any], fits: pd.DataFrame, quick: bool = False
) -> list[Judgement]:
    rules: dict[str, Rule] = {"A6": raw_will_do}
    rules["A7"] = partial(size_matters, value="accuracy", score="accuracy")
    return _judged(rules, sample, models, fits, [BEST, "none"], quick)


def half_explained(fits: pd.DataFrame, protocol: str) -> Ruling:
    subset, rows = ("overall", "all rows") if protocol == "paper" else ("test", "held-out schools")
    r2 = _averaged(fits, protocol, "r2", subset)[LARGE]
    remark = "We read the paper's column headed R² as 100 × r." * (protocol == "paper")
    return Ruling([above(f"n = {LARGE}", f"R² on {rows}", mean_of(r2), 0.4)], remark)


def adjusted_is_best(fits: pd.DataFrame, protocol: str) -> Ruling:
    def lead(at: str, rival: str, differences: pd.Series) -> Test:
        test = above(at, f"its lead in R² over {word(rival)}", mean_of(differences), 0)
        if inside(at, "", mean_of(differences, 0.9)).verdict == YES:
            return test._replace(verdict=NO, quantity=f"{test.quantity} (equivalent)")
        return test

    def weakest(at: str, r2: pd.DataFrame) -> Test:
        return claims.weakest(lead(at, m, r2[BEST] - r2[m]) for m in METHODS if m != BEST)

    return _at_each_size(fits, protocol, "r2", weakest)


def minmax_like_median(fits: pd.DataFrame, protocol: str) -> Ruling:
    def alike(at: str, r2: pd.DataFrame) -> Test:
        return inside(at, "min-max minus median in R²", mean_of(r2["minmax"] - r2["median"], 0.9))

    return _at_each_size(fits, protocol, "r2", alike)


def method_matters(fits: pd.DataFrame, protocol: str) -> Ruling:
    def clearest(at: str, r2: pd.DataFrame) -> Test:
        pairs = list(combinations(WITH_RAW, 2))
        level = 1 - 0.05 / len(pairs)  # simultaneous, by Bonferroni's inequality
        tests = [
            denied(inside(at, f"{word(a)} minus {word(b)} in R²", mean_of(r2[a] - r2[b], level)))
            for a, b in pairs
        ]
        return max(tests, key=lambda test: (claims.strength(test), abs(test.estimate)))

    return _at_each_size(fits, protocol, "r2", clearest)


def raw_will_do(fits: pd.DataFrame, protocol: str) -> Ruling:
    def alike(at: str, accuracy: pd.DataFrame) -> Test:
        found = mean_of(accuracy["none"] - accuracy[BEST], 0.9)
        return inside(at, "raw minus normalized accuracy", found)

    same = "The toolbox rescales both alike, so the two fits are the same by construction."
    ruling = _at_each_size(fits, protocol, "accuracy", alike)
    return ruling._replace(remark=same * (protocol == "paper"))


def size_matters(fits: pd.DataFrame, protocol: str, value: str, score: str) -> Ruling:
    subset, rows = ("overall", "all rows") if protocol == "paper" else ("test", "held-out schools")
    scores = _averaged(fits, protocol, value, subset)
    quantity = f"the rise in {score} on {rows} from n = {SMALL} to {LARGE}"
    return Ruling([above("both ends", quantity, mean_of(scores[LARGE] - scores[SMALL]), MARGIN)])


def steadier(fits: pd.DataFrame, protocol: str) -> Ruling:
    """Under ``paper`` all rows are scored; under ``sound``, regression tells how easy the held-out are."""
    r = _scores(fits, protocol, "r", "overall" if protocol == "paper" else "test")
    r = r.sub(r[LARGE, "regression"], axis=0) if protocol == "sound" else r

    def log_ratio(_: None, W: np.ndarray) -> dict:
        large, small = (
            sum(variance(r[n, method].to_numpy(), W) for n in sizes for method in METHODS)
            for sizes in (SIZES[-2:], SIZES[:2])
        )
        return {"": np.log(large / small) / 2}

    repeats = bootstrap(np.ones(len(r)), np.arange(len(r)), 0)
    row = with_interval(estimate(log_ratio, [None], repeats), df=repeats.df).iloc[0]
    found = np.exp(row.estimate), np.exp(row.estimate_low), np.exp(row.estimate_high)
    quantity = "the run-to-run SD of r above n = 1000, as a share of that below,"
    return Ruling([denied(above("both ends", quantity, found, 1))])


def overfits(fits: pd.DataFrame, protocol: str) -> Ruling:
    gap = _averaged(fits, protocol, "r2", "training") - _averaged(fits, protocol, "r2", "test")
    quantity = f"training minus held-out R² at n = {SMALL}, less that at {LARGE},"
    cells = aksu.printed("regression").query("n == @SMALL and subset == 'test'")
    printed = cells.printed_r2.max() / 100
    runs = _scores(fits, protocol, "r")[SMALL][METHODS].to_numpy()
    reach = (runs >= printed).sum()
    remark = f"{reach} of our {runs.size} runs there reach the paper's best test r, {printed:.3f}"
    unexplained = ", so neither overfitting nor luck is shown to explain it."
    remark += unexplained if reach < 0.01 * runs.size else "."
    test = above("both ends", quantity, mean_of(gap[SMALL] - gap[LARGE]), MARGIN)
    return Ruling([test], remark * (protocol == "paper"))


def _scores(fits: pd.DataFrame, protocol: str, value: str, subset: str = "test") -> pd.DataFrame:
    """A row for each repeat, and a column for each size and method."""
    rows = fits[(fits.protocol == protocol) & (fits.subset == subset)]
    return rows.pivot(index="repeat", columns=["n", "method"], values=value).sort_index(axis=1)


def _averaged(fits: pd.DataFrame, protocol: str, value: str, subset: str) -> pd.DataFrame:
    """A row for each repeat and a column for each size, with the paper's methods averaged."""
    scores = _scores(fits[fits.method.isin(METHODS)], protocol, value, subset)
    return scores.T.groupby("n").mean().T


def _at_each_size(
    fits: pd.DataFrame, protocol: str, value: str, test: Callable[[str, pd.DataFrame], Test]
) -> Ruling:
    scores = _scores(fits, protocol, value)
    return Ruling([test(f"n = {n}", scores[n]) for n in SIZES])


def _judged(
    rules: Mapping[str, Rule],
    sample: Sample,
    models: Mapping[str, Any],
    fits: pd.DataFrame,
    methods: list[str],
    quick: bool,
) -> list[Judgement]:
    if not aksu.is_papers_data(sample):
        return []
    networks = {name: model for name, model in models.items() if name in WITH_RAW}
    needed, repeats = {*methods, *["regression"] * ("A8" in rules)}, fits["repeat"].nunique()
    obstacles = {
        "The network is not the paper's.": not all(
            aksu.is_papers_network(model) and model.normalizer == name
            for name, model in networks.items()
        ),
        "The run was quick.": quick,
        f"There are fewer than {FEWEST_REPEATS} repeats.": repeats < FEWEST_REPEATS,
        "The sizes or methods are not the paper's.": {*SIZES} - {*fits.n} or needed - {*models},
        "The cut is not the paper's.": sample.cut not in (None, aksu.CUT),
    }
    obstacle = _obstacle(sample) or claims.first_obstacle(obstacles)
    return [claims.judge(claim, partial(rule, fits), obstacle) for claim, rule in rules.items()]


def _obstacle(sample: Sample) -> str:
    design = str(sample.roles.weight).upper(), str(sample.roles.group).upper()
    obstacles = {
        "The data are synthetic.": sample.synthetic,
        "The file's own weights and schools were replaced.": design != ("W_FSTUWT", "CNTSCHID"),
    }
    return claims.first_obstacle(obstacles)
