"""Any system's means and gaps can be read from the printed tables."""

import numpy as np
import pandas as pd
import pytest

from pisalab import Trends
from pisalab.datasets.means import Means, load_means
from pisalab.datasets.published import published


@pytest.fixture(scope="module")
def tables():
    return Trends(load_means(), oecd=True).lookup_tables()


def test_finlands_mathematics_is_as_published(tables):
    finland = tables["means_mathematics"].printed().set_index("system").loc["Finland"]
    rows = published("country_gender_means").query("country == 'FIN' and subject == 'mathematics'")
    means = rows.pivot(index="year", columns="gender", values="mean")
    for year, row in means.iterrows():
        assert finland[str(year)] == f"{row.total:.0f} ({row.boys:.0f}/{row.girls:.0f})"
    assert finland["2006"].startswith("548 ") and finland["2022"].startswith("484 ")


def test_every_system_has_a_row(tables):
    means = load_means().table
    for subject, rows in means.groupby("subject"):
        assert len(tables[f"means_{subject}"].printed()) == rows.country.nunique()


def test_a_gap_has_its_published_interval(tables):
    gaps = published("country_gender_gaps").set_index(["country", "subject", "year"])
    gap, se = gaps.loc[("FIN", "reading", 2018), ["boys_minus_girls", "se"]]
    expected = f"{gap:.1f} [{gap - 1.96 * se:.1f},\xa0{gap + 1.96 * se:.1f}]".replace("-", "−")
    assert tables["gaps_reading"].printed().set_index("system").loc["Finland", "2018"] == expected


def test_plain_means_promise_no_genders_and_no_intervals():
    rows = {
        "country": ["Zland", "Zland", "Åland"],
        "year": [2018, 2022, 2022],
        "subject": "art/design",
        "gender": "total",
        "mean": [500, 490, 400],
        "se": np.nan,
    }
    means = Means(pd.DataFrame(rows), {"Zland": "Zland", "Åland": "Åland"}, {}, False)
    [(name, table)] = Trends(means).lookup_tables().items()
    assert name == "means_art_design"
    assert table.layout().apply(table.printed())["rows"] == [
        ["Åland", "–", "400", "–"],
        ["Zland", "500", "490", "2018–2022: −10"],
    ]
    assert "boys" not in table.layout().caption and "interval" not in table.layout().note
