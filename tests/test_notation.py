"""Decimal commas in sentences, tables and figures."""

import matplotlib as mpl
import pandas as pd
import pytest
from matplotlib.text import Text

from pisalab import plots
from pisalab.display import present
from pisalab.errors import InputError
from pisalab.notation import Notation
from pisalab.plots import lettering

COMMA = Notation(",", ["7.10", "Form 2.5"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is 1,234.5.", "It is 1\xa0234,5."),
        ("1,234,567 rows and 1.234", "1\xa0234\xa0567 rows and 1,234"),
        ("0.25 [0.20, 0.30], so", "0,25 [0,20; 0,30], so"),
        ("−47 [−59, −36]", "−47 [−59; −36]"),
        ("63.8% [61.6%, 66.0%]", "63,8% [61,6%; 66,0%]"),
        ("(p < .001), ±0.01 and 1.2e−07", "(p < 0,001), ±0,01 and 1,2e−07"),
        ("0.1, 0.2 and 0.3", "0,1; 0,2 and 0,3"),
        ("250, 500 and 1,000", "250, 500 and 1\xa0000"),
        ("0.5–0.7 (SE 0.03)", "0,5–0,7 (SE 0,03)"),
        ("7.10 has 7.10 [7.00, 7.20] and 17.10", "7.10 has 7,10 [7,00; 7,20] and 17,10"),
    ],
)
def test_numbers_get_commas(text, expected):
    assert COMMA.text(text) == expected
    assert Notation(".").text(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "See Table 9.1, Figures 2.1 and 2.2.",
        "Python 3.12, numpy 2.1.3 and item Q1.2",
        "The file marks-2.5.csv, at https://example.org/v/1.5 or 10.21449/ijate.479404",
        "Ridge(alpha=0.5) and `margin = 0.01`",
        "The class “7.10” of Form\n2.5",
    ],
)
def test_what_is_no_quantity_stays(text):
    assert COMMA.text(text) == text


def test_a_numeric_column_is_rewritten_even_where_it_reads_like_a_name():
    table = pd.DataFrame({"class": ["7.10", "8.20"], "mean": [7.1, 1234.5]})
    rows = COMMA.table(present(table, {}, {"mean": 2}))["rows"]
    assert rows == [["7.10", "7,10"], ["8.20", "1\xa0234,50"]]


def test_numbers_that_a_result_holds_as_text_are_rewritten():
    cells = present(pd.DataFrame({"gap": ["7.5", "8.1*", "7.10"]}), {}, {})
    assert COMMA.table(cells, is_plain=False)["rows"] == [["7,5"], ["8,1*"], ["7.10"]]


def test_another_mark_is_refused():
    with pytest.raises(InputError, match="decimal must be"):
        Notation(";")


def test_a_figure_is_rewritten_once_and_leaves_no_setting_behind():
    before = dict(mpl.rcParams)
    figure, axes = plots.panels(2, columns=2, height=2, sharex=True)
    axes[0].plot([0.125, 0.25], ["7.10", "Above 1.125"], label="r = 0.125")
    axes[0].set_xticks([0.125, 0.25])
    axes[0].set_title("Mean 1.234")
    plots.legend(figure)
    for _ in range(2):
        lettering.use_notation(figure, COMMA)
        figure.draw_without_rendering()
    texts = {text.get_text() for text in figure.findobj(Text)}
    assert {"0,125", "0,250", "7.10", "Above 1,125", "r = 0,125", "Mean 1,234"} <= texts
    assert dict(mpl.rcParams) == before


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("label", ["Başarı ığ", "Ανάγνωση", "Чтение", "القراءة", "阅读", "ℋ𝒜"])
def test_no_box_is_drawn_if_the_computer_has_a_font(label):
    figure, [ax] = plots.panels(1, columns=1, height=2)
    ax.plot([1], [label])
    if lettering.use_fonts(figure):
        pytest.skip("This computer has no font for it.")
    figure.draw_without_rendering()  # Matplotlib warns of each missing glyph
    assert ax.get_yticklabels()[0].get_text() == label
