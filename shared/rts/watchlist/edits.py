"""What may go on the watch list, and how lists are changed and joined. Nothing here is stored."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from rts.errors import InputError
from rts.names import folded_name, name_of, spellings_of
from rts.records import MAX_TARGET_CHARACTERS, Watched, pack_document
from rts.text.sites import check_site

MAX_NAMES = 5_000
MAX_RULE_CHARACTERS = 10_000  # A name's exclusions and sites together

Names = tuple[Watched, ...]
Given = str | Watched | Mapping[str, Any]


def checked(given: Given) -> Watched:
    """From `Name|alias`, or from a Watched or its fields, whose name may also be written so."""
    from rts.text.mentions import mentions  # It needs NumPy, which reading the list should not load.

    try:
        fields = {"name": given} if isinstance(given, str) else given
        name = msgspec.msgpack.decode(pack_document(fields), type=Watched)
    except (TypeError, ValueError) as error:
        raise InputError(f"not a valid name to watch: {error}") from None
    target = " ".join(name.target.split())
    if not mentions(target, (name_of(target),))[0] or not any(map(str.isalnum, name_of(target))):
        raise InputError(f"{target[:100]!r} has no name with a letter or digit; write `Name` or `Name|alias`")
    name = _merged(
        Watched(name_of(target)), msgspec.structs.replace(name, aliases=tuple(spellings_of(target)))
    )
    for phrase in name.exclusions:
        if not mentions(phrase, (target,))[0]:
            raise InputError(
                f"the exclusion {phrase[:100]!r} must be a phrase that holds {name.name!r} or an alias, "
                "as 'hot spot' holds Spot"
            )
    for site in name.sites:
        check_site(site)
    return name


def added(names: Names, new: Iterable[Watched], *, replace: bool = False) -> Names:
    """A name that is already there gains the new aliases, exclusions and sites, unless it is replaced."""
    by_key = keyed(names)
    for name in new:
        key = folded_name(name.name)
        by_key[key] = _merged(by_key[key], name) if key in by_key and not replace else name
    if len(by_key) > MAX_NAMES:
        raise InputError(f"that makes {len(by_key):,} watched names; the limit is {MAX_NAMES:,}")
    return tuple(by_key[key] for key in sorted(by_key))


def removed(names: Names, unwanted: Iterable[str]) -> Names:
    by_key = keyed(names)
    for key, name in {folded_name(" ".join(name.split())): name for name in unwanted}.items():
        if by_key.pop(key, None) is None:
            raise InputError(f"{name[:100]!r} is not watched; `rts watch list` shows the names")
    return tuple(by_key.values())


def joined(theirs: Names, base: Names, ours: Names) -> Names:
    """A three-way merge: `theirs`, with the changes that lead from `base` to `ours`."""
    if ours == base:
        return theirs
    before, after = keyed(base), keyed(ours)
    kept = tuple(name for key, name in keyed(theirs).items() if key in after or key not in before)
    changed = [name for key, name in after.items() if before.get(key, name) != name]
    return added(added(kept, changed, replace=True), (after[key] for key in after.keys() - before))


def keyed(names: Names) -> dict[str, Watched]:
    return {folded_name(name.name): name for name in names}


def watched_as(target: str, names: Names) -> str | None:
    """The watched name that `target` is, or is an alias of. Results show only the name."""
    by_alias = {folded_name(alias): name for name in names for alias in name.aliases}
    found = (by_alias | keyed(names)).get(folded_name(target))
    return found.name if found else None


def _merged(old: Watched, new: Watched) -> Watched:
    def union(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(str.strip, first + second))))

    name = Watched(
        old.name,
        union((old.name, *old.aliases), new.aliases)[1:],
        old.case_sensitive if new.case_sensitive is None else new.case_sensitive,
        union(old.exclusions, new.exclusions),
        union(old.sites, new.sites),
    )
    if len(name.target) > MAX_TARGET_CHARACTERS:
        raise InputError(
            f"{name.name[:50]!r} with its aliases is over {MAX_TARGET_CHARACTERS:,} characters long"
        )
    if sum(map(len, name.exclusions + name.sites)) > MAX_RULE_CHARACTERS:
        raise InputError(
            f"the exclusions and sites of {name.name!r} are over {MAX_RULE_CHARACTERS:,} characters long"
        )
    return name
