"""Recognizing the sample of Aksu, Güzeller and Eser (2019), whichever file it comes from."""

from pisalab.datasets.published import PREDICTORS
from pisalab.datasets.sample import Sample

# Aggregates of Turkey's 2015 file, which other rows, or the same in another order, would not match.
STUDENTS = 5895
MEAN_SCORE_OF_FIRST_ROWS = {STUDENTS: 422.5, 1000: 425.6, 250: 408.5}
SUM_OF_PREDICTOR_MEANS = 199.9
PREDICTOR_VALUES = 27721  # that are not missing


def is_papers_data(sample: Sample) -> bool:
    """Whether these are the paper's rows and variables in any file, or the stand-in for them."""
    if not _has_papers_variables(sample):
        return False
    if sample.synthetic:
        _, rows_in_file = sample.flow[0]
        return len(sample.frame) == rows_in_file
    return _has_papers_rows(sample)


def _has_papers_variables(sample: Sample) -> bool:
    if sample.roles.categorical:
        return False
    names = [name.upper() for name in [*sample.predictors, *sample.roles.outcome[:1]]]
    return sorted(names) == sorted([*PREDICTORS, "PV1SCIE"])


def _has_papers_rows(sample: Sample) -> bool:
    scores = sample.frame[sample.outcome]
    predictors = sample.frame[sample.predictors]
    mean_scores = {rows: round(scores.head(rows).mean(), 1) for rows in MEAN_SCORE_OF_FIRST_ROWS}
    return bool(
        mean_scores == MEAN_SCORE_OF_FIRST_ROWS
        and round(predictors.mean().sum(), 1) == SUM_OF_PREDICTOR_MEANS
        and len(scores) == STUDENTS
        and predictors.count().sum() == PREDICTOR_VALUES
    )
