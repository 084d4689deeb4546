"""Records as labelled reviews."""

import collections
import hashlib
import math
import tempfile
import unicodedata
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import msgspec

from rts.errors import InputError
from rts.readers import OnError, Paths
from rts.readers.fields import first, layout_of, plain, value_at
from rts.readers.files import File, files
from rts.readers.items import document_from_item
from rts.readers.options import Fields, ReadOptions
from rts.readers.page import main_text
from rts.readers.position import Position
from rts.readers.ratings import OffScaleError, Verdict, label_in, number_in, stars
from rts.readers.web import rated_reviews
from rts.records import Review, label_of, with_title

_SPOOL_IN_MEMORY = 8_000_000
_CAUSES_LISTED = 10
_NO_LABEL = "no rating or label; fill it in, or name its field with --field rating=NAME or --field label=NAME"
_NO_LABEL_IN_PATH = "plain text has no label; name the file or its folder `positive` or `negative`"
_UNLABELLED = (_NO_LABEL, _NO_LABEL_IN_PATH)


class UnlabelledError(InputError):
    """`count` of a file's records have neither a rating nor a label, as most of a crawl's do not."""

    def __init__(self, message: str, count: int) -> None:
        super().__init__(message)
        self.count = count


def reviews(
    paths: Paths, options: ReadOptions, on_error: OnError, position: Position | None
) -> Iterator[Review]:
    return (review for _, held in labelled_files(paths, options, on_error, position) for review in held)


def labelled_files(
    paths: Paths, options: ReadOptions, on_error: OnError, position: Position | None = None
) -> Iterator[tuple[File, Iterator[Review]]]:
    """Each file with its reviews, which must be read before the next file is asked for."""
    meanings = {}
    for value, meaning in options.labels.items():
        if not (label := label_in(meaning)):
            raise InputError(f"{meaning!r} is not a label; use positive, negative, neutral or mixed")
        meanings[_key(value)] = label
    return ((file, _Labeller(file, meanings).reviews()) for file in files(paths, options, on_error, position))


def _key(value: Any) -> str:
    """So that 1, 1.0 and " 1" are one label."""
    number = number_in(value)
    return f"{number[0]:g}" if number and number[1] is None else str(value).strip().casefold()


def _in_stars(value: Any) -> bool:
    return any(sign in str(value).lower() for sign in ("star", "★", "⭐"))


