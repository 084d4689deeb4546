"""Records as labelled reviews."""

import functools
import hashlib
import tempfile
import unicodedata
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import msgspec

from rts.errors import InputError
from rts.readers import OnError, Paths
from rts.readers.fields import layout_of, plain, value_at
from rts.readers.files import File, files
from rts.readers.items import document_from_item, first
from rts.readers.options import Fields, ReadOptions
from rts.readers.page import main_text
from rts.readers.ratings import OffScaleError, Verdict, label_in, number_in, stars
from rts.records import Review, label_of

_SPOOL_IN_MEMORY = 8_000_000
_NO_LABEL = "no rating or label; fill it in, or name its field with --field rating=NAME or --field label=NAME"
_NO_LABEL_IN_PATH = "plain text has no label; name the file or its folder `positive` or `negative`"


def reviews(paths: Paths, options: ReadOptions, on_error: OnError) -> Iterator[Review]:
    return (review for _, held in labelled_files(paths, options, on_error) for review in held)


def labelled_files(
    paths: Paths, options: ReadOptions, on_error: OnError
) -> Iterator[tuple[File, Iterator[Review]]]:
    """Each file with its reviews, which must be read before the next file is asked for."""
    meanings = {}
    for value, meaning in options.labels.items():
        if not (label := label_in(meaning)):
            raise InputError(f"{meaning!r} is not a label; use positive, negative, neutral or mixed")
        meanings[_key(value)] = label
    return ((file, _Labeller(file, meanings).reviews()) for file in files(paths, options, on_error))


@functools.lru_cache(maxsize=16)
def _without_settings(fields: Fields) -> Fields:
    """A review has no channel or profile, whatever its columns are called."""
    return Fields(fields.named, (*fields.keep, "channel", "profile"))


def _key(value: Any) -> str:
    """So that 1, 1.0 and " 1" are one label."""
    number = number_in(value)
    return f"{number[0]:g}" if number and number[1] is None else str(value).strip().casefold()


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

    def reviews(self) -> Iterator[Review]:
        with tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY) as spool:
            for held in self.file.convert(self._review):
                spool.write(msgspec.json.encode(held) + b"\n")
            if doubt := self._doubt():
                self.file.report("", InputError(f"{doubt} (none of its rows was used)"))
                return
            spool.seek(0)
            for review, code in map(msgspec.json.Decoder(tuple[Review, str | None]).decode, spool):
                # Beside -1, 0 is the middle. Beside 1 alone, it is the low end.
                middle = code == "0" and "-1" in self.codes
                yield msgspec.structs.replace(review, label="neutral") if middle else review

    def _doubt(self) -> str | None:
        """One odd rating is a typing slip. More mean another scale, on which 4 may be a poor mark."""
        if not self.scale and self.off_scale > min(1 + self.rated / 50, self.rated / 4):
            return f"{self.off_scale:,} of {self.rated:,} ratings are not 1 to 5; set --scale, as in 0-10"
        if not self.codes <= {"-1", "0", "1"}:
            return (
                f"its labels are the numbers {', '.join(sorted(self.codes))}, so say what they mean, as in "
                "--labels 0=negative,1=neutral,2=positive, or set --scale if they are ratings"
            )
        return None

    def _review(self, record: dict[str, Any], fields: Fields) -> tuple[Review, str | None]:
        document = document_from_item(record, _without_settings(fields))
        title, text = main_text(document.html) if document.text is None and document.html else (None, "")
        parts = ((document.title or title or "").strip(), (document.text or text).strip())
        if not any(parts):
            raise InputError("the review has no text; fill it in or remove the row")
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
        if self.file.plain_text:
            label = self._label_in_path()
        if rating is None and label is None:
            raise InputError(_NO_LABEL_IN_PATH if self.file.plain_text else _NO_LABEL)
        verdict, mark, code = self._verdict(rating, label)
        text = "\n\n".join(filter(None, parts))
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
            if (
                self.scale
                or number[1] is not None
                or any(sign in str(label).lower() for sign in ("star", "★"))
            ):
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
