import bz2
import gzip
import io
import lzma
import random
import subprocess
import sys
import tarfile
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rts.errors import InputError
from rts.readers import decoding, read_documents
from rts.readers.formats import FORMATS

CSV = b"text,id\nGood,1\nBad,2\n"


def zipped(data, name="in/a.csv"):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
        archive.writestr("__MACOSX/._a.csv", b"\0\5")
    return out.getvalue()


def tarred(data):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as archive:
        info = tarfile.TarInfo("./a.csv")
        info.size = len(data)
        archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


def zstd(data):
    return pytest.importorskip(
        "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
    ).compress(data)


@pytest.mark.parametrize("name", ["a.csv.gz", "download"])
@pytest.mark.parametrize(
    "pack",
    [
        bytes,
        gzip.compress,
        bz2.compress,
        lzma.compress,
        zstd,
        zipped,
        tarred,
        lambda d: gzip.compress(zipped(d)),
    ],
)
def test_compression_is_known_by_content(texts, name, pack):
    assert texts(name, pack(CSV)) == ["Good", "Bad"]


@pytest.mark.parametrize("pack", [gzip.compress, zipped, tarred])
def test_a_bomb_is_refused(read, pack):
    documents, errors = read("a.csv.gz", pack(b"text\n" + b"a\n" * 7_000_000))
    assert not documents and len(errors) == 1 and "500 times" in errors[0]


def test_a_bomb_behind_an_ordinary_start_is_refused(read):
    start = random.Random(0).randbytes(25_000).hex().encode()
    _, (error,) = read("a.txt.gz", gzip.compress(start + (b" " * 100_000 + b"\n") * 400))
    assert "500 times" in error


def test_endless_wrapping_is_refused(read):
    data = CSV
    for _ in range(5):
        data = gzip.compress(data)
    assert "wrapped more than 3 times" in read("a.gz", data)[1][0]


def test_a_download_cut_short_gives_its_whole_rows_and_an_error(read):
    rows = [f"row {number} is whole" for number in range(3000)]
    documents, (error,) = read("a.txt.gz", gzip.compress("\n".join(rows).encode())[:-200])
    assert documents and [document.text for document in documents] == rows[: len(documents)]
    assert "cut short" in error


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
def test_a_huge_row_costs_only_itself(read, monkeypatch, name):
    monkeypatch.setattr(decoding, "MAX_ROW", 100_000)
    row = {"a.txt": "x", "a.csv": "text\nx", "a.jsonl": '{"text": "x"}'}[name]
    documents, (error,) = read(name, f"{row}\n{'y' * 300_000}\n{row}\n")
    assert [document.text for document in documents] == ["x", "x"]
    assert "the limit for one row" in error


def test_a_folder(read, caplog):
    files = {"b/post.txt": "One\npost", "a.csv": "text\nRow", ".hidden.txt": "no", "logo.png": "\0"}
    files |= {"index": "<html><p>Page</p></html>", "sitemap.xml": "<?xml version='1.0'?><urlset/>"}
    for name, content in files.items():
        Path("crawl", name).parent.mkdir(parents=True, exist_ok=True)
        Path("crawl", name).write_text(content)
    Path("crawl/loop").symlink_to(".")
    documents, errors = read("crawl")
    assert [(d.text, d.meta.get("file")) for d in documents] == [
        ("Row", None),
        ("One\npost", "b/post.txt"),
        (None, "index"),
    ]
    assert not errors and "passed over 2" in caplog.text


def test_a_folder_with_nothing_to_read(read):
    Path("empty").mkdir()
    assert "no file in a known format" in read("empty")[1][0]


def test_an_empty_file_is_mentioned(texts, caplog):
    assert texts("a.csv", "") == []
    assert "a.csv: holds no documents" in caplog.text


def test_plain_text_is_a_document_a_line(texts):
    lines = ["Happy, content", "[1] Sad; very sad", "<3 it"]
    assert texts("a.txt", "\n\n".join(lines)) == lines
    assert texts("a.txt", format="text") == ["\n\n".join(lines)]


