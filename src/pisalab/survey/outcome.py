"""The outcome of one population: its distribution, its levels, and the means of its groups."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pisalab.datasets.sample import Sample
from pisalab.stats.metrics import average
from pisalab.stats.survey import percentiles, standard_deviation
from pisalab.survey.estimates import Estimate, Name
from pisalab.survey.population import Population

Array = np.ndarray
PERCENTILES = np.array([5, 10, 25, 50, 75, 90, 95])


class Event(NamedTuple):
    """Something that is true or false of each row's outcome, as being at a level is."""

    name: str
    meaning: str
    occurs: Callable[[Array], Array]  # given one plausible value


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

    return population.estimates(statistic)


def levels(population: Population) -> list[Estimate]:
    """The percent at each of PISA's levels, at or above each benchmark, or in each class."""
    sample = population.sample
    events = [*_levels(sample), *_benchmarks(sample)]
    events += [_in_class(code, name, name) for code, name in enumerate(sample.class_names)]
    if not events:
        return []
    names = [Name("percent", event.meaning, event.name, limits=(0, 100)) for event in events]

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
        estimates += _group_mean(population, boy == 0, Name("mean", "Girls", "girls"))
        estimates += _group_mean(population, boy == 1, Name("mean", "Boys", "boys"))
        estimates += _gender_gap(population, girls=boy == 0, boys=boy == 1)
    by = sample.roles.by
    if by:
        for value, words in sample.levels(by).items():
            rows = (sample.frame[by] == value).to_numpy()
            name = Name("mean", f"{sample.label(by)}: {words}", f"{by}={words}")
            estimates += _group_mean(population, rows, name)
    return estimates


def logistic_events(population: Population, cuts: list[float]) -> list[Event]:
    """What a logistic regression predicts: a class, a score above each cut, or a low level."""
    sample = population.sample
    if sample.class_names:
        events = [
            _in_class(code, name, f"“{name}”") for code, name in enumerate(sample.class_names)
        ]
        # Of two classes, the first would only repeat the second with the other sign.
        return events[1:] if len(events) == 2 else events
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


def _in_class(code: int, name: str, meaning: str) -> Event:
    return Event(name, meaning, lambda y: y == code)


def _as_number(population: Population) -> Callable[[Array], Array]:
    """What to average: the outcome, or for classes 100 in the last and 0 in the others."""
    classes = population.sample.class_names
    if classes:
        return lambda y: 100 * (y == len(classes) - 1)
    return lambda y: y


def _group_mean(population: Population, rows: Array, name: Name) -> list[Estimate]:
    as_number = _as_number(population)
    return population.estimates(lambda y, weights: {name: average(as_number(y), weights)}, rows)


def _gender_gap(population: Population, girls: Array, boys: Array) -> list[Estimate]:
    """The difference is replicated as one statistic, since girls and boys share schools."""
    as_number = _as_number(population)
    is_boy = boys[girls | boys]

    def statistic(y: Array, weights: Array) -> dict[Name, Array]:
        of_boys = average(as_number(y[is_boy]), weights[is_boy])
        of_girls = average(as_number(y[~is_boy]), weights[~is_boy])
        return {Name("boys_minus_girls", "Boys minus girls"): of_boys - of_girls}

    return population.estimates(statistic, girls, boys)
