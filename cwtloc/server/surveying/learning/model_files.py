"""Models' files, which are named by their content."""

import hashlib
from pathlib import Path

from cwtloc.locating.inference.locator import Locator
from cwtloc.text import counted


def save(folder: Path, locator: Locator) -> str:
    name = f"{hashlib.sha256(locator.content).hexdigest()[:32]}.onnx"
    locator.save(folder / name)
    return name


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
