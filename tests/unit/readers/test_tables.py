import csv
import datetime
import io
import zipfile

import openpyxl
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from rts.readers.options import Fields
from rts.readers.sources import BLOCK

CLEAN = 'id,review,shop\n1,"The café, it’s ""fine""",a\n2,"Two\nlines",b\n'
TEXTS = ['The café, it’s "fine"', "Two\nlines"]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("id,review", " ID , Review "),
        "Reviews\nExported,2024\n\n" + CLEAN,
        "Reviews,,\nDescription,Our reviews,\n,,\n" + CLEAN,
        CLEAN.replace("a\n", "a\n\n,,\nid,review,shop\n") + "\x1a",
        'sep=;\nid;review;shop\n1;"The café, it’s ""fine""";a\n2;"Two\nlines";b',
        'id\treview\tshop\n1\tThe café, it’s "fine"\ta\n2\t"Two\nlines"\tb',
        'id, review, shop\n1, "The café, it’s ""fine""", a\n2, "Two\nlines", b',
    ],
)
def test_as_people_save_it(read, content):
    clean, _ = read("clean.csv", CLEAN)
    assert [document.text for document in clean] == TEXTS
    assert read("saved.csv", content) == (clean, [])


def test_a_code_page_that_shows_only_late_in_the_file(texts, caplog):
    rows = "text\n" + ("a" * 999 + "\n") * 100 + "It’s a café\n"
    assert texts("a.csv", rows.encode("cp1252"))[-1] == "It’s a café"
    assert "Windows-1252" in caplog.text


def test_a_row_in_another_encoding_is_refused_not_garbled(read):
    documents, (error,) = read("a.csv", "text\nçà, café\n".encode() + "café two\nend\n".encode("cp1252"))
    assert [document.text for document in documents] == ["çà, café", "end"]
    assert error.startswith("a.csv:3: ") and "--encoding" in error


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("shift_jis", "配送が遅くて、箱もつぶれていました。"),
        ("koi8-r", "Чайник сломался через неделю."),
        ("cp1251", "Чайник сломался через неделю."),
        ("gbk", "送货太慢了，包装也破了。"),
        ("cp1252", "A naïve plot"),
        ("cp1252", "Dinner à deux for £5"),
    ],
)
def test_encodings_are_detected(texts, encoding, text):
    assert texts("a.csv", f"id,text\n1,{text}\n".encode(encoding)) == [text]


@pytest.mark.parametrize("before", range(1, 4))
def test_utf8_whose_first_accent_straddles_two_blocks(texts, before):
    text = "a" * (BLOCK - before) + "😀 b"
    assert texts("a.txt", text) == [text]


@pytest.mark.parametrize(
    "top",
    [
        'Q1,Q2\nYour name,How was it?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"',
        "EndDate,Q2\nEnd Date,How was it?",
        "Respondent ID,Q2\n,Other (please say)",
        "Name,Q2\n,Open-Ended Response",
    ],
)
def test_a_surveys_extra_header_rows_are_no_answers(texts, caplog, top):
    assert texts("a.csv", f"{top}\n1,Why so slow?\n2,Good\n", fields=Fields((("text", "Q2"),))) == [
        "Why so slow?",
        "Good",
    ]
    assert "extra header rows" in caplog.text


def test_rows_above_the_header_are_counted(texts, caplog):
    assert texts("piped", "Our shop\nMarch\nid,text\n1,Good\n") == ["Good"]
    assert "rows above the header (2)" in caplog.text


@pytest.mark.parametrize("line", ["Comment; a long one", "Review | The tent", "title,text"])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_line_of_plain_text_that_looks_like_a_header(texts, line, place):
    lines = ["It leaked.", "Never again."]
    lines.insert(place, line)
    assert texts("a.txt", "\n".join(lines)) == lines


def test_prose_above_what_could_be_a_table_is_asked_about(read):
    documents, (error,) = read("a.txt", "It leaked.\nid,text\n1,Good\n")
    assert not documents and "--input-format csv or lines" in error


def test_quotation_marks_never_join_the_rows_or_cells_of_a_tsv(texts):
    content = 'id\ttext\tsize\n1\t"Big\t9\n\n2\tSmall\t3"\n3\t"Wide\t8"\n4\t"Two\nlines"\t1\n'
    assert texts("a.tsv", content) == ['"Big', "Small", '"Wide', "Two\nlines"]


def test_a_named_encoding(texts):
    assert texts("a.csv", "text\nплохо\n".encode("cp1251"), encoding="cp1251") == ["плохо"]


@pytest.mark.parametrize("bad", ['2,"never closed', "2,a,comma", "2"])
def test_a_bad_row_costs_only_itself(read, bad):
    documents, (error,) = read("a.csv", f'id,text\n1,"x\ny"\n{bad}\n3,plain\n4,"quoted, too"\n')
    assert [document.id for document in documents] == ["1", "3", "4"]
    assert error.startswith("a.csv:4: ")


