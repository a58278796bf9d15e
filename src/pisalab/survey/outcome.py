"""The outcome of one population: its distribution, its levels, and the means of its groups."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from pisalab.datasets.categories import OR_RARE
from pisalab.datasets.sample import Sample
from pisalab.stats.metrics import average
from pisalab.stats.survey import percentiles, standard_deviation
from pisalab.survey import disclosure
from pisalab.survey.estimates import Estimate, Name
from pisalab.survey.population import Population
from pisalab.words import in_sentence

Array = np.ndarray
PERCENTILES = np.array([5, 10, 25, 50, 75, 90, 95])


class Event(NamedTuple):
    """Something that is true or false of each row's outcome, as being at a level is."""

    name: str
    meaning: str
    occurs: Callable[[Array], Array]  # given one plausible value
    note: str = ""  # any reason to withhold its estimates


def distribution(population: Population) -> list[Estimate]:
    """The mean, the SD and the percentiles. The SD of a plain table divides by n − 1."""
    names = [Name("mean", "Mean"), Name("sd", "Standard deviation")]
    names += [Name(f"p{percent}", f"{percent}th percentile") for percent in PERCENTILES]

    def statistic(y: Array, weights: Array) -> dict[Name, Array]:
        sd = standard_deviation(y, weights)
        if population.is_plain:
            sd = sd * np.sqrt(len(y) / max(len(y) - 1, 1))
        values = [average(y, weights), sd, *percentiles(y, weights, PERCENTILES / 100)]
        return dict(zip(names, values))

    mean, sd, *at_percentiles = population.estimates(statistic)
    if len(population.outcome) == 1:  # an average over plausible values is no row's value
        at_percentiles = [_without_extreme(row, population.outcome[0]) for row in at_percentiles]
    return [mean, sd, *at_percentiles]


def levels(population: Population, cuts: list[float]) -> list[Estimate]:
    """The percent at each of PISA's levels, at or above each benchmark, or in each class.

    The percent above each of the ``cuts`` follows.
    """
    sample = population.sample
    events = [*_levels(sample), *_benchmarks(sample)]
    for event, label in zip(_classes(sample), sample.class_labels):
        events.append(event._replace(meaning=label))
    if not sample.class_names:
        events += [_above(cut) for cut in dict.fromkeys(cuts)]
    if not events:
        return []
    names = [
        Name("percent", event.meaning, event.name, note=event.note, limits=(0, 100))
        for event in events
    ]

    def statistic(y: Array, weights: Array) -> dict[Name, Array]:
        members = np.array([event.occurs(y) for event in events], float)
        return dict(zip(names, 100 * average(members, weights)))

    return population.estimates(statistic)


def groups(population: Population) -> list[Estimate]:
    """The means of girls and boys with their difference, and of each category of ``by``."""
    sample = population.sample
    estimates = []
    boy = sample.boy
    if boy is not None:
        girls = boy == 0
        boys = boy == 1
        for_girls, for_boys = sample.gender_labels
        rare, joins_boys = disclosure.rare_gender(sample, boy)
        if rare.any() and joins_boys:
            boys = boys | rare
            for_boys += OR_RARE
        elif rare.any():
            girls = girls | rare
            for_girls += OR_RARE
        cells = {Name("mean", for_girls, "girls"): girls, Name("mean", for_boys, "boys"): boys}
        estimates += _group_means(population, cells, "a gender", has_differences=True)
        estimates += _gender_gap(population, girls, boys)
    by = sample.roles.by
    if by and by not in sample.population_columns:  # which would only repeat the mean of all
        cells = {}
        for (value, in_file), words in zip(sample.levels(by).items(), sample.level_labels(by)):
            rows = (sample.frame[by] == value).to_numpy()
            if rows.any():
                cells[Name("mean", f"{sample.label(by)}: {words}", f"{by}={in_file}")] = rows
        has_differences = by in sample.predictors or by in sample.roles.genders
        estimates += _group_means(population, cells, sample.mention(by), has_differences)
    if not sample.class_names:
        return estimates
    measure = f"Percent “{sample.class_labels[-1]}”"
    return [row._replace(name=row.name._replace(event_meaning=measure)) for row in estimates]


def gap_label(sample: Sample) -> str:
    """What the gender gap is called."""
    girls, boys = sample.gender_labels
    return f"{boys} minus {in_sentence(girls)}"


def logistic_events(population: Population, cuts: list[float]) -> list[Event]:
    """What a logistic regression predicts: a class, a score above each cut, or a low level."""
    sample = population.sample
    if sample.class_names:
        events = _classes(sample)
        if len(events) > 2:
            return events
        # Of two classes, the reference would only repeat the other with the other sign.
        first = next(iter(sample.levels(sample.outcome)))
        is_first_reference = sample.references.get(sample.outcome, first) == first
        return events[1:] if is_first_reference else events[:1]
    if cuts:
        return [_above(cut) for cut in dict.fromkeys(cuts)]
    values = np.unique(population.outcome)
    if len(values) == 2:
        return [_above(values[0])]
    limits = sample.level_limits
    if not limits:
        return []
    if sample.assessment == "PISA":
        return [below_level_2(limits)]
    return [Event("below_400", "Below the low benchmark", lambda y: y < limits[0])]


