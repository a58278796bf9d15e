"""Where a sample's rows come from, in words for a sentence."""

from pathlib import Path

from pisalab.datasets.sample import Sample
from pisalab.display import listing

MOST_COUNTRIES_NAMED = 6  # more are only counted


def data_name(sample: Sample) -> str:
    """The survey, or else the file without its folder."""
    if sample.is_assessment:
        return survey_name(sample)
    if sample.stacked and all(sample.stacked):
        return f"the files {listing(Path(source).name for source in sample.stacked)}"
    if sample.source:
        return f"the file {Path(sample.source).name}"
    return "the table that was given"


def survey_name(sample: Sample) -> str:
    """The assessment with its cycles and countries, as in "PISA 2018 in Türkiye"."""
    if sample.synthetic:
        return "the synthetic stand-in"
    populations = sample.populations().values()
    years = sorted({population.year for population in populations if population.year})
    codes = {population.country_code for population in populations} - {"all"}
    countries = sorted({sample.population_label(code) for code in codes} - {""})
    name = sample.assessment
    if years:
        name += f" {listing(years)}"
    if len(countries) > MOST_COUNTRIES_NAMED:
        name += f" in {len(countries)} countries"
    elif countries:
        name += f" in {listing(countries)}"
    return name
