"""A pandas DataFrame, offered like a file."""

import pandas as pd

from pisalab.files.formats.source import Filter, Variable, select


class InMemory:
    """Labels come from ``attrs``, as `read_table` leaves them. Named index levels are columns."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.notes, frame = frame.attrs, frame.copy(deep=False)
        frame.attrs = {}  # pandas would copy them at every operation
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        self.frame = (frame.reset_index(levels) if levels else frame).rename(columns=str)

    def variables(self) -> list[Variable]:
        labels, codes = self.notes.get("labels", {}), self.notes.get("value_labels", {})
        return [Variable(name, labels.get(name, ""), codes.get(name, {})) for name in self.frame]

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        return select(self.frame, columns, only)
