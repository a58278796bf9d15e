"""What a sample's design allows: PISA's standard errors, or a reason why there are none."""

import numpy as np

from pisalab.datasets import pisa
from pisalab.datasets.sample import Sample
from pisalab.stats.survey import Weightings, fay


def replicated(sample: Sample) -> tuple[Weightings, str]:
    """The final and replicate weights, or the final alone with what is wrong with the others."""
    weight, replicates = sample.weights(), sample.frame[sample.roles.replicates].to_numpy(float)
    count, problem = replicates.shape[1], ""
    if not sample.roles.weight:
        problem = "There is no student weight."
    elif count != pisa.N_REPLICATES:
        problem = f"The file has {count} of the {pisa.N_REPLICATES} replicate weights."
    elif np.isnan(replicates).any():
        problem = "Some replicate weights are missing."
    elif not _belong(weight, replicates):
        problem = f"The replicate weights do not belong to the weight {sample.roles.weight}."
    return fay(weight, replicates[:, :0] if problem else replicates), problem


def _belong(weight: np.ndarray, replicates: np.ndarray) -> bool:
    """A student's replicate weights average to about the weight that they were made from."""
    return bool(np.median(np.abs(replicates.mean(axis=1) / weight - 1)) < 0.1)


def missing_draws(sample: Sample) -> str:
    """What is lacking among the outcome's plausible values, or nothing."""
    found = len(sample.roles.outcome)
    if sample.domain:
        expected = pisa.expected_draws(sample.file_columns, sample.domain)
    else:  # renamed plausible values, or an ordinary variable
        expected = 10 if found > 5 else 5 if found > 1 else 1
    return (
        f"The outcome has {found} of the {expected} plausible values." if found < expected else ""
    )
