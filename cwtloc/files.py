"""Writing files: all or nothing, and with users' text kept as text."""

import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

PRIVATE = 0o600  # for files that map a home, or tell where someone was
# What a spreadsheet would run as a formula. A plain number, such as floor -1, is harmless.
_FORMULA = re.compile(r"'*(?![-+]?\d+(\.\d+)?\Z)[=+\-@\t\r]")


@contextmanager
def atomic_path(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block succeeds.

    With `private`, only the user can read it, unless it replaces a file that others were allowed to.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        if private:
            scratch.touch(PRIVATE)
            with suppress(FileNotFoundError):
                shutil.copymode(path, scratch)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(json.dumps(content, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def guard_cell(cell: Any) -> Any:
    """Prefix an apostrophe to text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard_cell(text: str) -> str:
    """Undo `guard_cell`, so that a table written here reads back the same."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def csv_text(table: "pd.DataFrame") -> str:
    """The table as CSV that is safe to open in a spreadsheet."""
    guarded = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        guarded[name] = table[name].map(guard_cell)
    return guarded.rename(columns=guard_cell).to_csv(index=False, lineterminator="\n")
