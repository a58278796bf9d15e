"""The parameters that say how models are fitted, checked against the choices and the sample."""

from collections.abc import Mapping
from typing import Any

from pisalab.errors import choose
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
    """Refuse a trainer, transfer function or normalizer that does not exist."""
    for name, choices in CHOICES.items():
        value = values.get(name)
        items = value if isinstance(value, list) else [value]
        for item in items:
            if item:  # an empty one leaves the choice to the notebook
                choose(name, item, choices)


def adapt_to_sample(settings: Any) -> None:
    """Narrow the sizes and methods in these `Settings` to what their sample allows."""
    values = settings.values
    if "sizes" in values:
        values["sizes"] = usable_sizes(settings.sample, values["sizes"])
    if "methods" in values:
        sample = settings.sample
        scaled = list(sample.variables)
        if "cut" in values:  # the outcome becomes classes, which are not scaled
            scaled = [name for name in scaled if name != sample.outcome]
        values["methods"] = usable_methods(sample.frame[scaled], values["methods"])
