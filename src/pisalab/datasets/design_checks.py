"""What an assessment's file leaves open about its design: it is resolved here, or the user is asked."""

import re
from collections import Counter
from dataclasses import replace

from pisalab.datasets.cycles import YEAR
from pisalab.datasets.names import all_present, first_present
from pisalab.datasets.request import Request
from pisalab.datasets.sample import POSITION, Sample
from pisalab.display import listing
from pisalab.errors import InputError

#: What surveys call a weight: TOTWGTS, MATWGT, SENWT, SPFWT0, W_FSTUWT, student_weight and so on.
WEIGHT_NAME = re.compile(r".*(WGT|WGHT|WEIGHT|GEWICHT).*|.*WT\d*|W_FS.*", re.IGNORECASE)
#: The IEA's factors and adjustments, whose product is a weight.
WEIGHT_FACTOR_NAME = re.compile(r"WGT(ADJ|FAC).*", re.IGNORECASE)
#: A name with a number from 1 up. PIAAC's SPFWT0 is the final weight, and not a replicate.
NUMBERED_NAME = re.compile(r"(?P<prefix>.*\D)0*[1-9]\d*")
FEWEST_REPLICATES = 10  # columns that differ only in their number


def with_checked_design(sample: Sample, request: Request, names: list[str]) -> Sample:
    """The sample with a row for each student, and without default predictors that it lacks.

    ``names`` are all columns of the file. A weight or a cycle that is in doubt is refused.
    """
    if not request.weight:
        _refuse_unused_weight(sample, names)
    sample = _with_teacher_links_merged(sample, names)
    _refuse_unknown_cycle(sample)
    if not request.predictors:
        sample = _without_empty_predictors(sample)
    return sample


def _refuse_unused_weight(sample: Sample, names: list[str]) -> None:
    """Plausible values come from a survey, whose unweighted mean describes no population."""
    has_plausible_values = sample.is_assessment or sample.domain or len(sample.roles.outcome) > 1
    if sample.roles.weight or not has_plausible_values:
        return
    unused = [name for name in names if name not in sample.frame and _is_weight_name(name)]
    prefixes = _replicate_prefixes(unused)
    weights = [name for name in unused if _prefix(name) not in prefixes]
    if not weights:
        return
    message = (
        "The file is a survey's, but no weight is in use, so its estimates would describe no "
        f"population. Set weight to {listing(weights, 'or')}, as the survey's manual advises, "
        "or to none for an unweighted analysis."
    )
    if prefixes and not sample.is_assessment:
        message += (
            f" For standard errors, also set replicates to {listing(prefixes, 'or')}, "
            "and replication to the manual's method."
        )
    raise InputError(message)


def _is_weight_name(name: str) -> bool:
    return bool(WEIGHT_NAME.fullmatch(name)) and not WEIGHT_FACTOR_NAME.fullmatch(name)


def _prefix(name: str) -> str:
    """A numbered column's name without its number, or nothing for any other column."""
    match = NUMBERED_NAME.fullmatch(name)
    return match["prefix"] if match else ""


def _replicate_prefixes(weights: list[str]) -> list[str]:
    """The names, without their numbers, of the sets of replicates among these weights."""
    counts = Counter(_prefix(name) for name in weights)
    return [prefix for prefix, count in counts.items() if prefix and count >= FEWEST_REPLICATES]


def _with_teacher_links_merged(sample: Sample, names: list[str]) -> Sample:
    """One row for each student, where the file has one for each of a student's teachers.

    A teacher weight divides the student's weight among those rows. Adding it up again changes no
    estimate, and no student is then counted twice, or both trained on and held out.
    """
    conventions = sample.conventions
    frame = sample.frame
    student_ids = all_present(frame, conventions.student)
    has_teachers = first_present(names, *conventions.teacher)
    if not has_teachers or not first_present(student_ids, conventions.student[-1]):
        return sample
    keys = [*sample.population_columns, *student_ids]
    is_repeated = frame.duplicated(keys) & frame[keys].notna().all(axis=1)
    if not is_repeated.any():
        return sample

    weight_columns = [_teacher_weight(sample, names), *sample.roles.replicates]
    by_student = frame.groupby(keys)
    counts = by_student.nunique(dropna=False).drop(columns=weight_columns)
    counts = counts.drop(columns=POSITION, errors="ignore")
    differing = counts.columns[counts.max() > 1]
    of_teachers = [name for name in differing if name in sample.roles.matched]
    if len(differing) > len(of_teachers):
        raise InputError(
            "The file has a row for each link of a student to a teacher, and a student's rows "
            f"differ in {listing(differing)}. Leave out what describes the teachers, or save one "
            "row for each student, with the teachers' mean. If the file stacks several cycles, "
            "add a column YEAR."
        )
    merged = frame.copy()
    merged.update(by_student[weight_columns].transform("sum", min_count=1))
    sample = replace(sample, frame=merged).keep(~is_repeated, "With their teacher links merged")
    return sample.without_predictors(dict.fromkeys(of_teachers, "about one of several teachers"))


def _teacher_weight(sample: Sample, names: list[str]) -> str:
    """The sample's weight, provided that it is one which a student's teachers share."""
    weight = sample.roles.weight
    teacher_weights = all_present(names, sample.conventions.teacher_weights)
    if weight and weight in teacher_weights:
        return weight
    remedy = "Give the student file instead."
    if teacher_weights:
        remedy = f"Set weight to {listing(teacher_weights, 'or')}, or give the student file."
    raise InputError(
        "The file has a row for each link of a student to a teacher, so a student with two "
        f"teachers would count twice. {remedy}"
    )


def _refuse_unknown_cycle(sample: Sample) -> None:
    """The IEA changed its jackknife after 2011, and its files have no column that gives the cycle."""
    if not sample.roles.replicates or sample.replication or YEAR in sample.frame:
        return
    methods = {cycle.replication for cycle in sample.cycles}
    if len(methods) > 1:
        years = [cycle.year for cycle in sample.cycles]
        raise InputError(
            f"The standard errors of {sample.assessment} depend on the cycle, and the file's name "
            f"does not give it. Set year to {listing(years, 'or')}."
        )


def _without_empty_predictors(sample: Sample) -> Sample:
    """The default predictors that these rows have, since a country may leave out a scale."""
    empty = [name for name in sample.predictors if sample.frame[name].isna().all()]
    if not empty:
        return sample
    predictors = [measure for measure in sample.roles.predictors if measure[0] not in empty]
    roles = replace(sample.roles, predictors=predictors)
    reading = sample.reading | {"default predictors left out as empty": listing(empty)}
    return replace(sample, roles=roles, reading=reading)
