"""What a paper reports and of which design, checked before anything is fitted."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pisalab.datasets.sample import Sample
from pisalab.errors import InputError, NotApplicable, choose
from pisalab.evaluate.folds import usable_folds
from pisalab.evaluate.sweep import SMALLEST_SIZE
from pisalab.normalize import usable_methods
from pisalab.papers import aksu
from pisalab.papers.printed import EXAMPLE, Printed, read_printed, read_split

#: What a user may call the scored rows, and their name in the runs.
SUBSETS = {
    "test": "test",
    "training": "training",
    "validation": "validation",
    "all": "overall",
    "testing": "test",
    "train": "training",
    "overall": "overall",
}
FEWEST_SCORED = 5  # rows
FOLDS = 5  # in which the rivals are scored
AKSUS_SPLIT = (0.6, 0.2, 0.2)


class Paper(NamedTuple):
    """What a paper reports, and on which rows."""

    printed: Printed
    subset: str
    sample: Sample  # of classes, for an accuracy
    size: int
    split: tuple[float, ...]  # the shares of training, any validation, and test rows
    normalizer: str
    listwise: bool  # whether the rows with a missing value were dropped
    by_aksu: bool  # their data and their network, and so their protocol
    is_example: bool  # whether the score comes from their table, and not from the user

    @property
    def classifies(self) -> bool:
        """Whether the outcome is a class, and the score an accuracy."""
        return self.printed.statistic == "accuracy"


def read_paper(
    sample: Sample,
    *,
    printed: str = "",
    subset: str = "test",
    size: int | None = None,
    split: Sequence[str] = ("60/20/20",),
    cut: Sequence[float] = (),
    hidden: Sequence[int] = (10,),
    transfer: str = "tansig",
    trainer: str = "lm",
    normalizer: str = "",
    listwise: bool = False,
) -> Paper:
    """The paper so described, or an `InputError` that says what to mend.

    ``hidden``, ``transfer`` and ``trainer`` only serve to recognize the design of Aksu, Güzeller
    and Eser, which has defaults of its own, and to refuse one that cannot be run.
    """
    choose("subset", subset.lower(), SUBSETS)
    subset = SUBSETS[subset.lower()]
    shares = read_split(split)
    by_aksu = (
        aksu.is_papers_data(sample)
        and is_aksus_network(hidden, transfer, trainer)
        and len(shares) == len(AKSUS_SPLIT)
        and len(cut) <= 1
    )
    if by_aksu:
        size = size or max(aksu.SIZES)
        normalizer = normalizer or aksu.BEST
    else:
        size = size or len(sample.frame)
        normalizer = normalizer or "zscore"

    is_example = not printed
    if is_example and by_aksu and shares == AKSUS_SPLIT:
        printed = _aksus_cell(normalizer, size, subset)
    if not printed:
        raise NotApplicable(f"It needs the score that a paper printed. Set printed. {EXAMPLE}")
    score = read_printed(printed)

    if score.statistic == "accuracy":
        sample = _with_classes(sample, cut)
    elif sample.class_names:
        raise InputError(f"printed: {sample.outcome} holds classes, so give an accuracy.")
    paper = Paper(score, subset, sample, size, shares, normalizer, listwise, by_aksu, is_example)
    _check(paper, trainer)
    return paper


def describe(sample: Sample, values: Mapping[str, Any]) -> Paper:
    """`read_paper`, with its arguments picked from among a notebook's parameters."""
    names = ["printed", "subset", "size", "split", "cut", "listwise"]
    names += ["hidden", "transfer", "trainer", "normalizer"]
    arguments = {name: values[name] for name in names if name in values}
    return read_paper(sample, **arguments)


def is_aksus_network(hidden: Sequence[int], transfer: str, trainer: str) -> bool:
    """Whether this is the network of Aksu, Güzeller and Eser."""
    return list(hidden) == [10] and transfer == "tansig" and trainer == "lm"


def _aksus_cell(method: str, size: int, subset: str) -> str:
    """What their table prints for this design, or nothing."""
    cells = aksu.printed("regression").set_index(["method", "n", "subset"]).printed_r2
    if (method, size, subset) not in cells:
        return ""
    return f"r2={cells[method, size, subset]:.2f}%"


def _with_classes(sample: Sample, cut: Sequence[float]) -> Sample:
    """The sample whose outcome is the class that the paper predicts."""
    if cut:
        return sample.classes(cut)
    if sample.class_names:
        return sample
    if aksu.is_papers_data(sample):
        return sample.classes([aksu.CUT])
    scores = sample.frame[sample.outcome]
    if scores.nunique() == 2:
        return sample.classes([scores.min()])
    raise InputError("An accuracy needs the paper's classes. Set cut to the scores between them.")


def _check(paper: Paper, trainer: str) -> None:
    """Refuse a design that these rows cannot carry."""
    sample = paper.sample
    usable_folds(sample, FOLDS)
    usable_methods(sample.frame[sample.variables], [paper.normalizer])
    if not SMALLEST_SIZE <= paper.size <= len(sample.frame):
        raise InputError(
            f"size can be from {SMALLEST_SIZE} to {len(sample.frame):,}, not {paper.size:,}."
        )
    training, *validation, test = paper.split
    shares = {"training": training, "validation": sum(validation), "test": test, "overall": 1}
    if shares[paper.subset] * paper.size < FEWEST_SCORED:
        raise InputError(
            f"subset: this size and split leave fewer than {FEWEST_SCORED} {paper.subset} rows."
        )
    if paper.subset == "validation" and trainer == "br":
        raise InputError("subset: the trainer br trains on its validation rows, and scores none.")
