"""The rules that turn notebooks 02, 04 and 05 into verdicts on Aksu, Güzeller and Eser (2019).

A rule takes the fits of both protocols and the name of one, and returns its `Ruling` under that.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.sample import Sample
from pisalab.display import listing
from pisalab.papers import aksu, claims
from pisalab.papers.aksu import BEST, METHODS, SIZES, WITH_RAW
from pisalab.papers.claims import NO, YES, Judgement, Ruling, Test, above, denied, inside, mean_of
from pisalab.papers.wording import clause, clause_by_place, is_slight, sentence, with_aside
from pisalab.stats.equivalence import ALPHA, MARGIN
from pisalab.stats.intervals import with_interval
from pisalab.stats.metrics import variance
from pisalab.stats.paired import FEWEST_REPEATS
from pisalab.stats.survey import bootstrap, estimate
from pisalab.words import word

SMALLEST = min(SIZES)
LARGEST = max(SIZES)
NORMALITY_ALPHA = 0.01
ABOUT_HALF = 0.4  # the least R² that counts as about half of the variance
EQUIVALENCE_LEVEL = 0.9  # of the interval that must lie within the margin
RARE = 0.01  # a share of runs too small for luck to explain a result
#: The subset on which each protocol judges a network, and its name in a sentence.
JUDGED_SUBSET = {"paper": "overall", "sound": "test"}
JUDGED_ROWS = {"paper": "all rows", "sound": "held-out schools"}
JUDGED_STUDENTS = {
    "paper": "counting the students that they were trained on",
    "sound": "in schools that they never saw",
}
TIE = "(equivalent)"
SMALL_AND_LARGE = "small and large samples"
#: What each score measures the prediction of.
PREDICTED = {"r2": "scores", "accuracy": "pass or fail"}
#: Each sample size, by its name in a table of evidence.
SIZE_OF_PLACE = {f"n = {n}": n for n in SIZES}
Rule = Callable[[pd.DataFrame, str], Ruling]


def normality(sample: Sample, tests: pd.DataFrame) -> list[Judgement]:
    """The verdict on A1, that no variable is normal. Other data than the paper's get none."""
    if not aksu.is_papers_data(sample):
        return []
    obstacle = _sample_obstacle(sample)
    if sample.roles.variables:
        obstacle = "The variables are not the paper's."
    return [claims.judge("A1", partial(none_is_normal, tests), obstacle, "p")]


def regression(
    sample: Sample, models: Mapping[str, Any], fits: pd.DataFrame, quick: bool = False
) -> list[Judgement]:
    """The verdicts on the claims about predicting scores. Other data than the paper's get none.

    ``fits`` has both protocols, with linear regression among the sound one's methods.
    """
    rules: dict[str, Rule] = {
        "A2": half_explained,
        "A3": adjusted_is_best,
        "A4": minmax_like_median,
        "A5": method_matters,
        "A7": partial(size_matters, value="r2", score="R²"),
        "A8": steadier,
        "A9": overfits,
    }
    return _judge(rules, sample, models, fits, [*WITH_RAW, "regression"], quick)


def classification(
    sample: Sample, models: Mapping[str, Any], fits: pd.DataFrame, quick: bool = False
) -> list[Judgement]:
    """The verdicts on the claims about pass or fail. Other data than the paper's get none."""
    rules: dict[str, Rule] = {
        "A6": raw_will_do,
        "A7": partial(size_matters, value="accuracy", score="accuracy"),
    }
    return _judge(rules, sample, models, fits, [BEST, "none"], quick)


def none_is_normal(tests: pd.DataFrame, protocol: str) -> Ruling:
    """A1: both tests reject normality for every variable."""
    rows = tests[tests.protocol == protocol]
    p = rows[["ks_p", "shapiro_p"]].max(axis=None)
    verdict = YES if p < NORMALITY_ALPHA else NO
    test = Test("all six variables", "the largest p of both tests", p, p, p, verdict)
    finding = clause(
        test,
        yes="none of the six variables follows a normal curve",
        no="at least one of the six variables may follow a normal curve",
    )
    return Ruling([test], sentence(finding))


