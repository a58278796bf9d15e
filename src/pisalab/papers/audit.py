"""Any paper's printed score, placed among many runs of the design that it describes."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pisalab.datasets.sample import Arrays, Sample
from pisalab.errors import InputError, NotApplicable, choose
from pisalab.evaluate.crossfit import usable_folds
from pisalab.evaluate.sweep import SMALLEST_SIZE
from pisalab.normalize import usable_methods
from pisalab.papers import aksu
from pisalab.stats.metrics import RANGES
from pisalab.stats.paired import place

SUBSETS = {"test": "test", "training": "training", "validation": "validation", "all": "overall"}
SUBSETS |= {"testing": "test", "train": "training", "overall": "overall"}
#: What else may have been printed under each name: a column of the runs, and the reading in words.
MIXED_UP = {
    "r": {"squared_r": "squared r printed as r"},
    "r2": {"r": "r printed as R²", "squared_r": "squared r printed as R²"},
    "mse": {"rmse": "its root printed as MSE", "scaled_mse": "the MSE of the normalized outcome"},
    "accuracy": {},
}
TRIES = 10  # of which a paper may have printed the best
FEWEST_SCORED = 5
EXAMPLE = "Write it as r=0.78, r2=0.61, mse=5400 or accuracy=85%."
_PRINTED = re.compile(r"([a-z]+2?)[=:]?(-?(?:\d*[.,])?\d+(?:e[-+]?\d{1,2})?)(%?)")


class Printed(NamedTuple):
    statistic: str
    value: float
    rounding: float  # half a unit in the last place


class Paper(NamedTuple):
    """What a paper reports, and of which design."""

    printed: Printed
    subset: str
    sample: Sample  # of classes, for an accuracy
    size: int
    split: tuple[float, ...]  # the shares of training, any validation, and test rows
    normalizer: str
    by_aksu: bool  # their data and their network, and so their protocol


def read_printed(text: str) -> Printed:
    """A score as a paper prints it.

    >>> read_printed("R² = 61,5 %")
    Printed(statistic='r2', value=0.615, rounding=0.0005)
    """
    plain = re.sub(r"[\s^]", "", text.lower()).replace("²", "2").replace("−", "-")
    if not (found := _PRINTED.fullmatch(plain)) or found[1] not in MIXED_UP:
        raise InputError(f"printed: {text!r} is not one statistic with its value. {EXAMPLE}")
    statistic, digits, percent = found.groups()
    if statistic == "mse" and (percent or re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits)):
        raise InputError(f"printed: write {text!r} with no % and no comma, as in mse=5400.5.")
    value = Decimal(digits.replace(",", ".")).scaleb(-2 if percent else 0)
    if not RANGES[statistic][0] <= value <= RANGES[statistic][1]:
        hint = f" For a percentage, write {statistic}={digits}%." * (1 < value <= 100)
        raise InputError(f"printed: {statistic} cannot be {value}.{hint}")
    unit = 10.0 ** int(value.as_tuple().exponent)
    return Printed(statistic, float(value), (unit if statistic == "mse" else min(unit, 0.01)) / 2)


def read_split(items: Sequence[str]) -> tuple[float, ...]:
    """The shares of a split in two or three.

    >>> read_split(["70/30"]), read_split(["0.6", "0.2", "0.2"])
    ((0.7, 0.3), (0.6, 0.2, 0.2))
    """
    parts = re.split(r"[-/:%\s]+", " ".join(items).strip("% "))
    shares = [float(part) if re.fullmatch(r"\d*\.?\d+", part) else np.nan for part in parts]
    whole = any(abs(sum(shares) / total - 1) < 0.011 for total in (1, 100))
    if len(shares) not in (2, 3) or not (whole and shares[0]):
        raise InputError(
            f"split: {'/'.join(items)!r} is no split. Give the percentages of training and test "
            "rows, as in 70/30, or of training, validation and test rows, as in 60/20/20."
        )
    return tuple(share / sum(shares) for share in shares)


def describe(sample: Sample, values: Mapping[str, Any]) -> Paper:
    """The paper that notebook 12's parameters describe, or an `InputError` that says what to mend."""
    choose("subset", subset := values["subset"].lower(), SUBSETS)
    subset, split = SUBSETS[subset], read_split(values["split"])
    design = values["hidden"], values["transfer"], values["trainer"], len(split), values["cut"][1:]
    by_aksu = aksu.is_papers_data(sample) and design == ([10], "tansig", "lm", 3, [])
    size = values["size"] or (max(aksu.SIZES) if by_aksu else len(sample.frame))
    normalizer = values["normalizer"] or (aksu.BEST if by_aksu else "zscore")
    example = _aksus_cell(normalizer, size, subset) if by_aksu and split == (0.6, 0.2, 0.2) else ""
    if not (values["printed"] or example):
        raise NotApplicable(f"It needs the score that a paper printed. Set printed. {EXAMPLE}")
    printed = read_printed(values["printed"] or example)
    sample = _outcome(sample, printed.statistic, values["cut"])
    usable_folds(sample, 5)
    usable_methods(sample.frame[sample.variables], [normalizer])
    if not SMALLEST_SIZE <= size <= len(sample.frame):
        raise InputError(
            f"size can be from {SMALLEST_SIZE} to {len(sample.frame):,}, not {size:,}."
        )
    shares = {"training": split[0], "validation": sum(split[1:-1]), "test": split[-1], "overall": 1}
    if shares[subset] * size < FEWEST_SCORED:
        raise InputError(
            f"subset: this size and split leave fewer than {FEWEST_SCORED} {subset} rows."
        )
    if (subset, values["trainer"]) == ("validation", "br"):
        raise InputError("subset: the trainer br trains on its validation rows, and scores none.")
    return Paper(printed, subset, sample, size, split, normalizer, by_aksu)


