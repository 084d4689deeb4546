import errno
import json
import os
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

import rts as rts_package
from rts import Classifier
from rts.casebase import bundle
from rts.errors import InputError, StoreError, UnavailableError
from rts.indexing.casebase import CaseBase
from rts.indexing.segments import build_version
from rts.models.encoder import Encoder
from rts.records import Review
from tests.posts import sample_reviews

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
    store = CaseBase(tmp_path)
    store.add(JARGON)
    return store


def verdicts(store):
    return [result.label for result in Classifier(version=store.current()).score_many(ASKED)]


def rts(home, *arguments):
    command = [sys.executable, "-m", "rts_services", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | {"RTS_HOME": str(home)}, capture_output=True, text=True)


def test_a_fresh_home_is_only_read(tmp_path):
    assert CaseBase(tmp_path / "new").current().id == bundle.manifest().id
    assert not (tmp_path / "new").exists()


def test_cases_teach_new_words_and_a_new_domain(taught, tmp_path):
    assert len({result.score for result in Classifier("fast").score_many(ASKED)}) == 1
    assert verdicts(CaseBase(tmp_path / "untaught")) != ["positive", "negative"]
    assert verdicts(taught) == ["positive", "negative"]
    result = Classifier(version=taught.current()).score(ASKED[0])
    assert result.topic == "default.positive.sailing"
    assert all(case.id.startswith("brisvane") and case.weight > 0 for case in result.cases)
    assert result.evidence.cases > abs(result.evidence.terms)


@pytest.mark.parametrize("profile", ["rts", "fast"])
def test_cases_teach_that_something_is_no_opinion(tmp_path, profile):
    texts = [f"{bird} sighted in a splendid, glorious plumage." for bird in ("Tern", "Gull", "Wren", "Rook")]
    CaseBase(tmp_path).add(
        [Review(id=text, text=text, label="neutral", domain="birds") for text in texts[1:]]
    )
    assert Classifier(profile).score(texts[0]).label == "positive"
    assert Classifier(profile, home=tmp_path).score(texts[0]).label == "neutral"


def test_adding_a_case_reads_only_that_case_and_equals_a_rebuild(taught, monkeypatch):
    seen, read = [], Encoder.read
    monkeypatch.setattr(Encoder, "read", lambda self, texts: seen.extend(texts) or read(self, texts))
    taught.add([Review(id="x", text="A fine hull.", label="positive", domain="hulls")])
    assert seen == ["A fine hull."]
    added = taught.current_id()
    taught.rebuild()
    assert taught.current_id() == added


def test_a_case_that_takes_a_new_label_has_its_domain_fitted_again(taught):
    for label in ("positive", "negative"):
        taught.add([Review(id="x", text="A fine hull.", label=label, domain="hulls")])
    added = taught.current_id()
    taught.rebuild()
    assert taught.current_id() == added


def test_teaching_one_domain_leaves_the_others_alone(taught, classifier):
    texts = [case.text for case in sample_reviews()[::5]]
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
    store = CaseBase(tmp_path)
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
    with pytest.raises(InputError, match="no such cases"):
        taught.remove("books")


def test_too_many_domains_are_refused_and_nothing_changes(taught):
    with pytest.raises(InputError, match="101 domains"):
        taught.add([Review(id="1", text="Fine.", label="positive", domain=str(n)) for n in range(100)])
    assert taught.own_cases() == JARGON


def test_an_open_version_outlives_its_files(taught):
    version = taught.current()
    taught.remove("sailing")
    assert Classifier(version=version).score(ASKED[1]).label == "negative"


def test_cases_survive_fetching_and_training(taught):
    taught.install_public(sample_reviews()[::2])
    assert len(taught.current().segments["public"].stars) == len(sample_reviews()[::2])
    model = bundle.version().model
    taught.install_model(replace(model, terms=replace(model.terms, bias=0.01)))
    assert taught.current().model.terms.bias == 0.01
    assert (taught.own_cases(), verdicts(taught)) == (JARGON, ["positive", "negative"])


def test_cases_survive_an_upgrade(taught, tmp_path, monkeypatch):
    taught.install_public(sample_reviews()[::2])
    model = bundle.version().model
    newer = replace(model, terms=replace(model.terms, bias=0.02))
    bundle.write(build_version(newer, sample_reviews()), tmp_path / "release")
    monkeypatch.setattr(bundle, "FOLDER", tmp_path / "release")
    assert taught.current().model.terms.bias == 0.02
    assert taught.fetched()
    assert verdicts(taught) == ["positive", "negative"]


def test_format_1_of_the_cases_file_opens(tmp_path):
    (tmp_path / "cases.jsonl").write_text(
        '{"format":1}\n{"id":"7","text":"Très brisvane","label":"positive","rating":5.0,"domain":"sailing"}\n'
    )
    assert Classifier(home=tmp_path).score("très brisvane").cases[0].excerpt == "Très brisvane"


