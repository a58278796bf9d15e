"""What the papers and the OECD published: designs, printed tables and country means."""

import pandas as pd

from pisalab.paths import bundled

# The design of Aksu, Güzeller and Eser (2019).
PREDICTORS = ["DISCLISCI", "ENVAWARE", "INSTSCIE", "SCIEEFF", "SMINS"]
OUTCOME = "PV1SCIE"
METHODS = ["zscore", "minmax", "median", "adjusted_minmax"]
SIZES = [250, 500, 1000, 1500, 2000]
CUT = 425.0


def published(name: str) -> pd.DataFrame:
    """A table of the ``data`` folder, by its file's stem."""
    return pd.read_csv(bundled("data") / f"{name}.csv")


def is_turkey_2015(scores: pd.Series) -> bool:
    """Whether these are the paper's science scores in the OECD's order, whatever file they came in."""
    means = [scores.mean(), scores.iloc[:1000].mean(), scores.iloc[:250].mean()]
    return len(scores) == 5895 and [round(mean, 1) for mean in means] == [422.5, 425.6, 408.5]
