"""The methods paragraph of a transfer, made from the samples and the models that ran."""

from collections.abc import Iterator, Mapping

import numpy as np

from pisalab.datasets.target import Samples
from pisalab.display import listing
from pisalab.evaluate.heldout import HeldOut
from pisalab.evaluate.methods import MOST_NAMED, on_the_folds, on_the_models

MOST_TARGETS_NAMED = 6


def transfer_methods(
    samples: Samples,
    home: HeldOut,
    chosen: list[str],
    links: Mapping[str, float],
    refitted: list[str],
) -> str:
    """What was done, in words for a paper.

    ``chosen`` are the predictors that the models got, ``links`` the targets' link errors, and
    ``refitted`` the models that were cross-validated inside the targets.
    """
    sentences = [
        *_on_the_fit(samples, chosen),
        on_the_models(home.models, home.sample, home.context),
        *_on_the_targets(samples),
        *_on_the_intervals(samples, links),
        _on_the_comparison(home, refitted),
        on_the_folds(samples.source, home.folds, home.assignments),
    ]
    return " ".join(sentences)


def _on_the_comparison(home: HeldOut, refitted: list[str]) -> str:
    start = "For comparison, the models were also cross-validated in the source"
    if not refitted:
        return f"{start}."
    if len(refitted) == len(home.models):
        return f"{start} and inside the targets."
    return f"{start}, and {listing(map(home.context.model, refitted))} inside the targets."


def _on_the_fit(samples: Samples, chosen: list[str]) -> Iterator[str]:
    source = samples.source
    predictors = listing(map(source.mention, chosen))
    if len(chosen) > MOST_NAMED:
        predictors = f"{len(chosen)} predictors"
    yield (
        f"We fitted models of {source.subject} to the {len(source.frame):,} {source.cases} of "
        f"{source.population_label(samples.name)}, from {predictors}."
    )
    if len(chosen) < len(source.predictors):
        yield f"Forward selection on those rows chose them among {len(source.predictors)}."
    if source.class_names:
        classes = listing(f"“{name}”" for name in source.class_names)
        yield f"The outcome had the classes {classes}, whose chances were predicted."


def _on_the_targets(samples: Samples) -> Iterator[str]:
    targets = samples.targets
    count = sum(len(target.predictors) for target in targets.values())
    place = listing(map(samples.source.population_label, targets))
    if len(targets) > MOST_TARGETS_NAMED:
        place = f"{len(targets)} other countries or cycles"
    yield f"We applied them, unchanged, to the {count:,} {samples.source.cases} of {place}."
    if len(targets) > 1:
        yield "Each of those was scored apart."
    if any(map(samples.source.is_categorical, samples.source.predictors)):
        yield "Categories were matched by their labels."
    if any(target.predictors.isna().any(axis=None) for target in targets.values()):
        yield "Missing values were replaced by the source's means, or formed a category."
    if not samples.source.class_names:
        yield "Predictions were limited to the range of the source's outcomes."
    yield (
        "The bias is the mean of predicted minus observed. R² is one minus the mean squared error "
        "over the target's variance, and is given with and without that bias."
    )


def _on_the_intervals(samples: Samples, links: Mapping[str, float]) -> Iterator[str]:
    targets = [target.sample for target in samples.targets.values()]
    if samples.source.roles.weight:
        yield f"The weight {samples.source.roles.weight} was used in fitting."
    if targets[0].roles.weight:
        yield f"The targets' weight {targets[0].roles.weight} was used in scoring."
    if any(len(sample.roles.outcome) > 1 for sample in targets):
        yield "Predictions were scored against each plausible value, and pooled by Rubin's rules."
    designs = set()
    for sample in targets:
        _, problem = sample.replicate_weights()
        designs.add(f"bootstrap samples of {sample.clusters}" if problem else "replicate weights")
    yield (
        f"Standard errors come from the target's {listing(sorted(designs), 'or')}, and take the "
        "fitted models as given."
    )
    sizes = sorted({link for link in links.values() if link > 0})
    if sizes:
        points = listing(f"{size:g}" for size in sizes)
        yield f"They include the link error between the cycles ({points} points)."
    if np.isnan(list(links.values())).any():
        yield "Where the link error is unknown, it is left out and the bias is not tested."
