import json

import pytest

from rts.readers.dates import iso_date, unix_time
from rts.readers.nested import documents_in


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("2024-01-26 09:30:00Z", "2024-01-26 09:30:00Z"),
        ("1/26/2024", "2024-01-26"),
        ("45317", "2024-01-26"),
        ("26.01.24", "2024-01-26"),
        ("2024/1/2", "2024-01-02"),
        ("5/5/2024 3:05 PM", "2024-05-05T15:05:00"),
        ("26-Jan-24", "2024-01-26"),
        ("Posted on January 2nd, 2024", "2024-01-02"),
        ("Fri, 26 Jan 2024 09:30:00 EST", "2024-01-26T09:30:00-05:00"),
        ("Fri Jan 05 09:30:00 +0000 2024", "2024-01-05T09:30:00+00:00"),
        ("Fri Jan 26 2024 09:30:00 GMT+0100", "2024-01-26T09:30:00+01:00"),
        *(
            (text, None)
            for text in ("01/02/2024", "3 days ago", "March 2024", "26 Jan", "31/31/2024", "2024", "")
        ),
    ],
)
def test_a_date_on_its_own(written, read):
    assert iso_date(written) == read


def test_unix_time():
    assert [unix_time(text) for text in ("2 January 1970", "1970-01-02T01:00+01:00", "soon", None)] == [
        86_400,
        86_400,
        None,
        None,
    ]


@pytest.fixture
def column(read):
    def column(*dates, **options):
        documents, errors = read("a.csv", "text,date\n" + "".join(f"a,{date}\n" for date in dates), **options)
        return [document.published for document in documents], errors

    return column


def test_any_date_in_the_column_settles_the_order(column):
    assert column("01/02/2024", "", "26/01/2024") == (["2024-02-01", None, "2024-01-26"], [])
    assert column("1/26/2024", "1/2/2024") == (["2024-01-26", "2024-01-02"], [])


def test_a_column_that_settles_nothing_is_asked_about(column):
    dates, (error,) = column("01/02/2024", "03/04/2024")
    assert not dates and error.startswith("a.csv:2: ") and "--date-order" in error
    assert column("01/02/2024", date_order="dmy") == (["2024-02-01"], [])


def test_a_column_in_both_orders_settles_nothing(column):
    dates = ["2024-01-26", "2024-01-26", "01/02/2024"]
    assert column("26/01/2024", "01/26/2024", "01/02/2024") == (dates, [])
    _, (error,) = column("26/01/2024", "01/02/2024", "01/26/2024")
    assert error.startswith("a.csv:4: ") and "in which '01/02/2024' was read" in error


def test_dates_that_cannot_be_read_are_kept_and_counted(column, caplog):
    assert column("last week", "never") == (["last week", "never"], [])
    assert "cannot be read; their documents count as undated (2)" in caplog.text


def test_a_request_is_settled_like_a_file_but_never_asked(read):
    items = [{"text": "a", "date": "01/02/2024"}, {"text": "b", "date": "26/01/2024"}]
    assert list(documents_in(items)) == read("a.json", json.dumps(items))[0]
    assert [document.published for document in documents_in(items[:1])] == ["01/02/2024"]
