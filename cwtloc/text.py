"""Wording that messages share."""

from collections.abc import Iterable


def listed(names: Iterable[str], limit: int = 8) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    return ", ".join(names[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def counted(count: int, noun: str) -> str:
    """Such as "1 scan" or "1,200 scans"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
