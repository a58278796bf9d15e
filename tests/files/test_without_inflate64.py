import shutil
import subprocess
import sys

import pytest

from pisalab import InputError, read_table


@pytest.mark.skipif(not shutil.which("7z"), reason="needs 7z to write a Deflate64 archive")
def test_a_python_without_inflate64_does_not_call_the_archive_damaged(
    tmp_path, monkeypatch, pupils
):
    pupils.to_csv(tmp_path / "pupils.csv", index=False)
    pack = ["7z", "a", "-mm=Deflate64", "a.zip", "pupils.csv"]
    subprocess.run(pack, cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.setitem(sys.modules, "inflate64", None)
    with pytest.raises(InputError, match=r"Deflate64.*Unzip it"):
        read_table(tmp_path / "a.zip")
