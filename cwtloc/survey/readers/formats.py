"""The table of formats, and reading a file as the one that its content shows."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from cwtloc.errors import UserError
from cwtloc.survey.readers.delimited import read_delimited
from cwtloc.survey.readers.json_scans import read_json
from cwtloc.survey.readers.options import ReadOptions
from cwtloc.survey.readers.parquet import read_parquet
from cwtloc.survey.readers.rows import SurveyFile
from cwtloc.survey.readers.traces import read_trace
from cwtloc.survey.readers.workbooks import read_workbook

HEAD_SIZE = 16_384
Reader = Callable[[Any, str, ReadOptions], list[SurveyFile]]  # takes the open file and its name

# Each format has a pattern for the start of a file, and the first that matches is read; other text is a table.
# A pattern of bytes makes the format binary. A reader fills in `ReadingRows`, itself or through a `Table` of text.
FORMATS: tuple[tuple[Any, Reader], ...] = (
    (rb"PK\x03\x04", read_workbook),
    (rb"PAR1", read_parquet),
    (r"[\s\[]*\{|\s*\[\s*\]", read_json),
    (r"(?s)(.*[\r\n])?\d+\tTYPE_[A-Z_]+\t", read_trace),
)


@contextmanager
def as_text(file: IO[bytes], source: str, encoding: str) -> Iterator[IO[str]]:
    try:
        with io.TextIOWrapper(file, encoding, newline="") as text:
            yield text
    except UnicodeError as error:
        raise UserError(
            f"{source} is not {encoding.removesuffix('-sig').upper()} text: save it as CSV UTF-8, xlsx or "
            "Parquet, or name its encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from error


def read_content(file: IO[bytes], source: str, options: ReadOptions) -> list[SurveyFile]:
    if read := _reader_for(file):
        return read(file, source, options)
    with as_text(file, source, options.encoding) as text:
        return (_reader_for(text) or read_delimited)(text, source, options)


def _reader_for(file: IO[Any]) -> Reader | None:
    head: Any = file.read(HEAD_SIZE)
    file.seek(0)
    return next((read for start, read in FORMATS if type(start) is type(head) and re.match(start, head)), None)
