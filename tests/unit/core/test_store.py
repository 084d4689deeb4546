import json
import os
import signal
import subprocess
import sys

import msgspec
import pytest

from rts import Classifier
from rts.casebase import bundle
from rts.casebase.indexing import build_version
from rts.casebase.store import Store
from rts.errors import InputError, StoreError
from rts.model.model import Model
from rts.records import Review

# Invented jargon: nothing but these cases can say what it means.
JARGON = [
    Review(id=f"{word}-{n}", text=f"The {thing} was {word} {when}.", label=label, domain="sailing")
    for word, label in (("brisvane", "positive"), ("glumtack", "negative"))
    for n, (thing, when) in enumerate(
        (thing, when)
        for thing in ("jib", "keel", "mast", "winch", "tiller")
        for when in ("at sea", "in port")
    )
]
ASKED = ["My spinnaker is brisvane.", "My spinnaker is glumtack."]


@pytest.fixture
def taught(tmp_path):
    store = Store(tmp_path)
    store.add(JARGON)
    return store


def verdicts(store):
    return [result.label for result in Classifier(version=store.current()).score_many(ASKED)]


def rts(home, *arguments):
    command = [sys.executable, "-m", "rts_services", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | {"RTS_HOME": str(home)}, capture_output=True, text=True)


def test_a_fresh_home_is_only_read(tmp_path):
    assert Store(tmp_path / "new").current().id == bundle.manifest().id
    assert not (tmp_path / "new").exists()


def test_cases_teach_new_words_and_a_new_domain(taught, classifier):
    assert len({result.score for result in classifier.score_many(ASKED)}) == 1
    assert verdicts(taught) == ["positive", "negative"]
    result = Classifier(version=taught.current()).score(ASKED[0])
    assert result.topic == "default.positive.sailing"
    assert all(case.id.startswith("brisvane") and case.weight > 0 for case in result.cases)
    assert result.evidence.cases > abs(result.evidence.terms)


def test_teaching_one_domain_leaves_the_others_alone(taught, classifier):
    texts = [case.text for case in bundle.starter_cases()[::5]]
    pairs = zip(
        classifier.score_many(texts), Classifier(version=taught.current()).score_many(texts), strict=True
    )
    assert max(abs(before.score - after.score) for before, after in pairs) < 0.1


def test_the_paper_profile_finds_own_cases(taught):
    result = Classifier("paper", version=taught.current()).score("glumtack")
    assert (result.label, result.cases[0].domain, result.cases[0].rating) == ("negative", "sailing", 1.5)


@pytest.mark.parametrize(
    "texts", [["Fine."], ["???"], ["a\0b", "Dieses Boot ist leider sehr schlecht gebaut und sinkt."]]
)
def test_few_or_odd_cases_still_make_a_working_version(tmp_path, texts):
    store = Store(tmp_path)
    store.add([Review(id="\0", text=text, label="positive", domain="odd") for text in texts])
    for profile in ("rts", "paper"):
        results = Classifier(profile, version=store.current()).score_many(
            ["a b fine", "A terrible waste of money."]
        )
        assert [result.score < 0 for result in results][1]


def test_adding_again_changes_nothing_and_remove_undoes(taught):
    version = taught.current_id()
    assert (taught.add(JARGON), taught.current_id()) == (0, version)
    assert (taught.remove("sailing"), taught.current_id()) == (len(JARGON), bundle.manifest().id)
    with pytest.raises(InputError, match="no cases"):
        taught.remove("books")


def test_too_many_domains_are_refused_and_nothing_changes(taught):
    with pytest.raises(InputError, match="101 domains"):
        taught.add([Review(id="1", text="Fine.", label="positive", domain=str(n)) for n in range(100)])
    assert taught.own.read() == JARGON


def test_an_open_version_outlives_its_files(taught):
    version = taught.current()
    taught.remove("sailing")
    assert Classifier(version=version).score(ASKED[1]).label == "negative"


def test_cases_survive_fetching_and_training(taught):
    taught.install_public(bundle.starter_cases()[::2])
    assert len(taught.current().segments["public"].stars) == len(bundle.starter_cases()[::2])
    model = bundle.version().model
    taught.install_model(Model(msgspec.structs.replace(model.terms, bias=0.01), model.words))
    assert taught.current().model.terms.bias == 0.01
    assert (taught.own.read(), verdicts(taught)) == (JARGON, ["positive", "negative"])


