"""Searching a file's variables, and what is offered for one that it lacks."""

import pytest

from pisalab import InputError, load_sample, read_table, variables


@pytest.fixture
def file(spss):
    columns = {"Q1": [1, 2, 9, None], "Q2": [1, 1, 2, 2], "GRADE": [5, 6, 7, 8]}
    labels = {"Q1": "Books at home", "Q2": "Home: " + "a long question " * 5, "GRADE": "Mark"}
    return spss(columns, column_labels=labels, missing_ranges={"Q1": [9]})


def test_rows_with_a_missing_code_have_no_value(file, monkeypatch):
    monkeypatch.setattr("pisalab.datasets.search.COLUMNS_AT_ONCE", 1)
    table = variables(file, "HOME")
    assert table.name.tolist() == ["Q1", "Q2"]
    assert table.valid.tolist() == [2, 4]
    assert table.label[1].strip() in table._repr_html_()
    assert variables(file, "nothing").empty


def test_a_column_that_cannot_be_read_has_no_count(save):
    cells = [*range(30), "absent"]
    table = variables(save("a,b\n" + "".join(f"{cell},1\n" for cell in cells)))
    assert table.valid.isna().tolist() == [True, False]


@pytest.mark.parametrize("parameters", [{"predictors": "books"}, {"where": "Q11=1"}])
def test_suggestions_come_with_their_labels(file, parameters):
    with pytest.raises(InputError, match=r"Did you mean Q1 \(Books at home\).*`pisalab variables"):
        load_sample(file, outcome="GRADE", **parameters)


def test_inside_a_notebook_the_message_points_to_the_function(file, monkeypatch):
    monkeypatch.setattr("pisalab.datasets.suggestions.kernel", object)
    with pytest.raises(InputError, match=r"GRADE \(Mark\).*variables\(data, "):
        read_table(file, ["GRAD"])


def test_a_file_one_folder_up_is_suggested(file, monkeypatch):
    (file.parent / "notebooks").mkdir()
    monkeypatch.chdir(file.parent / "notebooks")
    with pytest.raises(InputError, match=r"Did you mean \.\./a\.sav, one folder up"):
        read_table("a.sav")
