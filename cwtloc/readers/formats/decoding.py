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
from cwtloc.readers.options import ReadOptions

UNICODE = ("utf-8", "utf-8-sig", "utf-16")
TELLING_LINES = 100
LINES_BYTES = 2**18  # read at a time; it fits a processor's cache


@contextmanager
def as_text(file: IO[bytes], source: str, options: ReadOptions) -> Iterator[io.TextIOWrapper]:
    """Unicode as chardet finds it, or else what Windows calls ANSI.

    A few room names are too little to tell one code page from another, so none is guessed.
    """
    told = options.told("encoding")
    ansi = options.encoding or (locale.getencoding() if os.name == "nt" else "cp1252")
    blocks = itertools.filterfalse(
        bytes.isascii, iter(lambda: file.read(LINES_BYTES) + file.readline(LINES_BYTES), b"")
    )
    lines = itertools.filterfalse(bytes.isascii, itertools.chain.from_iterable(map(io.BytesIO, blocks)))
    telling = b"".join(itertools.islice(lines, TELLING_LINES))
    encoding = told or chardet.detect(telling, include_encodings=UNICODE, no_match_encoding=None)["encoding"] or ansi
    file.seek(0)
    try:
        with io.TextIOWrapper(file, encoding, "strict" if told else "replace") as text:
            yield text
    except UnicodeError as error:
        raise UserError(f"{source} is not {encoding} text: leave out --encoding, or name another.") from error
