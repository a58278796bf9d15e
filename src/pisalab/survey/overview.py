"""Many populations at a glance: a row for each, and which are too small to head a sentence."""

import pandas as pd

from pisalab.presentation import Layout, Table

#: A standard error above this many times the median one marks a population as too small.
WIDEST_SE = 2.5


def row_each(cells: pd.DataFrame, caption: str, note: str, form: int | None = None) -> Table:
    """A row for each ``country``, and a column of estimates with intervals for each ``meaning``."""
    cells = cells.drop_duplicates(["country", "meaning"])
    countries = pd.Series(cells.country.unique())
    columns = {"country": countries}
    headings = {}
    for place, (meaning, rows) in enumerate(cells.groupby("meaning", sort=False)):
        by_country = rows.set_index("country")
        headings[f"column{place}"] = str(meaning)
        for end in ("", "_low", "_high"):
            columns[f"column{place}{end}"] = countries.map(by_country[f"estimate{end}"])
    columns["n"] = countries.map(cells.groupby("country").n.max())
    if cells.estimate_low.count():
        note = f"{note} Brackets hold 95% intervals."
    layout = Layout(caption, note.strip(), headings=headings, formats=dict.fromkeys(headings, form))
    return Table(pd.DataFrame(columns), layout)


def is_imprecise(rows: pd.DataFrame) -> pd.Series:
    """Which estimates are far less certain than most, by their standard error or else by their n."""
    if rows.se.notna().all():
        return rows.se > WIDEST_SE * rows.se.median()
    n = rows.n.astype(float)
    return n < n.median() / WIDEST_SE**2
