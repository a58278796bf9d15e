"""What the comparisons with the printed numbers say, with planted numbers."""

import pandas as pd
import pytest

from pisalab import NetworkRegressor, Runs, load_sample
from pisalab.papers import aksu, aksu_checks
from pisalab.papers.aksu_checks import Luck, PrintedAccuracy, PrintedNormality, PrintedR2, RunToRun


@pytest.mark.parametrize(("ours", "supports"), [(0.952, True), (0.96, False)])
def test_only_a_close_match_supports_our_reading_of_the_sample(ours, supports):
    row = {"ks_d": 0.1, "ks_d_printed": 0.1, "shapiro_w": ours, "shapiro_w_printed": 0.95}
    sentence = PrintedNormality(pd.DataFrame([row])).sentence()
    assert f"at most {ours - 0.95:.4f}" in sentence and ("supports" in sentence) == supports


@pytest.mark.parametrize(("covered_as_r2", "is_r"), [(1, True), (2, False)])
def test_the_column_is_r_only_if_over_twice_as_many_values_fit(covered_as_r2, is_r):
    table = pd.DataFrame({"subset": ["overall"] * 4, "printed": 0.5, "covered": True})
    printed = PrintedR2(table, covered_as_r2)
    assert printed.appears_to_be_r == is_r
    assert (
        "about 25% of the variance in science scores, and not 50%" in printed.sentence()
    ) == is_r
    assert printed.sentence().endswith(f"and {covered_as_r2} in that of our values of R².")


@pytest.mark.parametrize(("second", "advised"), [(0.41, True), (0.7, False)])
def test_repeating_is_advised_only_if_runs_differ_more_than_methods(second, advised):
    table = pd.DataFrame({"r": [0.4, second]}).eval("r_low = r - 0.1\nr_high = r + 0.1")
    assert bool(RunToRun(table, 2000).advice()) == advised


def test_luck_speaks_of_the_smallest_size():
    table = pd.DataFrame({"n": [250, 500], "r_low": [-0.1, 0], "r_high": 0.5, "share": [0.07, 0]})
    assert Luck(table).sentence() == (
        "At n = 250, 95% of our runs have a test r from −0.10 to 0.50, "
        "and in 7% it tops the training r."
    )


def test_printed_accuracies_are_counted_on_raw_data():
    table = pd.DataFrame({"method": ["none", "none", "zscore"], "covered": [True, False, True]})
    assert PrintedAccuracy(table).sentence().startswith("1 of the 2 printed accuracies")


def test_without_the_papers_study_each_check_is_empty_and_says_why():
    sample = load_sample("stand-in")
    network = NetworkRegressor(**aksu.NETWORK)
    some_runs = Runs(pd.DataFrame({"repeat": range(30)}))
    for runs, reason in [(Runs(), "was not run"), (some_runs, "real data")]:
        printed = aksu_checks.printed_r2(sample, network, runs)
        accuracy = aksu_checks.printed_accuracy(sample, network, runs)
        run_to_run = aksu_checks.run_to_run(sample, network, runs)
        for result in (printed, printed.coverage, accuracy, run_to_run):
            assert not result and reason in result.reason
        assert printed.sentence() == accuracy.sentence() == run_to_run.advice() == ""
    assert aksu_checks.luck(Runs()).sentence() == ""
    assert aksu_checks.printed_normality(sample, pd.DataFrame()).sentence() == ""
