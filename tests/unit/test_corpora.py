"""Tiny model-written corpora, served from a folder and from a loopback server."""

import gzip
import hashlib
import io
import json
import socket
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import openpyxl
import pytest

from rts.casebase.corpora import download, load
from rts.casebase.corpora.clean import clean_text
from rts.casebase.corpora.manifest import read_manifest
from rts.errors import InputError, UnavailableError
from rts.records import Review
from rts.settings import Settings

PUBLIC = {source.name: source for source in read_manifest().sources}


class Mirror:
    def __init__(self, root):
        self.folder, self.home, self.manifest = root / "mirror", root / "home", root / "manifest.json"
        self.sources = []

    def file(self, path, data):
        data = data.encode() if isinstance(data, str) else data
        target = self.folder / "owner/repo/abc" / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)
        return {"path": path, "size": len(data), "sha256": hashlib.sha256(data).hexdigest()}

    def add(self, name, *files, **keys):
        facts = {"domain": "toys", "kind": "reviews", "credit": "", "licence": "", "format": "lines"}
        self.sources.append(
            {"name": name, "repo": "owner/repo", "commit": "abc", "files": files, **facts, **keys}
        )

    def add_lines(self, *names):
        for name in names:
            self.add(name, self.file(f"{name} #1.txt", f"I like {name}\n") | {"label": "positive"})

    def load(self, url=None, version=1):
        listing = {"version": version, "base_url": str(self.folder), "sources": self.sources}
        self.manifest.write_text(json.dumps(listing))
        return load(Settings(home=self.home, corpus_url=url), self.manifest)

    def kept(self):
        return sorted(path.name for path in self.home.rglob("*") if path.is_file())


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "PAUSES", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return Mirror(tmp_path)


class Handler(SimpleHTTPRequestHandler):
    """Plays the next fault that is listed for a source, or else serves the file."""

    def do_GET(self):
        name = self.path.rpartition("/")[2].partition("%")[0]
        self.server.asked.append(name)
        faults = self.server.faults.get(name)
        if not faults:
            return super().do_GET()
        fault = faults.pop(0)
        if isinstance(fault, int):
            return self.send_error(fault)
        self.send_response(200)
        self.send_header("Content-Length", "100" if fault == "cut" else "3")
        self.end_headers()
        self.wfile.write(b"I l")

    def log_message(self, *_):
        pass


@pytest.fixture
def server(mirror):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=mirror.folder)) as server:
        server.asked, server.faults, server.url = [], {}, f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def pairs(reviews):
    return [(review.text, review.label) for review in reviews]


def test_csv_gives_only_the_listed_fields_and_ids_by_row(mirror):
    table = (
        'who,title,body,stars\rAnn,Fun,"Spins\nfor ages",10\rBo,,,9\rCy,Hm,No stars,\rDi,,So so,5\r'
        "Ed,,Off the scale,11\rFay,,Not a number,nan\rGus,Bad,Snapped,0\rHal,Short row\r"
    )
    mirror.add(
        "shop",
        mirror.file("a.csv", table),
        format="csv",
        text=["title", "body"],
        rating="stars",
        scale=[0, 10],
    )
    assert mirror.load() == [
        Review(id="shop-1", text="Fun\n\nSpins\nfor ages", label="positive", rating=5, domain="toys"),
        Review(id="shop-4", text="So so", label="neutral", rating=3, domain="toys"),
        Review(id="shop-7", text="Bad\n\nSnapped", label="negative", rating=1, domain="toys"),
    ]


def test_ratings_on_a_boundary_get_its_label(mirror):
    file = mirror.file("a.gz", gzip.compress(b"0.5\tflat\n0.6\tfair\nno rating\n0.7\tcrisp\n"))
    mirror.add("ale", file, pattern=r"(?P<rating>\S+)\t(?P<text>.*)", scale=[0.2, 1])
    assert [(review.id, review.rating, review.label) for review in mirror.load()] == [
        ("ale-1", 2.5, "negative"),
        ("ale-2", 3, "neutral"),
        ("ale-4", 3.5, "positive"),
    ]


def test_json_at_any_depth_and_json_lines(mirror):
    nested = {"a": [[{"text": "Lovely", "rating": "5.0"}]], "b": [{"text": None, "rating": 1}]}
    mirror.add("one", mirror.file("a.json", json.dumps(nested)), format="json", scale=[1, 5])
    lines = '{"text": "Awful", "label": "down"}\n\n{"text": "Unsure", "label": null}\n'
    mirror.add("two", mirror.file("a.jsonl", lines), format="jsonl", labels={"down": "negative"})
    assert pairs(mirror.load()) == [("Lovely", "positive"), ("Awful", "negative")]


