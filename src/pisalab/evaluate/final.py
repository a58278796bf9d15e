"""The network and the regression, fitted to all rows: to look inside, and to save."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.recipe import for_predictors
from pisalab.datasets.sample import Sample
from pisalab.evaluate.selection import select_predictors
from pisalab.models.ensemble import BaseEnsemble
from pisalab.models.fitted import (
    Fitted,
    arrays_of_each_value,
    fit,
    has_plausible_predictor,
    joined_outcomes,
    last_step,
)
from pisalab.models.portable import wiring
from pisalab.models.saved import model_file
from pisalab.network.base import BaseNetwork
from pisalab.presentation import Layout, Result

#: The models that are saved, and how the names of their columns end in what `pisalab predict` writes.
SAVED = {"network": "", "regression": "_regression"}


@dataclass(repr=False)
class Training(Result):
    """A fitted network from inside: its errors by epoch as the ``table``, and its weights."""

    table: pd.DataFrame
    best_epoch: int = 0
    error_name: str = "MSE of the scaled outcome"
    layers: list[np.ndarray] = field(default_factory=list)  # weights, as units × inputs
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    members: int = 1
    hidden_share: float | None = (
        None  # an ensemble's weight on its networks, beside its linear path
    )
    reason: str = "The model called network is not among those that ran, or is none of pisalab's."

    def layout(self) -> Layout:
        return Layout(f"{self.error_name} after each epoch")

    def sentence(self) -> str:
        """When the training stopped, and how much the hidden units count."""
        if not self:
            return ""
        sentences = [
            f"Training ran for {self.table.epoch.max()} epochs, and the weights of epoch "
            f"{self.best_epoch} were kept."
        ]
        if self.members > 1:
            sentences.append(f"The diagram shows one of the ensemble's {self.members} networks.")
        if self.hidden_share == 0:
            sentences.append("They did not improve on its linear regression, which predicts alone.")
        elif self.hidden_share is not None:
            sentences.append(
                f"Its prediction is {self.hidden_share:.0%} theirs, and "
                f"{1 - self.hidden_share:.0%} that of a linear regression."
            )
        return " ".join(sentences)


@dataclass(frozen=True)
class FinalModels:
    """The pipelines that were fitted to all rows of a sample, by their models' names."""

    sample: Sample
    fits: dict[str, Fitted]
    seed: int = 0

    def training(self) -> Training:
        """The network's training and its weights."""
        network = last_step(self.fits["network"].model) if "network" in self.fits else None
        if not isinstance(network, BaseNetwork | BaseEnsemble):
            return Training(pd.DataFrame())
        sample = self.sample
        errors = network.history_[["training", "validation"]].dropna(axis=1)
        first_layer, *later_layers = wiring(network)
        # A predictor may have several inputs, which count by the root of their summed squares.
        sources = self.fits["network"].prepare.sources()
        belongs_to = sources[:, None] == np.arange(len(sample.predictors))
        n_outputs = len(later_layers[-1])
        return Training(
            errors.rename_axis("epoch").reset_index(),
            best_epoch=network.best_epoch_,
            error_name=_error_name(network, bool(sample.class_names)),
            layers=[np.sqrt(first_layer**2 @ belongs_to), *later_layers],
            inputs=[sample.label(name) for name in sample.predictors],
            outputs=list(sample.class_labels[-n_outputs:]) or [sample.label(sample.outcome)],
            members=getattr(network, "members", 1),
            hidden_share=getattr(network, "hidden_share_", None),
        )

    def to_json(self, classifiers: "FinalModels | None" = None) -> bytes:
        """The content of ``model.json``, with any classifiers that were fitted to a cut."""
        columns = {f"predicted{SAVED[name]}": fitted for name, fitted in self.fits.items()}
        if classifiers is None or self.sample.class_names:
            return model_file(self.sample, columns, self.sample.class_names)
        classes = replace(self.sample, cut=classifiers.sample.cut)
        for name, fitted in classifiers.fits.items():
            # All models of one file share their columns, so these take those chosen for the score.
            if classifiers.sample.predictors != self.sample.predictors:
                fitted = fit(fitted.model, classes, classifiers.seed)
            columns[f"predicted_class{SAVED[name]}"] = fitted
        return model_file(self.sample, columns, classifiers.sample.class_names)


def with_chosen_predictors(sample: Sample, count: int) -> Sample:
    """The sample with only the predictors that forward selection chooses on all its rows."""
    each = arrays_of_each_value(sample)
    arrays = each[0] if has_plausible_predictor(sample) else joined_outcomes(each)
    places = select_predictors(arrays, slice(None), count)
    names = [sample.predictors[place] for place in places]
    roles = replace(
        sample.roles,
        predictors=[sample.roles.predictors[place] for place in places],
        matched=[name for name in sample.roles.matched if name in names],
    )
    return replace(sample, roles=roles, recipe=for_predictors(sample.recipe, names))


def _error_name(network: Any, classifies: bool) -> str:
    if classifies and getattr(network, "trainer", "") not in ("lm", "br"):
        return "Cross-entropy"
    return "MSE of the scaled outcome"
