import pandas as pd
import pyreadstat
import pytest

from pisalab import InputError, read_table


def test_declared_codes_are_missing_in_their_own_column_only(tmp_path):
    frame = pd.DataFrame({"a": [1.0, 2, 95, 99], "b": [1.0, 2, 3, 99]})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", missing_ranges={"a": [{"lo": 95, "hi": 99}]})
    with pytest.raises(InputError, match="Column b holds 99"):
        read_table(tmp_path / "a.sav")
    read = read_table(tmp_path / "a.sav", missing="b=none")
    assert (read.a.count(), read.a.mean(), read.b.max()) == (2, 1.5, 99)


@pytest.mark.parametrize(
    ("name", "values", "kept"),
    [
        ("ESCS", [-1.2, 0.3, 95, 99], 2),
        ("SMINS", [0, 99, 999, 99999999], 3),
        ("IMMIG", [1, 3, 5, 9], 2),
        ("ST097Q01TA", [1, 4, 5, 9], 2),
        ("ST013Q01TA", [1, 5, 6, 99], 3),
        ("ST013Q01TA", [1, 4, 5, 6], 4),
        ("ST001D01T", [7, 8, 9, 9], 4),
        ("PV2SCIE", [400, 450, 500, 997], 4),
        ("W_FSTUWT", [1, 2, 3, 99], 4),
    ],
)
def test_codes_left_in_a_pisa_export(save, name, values, kept):
    frame = read_table(
        save(pd.DataFrame({"CNTSCHID": 1, "PV1SCIE": 400.5, name: values})), year=2018
    )
    assert frame[name].dropna().tolist() == values[:kept]
    assert frame.attrs["missing_codes"].get(name, 0) == 4 - kept


@pytest.mark.parametrize("code", [99, 999, -99])
def test_a_lookalike_in_another_table_must_be_settled(save, code):
    path = save(pd.DataFrame({"age": [14, 15, 16, code], "percent": [45, 72, 88, 99]}))
    with pytest.raises(InputError, match=f"Column age holds {code}"):
        read_table(path)
    assert read_table(path, missing=f"age={code}").count().tolist() == [3, 4]
    assert read_table(path, missing={"age": [code]}).count().tolist() == [3, 4]
    assert read_table(path, missing=[code]).age.count() == 3
    for data in ("none", "age=none", []):
        assert read_table(path, missing=data).age.iloc[-1] == code
