"""What a sample's design allows: PISA's standard errors, or a reason why there are none."""

import numpy as np

from pisalab.datasets import pisa
from pisalab.datasets.sample import Sample
from pisalab.parameters import Settings
from pisalab.stats.survey import Weightings, fay


def replicated(sample: Sample, settings: Settings) -> tuple[Weightings, str]:
    """The final and replicate weights, or the final alone with what is wrong with the others."""
    weight, replicates = sample.weights(), sample.frame[sample.roles.replicates].to_numpy(float)
    count, problem = replicates.shape[1], ""
    if not sample.roles.weight:
        problem = "There is no student weight."
    elif count == 0 or (count != pisa.N_REPLICATES and (sample.is_pisa or not settings.replicates)):
        problem = f"The file has {count} of the {pisa.N_REPLICATES} replicate weights."
    elif np.isnan(replicates).any():
        problem = "Some replicate weights are missing."
    elif not _belong(weight, replicates):
        problem = f"The replicate weights do not belong to the weight {sample.roles.weight}."
    return fay(weight, replicates[:, :0] if problem else replicates), problem


def _belong(weight: np.ndarray, replicates: np.ndarray) -> bool:
    """A student's replicate weights average to about the weight that they were made from."""
    return bool(np.median(np.abs(replicates.mean(axis=1) / weight - 1)) < 0.1)


def missing_draws(sample: Sample, settings: Settings) -> str:
    """What is lacking among the outcome's plausible values, or nothing."""
    if not sample.domain or settings.plausible_values:
        return ""
    found, expected = (
        len(sample.roles.outcome),
        pisa.expected_draws(sample.file_columns, sample.domain),
    )
    return (
        f"The outcome has {found} of the {expected} plausible values." if found < expected else ""
    )
