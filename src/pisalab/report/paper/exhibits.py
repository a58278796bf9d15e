"""A chapter's tables and figures as a paper prints them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab import words
from pisalab.display import GAP, capitalized
from pisalab.report.paper import apa, wording
from pisalab.report.paper.study import Item, Study

SYNTHETIC = " (synthetic data)"
_POPULATION = {"country": "Population"}
_COEFFICIENTS = {
    "statistic": "Predictor",
    "estimate": "B",
    "se": "SE",
    "t": "t",
    "z": "z",
    "p": "p",
}
#: The columns that a paper prints of each table, as far as it has them, with their headings.
COLUMNS = {
    "sample_flow": {"step": "Step", "n": "n", "lost": "Lost", "share": "Share"},
    "descriptives": {"variable": "Variable", "n": "n", "mean": "M", "sd": "SD"},
    "survey_levels": {**_POPULATION, "statistic": "Class", "estimate": "Percent"},
    "survey_descriptives": {**_POPULATION, "statistic": "Variable", "estimate": "M", "sd": "SD"},
    "survey_regression": {**_POPULATION, **_COEFFICIENTS, "beta": "β", "vif": "VIF"},
    "survey_logistic": {**_POPULATION, "event": "Event", **_COEFFICIENTS, "odds": "OR"},
    "survey_two_level": {
        **_POPULATION,
        **_COEFFICIENTS,
        "statistic": "Parameter",
        "estimate": "Estimate",
    },
    "comparison": {"model": "Model", "r2": "R²", "gain": "Gain", "gain_p": "p"},
    "comparison_classification": {
        "model": "Model",
        "accuracy": "Accuracy",
        "accuracy_gain": "Gain",
        "kappa": "Kappa",
    },
    "groups": {"group": "Group", "model": "Model", "n": "n", "r2": "R²", "gain": "Gain"},
    "gain_sources": {"step": "Step", "r2": "R²", "gain": "Gain", "gain_p": "p"},
    "interactions": {"first": "Predictor", "second": "With", "strength": "Strength"},
    "transfer": {"population": "Target", "model": "Model", "r2": "R²", "bias": "Bias"},
}
#: What a short heading leaves unsaid.
_NOTES = {
    "comparison": "The gain is a model's R² minus that of regression.",
    "comparison_classification": "The gain is a model's accuracy minus that of regression.",
    "groups": "The gain is a model's R² minus that of regression.",
    "gain_sources": "The gain is over the step before.",
}
#: Words by which a sentence of a note speaks of what the paper does not print.
_NOT_PRINTED = ("saved table", "verdict", "Equivalent means", "minimum", "Fitted there")
#: A first column that is saved as codes, and that the chapter printed in words.
_CODED = {"population", "group"}
_VARIABLES = {"variable", "first", "second"}


def table(study: Study, name: str) -> Item:
    """The table's chosen columns, from their unrounded values. An interval gets a column too."""
    item = study.item("table", name)
    frame = study.table(name)
    if "event" in frame and frame.event.nunique() == 1:
        frame = frame.drop(columns="event")
    if "group" in frame and "population" in frame:
        frame = frame[frame.group == "all"]
    frame = frame.head(len(item["rows"]))  # of a ranking, the chapter printed only the top
    if frame.columns[0] in _CODED:
        frame = frame.assign(**{frame.columns[0]: [row[0] for row in item["rows"]]})
    columns = []
    for column, heading in _headings(name, frame).items():
        columns += _printed_columns(study, frame, column, heading)
    header, cells, numeric = zip(*columns)
    notes = [_NOTES.get(name, ""), *_printable(study, item["note"]), *_reasons_for_blanks(frame)]
    if name == "survey_descriptives" and study.facts["categories"]:
        notes.append("The mean of a category is its share.")
    return {
        "kind": "table",
        "caption": apa.title_case(study.restyled(item["caption"])),
        "note": " ".join(filter(None, notes)),
        "header": list(header),
        "rows": [list(row) for row in zip(*cells)],
        "numeric": list(numeric),
    }


def figure(study: Study, name: str) -> Item:
    """The figure, with its caption's first sentence as its title and the others as its note."""
    item = study.item("figure", name)
    caption = study.restyled(item["caption"])
    title, _, note = caption.removesuffix(SYNTHETIC).partition(". ")
    if caption.endswith(SYNTHETIC):
        title += SYNTHETIC
    notes = _printable(study, f"{note}.") if note else []
    return item | {"caption": apa.title_case(title), "note": " ".join(notes)}


def _headings(name: str, frame: pd.DataFrame) -> Mapping[str, str]:
    if "measure" in frame:  # a matrix of correlations, whose other columns are numbered
        numbered = {column: column for column in frame if column.isdigit()}
        return {"measure": "Variable", **numbered}
    filled = frame.dropna(axis="columns", how="all")
    return {column: heading for column, heading in COLUMNS[name].items() if column in filled}


def _printed_columns(
    study: Study, frame: pd.DataFrame, column: str, heading: str
) -> list[tuple[str, list[str], bool]]:
    """Each with its heading, its cells, and whether those are numbers."""
    values = frame[column]
    if not is_numeric_dtype(values):
        cells = [_in_words(study, column, value) for value in values]
        if column == frame.columns[0] or column == "event":
            cells = _without_repeats(cells)
        return [(heading, cells, False)]
    style = apa.BOUNDED if column.isdigit() else apa.style_of(column)
    if f"{column}_low" not in frame:
        return [(heading, [apa.statistic(value, style) for value in values], True)]
    pairs = []
    for row in frame.to_dict("records"):
        is_correlation = row.get("statistic") == "Intraclass correlation"
        pairs.append(apa.with_limits(row, column, apa.BOUNDED if is_correlation else style))
    estimates = [estimate for estimate, _ in pairs]
    limits = [interval for _, interval in pairs]
    return [(heading, estimates, True), ("95% CI", limits, True)]


def _without_repeats(cells: list[str]) -> list[str]:
    """A group of rows is named in its first."""
    above = ["", *cells]
    return ["" if cell == earlier else cell for cell, earlier in zip(cells, above)]


def _in_words(study: Study, column: str, value: Any) -> str:
    if pd.isna(value):
        return GAP
    if column in _VARIABLES:
        return study.label(value)
    if column == "country":
        return study.facts["populations"].get(value, value)
    if column == "measure":
        place, _, name = value.partition(". ")
        return f"{place}. {study.label(name)}"
    if column == "model":
        return words.name(value)
    if column == "step":
        return capitalized(study.restyled(value))
    return value.replace("?: ", "? ")


def _printable(study: Study, note: str) -> list[str]:
    sentences = wording.sentences_of(study.restyled(note))
    return [text for text in sentences if not any(words in text for words in _NOT_PRINTED)]


def _reasons_for_blanks(frame: pd.DataFrame) -> list[str]:
    """A survey's table says in a column why a row has no estimate."""
    if "note" not in frame:
        return []
    return list(frame.note.dropna().unique())
