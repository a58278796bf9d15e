"""What notebook 09 says."""

import pandas as pd

from pisalab.display import interval, listing, number
from pisalab.findings.claims import READINGS
from pisalab.stats.paired import verdict
from pisalab.studies import learners
from pisalab.studies.comparison import Comparison
from pisalab.words import word


def gains(study: Comparison, table: pd.DataFrame) -> str:
    rows = table.set_index("model")
    network, predicts = rows.loc["network"], (rows.r2_low[["regression", "network"]] > 0).any()
    return (
        f"On held-out {study.sample.clusters}, linear regression reaches an R² of "
        f"{interval(rows.loc['regression'], 'r2')}. "
        f"The network gains {interval(network, 'gain')} on it "
        f"({READINGS[verdict(network, 'gain')]}), and "
        f"{interval(network, 'over_splines')} on regression with splines "
        f"({READINGS[verdict(network, 'over_splines')]})."
        + (
            ""
            if predicts
            else " But neither clearly predicts better than the mean does, so a gain means only "
            "less overfitting."
        )
    )


def limits(study: Comparison) -> str:
    text = (
        "The intervals cover the sampling of those who were scored"
        + (" and the variation between plausible values" if len(study.designs) > 1 else "")
        + ". They leave out how the models would vary if trained on another sample."
    )
    if study.sample.is_pisa and (
        problems := " ".join(filter(None, [study.no_replicates, study.missing_draws]))
    ):
        text += f" They are not the OECD's. {problems}"
    return text


def advice(study: Comparison, table: pd.DataFrame) -> str:
    """To try splines first, where they take most of the network's gain."""
    rows = table.set_index("model")
    network, splines = rows.loc["network"], rows.loc["splines"]
    if (
        study.settings.quick
        or verdict(network, "gain") != "better"
        or splines.gain < network.gain / 2
        or not splines.r2_low > 0
    ):
        return ""
    return (
        "Let regression bend before you reach for a network: over linear regression, the network "
        f"gains {number(network.gain, 3)} of R², and regression with splines "
        f"{number(splines.gain, 3)}."
    )


def ladder(table: pd.DataFrame) -> str:
    first, last = table.iloc[0], table.iloc[-1]
    if len(table) == 1:
        return "With no groups, weights or plausible values, there is nothing to correct."
    return (
        f"The conventional analysis gives a gain of {interval(first, 'gain')}, and the right one "
        f"{interval(last, 'gain')}, "
        f"with a standard error {last.gain_se / first.gain_se:.1f} times as large."
    )


def ladder_advice(study: Comparison, table: pd.DataFrame) -> str:
    ratio = table.gain_se.iloc[-1] / table.gain_se.iloc[0]
    if study.settings.quick or study.no_replicates or not ratio > 1.25:
        return ""
    return (
        "Use PISA's weights, replicate weights and plausible values in machine learning too: with "
        "them the standard error of "
        f"the network's gain is {ratio:.1f} times what the conventional analysis reports."
    )


def importance(table: pd.DataFrame) -> str:
    if not (table.loss_low > 0).any():
        return "No predictor clearly matters to either model."
    loss = table.pivot(index="variable", columns="model", values="loss")
    top, apart = loss.idxmax(), (loss.network - loss.regression).abs().idxmax()
    linear = (
        "as does regression"
        if top.network == top.regression
        else f"and regression on {top.regression}"
    )
    lead = f"The network leans most on {top.network}, {linear}. The two differ most on {apart}. "
    return (
        f"{lead if len(loss) > 1 else ''}Shuffling {apart} costs the network "
        f"{number(loss.network[apart], 3)} of R², and regression "
        f"{number(loss.regression[apart], 3)}."
    )


def dependence(table: pd.DataFrame, unit: str) -> str:
    curves = table.pivot(index=["variable", "value"], columns="model", values="predicted")
    apart = curves.network - curves.regression
    variable, value = apart.abs().idxmax()
    category = table.category[(table.variable == variable) & (table.value == value)].iloc[0]
    return (
        f"The curves are furthest apart where {variable} is {category or number(value)}: there the "
        f"network predicts "
        f"{number(abs(apart[variable, value]))} {unit} "
        f"{'more' if apart[variable, value] > 0 else 'less'} than regression."
    )


def classification(study: Comparison, table: pd.DataFrame) -> str:
    rows = table.set_index("model")
    network, passing = rows.loc["network"], rows.true_pass.constant + rows.false_fail.constant
    return (
        f"With a pass above {study.settings.cut:g}, the larger class holds "
        f"{max(passing, 1 - passing):.1%}. The network classifies "
        f"{interval(network, 'accuracy')} correctly. Its accuracy minus that of logistic "
        f"regression is {interval(network, 'accuracy_gain', 3)} "
        f"({READINGS[verdict(network, 'accuracy_gain')]})."
    )


def methods(study: Comparison) -> str:
    """A paragraph for a paper, made from what was run."""
    sample, settings, draws = study.sample, study.settings, len(study.designs)
    outcome = f"the {sample.label(sample.outcome).lower()}" if sample.domain else sample.outcome
    groups = f" in {sample.groups().max() + 1:,} {sample.clusters}" if sample.roles.group else ""
    categories = list(filter(sample.is_categorical, sample.predictors))
    models = listing(word(name) for name in study.extra or ())
    sentences = [
        f"We predicted {outcome} of {len(sample.frame):,} "
        f"{'synthetic ' if sample.synthetic else ''}{sample.cases}{groups} from "
        f"{listing(sample.predictors)}.",
        "We compared a constant, linear regression, additive regression with cubic splines, a "
        "feed-forward network, a random forest "
        f"({learners.TREES} trees, leaves of at least "
        f"{learners.leaf_size(len(sample.frame) * (settings.folds - 1) // settings.folds)}) and "
        f"gradient boosting ({learners.ROUNDS} trees of depth {learners.DEPTH})"
        + (f", as well as {models}." if models else "."),
        f"The network had one hidden layer of {listing(learners.SIZES, 'or')} tanh neurons, chosen "
        f"inside each training fold, and was trained "
        f"by Levenberg–Marquardt with early stopping; {learners.STARTS} starts were averaged.",
        "Its predictions were limited to the range of the training outcomes. The splines were of "
        "each predictor's ranks, with five knots and a ridge penalty.",
        f"All models shared {settings.folds} cross-validation folds"
        + (f" that kept {sample.clusters} whole" if sample.roles.group else "")
        + (f", assigned {settings.assignments} times." if settings.assignments > 1 else "."),
        "Incomplete rows were deleted." if settings.listwise else "",
        "Missing values were replaced by the mean of the training fold and marked by indicators, "
        "or formed a category of their own."
        if sample.frame[sample.predictors].isna().any(axis=None)
        else "",
        f"{listing(categories)} entered as dummy variables." if categories else "",
        f"The weight {sample.roles.weight} was used in fitting and in scoring."
        if sample.roles.weight
        else "",
        f"Every model was fitted to each of {draws} plausible values, and results were pooled by "
        f"Rubin's rules."
        if draws > 1
        else "",
        f"Standard errors come from {study.weightings.weights.shape[1] - 1} "
        + (
            f"bootstrap samples of {sample.clusters}"
            if study.no_replicates
            else "replicate weights (Fay's method, factor 0.5)"
        )
        + ", applied to the pooled held-out predictions.",
    ]
    return " ".join(filter(None, sentences))
