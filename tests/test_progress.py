import threading

import pytest
from tqdm import tqdm

from pisalab import InputError, read_table
from pisalab.files.formats.delimited import Delimited
from pisalab.progress import BARS


def test_a_slow_read_shows_a_clock_that_stops_even_on_an_error(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv(BARS, "")
    path = tmp_path / "slow.csv"
    path.write_text("a,b\n1,2\n")
    shown = threading.Event()
    threads = []

    def display(bar, msg=None, pos=None, original=tqdm.display):
        threads.append(threading.current_thread())
        original(bar, msg, pos)
        shown.set()

    def read_until_shown(*_):
        shown.wait(60)
        raise OSError("the disk is gone")

    monkeypatch.setattr(tqdm, "display", display)
    monkeypatch.setattr(Delimited, "read", read_until_shown)
    with pytest.raises(InputError, match="the disk is gone"):
        read_table(path)
    assert "Reading slow.csv: 00:" in capsys.readouterr().err
    assert not threads[0].is_alive()
