import sys

import pytest

from pisalab import load_sample
from pisalab.compute import workers


@pytest.fixture(scope="package")
def sample():
    return load_sample("stand-in")


@pytest.fixture
def fitted(tmp_path, monkeypatch):
    """The tasks that this process computed, and did not take from the cache."""
    monkeypatch.setenv("PISALAB_CACHE", str(tmp_path / "cache"))
    tasks = []
    run = workers._run
    monkeypatch.setattr(workers, "_run", lambda *given: tasks.append(given[2]) or run(*given))
    return tasks


@pytest.fixture
def notebook():
    """Run a cell as a notebook does, and give the notebook's variables."""
    variables = {"__name__": "__main__"}

    def run(cell):
        exec(cell, variables)
        return variables

    return run


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    """Write the user's ``lab/util.py``, and forget its import as a restart of Python would."""
    (tmp_path / "lab").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        sys.modules.pop("lab", None)
        sys.modules.pop("lab.util", None)

    def write(source):
        (tmp_path / "lab" / "util.py").write_text(source)
        forget()

    yield write
    forget()
