"""The watch list with no server. The texts here are model-written."""

import pickle
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from rts import Classifier, Document, Watched, WatchList
from rts.errors import InputError, StoreError
from rts.settings import Settings
from rts.text.watching import names_in
from tests.stack import RTS


@pytest.fixture
def watch_list(tmp_path):
    return WatchList(Settings(home=tmp_path))


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        (Watched("Spot"), "a hot spot, Spot, SPOT, @spot, #spot", ["Spot", "SPOT", "spot", "spot"]),
        (Watched("Spot", case_sensitive=False), "a hot spot", ["spot"]),
        (Watched("Quillo"), "quillo", ["quillo"]),
        (Watched("Quillo", case_sensitive=True), "quillo Quillo", ["Quillo"]),
        (Watched("Orange Air", ("US",)), "orange air let us down. Us! US", ["orange air", "US"]),
        (Watched("Spot", exclusions=("spot on", "Hot Spot")), "Spot  on! HOT SPOT. Spot, on", ["Spot"]),
        (Watched("星达", exclusions=("明星达人",)), "明星达人说星达好", ["星达"]),
    ],
)
def test_case_and_exclusions(name, text, found):
    (spans,) = names_in(Document(), text, (Watched("Absent"), name)).spans
    assert [text[start:end] for start, end in spans] == found


@pytest.mark.parametrize(
    ("site", "url", "is_about"),
    [
        ("acme.example", "https://WWW.Acme.example:8443/a", True),
        ("www.acme.example/", "http://forum.acme.example", True),
        ("acme.example", "https://notacme.example/", False),
        ("acme.example", "https://other.example/acme.example", False),
        ("acme.example", "http://[broken", False),
        ("https://r.example/b/acme/", "http://uk.r.example/b/Acme?page=2", True),
        ("r.example/b/acme", "https://r.example/b/acme/page/2", True),
        ("r.example/b/acme", "https://r.example/b/acme.html", True),
        ("r.example/b/acme", "https://r.example/b/acme-rival", False),
        ("r.example/b/acme.com", "https://r.example/b/acme.com.au", False),
        ("r.example/Review-d12-", "https://r.example/Review-d12-or10", True),
        ("r.example/r?b=1", "https://r.example/r?b=1&p=2", True),
        ("r.example/r?b=1", "https://r.example/r?b=12", False),
        ("bücher.example/café", "https://xn--bcher-kva.example/caf%C3%A9", True),
    ],
)
def test_sites(site, url, is_about):
    assert bool(names_in(Document(url=url), "", (Watched("Acme", sites=(site,)),)).about) == is_about


def test_a_target_or_a_declaration_with_a_watched_name_is_one_target_with_its_rules():
    watched = (Watched("Spot", ("Spot Corp", "SPT")), Watched("Zenith"))
    named = names_in(Document(targets=("spot|Spotty",), about=("SPT",)), "a spot, SPT, Spotty", watched)
    assert (named.targets, named.about, named.watched) == (("spot|Spotty",), ("Spot",), 0)
    assert named.spans == [[(8, 11), (13, 19)]]


def test_results_list_the_names_that_occur_or_are_declared(watch_list, tmp_path):
    watch_list.add(
        "Acme|ACME Corp", Watched("Zenith", sites=("z.example",)), *(f"Brand{n}" for n in range(998))
    )
    classifier = pickle.loads(pickle.dumps(Classifier(home=tmp_path)))
    named, by_site, declared, plain = classifier.score_many(
        [
            "Lovely holiday, superb hotel. Acme was awful",
            {"text": "Dreadful. They lost my bags.", "url": "https://z.example/1"},
            {"text": "Wonderful crew, lovely food. Acme was awful.", "about": ["Quillo", "Acme"]},
            "A lovely day",
        ]
    )

    def verdicts(result):
        return [(target.name, target.label, target.about, target.watched) for target in result.targets]

    assert verdicts(named) == [("Acme", "negative", False, True)]
    assert verdicts(by_site) == [("Zenith", "negative", True, True)]
    assert by_site.targets[0].score == by_site.score
    assert verdicts(declared) == [("Quillo", declared.label, True, False), ("Acme", "negative", True, False)]
    assert named.aspects is not None and by_site.aspects is not None
    assert plain == Classifier(home=tmp_path, watched=()).score("A lovely day")
    assert (plain.targets, plain.aspects) == ([], None)


def test_adding_a_name_again_loses_nothing_unless_it_is_replaced(watch_list):
    watch_list.add(Watched("Acme, Inc.|Acme", case_sensitive=True, exclusions=("the acme of",)))
    (merged,) = watch_list.add({"name": " acme,  INC. |AI", "sites": ["a.example"]})
    assert merged == Watched("Acme, Inc.", ("Acme", "AI"), True, ("the acme of",), ("a.example",))
    assert watch_list.add("Acme, Inc.", replace=True) == [Watched("Acme, Inc.")]
    with pytest.raises(InputError, match="'Zenith' is not watched"):
        watch_list.remove("acme, inc.", "Zenith")
    watch_list.remove("acme, inc.")
    assert watch_list.read() == ()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("|alias", "has no name"),
        ("\u200b", "has no name"),
        ("x" * 1_001, "over 1,000 characters"),
        ("\ud800", "not a valid name"),
        ({"name": "A", "alias": ["B"]}, "unknown field `alias`"),
        (Watched("Spot", exclusions=("dog",)), "must be a phrase that holds 'Spot'"),
        (Watched("Spot", sites=("/reviews",)), "must be a host"),
    ],
)
def test_a_bad_name_is_refused_with_those_beside_it(watch_list, given, cause):
    with pytest.raises(InputError, match=cause):
        watch_list.add("Acme", given)
    assert watch_list.read() == ()


def test_changes_made_at_once_are_all_kept(watch_list):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(watch_list.add, [f"Brand{n}" for n in range(12)]))
    assert len(watch_list.read()) == 12


@pytest.mark.parametrize("content", ['{"format": 2}', '{"format": 1, "names": ['])
def test_a_newer_or_damaged_file_is_never_overwritten(watch_list, tmp_path, content):
    (tmp_path / "watch.json").write_text(content)
    with pytest.raises(StoreError):
        watch_list.add("Acme")
    assert (tmp_path / "watch.json").read_text() == content


def test_the_commands(tmp_path, monkeypatch):
    def rts(*arguments, input=""):
        return subprocess.run([*RTS, *arguments], input=input, capture_output=True, text=True, check=True)

    monkeypatch.setenv("RTS_HOME", str(tmp_path / "first"))
    said = rts("watch", "add", "Spot|SPT", "--exclude", "Spot on", "--site", "s.example").stderr
    assert "Spot only with capitals" in said
    listed = rts("watch", "list").stdout
    monkeypatch.setenv("RTS_HOME", str(tmp_path / "second"))
    rts("watch", "add", "-", input=f"{listed}\nAcme, Inc.\n")
    rts("watch", "remove", "Acme, Inc.")
    assert WatchList().read() == (Watched("Spot", ("SPT",), None, ("Spot on",), ("s.example",)),)
