"""Correcting a verdict: the document becomes one of the user's cases, and is scored again."""

import hashlib
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from rts.archive.rescore import rescore_copies
from rts.bus import case_changes
from rts.bus.case_changes import Change
from rts.casebase.own import CORRECTIONS
from rts.errors import InputError, UnavailableError
from rts.names import folded_name
from rts.records import Result, Review
from rts_services.gateway.backend import Backend, TheBackend
from rts_services.gateway.queries import Key, archived
from rts_services.gateway.replies import answer, reply

Toward = Annotated[str | None, Query(description="The verdict toward this name, and not the document's.")]

WAIT_SECONDS = 90  # A new version of the case base takes seconds, and far longer on a busy machine.

router = APIRouter(
    prefix="/posts/{key}/correction",
    tags=["Archive"],
    responses={200: answer("The document's new result.", Result), 404: answer("There is no such document.")},
)


@router.put("")
def correct(
    backend: TheBackend,
    key: Key,
    label: Annotated[
        Literal["positive", "negative", "neutral", "mixed"],
        Query(description="The right verdict.", examples=["negative"]),
    ],
    target: Toward = None,
) -> Response:
    """Correct a verdict, for this document and its copies.

    The text becomes one of your cases, in the domain `corrections`, and is kept until you undo the correction
    or forget the document.
    """
    result = archived(backend, key).result
    name = _counted_name(result, target) if target else None
    if result.profile == "paper" or not result.text.strip():
        raise InputError("a document with no text, or in the paper profile, cannot be corrected")
    case = Review(id=_case_id(result, name), text=result.text, label=label, domain=CORRECTIONS, target=name)
    return _apply(backend, key, result, Change(add=[case]))


@router.delete("")
def undo_correction(backend: TheBackend, key: Key, target: Toward = None) -> Response:
    """Undo a correction, if there is one."""
    result = archived(backend, key).result
    return _apply(backend, key, result, Change(remove_ids=[_case_id(result, target)]))


def _counted_name(result: Result, target: str) -> str:
    for each in result.targets:
        if each.counts and folded_name(each.name) == folded_name(target):
            return each.name
    raise InputError(f"the document has no verdict toward {target[:100]!r}")


def _case_id(result: Result, target: str | None) -> str:
    """The same for every copy of the text, so that any of them can undo the correction."""
    digest = hashlib.sha256(f"{folded_name(target or '')}|{result.text}".encode())
    return f"correction-{digest.hexdigest()[:24]}"


def _apply(backend: Backend, key: str, result: Result, change: Change) -> Response:
    if not case_changes.submit(backend.bus, change, WAIT_SECONDS):
        raise UnavailableError(
            "the change is kept, but the case base has not taken it yet; "
            "see that `rts up` or `rts worker casebase` is running, and send it again"
        )
    rescore_copies(backend.archive, backend.client.classifier(), result)
    return reply(archived(backend, key).result)
