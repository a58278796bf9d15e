"""The sentences on a regression's coefficients, which give each with its interval and its test."""

import pandas as pd

from pisalab.display import capitalized, listing
from pisalab.report.paper import apa
from pisalab.report.paper.study import Study
from pisalab.stats.equivalence import ALPHA

MOST_NAMED = 8  # terms; of more, the sentences name the clearest
AGAINST = ", against "


def coefficient_sentences(study: Study, rows: pd.DataFrame, subject: str) -> list[str]:
    """With which terms the ``subject`` is higher or lower, and with which it is not clearly either."""
    terms = rows[rows.term != "intercept"].dropna(subset="p")
    named = terms.nsmallest(MOST_NAMED, "p").sort_index()
    clear = named[named.p < ALPHA]
    is_category = clear.statistic.str.contains(AGAINST) & clear.term.str.contains("=")
    numeric = clear[~is_category]
    verb = "were" if "odds" in rows else "was"
    pronoun = "they" if "odds" in rows else "it"

    predicates = []
    if (numeric.estimate > 0).any():
        predicates.append(f"higher with higher values of {_listed(numeric[numeric.estimate > 0])}")
    if (numeric.estimate < 0).any():
        predicates.append(f"lower with higher values of {_listed(numeric[numeric.estimate < 0])}")
    for _, row in clear[is_category].iterrows():
        predicates.append(_contrast(study, row))

    sentences: list[str] = []
    for predicate in predicates:
        if sentences:
            sentences.append(f"{capitalized(pronoun)} {verb} {predicate}.")
        elif len(terms) > 1:
            sentences.append(f"With the other predictors held equal, {subject} {verb} {predicate}.")
        else:
            sentences.append(f"{capitalized(subject)} {verb} {predicate}.")
    unclear = named[named.p >= ALPHA]
    if len(unclear):
        sentences.append(f"There was no clear relation of {subject} with {_listed(unclear, 'or')}.")
    if len(terms) > len(named):
        sentences.append("These are the terms with the smallest p; the table has the others.")
    return sentences


def strongest_odds(rows: pd.DataFrame, subject: str) -> str:
    """The term with the smallest p, if that is clear."""
    clear = rows[(rows.term != "intercept") & (rows.p < ALPHA)]
    if clear.empty:
        return ""
    return (
        f"{capitalized(subject)} were most clearly related to {_listed(clear.nsmallest(1, 'p'))}."
    )


def _listed(rows: pd.DataFrame, last: str = "and") -> str:
    terms = [f"“{row.statistic}” ({apa.coefficient(row)})" for _, row in rows.iterrows()]
    return listing(terms, last)


def _contrast(study: Study, row: pd.Series) -> str:
    """A category against its reference, from a term such as "Gender: Male, against Female"."""
    name = max((name for name in study.facts["categories"] if row.term.startswith(name)), key=len)
    label = study.label(name)
    category, _, reference = row.statistic.removeprefix(f"{label}: ").rpartition(AGAINST)
    side = "higher" if row.estimate > 0 else "lower"
    return f"{side} for “{category}” than for “{reference}” on “{label}” ({apa.coefficient(row)})"
