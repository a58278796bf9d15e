"""One look for every figure, and one colour for each method, model and trainer."""

import io
import math
import textwrap
from collections.abc import Iterable
from itertools import product
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogFormatter, NullFormatter

from pisalab import words

WIDTH = 7.2  # inches: a journal's page
# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
PINK = "#CC79A7"
SKY = "#56B4E9"
BROWN = "#8C6D31"
INK = "#222222"
GREY = "#808080"
PALE = "#E8E8E8"
_ORDER = [BLUE, ORANGE, GREEN, RED, PINK, SKY, BROWN, INK]
# Two of Paul Tol's muted colours, for a contest with more models than the palette has colours.
INDIGO = "#332288"
OLIVE = "#999933"
_COLOURS = [*_ORDER, INDIGO, OLIVE]
_MARKERS = "os^DvPX*<>"
#: Names that are drawn together, each in the order of the colours above.
_FAMILIES = [
    "zscore minmax median adjusted_minmax decimal sigmoid qnet none",
    "network regression splines network_average bayesian forest boosting carry_forward",
    "network regression splines ridge lasso forest boosting svm knn tree",
    "lm scg rp gd gdm",
    "training validation test",
    "boys girls",
    "tansig logsig purelin",
]
_PLACES = {name: i for family in _FAMILIES for i, name in enumerate(family.split())}
_SEARCHED = ["winner_of_the_search", "one_layer_winner", "median_of_the_search"]
_PLACES |= dict.fromkeys(_SEARCHED, _PLACES["network"])
_PLACES |= {words.name(name): i for name, i in _PLACES.items()}

LOOK: Any = {
    "figure.figsize": (0.75 * WIDTH, 3.0),
    "figure.constrained_layout.use": True,
    "axes.prop_cycle": cycler(color=_ORDER),
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "figure.labelsize": 8.5,
    "grid.color": PALE,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "text.parse_math": False,  # a label such as $x_1$ is text
    "svg.fonttype": "none",
    "svg.hashsalt": "pisalab",
}


def use() -> None:
    """Give every later figure this look."""
    mpl.rcParams.update(LOOK)


def colour(name: Any) -> str:
    """The colour of a method, a model or a trainer, which is grey for any other name."""
    return _COLOURS[_PLACES[name]] if name in _PLACES else GREY


def look(name: Any) -> dict[str, Any]:
    """Colour, marker and label: the marker tells lines apart in grey print too."""
    return {
        "color": colour(name),
        "marker": _MARKERS[_PLACES.get(name, 0)],
        "label": words.name(name),
    }


def hue(names: Iterable[Any]) -> dict[str, Any]:
    """The ``hue`` of a seaborn plot, with each of the package's names in words and in its colour."""
    labels = pd.Series(names).map(words.name)
    palette: dict[str, str] = {}
    those_with_a_colour_first = sorted(labels.unique(), key=lambda label: label not in _PLACES)
    for label in those_with_a_colour_first:
        choices = [*_ORDER, GREY]
        if label in _PLACES:
            choices.insert(0, colour(label))
        unused = [shade for shade in choices if shade not in palette.values()]
        palette[label] = unused[0] if unused else "#BBB"
    return {"hue": labels, "palette": palette}


def panels(
    count: int, columns: int, height: float, wide: bool = False, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with this many panels, in rows of this height. A lone one may be ``wide``."""
    columns = max(1, min(columns, count))
    rows = max(1, math.ceil(count / columns))
    width = WIDTH if count > 1 or wide else 0.75 * WIDTH
    figure = Figure((width, rows * height + 0.4), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **shared).ravel().tolist()
    for i, spare in enumerate(axes[count:], count):
        spare.remove()
        if i >= columns:
            axes[i - columns].tick_params(labelbottom=True)
    return figure, axes[:count]


def legend(figure: Figure, columns: int = 4) -> None:
    """One legend above the panels, with each label once."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries.update(zip(labels, handles))
        seaborns_legend = ax.get_legend()
        if seaborns_legend:
            seaborns_legend.remove()
    figure.legend(list(entries.values()), list(entries), loc="outside upper center", ncols=columns)


def log_axis(ax: Axes, which: str) -> None:
    """Give the ``x`` or the ``y`` axis a log scale, with plain numbers as its labels."""
    ax.set(**{f"{which}scale": "log"})
    plain_ticks(getattr(ax, f"{which}axis"))


def plain_ticks(axis: Any) -> None:
    """Label a log axis with plain numbers."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axis.set_minor_formatter(NullFormatter())


def wrap(text: str, width: int = 32) -> str:
    """A label in up to three lines of this many characters. A long one gets a third more in each."""
    if len(textwrap.wrap(text, width)) > 3:
        width += width // 3
    return textwrap.fill(text, width, max_lines=3, placeholder="…")


def shortened(text: str, width: int = 48) -> str:
    """A label in one line of up to this many characters."""
    return text if len(text) <= width else f"{text[: width - 1].rstrip()}…"


def fix_layout(figure: Figure) -> None:
    """Lay the figure out for good. While it has a layout engine, every saving draws it twice."""
    for ax, which in product(figure.axes, "xy"):  # its own labels are formulas, and ours are text
        if isinstance(getattr(ax, f"{which}axis").get_major_formatter(), LogFormatter):
            plain_ticks(getattr(ax, f"{which}axis"))
    engine = figure.get_layout_engine()
    if engine:
        engine.execute(figure)


def rendered(figure: Figure, kind: str, dpi: int) -> bytes:
    """The file of a figure whose layout is fixed, without a date or a signature."""
    unsigned = {"Software": None} if kind == "png" else {"Date": None, "Creator": None}
    with mpl.rc_context({"figure.constrained_layout.use": False}):  # or saving restores the engine
        figure.set_layout_engine(None)
        file = io.BytesIO()
        figure.savefig(file, format=kind, dpi=dpi, metadata=unsigned)
    return file.getvalue()


def stamp(figure: Figure, text: str) -> None:
    """Write these words faintly across the figure."""
    figure.text(
        0.5, 0.5, text, size=34, color=RED, alpha=0.16, rotation=15, ha="center", va="center"
    )
