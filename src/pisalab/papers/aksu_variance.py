"""Why the networks of Aksu, Güzeller and Eser (2019) get several figures for variance explained."""

from dataclasses import dataclass, field

import pandas as pd

from pisalab.display import number
from pisalab.evaluate.runs import Runs
from pisalab.papers import aksu
from pisalab.papers.aksu_checks import PrintedR2
from pisalab.papers.claims import mean_of
from pisalab.presentation import Layout, Result

LARGEST = max(aksu.SIZES)
#: The table's rows, each of which differs from the one before it.
STEPS = [
    "The paper's runs, at all sample sizes",
    f"The paper's runs with {LARGEST:,} students",
    "Our replica, on all of those students",
    "Our replica, on its test students alone",
    "The sound protocol, on held-out schools",
]


@dataclass(repr=False)
class VarianceExplained(Result):
    """The ``r2`` of the paper's four normalizations at each of the `STEPS`."""

    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    reason: str = "The figures can be set side by side only on the paper's data and design."

    def layout(self) -> Layout:
        """The note says why the paper's figures have no interval."""
        return Layout(
            "One kind of network, scored in five ways",
            "Means over the paper's four normalizations. The paper's figures are the squares of "
            "its printed r on all rows, from single runs, and so have no interval.",
            headings={"scored": "What is scored", "r2": "Share of variance explained [95% CI]"},
        )

    def sentence(self) -> str:
        """What each figure measures, from the paper's to the sound protocol's."""
        if not self:
            return ""
        printed, printed_at_largest, all_rows, test_rows, held_out = self.table.r2
        return (
            f"The figures differ because they score different students. The {printed:.0%} is the "
            f"paper's average over its sample sizes; with {LARGEST:,} students its networks "
            f"explain {printed_at_largest:.0%}, and our replica {all_rows:.0%} (an R² of "
            f"{number(all_rows, 3)}). These count the students that a network was trained on. On "
            f"the replica's test students, who come from the same schools, R² is "
            f"{number(test_rows, 3)}. The sound protocol draws its students at random, weights "
            f"them and scores schools that the network never saw, and there R² is "
            f"{number(held_out, 3)}. That is what to expect in a new school from one such network. "
            "More students, or the mean of several networks, do better."
        )


def variance_explained(printed: PrintedR2, paper: Runs, sound: Runs) -> VarianceExplained:
    """The paper's own figure, and those by which claim A2 is judged under the two protocols."""
    if not printed.appears_to_be_r or LARGEST not in set(printed.table.n):
        return VarianceExplained()
    if not set(aksu.METHODS) <= set(paper.methods):
        return VarianceExplained()
    cells = printed.table[printed.table.subset == "overall"]
    squares = cells.printed**2
    estimates = [
        (squares.mean(), None, None),
        (squares[cells.n == LARGEST].mean(), None, None),
        mean_of(_r2_of_repeats(paper, "overall")),
        mean_of(_r2_of_repeats(paper, "test")),
        mean_of(_r2_of_repeats(sound, "test")),
    ]
    table = pd.DataFrame(estimates, columns=["r2", "r2_low", "r2_high"])
    table.insert(0, "scored", STEPS)
    return VarianceExplained(table)


def _r2_of_repeats(runs: Runs, subset: str) -> pd.Series:
    """Each repeat's R² at the largest size, averaged over the paper's normalizations."""
    fits = runs.table[runs.table.method.isin(aksu.METHODS)]
    fits = fits[(fits.n == LARGEST) & (fits.subset == subset)]
    return fits.groupby("repeat").r2.mean()
