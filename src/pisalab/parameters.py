"""A notebook's parameters: read by their declared types, filled in from the data, and checked.

The runner calls `resolve` before anything runs, and every notebook calls it in its second cell,
so that JupyterLab and plain papermill are as safe as the runner.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from pisalab.coerce import coerce
from pisalab.datasets import published
from pisalab.datasets.load import load_sample
from pisalab.datasets.means import Means, load_means
from pisalab.datasets.registry import settle
from pisalab.datasets.roles import Request
from pisalab.datasets.sample import Sample
from pisalab.errors import InputError, NotApplicable
from pisalab.normalize import NORMALIZERS, ZeroMedian, make_normalizer

HELD_OUT = 0.2  # the share of rows that notebooks 04 and 05 keep for testing
SMALLEST_SIZE = 20

#: What ``--quick`` changes, besides setting ``quick``.
QUICK: dict[str, dict[str, int]] = {
    "04": {"repeats": 4},
    "05": {"repeats": 4},
    "06": {"repeats": 2},
    "07": {"repeats": 2},
    "09": {"assignments": 1},
}
_LEAST = {"repeats": 1, "folds": 2, "assignments": 1, "seed": 0, "epochs": 1, "goal": 0}


@dataclass(frozen=True)
class Settings(Request):
    """Every parameter of every notebook; ``docs/parameters.md`` explains them."""

    notebook: str = ""
    cut: float | None = None
    sizes: list[int] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    repeats: int = 100
    folds: int = 5
    assignments: int = 3
    listwise: bool = False
    year: int | None = None
    means: str = ""
    subject: str = "science"
    years: list[int] = field(default_factory=lambda: [2006, 2009, 2012])
    highlight: str = "TUR"
    goal: float = 0.01
    epochs: int = 1000
    seed: int = 0
    jobs: int = -1
    scheduler: str = ""
    quick: bool = False
    out: str = ""

    @property
    def number(self) -> str:
        return self.notebook[:2]

    @property
    def uses_students(self) -> bool:
        return self.number not in ("06", "07")

    @cached_property
    def sample(self) -> Sample:
        return load_sample(
            self, survey=self.number in ("08", "09"), all_countries=self.number == "08"
        )

    @cached_property
    def country_means(self) -> Means:
        return load_means(self.means, self.subject, self.years, self.encoding)

    def but(self, **changes: Any) -> "Settings":
        """These settings with other choices of analysis, on the sample that is already loaded."""
        changed = replace(self, **changes)
        vars(changed)["sample"] = self.sample
        return changed


TYPES = {item.name: item.type for item in fields(Settings) if item.name != "notebook"}


def resolve(notebook: str, values: Mapping[str, Any]) -> Settings:
    """The settings of a notebook, from those of the ``values`` that are parameters.

    Raises `InputError` for a value that cannot work, and `NotApplicable` when the notebook does
    not suit the data.
    """
    given = {
        name: coerce(name, values[name], kind) for name, kind in TYPES.items() if name in values
    }
    settings = Settings(notebook=notebook, **given)
    _check_numbers(settings)
    if settings.number == "06":
        _ = settings.country_means
    if not settings.uses_students:
        return settings
    settings = replace(settings, data=settle(settings.data))
    sample = settings.sample
    if settings.number == "08" and not (
        sample.is_pisa or settings.plausible_values or settings.replicates
    ):
        raise NotApplicable("The file has no plausible values and no survey weights.")
    if settings.number in ("04", "05", "09"):
        _check_model(sample)
    if settings.number in ("04", "05"):
        settings = settings.but(sizes=_sizes(settings), methods=_methods(settings))
    if settings.number == "05" or settings.cut is not None:
        settings = settings.but(cut=_cut(settings))
    if settings.number == "09":
        settings = settings.but(folds=_folds(settings))
    return settings


def _check_numbers(settings: Settings) -> None:
    for name, least in _LEAST.items():
        if getattr(settings, name) < least:
            raise InputError(f"{name} must be at least {least}, not {getattr(settings, name)}.")
    if settings.jobs == 0:
        raise InputError("jobs must be the number of processes, or -1 for one on each core.")


def _check_model(sample: Sample) -> None:
    if not sample.predictors:
        raise NotApplicable(
            "No predictors were given, and the file lacks the paper's five. Set predictors; "
            "`pisalab variables FILE WORD` finds their names."
        )
    if sample.frame[sample.outcome].nunique() < 2:
        raise InputError(f"outcome: {sample.outcome} is constant, so there is nothing to predict.")


def _sizes(settings: Settings) -> list[int]:
    """The sample sizes, each of which must fit into what is left when some groups are held out."""
    sample = settings.sample
    rows, counts = len(sample.frame), np.bincount(sample.groups())
    most = rows - max(int(HELD_OUT * rows), int(counts.max()))
    if most < SMALLEST_SIZE or len(counts) < 3:
        raise NotApplicable(
            f"{rows} rows in {len(counts)} groups are too few to hold some out and draw samples of "
            f"{SMALLEST_SIZE} from the rest."
        )
    for size in settings.sizes:
        if not SMALLEST_SIZE <= size <= most:
            raise InputError(
                f"sizes: {size} is not possible. With a fifth of the {rows:,} rows held out, a "
                f"size can be from {SMALLEST_SIZE} to {most}."
            )
    step = 10 ** max(1, int(math.log10(most)) - 1)
    quarters = [max(SMALLEST_SIZE, most * part // 4 // step * step) for part in (1, 2, 3, 4)]
    return sorted(set(settings.sizes or (published.SIZES if most >= 2000 else quarters)))


def _methods(settings: Settings) -> list[str]:
    """The methods asked for, or else all that can be applied: a median of 0 rules one out."""
    for name in settings.methods:
        make_normalizer(name)
    methods, sample = list(dict.fromkeys(settings.methods or NORMALIZERS)), settings.sample
    scaled = [
        name for name in sample.variables if name != sample.outcome or settings.number == "04"
    ]
    if "median" in methods and scaled:
        try:
            make_normalizer("median").fit(sample.frame[scaled])
        except ZeroMedian:
            if settings.methods:
                raise
            methods.remove("median")
    return methods


def _cut(settings: Settings) -> float:
    """The score above which a student passes: the paper's on its data, and else the median."""
    sample = settings.sample
    y = sample.frame[sample.outcome]
    middle = min(y.median(), y[y < y.max()].max())
    cut = (
        settings.cut if settings.cut is not None else published.CUT if sample.is_papers else middle
    )
    if min((y > cut).sum(), (y <= cut).sum()) < 10:
        raise (NotApplicable if settings.cut is None else InputError)(
            f"cut: {cut:g} leaves fewer than 10 rows on one side. {sample.outcome} runs from "
            f"{y.min():g} to {y.max():g}, with a median of {y.median():g}."
        )
    return float(cut)


def _folds(settings: Settings) -> int:
    """The folds asked for. The default gives way to three or four groups."""
    sample = settings.sample.complete() if settings.listwise else settings.sample
    if settings.listwise and len(sample.frame) < SMALLEST_SIZE:
        gaps = settings.sample.frame[sample.predictors].isna().mean()
        shares = ", ".join(f"{name} {share:.0%}" for name, share in gaps.items())
        raise InputError(
            f"listwise: only {len(sample.frame)} rows have every predictor (missing: {shares}). "
            "Where questionnaire forms rotate, no student gets all questions. Set listwise to "
            "false, which fills the gaps."
        )
    if len(sample.frame) < 2 * SMALLEST_SIZE:
        raise NotApplicable(f"{len(sample.frame)} rows are too few to compare models.")
    groups = int(sample.groups().max() + 1)
    if groups < settings.folds and (settings.folds != Settings.folds or groups < 3):
        raise InputError(
            f"folds: notebook 09's {settings.folds} folds need as many {sample.clusters}, and "
            f"there are {groups}. "
            "Lower folds, or set group to none."
        )
    return min(groups, settings.folds)
