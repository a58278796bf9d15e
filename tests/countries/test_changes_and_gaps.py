import numpy as np
import pandas as pd
import pytest

from pisalab import NotApplicable, Trends
from pisalab.countries.changes import CountryChanges, LatestChanges
from pisalab.countries.gaps import GapCounts, Gaps
from pisalab.datasets.means import Means
from pisalab.stats.intervals import with_interval


@pytest.fixture
def changes():
    rows = {
        "country": ["A", "B", "C", "D"],
        "name": ["Aland", "Bland", "Cland", "Dland"],
        "from_year": 2018,
        "to_year": 2022,
        "estimate": [20, 5, 1, -30],
        "se": [2, np.nan, 2, 2],
        "sampling_caution": [False, False, False, True],
    }
    return with_interval(pd.DataFrame(rows), "change")


def test_the_latest_changes_in_words(changes):
    latest = LatestChanges(changes, "reading")
    assert latest.sentence() == (
        "From 2018 to 2022, the median change in reading over 4 systems was 3.0 points. Of the 3 "
        "with a known standard error, the mean clearly rose in 1 (Aland) and clearly fell in 1 "
        "(Dland), each by its own 95% interval."
    )
    assert latest.sentence("A").endswith("by 20.0 [16.1, 23.9] points from 2018 to 2022.")
    assert latest.sentence("D").endswith("The OECD advises caution about its sample.")
    assert "* The OECD" in latest.caption()


def test_few_systems_have_less_to_say(changes):
    assert "clearly" not in LatestChanges(changes[:2], "reading").sentence()
    alone = LatestChanges(changes[1:2], "reading")
    assert alone.sentence("B") == "Bland changed by 5.0 points from 2018 to 2022."
    assert alone.caption() == "The change in reading from 2018 to 2022"
    assert LatestChanges(changes[:0], "reading").sentence("B").startswith("No system has reading")


@pytest.mark.parametrize(
    ("row", "ending"),
    [
        (0, "by 20.0 [16.1, 23.9] points, a clear rise."),
        (1, "by 5.0 points, which cannot be tested."),
        (2, "which chance can explain."),
        (3, "a clear fall. The OECD advises caution about its sample."),
    ],
)
def test_one_systems_change_in_words(changes, row, ending):
    assert CountryChanges(changes.loc[[row]], "Aland", "reading").sentence().endswith(ending)


def test_the_longest_span_that_can_be_tested_is_reported(changes):
    spans = changes.assign(from_year=[2009, 2000, 2018, 2015])
    assert CountryChanges(spans, "Aland", "reading").sentence().startswith("From 2009 to 2022")


def test_averaged_genders_are_a_caution(changes):
    assert CountryChanges(changes, "Aland", "reading").cautions() == []
    assert "are averaged" in CountryChanges(changes, "Aland", "reading", True).cautions()[0]


def test_one_gender_alone_is_refused():
    row = {
        "country": ["A"],
        "year": 2018,
        "subject": "reading",
        "gender": "boys",
        "mean": 1,
        "se": 1,
    }
    with pytest.raises(NotApplicable, match="both boys and girls"):
        Trends(Means(pd.DataFrame(row), {"A": "Aland"}, {}, False))


def test_a_systems_latest_gap():
    rows = {"country": "A", "name": "Aland", "subject": "reading", "year": [2018, 2022]}
    gaps = Gaps(with_interval(pd.DataFrame(rows).assign(estimate=[5, -20], se=2), "gap"))
    assert gaps.sentence("A", "reading").endswith("was −20.0 [−23.9, −16.1] points in 2022.")
    assert gaps.sentence("A", "science") == gaps.sentence("B", "reading") == ""


def test_gaps_are_counted_in_the_last_cycle_that_tested_most_systems():
    rows = {"subject": "reading", "year": [2018, 2022, 2025], "systems": 80, "tested": [70, 78, 3]}
    table = pd.DataFrame(rows).assign(boys_ahead=0, girls_ahead=[70, 76, 3])
    gaps = {"name": ["Aland", "Bland", "Cland", "Dland"], "year": [2022, 2022, 2022, 2018]}
    gaps = pd.DataFrame(gaps).assign(subject="reading", estimate=[-9, -30, 1, 20], se=2)
    gaps = with_interval(gaps, "gap")
    assert GapCounts(table, gaps).sentence() == (
        "Of 78 systems in reading in 2022, boys were clearly ahead in none and girls in 2 (Bland "
        "and Aland)."
    )
    assert GapCounts(table[2:], gaps).sentence() == ""
