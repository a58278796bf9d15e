"""The answers that a sweep gives, each with its table and its sentences. `Runs` makes them."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from pisalab import words
from pisalab.display import counted, interval, listing, number
from pisalab.normalize import NORMALIZERS
from pisalab.presentation import Layout, Result
from pisalab.stats.equivalence import BETTER, EQUIVALENT, UNDECIDED, WORSE
from pisalab.stats.paired import FEWEST_REPEATS, NOT_TESTED

_SCORE_NAMES = {"r2": "held-out R²", "accuracy": "held-out accuracy"}
_RELATIONS = {BETTER: "better than", WORSE: "worse than", EQUIVALENT: "equivalent to"}


@dataclass(repr=False)
class Differences(Result):
    """Each model (``first``) against a reference (``second``) at each size, with a ``verdict``.

    The sentences speak of the sound protocol, at the smallest and the largest size.
    """

    table: pd.DataFrame
    score: str
    reason: str = "There is only one method, and so nothing to compare."

    @property
    def _reference(self) -> str:
        return words.word(self.table["second"].iloc[0])

    def layout(self) -> Layout:
        """The caption names the reference and the trainer, so their columns are hidden."""
        caption = f"Differences in {_SCORE_NAMES[self.score]} from {self._reference}"
        if "trainer" in self.table:
            caption += f", with {_in_words(self.table.trainer.unique())}"
        note = (
            f"Each row minus {self._reference}, for samples from this file. Within each size, "
            "p-values and verdicts are adjusted for the number of pairs by Holm's method; "
            "intervals are not."
        )
        hidden = ["trainer", "repeats", "second"]
        return Layout(caption, note, hidden, {"first": "Method"}, {"difference": 3})

    def cautions(self) -> list[str]:
        """Too few repeats give no verdicts."""
        if self and (self.table.verdict == NOT_TESTED).any():
            return [f"With fewer than {FEWEST_REPEATS} repeats, the differences get no verdict."]
        return []

    def sentence(self, methods: Sequence[str] = ()) -> str:
        """Which of these methods, or of all, are better, worse or equivalent, and by how much."""
        rows = _at_both_ends(self.table)
        if methods:
            rows = rows[rows["first"].isin(methods)]
        keys = [key for key in ("trainer", "n") if key in rows]
        return " ".join(self._ranking(at_size) for _, at_size in rows.groupby(keys))

    def sentence_on(self, model: str) -> str:
        """How one model, such as a baseline, does against the reference network."""
        rows = _at_both_ends(self.table)
        network = f"the network with {self._reference}"
        sentences = []
        for row in rows[rows["first"] == model].to_dict("records"):
            subject = f"At n = {row['n']}, {words.word(model)}"
            size = f"{_SCORE_NAMES[self.score]} differs by {interval(row, 'difference', 3)}"
            if row["verdict"] in _RELATIONS:
                sentences.append(f"{subject} is {_RELATIONS[row['verdict']]} {network}: {size}.")
            else:
                sentences.append(f"{subject} gets no clear verdict against {network}: {size}.")
        return " ".join(sentences)

    def _ranking(self, rows: pd.DataFrame) -> str:
        """The verdicts at one size, and the largest difference."""
        largest = rows.loc[rows.difference.abs().fillna(0).idxmax()]
        setting = f"At n = {largest.n}"
        if "trainer" in rows:
            setting += f" with {words.word(largest.trainer)}"
        return (
            f"{setting}, {self._verdicts(rows)}. {words.name(largest['first'])} differs most in "
            f"{_SCORE_NAMES[self.score]}, by {interval(largest, 'difference', 3)}."
        )

    def _verdicts(self, rows: pd.DataFrame) -> str:
        if (rows.verdict == NOT_TESTED).all():
            return f"there are too few repeats to rank the methods against {self._reference}"
        if (rows.verdict == UNDECIDED).all():
            return f"we cannot tell whether any method differs from {self._reference}"
        clauses = []
        reference = self._reference
        for verdict, relation in _RELATIONS.items():
            methods = list(rows["first"][rows.verdict == verdict])
            if methods:
                clauses.append(f"{_with_verb(methods)} {relation} {reference}")
                reference = "it"
        undecided = list(rows["first"][rows.verdict == UNDECIDED])
        if undecided:
            clauses.append(f"for {_in_words(undecided)} we cannot tell")
        return "; ".join(clauses)


@dataclass(repr=False)
class MeanScores(Result):
    """The mean and ``median`` held-out score of each method and size, and the share ``stalled``."""

    table: pd.DataFrame
    score: str

    def layout(self) -> Layout:
        """The caption names the trainer, so its column is hidden."""
        trainers = _in_words(self.table.trainer.unique())
        caption = f"Mean {_SCORE_NAMES[self.score]} with {trainers}"
        return Layout(caption, hide=["trainer"], formats={"median": 3, "stalled": "%"})

    def sentence(self) -> str:
        """How often each trainer stalled under the sound protocol, and where most."""
        by_trainer = _sound(self.table).groupby("trainer", sort=False)
        return " ".join(_stalls(rows) for _, rows in by_trainer)


@dataclass(repr=False)
class NetworkOrRegression(Result):
    """The held-out R² of a ``network`` and of ``regression`` at each size, and the ``gain``."""

    table: pd.DataFrame
    method: str
    repeats: int

    def layout(self) -> Layout:
        """The caption names the network's normalization."""
        method = words.word(self.method)
        return Layout(f"Held-out R² of one network with {method}, and of linear regression")

    def sentence(self) -> str:
        """Both scores at the largest size, and with enough repeats, which is ahead at which size."""
        largest = self.table.loc[self.table.n.idxmax()]
        scores = (
            f"At n = {largest.n:.0f}, a single network with {words.word(self.method)} has a "
            f"held-out R² of {interval(largest, 'network')}, and linear regression "
            f"{interval(largest, 'regression')}."
        )
        if self.repeats < FEWEST_REPEATS:
            return scores
        return f"{scores} {self._leader()}"

    def _leader(self) -> str:
        ahead = listing(self.table.n[self.table.gain_low > 0])
        behind = listing(self.table.n[self.table.gain_high < 0])
        if ahead and behind:
            return f"The network is clearly ahead at n = {ahead}, and behind at n = {behind}."
        if ahead:
            return f"The network is clearly ahead at n = {ahead}."
        if behind:
            return f"The network is clearly behind at n = {behind}."
        return "At no size is either clearly ahead."


