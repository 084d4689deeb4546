"""pandas and Polars data in, and flat rows out. Neither library is imported here."""

import collections
import contextlib
import datetime
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rts.errors import InputError
from rts.readers.fields import layout_of
from rts.readers.items import documents_from
from rts.readers.options import Fields
from rts.readers.tables import check_named, column_names
from rts.records import Document, Result

MAX_TARGET_COLUMNS = 100  # names that get columns of their own

_PLAIN = ("id", "label", "score", "confidence", "intensity", "reason", "topic", "title", "url", "published")
# The caller's frame has these already, and they would clash when the two are joined.
_ECHOED = ("id", "title", "url", "published")
_NUMBERS = ("score", "confidence", "intensity", "case_rating", "passage_score")


def _library(data: Any, kind: str) -> Any:
    """pandas or Polars, if `data` is its DataFrame or its Series, as `kind` says."""
    modules = (sys.modules.get(name) for name in ("pandas", "polars"))
    return next((module for module in modules if module and isinstance(data, getattr(module, kind))), None)


def _builtin(value: Any) -> Any:
    """A value with pandas' and NumPy's types made Python's own, and None for every kind of missing value."""
    if isinstance(value, dict):
        return {key: _builtin(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_builtin(inner) for inner in value]
    if _is_missing(value):
        return None
    if not type(value).__module__.startswith(("numpy", "pandas")):
        return value
    if isinstance(value, datetime.date):
        return value.isoformat()
    # NumPy's own dates would become a count of nanoseconds.
    plain = hasattr(value, "tolist") and type(value).__name__ != "datetime64"
    return _builtin(value.tolist()) if plain else str(value)


def _is_missing(value: Any) -> bool:
    return type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value)


def inputs(given: Iterable[Any]) -> Iterator[Any]:
    """A frame's rows as documents, or other items with pandas' and NumPy's values made plain."""
    if _library(given, "DataFrame"):
        yield from documents(given, meta=True)
        return
    series = _library(given, "Series")
    for item in given:
        if type(item) is str:
            yield item
        elif _is_missing(item) or (series and item is None):
            yield ""
        elif isinstance(item, dict) and _is_missing(item.get("text")):
            yield _builtin(item) | {"text": ""}
        else:
            with contextlib.suppress(RecursionError):  # `accept` explains that.
                item = _builtin(item)
            yield item


def documents(
    data: Any,
    text_field: str | Sequence[str] = (),
    fields: Mapping[str, str] | None = None,
    meta: bool = False,
) -> Iterator[Document]:
    """One document for each row of a frame or a series, with its columns known by name as a file's are.

    Columns that have no role are read only for `meta`, so they may otherwise hold anything.
    """
    texts = (text_field,) if isinstance(text_field, str) else text_field
    named = Fields((*(("text", name) for name in texts), *(fields or {}).items()))
    if _library(data, "Series"):
        known = layout_of((str(data.name),), named).has_text
        data = data.to_frame(str(data.name) if known else "text")
    if not _library(data, "DataFrame"):
        raise InputError(f"expected a pandas or Polars DataFrame or Series, not {type(data).__name__}")
    names = column_names([str(name) for name in data.columns])
    check_named(names, named)
    if not layout_of(names, named).has_text:
        raise InputError(
            f"no text column among {list(names)}; name it, as in score_frame(data, text_field=...)"
        )
    cells = data.iter_rows() if hasattr(type(data), "iter_rows") else data.itertuples(index=False, name=None)
    used = set(names) if meta else {key[0] for keys in layout_of(names, named).roles.values() for key in keys}
    records = ({n: _builtin(cell) for n, cell in zip(names, row, strict=True) if n in used} for row in cells)
    return documents_from(enumerate(records), named, "row")


def target_names(results: Iterable[Result]) -> list[str]:
    """The targets that get columns of their own: the commonest, in the order in which they first come."""
    counts = collections.Counter(target.name for result in results for target in result.targets)
    commonest = dict(counts.most_common(MAX_TARGET_COLUMNS))
    return [name for name in counts if name in commonest]


def flat(result: Result, targets: Sequence[str]) -> dict[str, Any]:
    """A result as one row of plain values, with a label and a score for each of `targets`."""
    row = {name: getattr(result, name) for name in _PLAIN}
    row["domain"] = result.domains[0].name if result.domains else None
    row["terms"] = "; ".join(f"{term.term} ({term.weight:+.2f})" for term in result.terms)
    row["targets"] = "; ".join(f"{t.name}: {t.label} {signed(t.score)}".strip() for t in result.targets)
    case = result.cases[0] if result.cases else None
    row |= {f"case_{name}": case and getattr(case, name) for name in ("id", "domain", "rating", "excerpt")}
    row |= {"profile": result.profile, "model": result.model, "language": result.language}
    row["passage"], row["passage_score"] = strongest_passage(result) or (None, None)
    row |= {"praised": aspects_with(result, "positive"), "faulted": aspects_with(result, "negative")}
    if targets:
        first = result.targets[0] if result.targets else None
        row |= {f"target.{part}": first and getattr(first, part) for part in ("name", "label", "score")}
    by_name = {target.name: target for target in result.targets}
    for name in targets:
        target = by_name.get(name)
        row |= {f"target.{name}.{part}": target and getattr(target, part) for part in ("label", "score")}
    return row


def aspects_with(result: Result, label: str) -> str:
    return "; ".join(dict.fromkeys(aspect.term for aspect in result.aspects or () if aspect.label == label))


def strongest_passage(result: Result) -> tuple[str, float] | None:
    """The text and the score of the sentence that weighed most."""
    passage = max(result.passages, key=lambda passage: abs(passage.score), default=None)
    return (result.text[slice(*passage.span)], passage.score) if passage else None


def signed(score: float | None) -> str:
    return "" if score is None else f"{score:+.2f}"


def frame_of(results: Iterable[Result], like: Any) -> Any:
    """A flat frame of the same library as `like`, and with its index if it has one."""
    results = list(results)
    targets = target_names(results)
    rows = [flat(result, targets) for result in results]
    blank = flat(Result(id=0, label="unsupported", topic="", profile="rts", model=""), targets)
    columns = {name: [row[name] for row in rows] for name in blank if name not in _ECHOED}
    kinds = {name: float if name.rpartition(".")[2] in _NUMBERS else str for name in columns}
    library = _library(like, "DataFrame") or _library(like, "Series")
    if library.__name__ == "polars":
        return library.DataFrame(columns, schema=kinds)
    return library.DataFrame(columns, index=like.index).astype({n: k for n, k in kinds.items() if k is float})
