import numpy as np
import openpyxl
import pytest

from pisalab import InputError, read_table


@pytest.mark.parametrize(
    "text",
    [
        "a;b\n1,5;2,5\n",
        "a;b\n1.5;2.5\n",
        "\ufeffa,b\r\n1.5,2.5\r\n",
        "a,b\r1.5,2.5",
        "Results of 2015, by pupil\n\na;b\n1,5;2,5\n",
        "Results;\n;\na;b\n;\n1,5;2,5\n;\n",
        "sep=;\n a ; b \n 1,5 ; 2,5 \n",
        'a,b\n"1,5","2,5"\n',
        '"","a","b"\n"1",1.5,2.5\n',
        "a\tb\t\n1,5\t2,5\t\nSource: our survey\n",
    ],
)
def test_files_as_people_save_them(save, text):
    assert read_table(save(text)).to_dict("list") == {"a": [1.5], "b": [2.5]}


def test_one_column_of_decimal_commas(save):
    assert read_table(save("a\n1,5\n2,5\n3,5\n")).a.tolist() == [1.5, 2.5, 3.5]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1254", "Eğitim"), ("utf-16", "Eğitim"), ("utf-8", "Eğitim"), ("cp1252", "Größe")],
)
def test_encodings(save, encoding, name):
    assert list(read_table(save(f"{name};b\n1;2\n".encode(encoding)))) == [name, "b"]


def test_encoding_overrides(save):
    path = save("Łódź;b\n1;2\n".encode("cp1250"))
    assert list(read_table(path, encoding="cp1250")) == ["Łódź", "b"]
    with pytest.raises(InputError, match="not utf-8 text"):
        read_table(path, encoding="utf-8")


def test_thousands_are_read_only_where_the_file_proves_them(save):
    assert read_table(save("a;b\n1.234;2,5\n")).a.item() == 1234
    assert read_table(save('a,b\n"1,234",2.5\n')).a.item() == 1234
    with pytest.raises(InputError, match=r"row 2: '1\.234' could have decimals or thousands"):
        read_table(save("a;b\n1.234;2\n"))


def test_a_stray_word_is_named_with_its_row(save):
    path = save("Title\na,b\n1,2\nabsent,3\n2,4\n")
    with pytest.raises(InputError, match="Column a holds numbers, but row 4 has 'absent'"):
        read_table(path)
    assert read_table(path, missing="absent").a.isna().tolist() == [False, True, False]
    assert read_table(path, text=["a"]).a.tolist() == ["1", "absent", "2"]


def test_totals_below_a_table_are_no_cases_but_a_category_called_total_is(save):
    assert read_table(save("name,b\nx,2\ny,3\nTotal,5\nMean,2.5\n")).b.tolist() == [2, 3]
    assert read_table(save("sex,b\nboys,1\ntotal,2\nboys,3\ntotal,4\n")).b.tolist() == [1, 2, 3, 4]


def test_a_last_category_is_kept_whatever_it_is_called(save):
    assert len(read_table(save("rating,b\nGood,1\nAverage,2\nAverage,3\nAverage,4\n"))) == 4


def test_several_stray_words_among_few_different_numbers_are_named(save):
    with pytest.raises(InputError, match="row 22 has 'absent'"):
        read_table(save("a\n" + "0\n1\n" * 10 + "absent\n?\n-\n"))


def test_percentages_are_numbers(save):
    assert read_table(save("a;b\n80%;%12,5\n99 %;%7\n")).to_dict("list") == {
        "a": [80, 99],
        "b": [12.5, 7],
    }


def test_a_category_typed_in_several_ways_is_one(save):
    assert set(read_table(save("a\narts\nArts\narts\narts.\nlaw\n")).a) == {"arts", "law"}


def test_spss_blanks_are_missing_and_none_is_a_category(save):
    frame = read_table(save("a,b\n1,None\n ,Some\n#NULL!,Many\n"))
    np.testing.assert_equal(frame.a.tolist(), [1, np.nan, np.nan])
    assert frame.b.tolist() == ["None", "Some", "Many"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n3,4\n5,5,6\n7,8\n9,10\n", "row 4 has 3 cells"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "cut off"),
        ("a,a\n1,2\n", "two columns named a"),
        ("1,2\n3,4\n", "no row of column names"),
        ("a;b\n1,5;2\n2.5;3\n", "mixes"),
        ('a,b\n1,"x\n2,y\n3,z\n', "quot"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(save, text, message):
    with pytest.raises(InputError, match=message):
        read_table(save(text))


def test_a_workbook_with_notes_a_title_and_numbers_as_text(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Data")
    for row in [[], ["Title"], [" a ", "b"], [1.5, "2,5"], [], [2, "#NULL!"]]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    np.testing.assert_equal(
        read_table(tmp_path / "a.xlsx").to_dict("list"), {"a": [1.5, 2], "b": [2.5, np.nan]}
    )
    sheet.append(["oops", 1])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="row 7 has 'oops'"):
        read_table(tmp_path / "a.xlsx")