def test_a_table_with_no_text_column_is_not_taken_for_prose(read):
    assert "--text-field" in read("piped", "id,words\n1,Good\n")[1][0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a", b"%PDF-1.7\n", "PDF"),
        ("a", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "not a text file"),
        ("a.txt", b"\xff\xd8\xff\xe0\0\x10JFIF\0" + bytes(range(32, 256)), "not a text file"),
        ("a.gif", b"GIF89a  \n", "image/gif"),
        ("a.svg", b"<svg><text>So good</text></svg>", "image/svg"),
        ("a.txt", b"{\\rtf1\\ansi Good\\par}", "RTF"),
        ("inbox", b"From a@a.test Mon Mar  4 09:00:00 2024\nSubject: Hello\n\nGood\n", "e-mail"),
        ("a.txt", b"From: a@a.test\nTo: b@a.test\n\nGood\n", "e-mail"),
    ],
)
def test_what_we_do_not_read_is_refused(read, name, content, cause):
    documents, (error,) = read(name, content)
    assert not documents and cause in error


@pytest.mark.parametrize(
    "front",
    [
        "---\ntitle: 'No: never'\ndate: 2024-03-01\ntags: [great]\n---",
        '+++\ntitle = "No: never"\ndate = 2024-03-01\ntags = ["great"]\n+++',
    ],
)
def test_markdown_gives_its_prose_title_and_date(read, front):
    body = "It was *not* [good](https://a.test/best) `fail()`\n\n"
    body += "~~~\nbroken()\n~~~\n\n    awful = 1\n\n- At all\n"
    (document,), _ = read("a.md", f"{front}\n{body}")
    assert (document.title, document.published) == ("No: never", "2024-03-01")
    assert (document.text, document.meta) == ("It was not good\nAt all", {"tags": ["great"], "file": "a.md"})


def test_a_rule_at_the_top_of_markdown_is_no_front_matter(texts):
    assert texts("a.md", "---\nIt leaked.\n\n---\nNever again.") == ["It leaked.\nNever again."]


@pytest.mark.parametrize(("path", "cause"), [("nowhere.csv", "no such file"), ("https://a.test/f", "no URL")])
def test_a_wrong_path_fails_before_anything_is_read(path, cause):
    with pytest.raises(InputError, match=cause):
        read_documents([__file__, path], on_error=print)


def test_without_a_handler_a_bad_row_is_raised(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": 1\n')
    with pytest.raises(InputError, match=r"a\.jsonl:1: not valid JSON"):
        list(read_documents(tmp_path / "a.jsonl"))


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv"])
def test_memory_does_not_grow_with_the_file(tmp_path, name):
    row = '{"text": "%s"}' % ("word " * 1000)
    content = {"a.jsonl": f"{row}\n" * 2000, "a.json": f"[{f'{row},' * 1999}{row}]"}
    (tmp_path / name).write_text(content.get(name, "text\n" + ("word " * 1000 + "\n") * 2000))
    next(read_documents(tmp_path / name))
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_documents(tmp_path / name)) == 2000
        assert tracemalloc.get_traced_memory()[1] < 4_000_000  # The file is 10 MB.
    finally:
        tracemalloc.stop()


@settings(derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(sorted(FORMATS)),
    st.sampled_from(
        [b"", b"text,id\n", b'{"text":', b"[", b"PK\3\4", b"WARC/1.0\r\n", b"<rss>", b"\xff\xfe"]
    ),
    st.binary(max_size=40),
)
def test_any_bytes_give_documents_or_placed_errors(read, suffix, start, rest):
    _, errors = read(f"a{suffix}", start + rest)
    assert all(error.startswith(f"a{suffix}:") and "\n" not in error for error in errors)


def test_importing_is_cheap():
    heavy = "{'lxml', 'trafilatura', 'chardet', 'feedparser', 'numpy', 'rich', 'ftfy', 'dateutil', 'pandas'}"
    code = f"import sys, rts.readers.page, rts.readers.files, rts.frames; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
