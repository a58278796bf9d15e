import gzip
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import polars_readstat
import pyreadstat
import pytest
import rdata
from pandas.testing import assert_frame_equal
from rdata.conversion.to_r import build_r_list

from pisalab import InputError, read_table
from pisalab.files import reader
from pisalab.files.formats import source
from pisalab.paths import cache_folder

FRAME = pd.DataFrame(
    {
        "CNT": ["TUR", "FIN", "TUR", "FIN"],
        "SCHOOLID": ["00012", "00012", "00013", "00014"],
        "ESCS": [0.25, np.nan, -1.5, 2.0],
        "books": [3.0, 1.0, 2.0, 1.0],
    }
)
FOR_R = FRAME.set_axis(FRAME.columns.astype(object), axis=1).assign(
    CNT=pd.Categorical(FRAME.CNT, pd.Index(["FIN", "TUR"], dtype=object)),
    SCHOOLID=FRAME.SCHOOLID.astype("string[python]"),
)
WRITERS = {
    "a.sav": lambda path: pyreadstat.write_sav(FRAME, path),
    "a.SAV": lambda path: pyreadstat.write_sav(FRAME, path, row_compress=True),
    "a.zsav": lambda path: pyreadstat.write_sav(FRAME, path, compress=True),
    "a.dta": lambda path: FRAME.to_stata(path, write_index=False),
    "a.rds": lambda path: rdata.write_rds(path, FOR_R),
    "a.RDA": lambda path: rdata.write_rda(path, {"students": FOR_R}),
    "a [1].parquet": FRAME.to_parquet,
    "a.XLSX": lambda path: FRAME.to_excel(path, index=False, engine="openpyxl"),
    "a.csv": lambda path: FRAME.to_csv(path, index=False),
    "a.TSV": lambda path: FRAME.to_csv(path, index=False, sep="\t"),
}


@pytest.fixture
def sav(tmp_path):
    pyreadstat.write_sav(FRAME, tmp_path / "a.sav")
    return (tmp_path / "a.sav").read_bytes()