def test_recovery_from_stray_quotes_is_bounded(read):
    assert "too many stray quotes" in read("a.csv", "text,id\n" + 'a","b\n' * 20_000)[1][-1]


def test_quotes_that_belong_to_the_text(texts):
    content = 'text\tid\n"Best" ever\t1\n"Open only\t2\nlast\t3\n'
    assert texts("a.tsv", content) == ['"Best" ever', '"Open only', "last"]


def test_a_lone_carriage_return_stays_in_its_cell(texts):
    assert texts("a.csv", "text,id\r\none\rtwo,1\r\n") == ["one\ntwo"]


@pytest.mark.parametrize("header", ["text", "Review"])
def test_a_row_that_looks_like_a_header_does_not_hide_those_above_it(texts, header):
    rows = ["Good, and cheap", "calm, content, happy", "Bad"]
    assert texts("a.csv", "\n".join([header, *rows])) == rows


def test_an_empty_text_is_a_document_and_labels_pass_through(read):
    (document,), _ = read("a.csv", "text,label,rating,rating\n,pos,5,4\n")
    assert (document.text, document.meta) == ("", {"label": "pos", "rating": "5", "rating 4": "4"})


def test_without_a_text_column_one_line_names_the_columns_and_the_options(read, texts):
    documents, (error,) = read("a.csv", "kind,words\nreview,Good\nreview,Bad\n")
    assert not documents and "'words'" in error and "--text-field" in error and "--columns" in error
    assert texts("a.csv", fields=Fields((("text", "Words"),))) == ["Good", "Bad"]
    assert texts("b.csv", "1;Good, very\n2;Bad\n", columns=("id", "text")) == ["Good, very", "Bad"]


def test_a_mistyped_field_is_refused(read):
    _, (error,) = read("a.csv", "text,ref\nGood,1\n", fields=Fields((("id", "rev"),)))
    assert "no column 'rev'" in error


def test_a_choice_between_text_columns_is_said(texts, caplog):
    assert texts("a.csv", "comment,review\na,b\n") == ["b"]
    assert "from 'review', not 'comment'" in caplog.text


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.lists(st.text('ab ,;|\t"\né😀\u2028', max_size=12), max_size=6), st.sampled_from(",;\t|"))
def test_whatever_csv_writes_is_read_back(texts, cells, delimiter):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([("id", "text"), *enumerate(cells)])
    # In a TSV, a quoted cell with both tabs and line breaks can look just like whole rows.
    assume(delimiter != "\t" or not any("\t" in cell and "\n" in cell for cell in cells))
    assert texts("a.csv", out.getvalue()) == [cell if cell.strip() else "" for cell in cells]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def test_a_workbook_reads_as_its_csv_would(read):
    rows = [[], [None, "Reviews"], [], [None, "ID", "Text", "Date", "Stars"]]
    rows += [[None, 1, "Good", datetime.date(2024, 3, 1), 4.0]]
    expected = read("a.csv", "ID,Text,Date,Stars\n1,Good,2024-03-01,4\n")
    assert read("a.xlsx", workbook(Notes=[["About this file"]], Data=rows)) == expected


def test_sheets_and_row_numbers(read, texts):
    content = workbook(A=[["text", "stars"], ["a", 5]], B=[[], [], ["text", "stars"], ["b", "?"]])
    assert texts("a.xlsx", content) == ["a", "b"]
    assert texts("a.xlsx", sheet="b") == ["b"]
    assert read("a.xlsx", reviews=True)[1][0].startswith("a.xlsx:4 (sheet B): ")
    assert "no sheet 'C'" in read("a.xlsx", sheet="C")[1][0]


def test_a_stray_far_cell_is_refused_before_the_sheet_is_loaded(read, texts, monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(["Good"])
    book.active["CV900000"].number_format = "0.0"
    book.save("formatted.xlsx")
    assert texts("formatted.xlsx") == ["Good"]
    book.active["CV900000"] = "x"
    book.save("stray.xlsx")
    monkeypatch.delattr("python_calamine.load_workbook")
    assert "row 900,000 and column 100" in read("stray.xlsx")[1][0]


def test_an_opendocument_sheet_and_its_stray_far_cell(read, texts):
    def ods(last):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
        gap = '<table:table-cell table:number-columns-repeated="99"/>'
        rows = "".join(f"<table:table-row>{cell(text)}{gap}</table:table-row>" for text in ("text", "Good"))
        rows += f'<table:table-row table:number-rows-repeated="899997">{gap}</table:table-row>'
        rows += f"<table:table-row>{gap}{cell(last) if last else ''}</table:table-row>"
        with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            archive.writestr("content.xml", f'<table:table table:name="A">{rows}</table:table>')
        return out.getvalue()

    assert texts("a.ods", ods("")) == ["Good"]
    assert "row 900,000 and column 100" in read("a.ods", ods("x"))[1][0]
