"""The rules that turn the fits of notebooks 04 and 05 into verdicts on Aksu et al. (2019)."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from pisalab.datasets.published import METHODS, SIZES
from pisalab.display import counted, interval
from pisalab.findings import claims
from pisalab.findings.claims import NO, UNDECIDED, YES, Ruling, Verdict, from_comparison, yes_if
from pisalab.parameters import Settings
from pisalab.stats.paired import MARGIN, compare, mean_interval
from pisalab.studies import sweep_tables as tables
from pisalab.studies.sweep import PAPERS_METHODS
from pisalab.studies.sweep_tables import REFERENCE, held_out, pick
from pisalab.words import name, word

SMALL, LARGE = 250, 2000
Rule = Callable[[pd.DataFrame, str], Ruling]


def regression(settings: Settings, fits: pd.DataFrame, linear: pd.DataFrame) -> list[Verdict]:
    rules: dict[str, Rule] = {
        "A2": half_explained,
        "A3": adjusted_is_best,
        "A4": minmax_like_median,
        "A5": method_matters,
    }
    rules |= {
        "A7": partial(size_matters, value="r2", score="R²"),
        "A8": partial(steadier, linear=linear),
        "A9": overfits,
    }
    return _judged(settings, fits, rules, PAPERS_METHODS)


def classification(settings: Settings, fits: pd.DataFrame) -> list[Verdict]:
    rules: dict[str, Rule] = {
        "A6": raw_will_do,
        "A7": partial(size_matters, value="accuracy", score="Accuracy"),
    }
    return _judged(settings, fits, rules, [REFERENCE, "none"])


def _judged(
    settings: Settings, fits: pd.DataFrame, rules: dict[str, Rule], methods: list[str]
) -> list[Verdict]:
    if not settings.sample.is_papers:
        return []
    obstacle = claims.student_obstacle(settings, SIZES, methods)
    return [
        verdict
        for claim, rule in rules.items()
        for verdict in claims.judge(claim, partial(rule, fits), obstacle)
    ]


def half_explained(fits: pd.DataFrame, protocol: str) -> Ruling:
    subset = "overall" if protocol == "paper" else "test"
    rows = pick(fits, protocol=protocol, trainer="lm", subset=subset, n=LARGE, method=METHODS)
    row = mean_interval(rows.groupby(["n", "repeat"]).r2.mean().reset_index(), ["n"], ["r2"]).iloc[
        0
    ]
    return (
        yes_if(row.r2 >= 0.4),
        f"R² is {interval(row, 'r2')} on "
        f"{'all rows' if protocol == 'paper' else 'held-out schools'}.",
    )


def adjusted_is_best(fits: pd.DataFrame, protocol: str) -> Ruling:
    rows = pick(_pairs(fits, protocol), first=METHODS, second=REFERENCE)
    verdict = claims.all_of(from_comparison(verdict, "worse") for verdict in rows.verdict)
    shown = [
        f"{word(row['first'])} {interval(row, 'difference', 3)}, {row['verdict']}"
        for row in rows.to_dict("records")
    ]
    return verdict, f"R² minus that of adjusted min-max: {'; '.join(shown)}."


def minmax_like_median(fits: pd.DataFrame, protocol: str) -> Ruling:
    row = pick(
        _pairs(fits, protocol), first=["minmax", "median"], second=["minmax", "median"]
    ).iloc[0]
    return from_comparison(row.verdict, "equivalent"), _difference(row, "R²")


def method_matters(fits: pd.DataFrame, protocol: str) -> Ruling:
    rows = _pairs(fits, protocol)
    beyond = (rows.difference_low > MARGIN) | (rows.difference_high < -MARGIN)
    differ, alike = beyond & rows.verdict.isin(["better", "worse"]), rows.verdict == "equivalent"
    widest = rows.loc[rows.difference[differ if differ.any() else slice(None)].abs().idxmax()]
    stalls = len(
        tables.stalled(pick(fits, protocol=protocol, trainer="lm", n=LARGE, method=PAPERS_METHODS))
    )
    return YES if differ.any() else NO if alike.all() else UNDECIDED, (
        f"Of {len(rows)} pairs, {alike.sum()} proved equivalent and {differ.sum()} clearly beyond "
        f"the margin. "
        + _difference(widest, "R²")
        + (f" The means include {counted(stalls, 'stalled run')}." if stalls else "")
    )


def raw_will_do(fits: pd.DataFrame, protocol: str) -> Ruling:
    rows = pick(held_out(fits, protocol), method=[REFERENCE, "none"])
    row = tables.differences(rows, "accuracy", LARGE).iloc[0]
    return from_comparison(row.verdict, "equivalent"), _difference(row, "accuracy")


def size_matters(fits: pd.DataFrame, protocol: str, value: str, score: str) -> Ruling:
    row = tables.size_effect(pick(held_out(fits, protocol), method=METHODS), value, LARGE, SMALL)
    return from_comparison(
        row.verdict, "better"
    ), f"{score} at n = {LARGE} minus that at {SMALL} is {interval(row, 'difference', 3)}."


def steadier(fits: pd.DataFrame, protocol: str, linear: pd.DataFrame) -> Ruling:
    rows, sizes = pick(held_out(fits, protocol), method=METHODS), ([1500, 2000], [250, 500])
    found = tables.steadiness(rows, *sizes)
    evidence = (
        f"The SD of r at the large sizes is {interval(found, 'ratio', 2)} times that at the small."
    )
    if protocol == "sound":  # regression's r tells how easy each repeat's held-out schools are
        ease = pick(linear, n=LARGE).set_index("repeat").r
        net = tables.steadiness(rows.assign(r=rows.r - rows["repeat"].map(ease)), *sizes)
        evidence += (
            " Which schools are held out moves r at every size; without that the ratio is "
            f"{interval(net, 'ratio', 2)}."
        )
    return yes_if(found["ratio"] <= 0.5), evidence


def overfits(fits: pd.DataFrame, protocol: str) -> Ruling:
    gaps = pick(tables.gaps(fits), protocol=protocol).pivot(
        index="repeat", columns="n", values="gap"
    )
    row = compare(gaps, [(SMALL, LARGE)]).iloc[0]
    return from_comparison(row.verdict, "better"), (
        f"The gap is {gaps[SMALL].mean():.2f} at n = {SMALL} and {gaps[LARGE].mean():.2f} at "
        f"{LARGE}, a difference of {interval(row, 'difference', 2)}."
    )


def _pairs(fits: pd.DataFrame, protocol: str) -> pd.DataFrame:
    table = tables.differences(held_out(fits, protocol), "r2", LARGE, papers_pairs=True)
    return pick(table, first=PAPERS_METHODS, second=PAPERS_METHODS)


def _difference(row: pd.Series, score: str) -> str:
    return f"{name(row['first'])} minus {word(row.second)} is {interval(row, 'difference', 3)} in {score}."
