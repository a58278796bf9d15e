"""Recognizing the sample of Aksu, Güzeller and Eser (2019), whichever file it comes from."""

from pisalab.datasets.published import PREDICTORS
from pisalab.datasets.sample import Sample


def is_papers_data(sample: Sample) -> bool:
    """Whether these are the paper's rows and variables in any file, or the stand-in for them."""
    names = [name.upper() for name in [*sample.predictors, *sample.roles.outcome[:1]]]
    if sorted(names) != sorted([*PREDICTORS, "PV1SCIE"]) or sample.roles.categorical:
        return False
    if sample.synthetic:
        return len(sample.frame) == sample.flow[0][1]
    y, answers = sample.frame[sample.outcome], sample.frame[sample.predictors]
    means = [round(y.head(rows).mean(), 1) for rows in (5895, 1000, 250)]
    alike = means == [422.5, 425.6, 408.5] and round(answers.mean().sum(), 1) == 199.9
    return alike and (len(y), answers.count().sum()) == (5895, 27721)
