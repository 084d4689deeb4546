"""The syntax of a target: `Name`, or `Name|alias|alias`."""

SEPARATOR = "|"


def name_of(target: str) -> str:
    """The name that results show. It is empty if the target starts with the separator."""
    return target.partition(SEPARATOR)[0].strip()


def spellings_of(target: str) -> list[str]:
    """The name and then its aliases, without the blank ones."""
    return [spelling for part in target.split(SEPARATOR) if (spelling := part.strip())]


def folded_name(target: str) -> str:
    """What filters and the archive compare. Archives store it, so changing it needs a migration."""
    return name_of(target).casefold()
