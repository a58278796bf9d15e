"""What the user asks to have loaded."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Request:
    """The parameters that say what to load. Empty means: decide from the file."""

    data: Any = "auto"  # a path, a registered name or a DataFrame, or several to stack
    schools: str = ""  # a school file to join; from Python, a DataFrame will do too
    country: str = ""
    outcome: str = ""  # a column, or a domain such as SCIE
    predictors: list[str] = field(default_factory=list)  # names, patterns or ``all``
    exclude: list[str] = field(default_factory=list)  # names or patterns to leave out of those
    variables: list[str] = field(default_factory=list)  # numeric columns to describe
    categorical: list[str] = field(default_factory=list)  # columns whose numbers are codes
    group_means: list[str] = field(default_factory=list)  # columns to average within each group
    answers: list[str] = field(default_factory=list)  # the words of a rating scale, lowest first
    reference: list[str] = field(default_factory=list)  # reference categories, as NAME=VALUE
    labels: str = ""  # a table of names and the words to show; from Python, a dict or a DataFrame
    weight: str = ""
    group: str = ""  # the column of clusters, such as schools
    gender: str = ""
    replicates: str = ""  # the replicate weights' name without its number
    plausible_values: list[str] = field(default_factory=list)  # the columns of the outcome
    by: str = ""  # what to compare groups by
    where: str = ""  # conditions such as ESCS<p25, between commas or as a list
    missing: list[str] = field(default_factory=list)  # missing codes, as 99 or age=99
    encoding: str = ""
    sheet: str = ""
    year: int | None = None  # the cycle
    replication: str = ""  # the method by which the replicate weights were made
    listwise: bool = False  # whether to leave out the rows that lack any predictor
