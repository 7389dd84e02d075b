"""One spelling for each label."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import replace

import pandas as pd

from cwtloc.survey.survey import Survey
from cwtloc.text import listed


def plain_label(text: str) -> str:
    """With accents composed, and 6.0 as 6."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", unicodedata.normalize("NFC", text))


def respelled(survey: Survey, known: pd.DataFrame | None = None) -> Survey:
    """Labels that differ only in how they are written take the commonest spelling, or that in `known`."""
    labels, notes = {}, []
    for name in filter(survey.has, ("room", "point", "floor", "building", "device")):
        kept = known[name].dropna().unique() if known is not None and name in known else ()
        spellings = _spellings(survey.labels[name].value_counts().index, kept, any_case=name != "point")
        if any(old != new for old, new in spellings.items()):
            labels[name] = survey.labels[name].map(spellings)
        pairs = [f"{old!r} as {new!r}" for old, new in spellings.items() if plain_label(old) != plain_label(new)]
        if pairs and name != "device":
            notes.append(f"Names of {name}s that differ only in case are one: read {listed(pairs)}.")
    return replace(survey, labels=survey.labels.assign(**labels), notes=(*survey.notes, *notes)) if labels else survey


def _spellings(texts: Collection[str], kept: Iterable[str], any_case: bool) -> dict[str, str]:
    def key(text: str) -> str:
        return plain_label(text).casefold() if any_case else plain_label(text)

    # Beside 1.1 and 1.2, 1.0 is a room's name.
    has_decimals = any(re.fullmatch(r"\d+[.,]\d+", plain_label(text)) for text in texts)
    chosen = {key(text): text for text in kept}
    exact = set(chosen.values())
    for text in texts:
        chosen.setdefault(key(text), unicodedata.normalize("NFC", text) if has_decimals else plain_label(text))
    return {text: text if text in exact else chosen[key(text)] for text in texts}