def archive(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return path


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    before = path.read_bytes()
    assert_frame_equal(read_table(path), FRAME)
    chosen = FRAME.loc[[1, 3], ["books", "ESCS"]].reset_index(drop=True)
    assert_frame_equal(read_table(path, ["BOOKS", "escs"], "fin"), chosen)
    assert path.read_bytes() == before


@pytest.mark.skipif(not shutil.which("readstat"), reason="needs readstat to write a SAS file")
def test_sas(tmp_path):
    pyreadstat.write_sav(FRAME, tmp_path / "a.sav", column_labels={"books": "Books at home"})
    subprocess.run(
        ["readstat", "a.sav", "a.sas7bdat"], cwd=tmp_path, check=True, capture_output=True
    )
    frame = read_table(tmp_path / "a.sas7bdat")
    assert_frame_equal(frame, FRAME)
    assert frame.attrs["labels"] == {"books": "Books at home"}
    assert read_table(tmp_path / "a.sas7bdat", ["escs"], "TUR").ESCS.tolist() == [0.25, -1.5]


def test_a_long_file_keeps_its_order(tmp_path):
    polars_readstat.write_readstat(
        pl.DataFrame({"i": np.arange(300_000.0)}), str(tmp_path / "a.sav")
    )
    assert read_table(tmp_path / "a.sav").i.is_monotonic_increasing


@pytest.mark.parametrize("name", ["a.sav", "a.dta"])
def test_labelled_numbers_stay_numbers(tmp_path, name):
    write = pyreadstat.write_sav if name == "a.sav" else pyreadstat.write_dta
    write(
        FRAME,
        tmp_path / name,
        column_labels={"books": "Books at home"},
        variable_value_labels={"books": {1: "few"}},
    )
    frame = read_table(tmp_path / name)
    assert frame.books.tolist() == [3, 1, 2, 1]
    assert frame.attrs["labels"]["books"] == "Books at home"
    assert frame.attrs["value_labels"]["books"] == {1: "few"}


def test_the_student_file_is_taken_from_the_oecds_zip(tmp_path, sav):
    members = {
        "PUF/CY6_MS_CMB_STU_QQ2.sav": b"other",
        "PUF/note.txt": "Read me",
        "../../PUF/CY6_MS_CMB_STU_QQQ.sav": sav,
    }
    assert_frame_equal(read_table(archive(tmp_path / "a.ZIP", members)), FRAME)
    assert not list(cache_folder().parent.glob("PUF")) + list(cache_folder().glob("PUF"))


@pytest.mark.skipif(not shutil.which("7z"), reason="needs 7z to write a Deflate64 archive")
def test_deflate64(tmp_path):
    long = pd.concat([FRAME] * 500, ignore_index=True)
    pyreadstat.write_sav(long, tmp_path / "STU_QQQ.sav")
    (tmp_path / "A note.txt").write_text("Read me " * 100)
    subprocess.run(
        ["7z", "a", "-mm=Deflate64", "a.zip", "A note.txt", "STU_QQQ.sav"],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    assert zipfile.ZipFile(tmp_path / "a.zip").getinfo("STU_QQQ.sav").compress_type == 9
    assert_frame_equal(read_table(tmp_path / "a.zip"), long)
    content = (tmp_path / "a.zip").read_bytes()
    checksum = zipfile.ZipFile(tmp_path / "a.zip").getinfo("STU_QQQ.sav").CRC.to_bytes(4, "little")
    (tmp_path / "b.zip").write_bytes(content.replace(checksum, bytes(4)))
    with pytest.raises(InputError, match="does not match its checksum"):
        read_table(tmp_path / "b.zip")


def test_an_unclear_zip_lists_its_members(tmp_path, sav):
    with pytest.raises(InputError, match=r"several data files: one\.sav, two\.sav"):
        read_table(archive(tmp_path / "a.zip", {"one.sav": sav, "two.sav": sav}))


def test_a_zip_that_expands_without_bound_is_refused(tmp_path):
    with pytest.raises(InputError, match="times its own size"):
        read_table(archive(tmp_path / "a.zip", {"a.csv": bytes(110 << 20)}))


def test_a_damaged_member_leaves_nothing_in_the_cache(tmp_path, sav, monkeypatch):
    monkeypatch.setenv("PISALAB_CACHE", str(tmp_path / "cache"))
    damaged = bytearray(archive(tmp_path / "a.zip", {"a.sav": sav}).read_bytes())
    damaged[100:110] = bytes(10)
    (tmp_path / "a.zip").write_bytes(damaged)
    with pytest.raises(InputError, match="damaged"):
        read_table(tmp_path / "a.zip")
    assert not list((tmp_path / "cache" / "unzipped").iterdir())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", "\n<!DOCTYPE html><html>404</html>", "web page"),
        ("a.zip", b"PK\x03\x04 and no more", "cut off"),
        ("a.sav", "a,b\n1,2\n", "not what its extension says"),
        ("a.rda", "a,b\n1,2\n", "not what its extension says"),
        ("a.sas7bdat", "a,b\n1,2\n", "not what its extension says"),
        ("a.format.sas", "proc format;", r"\.sas7bdat"),
        ("INT_STU12.txt", "TUR0000001 12 3\n" * 5, "fixed-width"),
        ("a.txt", "name hours\nAda 12\nBo 3\n", "separated by spaces"),
        ("a.xls", "<html><body><table><tr><td>1</td></tr></table>", "table saved as a web page"),
        ("a.sav", b"\x1c\0\0\0\0\0\0\0ENCRYPTEDSAV\x15\0\0\0", "password"),
        ("a.pdf", "%PDF", r"\.csv"),
        ("a.csv", "", "empty"),
        ("a.csv", "a,b\n", "no rows"),
    ],
)
def test_a_wrong_file_is_named_for_what_it_is(save, name, content, message):
    with pytest.raises(InputError, match=message) as error:
        read_table(save(content, name))
    assert name in str(error.value)


@pytest.mark.parametrize("options", [{}, {"row_compress": True}, {"compress": True}])
@pytest.mark.parametrize("country", [None, "TUR"])
def test_a_truncated_sav_is_not_read_in_part(tmp_path, options, country):
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(pd.concat([FRAME] * 500), path, **options)
    kept_bytes = path.stat().st_size * 3 // 4
    kept_bytes -= kept_bytes % 8  # SPSS stores values in blocks of eight bytes
    path.write_bytes(path.read_bytes()[:kept_bytes])
    with pytest.raises(InputError, match="cut off"):
        read_table(path, country=country)


@pytest.mark.parametrize("what", ["bytes", "rows", "columns"])
@pytest.mark.parametrize("name", ["a.sav", "a.csv"])
def test_limits(tmp_path, monkeypatch, what, name):
    monkeypatch.setitem(source.LIMITS, what, 3)
    WRITERS[name](tmp_path / name)
    with pytest.raises(InputError, match=f"limit of 3 {what}"):
        read_table(tmp_path / name)


def test_unknown_names_get_the_near_ones(save):
    path = save(FRAME)
    with pytest.raises(InputError, match="Did you mean ESCS"):
        read_table(path, ["ESC"])
    with pytest.raises(InputError, match="It has FIN, TUR"):
        read_table(path, country="NOR")
    with pytest.raises(InputError, match=r"Did you mean data\.csv"):
        read_table(path.replace("data.csv", "dta.csv"))


