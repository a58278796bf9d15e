"""Bringing the columns of a request together, with every row of the file in its place."""

from dataclasses import replace

import pandas as pd
from pandas.api.types import is_numeric_dtype

from pisalab.datasets import checks, cycles, replication
from pisalab.datasets.conventions import first
from pisalab.datasets.reader import Reader
from pisalab.datasets.roles import Request, Roles
from pisalab.datasets.sample import Sample
from pisalab.datasets.schools import join
from pisalab.datasets.table import Table, clean
from pisalab.errors import InputError
from pisalab.files.cells import as_text, spelling


class Files:
    """The students' file and any school file, with their columns as one list of ``names``."""

    def __init__(self, request: Request) -> None:
        self.request, self.students = request, Reader(request.data, request.encoding, request.sheet)
        self.known, self.names = self.students.known, self.students.names
        self.schools = Reader(request.schools, request.encoding) if len(request.schools) else None
        own, theirs = {*map(str.upper, self.names)}, self.schools.names if self.schools else []
        self.joined = [name for name in theirs if name.upper() not in own]
        self.names = [*self.names, *self.joined]

    def gather(self, roles: Roles, said: dict[str, set[str]], keys: list[str]) -> Sample:
        """All rows. Gender and ESCS may be unreadable, which stops only an analysis of them."""
        request, students = self.request, self.students
        country = students.country if self.known or request.plausible_values else None
        ids = [first(self.names, name) for cycle in self.known for name in cycle.student]
        text = [*roles.categorical, roles.group, roles.by, country, *keys, *ids]
        needed = [*roles.columns(), country, *keys]
        wanted = filter(None, [*needed, *ids, *roles.genders, roles.escs])
        numbers = {*roles.numbers(), roles.escs} - {*roles.categorical}
        kinds = {name: "numbers" if name in numbers else "text" * (name in text) for name in wanted}
        table = self._table({n: k for n, k in kinds.items() if n not in roles.means}, said, roles)
        for name in filter(table.unreadable.__contains__, needed):
            raise InputError(table.unreadable[name or ""])
        frame, years = table.frame, table.years
        if country and is_numeric_dtype(frame[country]):
            words = students.variables[country].codes
            frame[country] = frame[country].map(lambda v: words.get(v) or as_text(v), "ignore")
        sample = Sample(
            frame.assign(**{cycles.YEAR: years}) if years.any() and self.known else frame,
            roles,
            [(f"Rows of {request.country}" if request.country else "Rows in the file", len(frame))],
            **table.notes,
            cycles=self.known if years.any() else cycles.possible(self.known, self.names),
            country=country if country and frame[country].count() else None,
            source=students.origin,
            year=None if self.known else request.year,
            replication=request.replication.casefold(),
            unreadable=table.unreadable,
        )
        return _with_jackknife(_with_means(_with_answers(sample, request.answers)))

    def _table(self, kinds: dict[str, str], said: dict[str, set[str]], roles: Roles) -> Table:
        request, students = self.request, self.students
        own = {name: kind for name, kind in kinds.items() if name not in self.joined}
        school = first(students.names, *(cycle.school for cycle in self.known[::-1])) or roles.group
        if self.schools:
            own = dict.fromkeys(filter(None, [students.country, school]), "text") | own
        table = clean(students, own, request.country, said, request.year)
        for name, twin in roles.twins.items():
            table.frame[name] = table.frame[name].combine_first(table.frame[twin])
        if not self.schools:
            return table
        self.schools.known = self.known
        others = {name: kind for name, kind in kinds.items() if name in self.joined}
        return join(table, [students.country, school], self.schools, others, said)


def _with_answers(sample: Sample, answers: list[str]) -> Sample:
    """Text columns that hold nothing but these words become their ranks, from 1."""
    ranks = {spelling(word): float(rank) for rank, word in enumerate(answers, 1)}
    if len(ranks) < len(answers):
        raise InputError("answers: a word is listed twice.")
    frame, labels, roles = sample.frame.copy(deep=False), dict(sample.value_labels), sample.roles
    exempt = {*roles.categorical, roles.group, sample.country}
    for name in [n for n in frame.select_dtypes(exclude="number") if n not in exempt and ranks]:
        found = {word: ranks.get(spelling(word)) for word in frame[name].dropna().unique()}
        if not (others := [word for word, rank in found.items() if not rank]):
            frame[name] = frame[name].map(found).astype(float)
            labels[name] = dict(zip(ranks.values(), answers))
        elif 2 * len(others) < len(found):
            raise InputError(
                f"Column {name} holds words of answers, and also {others[0]!r}. Mend it, add it to "
                f"answers, set missing to it if it means a gap, or set categorical to {name}."
            )
    return replace(sample, frame=frame, value_labels=labels)


def _with_means(sample: Sample) -> Sample:
    """Each group's weighted mean, over all its rows that have a value and a weight."""
    means, group = sample.roles.means, sample.roles.group
    if not means:
        return sample
    if not group or not sample.frame[group].count():
        raise InputError("group_means needs groups, such as schools. Set group to their column.")
    checks.check_numbers(sample, [*means.values(), sample.roles.weight])
    values = sample.frame[[*means.values()]].set_axis([*means], axis=1)
    weights = values.notna().mul(sample.weights() * sample.frame[group].notna(), axis=0)
    sums = [part.groupby(sample.groups()).transform("sum") for part in (values * weights, weights)]
    where = "School" if sample.is_assessment else "Group"
    labels = {name: f"{where} mean of {sample.label(source)}" for name, source in means.items()}
    return replace(
        sample, frame=sample.frame.join(sums[0] / sums[1]), labels=sample.labels | labels
    )


def _with_jackknife(sample: Sample) -> Sample:
    """The IEA gives zones in place of replicate weights."""
    if not (roles := sample.roles).zones:
        return sample
    checks.check_numbers(sample, [*roles.zones, roles.weight])
    methods = {cycle.year: sample.replication or cycle.replication for cycle in sample.cycles}
    years = sample.frame.get(cycles.YEAR, pd.Series(0, sample.frame.index))
    is_full = years.map(methods).fillna(sample.replication_method) == "jk2-full"
    zone, half = sample.frame[roles.zones].to_numpy().T
    weights = pd.DataFrame(replication.jackknife(sample.weights(), zone, half, is_full.to_numpy()))
    weights = weights.rename(columns=lambda i: f"{sample.conventions.replicate}{i + 1}")
    roles = replace(roles, replicates=[*weights])
    return replace(sample, frame=sample.frame.join(weights), roles=roles)