def below_level_2(limits: tuple[float, ...]) -> Event:
    """Falling short of PISA's baseline. ``limits`` are the lower ones of Level 2 and up."""
    return _between("below_level2", "Below Level 2", -np.inf, limits[0])


def _levels(sample: Sample) -> list[Event]:
    limits = sample.level_limits
    if sample.assessment != "PISA" or not limits:
        return []
    events = [below_level_2(limits)]
    upper_limits = [*limits[1:], np.inf]
    for level, (low, high) in enumerate(zip(limits, upper_limits), start=2):
        events.append(_between(f"level{level}", f"Level {level}", low, high))
    return events


def _benchmarks(sample: Sample) -> list[Event]:
    if sample.assessment == "PISA":
        return []
    return [_at_or_above(benchmark) for benchmark in sample.level_limits]


def _between(name: str, meaning: str, low: float, high: float) -> Event:
    """A score on the limit of one of PISA's levels is in the lower level."""
    return Event(name, meaning, lambda y: (y > low) & (y <= high))


def _at_or_above(score: float) -> Event:
    """A score on a benchmark of TIMSS or PIRLS has reached it."""
    return Event(f"at_or_above_{score:g}", f"At or above {score:g}", lambda y: y >= score)


def _above(cut: float) -> Event:
    return Event(f"above_{cut:g}", f"Above {cut:g}", lambda y: y > cut)


def _classes(sample: Sample) -> list[Event]:
    withheld = disclosure.withheld_classes(sample)
    return [
        _in_class(code, name, label, withheld.get(code, ""))
        for code, (name, label) in enumerate(zip(sample.class_names, sample.class_labels))
    ]


def _in_class(code: int, name: str, label: str, note: str) -> Event:
    return Event(name, f"“{label}”", lambda y: y == code, note)


def _without_extreme(percentile: Estimate, y: Array) -> Estimate:
    """Rounded outward if it is one of the last few rows' values. The interval's middle is that too."""
    value = percentile.estimate
    if not (disclosure.is_handful(y <= value) or disclosure.is_handful(y >= value)):
        return percentile
    return percentile._replace(
        estimate=disclosure.rounded_outward(value, y),
        estimate_low=disclosure.rounded(percentile.estimate_low, y, math.floor),
        estimate_high=disclosure.rounded(percentile.estimate_high, y, math.ceil),
        note=percentile.note or disclosure.ROUNDED,
    )


def _as_number(population: Population) -> Callable[[Array], Array]:
    """What to average: the outcome, or for classes 100 in the last and 0 in the others."""
    classes = population.sample.class_names
    if classes:
        return lambda y: 100 * (y == len(classes) - 1)
    return lambda y: y


def _group_means(
    population: Population, cells: Mapping[Name, Array], label: str, has_differences: bool
) -> list[Estimate]:
    """The mean in each category of one column, less what would give a small one away.

    The rows in no category may be such a one. If a table ``has_differences`` between the categories,
    one mean would then give all the others, so none is shown.
    """
    if not cells:
        return []
    notes = disclosure.withheld_means(population.sample, cells, population.groups)
    in_no_category = ~np.any(list(cells.values()), axis=0)
    if disclosure.reveals_rows(population.sample, in_no_category):
        reason = disclosure.missing_reason(label)
        if has_differences:
            notes = dict.fromkeys(cells, reason) | notes
        elif not notes:
            notes = {min(cells, key=lambda name: cells[name].sum()): reason}
    without_count = disclosure.withheld_counts(cells)
    estimates = []
    for name, rows in cells.items():
        (row,) = _group_mean(population, rows, name._replace(note=notes.get(name, "")))
        estimates.append(row._replace(n=None) if name in without_count else row)
    return estimates


def _group_mean(population: Population, rows: Array, name: Name) -> list[Estimate]:
    as_number = _as_number(population)
    return population.estimates(lambda y, weights: {name: average(as_number(y), weights)}, rows)


def _gender_gap(population: Population, girls: Array, boys: Array) -> list[Estimate]:
    """The difference is replicated as one statistic, since girls and boys share schools."""
    as_number = _as_number(population)
    is_boy = boys[girls | boys]
    note = disclosure.SECOND_CELL if disclosure.is_last_class_withheld(population.sample) else ""
    name = Name("boys_minus_girls", gap_label(population.sample), note=note)

    def statistic(y: Array, weights: Array) -> dict[Name, Array]:
        of_boys = average(as_number(y[is_boy]), weights[is_boy])
        of_girls = average(as_number(y[~is_boy]), weights[~is_boy])
        return {name: of_boys - of_girls}

    return population.estimates(statistic, girls, boys)
