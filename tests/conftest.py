import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")

MICRODATA = Path(os.environ["PISALAB_DATA"]).resolve() if os.environ.get("PISALAB_DATA") else None


@pytest.fixture(scope="session", autouse=True)
def sandbox(tmp_path_factory):
    """No test downloads anything or touches the user's own folders."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PISALAB_OFFLINE", "1")
        patch.setenv("PISALAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PISALAB_DATA", str(MICRODATA or tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def microdata():
    """The path of a real student file, or a skip that says why there is none."""

    def find(name):
        if MICRODATA is None or not (MICRODATA / name).exists():
            pytest.skip(f"needs the real student file {name} in the folder named by PISALAB_DATA")
        return MICRODATA / name

    return find
