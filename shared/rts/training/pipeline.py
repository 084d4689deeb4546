"""Trains what a version needs. The same texts and seed give the same model."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from rts.casebase import bundle
from rts.errors import InputError
from rts.indexing.counting import count_stems, count_words
from rts.models.base import Model
from rts.models.domains import OTHER
from rts.models.encoder import Encoder
from rts.models.student import Student
from rts.models.trained import Trained
from rts.models.vectors import WordVectors
from rts.records import Review
from rts.training import corpus, written
from rts.training.calibrate import calibrate
from rts.training.examples import Example, example_of
from rts.training.terms.examples import FOLDS
from rts.training.terms.fit import train_terms
from rts.training.vectors import train_vectors

Report = Callable[[str], None]

_LEAST_REVIEWS = 5  # That a word must be in for the domain ranker to know it


def train_fast(
    reviews: Sequence[Review],
    seed: int = 0,
    report: Report = lambda step: None,
    examples: Sequence[Example] | None = None,
) -> Trained:
    """All that the fast and paper profiles need. The calibration and the word vectors stay the bundled ones.

    The term model learns from `examples`, which are by default the reviews and the model-written texts.
    """
    rated = [review for review in reviews if review.kind == "reviews"]
    words = count_words(rated, _LEAST_REVIEWS)
    if len(words.domains) < FOLDS:
        raise InputError(f"training needs reviews from {FOLDS} domains or more, to calibrate on unseen ones")
    if examples is None:
        examples = [*map(example_of, reviews), *written.texts(random.Random(seed))]
    terms = train_terms(examples, words.keys, seed, report)
    others = count_words([case for case in bundle.starter_cases() if case.domain == OTHER], least=1)
    return replace(bundle.version().model, terms=terms, words=words.merged(others), stems=count_stems(rated))


def train(
    reviews: Sequence[Review],
    examples: Sequence[Example],
    seed: int,
    report: Report,
    checkpoints: Path | None,
) -> tuple[Trained, dict[str, bytes]]:
    """The model, and the English encoder and its student. With no folder for `checkpoints`, no pretrained
    model is downloaded, no network is trained, and the word vectors are the bundled ones."""
    trained = train_fast(reviews, seed, report, examples)
    if checkpoints:
        report("Fitting the word vectors")
        trained = replace(trained, vectors=_train_vectors(examples, seed))
    report("Training the term model again without the held-out texts")
    seen, held_out = corpus.split(examples)
    terms = train_terms(seen, trained.terms.known_words, seed, report)
    networks = _train_networks(seen, terms, seed, report, checkpoints) if checkpoints else {}
    report("Calibrating the models on the held-out texts")
    parts = {**bundle.version().parts, **networks}
    calibration = calibrate(held_out, terms, Encoder(parts["encoder"]), Student(parts["student"]), seed)
    return replace(trained, calibration=calibration), networks


def _train_vectors(examples: Sequence[Example], seed: int) -> WordVectors:
    from rts.training.sentence_model import SentenceModel

    teacher = SentenceModel()
    return train_vectors(examples, teacher.embed, teacher.words(), seed)


def _train_networks(
    examples: Sequence[Example], terms: Model, seed: int, report: Report, checkpoints: Path
) -> dict[str, bytes]:
    from rts.training.encoder.export import export
    from rts.training.encoder.finetune import finetune
    from rts.training.encoder.mixture import mix
    from rts.training.encoder.network import EnglishNetwork
    from rts.training.student import transfer
    from rts.training.student.distil import distil
    from rts.training.student.export import export_student
    from rts.training.student.network import piece_features

    network = finetune(EnglishNetwork, [mix(examples, terms, seed)], seed, checkpoints, report)
    encoder = export(network)
    teacher, texts = Encoder(encoder), transfer.transfer_set(examples, random.Random(seed))
    lessons, features = list(transfer.lessons(texts, teacher, checkpoints, report)), piece_features(teacher)
    student = export_student(distil(lessons, features, seed, report), len(features), network.tokenizer_json)
    return {"encoder": encoder, "student": student}
