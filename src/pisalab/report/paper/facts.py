"""What a paper says of its sample and measures. A notebook carries it in its first output."""

import re
from typing import Any

from pisalab.datasets.label_words import brief
from pisalab.datasets.labels import own_text
from pisalab.datasets.sample import Sample
from pisalab.files.cells import as_text
from pisalab.files.registry import CREDIT, REGISTRY

MOST_CATEGORIES_NAMED = 6


def facts_of(sample: Sample | None, description: str, has_commas: bool) -> dict[str, Any]:
    """Words and counts, and no row's value. There are none without an outcome."""
    if sample is None or not sample.roles.outcome:
        return {}
    labels = {name: sample.label(name) for name in sample.frame}
    for name in sample.roles.replicates:
        del labels[name]
    return {
        "sample": description,
        "assessment": "" if sample.synthetic else sample.assessment,
        "credit": CREDIT if REGISTRY.keys() & {sample.source, *sample.stacked} else "",
        "outcome": sample.outcome,
        "is_score": bool(sample.domain) and not sample.own_label(sample.outcome),
        "plausible_values": len(sample.roles.outcome),
        "classes": list(sample.class_labels),
        "unit": sample.unit,
        "predictors": sample.predictors,
        "categories": _categories(sample),
        "genders": list(sample.gender_labels),
        "populations": {name: sample.population_label(name) for name in _populations(sample)},
        "labels": labels,
        "names": _names_with_decimals(sample) if has_commas else [],
    }


def _populations(sample: Sample) -> list[str]:
    columns = sample.population_columns
    if not columns:
        return []
    keys = sample.frame[columns].drop_duplicates().dropna()
    return [" ".join(map(as_text, key)) for key in keys.itertuples(index=False)]


def _names_with_decimals(sample: Sample) -> list[str]:
    """The user's text that decimal commas must leave alone, such as a class called 7.10."""
    return sorted(text for text in own_text(sample) if re.search(r"[.,]\d", text))


def _categories(sample: Sample) -> dict[str, list[str]]:
    """Each categorical predictor, with the labels of its values unless they are many."""
    categories = {}
    for name in filter(sample.is_categorical, sample.predictors):
        values = [brief(label) for label in sample.level_labels(name)]
        categories[name] = values if len(values) <= MOST_CATEGORIES_NAMED else []
    return categories