def half_explained(fits: pd.DataFrame, protocol: str) -> Ruling:
    """A2: at the largest size, the networks explain about half of the variance."""
    r2 = _mean_of_methods(fits, protocol, "r2", JUDGED_SUBSET[protocol])
    quantity = f"R² on {JUDGED_ROWS[protocol]}"
    test = above(f"n = {LARGEST}", quantity, mean_of(r2[LARGEST]), ABOUT_HALF)
    share = clause(test, yes="that is about half or more", no="that is well under half")
    finding = (
        f"the networks explain {test.estimate:.0%} of the variance in scores, "
        f"{JUDGED_STUDENTS[protocol]}; {share}"
    )
    remark = (
        "We read the paper's column headed R² as 100 × r. All rows include those that a network "
        "was trained on, and held-out schools include none of them."
    )
    return Ruling([test], sentence(finding), remark)


def adjusted_is_best(fits: pd.DataFrame, protocol: str) -> Ruling:
    """A3: adjusted min-max is ahead of each rival. One that is equivalent refutes that."""
    tests = []
    for size, r2 in _by_size(fits, protocol, "r2").items():
        leads = [_lead(size, r2, rival) for rival in METHODS if rival != BEST]
        tests.append(claims.weakest(leads))
    only_ties = all(test.quantity.endswith(TIE) for test in tests if test.verdict == NO)
    as_well = "just as well" if only_ties else "at least as well"
    finding = clause_by_place(
        tests,
        yes="adjusted min-max beats every other normalization",
        no=f"another normalization does {as_well} as adjusted min-max",
        where=_with_students,
    )
    return Ruling(tests, sentence(finding))


def minmax_like_median(fits: pd.DataFrame, protocol: str) -> Ruling:
    """A4: min-max and division by the median are equivalent."""
    tests = []
    for size, r2 in _by_size(fits, protocol, "r2").items():
        difference = mean_of(r2["minmax"] - r2["median"], EQUIVALENCE_LEVEL)
        tests.append(inside(size, "min-max minus median in R²", difference))
    rivals = ("min-max", "median normalization")
    finding = clause_by_place(
        tests,
        yes="min-max and median normalization predict equally well",
        no="min-max and median normalization do not predict equally well",
        where=_with_students,
        slight=_which_is_better(filter(is_slight, tests), *rivals),
    )
    unequal = [test for test in tests if test.verdict == NO]
    if unequal:
        finding = with_aside(finding, f"there {_which_is_better(unequal, *rivals)}")
    return Ruling(tests, sentence(finding))


def method_matters(fits: pd.DataFrame, protocol: str) -> Ruling:
    """A5: some two methods differ by more than the margin. The clearest pair decides."""
    by_size = _by_size(fits, protocol, "r2")
    tests = []
    sizes_of_loser: dict[str, list[str]] = {}
    for size, r2 in by_size.items():
        test, loser = _clearest_pair(size, r2)
        tests.append(test)
        if test.verdict == YES:
            sizes_of_loser.setdefault(loser, []).append(size)
    finding = clause_by_place(
        tests,
        yes="the choice of normalization (or of none) matters for predicting scores",
        no="normalization makes no real difference to predicting scores",
        where=_with_students,
        slight="one choice still beats another",
    )
    if sizes_of_loser:
        losers = [f"{loser} {_with_students(sizes)}" for loser, sizes in sizes_of_loser.items()]
        finding = with_aside(finding, f"the clearest loser is {', and '.join(losers)}")
    return Ruling(tests, sentence(finding))


def raw_will_do(fits: pd.DataFrame, protocol: str) -> Ruling:
    """A6: raw and normalized data are classified equally well."""
    tests = []
    for size, accuracy in _by_size(fits, protocol, "accuracy").items():
        difference = mean_of(accuracy["none"] - accuracy[BEST], EQUIVALENCE_LEVEL)
        tests.append(inside(size, "raw minus normalized accuracy", difference))
    finding = clause_by_place(
        tests,
        yes="raw and normalized data predict pass or fail equally well",
        no="raw and normalized data do not predict pass or fail equally well",
        where=_with_students,
        slight=_which_is_better(filter(is_slight, tests), "leaving the data raw", "normalizing"),
    )
    if protocol == "paper" and all(test.verdict == YES for test in tests):
        finding += ", as they must, since the authors' software rescales both alike"
    return Ruling(tests, sentence(finding))


