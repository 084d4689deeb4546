"""From the corpora's layouts to what the encoder is asked to learn. None of this needs PyTorch."""

import math
import random

import numpy as np
import pytest
from msgspec.structs import replace

from rts.casebase.corpora.manifest import read_manifest
from rts.models import heads
from rts.text.languages import SUPPORTED
from rts.training import corpus, written
from rts.training.encoder import labels, mixture, multilingual_mixture, quantisation
from rts.training.examples import Example, LabelledTarget
from rts.training.student import transfer
from rts.training.targets import read_targets

SOURCES = {source.name: source for source in read_manifest(corpus.SOURCES).sources}
# A model-written row in each corpus's layout, and the targets in it
ROWS = {
    "newsmtsc": (
        '{"mention": "Voss", "polarity": -1, "from": 0, "to": 4, "sentence": "Voss lied."}',
        {"Voss": "negative"},
    ),
    "sentfin": (
        "Title,Decisions\nTern gains as Oxo slips,\"{'Tern': 'positive', 'Oxo': 'negative'}\"",
        {"Tern": "positive", "Oxo": "negative"},
    ),
    "topics": ("1\ttern air\t-2\tTern Air again\\u002c ugh", {"Tern Air": "negative"}),
    "comparisons": (
        "sentence,most_frequent_label,sentence_html\n"
        "Oxo is slower than Tern,WORSE,<b>Oxo:[OBJECT_B]</b> is slower than <b>Tern:[OBJECT_A]</b>",
        {"Oxo": "negative", "Tern": "positive"},
    ),
    "mams": (
        '<a><b><text>Had soup</text><c><aspectTerm from="4" to="8" polarity="neutral"/></c></b></a>',
        {"soup": "neutral"},
    ),
    "dmaste": ("The lid doesn 't fit .####[([1], [2, 4], 'NEG')]####Home", {"lid": "negative"}),
    "oats": ("Fine tea !####[['tea', 'food', 'positive', 'Fine']]", {"tea": "positive"}),
    "tsa_md": (
        '[{"text": "Bad fit", "targets": [{"location": {"begin": 4, "end": 7}, "sentiment": "negative"}]}]',
        {"fit": "negative"},
    ),
}


def targets_of(example):
    return {example.text[slice(*target.spans[0])]: target.label for target in example.targets}


@pytest.mark.parametrize("name", [name for name, source in SOURCES.items() if source.kind == "targets"])
def test_each_corpus_of_targets_is_read(tmp_path, name):
    source = replace(SOURCES[name], files=SOURCES[name].files[:1])
    (path := tmp_path / source.place(source.files[0])).parent.mkdir(parents=True)
    path.write_text(ROWS[name][0] + "\n")
    assert list(map(targets_of, read_targets(source, tmp_path))) == [ROWS[name][1]]


def test_every_written_line_has_its_marks_filled_in():
    examples = written.texts(random.Random(0))
    assert not [example.text for example in examples if "{" in example.text]
    names = [e.text[a:b] for e in examples for t in e.targets if t.is_name for a, b in t.spans]
    assert len(names) > 1_000 and all(name[0].isupper() for name in names)


def test_a_text_of_a_held_out_source_is_never_learned_from_another():
    examples = [Example(text=str(n), source="sst") for n in range(200)] + [
        Example(text="7", source="tweeteval")
    ]
    seen, held_out = corpus.split(examples)
    assert "7" not in {example.text for example in seen}
    assert 2 < len(held_out) < 25 and len(seen) + len(held_out) == len(examples)


def test_joining_texts_moves_their_targets_and_combines_their_labels():
    praise = Example(
        text="Fine tea.", source="a", label="positive", targets=[LabelledTarget([(5, 8)], "positive")]
    )
    blame = Example(
        text="Bad cup.", source="a", label="negative", targets=[LabelledTarget([(4, 7)], "negative")]
    )
    joined = mixture.join(praise, blame, "\n\n")
    assert (joined.label, targets_of(joined)) == ("mixed", {"tea": "positive", "cup": "negative"})


def test_goals_cover_a_target_and_allow_for_what_is_common_in_its_source(classifier):
    tokenizer = classifier.version.encoder.tokenizer
    examples = [
        Example(text="so the soup came", source="a", targets=[LabelledTarget([(7, 11)], label)])
        for label in ("positive", "positive", "positive", "negative", "neutral")
    ]
    opinion, polarity = labels.encode(examples, tokenizer)[0].goals
    assert (opinion.head, opinion.pieces.tolist(), opinion.probability) == (heads.TARGET_OPINION, [3], 1)
    assert (opinion.offset, polarity.offset) == pytest.approx((math.log(2), math.log(3)))


def test_the_bundled_tokenizer_passes_over_markup_and_reads_emoji(classifier):
    def ids(text):
        return classifier.version.encoder.tokenizer.encode(text).ids

    assert ids("@bo It isn&#39;t <b>gooood</b> https://example.org/a.") == ids("it isn’t good")
    assert ids("👍🏽") == ids("😍") != ids("👎")
    assert ids("[SEP]").count(ids("")[-1]) == 1


def test_each_other_language_has_written_lines_whose_targets_survive_the_mixing():
    examples = written.foreign_texts(random.Random(0))
    assert {example.source.rpartition("/")[2] for example in examples} == SUPPORTED - {"en"}
    mixed = multilingual_mixture.mix_foreign(examples, random.Random(0))
    targets = [example.text[a:b] for example in mixed for target in example.targets for a, b in target.spans]
    assert len(targets) > 1_000 and all(target and target == target.strip() for target in targets)
    assert not [example.text for example in mixed if "{" in example.text]


def test_a_quantised_table_is_close_to_the_original(monkeypatch):
    monkeypatch.setattr(quantisation, "_SAMPLE", 4_000)
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(300, 48)) * rng.uniform(0.2, 2, (300, 1)) + 3).astype(np.float32)
    table = quantisation.quantise(rows)
    assert table.codes.nbytes * 12 == rows.nbytes
    assert np.square(table.restore() - rows).mean() < 0.08 * rows.var(0).mean()


def test_the_encoder_reads_a_transfer_set_once_and_gives_logits_for_each_piece(classifier, tmp_path):
    encoder, texts, steps = classifier.version.encoder, ["A fine hull.", "It leaks. " * 200, ""], []
    first, again = (list(transfer.lessons(texts, encoder, tmp_path, steps.append)) for _ in range(2))
    assert len(steps) == 1
    assert [len(lesson.ids) for lesson in first] == [5, heads.MAX_PIECES, 2]
    for lesson, saved, pieces in zip(first, again, encoder.read(texts), strict=True):
        assert np.array_equal(lesson.logits, saved.logits)
        assert lesson.logits == pytest.approx(pieces.logits, abs=0.01)
