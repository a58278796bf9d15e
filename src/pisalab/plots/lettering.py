"""The last touches to a figure's text: its decimal mark, and fonts for any script."""

from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.category import StrCategoryFormatter
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, Formatter, LogFormatter

from pisalab.notation import Notation
from pisalab.plots import style

#: Fonts that claim every character, and draw a box for each.
PLACEHOLDER_FONTS = ("Last Resort", "LastResort", ".LastResort", "Adobe Blank")


class _Rewritten(Formatter):
    """Another formatter's tick labels in a notation. Ticks are written anew at every drawing."""

    def __init__(self, axis: Axis, formatter: Formatter, notation: Notation) -> None:
        self.formatter = formatter
        has_fixed_ticks = isinstance(axis.get_major_locator(), FixedLocator)
        may_be_names = has_fixed_ticks or isinstance(formatter, StrCategoryFormatter)
        self.rewrite = notation.text if may_be_names else notation.number

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.rewrite(str(self.formatter(x, pos)))

    def format_ticks(self, values: Any) -> list[str]:
        """The labels of all ticks, which share their number of decimals."""
        return [self.rewrite(str(label)) for label in self.formatter.format_ticks(values)]

    def get_offset(self) -> str:
        """The factor at the end of an axis, such as 1e6."""
        return self.rewrite(self.formatter.get_offset())


def use_notation(figure: Figure, notation: Notation) -> None:
    """Rewrite the numbers in the ticks, titles, legends and annotations, unless that is done."""
    axes = [axis for ax in figure.findobj(Axes) for axis in (ax.xaxis, ax.yaxis)]
    if not notation.is_comma or any(map(_is_rewritten, axes)):
        return
    for text in set(figure.findobj(Text)):
        text.set_text(notation.text(text.get_text()))
    for axis in axes:
        if isinstance(axis.get_major_formatter(), LogFormatter):
            style.plain_ticks(axis)
        if not _is_rewritten(axis):  # panels may share one formatter
            axis.set_major_formatter(_Rewritten(axis, axis.get_major_formatter(), notation))


def use_fonts(figure: Figure) -> str:
    """Add this computer's fonts for the characters that the usual one lacks. Returns those left."""
    texts = figure.findobj(Text)
    characters = set("".join(text.get_text() for text in texts))
    for ax in figure.findobj(Axes):
        for axis in (ax.xaxis, ax.yaxis):
            labels = axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
            characters.update(*map(str, labels))
    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    lacking = _lacking(usual, sorted(filter(str.isprintable, characters)))
    families = []
    for path, font in _installed_fonts():
        if not lacking:
            break
        still_lacking = _lacking(font, lacking)
        if still_lacking != lacking:
            font_manager.fontManager.addfont(path)  # it may be newer than Matplotlib's list
            families.append(font.family_name)
            lacking = still_lacking
    for text in texts if families else ():
        text.set_fontfamily([*text.get_fontfamily(), *families])
    return "".join(lacking)


def _is_rewritten(axis: Axis) -> bool:
    return isinstance(axis.get_major_formatter(), _Rewritten)


def _lacking(font: FT2Font, characters: Sequence[str]) -> list[str]:
    return [character for character in characters if not font.get_char_index(ord(character))]


def _installed_fonts() -> Iterator[tuple[str, FT2Font]]:
    """Each font that Matplotlib can draw with, and its file."""
    for path in sorted(font_manager.findSystemFonts()):
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):  # a damaged file, or a kind that FreeType does not read
            continue
        if font.scalable and not font.family_name.startswith(PLACEHOLDER_FONTS):
            yield path, font
