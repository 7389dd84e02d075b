"""What the commands that read files have in common."""

import argparse
from pathlib import Path
from typing import Any

from cwtloc.errors import UserError
from cwtloc.readers.options import USER_OPTIONS


def reading(options: argparse.Namespace) -> dict[str, Any]:
    """The command's reading options, as `cwtloc.read` takes them."""
    if lone := [pair for pair in options.columns if "=" not in pair]:
        raise UserError(f"Cannot use the column option {lone[0]!r}: write NAME=ROLE, as in Zimmer=room.")
    columns = dict(pair.rsplit("=", 1) for pair in options.columns)
    return {name: getattr(options, name) for name in USER_OPTIONS} | {"columns": columns}


def check_page(path: Path | None) -> None:
    """Before any work, and so that a survey named in the wrong place is not overwritten."""
    if path is not None and (path.suffix.lower() not in (".html", ".htm") or path.is_dir()):
        raise UserError(f"--report takes the page to write, such as report.html, and {path} is not one.")
