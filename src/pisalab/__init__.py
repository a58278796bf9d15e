"""Reproduce and test studies that predict PISA scores with small neural networks."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that the command line starts without scikit-learn.
_HOMES = {
    "read_table": "datasets.table",
    "variables": "datasets.search",
    "StudyForm": "form.page",
    "make_normalizer": "normalize",
    "normality_table": "stats.normality",
    "survey_estimate": "stats.survey",
    "NetworkRegressor": "network",
    "NetworkClassifier": "network",
    "NetworkEnsemble": "models.ensemble",
    "NetworkEnsembleClassifier": "models.ensemble",
    "RBFRegressor": "models.rbf",
    "RBFClassifier": "models.rbf",
    "SplineRegressor": "models.splines",
    "SplineClassifier": "models.splines",
    "ForestRegressor": "models.trees",
    "ForestClassifier": "models.trees",
    "BoostingRegressor": "models.trees",
    "BoostingClassifier": "models.trees",
    "TunedRidge": "models.penalized",
    "TunedRidgeClassifier": "models.penalized",
    "TunedLasso": "models.penalized",
    "TunedLassoClassifier": "models.penalized",
    "TunedSVM": "models.classics",
    "TunedSVMClassifier": "models.classics",
    "TunedKNN": "models.classics",
    "TunedKNNClassifier": "models.classics",
    "TunedTree": "models.classics",
    "TunedTreeClassifier": "models.classics",
    "resolve": "run.parameters",
    "load_sample": "datasets.load",
    "sweep": "evaluate.sweep",
    "experiment": "evaluate.experiment",
    "cross_predict": "evaluate.crossfit",
    "cross_predict_groups": "evaluate.groups",
    "transfer_models": "evaluate.transfer",
    "rivals": "models.rivals",
    "compare_models": "run.compare",
    "load_model": "models.saved",
    "seed_for": "compute.workers",
    "StallWarning": "network",
    "normal_quantiles": "stats.normality",
    "Normality": "stats.normality_results",
    "NormalityAfter": "stats.normality_results",
    "ResidualNormality": "stats.normality_results",
    "usable_methods": "normalize",
    "mean_interval": "stats.paired",
    "t_interval": "stats.paired",
    "fit_once": "evaluate.single_fit",
    "Runs": "evaluate.runs",
    "CountryPanel": "countries.panel",
    "Trends": "countries.trends",
    "forecast_means": "countries.forecasts",
    "Survey": "survey.analyses",
    "SampleDescription": "survey.description",
    "InputError": "errors",
    "NotApplicable": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pisalab' has no attribute {name!r}")
    return getattr(import_module(f"pisalab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
