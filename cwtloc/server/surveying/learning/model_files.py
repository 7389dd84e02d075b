"""Models' files, which are named by their content."""

import hashlib
from pathlib import Path

from cwtloc.errors import UserError
from cwtloc.locating.inference.locator import Locator
from cwtloc.text import counted

NAME_LENGTH = 32  # hexadecimal digits of its SHA-256


def save(folder: Path, locator: Locator) -> str:
    name = f"{hashlib.sha256(locator.content).hexdigest()[:NAME_LENGTH]}.onnx"
    locator.save(folder / name)
    return name


def load(path: Path) -> Locator | None:
    """None if it is damaged or missing."""
    try:
        return Locator.load(path)
    except UserError:
        return None


def summary(locator: Locator) -> str:
    """Such as "6 rooms, 300 scans, 98% right"."""
    metadata = locator.metadata
    metrics = metadata.estimate.metrics if metadata.estimate else {}
    parts = [counted(len(locator.rooms), "room")] * bool(locator.rooms) + ["coordinates"] * (
        "x" in locator.places.fields
    )
    parts.append(counted(metadata.scans, "scan"))
    if "room_accuracy" in metrics:
        parts.append(f"{metrics['room_accuracy']:.0%} right")
    if "mean_error_m" in metrics:
        parts.append(f"{metrics['mean_error_m']:.1f} m out")
    return ", ".join(parts)
