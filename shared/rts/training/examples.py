"""The labelled text that both models learn from, whichever corpus it came from."""

from typing import Literal

import msgspec

from rts.records import Review, Span

Sentiment = Literal["positive", "negative", "neutral", "mixed"]


class LabelledTarget(msgspec.Struct, frozen=True):
    """A name or an aspect, and how the text reflects on it."""

    spans: list[Span]
    label: Sentiment
    is_name: bool = False


class Example(msgspec.Struct, frozen=True, kw_only=True):
    """`label` is the writer's opinion, or None where the source labels only targets."""

    text: str
    source: str  # "reviews/books" for a domain of reviews, "written/negation" for a model-written file
    label: Sentiment | None = None
    rating: float | None = None
    targets: list[LabelledTarget] = []

    @property
    def is_review(self) -> bool:
        return self.source.startswith("reviews/")

    @property
    def is_written(self) -> bool:
        return self.source.startswith("written/")


def example_of(review: Review) -> Example:
    if review.kind == "sentences":
        return Example(
            text=review.text, source=review.id.rpartition("-")[0] or review.domain, label=review.label
        )
    # A middle rating is a mixed opinion, not the lack of one.
    label = "mixed" if review.label == "neutral" else review.label
    return Example(text=review.text, source=f"reviews/{review.domain}", label=label, rating=review.rating)


def overall(labels: set[Sentiment]) -> Sentiment:
    """The label of something that is given all of these labels."""
    opinions = labels - {"neutral"}
    return "mixed" if len(opinions) > 1 else opinions.pop() if opinions else "neutral"
