"""Joining a school file to its students, on the cycle, the country and the school."""

from typing import Any

import pandas as pd

from pisalab.datasets.cleaning import NAMES, Table, Words, read_clean
from pisalab.datasets.missing_codes import DeclaredMissing
from pisalab.datasets.names import first_present
from pisalab.datasets.reader import Reader
from pisalab.errors import InputError
from pisalab.files.cells import spelling

#: A column of the frame, until the students whose school is not in that file are left out.
MATCHED = "In the school file"


def join_schools(
    students: Table,
    country: str | None,
    school: str | None,
    reader: Reader,
    kinds: dict[str, str],
    declared_missing: DeclaredMissing,
    words: Words | None = None,
) -> Table:
    """The students, with the columns that ``kinds`` names from the school file of ``reader``.

    ``country`` and ``school`` are the students' columns to join on. No student is left out here.
    """
    student_keys, school_keys = _key_columns(country, school, reader)
    schools = _read_schools(reader, school_keys, kinds, declared_missing, students.years, words)

    match_years = bool(students.years.any())
    school_of_student = _key_index(students, student_keys, match_years)
    school_index = _key_index(schools, school_keys, match_years)
    has_id = schools.frame[school_keys[0]].notna().to_numpy()
    school_rows = schools.frame.set_axis(school_index)[has_id]
    _refuse_repeated_schools(school_rows.index, reader.name)

    is_matched = school_of_student.isin(school_rows.index)
    if not is_matched.any():
        raise InputError(
            f"schools: {reader.name} has none of these students' schools. "
            "It must be from the same cycle and country, and have the same ids."
        )
    readable = [name for name in kinds if name in school_rows]
    added = school_rows[readable].reindex(school_of_student).reset_index(drop=True)
    frame = students.frame.join(added)
    frame[MATCHED] = is_matched
    notes = _merged_notes(students.notes, schools.notes)
    unreadable = students.unreadable | schools.unreadable
    return students._replace(frame=frame, notes=notes, unreadable=unreadable)


def _key_columns(
    country: str | None, school: str | None, reader: Reader
) -> tuple[list[str], list[str]]:
    """The columns to join on, in the students' file and in the schools'. The school's id is first."""
    school_id = first_present(reader.names, school) if school else None
    if not school or not school_id:
        lacking = school or "such column"
        raise InputError(
            f"schools: both files need the same column of school ids, and {reader.name} has no "
            f"{lacking}. In a table of your own, set group to that column."
        )
    if country and reader.country:
        return [school, country], [school_id, reader.country]
    return [school], [school_id]


def _read_schools(
    reader: Reader,
    keys: list[str],
    kinds: dict[str, str],
    declared_missing: DeclaredMissing,
    student_years: pd.Series,
    words: Words | None,
) -> Table:
    """The school file. If it does not show its cycle, it is taken to be from the students'."""
    kinds = dict.fromkeys(keys, NAMES) | kinds
    last_year = int(student_years.max())
    schools = read_clean(reader, kinds, declared_missing, fallback_year=last_year, words=words)
    if student_years.nunique() > 1 and schools.years.nunique() == 1 and not reader.cycle_columns:
        raise InputError(f"schools: the students are of several cycles. Add YEAR to {reader.name}.")
    return schools


def _key_index(table: Table, columns: list[str], match_years: bool) -> pd.MultiIndex:
    """For each row, the key to join on: its values in these columns, and its year."""
    keys = []
    for name in columns:
        column = table.frame[name]
        keys.append(column.map({value: _comparable_id(value) for value in column.unique()}))
    years = table.years if match_years else pd.Series(0, table.years.index)
    return pd.MultiIndex.from_arrays([*keys, years])


def _comparable_id(value: Any) -> str:
    """``00012`` is 12, since one file may hold as text what the other has as numbers."""
    return spelling(value).replace(",", ".").lstrip("0") or "0"


def _refuse_repeated_schools(keys: pd.MultiIndex, file_name: str) -> None:
    repeated = keys[keys.duplicated()]
    if len(repeated) > 0:
        school = repeated[0][0]
        raise InputError(f"schools: {file_name} has school {school} twice. Keep one row for each.")


def _merged_notes(students: dict[str, Any], schools: dict[str, Any]) -> dict[str, Any]:
    """The notes on both files. Where both describe a column, the students' file wins."""
    reading = {f"school file's {topic}": value for topic, value in schools["reading"].items()}
    schools = schools | {"reading": reading}
    return {name: schools[name] | students[name] for name in schools}
