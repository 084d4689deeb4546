"""The figures of docs/languages.md.

    python -m tests.benchmarks.languages FOLDER

FOLDER holds a labelled JSON Lines file for each language, named after it: german.jsonl, for one.
"""

import argparse
import time
from pathlib import Path
from statistics import fmean

from rts import Classifier
from rts.evaluation.labelled import outcomes, summarise
from rts.text.language import foreign_languages
from rts.text.languages import NAMES
from tests.benchmarks.accuracy import figures, sets
from tests.benchmarks.tables import print_table

CODES = {name.lower(): code for code, name in NAMES.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    classifier, named = Classifier(), sets(parser.parse_args().folder)
    classifier.score("Das lädt den Encoder und die Spracherkennung.")
    rows, judged = {}, {}
    for name, reviews in named.items():
        started = time.process_time()
        judged[name] = list(outcomes(classifier, reviews))
        print(f"{name}: {(time.process_time() - started) / len(reviews) * 1e3:.1f} ms of CPU a text")
        codes = foreign_languages([review.text for review in reviews])
        rows[name] = figures(judged[name]) | {"language": codes.count(CODES[name]) / len(codes)}
    for kind, is_three_way in (("reviews", False), ("short texts", True)):
        if its := {name: row for name, row in rows.items() if ("macro-F1" in row) == is_three_way}:
            mean = {figure: fmean(row[figure] for row in its.values()) for figure in next(iter(its.values()))}
            print_table(kind, its | {"mean": mean})
    error = summarise([outcome for its in judged.values() for outcome in its]).calibration_error
    print_table("all sets together", {"all": {"calibration error": error}})


if __name__ == "__main__":
    main()
