"""The methods paragraph of a comparison, made from the models and the design that ran."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from pisalab.datasets.sample import Sample
from pisalab.display import listing
from pisalab.evaluate.context import Context
from pisalab.models.descriptions import describe, settings_of
from pisalab.models.fitted import last_step
from pisalab.models.prepare import Preparer
from pisalab.models.trees import MOST_COLUMNS, BaseBoosting

if TYPE_CHECKING:
    from pisalab.evaluate.heldout import HeldOut

MOST_NAMED = 30  # predictors
VARIANCE_OF_FIRST = "The first plausible value gives the sampling variance."


def methods(held: "HeldOut") -> str:
    """What was done, in words that can be pasted into a paper."""
    sentences = [
        *_on_the_data(held.sample),
        on_the_models(held.models, held.sample, held.context),
        *_on_the_folds(held),
        *_on_the_survey(held),
    ]
    return " ".join(sentences)


def design(held: "HeldOut") -> pd.DataFrame:
    """The numbers that `methods` tells in words, and the other arguments of each model."""
    sample = held.sample
    categories = [name for name in sample.predictors if sample.is_categorical(name)]
    counts = {
        sample.cases: len(sample.frame),
        sample.clusters: sample.groups().max() + 1,
        "values of the outcome": len(held.y),
        "numeric predictors": len(sample.predictors) - len(categories),
        "categorical predictors": len(categories),
        "replicates": held.weightings.weights.shape[1] - 1,
        "folds": held.folds,
        "assignments": held.assignments,
    }
    parts = {"design": counts} | {name: settings_of(model) for name, model in held.models.items()}
    rows = []
    for part, settings in parts.items():
        rows += [(part, setting, str(value)) for setting, value in settings.items()]
    return pd.DataFrame(rows, columns=["part", "setting", "value"])


def on_the_models(models: Mapping[str, Any], sample: Sample, context: Context) -> str:
    """A sentence that names the models, and then one that describes each."""
    opening = "The models were" if len(models) > 1 else "The model was"
    sentences = [f"{opening} {listing(map(context.model, models))}."]
    for name, model in models.items():
        sentences.append(describe(model).sentence(context.model(name)))
    stepped = [name for name, model in models.items() if settings_of(model).get("common_values")]
    if stepped:
        sentences.append(
            f"For {listing(map(context.model, stepped))}, an indicator marked each exact value that "
            "at least five rows shared, in those predictors where that improved held-out predictions."
        )
    has_boosting = any(isinstance(last_step(model), BaseBoosting) for model in models.values())
    if has_boosting and _count_inputs(sample) > MOST_COLUMNS:
        sentences.append(
            f"Where boosting had more than {MOST_COLUMNS} inputs, they were first screened on the "
            "training rows."
        )
    return " ".join(filter(None, sentences))


def on_the_folds(sample: Sample, folds: int, assignments: int) -> str:
    """The sentence that describes the cross-validation."""
    text = f"All shared {folds} cross-validation folds"
    if sample.roles.group:
        text += f" that kept {sample.clusters} whole"
    if assignments > 1:
        text += f", assigned {assignments} times"
    return f"{text}."


def _count_inputs(sample: Sample) -> int:
    """How many columns the predictors become, with their dummies and indicators."""
    return len(Preparer.learn(sample.arrays()).sources())


def _on_the_data(sample: Sample) -> Iterator[str]:
    outcome = sample.mention(sample.outcome)
    if sample.class_names:
        classes = listing(f"“{name}”" for name in sample.class_labels)
        yield f"We predicted the likeliest class of {outcome} ({classes})"
    else:
        yield f"We predicted {outcome}"
    if len(sample.predictors) > MOST_NAMED:
        yield f"from {len(sample.predictors)} predictors."
    else:
        yield f"from {listing(map(sample.mention, sample.predictors))}."

    answers = sample.recipe.get("answers")
    if answers:
        yield f"The answers {listing(answers)} were scored from 1 to {len(answers)}."
    if sample.frame[sample.predictors].isna().any(axis=None):
        yield (
            "Missing values were replaced by the mean of the training folds and marked by "
            "indicators, or formed a category of their own."
        )
    elif "With every predictor" in dict(sample.flow):
        yield "Incomplete rows were deleted."
    categories = [name for name in sample.predictors if sample.is_categorical(name)]
    if len(categories) > MOST_NAMED:
        yield f"Dummy variables stood for the {len(categories)} that are categories."
    elif categories:
        yield f"Dummy variables stood for {listing(map(sample.mention, categories))}."


def _on_the_folds(held: "HeldOut") -> Iterator[str]:
    yield on_the_folds(held.sample, held.folds, held.assignments)
    if held.selected:
        yield (
            f"Each training fold chose {len(held.selected[0])} of the predictors for itself, by "
            "forward selection for linear regression, and every model got those."
        )
    yield "Any tuning and early stopping used the training folds alone."
    if held.limited and not held.sample.class_names:
        yield "Every model's predictions were limited to the range of its training outcomes."


def _on_the_survey(held: "HeldOut") -> Iterator[str]:
    sample = held.sample
    if sample.roles.weight:
        yield f"Fitting and scoring were weighted by {sample.weight_in_words}."
    if held.context.unweighted:
        yield held.context.weights_note()
    count = len(held.y)
    if count > 1:
        if held.each_draw:
            yield f"Every model was fitted to each of the {count} plausible values apart."
        else:
            yield f"Every model was fitted to all {count} plausible values together."
        yield (
            "Its predictions were scored against each plausible value, never against their mean, "
            "and the scores were pooled by Rubin's rules."
        )
    _, problem = sample.replicate_weights()
    source = f"bootstrap samples of {sample.clusters}" if problem else "replicate weights"
    replicates = held.weightings.weights.shape[1] - 1
    yield (
        f"Standard errors come from {replicates} {source}, applied to the pooled held-out "
        "predictions, plus a jackknife over the training folds. Intervals use Student's t with "
        "Satterthwaite's degrees of freedom."
    )
    if held.weightings.n_variances:
        yield VARIANCE_OF_FIRST
