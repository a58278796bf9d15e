"""The user's own words for variables, values and countries. They change only what is shown."""

import re
from dataclasses import replace
from functools import partial

import pandas as pd

from pisalab.datasets.categories import OR_RARE, is_merged, unmerged
from pisalab.datasets.conventions import DOMAINS
from pisalab.datasets.gather import Files
from pisalab.datasets.label_table import read_label_table
from pisalab.datasets.names import find_column
from pisalab.datasets.reader import Reader
from pisalab.datasets.sample import UNMERGED, Sample
from pisalab.datasets.stack import Stack
from pisalab.errors import InputError, suggest
from pisalab.files.cells import as_number, as_text, spelling

HEADINGS = {"name", "names", "variable", "variables", "column", "code", "key", "item"}
MEAN = "_mean"  # ends the name of a group's mean


def with_labels(sample: Sample, files: Files) -> Sample:
    """The sample with the words that the parameter ``labels`` gives."""
    source = files.request.labels
    if isinstance(source, str) and not source:
        return sample
    table = read_label_table(source, files.request.encoding)
    names = _Names(sample, files)
    pairs = table.pairs
    if table.may_have_header and len(pairs) > 1 and names.is_heading(pairs[0][0]):
        pairs = pairs[1:]

    given: dict[tuple[str, str], str] = {}
    for typed, words in pairs:
        if given.setdefault(names.meant_by(typed), words) != words:
            raise InputError(f"labels: {typed} is given twice, with different words.")
    sample = replace(sample, own_labels=_with_derived(given, sample))
    _refuse_equal_words(sample)
    if table.guessed_encoding:
        reading = sample.reading | {"encoding of labels": table.guessed_encoding}
        sample = replace(sample, reading=reading)
    return sample


