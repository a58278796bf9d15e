"""What a notebook was run on and with, in a form that may be shared."""

import platform
from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from pisalab.datasets.origin import survey_name
from pisalab.datasets.papers_data import is_papers_data
from pisalab.datasets.sample import Sample
from pisalab.display import counted
from pisalab.files.registry import checksum, locate
from pisalab.paths import shareable
from pisalab.run.disk import cached_checksum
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
FILE_PARAMETERS = ["data", "schools", "means", "target", "target_schools", "labels"]
#: A note on the reading that lists more columns or rows than this gives only their number.
MOST_LISTED = 30


def provenance(settings: Settings) -> dict[str, Any]:
    """A notebook's record: its parameters, its data with their checksums, and the software."""
    loaded = vars(settings)  # asking for the attributes would load data that it does not use
    sample = loaded.get("all_populations")
    source = sample or loaded.get("country_means")
    values = dict(settings.values)
    if sample:
        values["data"] = list(sample.stacked) or sample.source or settings.data
        is_users_data = not is_papers_data(sample)
        is_pisa = sample.assessment == "PISA"
        description = describe_population(sample)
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


def describe_population(sample: Sample) -> str:
    """Whom the results are about, as the first sentence of a methods section."""
    sentence = f"The data are {len(sample.frame):,} {sample.cases}"
    if sample.roles.group:
        cluster_count = sample.groups().max() + 1
        sentence += f" in {cluster_count:,} {sample.clusters}"
    if sample.assessment:
        sentence += f" from {survey_name(sample)}"
    if sample.where:
        sentence += f", only those with {sample.where}"
    return f"{sentence}."


def describe_reading(reading: Mapping[str, Any]) -> str:
    """What the reader decided, in one sentence, or nothing. ``run.json`` has the long lists whole."""
    notes = []
    for topic, decision in reading.items():
        if isinstance(decision, list | dict) and len(decision) > MOST_LISTED:
            decision = f"{len(decision):,} entries, which run.json lists"
        notes.append(f"{topic}: {decision}")
    if not notes:
        return ""
    return f"How the file was read: {'; '.join(notes)}."


def left_out_table(sample: Sample) -> pd.DataFrame:
    """Each column that ``all``, a pattern or ``exclude`` left out, with its label and the reason."""
    reasons = sample.roles.left_out
    rows = [(name, sample.labels.get(name, ""), reason) for name, reason in reasons.items()]
    return pd.DataFrame(rows, columns=["variable", "label", "reason"])


def describe_left_out(sample: Sample) -> str:
    """How many columns were left out of the predictors for each reason, or nothing."""
    left_out = sample.roles.left_out
    if not left_out:
        return ""
    parts = []
    for reason, count in Counter(left_out.values()).most_common():
        example = next(name for name in left_out if left_out[name] == reason)
        if count == 1:
            parts.append(f"{reason} ({example})")
        else:
            parts.append(f"{reason} ({example} and {count - 1:,} more)")
    return (
        f"The study has {counted(len(sample.predictors), 'predictor')}, and leaves out "
        f"{counted(len(left_out), 'column')} for being: {'; '.join(parts)}."
    )


def _checksums(values: Mapping[str, Any]) -> dict[str, str]:
    checksums: dict[str, str] = {}
    for name in FILE_PARAMETERS:
        value = values.get(name)
        files = value if isinstance(value, list) else [value]
        for file in files:
            if not isinstance(file, str) or not file:
                continue
            key = Path(file).name
            if key in checksums:  # files of one name, from different folders
                key = f"{key} ({len(checksums) + 1})"
            checksums[key] = _checksum(file)
    return checksums


def _checksum(data: str) -> str:
    """That of a user's file is cached, since the file may hold gigabytes."""
    if not Path(data).expanduser().is_file():
        return checksum(data)
    return cached_checksum(locate(data))


def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in LIBRARIES}
    return {"python": platform.python_version(), **libraries}
