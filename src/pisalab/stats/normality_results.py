"""What a `normality_table` says: of the variables, of a normalized variable, and of residuals."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pisalab import words
from pisalab.display import listing, number, some_of
from pisalab.presentation import Layout, Result

ALPHA = 0.01  # a test rejects normality below this p
HARMLESS_SKEWNESS = 1
HARMLESS_KURTOSIS = (-1, 2)
_COLUMNS_IN_NOTE = ["skewness_se", "kurtosis_se", "note"]


@dataclass(repr=False)
class Normality(Result):
    """The `normality_table` of some variables, with its note and its reading.

    ``paper_tests`` are the same tests on a paper's sample. They stand first in the table, and the
    sentences do not speak of them.
    """

    tests: pd.DataFrame
    paper_tests: pd.DataFrame = field(default_factory=pd.DataFrame)
    reason: str = "None of the variables is a quantity."
    mention: Callable[[str], str] = str  # gives a variable inside a sentence

    def __post_init__(self) -> None:
        table = self.tests.assign(protocol="sound")
        if not self.paper_tests.empty:
            paper = self.paper_tests.assign(protocol="paper")
            table = pd.concat([paper, table], ignore_index=True)
        self.table = table[["protocol", *self.tests.columns]]

    @property
    def tested(self) -> list[str]:
        """The variables that could be tested: not constant, and with four values or more."""
        return list(_testable(self.tests).variable)

    def layout(self) -> Layout:
        """The standard errors depend on n alone, so the note gives the largest."""
        notes = [
            "Kurtosis is the excess over the normal's.",
            "SPSS prints any K–S p above .200 as .200.",
        ]
        tested = _testable(self.tests)
        if not tested.empty:
            smallest = tested.loc[tested.n.idxmin()]
            notes.append(
                f"At n = {smallest.n:,}, skewness has an SE of {smallest.skewness_se:.2f} "
                f"and kurtosis one of {smallest.kurtosis_se:.2f}."
            )
        notes += [f"{remark}." for remark in tested.note.unique() if remark]
        return Layout("Tests of normality", " ".join(notes), hide=_COLUMNS_IN_NOTE)

    def cautions(self) -> list[str]:
        """Which variables could not be tested, and why."""
        untested = self.tests[self.tests.ks_d.isna()]
        return [
            f"{listing(map(self.mention, rows.variable))}: {why}."
            for why, rows in untested.groupby("note")
        ]

    def sentence(self) -> str:
        """Which variables both tests reject, and which is the least normal."""
        tested = _testable(self.tests)
        if tested.empty:
            return ""
        rejected = (tested.ks_p < ALPHA) & (tested.shapiro_p < ALPHA)
        least = tested.loc[tested.shapiro_w.idxmin()]
        names = some_of([self.mention(name) for name in tested.variable[rejected]])
        verdict = f"Both tests reject normality (p < .01) for {names}."
        if not rejected.any():
            verdict = "For no variable do both tests reject normality (p < .01)."
        elif rejected.all() and len(tested) > 2:
            verdict = f"Both tests reject normality (p < .01) for all {len(tested)} variables."
        return (
            f"{verdict} The lowest W is that of {self.mention(least.variable)}, "
            f"{least.shapiro_w:.3f}, with a skewness of {number(least.skewness, 2)}."
        )


@dataclass(repr=False)
class NormalityAfter(Result):
    """Whether normalizing changed a variable's shape.

    ``tests`` is a `normality_table` with a row for each method, and one, ``none``, for raw data.
    """

    tests: pd.DataFrame
    variable: str

    def __post_init__(self) -> None:
        by_method = self.tests.rename(columns={"variable": "method"})
        self.table = by_method[["method", "ks_d", "shapiro_w"]]

    def layout(self) -> Layout:
        """Five decimals, to show that equal statistics are not merely close."""
        return Layout(f"{self.variable}, normalized", formats={"ks_d": 5, "shapiro_w": 5})

    def sentence(self) -> str:
        """How many methods leave D and W as they were, and which do not."""
        statistics = self.table.set_index("method")
        normalized = statistics.drop("none")
        is_same = np.isclose(normalized, statistics.loc["none"]).all(axis=1)
        sentences = [
            f"{is_same.sum()} of the {len(normalized)} normalizations leave both statistics "
            "exactly as they were."
        ]
        for method in normalized.index[~is_same]:
            sentences.append(f"The {words.word(method)} does not, because it bends the scale.")
        sentences.append("Shifting and stretching cannot make a variable normal.")
        return " ".join(sentences)


@dataclass(repr=False)
class ResidualNormality(Result):
    """The `normality_table` of a regression's residuals, and what it means for the intervals."""

    tests: pd.DataFrame
    reason: str = (
        "There are no residuals to test. That takes predictors, an outcome that is a quantity, "
        "and ten more complete rows than predictors."
    )

    def __post_init__(self) -> None:
        self.table = _testable(self.tests)

    def layout(self) -> Layout:
        """The standard errors are in the sentence."""
        caption = "The residuals of linear regression on the complete rows"
        return Layout(caption, hide=_COLUMNS_IN_NOTE)

    def sentence(self) -> str:
        """Whether the tests reject normality, and if so, whether the departure does harm."""
        if not self:
            return ""
        row = self.table.iloc[0]
        residuals = (
            f"the residuals, whose skewness is {number(row['skewness'], 2)} "
            f"(SE {row['skewness_se']:.2f}) and excess kurtosis {number(row['kurtosis'], 2)} "
            f"(SE {row['kurtosis_se']:.2f})"
        )
        rejections = [row["ks_p"] < ALPHA, row["shapiro_p"] < ALPHA]
        if all(rejections):
            return f"Both tests reject normality of {residuals}. {_harm(row)}"
        if any(rejections):
            return f"One test rejects normality of {residuals}. {_harm(row)}"
        return f"Neither test rejects normality of {residuals}."


def _testable(tests: pd.DataFrame) -> pd.DataFrame:
    return tests.dropna(subset="ks_d")


def _harm(row: pd.Series) -> str:
    lowest, highest = HARMLESS_KURTOSIS
    if abs(row["skewness"]) < HARMLESS_SKEWNESS and lowest < row["kurtosis"] < highest:
        return "A departure of this size does little harm to a regression's intervals."
    return "That is far enough from normal to prefer intervals from resampling."
