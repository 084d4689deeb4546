from math import log

import pytest

from rts.evaluation.bayes import Corpus
from rts.records import Review


def corpus_of(**domains):
    """Each text starts with its label, + or -."""
    return Corpus(
        [
            Review(id=text, text=text[1:], label="positive" if text[0] == "+" else "negative", domain=name)
            for name, texts in domains.items()
            for text in texts
        ]
    )


def test_log_odds_are_add_one_naive_bayes_over_the_training_vocabulary():
    corpus = corpus_of(a=["+good good fun", "+good", "-bad fun"], b=["+good funs novel", "-bad"])
    # Three stems; positive reviews hold 3 in all and negative 2. "novel" was never seen.
    prior, good, fun, bad = log(3 / 2), log((3 / 6) / (1 / 5)), log((2 / 6) / (2 / 5)), log((1 / 6) / (2 / 5))
    assert corpus.across("a", "b") == pytest.approx([prior + good + fun, prior + bad])


def test_within_a_domain_no_review_is_tested_on_itself():
    # Each review has a word of its own, which only a classifier that had seen it could use.
    corpus = corpus_of(a=[f"{'+-'[n % 2]}shared word{n}" for n in range(10)])
    assert corpus.across("a", "a") == pytest.approx([0] * 10)


def test_all_data_takes_as_much_from_each_other_domain():
    corpus = corpus_of(big=["+good", "-bad", "-good", "-good"], small=["+good", "-poor"], left=["-good"] * 3)
    assert corpus.all_data("left") == pytest.approx([log((3 / 5) / (1 / 5))] * 3)


def test_the_ensemble_goes_by_votes_and_a_tie_by_summed_log_odds():
    mild, sure = ["+odd", "-other"], ["-odd", "+other"] * 9
    assert corpus_of(a=mild, b=mild, c=sure, left=["-odd"]).ensemble("left") > 0
    assert corpus_of(a=mild, c=sure, left=mild * 9).ensemble("left")[0] < 0  # It has no vote of its own.
    assert corpus_of(a=["-odd", "+other"], c=mild * 9, left=["-odd"]).ensemble("left") > 0