class _Labeller:
    """Reads one file. What its numbers mean depends on all of them, so its reviews wait until the end."""

    def __init__(self, file: File, meanings: dict[str, Verdict]) -> None:
        self.file = file
        self.scale = file.options.scale
        self.meanings = meanings
        self.codes: set[str] = set()  # the numbers that were given as labels
        self.domains: dict[str, str] = {}  # the first spelling of each
        self.rated = 0
        self.off_scale = 0
        self.marks: set[float] = set()  # the ratings that have no label and state no top, rounded up
        self.from_score = False

    def reviews(self) -> Iterator[Review]:
        with tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY) as spool:
            faults = collections.Counter[str]()
            places: dict[str, int | str] = {}
            for where, record in self._records():
                try:
                    if isinstance(record, InputError):
                        raise record
                    spool.write(msgspec.json.encode(self._review(record, self.file.fields)) + b"\n")
                except InputError as error:
                    # A fault of the whole file, such as being cut short, has no place and is always listed.
                    listed = (
                        str(error) in (*places, *_UNLABELLED) or len(places) < _CAUSES_LISTED or not where
                    )
                    faults[
                        cause := str(error) if listed else "other faults, listed once those above are mended"
                    ] += 1
                    places.setdefault(cause, where)
            if doubt := self._doubt():
                self.file.report("", InputError(f"{doubt} (none of its rows was used)"))
                return
            for cause, count in faults.items():
                more = f" (and {count - 1:,} more like it)" if count > 1 else ""
                message = f"{self.file.place(places[cause])}: {cause}{more}"
                self.file.on_error(
                    UnlabelledError(message, count) if cause in _UNLABELLED else InputError(message)
                )
            spool.seek(0)
            for review, code in map(msgspec.json.Decoder(tuple[Review, str | None]).decode, spool):
                # Beside -1, 0 is the middle. Beside 1 alone, it is the low end.
                middle = code == "0" and "-1" in self.codes
                yield msgspec.structs.replace(review, label="neutral") if middle else review

    def _records(self) -> Iterator[tuple[int | str, dict[str, Any] | InputError]]:
        """A page with no rating of its own gives way to the rated reviews that it declares."""
        for where, record in self.file.records(self.file.rows()):
            if isinstance(record, dict) and (rated := rated_reviews(record)):
                yield from ((where, review) for review in rated)
            else:
                yield where, record

    def _doubt(self) -> str | None:
        """Why the file's numbers cannot be trusted. One odd rating is a slip, but more mean another scale."""
        if not self.scale and self.from_score:
            return (
                "its `score` may be a rating or a count of votes; if it is a rating, set --scale, as in 1-5"
            )
        if not self.scale and self.off_scale > min(1 + self.rated / 50, self.rated / 4):
            return f"{self.off_scale:,} of {self.rated:,} ratings are not 1 to 5; set --scale, as in 0-10"
        if not self.scale and len(self.marks) > 1 and max(self.marks) <= (3 if self.rated < 30 else 4):
            top = f"{max(self.marks):g}"
            return f"no rating is above {top}; say which scale it is with --scale 1-{top} or --scale 1-5"
        if not self.codes <= {"-1", "0", "1"}:
            return (
                f"its labels are the numbers {', '.join(sorted(self.codes))}, so say what they mean, as in "
                "--labels 0=negative,1=neutral,2=positive, or set --scale if they are ratings"
            )
        return None

    def _review(self, record: dict[str, Any], fields: Fields) -> tuple[Review, str | None]:
        document = document_from_item(record, fields)
        roles = layout_of(tuple(record), fields).roles

        def given(role: str) -> Any:
            values = (first(value_at(record, key)) for key in roles.get(role, ()))
            return next(
                (v for v in values if v is not None and v == v and str(v).strip() not in ("", "[]")), None
            )

        # Beside a label, `score` is more often votes or a model's output than a rating.
        if "label" in roles and not fields.names("rating"):
            roles = roles | {"rating": [key for key in roles.get("rating", ()) if plain(key[0]) != "score"]}
        rating = None if fields.names("label") and not fields.names("rating") else given("rating")
        label = None if fields.names("rating") and not fields.names("label") else given("label")
        if self.file.plain_text and label is None:
            label = self._label_in_path()
        if rating is None and label is None:
            raise InputError(_NO_LABEL_IN_PATH if self.file.plain_text else _NO_LABEL)
        title, text = main_text(document.html) if document.text is None and document.html else (None, "")
        title, text = (document.title or title or "").strip(), (document.text or text).strip()
        if not (title or text):
            raise InputError("the review has no text; fill it in or remove the row")
        if label is None and (number := number_in(rating)) and not self._meaning(rating):
            bare = number[1] is None and not _in_stars(rating)
            keys = [key for key in roles["rating"] if first(value_at(record, key)) == rating]
            self.from_score |= bare and not fields.names("rating") and plain(keys[0][0]) == "score"
            if number[1] is None and 1 <= number[0] <= 5 and not self.file.is_web:
                self.marks.add(math.ceil(number[0]))
        verdict, mark, code = self._verdict(rating, label)
        text = with_title(title, text)
        # Not the document's hash, which changes with columns that a review does not keep.
        identity = unicodedata.normalize("NFKC", f"{text}\n{'|'.join(document.targets)}").encode()
        domain = unicodedata.normalize("NFKC", str(given("domain") or "")).strip()
        review = Review(
            id=hashlib.sha256(identity).hexdigest()[:24] if given("id") is None else str(document.id),
            text=text,
            label=verdict,
            rating=mark,
            domain=self.domains.setdefault(plain(domain), domain.encode(errors="replace").decode()),
            target=document.targets[0] if len(document.targets) == 1 else None,
        )
        return review, code

    def _label_in_path(self) -> str | None:
        """As in pos/1.txt or negative.txt."""
        path = PurePosixPath(self.file.source.name)
        names = (path.name.split(".")[0], path.parent.name)
        return next((name for name in names if len(name) > 2 and self._meaning(name)), None)

    def _meaning(self, value: Any) -> Verdict | None:
        if value is None:
            return None
        return (self.meanings.get(_key(value)) if self.meanings else None) or label_in(value)

    def _verdict(self, rating: Any, label: Any) -> tuple[Verdict, float | None, str | None]:
        """The label, the stars, and the number that stood for the label if one did."""
        said = self._meaning(label) or self._meaning(rating)
        if rating is not None and (number := number_in(rating)) and not self._meaning(rating):
            mark = self._stars(*number)
            agrees = said is None or label_of(mark) == said.replace("mixed", "neutral")
            return said or label_of(mark), mark if agrees else None, None
        if said:
            return said, None, None
        if label is not None and (number := number_in(label)) and not self.meanings:
            if self.scale or number[1] is not None or _in_stars(label):
                return label_of(mark := self._stars(*number)), mark, None
            if len(self.codes) < 12:
                self.codes.add(_key(label))
            return "positive" if number[0] > 0 else "negative", None, _key(label)
        if label is None:
            raise InputError(f"the rating {str(rating)[:40]!r} is not a number; correct it, or set --labels")
        raise InputError(f"unknown label {str(label)[:40]!r}; say what it means with --labels LABEL=positive")

    def _stars(self, number: float, top: float | None) -> float:
        self.rated += 1
        try:
            return stars(number, top, self.scale)
        except OffScaleError:
            self.off_scale += 1
            raise
