"""What a notebook was run on and with, in a form that may be shared."""

import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pisalab.cache import Store
from pisalab.datasets.origin import survey_name
from pisalab.datasets.papers_data import is_papers_data
from pisalab.datasets.sample import Sample
from pisalab.display import listing
from pisalab.files.registry import checksum, locate
from pisalab.paths import fingerprint, shareable
from pisalab.run.parameters import Settings

LIBRARIES = [
    "pisalab",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "statsmodels",
    "seaborn",
    "matplotlib",
    "papermill",
]
FILE_PARAMETERS = ["data", "schools", "means", "target", "target_schools"]


def provenance(settings: Settings) -> dict[str, Any]:
    """A notebook's record: its parameters, its data with their checksums, and the software."""
    loaded = vars(settings)  # asking for the attributes would load data that it does not use
    sample = loaded.get("all_populations")
    source = sample or loaded.get("country_means")
    values = dict(settings.values)
    if sample:
        values["data"] = sample.source or settings.data
        is_users_data = not is_papers_data(sample)
        is_pisa = sample.assessment == "PISA"
        description = describe_population(sample, values.get("where", ""))
    else:
        is_users_data = bool(values.get("means"))
        is_pisa = True
        description = ""
    return {
        "parameters": shareable(values),
        "quick": settings.quick,
        "synthetic": bool(source and source.synthetic),
        "own_data": is_users_data,
        "pisa": is_pisa,
        "sample": description,
        "checksums": _checksums(values),
        "reading": source.reading if source else {},
        "versions": _versions(),
    }


def describe_population(sample: Sample, where: str) -> str:
    """Whom the results are about, as the first sentence of a methods section."""
    sentence = f"The data are {len(sample.frame):,} {sample.cases}"
    if sample.roles.group:
        cluster_count = sample.groups().max() + 1
        sentence += f" in {cluster_count:,} {sample.clusters}"
    if sample.assessment:
        sentence += f" from {survey_name(sample)}"
    if where:
        sentence += f", only those with {_condition(sample, where)}"
    return f"{sentence}."


def _condition(sample: Sample, where: str) -> str:
    """The condition with the value's label, as in "ST004D01T = 2 (Male)"."""
    name, _, value = (part.strip() for part in where.partition("="))
    columns = [column for column in sample.frame if column.casefold() == name.casefold()]
    if not columns:
        return f"{name} = {value}"
    column = columns[0]
    label = listing(sample.levels(column).values())
    if label.casefold() == value.casefold():
        return f"{column} = {value}"
    return f"{column} = {value} ({label})"


def _checksums(values: Mapping[str, Any]) -> dict[str, str]:
    checksums = {}
    for name in FILE_PARAMETERS:
        file = values.get(name)
        if isinstance(file, str) and file:
            checksums[Path(file).name] = _checksum(file)
    return checksums


def _checksum(data: str) -> str:
    """That of a user's file is cached, since the file may hold gigabytes."""
    if not Path(data).expanduser().is_file():
        return checksum(data)
    return Store("tables").remember(lambda: checksum(data), "checksum", fingerprint(locate(data)))


def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in LIBRARIES}
    return {"python": platform.python_version(), **libraries}
