"""Joining a school file to its students, on the cycle, the country and the school."""

import pandas as pd

from pisalab.datasets.conventions import first
from pisalab.datasets.reader import Reader
from pisalab.datasets.table import Table, clean
from pisalab.errors import InputError
from pisalab.files.cells import spelling

MATCHED = "In the school file"  # a column of the frame, until the unmatched rows are left out


def join(students: Table, keys: list, reader: Reader, kinds: dict, said: dict) -> Table:
    """The students with their schools' columns. ``keys`` are their country and school columns."""
    country, school = keys
    if not (school and (theirs := first(reader.names, school))):
        raise InputError(
            f"schools: both files need the same column of school ids, and {reader.name} has no "
            f"{school or 'such column'}. In a table of your own, set group to that column."
        )
    pairs = {school: theirs} | ({country: reader.country} if country and reader.country else {})
    # A school file that does not tell its cycle is taken to be from the students'.
    own = dict.fromkeys(pairs.values(), "text") | kinds
    schools = clean(reader, own, None, said, None, int(students.years.max()))
    if students.years.nunique() > 1 and schools.years.nunique() == 1 and not reader.dating:
        raise InputError(f"schools: the students are of several cycles. Add YEAR to {reader.name}.")
    is_dated = students.years.any()
    left, right = _index(students, [*pairs], is_dated), _index(schools, [*pairs.values()], is_dated)
    frame = schools.frame.set_axis(right)[schools.frame[theirs].notna().to_numpy()]
    for key in frame.index[frame.index.duplicated()]:
        raise InputError(
            f"schools: {reader.name} has school {key[0]} twice. Keep one row for each."
        )
    if not (matched := left.isin(frame.index)).any():
        raise InputError(
            f"schools: {reader.name} has none of these students' schools. "
            "It must be from the same cycle and country, and have the same ids."
        )
    added = frame[[name for name in kinds if name in frame]].reindex(left).reset_index(drop=True)
    reading = {f"school file's {key}": value for key, value in schools.notes["reading"].items()}
    notes = schools.notes | {"reading": reading}
    return Table(
        students.frame.join(added).assign(**{MATCHED: matched}),
        students.years,
        {key: notes[key] | students.notes[key] for key in notes},
        students.unreadable | schools.unreadable,
    )


def _index(table: Table, columns: list[str], is_dated: bool) -> pd.MultiIndex:
    """Keys in which ``00012`` is 12, since one file may hold as text what the other has as numbers."""
    keys = [table.frame[name] for name in columns]
    texts = [key.map({v: spelling(v).lstrip("0") or "0" for v in key.unique()}) for key in keys]
    return pd.MultiIndex.from_arrays([*texts, table.years * is_dated])
