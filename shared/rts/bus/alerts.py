"""Where alerts keep their rules and state. Only `rts.alerts` knows what the values mean.

Alerts read the results by position and have no subscription, so nothing is ever held back for them.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from rts.bus.connection import Argument, Bus, as_dict
from rts.errors import UnavailableError

# A hash of the rules by name, a hash of the reader's place, and a sorted set of what it has seen.
# Each rule's state is a hash under the first key, a colon and its id.
_KEYS = ("rts:alerts", "rts:alerts-reader", "rts:alerts-seen")

# A rule's id, and a field of its state.
Field = tuple[str, str]


def _run(bus: Bus, function: str, *arguments: Argument, rows: Any = ()) -> Any:
    return bus.run(f"alerts.{function}", *arguments, rows=rows, keys=_KEYS)


def put(bus: Bus, name: str, id: str, rule: bytes, *, replacing: bytes, most: int) -> str:
    """Returns "stored", "full", or "changed" if the name no longer has the rule that is being replaced."""
    return str(_run(bus, "put", name, replacing, rule, id, most).decode())


def remove(bus: Bus, name: str) -> bool:
    return bool(_run(bus, "remove", name))


def rules(bus: Bus, field: str) -> list[tuple[bytes, bytes | None]]:
    """Each rule, with one field of its state."""
    return [(rule, value) for rule, value in _run(bus, "rules", field)]


def fields(bus: Bus, id: str) -> dict[str, bytes]:
    return as_dict(_run(bus, "fields", id))


def count_fields(bus: Bus, id: str) -> int:
    return int(_run(bus, "count_fields", id))


def load(bus: Bus, wanted: Sequence[Field]) -> list[bytes | None]:
    return list(_run(bus, "load", rows=wanted))


def known(bus: Bus, fingerprints: Sequence[bytes]) -> set[bytes]:
    """Those that were saved, and have not given way to newer ones."""
    flags = _run(bus, "known", rows=[fingerprints])
    return {fingerprint for fingerprint, flag in zip(fingerprints, flags, strict=True) if flag}


def position(bus: Bus) -> int:
    """The last result that was read."""
    return int(_run(bus, "position"))


def lead(bus: Bus, me: str) -> bool:
    """Become the one process that may save, unless another that is still present has."""
    return bool(_run(bus, "lead", me))


def save(
    bus: Bus, me: str, values: Mapping[Field, bytes], fingerprints: Collection[bytes], position: int | None
) -> None:
    """All at once. The state of a rule that has been removed is left out."""
    rows = [*((*field, value) for field, value in values.items()), fingerprints]
    if not _run(bus, "save", me, "" if position is None else position, len(values), rows=rows):
        raise UnavailableError("another alerter has taken over")
