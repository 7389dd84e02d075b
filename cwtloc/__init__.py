"""Locate a phone indoors from WiFi signal strengths."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cwtloc.inference.locator import Locator

__version__ = "0.1.0"
__all__ = ["Locator"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `cwtloc --help` does not wait for onnxruntime.
    if name == "Locator":
        from cwtloc.inference.locator import Locator

        return Locator
    raise AttributeError(f"module 'cwtloc' has no attribute {name!r}")
