"""Each rule, on planted results that must decide it either way."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from pisalab import NetworkClassifier
from pisalab.papers import priyadarshini as paper

KEYS = ["protocol", "dataset", "trainer", "transfer", "repeat"]


def cells(trainers, transfers=("logsig",), protocols=("paper", "sound")):
    return pd.DataFrame(
        product(protocols, paper.DATASETS, trainers, transfers, range(20)), columns=KEYS
    )


def as_claimed():
    races = cells(["gd", "gdm", "rp", "scg", "lm"]).assign(converged=True)
    lm, wide = races.trainer == "lm", races.dataset == "breast_cancer"
    cost = np.where(lm, np.where(wide, 500, 5), 50) + races.repeat % 3 * lm
    strict = cells(["scg", "lm"], paper.TRANSFERS)
    passes = cells(["learngd", "learngdm"], protocols=["sound"])
    return {
        "races": races.assign(epochs_needed=cost, cost_needed=cost),
        "strict": strict.assign(converged=strict.transfer == "logsig"),
        "passes": passes.assign(mse=np.where(passes.trainer == "learngd", 0.1, 0.05)),
    }


def verdicts(tables):
    return {c.id: [v.verdict for v in c.verdicts] for c in paper.verdicts(**tables)}


def test_results_as_claimed_bear_out_every_claim():
    expected = {claim: ["yes", "yes"] for claim in ("P1", "P2", "P3")}
    assert verdicts(as_claimed()) == expected | {"P4": ["not tested", "yes"]}


@pytest.mark.parametrize(
    ("table", "rows", "column", "value", "claim", "expected"),
    [
        ("races", "trainer == 'rp'", "cost_needed", 1, "P1", ["yes", "no"]),
        ("races", "trainer == 'gd'", "epochs_needed", 1, "P1", ["no", "yes"]),
        ("races", "trainer == 'rp'", "epochs_needed", 6, "P1", ["undecided", "yes"]),
        ("races", "trainer == 'rp' and dataset == 'wine'", "cost_needed", 1, "P1", ["yes"] * 2),
        ("races", "trainer == 'lm'", "epochs_needed", 5, "P2", ["partly", "yes"]),
        (
            "races",
            "trainer == 'scg' and dataset == 'wine'",
            "converged",
            False,
            "P2",
            ["partly"] * 2,
        ),
        ("strict", "trainer == 'lm'", "converged", True, "P3", ["partly"] * 2),
        ("strict", "transfer == 'tansig'", "converged", True, "P3", ["no"] * 2),
        ("strict", "transfer == 'logsig'", "converged", False, "P3", ["no"] * 2),
        ("strict", "repeat < 10", "converged", False, "P3", ["undecided"] * 2),
        ("passes", "trainer == 'learngdm'", "mse", 0.0995, "P4", ["not tested", "no"]),
    ],
)
def test_a_planted_result_changes_the_verdict(table, rows, column, value, claim, expected):
    tables = as_claimed()
    tables[table].loc[tables[table].eval(rows), column] = value
    assert verdicts(tables)[claim] == expected


@pytest.mark.parametrize(
    ("table", "rows", "column", "value", "claim", "words"),
    [
        ("races", "repeat < 0", "cost_needed", 1, "P1", "less arithmetic than any other trainer"),
        ("races", "trainer == 'rp'", "cost_needed", 1, "P1", "resilient backpropagation trains"),
        ("races", "repeat < 0", "cost_needed", 1, "P2", "Marquardt needs more arithmetic"),
        ("races", "trainer == 'lm'", "cost_needed", 5, "P2", "its goal, and with less arithmetic"),
        ("races", "trainer == 'lm'", "converged", False, "P2", "Marquardt usually misses its goal"),
        ("races", "dataset == 'wine'", "converged", False, "P2", "but not on the wine data"),
        ("strict", "repeat < 0", "converged", True, "P3", "only LOGSIG neurons"),
        ("strict", "transfer == 'tansig'", "converged", True, "P3", "TANSIG neurons usually reach"),
        (
            "strict",
            "transfer == 'logsig'",
            "converged",
            False,
            "P3",
            "LOGSIG neurons usually miss",
        ),
        ("passes", "trainer == 'learngdm'", "mse", 0.0995, "P4", "has no real lead"),
    ],
)
def test_a_planted_result_is_put_into_words(table, rows, column, value, claim, words):
    tables = as_claimed()
    tables[table].loc[tables[table].eval(rows), column] = value
    [judged] = [judged for judged in paper.verdicts(**tables) if judged.id == claim]
    assert words in judged.verdicts[1].evidence


def test_on_the_widest_set_failing_counts_as_much_as_costing_more():
    tables = as_claimed()
    races = tables["races"]
    races.loc[races.trainer == "lm", ["converged", "epochs_needed"]] = False, 5
    assert verdicts(tables)["P2"] == ["yes", "yes"]
    races["converged"] = races.trainer == "lm"
    assert verdicts(tables)["P2"][0] == "no"


@pytest.mark.parametrize(
    ("changes", "repeats", "quick", "expected"),
    [
        ({}, 5, False, ""),
        ({}, 5, True, "The run was quick."),
        ({}, 4, False, "There are fewer than 5 repeats."),
        ({"goal": 0.1}, 5, False, "The goal or the epoch limit was changed."),
        ({"max_epochs": 50}, 5, False, "The goal or the epoch limit was changed."),
        ({"hidden_layer_sizes": (20,)}, 5, False, "The network was changed."),
    ],
)
def test_only_the_papers_design_can_test_its_claims(changes, repeats, quick, expected):
    network = NetworkClassifier(goal=paper.GOAL, **paper.NETWORK).set_params(**changes)
    assert paper.obstacle(network, repeats, quick) == expected
