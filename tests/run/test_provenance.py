import pytest

from pisalab import resolve
from pisalab.run.provenance import provenance


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, "6,890 students in 186 schools from PISA 2018 in Türkiye."),
        ({"where": "st004d01t = 2"}, "only those with ST004D01T = 2 (Male)."),
    ],
)
def test_the_population_is_named(microdata, values, expected):
    settings = resolve("01_data", {"data": str(microdata("PISA_STU_2018.rda")), **values})
    assert provenance(settings)["sample"].endswith(expected)


def test_a_plain_table_is_no_survey_and_its_folder_is_not_told(save, pupils):
    values = {"data": save(pupils), "outcome": "grade", "where": "track=arts"}
    record = provenance(resolve("01_data", values))
    assert (
        record["sample"]
        == f"The data are {sum(pupils.track == 'arts')} rows, only those with track = arts."
    )
    assert record["parameters"]["data"] == "data.csv"
