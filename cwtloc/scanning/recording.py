"""The survey that `cwtloc record` adds to: a JSON object for each scan, one to a line."""

import json
import os
import unicodedata
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path
from typing import Any

from cwtloc.errors import UserError
from cwtloc.files import PRIVATE


class SurveyLog:
    """It only ever appends, and each scan is on disk before it is counted. `rooms` are those that it had before."""

    def __init__(self, path: Path) -> None:
        lines = [line for line in path.read_bytes().splitlines() if line.strip()] if path.exists() else []
        scans = [scan for scan in map(_parsed, lines) if scan]
        is_json_lines = not lines or (lines[0].removeprefix(BOM_UTF8)[:2] == b'{"' and len(scans) >= len(lines) // 2)
        if not is_json_lines or path.suffix.lower() not in (".jsonl", ".jsons", ".json"):
            raise UserError(
                f"Scans are added to a .jsonl file of UTF-8 JSON lines, and {path} is not one: record to a new file, "
                "as with -o more.jsonl, and give `fit` both."
            )
        self.path, self.rooms = path, {scan["room"] for scan in scans if isinstance(scan.get("room"), str)}

    def spelling(self, room: str) -> str:
        """The room as the file spells it, so that `Kitchen` does not become a second kitchen."""
        room = unicodedata.normalize("NFC", " ".join(room.split()))
        alike = (known for known in sorted(self.rooms) if known.casefold() == room.casefold())
        return room if room in self.rooms else next(alike, room)

    def add(self, scan: dict[str, Any]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch(PRIVATE)
        with self.path.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            cut_short = file.read(1) not in (b"", b"\n")
            file.write(b"\n" * cut_short + json.dumps(scan, ensure_ascii=False).encode(errors="replace") + b"\n")
            file.flush()
            os.fsync(file.fileno())


def _parsed(line: bytes) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(scan := json.loads(line), dict):
            return scan
    return None
