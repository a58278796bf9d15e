"""The parameters that say how models are fitted, checked against the choices and the sample."""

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


def settle(settings: Any) -> None:
    """Refuse what cannot work, and narrow the sizes, folds and methods to what the sample allows."""
    full = settings.values
    for name in filter(full.get, CHOICES):
        for item in filter(None, full[name] if isinstance(full[name], list) else [full[name]]):
            choose(name, item, CHOICES[name])
    check_jobs(full.get("jobs"))
    if {"data", "sizes"} <= full.keys():
        full["sizes"] = usable_sizes(settings.sample, full["sizes"])
    if {"data", "folds"} <= full.keys():
        full["folds"] = usable_folds(settings.all_populations, full["folds"])
    if {"data", "methods"} <= full.keys():
        sample = settings.sample
        scaled = [name for name in sample.variables if name != sample.outcome or "cut" not in full]
        full["methods"] = usable_methods(sample.frame[scaled], full["methods"])