def random_rows(design: Arrays, n: int, seed: int) -> tuple[Arrays, Arrays]:
    """The ``rows`` of a `sweep` drawn at random and unweighted. The network holds some out itself."""
    rows = np.random.default_rng(seed).permutation(len(design.y))[:n]
    return design.rows(rows)._replace(weight=np.ones(n), groups=np.arange(n)), design.rows(rows[:0])


def readings(runs: pd.DataFrame, printed: Printed, subset: str) -> pd.DataFrame:
    """The printed value among the runs: first as stated, then under each usual other reading."""
    statistic, sign = printed.statistic, -1 if printed.statistic == "mse" else 1
    rows = dict(list(runs.groupby("subset")))
    stated = rows[subset][statistic].dropna()
    values = {"as stated": stated}
    values |= {words: rows[subset][column] for column, words in MIXED_UP[statistic].items()}
    if subset in ("test", "validation"):
        values[f"all rows as {subset} rows"] = rows["overall"][statistic]
        values[f"training rows as {subset} rows"] = rows["training"][statistic]
    # The best of k runs is below the quantile q of one run with chance q to the power k.
    levels = np.linspace(0, 1, 1001) ** (1 / TRIES)
    values[f"the best of {TRIES} runs"] = pd.Series(sign * np.quantile(sign * stated, levels))
    scores = pd.concat(values, names=["reading"]).dropna().reset_index(0, name="median")
    asked = pd.DataFrame({"reading": list(values), "printed": printed.value})
    table = place(asked, scores, ["reading"], "median")
    reached = (sign * scores["median"] >= sign * printed.value).groupby(scores.reading).mean()
    beyond = np.maximum(table.median_low - printed.value, printed.value - table.median_high)
    return table.assign(
        covered=beyond <= printed.rounding, share_reaching=table.reading.map(reached)
    )


def _aksus_cell(method: str, size: int, subset: str) -> str:
    cells = aksu.printed("regression").set_index(["method", "n", "subset"]).printed_r2
    return f"r2={cells[method, size, subset]:.2f}%" if (method, size, subset) in cells else ""


def _outcome(sample: Sample, statistic: str, cut: Sequence[float]) -> Sample:
    if statistic != "accuracy":
        if sample.class_names:
            raise InputError(f"printed: {sample.outcome} holds classes, so give an accuracy.")
        return sample
    scores = sample.frame[sample.outcome]
    usual = [aksu.CUT] if aksu.is_papers_data(sample) else [scores.min()] * (scores.nunique() == 2)
    if not (cut or sample.class_names or usual):
        raise InputError(
            "An accuracy needs the paper's classes. Set cut to the scores between them."
        )
    return sample.classes(cut or ([] if sample.class_names else usual))