def test_spreadsheet_and_zip_with_a_declared_encoding(mirror):
    book, sheet, archive = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(["text", "rating"])
    book.active.append(["Fine view", 4])
    book.save(sheet)
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("__MACOSX/._a.csv", "junk")
        zipped.writestr("a.csv", "text,rating\nDull café,2\n".encode("latin-1"))
    mirror.add("one", mirror.file("a.xlsx", sheet.getvalue()), format="xlsx", scale=[1, 5])
    mirror.add(
        "two", mirror.file("a.zip", archive.getvalue()), format="csv", encoding="latin-1", scale=[1, 5]
    )
    assert pairs(mirror.load()) == [("Fine view", "positive"), ("Dull café", "negative")]


def test_only_keeps_the_rows_with_a_given_value(mirror):
    file = mirror.file("a.csv", "text,rating,language\nBagus,5,id\nGood,5,en\n")
    mirror.add("park", file, format="csv", scale=[1, 5], only={"language": "en"})
    assert [review.id for review in mirror.load()] == ["park-2"]


def test_a_labels_file_stays_in_step_with_its_texts(mirror):
    texts = mirror.file("t", "so\u2028good\n\nso bad\n") | {"labels_file": mirror.file("l", "1\n1\n0\n")}
    mirror.add("posts", texts, kind="sentences", labels={"0": "negative", "1": "positive"})
    reviews = mirror.load()
    assert pairs(reviews) == [("so\ngood", "positive"), ("so bad", "negative")]
    assert {review.kind for review in reviews} == {"sentences"}


def test_repeats_keep_the_commonest_label_and_other_languages_go(mirror):
    bad = "love it\nDas Zimmer war sauber, aber leider viel zu laut.\n...\nBroke\n"
    mirror.add("one", mirror.file("a", bad) | {"label": "negative"})
    mirror.add("two", mirror.file("b", "Love it!\nLOVE  IT\n") | {"label": "positive"})
    assert pairs(mirror.load()) == [("Love it!", "positive"), ("Broke", "negative")]


@pytest.mark.parametrize(
    ("source", "raw", "cleaned"),
    [
        ("yelp", " a<br><br/><br>b  <b>c</b> <smile> [sic]\x1a\r\nd\te ", "a\n\nb c <smile> [sic]\nd e"),
        ("yelp", "it&amp;amp;#39;s &quot;ok&quot; &amp; R&D; pen&notes", 'it\'s "ok" & R&D; pen&notes'),
        ("boardgamegeek", "[b]Tense[/b] [url=x]game[/url] [sold]", "Tense game [sold]"),
        ("tweeteval", 'can\\u2019t\\u002c ""no"" \\ud83d\\ude00 \\ud83d!', 'can’t, "no" 😀 !'),
        ("sst", "It 's `` clichÃ©d '' -LRB- and\\/or ` dim ' -RRB- .", "It's \"clichéd\" (and/or 'dim')."),
        (
            "beer",
            "i do n't , at $ 5 & # 8230 ; wan na pay ! ! a .5 pour",
            "i don't, at $5 … wanna pay!! a .5 pour",
        ),
        ("zomato", b"It\x89\xdb\xaas hot ?\xd9\xf7\x8d".decode("mac-roman"), "It’s hot 😍"),
        ("edmunds", "It won\x92t \rstart", "It won’t start"),
        ("professors", "No Comments", ""),
        ("ice-cream", "Rich. [This review was collected as part of a promotion.]", "Rich."),
        ("ice-cream", "Rich. I received this product free for testing. Yum", "Rich. Yum"),
        ("ice-cream", "I received this free for testing and loved it.", None),
        ("ice-cream", "Icy.\nWe are sorry! Write to consumer.services@example.com.", "Icy."),
        ("ice-cream", "Icy, so I will reach out to Talenti.", None),
    ],
)
def test_cleaning(source, raw, cleaned):
    assert clean_text([raw], PUBLIC[source]) == (raw if cleaned is None else cleaned)


def test_a_mirror_may_be_a_relative_folder_or_a_file_url(mirror, tmp_path, monkeypatch):
    mirror.add_lines("kites")
    moved = mirror.folder.rename(tmp_path / "my mirror")
    monkeypatch.chdir(tmp_path)
    for number, url in enumerate(["my mirror", moved.as_uri()]):
        mirror.home = tmp_path / f"home{number}"
        assert pairs(mirror.load(url)) == [("I like kites", "positive")]


