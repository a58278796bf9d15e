"""What a notebook was run on and with, in a form that may be shared."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pisalab.cache import Store
from pisalab.datasets.papers_data import is_papers_data
from pisalab.datasets.published import published
from pisalab.datasets.sample import Sample
from pisalab.display import listing
from pisalab.files.registry import checksum, locate
from pisalab.paths import fingerprint, shareable
from pisalab.run.parameters import Settings

LIBRARIES = ["pisalab", "numpy", "scipy", "pandas", "scikit-learn", "statsmodels", "seaborn"]
LIBRARIES += ["matplotlib", "papermill"]
MOST_NAMED = 6


def provenance(settings: Settings) -> dict[str, Any]:
    sample, means = (vars(settings).get(name) for name in ("all_populations", "country_means"))
    source = sample or means
    values = settings.values | ({"data": sample.source or settings.data} if sample else {})
    files = [values.get(name) for name in ("data", "schools", "means")]
    return {
        "parameters": shareable(values),
        "quick": settings.quick,
        "synthetic": bool(source and source.synthetic),
        "own_data": not is_papers_data(sample) if sample else bool(values.get("means")),
        "pisa": sample.assessment == "PISA" if sample else True,
        "sample": population(sample, values.get("where", "")) if sample else "",
        "checksums": {Path(f).name: _checksum(f) for f in files if isinstance(f, str) and f},
        "reading": source.reading if source else {},
        "versions": {"python": platform.python_version()} | {n: version(n) for n in LIBRARIES},
    }


def population(sample: Sample, where: str) -> str:
    """Whom the results are about, as the first sentence of a methods section."""
    parts, names = (
        sample.populations().values(),
        published("countries").set_index("country")["name"],
    )
    years = listing(sorted({part.year for part in parts if part.year}))
    places = sorted({names.get(part.country_code, part.country_code) for part in parts} - {"all"})
    place = listing(places) if len(places) <= MOST_NAMED else f"{len(places)} countries"
    survey = " ".join(filter(None, [sample.assessment, years, place and f"in {place}"]))
    survey = "the synthetic stand-in" if sample.synthetic else survey
    groups = f" in {sample.groups().max() + 1:,} {sample.clusters}" if sample.roles.group else ""
    text = f"The data are {len(sample.frame):,} {sample.cases}{groups}"
    text += f" from {survey}" if sample.assessment else ""
    return f"{text}, only those with {_condition(sample, where)}." if where else f"{text}."


def _condition(sample: Sample, where: str) -> str:
    name, _, value = (part.strip() for part in where.partition("="))
    column = next((c for c in sample.frame if c.casefold() == name.casefold()), None)
    words = listing(sample.levels(column).values()) if column else value
    return f"{column or name} = {value}" + f" ({words})" * (words.casefold() != value.casefold())


def _checksum(data: str) -> str:
    if not Path(data).expanduser().is_file():
        return checksum(data)
    return Store("tables").remember(lambda: checksum(data), "checksum", fingerprint(locate(data)))
