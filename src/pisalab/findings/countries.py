"""What notebook 06 says, and its verdicts on Benzer and Benzer (2017)."""

import pandas as pd

from pisalab.display import interval, listing, number
from pisalab.findings.claims import (
    NO,
    NOT_TESTED,
    UNDECIDED,
    YES,
    Ruling,
    Verdict,
    first_obstacle,
    judge,
    yes_if,
)
from pisalab.parameters import Settings
from pisalab.words import word

FORECASTERS = ["regression", "network"]
GOOD_FORECAST = 0.8
FEWEST_SEARCHES = 5


def data(means: pd.DataFrame, highlight: str) -> str:
    last = means[means.year == means.year.max()].groupby("country")["mean"].mean()
    years = listing(sorted(means.year.unique()))
    text = f"{len(last)} countries have boys' and girls' means in all of {years}."
    if highlight in last:
        path = means[means.country == highlight].groupby("year")["mean"].mean()
        text += (
            f" {highlight} went from {path.iloc[0]:.0f} to {path.iloc[-1]:.0f} points (boys and "
            f"girls averaged), "
            f"and ranks {last.rank(ascending=False, method='min')[highlight]:.0f} of {len(last)} "
            f"in {path.index[-1]}."
        )
    return text


def coefficients(table: pd.DataFrame) -> str:
    clear = table.term[1:][table.p[1:] < 0.05]
    return f"What the regression relies on (p < .05): {listing(clear.str.lower()) or 'none'}."


def architectures(searched: pd.DataFrame, fitted: pd.DataFrame) -> str:
    medians = searched[searched.arm == "pooled"].groupby(["layers", "neurons"]).mse.median()
    layers, neurons = medians.idxmin()
    return (
        f"The median run beats regression for {(medians < fitted.mse.iloc[0]).sum()} of the "
        f"{len(medians)} architectures. The lowest "
        f"median, with {layers} × {neurons} neurons, is {medians.min():.0f}; it is itself the pick "
        f"of a noisy field. "
        f"{searched.diverged.sum()} of the {len(searched):,} fits diverged."
    )


def in_sample(table: pd.DataFrame) -> str:
    linear, winner, median = table[table.arm == "pooled"].itertuples()
    return (
        f"On the rows that it was fitted to, regression has an MSE of {linear.mse:.0f}. The winner "
        f"of a search has "
        f"{winner.mse:.0f} ({winner.mse_low:.0f} to {winner.mse_high:.0f} over {winner.searches} "
        f"searches), and the median network "
        f"{median.mse:.0f}. A winner is chosen by the very errors that it is then judged by."
    )


def held_out(table: pd.DataFrame) -> str:
    rows = table.set_index("model")
    shown = {model: interval(row, "mse", 0) for model, row in rows.iterrows()}
    return (
        f"On countries held out, regression has an MSE of {shown['regression']} and the network "
        f"{shown['network']}. Saying that nothing will change gives {shown['carry_forward']}."
    )


def forecasts(table: pd.DataFrame) -> str:
    if table.empty:
        return "The table has no later cycle to forecast."
    r2 = table[table.model.isin(FORECASTERS)].r2
    return (
        f"The forecasts of regression and the network reach an R² of {number(r2.min(), 2)} to "
        f"{number(r2.max(), 2)}. {_ahead(table)}"
    )


def _ahead(table: pd.DataFrame) -> str:
    wins = table[table.minus_carry_forward_high < 0]
    linear, network = (
        listing(wins.year[wins.model == model]) or "no year" for model in FORECASTERS
    )
    return (
        f"Regression clearly beats the last cycle's mean in {linear}, and the network in {network}."
    )


def highlighted(later: pd.DataFrame, country: str) -> str:
    if later.empty:
        return ""
    means = later[later.country == country].groupby("year")[["actual", "regression"]].mean()
    return " ".join(
        f"For {country} in {row.Index}, regression says {row.regression:.0f} and the mean was "
        f"{row.actual:.0f}."
        for row in means.itertuples()
    )


def advice(settings: Settings, fitted: pd.DataFrame, unseen: pd.DataFrame) -> str:
    """To hold data out, where that turns the ranking round."""
    linear, winner, _ = fitted[fitted.arm == "pooled"].mse
    mse = unseen.set_index("model").mse
    if _obstacle(settings) or not (winner < linear and mse.network > mse.regression):
        return ""
    return (
        "Score a model on cases that played no part in choosing it: the best network of a search "
        f"beats regression on its own rows (MSE {winner:.0f} against {linear:.0f}), but on "
        f"countries held out a "
        f"network loses ({mse.network:.0f} against {mse.regression:.0f}), and repeating the last "
        f"cycle's mean gives {mse.carry_forward:.0f}."
    )


def verdicts(
    settings: Settings, fitted: pd.DataFrame, unseen: pd.DataFrame, forecast: pd.DataFrame
) -> list[Verdict]:
    def network_wins(protocol: str) -> Ruling:
        if protocol == "paper":
            won, searches = fitted[fitted.model == "winner_of_the_search"][
                ["searches_won", "searches"]
            ].sum()
            return yes_if(
                2 * won > searches
            ), f"The winner beats regression in {won} of {searches} searches."
        row = unseen.set_index("model").loc["network"]
        verdict = (
            YES
            if row.minus_regression_high < 0
            else NO
            if row.minus_regression_low > 0
            else UNDECIDED
        )
        return (
            verdict,
            f"The network's held-out MSE minus regression's is "
            f"{interval(row, 'minus_regression', 0)}.",
        )

    def predicts(protocol: str) -> Ruling:
        if protocol == "paper":
            return NOT_TESTED, "The paper made no forecast."
        rows = forecast[forecast.model.isin(FORECASTERS)]
        shown = [
            f"{word(row['model'])} {interval(row, 'r2', 2)} in {row['year']}"
            for row in rows.to_dict("records")
        ]
        return yes_if(
            (rows.r2 >= GOOD_FORECAST).all()
        ), f"R²: {'; '.join(shown)}. {_ahead(forecast)}"

    if not settings.country_means.is_papers:
        return []
    return judge("B1", network_wins, _obstacle(settings)) + judge(
        "B2", predicts, _obstacle(settings)
    )


def _obstacle(settings: Settings) -> str:
    obstacles = {
        "The data are not the paper's.": not settings.country_means.is_papers,
        "The run was quick.": settings.quick,
        f"There are fewer than {FEWEST_SEARCHES} searches.": settings.repeats < FEWEST_SEARCHES,
    }
    return first_obstacle(obstacles)
