"""`Result`, the base of every object that answers one question and knows how to show itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from pisalab import markup
from pisalab.display import Presented, present


@dataclass(frozen=True)
class Layout:
    """How a table is printed. None of it changes what is saved."""

    caption: str = ""
    note: str = ""
    hide: Sequence[str] = ()  # columns, which take their ``_low`` and ``_high`` with them
    headings: Mapping[str, str] = field(default_factory=dict)
    formats: Mapping[str, Any] = field(default_factory=dict)  # see `pisalab.display.number`

    def apply(self, frame: pd.DataFrame) -> Presented:
        """The visible columns as text."""
        hidden = [name + end for name in self.hide for end in ("", "_low", "_high")]
        visible = frame.drop(columns=hidden, errors="ignore")
        return present(visible, self.headings, self.formats)


class Result:
    """The answer to one question: a plain ``table``, with its caption, sentences and cautions.

    A result is made from finished numbers. It fits nothing, and knows nothing of a notebook's
    parameters. One whose table is empty is false, and its ``reason`` says why there is nothing.
    """

    table: pd.DataFrame
    reason: str = ""

    def layout(self) -> Layout:
        """The table's caption, note, headings and formats."""
        return Layout()

    def printed(self) -> pd.DataFrame:
        """The rows and columns to print, where those differ from the ``table`` that is saved."""
        return self.table

    def cautions(self) -> list[str]:
        """The reasons to distrust this result. They are shown wherever its table is."""
        return []

    def __bool__(self) -> bool:
        return not self.table.empty

    def __repr__(self) -> str:
        if not self:
            return self.reason
        layout = self.layout()
        text = layout.apply(self.printed())
        rows = pd.DataFrame(text["rows"], columns=text["header"]).to_string(index=False)
        return "\n".join(filter(None, [layout.caption, rows, layout.note, *self.cautions()]))

    def _repr_html_(self) -> str:
        if not self:
            return markup.box(self.reason, "note")
        layout = self.layout()
        item = {"caption": layout.caption, "note": layout.note, **layout.apply(self.printed())}
        warnings = [markup.box(caution, "caution") for caution in self.cautions()]
        return "\n".join([markup.table(item), *warnings])


@dataclass(repr=False)
class Table(Result):
    """A result that is a table and its layout, with nothing to say in sentences."""

    table: pd.DataFrame
    look: Layout = field(default_factory=Layout)
    reason: str = ""

    def layout(self) -> Layout:
        return self.look
