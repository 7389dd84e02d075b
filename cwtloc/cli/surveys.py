"""What the commands that read files have in common."""

import argparse
from typing import Any

from cwtloc.survey.readers.options import ReadOptions


def read_options(options: argparse.Namespace) -> ReadOptions:
    return ReadOptions.parse(options.column, options.exclude, options.bluetooth, options.encoding)


def reading(options: argparse.Namespace) -> dict[str, Any]:
    """The same, as `cwtloc.read` takes them."""
    parsed = read_options(options)
    return {name: getattr(parsed, name) for name in ("columns", "exclude", "bluetooth", "encoding")}
