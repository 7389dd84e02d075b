"""From bytes to text."""

import io
import itertools
import locale
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import chardet

from cwtloc.errors import UserError
from cwtloc.readers import limits
from cwtloc.readers.options import ReadOptions

UNICODE = ("utf-8", "utf-8-sig", "utf-16")
TELLING_LINES = 100


@contextmanager
def as_text(file: IO[bytes], source: str, options: ReadOptions) -> Iterator[io.TextIOWrapper]:
    """Unicode as chardet finds it, or else what Windows calls ANSI.

    A few room names are too little to tell one code page from another, so none is guessed.
    """
    told = None if "encoding" in options.remembered else options.encoding
    ansi = options.encoding or (locale.getencoding() if os.name == "nt" else "cp1252")
    lines = iter(lambda: file.readline(limits.MAX_LINE_CHARACTERS), b"")
    telling = b"".join(itertools.islice((line for line in lines if not line.isascii()), TELLING_LINES))
    encoding = told or chardet.detect(telling, include_encodings=UNICODE, no_match_encoding=None)["encoding"] or ansi
    file.seek(0)
    try:
        with io.TextIOWrapper(file, encoding, "strict" if told else "replace", newline="") as text:
            yield text
    except UnicodeError as error:
        raise UserError(f"{source} is not {encoding} text: leave out --encoding, or name another.") from error
