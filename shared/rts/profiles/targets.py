"""Sentiment toward a name, judged from the clauses about it."""

from collections.abc import Sequence

from rts.model.terms import Charges
from rts.records import Document, Target
from rts.text.grams import Grams
from rts.text.tokens import Tokens


def judge_targets(
    documents: Sequence[Document], tokens: Tokens, grams: Grams, charges: Charges
) -> dict[int, list[Target]]:
    return {}
