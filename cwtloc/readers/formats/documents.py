"""The JSON values in a text."""

import json
import re
from collections.abc import Iterator
from typing import Any

from cwtloc.readers.damage import Damage, skipped_note

_BETWEEN = re.compile(r"(?:[\s,]|(?://|#|```)[^\r\n]*)*+")  # also comments
_NEXT_DOCUMENT = re.compile(r"[\r\n](?=[{\[])")


class Documents:
    """Each value with its first line, whether one to a line or spread over many. Add to `damage` to skip one."""

    def __init__(self, text: str, source: str) -> None:
        self.source, self.damage = source, list[Damage]()
        self._text, self.count = text, 0

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        text, decoder, position, line = self._text, json.JSONDecoder(strict=False), 0, 1
        while (start := _BETWEEN.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", position, start)
            self.count += 1
            try:
                document, position = decoder.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "nested too deeply").removesuffix(" at").removesuffix(" starting")
                following = _NEXT_DOCUMENT.search(text, start)
                position = following.start() if following else len(text)
                at = line + text.count("\n", start, min(getattr(error, "pos", start), position))
                self.damage.append(Damage(at, f" is not valid JSON ({cause})", "repair it"))
                if len(self.damage) > 100:
                    self.notes(text.count("\n"))  # refuses a file that is hopeless, without reading it all
            else:
                yield line, document
            line += text.count("\n", start, position)

    def notes(self, total: int | None = None) -> list[str]:
        """Once all are read. Raises if the damaged ones are not few."""
        return skipped_note(self.source, self.damage, total or self.count, "line")
