import numpy as np
import pandas as pd
from pandas.testing import assert_frame_equal

from pisalab import read_table


def test_a_frame_of_any_types_gives_floats_and_text_and_is_not_changed():
    frame = pd.DataFrame(
        {
            "track": pd.Categorical(["arts", None, "law"]),
            "books": pd.Categorical([3, 1, None]),
            "count": pd.array([1, None, 3], "Int64"),
            "passed": pd.array([True, False, None], "boolean"),
            7: np.array([1, 2.5, None], object),
        },
        index=[5, 5, 2],
    )
    frame.attrs = {"labels": {"books": "Books at home"}}
    before = frame.copy()
    read = read_table(frame)
    expected = {
        "track": ["arts", np.nan, "law"],
        "books": ["3", "1", np.nan],
        "count": [1, np.nan, 3],
        "passed": [1, 0, np.nan],
        "7": [1, 2.5, np.nan],
    }
    assert_frame_equal(read, pd.DataFrame(expected))
    assert_frame_equal(frame, before)
    assert read.attrs["labels"] == frame.attrs["labels"] == {"books": "Books at home"}


def test_a_named_index_is_a_column():
    frame = pd.DataFrame({"CNT": ["TUR", "FIN"], "score": [1, 2]}).set_index("CNT")
    assert read_table(frame, ["score"], "FIN").score.tolist() == [2]
