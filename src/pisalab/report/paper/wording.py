"""A notebook's sentences as a paper has them: with labels for codes, and numbers in APA style.

A number that was rounded for a notebook is never rounded again, which could move its last digit.
It is looked up in the chapter's tables, and printed anew from its unrounded value.
"""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pandas as pd

from pisalab.report.paper import apa

_NUMBER = r"−?\d+(?:,\d{3})*(?:\.\d+)?%?"
_INTERVAL = rf"(?<![\w.])({_NUMBER}) \[({_NUMBER}), ({_NUMBER})\]"
#: What tells a code such as ESCS or q_12 from a name such as "age", which may be a word of the prose.
_CODE = re.compile(r"[A-Z].*[A-Z]|[A-Za-z].*[\d_]")
#: A survey without standard errors gives these with no interval.
_ABOUT_A_SHARE = re.compile("R²|share of the variance|share between")
_BELOW_ONE = r"(?<![\w.,−])−?0\.\d+(?![\d%])"
_UNITS = ["of R²", "percentage points"]


class Estimate(NamedTuple):
    """An unrounded value of a table, with its interval."""

    value: float
    value_low: float
    value_high: float
    style: apa.Style

    def negated(self) -> "Estimate":
        """The same difference, taken the other way round."""
        return Estimate(-self.value, -self.value_high, -self.value_low, self.style)

    def was_printed_as(self, texts: Iterable[str]) -> bool:
        """Whether these are its three numbers, rounded."""
        return all(map(_rounds_to, [self.value, self.value_low, self.value_high], texts))


def estimates_in(tables: Mapping[str, pd.DataFrame]) -> list[Estimate]:
    """Every value of these tables that has an interval."""
    estimates = []
    # Only the survey's table of all estimates tells which of them are an R² or a correlation.
    for name in sorted(tables, key=lambda name: name != "survey"):
        table = tables[name]
        for column in table:
            if not {f"{column}_low", f"{column}_high"} <= set(table):
                continue
            kinds = [column] * len(table)
            if name == "survey":
                kinds = list(
                    table.statistic.str.replace("^(linear|null|two_level):", "", regex=True)
                )
            limits = zip(table[f"{column}_low"], table[f"{column}_high"])
            for value, (low, high), kind in zip(table[column], limits, kinds):
                estimates.append(Estimate(value, low, high, apa.style_of(kind)))
    return estimates


def in_apa_style(text: str, estimates: list[Estimate], unit: str) -> str:
    """Each interval named as one, after its estimate's unit. One that no table has keeps its digits.

    >>> in_apa_style("It is 0.245 [0.2, 0.3] of R².", [Estimate(0.2449, 0.2, 0.3, apa.BOUNDED)], "kg")
    'It is .24 of R² (95% CI [.20, .30]).'
    """
    units = "|".join(re.escape(f" {words}") for words in [unit, *_UNITS])

    def restyle(match: re.Match[str]) -> str:
        value, low, high, following_unit = match.groups("")
        limits = f"[{low}, {high}]"
        estimate = _look_up([value, low, high], estimates)
        if estimate and "%" not in value and estimate.style != apa.PERCENT:
            value, limits = apa.with_limits(estimate._asdict(), "value", estimate.style)
        return f"{value}{following_unit} (95% CI {limits})"

    def restyle_share(match: re.Match[str]) -> str:
        shares = [estimate.value for estimate in estimates if estimate.style == apa.BOUNDED]
        printed = {apa.statistic(x, apa.BOUNDED) for x in shares if _rounds_to(x, match[0])}
        if len(printed) == 1:
            return printed.pop()
        return match[0].replace("0.", ".", 1)

    sentences = []
    for sentence in sentences_of(text):
        if "[" in sentence:
            sentence = re.sub(rf"{_INTERVAL}({units})?", restyle, sentence)
        elif _ABOUT_A_SHARE.search(sentence):
            sentence = re.sub(_BELOW_ONE, restyle_share, sentence)
        sentences.append(sentence)
    return " ".join(sentences)


def with_labels(text: str, labels: Mapping[str, str]) -> str:
    """Each variable's code replaced by its label, in quotation marks.

    >>> with_labels("ESCS and age matter.", {"ESCS": "Status", "age": "Age in years"})
    '“Status” and age matter.'
    """
    replacements = {}
    for name, label in labels.items():
        if label != name and name in text and _CODE.match(name):
            replacements[label] = label  # which may hold its own code
            replacements[name] = f"“{label}”"
            replacements[f"“{name}”"] = f"“{label}”"
    if not replacements:
        return text
    longest_first = sorted(replacements, key=len, reverse=True)
    pattern = "|".join(map(re.escape, longest_first))
    return re.sub(rf"(?<!\w)(?:{pattern})(?!\w)", lambda match: replacements[match[0]], text)


def sentences_of(text: str) -> list[str]:
    """The sentences of a paragraph, of which some may stand in brackets.

    >>> sentences_of("Aksu et al. (2019) print r. (It is a correlation.) We agree.")
    ['Aksu et al. (2019) print r.', '(It is a correlation.)', 'We agree.']
    """
    after_full_stop = r"(?:(?<=\.)|(?<=\.\)))"
    before_capital = r"(?=\(?[A-Z“])"
    return re.split(f"{after_full_stop} {before_capital}", text)


def _look_up(texts: list[str], estimates: list[Estimate]) -> Estimate | None:
    for estimate in estimates:
        if estimate.was_printed_as(texts):
            return estimate
    for estimate in estimates:
        if estimate.negated().was_printed_as(texts):
            return estimate.negated()
    return None


def _rounds_to(value: float, text: str) -> bool:
    digits = text.replace("−", "-").replace(",", "").removesuffix("%")
    _, _, decimals = digits.partition(".")
    return f"{value:z.{len(decimals)}f}" == digits
