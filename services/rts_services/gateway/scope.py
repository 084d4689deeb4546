"""The archive's filters as query parameters, for every route that reads it."""

import datetime
from typing import Annotated

from fastapi import Depends, Query

from rts.archive.scope import Scope
from rts.records import Label

Timezone = Annotated[str, Query(description="The zone in which days are counted, such as `Europe/Paris`.")]


async def _scope(
    channel: Annotated[str | None, Query(description="Only this channel.")] = None,
    target: Annotated[
        list[str] | None, Query(description="Only documents that name, or are about, any of these.")
    ] = None,
    site: Annotated[str | None, Query(description="Only this host name.")] = None,
    domain: Annotated[str | None, Query(description="Only this domain.")] = None,
    language: Annotated[str | None, Query(description="Only this language, such as `de`.")] = None,
    label: Annotated[Label | None, Query(description="Only this verdict: toward `target`, if given.")] = None,
    since: Annotated[datetime.date | None, Query(description="The first day of publication.")] = None,
    until: Annotated[datetime.date | None, Query(description="The last day of publication.")] = None,
    timezone: Timezone = "UTC",
    days: Annotated[float | None, Query(description="Only what was published in these last days.")] = None,
    aspect: Annotated[
        list[str] | None, Query(description="Only documents that judge any of these, such as a theme's keys.")
    ] = None,
    aspect_label: Annotated[Label | None, Query(description="Only this verdict on the aspect.")] = None,
    words: Annotated[str | None, Query(description="Only documents with all of these words.")] = None,
) -> Scope:
    return Scope(**locals())


InScope = Annotated[Scope, Depends(_scope)]