def test_cases_survive_an_upgrade(taught, tmp_path, monkeypatch):
    taught.install_public(bundle.starter_cases()[::2])
    model = bundle.version().model
    newer = Model(msgspec.structs.replace(model.terms, bias=0.02), model.words)
    bundle.write(build_version(newer, bundle.starter_cases()), tmp_path / "release")
    monkeypatch.setattr(bundle, "FOLDER", tmp_path / "release")
    assert taught.current().model.terms.bias == 0.02
    assert taught.fetched()
    assert verdicts(taught) == ["positive", "negative"]


def test_format_1_of_the_cases_file_opens(tmp_path):
    (tmp_path / "cases.jsonl").write_text(
        '{"format":1}\n{"id":"7","text":"Très brisvane","label":"positive","rating":5.0,"domain":"sailing"}\n'
    )
    assert Classifier(home=tmp_path).score("brisvane").cases[0].excerpt == "Très brisvane"


@pytest.mark.parametrize(
    ("content", "message"), [('{"format":2}\n', "newer release"), ('{"format":1}\n{"id"\n', "cases.jsonl:2")]
)
def test_a_cases_file_that_cannot_be_read_is_never_overwritten(tmp_path, content, message):
    (tmp_path / "cases.jsonl").write_text(content)
    with pytest.raises(StoreError, match=message):
        Store(tmp_path).add(JARGON)
    assert (tmp_path / "cases.jsonl").read_text() == content


CRASH = """
import os, pathlib, sys
from rts.casebase.store import Store
from rts.records import Review
left, replace = int(sys.argv[2]), pathlib.Path.replace
def dying(draft, path):
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), 9)
    return replace(draft, path)
pathlib.Path.replace = dying
Store(pathlib.Path(sys.argv[1])).add([Review(id="x", text="A fine hull.", label="positive", domain="hulls")])
"""


@pytest.mark.parametrize("writes", [0, 1, 4])
def test_a_kill_at_any_write_leaves_the_old_cases_or_the_new(taught, tmp_path, writes):
    assert subprocess.run([sys.executable, "-c", CRASH, tmp_path, str(writes)]).returncode == -signal.SIGKILL
    assert len(taught.own.read()) == len(taught.current().segments["own"].stars) == len(JARGON) + bool(writes)
    assert verdicts(taught) == ["positive", "negative"]


def test_a_lost_part_names_the_command_that_mends_it(taught, tmp_path):
    for part in (tmp_path / "casebase" / "parts").iterdir():
        part.unlink()
    with pytest.raises(StoreError, match="rts casebase rebuild"):
        taught.current()
    taught.rebuild()
    assert verdicts(taught) == ["positive", "negative"]


def test_the_commands_add_list_and_remove(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("text,rating\nA brisvane jib,5\nA glumtack keel,1\nNo rating,lots\n")
    added = rts(tmp_path, "casebase", "add", path, "--domain", "sailing")
    assert (added.returncode, "mine.csv:4" in added.stderr, "Added 2 cases" in added.stderr) == (
        2,
        True,
        True,
    )
    listed = json.loads(rts(tmp_path, "casebase", "list").stdout.splitlines()[-1])
    assert listed == {
        "domain": "sailing",
        "source": "own",
        "cases": 2,
        "positive": 1,
        "negative": 1,
        "neutral": 0,
    }
    assert rts(tmp_path, "casebase", "remove", "--domain", "sailing").returncode == 0
    assert "sailing" not in rts(tmp_path, "casebase", "list").stdout


def test_a_failed_fetch_names_the_source_and_changes_nothing(taught, tmp_path, monkeypatch):
    before = taught.current_id()
    (tmp_path / "mirror").mkdir()
    monkeypatch.setenv("RTS_CORPUS_URL", str(tmp_path / "mirror"))
    failed = rts(tmp_path, "casebase", "fetch")
    assert (failed.returncode, "amazon-books" in failed.stderr.splitlines()[-1]) == (3, True)
    assert taught.current_id() == before