def size_matters(fits: pd.DataFrame, protocol: str, value: str, score: str) -> Ruling:
    """A7: the column ``value``, called ``score``, rises with the size by more than the margin."""
    scores = _mean_of_methods(fits, protocol, value, JUDGED_SUBSET[protocol])
    rise = mean_of(scores[LARGEST] - scores[SMALLEST])
    quantity = f"the rise in {score} on {JUDGED_ROWS[protocol]} from n = {SMALLEST} to {LARGEST}"
    test = above(SMALL_AND_LARGE, quantity, rise, MARGIN)
    prediction = f"the prediction of {PREDICTED[value]}"
    finding = clause(
        test,
        yes=f"a larger sample improves {prediction} by enough to matter",
        no=f"a larger sample does little or nothing for {prediction}",
        slight=f"a larger sample improves {prediction}",
    )
    return Ruling([test], sentence(finding))


def steadier(fits: pd.DataFrame, protocol: str) -> Ruling:
    """A8: r varies less between runs at the two largest sizes than at the two smallest.

    The interval of the ratio of their SDs comes from resampling the repeats, on the log scale.
    """
    r = _scores(fits, protocol, "r", JUDGED_SUBSET[protocol])
    if protocol == "sound":
        # Regression's r shows how easy each repeat's held-out schools are to predict.
        r = r.sub(r[LARGEST, "regression"], axis=0)
    resamples = bootstrap(np.ones(len(r)), np.arange(len(r)), seed=0)
    log_ratio = with_interval(estimate(_log_sd_ratio, [r], resamples), df=resamples.df).iloc[0]
    ratio = (
        np.exp(log_ratio.estimate),
        np.exp(log_ratio.estimate_low),
        np.exp(log_ratio.estimate_high),
    )
    quantity = "the run-to-run SD of r above n = 1000, divided by that below it"
    test = denied(above(SMALL_AND_LARGE, quantity, ratio, 1))
    finding = clause(
        test,
        yes="repeated runs agree more closely with over 1,000 students than with fewer",
        no="repeated runs agree less closely with over 1,000 students than with fewer",
    )
    return Ruling([test], sentence(finding))


def overfits(fits: pd.DataFrame, protocol: str) -> Ruling:
    """A9: training R² exceeds held-out R² by more at the smallest size than at the largest."""
    training = _mean_of_methods(fits, protocol, "r2", "training")
    held_out = _mean_of_methods(fits, protocol, "r2", "test")
    gap = training - held_out
    quantity = f"training minus held-out R² at n = {SMALLEST}, less that at {LARGEST},"
    test = above(SMALL_AND_LARGE, quantity, mean_of(gap[SMALLEST] - gap[LARGEST]), MARGIN)
    overfit = "networks overfit (learn the accidents of their sample)"
    sizes = f"with {SMALLEST} students than with {LARGEST:,}"
    more = f"{overfit} more {sizes}"
    finding = clause(test, yes=more, no=f"{overfit} little or no more {sizes}", slight=more)
    if protocol == "paper":
        return Ruling([test], sentence(finding), _remark_on_best_run(fits))
    return Ruling([test], sentence(finding))


def _with_students(places: list[str]) -> str:
    """Sample sizes in words. Three or more in a row are given by their ends.

    >>> _with_students(["n = 250", "n = 2000"]), _with_students(["n = 250", "n = 500", "n = 1000"])
    ('with 250 or 2,000 students', 'with 250 to 1,000 students')
    """
    sizes = [SIZE_OF_PLACE[place] for place in places]
    whole_range = [n for n in SIZES if sizes[0] <= n <= sizes[-1]]
    if len(sizes) > 2 and sizes == whole_range:
        return f"with {sizes[0]:,} to {sizes[-1]:,} students"
    numbers = listing([f"{n:,}" for n in sizes], "or")
    return f"with {numbers} students"


def _which_is_better(tests: Iterable[Test], first: str, second: str) -> str:
    """What these clear differences show. Each is the first's score minus the second's."""
    leaders = {first if test.estimate > 0 else second for test in tests}
    if len(leaders) == 1:
        return f"{leaders.pop()} does better"
    return "they differ"


def _lead(size: str, r2: pd.DataFrame, rival: str) -> Test:
    lead = r2[BEST] - r2[rival]
    test = above(size, f"its lead in R² over {word(rival)}", mean_of(lead), 0)
    equivalence = inside(size, "", mean_of(lead, EQUIVALENCE_LEVEL))
    if equivalence.verdict == YES:
        return test._replace(verdict=NO, quantity=f"{test.quantity} {TIE}")
    return test


