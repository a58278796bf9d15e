"""A verdict's sentence follows its tests."""

import pandas as pd
import pytest

from pisalab.evaluate.runs import Runs
from pisalab.papers import aksu, claims
from pisalab.papers.aksu_checks import PrintedR2
from pisalab.papers.aksu_variance import variance_explained
from pisalab.papers.wording import clause_by_place


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ("yes yes yes", "it helps on abc"),
        ("no no no", "it hurts on abc"),
        ("undecided undecided undecided", "we cannot tell whether it helps on abc"),
        ("no yes no", "it helps on b, but not on ac"),
        ("undecided no no", "it hurts on bc; on a we cannot tell"),
        ("no undecided yes", "it helps on c, but not on a; on b we cannot tell"),
    ],
)
def test_each_place_stands_with_its_verdict(verdicts, expected):
    tests = [claims.Test(at, "", 0, 0, 0, verdict) for at, verdict in zip("abc", verdicts.split())]
    clause = clause_by_place(tests, "it helps", "it hurts", lambda places: "on " + "".join(places))
    assert clause == expected


def test_a_clear_difference_that_may_be_small_is_not_called_unknown():
    tests = [
        claims.inside("a", "", (0.0, -0.005, 0.005)),
        claims.inside("b", "", (-0.01, -0.015, -0.005)),
        claims.inside("c", "", (0.0, -0.02, 0.02)),
    ]
    clause = clause_by_place(
        tests, "they tie", "", lambda places: f"on {places[0]}", slight="one wins"
    )
    assert clause == (
        "they tie on a; on b one wins, but perhaps by too little to matter; on c we cannot tell"
    )


def test_every_rule_reads_as_a_condition():
    assert claims.claims().rule.str.startswith("The claim holds if ").all()


def test_a_remark_follows_the_rule_once():
    judged = claims.judge("A1", lambda _: claims.Ruling([], "Untested.", "Mind this."))
    assert judged.rule.endswith("for all six variables. Mind this.")


def planted_runs(**r2_by_subset):
    """Runs whose R² is as given for the paper's methods at 2,000 students, and else far off."""
    levels = [aksu.WITH_RAW, [250, 2000], range(3), r2_by_subset]
    names = ["method", "n", "repeat", "subset"]
    fits = pd.MultiIndex.from_product(levels, names=names).to_frame(index=False)
    counts = (fits.n == 2000) & (fits.method != "none")
    return Runs(fits.assign(r2=fits.subset.map(r2_by_subset).where(counts, -9)))


def test_each_share_of_variance_comes_from_its_own_rows():
    cells = {"n": [250, 2000, 2000], "subset": ["overall", "overall", "test"]}
    printed = PrintedR2(pd.DataFrame(cells).assign(printed=[0.3, 0.5, 0.9], covered=True))
    paper = planted_runs(overall=0.3, test=0.2)
    explained = variance_explained(printed, paper, planted_runs(training=0.6, test=0.1))
    assert explained.table.r2.tolist() == pytest.approx([0.17, 0.25, 0.3, 0.2, 0.1])
    for words in ["The 17% is", "explain 25%", "replica 30%", "schools, R² is 0.200", "is 0.100"]:
        assert words in explained.sentence()
    assert variance_explained(PrintedR2(), paper, paper).sentence() == ""
