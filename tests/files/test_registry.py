import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pisalab import InputError, read_table
from pisalab.files import registry

CONTENT = b"a,b\n1,2\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The default data set is a tiny file, whose address is a server on loopback."""
    site = tmp_path / "site"
    site.mkdir()
    (site / "tiny.csv").write_bytes(CONTENT)
    checksum = hashlib.sha256(CONTENT).hexdigest()
    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(registry, "ADDRESS", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setitem(registry.REGISTRY, registry.DEFAULT, ("tiny.csv", checksum))
        monkeypatch.setenv("PISALAB_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("PISALAB_OFFLINE")
        yield site / "tiny.csv"
        server.shutdown()


def test_a_download_is_credited_and_then_needs_no_network(served, capsys):
    assert registry.choose_source("auto") == registry.DEFAULT
    assert "OECD" in capsys.readouterr().err
    served.unlink()
    assert read_table(registry.DEFAULT).b.item() == 2


def test_a_wrong_download_is_neither_kept_nor_replaced_by_the_stand_in(served, tmp_path):
    served.write_bytes(b"<html>")
    with pytest.raises(InputError, match="not the registered file"):
        registry.choose_source("auto")
    assert not list((tmp_path / "data").iterdir())


def test_a_changed_file_is_refused_and_left_alone(served):
    path = registry.fetch()
    path.write_bytes(b"mine")
    with pytest.raises(InputError, match="SHA-256"):
        registry.choose_source("auto")
    assert path.read_bytes() == b"mine"


@pytest.mark.parametrize("offline", [True, False])
def test_only_auto_falls_back(served, monkeypatch, offline):
    if offline:
        monkeypatch.setenv("PISALAB_OFFLINE", "1")
    else:
        served.unlink()
    assert registry.choose_source("auto") == registry.STAND_IN
    with pytest.raises(InputError, match=r"Put tiny\.csv into"):
        read_table(registry.DEFAULT)


def test_the_stand_in_resembles_the_real_file_and_shares_no_row(microdata):
    columns = ["PV1SCIE", "ESCS", "ENVAWARE", "SMINS"]
    real = read_table(microdata("PISA_STU_2015.rda"), columns)
    synthetic = read_table("stand-in", columns)
    assert ((synthetic.mean() - real.mean()).abs() / real.std()).max() < 0.15
    assert (synthetic.corr() - real.corr()).abs().max(axis=None) < 0.1
    assert (synthetic.isna().mean() - real.isna().mean()).abs().max() < 0.02
    assert len(synthetic.merge(real)) == 0