def _clearest_pair(size: str, r2: pd.DataFrame) -> tuple[Test, str]:
    """The test of the two methods that differ most clearly, and the worse of them in words."""
    pairs = list(combinations(WITH_RAW, 2))
    level = 1 - ALPHA / len(pairs)  # simultaneous, by Bonferroni's inequality
    loser_of_test = {}
    for first, second in pairs:
        difference = mean_of(r2[first] - r2[second], level)
        quantity = f"{word(first)} minus {word(second)} in R²"
        test = denied(inside(size, quantity, difference))
        loser = second if test.estimate > 0 else first
        loser_of_test[test] = word(loser) if loser == "none" else f"{word(loser)} normalization"
    clearest = max(loser_of_test, key=lambda test: (claims.strength(test), abs(test.estimate)))
    return clearest, loser_of_test[clearest]


def _log_sd_ratio(r: pd.DataFrame, weights: np.ndarray) -> dict[str, np.ndarray]:
    large = _summed_variance(r, SIZES[-2:], weights)
    small = _summed_variance(r, SIZES[:2], weights)
    return {"log_ratio": np.log(large / small) / 2}


def _summed_variance(r: pd.DataFrame, sizes: list[int], weights: np.ndarray) -> Any:
    return sum(variance(r[n, method].to_numpy(), weights) for n in sizes for method in METHODS)


def _remark_on_best_run(fits: pd.DataFrame) -> str:
    """How often our replica does as well at the smallest size as the paper's best network."""
    cells = aksu.printed("regression")
    at_smallest = cells[(cells.n == SMALLEST) & (cells.subset == "test")]
    best_printed = at_smallest.printed_r2.max() / 100
    ours = _scores(fits, "paper", "r")[SMALLEST][METHODS].to_numpy()
    as_good = (ours >= best_printed).sum()
    remark = (
        f"Of our {ours.size} runs of the authors' method at n = {SMALLEST}, {as_good or 'none'} "
        f"reached the paper's best test r, {best_printed:.3f}"
    )
    if as_good < RARE * ours.size:
        return f"{remark}, so neither overfitting nor luck is shown to explain it."
    return f"{remark}."


def _scores(fits: pd.DataFrame, protocol: str, value: str, subset: str = "test") -> pd.DataFrame:
    """A row for each repeat, and a column for each size and method."""
    rows = fits[(fits.protocol == protocol) & (fits.subset == subset)]
    return rows.pivot(index="repeat", columns=["n", "method"], values=value).sort_index(axis=1)


def _by_size(fits: pd.DataFrame, protocol: str, value: str) -> dict[str, pd.DataFrame]:
    """For each of the paper's sizes, in words: the test scores, as repeats × methods."""
    scores = _scores(fits, protocol, value)
    return {place: scores[n] for place, n in SIZE_OF_PLACE.items()}


def _mean_of_methods(fits: pd.DataFrame, protocol: str, value: str, subset: str) -> pd.DataFrame:
    """A row for each repeat and a column for each size, with the paper's methods averaged."""
    scores = _scores(fits[fits.method.isin(METHODS)], protocol, value, subset)
    return scores.T.groupby("n").mean().T


def _judge(
    rules: Mapping[str, Rule],
    sample: Sample,
    models: Mapping[str, Any],
    fits: pd.DataFrame,
    needed_models: list[str],
    quick: bool,
) -> list[Judgement]:
    if not aksu.is_papers_data(sample):
        return []
    has_sizes = set(SIZES) <= set(fits.n)
    has_models = set(needed_models) <= set(models)
    obstacles = {
        "The network is not the paper's.": not _are_papers_networks(models),
        "The run was quick.": quick,
        f"There are fewer than {FEWEST_REPEATS} repeats.": fits["repeat"].nunique()
        < FEWEST_REPEATS,
        "The sizes or methods are not the paper's.": not (has_sizes and has_models),
        "The cut is not the paper's.": sample.cut not in (None, aksu.CUT),
    }
    obstacle = _sample_obstacle(sample) or claims.first_obstacle(obstacles)
    return [claims.judge(claim, partial(rule, fits), obstacle) for claim, rule in rules.items()]


def _are_papers_networks(models: Mapping[str, Any]) -> bool:
    """Whether each model named for one of the paper's methods is its network with that method."""
    for name in WITH_RAW:
        if name not in models:
            continue
        if not aksu.is_papers_network(models[name]) or models[name].normalizer != name:
            return False
    return True


def _sample_obstacle(sample: Sample) -> str:
    if sample.synthetic:
        return "The data are synthetic."
    weight = str(sample.roles.weight).upper()
    group = str(sample.roles.group).upper()
    if weight != "W_FSTUWT" or group != "CNTSCHID":
        return "The file's own weights and schools were replaced."
    return ""
