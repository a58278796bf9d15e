"""What there is to choose from: the files near the study, and what a data file's header lists.

A list of choices maps the value that goes into the parameter file to the words that are shown.
"""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from pisalab.datasets.conventions import DOMAINS
from pisalab.datasets.reader import Reader
from pisalab.files.cells import as_text
from pisalab.files.formats import DATA_SUFFIXES
from pisalab.files.formats.source import Variable
from pisalab.files.registry import REGISTRY, STAND_IN

DATA_SETS = {
    "pisa2015-tur": "PISA 2015, Turkey (pisa2015-tur)",
    "pisa2018-tur": "PISA 2018, Turkey (pisa2018-tur)",
    STAND_IN: "Synthetic students, to try things out (stand-in)",
}
PARAMETER_SUFFIXES = (".yaml", ".yml")
#: Files that have the ending of a table or of a parameter file, and come with the source code.
PROJECT_FILES = ("requirements.txt", "environment.yml")
#: What Office and the system put before the names of their temporary and hidden files.
HIDDEN_PREFIXES = ("~$", ".")


def data_choices(folder: Path) -> dict[str, str]:
    """The data files near the study's folder, and then the data sets that have a name."""
    files = _nearby_files(folder, (*DATA_SUFFIXES, ".zip"))
    return {file: file for file in files} | DATA_SETS


def parameter_files(folder: Path) -> list[str]:
    """The parameter files near the study's folder."""
    return _nearby_files(folder, PARAMETER_SUFFIXES)


def typed_paths(text: str) -> list[str]:
    """A typed path, or the paths between the quotes that Windows' "Copy as path" writes.

    >>> typed_paths('"My data/a.sav" "b.sav"'), typed_paths(" My data/a.sav")
    (['My data/a.sav', 'b.sav'], ['My data/a.sav'])
    """
    text = text.strip()
    if not text:
        return []
    if text.startswith("'") and text.endswith("'"):
        return [text[1:-1]]
    return re.findall(r'"([^"]+)"', text) or [text.strip('"')]


def open_header(data: str, folder: Path, encoding: str = "", sheet: str = "") -> Reader:
    """The reader of a name, or of a path as ``pisalab run`` would take it in the study's folder."""
    if data in (*REGISTRY, STAND_IN, "auto"):
        return Reader(data)
    return Reader(folder / Path(data).expanduser(), encoding, sheet)


def country_choices(reader: Reader) -> dict[str, str]:
    """The countries that the header has labels for. Without labels, that one column is read."""
    if not reader.country:
        return {}
    labels = reader.variables[reader.country].codes
    if not labels:
        column = reader.rows([reader.country], None)[reader.country]
        codes = sorted(map(as_text, column.dropna().unique()))
        return {code: code for code in codes}
    choices = {}
    for code, label in sorted(labels.items(), key=lambda item: item[1]):
        choices[as_text(code)] = f"{label} ({as_text(code)})"
    return choices


def outcome_choices(reader: Reader) -> dict[str, str]:
    """The domains that have plausible values in the file, and then every variable."""
    choices = {}
    for domain, subject in DOMAINS.items():
        if any(cycle.draws(reader.names, domain) for cycle in reader.cycles):
            choices[domain] = f"{subject.capitalize()} ({domain})"
    return choices | variable_choices(reader)


def variable_choices(reader: Reader) -> dict[str, str]:
    """Every variable, in file order."""
    return {name: name_and_label(variable) for name, variable in reader.variables.items()}


def name_and_label(variable: Variable) -> str:
    """A variable as the form shows it."""
    if variable.label:
        return f"{variable.name}: {variable.label}"
    return variable.name


def _nearby_files(folder: Path, suffixes: Collection[str]) -> list[str]:
    """The files in the folder, with its notebooks, and one folder up, as paths from the folder."""
    files = []
    for place in dict.fromkeys([folder, folder / "notebooks", folder.parent]):
        with suppress(OSError):  # it may not exist, or be somebody else's
            files += [path for path in sorted(place.iterdir()) if _is_offered(path, suffixes)]
    return [Path(os.path.relpath(path, folder)).as_posix() for path in files]


def _is_offered(path: Path, suffixes: Collection[str]) -> bool:
    if path.name in PROJECT_FILES or path.name.startswith(HIDDEN_PREFIXES):
        return False
    return path.suffix.lower() in suffixes and path.is_file()