def labelled(table: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """A result's table with words in place of the codes of variables, values and populations."""
    table = table.copy()
    if {"variable", "category"} <= set(table):
        words = {}
        for name in set(table.variable) & set(sample.frame):
            if sample.is_categorical(name):
                words[name] = dict(zip(sample.levels(name).values(), sample.level_labels(name)))
        cells = zip(table.variable, table.category)
        table["category"] = [words.get(name, {}).get(value, value) for name, value in cells]
    if "variable" in table and "meaning" not in table:
        for column in {"variable", "other"} & set(table):
            table[column] = table[column].map(partial(_variable, sample), na_action="ignore")
    for column in {"country", "population"} & set(table):
        table[column] = table[column].map(sample.population_label, na_action="ignore")
    if "actual" in table and sample.class_names:
        classes = dict(zip(sample.class_names, sample.class_labels))
        for column in {"actual", "predicted"} & set(table):
            table[column] = table[column].replace(classes)
    return table


def own_text(sample: Sample) -> set[str]:
    """All that the user or the file wrote: the names and labels of variables and of values."""
    texts = {*sample.frame.columns, *sample.labels.values(), *sample.own_labels.values()}
    named = [*sample.roles.outcome[:1], *sample.predictors]
    categories = [name for name in named if sample.is_categorical(name)]
    for name in [*categories, sample.roles.by, sample.country]:
        if name:
            texts.update(sample.levels(name).values())
    texts.update(map(sample.name_and_label, named))
    texts.update([unmerged(text) for text in texts])
    return {*texts, sample.where.partition(" = ")[2]}


def _variable(sample: Sample, name: str) -> str:
    """A variable in a table, or several that were shuffled together, as in ``ESCS + ESCS_mean``."""
    parts = str(name).split(" + ")
    if name not in sample.frame and any(map(sample.own_label, parts)):
        return " + ".join(map(sample.label, parts))
    return sample.name_and_label(name) if isinstance(name, str) else name


class _Names:
    """Finds what the first column means, as a key of `Sample.own_labels`."""

    def __init__(self, sample: Sample, files: Files) -> None:
        self.sample = sample
        self.files = files
        scales = {sample.conventions.scale(name) for name in files.names}
        names = [*files.names, *sample.roles.means, *sorted(filter(None, scales))]
        self.columns = list(dict.fromkeys(names))

    def is_heading(self, typed: str) -> bool:
        """Whether the first row heads the columns: it names nothing, and is no misspelt name."""
        if spelling(typed) in HEADINGS:
            return self._column(typed) not in self.sample.frame
        if re.search(r"[=_\d]", typed) or self._column(typed) or self._country(typed):
            return False
        return not suggest(typed, [*self.columns, *self._countries()])

    def meant_by(self, typed: str) -> tuple[str, str]:
        """The variable, and its value as text or else nothing."""
        column = self._column(typed)
        if column:
            return column, ""
        for sign in re.finditer("=", typed):  # a name may hold one too
            column = self._column(typed[: sign.start()].strip())
            if column:
                return column, self._value(column, typed[sign.end() :].strip())
        country = self._country(typed)
        if country:
            return self.sample.country or "", country
        name = typed.partition("=")[0].strip()
        hint = suggest(name, [*self.columns, *self._countries()])
        raise InputError(f"labels: the data have no variable or country {name!r}.{hint}")

    def _column(self, typed: str) -> str:
        """The file's spelling, or nothing. Any column may have a mean that this study leaves out."""
        for names in (self.columns, [name + MEAN for name in self.files.names]):
            try:
                return find_column(typed, names, "labels")
            except InputError:
                continue
        for domain, subject in DOMAINS.items():
            if domain in self.columns and spelling(typed) == subject:
                return domain
        return ""

    def _countries(self) -> list[str]:
        if not self.sample.country:
            return []
        return list(self._values_in_file(self.sample.country))

    def _country(self, typed: str) -> str:
        if not self.sample.country:
            return ""
        return self._find_value(self.sample.country, typed)

    def _value(self, column: str, typed: str) -> str:
        if column not in self.sample.frame:  # the study does not use it
            return typed or "="
        value = self._find_value(column, typed)
        if value:
            return value
        hint = suggest(typed, self._values_in_file(column).values())
        raise InputError(f"labels: {column} has no value {typed!r}.{hint}")

    def _find_value(self, column: str, typed: str) -> str:
        """The value among these rows, or else among the file's others, or nothing."""
        in_sample = {}
        labels = self.sample.value_labels.get(column, {})
        for value in self.sample.levels(column):
            label = labels.get(value, as_text(value))
            in_sample[as_text(unmerged(value))] = unmerged(label)
        # Where words were given numbers, the numbers that the user means are those in the file.
        is_recoded = column in self.files.names and self._is_recoded(column)
        if is_recoded:
            in_file = self._values_in_file(column)
            value = _matching(typed, in_file)
            if not value:
                return ""
            label = in_file[value]
            by_label = [code for code in in_sample if spelling(in_sample[code]) == spelling(label)]
            return by_label[0] if by_label else f"={label}"
        return _matching(typed, in_sample) or _matching(typed, self._values_in_file(column))

    def _is_recoded(self, column: str) -> bool:
        """Whether loading gave the column other codes than its file has."""
        labels = self.sample.value_labels.get(column, {})
        in_file = self.files.variable(column).codes
        return any(not is_merged(code) and in_file.get(code) != labels[code] for code in labels)

    def _values_in_file(self, column: str) -> dict[str, str]:
        """Each value as text, with its label."""
        if column not in self.files.names:
            return {}
        reader: Reader | Stack = self.files.students
        if self.files.schools and column in self.files.school_columns:
            reader = self.files.schools
        values = reader.rows([column], None)[column].dropna().unique().tolist()
        labels = self.files.variable(column).codes
        return {as_text(value): as_text(labels.get(value, value)) for value in [*values, *labels]}


def _matching(typed: str, labels: dict[str, str]) -> str:
    """The value that is this text, or else has it as its label, or else is the same number."""
    if typed in labels:
        return typed
    by_label = [value for value in labels if spelling(labels[value]) == spelling(typed)]
    by_code = [value for value in labels if spelling(value) == spelling(typed)]
    by_number = [value for value in labels if as_number(value) == as_number(typed)]
    matches = [*by_label, *by_code, *by_number]
    return matches[0] if matches else ""


def _with_derived(given: dict[tuple[str, str], str], sample: Sample) -> dict[tuple[str, str], str]:
    """With words for what loading made of the named: group means, merged values and copies."""
    derived: dict[tuple[str, str], str] = {}
    for (column, value), words in given.items():
        for name in (column, f"{column} (merged)", UNMERGED + column):
            if name in sample.frame:
                derived[name, value] = words
            if name in sample.frame and value:
                derived[name, value + OR_RARE] = words + OR_RARE
    for name, source in sample.roles.means.items():
        if (source, "") in given:
            cluster, mean_of, _ = sample.label(name).partition(" mean of ")
            derived[name, ""] = cluster + mean_of + given[source, ""]
    return derived | given


def _refuse_equal_words(sample: Sample) -> None:
    """Two values under one name could not be told apart in a table."""
    for column in {column for column, value in sample.own_labels if value} & set(sample.frame):
        words = sample.level_labels(column)
        for label in words:
            if words.count(label) > 1:
                raise InputError(f"labels: two values of {column} would both read {label!r}.")