def test_a_read_is_cached_until_the_file_changes(save, monkeypatch):
    path = Path(save("a\n1\n"))
    read_table(path)
    with monkeypatch.context() as patch:
        patch.setattr(reader, "open_source", None)
        assert read_table(path).a.item() == 1
    stamp = path.stat()
    path.write_text("a\n2\n")
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert read_table(path).a.item() == 2


def test_a_damaged_cache_entry_is_computed_again(save, monkeypatch, tmp_path):
    monkeypatch.setenv("PISALAB_CACHE", str(tmp_path / "cache"))
    path = save(FRAME)
    read_table(path)
    entries = list((tmp_path / "cache" / "tables").iterdir())
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-9])
    assert entries and read_table(path).equals(FRAME)


def test_numbers_stored_as_text_are_numbers(spss):
    assert read_table(spss({"gpa": ["3.1", "2.75", ""]})).gpa.sum() == 5.85


def test_accented_text_that_fills_its_field_in_old_stata(tmp_path):
    frame = pd.DataFrame({"group": ["Schüler A", "Schüler B"]})
    frame.to_stata(tmp_path / "a.dta", write_index=False, version=117)
    assert read_table(tmp_path / "a.dta").equals(frame)


def test_encoding_decodes_an_old_spss_file(spss):
    path = spss({"okul": ["XiYli"]})
    path.write_bytes(path.read_bytes().replace(b"XiYli", "Şişli".encode("cp1254")))
    assert read_table(path, encoding="cp1254").okul.item() == "Şişli"


@pytest.mark.parametrize("country", [792, "792", "turkey"])
def test_a_numeric_country_by_its_number_or_its_label(spss, country):
    path = spss({"country": [792.0, 246], "score": [1.0, 2]}, {"country": {792: "Turkey"}})
    assert read_table(path, country=country).score.tolist() == [1]


def rds(path, values, attributes):
    """An R file whose one column has these attributes."""
    convert = rdata.conversion.convert_python_to_r_object
    frame = pd.DataFrame(np.array(values)[:, None], columns=pd.Index(["x"], dtype=object))
    data = rdata.conversion.convert_python_to_r_data(frame)
    column = data.object.value[0]
    column.attributes = build_r_list(
        [(build_r_sym(name), convert(value)) for name, value in attributes.items()]
    )
    column.info.attributes = True
    column.info.object = "class" in attributes
    rdata.unparser.unparse_file(path, data)
    return path


def build_r_sym(name):
    return rdata.conversion.to_r.ConverterFromPythonToR().convert_to_r_sym(name)


def test_rs_long_integers(tmp_path):
    bits = np.array([79200001, np.iinfo(np.int64).min]).view(float)
    frame = read_table(rds(tmp_path / "a.rds", bits, {"class": "integer64"}))
    np.testing.assert_equal(frame.x.tolist(), [79200001, np.nan])


def test_rs_factors_and_texts_keep_their_rows_and_gaps(tmp_path):
    words = ["Şişli", None, "Arts", "Şişli", "Arts"]
    frame = pd.DataFrame({"text": pd.array(words, "string[python]")})
    frame["factor"] = pd.Categorical(words, pd.Index(["Şişli", "unused", "Arts"], dtype=object))
    path = tmp_path / "a.rds"
    rdata.write_rds(path, frame.set_axis(frame.columns.astype(object), axis=1))
    for _, column in read_table(path).items():
        assert column.fillna("gap").tolist() == [word or "gap" for word in words]


def test_a_factor_with_na_among_its_levels(tmp_path):
    attributes = {"levels": np.array(["yes", "no", None]), "class": "factor"}
    frame = read_table(rds(tmp_path / "a.rds", np.int32([2, 3, 1]), attributes))
    assert frame.x.fillna("gap").tolist() == ["no", "gap", "yes"]


def test_a_column_as_rs_scale_leaves_it(tmp_path):
    path = rds(tmp_path / "a.rds", [-1.0, 0.0, 1.0], {"dim": np.array([3, 1], np.int32)})
    assert read_table(path).x.tolist() == [-1, 0, 1]


def test_an_r_file_in_a_windows_code_page(tmp_path):
    frame = pd.DataFrame([[1.0]], columns=pd.Index(["XiYli"], dtype=object))
    path = tmp_path / "a.rds"
    rdata.write_rds(path, frame, compression=None, format_version=2)
    marked = b"\x00\x04\x00\x09\0\0\0\x05XiYli"
    unmarked = b"\0\0\0\x09\0\0\0\x05"
    path.write_bytes(path.read_bytes().replace(marked, unmarked + "Şişli".encode("cp1254")))
    with pytest.raises(InputError, match="Set encoding"):
        read_table(path)
    assert list(read_table(path, encoding="cp1254")) == ["Şişli"]


def test_an_r_file_that_expands_without_bound_is_refused(save):
    with pytest.raises(InputError, match="expands past the limit"):
        read_table(save(gzip.compress(bytes(1 << 20)) * 110, "a.rds"))
