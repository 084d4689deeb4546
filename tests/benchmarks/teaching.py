"""What 200 cases add in domains that neither model has seen.

    python -m tests.benchmarks.teaching FOLDER

This trains a term model and an encoder without those domains, and keeps them in FOLDER for the next run. To
take minutes and not hours, the encoder sees a fifth of its usual texts. Run `rts casebase fetch` first, and
install the train extra.
"""

import sys
from pathlib import Path
from statistics import fmean

from rts import wire
from rts.casebase import bundle
from rts.evaluation.folds import capped
from rts.evaluation.metrics import SIGNS
from rts.indexing.casebase import CaseBase
from rts.indexing.segments import build_version
from rts.models import gate
from rts.models.encoder import Encoder
from rts.models.trained import Trained
from rts.settings import Settings
from rts.training import corpus, pipeline
from tests.benchmarks.ablation import teaching
from tests.benchmarks.tables import print_table

WORST = ("board_games", "drinks", "employers")
LEFT_OUT = (*WORST, "music", "sports", "video_games")
TAUGHT, TESTED, DRAWS = 100, 500, 3  # Reviews of each label, and draws of the taught ones


def train_without(reviews, settings, folder):
    from rts.training.encoder.export import export
    from rts.training.encoder.finetune import finetune
    from rts.training.encoder.mixture import mix
    from rts.training.encoder.network import EnglishNetwork

    kept = [review for review in reviews if review.domain not in LEFT_OUT]
    model = pipeline.train_fast(kept)
    examples = mix(corpus.split(corpus.load(kept, settings, 0))[0], model.terms, 0)[::5]
    (folder / "encoder.onnx").write_bytes(export(finetune(EnglishNetwork, [examples], 0, folder, print)))
    (folder / "model.msgpack").write_bytes(wire.encode(model))


def read_each_passage_once():
    """Every draw asks about the same test reviews."""
    read, remembered = Encoder.read, {}

    def remembering(encoder, passages):
        new = [passage for passage in passages if passage not in remembered]
        remembered.update(zip(new, read(encoder, new), strict=True))
        return [remembered[passage] for passage in passages]

    Encoder.read = remembering


def main(folder):
    settings = Settings.from_env()
    reviews = CaseBase(settings.home).public_reviews()
    if not (folder / "model.msgpack").exists():
        train_without(reviews, settings, folder)
    model = wire.decode((folder / "model.msgpack").read_bytes(), Trained)
    version = build_version(model, bundle.starter_cases()[:1], encoder=(folder / "encoder.onnx").read_bytes())
    read_each_passage_once()
    # The bundled student has seen these domains, so it gets the last word on none of their reviews.
    gate.is_unsure = lambda found, _: found.lengths >= 0
    polar = capped((review for review in reviews if review.kind == "reviews" and review.label in SIGNS), None)
    for profile in ("rts", "fast"):
        rows = {}
        for domain in LEFT_OUT:
            sides = [[r for r in polar if (r.domain, r.label) == (domain, label)] for label in SIGNS]
            size = min(TESTED, *(len(side) - DRAWS * TAUGHT for side in sides))
            tested = [review for side in sides for review in side[-size:]]
            elsewhere = capped((review for review in polar if review.domain not in LEFT_OUT), 50)
            draws = [
                teaching(version, domain, cases, tested, elsewhere, profile)
                for draw in range(DRAWS)
                for cases in [[review for side in sides for review in side[draw * TAUGHT :][:TAUGHT]]]
            ]
            rows[domain] = {key: fmean(draw[key] for draw in draws) for key in draws[0]}
        rows["the worst three"] = {
            key: fmean(rows[domain][key] for domain in WORST) for key in rows[WORST[0]]
        }
        print_table(f"{profile}: sign accuracy", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
