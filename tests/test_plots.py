import matplotlib as mpl

from pisalab import plots


def test_a_log_axis_is_labelled_with_numbers_and_not_with_formulas():
    with mpl.rc_context(plots.style.LOOK):
        figure, [ax] = plots.panels(1, 1, 2)
        ax.semilogy([0.1, 10])
        plots.style.fix_layout(figure)
    assert {"0.1", "1", "10"} <= {label.get_text() for label in ax.get_yticklabels()}
