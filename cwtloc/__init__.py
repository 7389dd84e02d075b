"""Locate a phone indoors from WiFi signal strengths."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cwtloc.api import evaluate, fit, read, train
    from cwtloc.locating.inference.locator import Locator
    from cwtloc.locating.tracking.tracker import Tracker

__version__ = "0.3.0"
__all__ = ["Locator", "Tracker", "evaluate", "fit", "read", "train"]
_HOMES = {"Locator": "cwtloc.locating.inference.locator", "Tracker": "cwtloc.locating.tracking.tracker"}


def _imported(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'cwtloc' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES.get(name, "cwtloc.api")), name)


# Imported on first use, so that `cwtloc --help` does not wait for pandas. A type checker sees only the real names.
if not TYPE_CHECKING:
    __getattr__ = _imported
