"""A gradebook's row of maximum marks is no pupil."""

import pytest

from pisalab import InputError, load_sample

HEADER = "Student,ID,Section,Quiz 1 (101),Final Score"
PUPILS = [
    f'"Pupil, N{number}",{500 + number},A,{5 + number % 10},{40 + number}' for number in range(30)
]
POINTS_POSSIBLE = "    Points Possible,,,20.00,(read only)"


@pytest.mark.parametrize(
    "lines",
    [
        [POINTS_POSSIBLE, *PUPILS],
        [",,,Manual Posting,", POINTS_POSSIBLE, *PUPILS],
        ["Max. Punkte,,,20,100", *PUPILS],
        ["Out of,,,13,100", *PUPILS],  # some have extra credit
        [*PUPILS, "Maximum marks:,,,20,100"],
    ],
)
def test_the_maximum_marks_are_skipped(save, lines):
    path = save("\n".join([HEADER, *lines]))
    sample = load_sample(path, outcome="Quiz 1 (101)", predictors="Final Score")
    assert len(sample.frame) == 30
    assert sample.y().mean() == 9.5
    assert sample.frame["Final Score"].mean() == 54.5
    assert len(sample.reading["rows skipped"]) == len(lines) - 30


def test_a_label_that_the_numbers_contradict_stops_the_run(save):
    path = save("\n".join([HEADER, "Points Possible,,,2,10", *PUPILS]))
    with pytest.raises(InputError, match="Row 2 is labelled 'Points Possible'"):
        load_sample(path, outcome="Quiz 1 (101)")


def test_a_pupil_called_max_stays(save):
    path = save("\n".join([HEADER, "Max,499,A,14,69", *PUPILS]))
    assert len(load_sample(path, outcome="Quiz 1 (101)").frame) == 31
