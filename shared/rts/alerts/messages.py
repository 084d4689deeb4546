"""What an alert says."""

import datetime
from collections.abc import Sequence
from typing import Literal

from rts.alerts.escaping import inert, link
from rts.alerts.outbox import Message
from rts.alerts.records import Alert, Change, Complaint, Post, Verdict
from rts.alerts.rules import StoredRule
from rts.archive.entries import keyword
from rts.archive.passages import around
from rts.records import Result, Target

# Discord takes 2,000 characters with the title.
TEXT_CHARACTERS, TITLE_CHARACTERS, QUOTE_CHARACTERS = 1_750, 200, 280
MAX_TARGETS = 20


def compose(rule: StoredRule, message: Message, results: Sequence[Result], themes: list[Complaint]) -> Alert:
    posts = [_post(result, _subjects(rule, message, result)) for result in results]
    change, opening = None, []
    kind: Literal["match", "digest", "rise"]
    if rise := message.rise:
        change = Change(
            brand=message.brand or "",
            mentions=rise.mentions,
            negative=rise.negative,
            share=round(rise.negative / rise.mentions, 3),
            usual_share=round(rise.usual_share, 3),
            themes=themes,
        )
        kind, news = "rise", f"negative mentions of {change.brand} have risen to {change.share:.0%}"
        opening = [
            f"{rise.negative} of the last {rise.mentions} mentions are negative, "
            f"against {rise.usual_share:.0%} before them."
        ]
        if themes:
            named = ", ".join(f"{each.theme} ({each.documents})" for each in themes)
            opening.append(f"Complaints: {inert(named, 300)}")
    elif message.count == 1 and not rule.digest:
        kind, news = "match", f"a post that is {_verdicts(posts[0])}"
    else:
        kind, news = "digest", f"{message.count:,} post{'s' * (message.count != 1)}"
    count = rise.negative if rise else message.count
    return Alert(
        id=message.id,
        rule=rule.name,
        kind=kind,
        time=datetime.datetime.fromtimestamp(round(message.time), datetime.UTC),
        title=inert(f"{rule.name}: {news}", TITLE_CHARACTERS),
        text=_text(opening, posts, count),
        count=count,
        posts=posts,
        rise=change,
    )


def trial(rule: StoredRule, id: str) -> Alert:
    return Alert(
        id=id,
        rule=rule.name,
        kind="test",
        time=datetime.datetime.now(datetime.UTC).replace(microsecond=0),
        title=inert(f"{rule.name}: a test", TITLE_CHARACTERS),
        text="This is a test from RTS. The rule's alerts will come here.",
        count=0,
    )


def _subjects(rule: StoredRule, message: Message, result: Result) -> list[Target]:
    """The targets that the alert is about, first the one to quote."""
    labels = rule.filter.target_label
    brand = (message.brand or "").casefold()
    return sorted(
        rule.brands(result), key=lambda each: (each.name.casefold() != brand, each.label not in labels)
    )


def _quote(result: Result, target: Target | None) -> str:
    """The strongest passage on the verdict's side that names the target, or else where it is first named."""
    side, mentions = (target or result).score or 0, target.spans if target else []
    passages = [
        passage
        for passage in result.passages
        if not mentions or any(passage.span[0] <= start < passage.span[1] for start, _ in mentions)
    ]
    strongest = max(passages, key=lambda passage: passage.score * side, default=None)
    return around(result.text, [strongest.span] if strongest else mentions[:1]).text


def _post(result: Result, targets: list[Target]) -> Post:
    return Post(
        id=keyword(result.id) if isinstance(result.id, str) else result.id,
        label=result.label,
        score=result.score,
        topic=result.topic,
        language=result.language,
        title=result.title and result.title[:300],
        url=result.url if len(result.url or "") <= 2_000 else None,
        published=result.published and result.published[:100],
        quote=_quote(result, targets[0] if targets else None),
        targets=[Verdict(each.name, each.label, each.score) for each in targets[:MAX_TARGETS]],
    )


def _verdicts(post: Post) -> str:
    return ", ".join(f"{each.label} toward {each.name}" for each in post.targets[:3]) or post.label


def _text(opening: list[str], posts: list[Post], count: int) -> str:
    """As many posts as fit, strongest first. Every line starts with words of ours."""
    paragraphs, shown = ["\n".join(opening)] if opening else [], 0
    room = TEXT_CHARACTERS - sum(map(len, paragraphs)) - 50
    for post in sorted(posts, key=lambda post: -abs((post.targets[0] if post.targets else post).score or 0)):
        title = f" in “{inert(post.title, 100)}”" if post.title else ""
        source = link(post.url) or f"id {inert(str(post.id), 80)}"
        paragraph = (
            f"• {inert(_verdicts(post), 120)}{title}: “{inert(post.quote, QUOTE_CHARACTERS)}”\n{source}"
        )
        if (room := room - len(paragraph) - 2) < 0:
            break
        paragraphs.append(paragraph)
        shown += 1
    if count > shown:
        paragraphs.append(f"And {count - shown:,} more." if shown else "The posts are no longer kept.")
    return "\n\n".join(paragraphs)
