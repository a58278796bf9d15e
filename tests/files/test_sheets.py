import signal

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pisalab import InputError, load_sample, read_table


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
    with pytest.raises(
        InputError, match=r"row 2 has '1\.234', which could have decimals or thousands"
    ):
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


def rows(frame):
    """The names and then the cases, as the rows of a sheet."""
    return [list(frame), *frame.to_numpy().tolist()]


@pytest.mark.parametrize(
    "footer",
    [
        "Overall average,5.5,60,\n",
        ",220,2400,TOTAL\n",
        "\nClass mean:,5.50,60.00,\nSD,2.91,11.69,\nSource: our survey,,,\n",
        "All pupils,5.5,60,\n```\n",
        "Genel toplam,220,2400,\n",
    ],
)
def test_a_row_that_sums_up_the_others_is_skipped_and_named(save, roster, footer):
    frame = read_table(save(roster.to_csv(index=False) + footer))
    assert frame.equals(roster)
    first_footer_row = 43 if footer.startswith("\n") else 42
    assert frame.attrs["reading"]["rows skipped"][0] == first_footer_row


def test_a_total_whose_label_is_in_the_second_column(book, roster):
    table = rows(roster.assign(no=range(40))[["no", *roster]])
    frame = read_table(book(data=[*table, ["", "Total", 220, 2400]]), ["score"])
    assert (len(frame), frame.score.mean()) == (40, 60)


@pytest.mark.parametrize("last", ["Ada Lovelace,5.5,60,arts\n", "Max,10,79.5,arts\n"])
def test_a_pupil_who_scores_the_mean_or_the_most_stays(save, roster, last):
    assert len(read_table(save(roster.to_csv(index=False) + last))) == 41


@pytest.mark.parametrize("last", ["Total,3,1234,\n", ",220,2400,\n", "M,5.5,60,\nSD,2.9,11.7,\n"])
def test_a_label_or_numbers_alone_are_a_question(save, roster, last):
    with pytest.raises(InputError, match=r"Row 42 .* If it is a summary, delete it"):
        read_table(save(roster.to_csv(index=False) + last))


def test_a_rare_category_called_average_stays_even_at_the_mean(save, roster):
    roster.loc[20] = ["Bo", 5.5, 60, "Average"]
    assert read_table(save(roster)).equals(roster)


def test_pasted_spaces_and_separate_accents_make_no_new_group(save):
    path = save("room\nZo\u00eb 1\nZoe\u0308\xa01\n")
    assert set(read_table(path, text="room").room) == {"Zoë 1"}


def test_lists_of_choices_are_text_and_say_nothing_of_the_decimal_mark(save):
    frame = read_table(save('clubs,seconds\n"1,3",12.345\n2,20.215\n"2,4",16.280\n'))
    assert frame.to_dict("list") == {
        "clubs": ["1,3", "2", "2,4"],
        "seconds": [12.345, 20.215, 16.28],
    }


def test_percentages_that_are_typed_and_formatted_come_on_one_scale(book):
    assert read_table(book(data=[["p"], [0.8], [0.65], ["70%"]])).p.tolist() == [0.8, 0.65, 0.7]
    with pytest.raises(InputError, match="fractions and percentages"):
        read_table(book(data=[["p"], [0.8], [65], ["70%"]]))


@pytest.mark.parametrize("third", ["", ",".join(['"{""ImportId"":""Q""}"'] * 4) + "\n"])
def test_a_survey_tools_row_of_questions_gives_the_labels(save, roster, third):
    head = "Id,Q1,Q2,Q3\nResponse ID,Hours of study,Test score,Track\n" + third
    frame = read_table(save(head + roster.to_csv(index=False, header=False)))
    assert (len(frame), frame.Q2.mean(), frame.attrs["labels"]["Q2"]) == (40, 60, "Test score")


def test_rs_row_names_have_no_header(save, roster):
    assert read_table(save(roster.to_csv(sep="\t", index_label=False), "a.tsv")).equals(roster)


def test_a_note_in_the_margin(book, roster):
    table = rows(roster)
    table[5] += ["", "check this one"]
    assert read_table(book(data=table)).equals(roster)


def test_utf_16_that_is_longer_than_the_sample_for_its_encoding(save):
    text = "a\tb\n" + f"{'ş' * 1000}\t2\n" * 9000
    assert read_table(save(text.encode("utf-16"), "a.txt"), ["b"]).b.sum() == 18000


def test_no_pupils_values_become_column_names(save, roster):
    with pytest.raises(InputError, match="no header") as error:
        read_table(save(roster.to_csv(index=False, header=False)))
    assert "Pupil" not in str(error.value)


def test_the_sheet_is_named_and_can_be_chosen(book, roster):
    path = book(raw=rows(roster), cleaned=rows(roster[:18]))
    reading = read_table(path).attrs["reading"]
    assert (reading["sheet"], reading["other sheets"]) == ("raw", ["cleaned"])
    sample = load_sample(path, outcome="score", sheet="Cleaned")
    assert (len(sample.frame), sample.reading["sheet"]) == (18, "cleaned")
    with pytest.raises(InputError, match="It has raw, cleaned"):
        read_table(path, sheet="third")
    with pytest.raises(InputError, match="Set sheet to one of them"):
        read_table(book(raw=rows(roster), cleaned=rows(roster[:38])))


def test_a_stray_cell_in_the_far_corner_is_named(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active["XFD1048576"] = "a", 1, "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="stray cell"):
        read_table(tmp_path / "a.xlsx")


def test_a_long_file_is_parsed_in_pieces_with_the_same_result(save, roster):
    roster.loc[9, "name"] = 'Ann "Ä",\nB'
    long = pd.concat([roster] * 1000, ignore_index=True)
    assert read_table(save(long)).equals(long)
    with pytest.raises(InputError, match="row 40002 has 'absent'"):
        read_table(save(long.to_csv(index=False) + "Bo,2,absent,arts\n"))


def test_a_word_at_the_end_of_a_long_column_keeps_the_spelling_at_its_start(save):
    header = ",".join(f"item{number}" for number in range(500))
    rows = [f"{room}{',1' * 499}" for room in ["7.10", "7.1"] * 3000 + ["annex"]]
    table = read_table(save("\n".join([header, *rows])), ["item0"], text=["item0"])
    assert table.item0.value_counts().to_dict() == {"7.10": 3000, "7.1": 3000, "annex": 1}


@pytest.mark.parametrize("columns", [["item0", "item17"], ["item17"], None])
def test_a_separator_at_the_end_of_each_case_changes_nothing(save, columns):
    header = ",".join(f"item{number}" for number in range(40))
    cases = [",".join(f"0{case}{number}" for number in range(40)) for case in range(8)]
    clean = read_table(save("\n".join([header, *cases])), columns)
    ragged = read_table(save("\n".join([header, *(f"{case}," for case in cases)])), columns)
    assert ragged.equals(clean) and ragged.item17[0] == "0017"


def test_ctrl_c_in_a_long_file_is_not_blamed_on_the_file(save, roster, monkeypatch):
    def interrupt(path, what, count):
        if count == 1000:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr("pisalab.files.formats.delimited.check_limit", interrupt)
    with pytest.raises(KeyboardInterrupt):
        read_table(save(pd.concat([roster] * 50)))