@pytest.mark.parametrize(
    ("content", "message"), [('{"format":2}\n', "newer release"), ('{"format":1}\n{"id"\n', "cases.jsonl:2")]
)
def test_a_cases_file_that_cannot_be_read_is_never_overwritten(tmp_path, content, message):
    (tmp_path / "cases.jsonl").write_text(content)
    with pytest.raises(StoreError, match=message):
        CaseBase(tmp_path).add(JARGON)
    assert (tmp_path / "cases.jsonl").read_text() == content


CRASH = """
import os, pathlib, sys
from rts.indexing.casebase import CaseBase
from rts.models.encoder import Encoder
from rts.records import Review
left, replace = int(sys.argv[2]), pathlib.Path.replace
def dying(draft, path):
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), 9)
    return replace(draft, path)
pathlib.Path.replace = dying
case = Review(id="x", text="A fine hull.", label="positive", domain="hulls")
CaseBase(pathlib.Path(sys.argv[1])).add([case])
"""


@pytest.mark.parametrize("writes", [0, 1, 3, 4, 5])
def test_a_kill_at_any_write_leaves_the_old_cases_or_the_new(taught, tmp_path, writes):
    finished = writes == 5  # Three parts, the pointer and the cases
    crash = subprocess.run([sys.executable, "-c", CRASH, tmp_path, str(writes)])
    assert crash.returncode == (0 if finished else -signal.SIGKILL)
    assert len(taught.own_cases()) == len(taught.current().segments["own"].stars) == len(JARGON) + finished
    assert verdicts(taught) == ["positive", "negative"]


def test_a_lost_part_names_the_command_that_mends_it(taught, tmp_path):
    for part in (tmp_path / "casebase" / "parts").iterdir():
        part.unlink()
    with pytest.raises(StoreError, match="rts casebase rebuild"):
        taught.current()
    taught.rebuild()
    assert verdicts(taught) == ["positive", "negative"]


@pytest.mark.parametrize("part", ["public", "public.rts", "own", "own.rts"])
def test_a_damaged_part_gives_no_verdict_until_it_is_rebuilt(taught, tmp_path, part):
    taught.install_public(sample_reviews()[::2])
    path = tmp_path / "casebase" / "parts" / taught.current().manifest.parts[part]
    data = path.read_bytes()
    path.write_bytes(data[:-200] + bytes(byte ^ 1 for byte in data[-200:-190]) + data[-190:])
    with pytest.raises(StoreError, match=f"part {part} .* damaged; run `rts casebase rebuild`"):
        verdicts(taught)
    taught.rebuild()
    assert verdicts(taught) == ["positive", "negative"]


def contents(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("files", range(5))
def test_an_add_that_fails_or_is_cancelled_changes_nothing(taught, tmp_path, monkeypatch, failure, files):
    before, written, fsync = contents(tmp_path), [], os.fsync

    def failing(descriptor):
        written.extend([descriptor] * stat.S_ISREG(os.fstat(descriptor).st_mode))
        if len(written) > files:
            raise failure
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", failing)
    with pytest.raises((UnavailableError, KeyboardInterrupt)):
        taught.add([Review(id="x", text="A fine hull.", label="positive", domain="hulls")])
    assert contents(tmp_path) == before
    assert verdicts(taught) == ["positive", "negative"]  # With the disk still full


def test_what_a_home_holds_is_private(tmp_path):
    CaseBase(tmp_path / "new" / "home").add(JARGON)
    shared = [path.name for path in tmp_path.rglob("*") if path.stat().st_mode & 0o077]
    assert shared in ([], ["lock"])


def test_adding_keeps_the_mode_of_the_cases_and_a_link_to_them(taught, tmp_path):
    link, kept = tmp_path / "cases.jsonl", tmp_path / "kept elsewhere"
    link.rename(kept).chmod(0o640)
    link.symlink_to(kept)
    taught.add([Review(id="x", text="A fine hull.", label="positive", domain="hulls")])
    assert (link.is_symlink(), stat.S_IMODE(kept.stat().st_mode)) == (True, 0o640)
    assert "fine hull" in kept.read_text()


def test_a_home_of_the_first_release_opens_whole_and_becomes_private(tmp_path):
    """Release 0.1.0 made the fixture: it fetched two reviews, and was taught JARGON."""
    shutil.copytree(Path(__file__).with_name("home-0.1.0"), home := tmp_path / "home")
    upgraded = CaseBase(home)
    assert verdicts(upgraded) == ["positive", "negative"]
    assert (upgraded.own_cases(), len(upgraded.public_reviews()), upgraded.fetched()) == (JARGON, 2, True)
    assert [(home / name).stat().st_mode & 0o077 for name in ("cases.jsonl", "casebase")] == [0, 0]


def test_a_changed_constant_changes_the_version(tmp_path):
    copy = shutil.copytree(Path(rts_package.__file__).parent, tmp_path / "rts")
    program = [sys.executable, "-c", "import rts; print(rts.Classifier().score('Fine.').model)"]
    ids = []
    for change in ("", "_MIXED_RATIO = 0.6\n"):
        with (copy / "models" / "terms" / "logits.py").open("a") as file:
            file.write(change)
        ids.append(subprocess.check_output(program, cwd=tmp_path, text=True).strip())
    assert bundle.manifest().id == ids[0] != ids[1]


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
        "mixed": 0,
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
