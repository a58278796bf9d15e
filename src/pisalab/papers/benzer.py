"""Benzer and Benzer (2017): their countries, a replica of their search, and their claims' rules."""

import pandas as pd
from scipy.stats import binomtest

from pisalab.countries.contest import CARRY_FORWARD, REGRESSION, model_in_words
from pisalab.countries.heldout import HeldOutErrors
from pisalab.display import listing
from pisalab.papers.benzer_models import LastMean, TunedNetwork
from pisalab.papers.benzer_search import WINNER, Search, search, summary
from pisalab.papers.claims import Judgement, Ruling, above, judge
from pisalab.papers.wording import clause, clause_by_place, sentence
from pisalab.words import word

__all__ = [
    "CITATION",
    "COUNTRIES",
    "SUBJECT",
    "YEARS",
    "LastMean",
    "TunedNetwork",
    "advice",
    "can_forecast",
    "network_wins",
    "obstacle",
    "search",
    "summary",
]

CITATION = (
    "Benzer, S., and Benzer, R. (2017). Examination of international PISA test results with "
    "artificial neural networks and regression methods. Savunma Bilimleri Dergisi, 16(2)."
)
#: The members of 2012 and the partners that come nearest to the paper's 40 countries.
COUNTRIES = (  # noqa: SIM905
    "AUS BEL BRA CAN CHE CHL CZE DEU DNK ESP EST FIN FRA GBR GRC HUN IDN IRL ISL ISR ITA JPN KOR "
    "LUX MEX NLD NOR NZL POL PRT SVK SVN SWE TUR USA"
).split()
SUBJECT = "science"
YEARS = [2006, 2009, 2012]
FEWEST_REPEATS = 5
BAYESIAN = "bayesian"  # the model by which claim B1 is judged under the sound protocol


def obstacle(quick: bool, repeats: int | None = None) -> str:
    """Why a run is no basis for a verdict or for advice, or nothing if it is one."""
    if quick:
        return "The run was quick."
    if repeats is not None and repeats < FEWEST_REPEATS:
        return f"There are fewer than {FEWEST_REPEATS} repeats."
    return ""


def advice(searched: Search, held_out: HeldOutErrors, obstacle: str = "") -> str:
    """The lesson, if a search's winner leads on its own rows and no model does when held out."""
    in_sample = searched.pooled_mse()
    best_held_out = held_out.rivals().min()
    leads_in_sample = in_sample[WINNER] < in_sample[REGRESSION]
    trails_held_out = best_held_out > held_out.mse[REGRESSION]
    if obstacle or not (leads_in_sample and trails_held_out):
        return ""
    return (
        "Score a model on cases that played no part in choosing it: we picked the best of many "
        "networks. On the countries that we picked it on, it seems to beat regression, with a mean "
        "squared error of "
        f"{in_sample[WINNER]:.0f} against {in_sample[REGRESSION]:.0f}. On held-out countries no "
        f"network shows a lead: the smallest error is {best_held_out:.0f}, and regression's is "
        f"{held_out.mse[REGRESSION]:.0f}."
    )


def network_wins(won: pd.Series, held_out: pd.DataFrame, obstacle: str) -> Judgement:
    """Claim B1, from whether each search's winner beats regression, and the held-out errors."""

    def by_the_papers_method() -> Ruling:
        low, high = binomtest(int(won.sum()), len(won)).proportion_ci()
        quantity = f"the share of {len(won)} searches whose winner beats regression"
        test = above("all rows", quantity, (won.mean(), low, high), 0.5)
        countries = "on the very countries that it was fitted to and chosen on"
        finding = clause(
            test,
            yes=f"the best of many networks usually beats regression {countries}",
            no=f"the best of many networks usually fails to beat regression {countries}",
        )
        return Ruling([test], sentence(finding))

    def by_the_sound_method() -> Ruling:
        errors = held_out.set_index("model")
        if BAYESIAN not in errors.index:
            return Ruling([], "The Bayesian network was not among the models.")
        lead = _lead(errors.loc[BAYESIAN], REGRESSION)
        quantity = "regression's MSE minus the Bayesian network's"
        test = above("held-out countries", quantity, lead, 0)
        network = "a network made for small samples (the Bayesian one)"
        finding = clause(
            test,
            yes=f"{network} beats regression on countries that neither has seen",
            no=f"regression beats {network} on countries that neither has seen",
        )
        return Ruling([test], sentence(finding))

    def rule(protocol: str) -> Ruling:
        if protocol == "paper":
            return by_the_papers_method()
        return by_the_sound_method()

    return judge("B1", rule, obstacle, decimals=2)


def can_forecast(pooled: pd.DataFrame, obstacle: str) -> Judgement:
    """Claim B2, from each model's errors in science over all systems and cycles."""

    def rule(protocol: str) -> Ruling:
        if protocol == "paper":
            return Ruling([], "The paper made no forecast.")
        errors = pooled[pooled.subject == SUBJECT].set_index("model")
        models = errors.drop(CARRY_FORWARD)
        quantity = "the MSE of repeating the last mean minus the model's"
        tests = [
            above(word(model), quantity, _lead(row, CARRY_FORWARD), 0)
            for model, row in models.iterrows()
        ]
        finding = clause_by_place(
            tests,
            yes="simply repeating a country's last science mean is beaten",
            no="simply repeating a country's last science mean is not beaten",
            where=_by_forecasts,
        )
        remark = (
            f"In science the models have an R² of at least {models.r2.min():.2f}, and the last mean "
            f"one of {errors.r2[CARRY_FORWARD]:.2f}. The intervals speak of these cycles only."
        )
        return Ruling(tests, sentence(finding), remark)

    return judge("B2", rule, obstacle, decimals=1)


def _by_forecasts(models: list[str]) -> str:
    names = listing(map(model_in_words, models), "or")
    return f"by the forecasts of {names}"


def _lead(row: pd.Series, baseline: str) -> tuple[float, float, float]:
    """The baseline's MSE minus the model's, and the low and the high end of its interval."""
    excess = f"minus_{baseline}"
    return -row[excess], -row[f"{excess}_high"], -row[f"{excess}_low"]
