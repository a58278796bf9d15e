"""From a sample with gaps and categories to the matrix that a model gets."""

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

from pisalab.datasets.sample import Design
from pisalab.parameters import HELD_OUT


def preparer(design: Design, indicators: bool) -> ColumnTransformer:
    """Learned from these rows: numbers with gaps set to the mean, any indicators, then dummies."""
    categorical = np.array(design.categorical)
    fill = SimpleImputer(add_indicator=indicators, keep_empty_features=True)
    dummies = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return ColumnTransformer(
        [("numbers", fill, ~categorical), ("categories", dummies, categorical)]
    ).fit(design.X)


def samples(design: Design, sizes: list[int], seed: int) -> list[tuple[Design, Design]]:
    """For each size, a random sample of some groups, and all rows of the groups held out."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(design.groups.max() + 1)
    fits = np.cumsum(np.bincount(design.groups)[order]) <= HELD_OUT * len(design.y)
    held = np.isin(design.groups, order[: max(1, fits.sum())])
    pool = rng.permutation(np.flatnonzero(~held))
    return [_filled(design.rows(pool[:n]), design.rows(held)) for n in sizes]


def _filled(training: Design, test: Design) -> tuple[Design, Design]:
    prepare = preparer(training, indicators=False)

    def filled(design: Design) -> Design:
        X = prepare.transform(design.X)
        X[:, design.categorical.count(False) :] += (
            1  # dummies of 1 and 2 have a median to divide by
        )
        return design._replace(X=X)

    return filled(training), filled(test)


def within(known: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Predictions held inside the range of the outcomes that were fitted.

    Now and then a network answers an unusual student with thousands of points. Nobody would
    report that, and one such answer would outweigh a hundred repeats.
    """
    return np.clip(predicted, float(known.min()), float(known.max()))


def interpolated(frame: pd.DataFrame) -> pd.DataFrame:
    """Gaps filled along a line down the file, as Aksu et al. appear to have done."""
    return frame.interpolate(limit_direction="both")


def folds(groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A fold for each row, at random, with every group in one fold."""
    return np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % count
