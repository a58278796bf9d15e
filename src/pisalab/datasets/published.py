"""What the papers and the OECD published: designs, printed tables and country means."""

from functools import cache

import pandas as pd

from pisalab.paths import bundled

#: What predicts a PISA score unless the user chooses: the five of Aksu, Güzeller and Eser (2019).
PREDICTORS = ["DISCLISCI", "ENVAWARE", "INSTSCIE", "SCIEEFF", "SMINS"]


def published(name: str) -> pd.DataFrame:
    """A table of the ``data`` folder, by its file's stem."""
    return pd.read_csv(bundled("data") / f"{name}.csv")


@cache
def country_names() -> dict[str, str]:
    """Each country's name, by its code."""
    return published("countries").set_index("country")["name"].to_dict()
