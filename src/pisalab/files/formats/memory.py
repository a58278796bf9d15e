"""A pandas DataFrame, offered like a file."""

import pandas as pd

from pisalab.files.formats.source import Filter, Variable, factor_levels, select


class InMemory:
    """A DataFrame as a `Source`, in which the named levels of its index count as columns.

    The labels come from its ``attrs``, as `read_table` leaves them.
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        self.labels = frame.attrs.get("labels", {})
        self.value_labels = frame.attrs.get("value_labels", {})
        self.orders = frame.attrs.get("orders", {})
        frame = frame.copy(deep=False)
        frame.attrs = {}  # pandas would copy them at every operation
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        if levels:
            frame = frame.reset_index(levels)
        self.frame = frame.rename(columns=str)

    def variables(self) -> list[Variable]:
        """The columns in their order, with their labels."""
        variables = []
        for name, dtype in self.frame.dtypes.items():
            label = self.labels.get(name, "")
            codes = self.value_labels.get(name, {})
            order = self.orders.get(name, ())
            if isinstance(dtype, pd.CategoricalDtype):
                order = factor_levels(dtype.categories)
            variables.append(Variable(name, label, codes, order=order))
        return variables

    def read(self, columns: list[str], only: Filter) -> pd.DataFrame:
        """These columns, for the rows that pass the filter."""
        return select(self.frame, columns, only)
