"""What the sentences about a comparison of models need to know of its sample."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pisalab.datasets.sample import Sample
from pisalab.display import counted, listing
from pisalab.models.fitted import takes_weights
from pisalab.words import word


@dataclass(frozen=True)
class Context:
    """The words for a sample's parts, and any reason to give no verdict on it."""

    subject: str = "the outcome"
    predictors: Mapping[str, str] = field(default_factory=dict)  # each name, with its label
    cases: str = "rows"
    clusters: str = "rows"  # what is held out whole
    unit: str = "units"
    class_names: tuple[str, ...] = ()
    outliers: str = ""  # a warning that a few rows decide the result
    design_problem: str = ""  # why the intervals do not follow the survey's own rules
    unweighted: tuple[str, ...] = ()  # the models that could not use the sample's weights
    selected: int = 0  # how many predictors each fold chose for itself, if it did
    values: Mapping[tuple[str, str], str] = field(default_factory=dict)  # the user's words for them
    populations: Mapping[str, str] = field(default_factory=dict)  # in words, by their codes

    @classmethod
    def of(cls, sample: Sample, outliers: str, models: Mapping[str, Any]) -> Self:
        """The context of this sample, and of the models that were fitted to it."""
        unweighted = [name for name, model in models.items() if not takes_weights(model)]
        problem = ""
        if sample.is_assessment:
            _, lacking_weights = sample.replicate_weights()
            problem = f"{lacking_weights} {sample.missing_plausible_values()}".strip()
        return cls(
            _subject(sample),
            {name: sample.label(name) for name in sample.predictors},
            sample.cases,
            sample.clusters,
            sample.unit,
            sample.class_labels,
            outliers,
            problem,
            unweighted=tuple(unweighted) if sample.roles.weight else (),
            values=_value_labels(sample),
        )

    def model(self, name: str) -> str:
        """A model inside a sentence.

        >>> Context().model("forest"), Context(class_names=("fail", "pass")).model("regression")
        ('the random forest', 'logistic regression')
        """
        if name == "regression":
            return "logistic regression" if self.class_names else "linear regression"
        if name == "splines":
            return "regression with splines"
        if name == "ridge":
            return "ridge regression"
        if name == "knn":
            return "the nearest neighbours model"
        if name == "boosting":
            return word(name)
        if name in ("constant", "network", "forest", "rbf", "lasso", "svm", "tree"):
            return f"the {word(name)}"
        return f"the model “{name}”"

    def basis(self) -> str:
        """What the models had to go on, as the start of a sentence."""
        predictors = f"{counted(len(self.predictors), 'predictor')} of {self.subject}"
        if self.selected:
            return f"With {self.selected} of the {predictors}, chosen inside each training fold"
        return f"With {predictors}"

    def variable(self, name: str) -> str:
        """A predictor inside a sentence: by its label, if it has one."""
        label = self.predictors.get(name, name)
        return name if label == name else f"“{label}”"

    @property
    def effect_unit(self) -> str:
        """What a change in a prediction is measured in."""
        if self.class_names:
            return f"chance of “{self.class_names[-1]}”"
        return self.unit

    def effect(self, size: str) -> str:
        """The size of a change in a prediction, with its unit."""
        if self.class_names:
            return f"{size} in the {self.effect_unit}"
        return f"{size} {self.unit}"

    def weights_note(self) -> str:
        """That some models were fitted without the weights, if so."""
        if not self.unweighted:
            return ""
        models = listing(map(self.model, self.unweighted))
        return f"The weights were used to score {models}, but could not be used in fitting."

    def population(self, code: str) -> str:
        """A country and cycle, such as ``TUR 2018``, in words."""
        return self.populations.get(code, code)

    def value(self, name: str, label: str) -> str:
        """A predictor's value as it is shown, given its label in the file."""
        return self.values.get((name, label), label)

    def cautions(self) -> list[str]:
        """The warnings that go with every result of this sample."""
        return [self.outliers] if self.outliers else []


def _subject(sample: Sample) -> str:
    """The outcome inside a sentence: its domain, unless the user has named it."""
    if sample.domain and not sample.own_label(sample.outcome):
        return sample.subject
    return sample.mention(sample.outcome)


def _value_labels(sample: Sample) -> dict[tuple[str, str], str]:
    labels = {}
    for name in {name for name, value in sample.own_labels if value} & set(sample.predictors):
        for in_file, shown in zip(sample.levels(name).values(), sample.level_labels(name)):
            labels[name, in_file] = shown
    return labels
