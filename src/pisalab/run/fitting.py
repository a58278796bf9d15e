"""The parameters that say how models are fitted, checked against the choices and the sample."""

from collections.abc import Mapping
from typing import Any

from pisalab.compute.workers import check_jobs
from pisalab.errors import choose
from pisalab.evaluate.crossfit import usable_folds
from pisalab.evaluate.sweep import usable_sizes
from pisalab.network.layers import HIDDEN
from pisalab.network.trainers import TRAINERS
from pisalab.normalize import NORMALIZERS, usable_methods

CHOICES = {
    "trainer": TRAINERS,
    "transfer": HIDDEN,
    "normalizer": NORMALIZERS,
    "methods": NORMALIZERS,
}


def check_choices(values: Mapping[str, Any]) -> None:
    """Refuse a trainer, transfer function, normalizer or number of jobs that does not exist."""
    for name, choices in CHOICES.items():
        value = values.get(name)
        items = value if isinstance(value, list) else [value]
        for item in items:
            if item:  # an empty one leaves the choice to the notebook
                choose(name, item, choices)
    check_jobs(values.get("jobs"))


def adapt_to_sample(settings: Any) -> None:
    """Narrow the sizes, folds and methods in these `Settings` to what their sample allows."""
    values = settings.values
    if "sizes" in values:
        values["sizes"] = usable_sizes(settings.sample, values["sizes"])
    if "folds" in values and "target" not in values:  # a transfer has a sample of its own
        values["folds"] = usable_folds(settings.all_populations, values["folds"])
    if "methods" in values:
        sample = settings.sample
        scaled = list(sample.variables)
        if "cut" in values:  # the outcome becomes classes, which are not scaled
            scaled = [name for name in scaled if name != sample.outcome]
        values["methods"] = usable_methods(sample.frame[scaled], values["methods"])
