"""Wording that messages share."""

import logging
from collections.abc import Callable, Iterable
from typing import TypeAlias

Listener: TypeAlias = Callable[[str], object]  # takes each line that is meant for the user


def listed(names: Iterable[str], limit: int = 8) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    return ", ".join(names[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def counted(count: int, noun: str) -> str:
    """Such as "1 scan" or "1,200 scans"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(name: str) -> str:
    """A user's name for something, as it was typed."""
    return f"“{name}”"


def printable(text: str) -> str:
    """Without control characters, by which a stranger's SSID could command a terminal."""
    return "".join(sign if sign.isprintable() else "?" for sign in text)


def tell(*lines: str) -> None:
    """Log notes for the user. Unless a program sets logging up otherwise, they go to standard error."""
    for line in lines:
        logging.getLogger("cwtloc").warning(line)
