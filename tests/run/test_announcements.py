"""What a run says of its progress."""

import pytest

from pisalab import progress
from pisalab.run.plan import choose_notebooks, make_plan


@pytest.fixture(autouse=True)
def without_delay(monkeypatch):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)


def test_output_to_a_file_gets_no_bar(capsys):
    assert list(progress.progress(range(3), "models")) == [0, 1, 2]
    assert capsys.readouterr().err == ""


def test_a_bar_names_the_notebook_and_the_step(capsys, monkeypatch):
    monkeypatch.setenv(progress.BARS, "09_model_comparison, ")
    assert list(progress.progress(range(3), "models")) == [0, 1, 2]
    assert "09_model_comparison, models" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("number", "more", "is_long"),
    [
        ("04", {}, True),
        ("04", {"quick": True}, False),
        ("09", {}, False),
        ("09", {"assignments": 50}, True),
        ("02", {}, False),
    ],
)
def test_a_long_run_is_known_at_the_start(number, more, is_long):
    values = {"data": "stand-in", **more}
    assert make_plan(choose_notebooks([number], values), values, True).is_long == is_long