@dataclass(repr=False)
class Overfitting(Result):
    """One method's R² on ``training`` and on ``test`` rows at each size, and the ``gap``."""

    table: pd.DataFrame
    method: str

    def layout(self) -> Layout:
        """The caption names the network's normalization."""
        caption = f"R² on training and on test rows with {words.word(self.method)}"
        return Layout(caption, formats={"training": 3, "test": 3, "gap": 3})

    def sentence(self) -> str:
        """The gap at the smallest and the largest size, under the sound protocol."""
        rows = _at_both_ends(self.table).to_dict("records")
        gaps = listing(f"{interval(row, 'gap', 2)} at n = {row['n']}" for row in rows)
        return f"A network's R² on its own training rows, minus that on held-out rows, is {gaps}."


@dataclass(repr=False)
class ClassScores(Result):
    """Each classifier's mean held-out ``accuracy``, ``kappa`` and ``auc`` at one sample size."""

    table: pd.DataFrame
    n: int
    repeats: int
    outcome: str
    class_shares: dict[str, float]
    cases: str = "rows"
    clusters: str = "rows"

    def layout(self) -> Layout:
        """The caption gives the size, and the note the number of repeats."""
        caption = f"Classification of held-out {self.clusters} at n = {self.n}"
        note = f"Means over {counted(self.repeats, 'repeat')}, for samples from this file."
        return Layout(caption, note)

    def classes_sentence(self) -> str:
        """The classes, with their weighted shares of the whole sample."""
        classes = listing(f"“{name}” ({share:.1%})" for name, share in self.class_shares.items())
        return f"The classes of {self.outcome} are {classes}."

    def sentence(self) -> str:
        """The accuracy of the networks, beside that of the models ``logistic`` and ``majority``."""
        accuracy = self.table.set_index("method").accuracy
        networks = accuracy[accuracy.index.isin(list(NORMALIZERS))]
        lowest = number(networks.min(), "%")
        highest = number(networks.max(), "%")
        opening = f"At n = {self.n}, single networks classify"
        if lowest == highest:
            sentences = [f"{opening} {lowest} of the {self.cases} correctly."]
        else:
            sentences = [
                f"{opening} {lowest} to {highest} of the {self.cases} correctly, depending on the "
                "normalization."
            ]
        if "logistic" in accuracy:
            sentences.append(f"Logistic regression gets {accuracy['logistic']:.1%}.")
        if "majority" in accuracy:
            sentences.append(
                f"The largest class holds {max(self.class_shares.values()):.1%} of the "
                f"{self.cases}; always naming the one that is largest in the training rows gets "
                f"{accuracy['majority']:.1%}."
            )
            if accuracy["majority"] < 1 / len(self.class_shares):
                sentences.append(
                    "That is below chance, because a class that leads by luck in the training rows "
                    "tends to trail in the others."
                )
        return " ".join(sentences)


def _sound(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the sound protocol. A table that names no protocol has no others."""
    if "protocol" in table:
        return table[table.protocol == "sound"]
    return table


def _at_both_ends(table: pd.DataFrame) -> pd.DataFrame:
    """The sound protocol's rows at the smallest and the largest size."""
    rows = _sound(table)
    return rows[rows.n.isin([rows.n.min(), rows.n.max()])]


def _stalls(rows: pd.DataFrame) -> str:
    """One trainer's stalls. All its rows have as many repeats, so their shares can be averaged."""
    worst = rows.loc[rows.stalled.idxmax()]
    trainer = words.word(worst.trainer)
    if worst.stalled == 0:
        return f"With {trainer}, no run stalled."
    return (
        f"With {trainer}, {rows.stalled.mean():.1%} of the runs stalled. The share is highest, "
        f"{worst.stalled:.0%}, with {words.word(worst.method)} at n = {worst.n}."
    )


def _in_words(names: Sequence[str]) -> str:
    return listing(map(words.word, names))


def _with_verb(methods: Sequence[str]) -> str:
    if len(methods) == 1:
        return f"{_in_words(methods)} is"
    return f"{_in_words(methods)} are"