def test_says_how_much_and_downloads_only_what_is_missing_or_damaged(mirror, server, capsys):
    mirror.add_lines("kites", "tops")
    first = mirror.load(server.url)
    out, err = capsys.readouterr()
    assert not out
    assert err.startswith("Fetching 0.0 MB in 2 files from http://127.0.0.1")
    assert mirror.load(server.url) == first
    assert capsys.readouterr() == ("", "")
    next(mirror.home.rglob("tops*")).write_text("I hate tops\n")
    assert mirror.load(server.url) == first
    assert server.asked == ["kites", "tops", "tops"]


def test_every_failed_source_is_named_and_the_next_run_resumes(mirror, server, capsys):
    mirror.add_lines("gone", "kites", "altered", "cut", "flaky")
    server.faults = {"gone": [404], "altered": ["wrong"], "cut": ["cut"] * 3, "flaky": [503, "cut"]}
    with pytest.raises(UnavailableError) as raised:
        mirror.load(server.url.replace("//", "//me:secret@"))
    message = str(raised.value)
    assert "gone (HTTP 404); altered (wrong checksum); cut (the transfer broke off);" in message
    assert "RTS_CORPUS_URL" in message
    assert "\n" not in message
    assert "secret" not in message + capsys.readouterr().err
    assert mirror.kept() == ["flaky #1.txt", "kites #1.txt"]
    server.asked.clear()
    assert len(mirror.load(server.url)) == 5
    assert server.asked == ["gone", "altered", "cut"]


def test_an_interrupted_run_keeps_whole_files_only(mirror, monkeypatch):
    mirror.add_lines("kites", "tops")
    read = download._read

    def interrupt(folder, place):
        if "tops" in place:
            raise KeyboardInterrupt
        return read(folder, place)

    monkeypatch.setattr(download, "_read", interrupt)
    with pytest.raises(KeyboardInterrupt):
        mirror.load()
    assert mirror.kept() == ["kites #1.txt"]


@pytest.mark.parametrize(("listening", "cause"), [(False, "no connection"), (True, "does not answer")])
def test_a_dead_server_is_given_up_at_the_first_file(mirror, monkeypatch, capsys, listening, cause):
    monkeypatch.setattr(download, "TIMEOUTS", (4, 0.05))
    mirror.add_lines("kites", "tops")
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listening:
            dead.listen()
        with pytest.raises(UnavailableError, match=rf"kites, tops \(.*{cause}"):
            mirror.load(f"http://127.0.0.1:{dead.getsockname()[1]}")
    assert "[2/2]" not in capsys.readouterr().err


def test_wrong_places_are_explained(mirror, tmp_path):
    mirror.add_lines("kites", "tops")
    with pytest.raises(UnavailableError, match=r"kites, tops \(no such folder\)"):
        mirror.load(str(tmp_path / "nowhere"))
    for url in ("s3://bucket", "http://", "http://127.0.0.1:port"):
        with pytest.raises(InputError, match="RTS_CORPUS_URL"):
            mirror.load(url)
    mirror.home = mirror.manifest
    with pytest.raises(UnavailableError, match="set RTS_HOME"):
        mirror.load()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"repo": "../.."}, "leaves the corpora folder"),
        ({"scale": [5, 1]}, "lowest rating"),
        ({"boilerplate": ["("]}, "does not compile"),
        ({"text": ["body"]}, "'body'"),
        ({"rating": "stars"}, "no row of a.csv has a rating or label"),
        ({"encoding": "ascii"}, "UnicodeDecodeError"),
    ],
)
def test_a_wrong_manifest_is_explained(mirror, keys, cause):
    mirror.add(
        "shop",
        mirror.file("a.csv", "text,rating\nNice café,5\n"),
        **{"format": "csv", "scale": [1, 5], **keys},
    )
    with pytest.raises(InputError, match=cause):
        mirror.load()


def test_a_newer_or_absent_manifest_is_refused(mirror, tmp_path):
    with pytest.raises(InputError, match="upgrade RTS"):
        mirror.load(version=2)
    with pytest.raises(InputError, match="cannot read the manifest"):
        read_manifest(tmp_path / "absent.json")


def test_the_bundled_manifest_pins_credits_and_labels_every_source():
    for source in PUBLIC.values():
        assert len(source.commit) == 40
        assert source.credit
        assert source.licence
        assert source.scale or source.labels or all(file.label for file in source.files)
