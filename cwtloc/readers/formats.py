"""The table of formats, and reading a file as the one that its content shows."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from cwtloc.errors import UserError
from cwtloc.readers.decoding import UNICODE, as_text
from cwtloc.readers.delimited import read_delimited, read_wigle
from cwtloc.readers.json_scans import read_json, read_whereami
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.parquet import read_parquet
from cwtloc.readers.rows import SurveyFile
from cwtloc.readers.saved_output import read_output
from cwtloc.readers.walks import read_sensor_log, read_trace
from cwtloc.readers.workbooks import read_workbook
from cwtloc.scanning.outputs import MAC, parse_iw, parse_netsh, parse_nmcli

HEAD_SIZE = 16_384
SQL = rb"\A(SQLite format 3|\W*(PRAGMA foreign_keys|BEGIN TRANSACTION;|CREATE TABLE \S+ ?\())"
Reader = Callable[[Any, str, ReadOptions], list[SurveyFile]]  # takes the open file and its name


def _refuse(kind: str, file: IO[bytes], source: str, options: ReadOptions) -> list[SurveyFile]:
    raise UserError(f"{source} is {kind}, which cwtloc does not read: export its scans as xlsx or CSV.")


def _refuse_sql(file: IO[bytes], source: str, options: ReadOptions) -> list[SurveyFile]:
    raise UserError(
        f"{source} is a database or its SQL dump, which cwtloc does not read: export its scans as xlsx or CSV. "
        "From FIND3, use the .jsons files that its `-dump FAMILY` writes, or save the reply of /api/v1/data/FAMILY."
    )


def require_no_sql(file: IO[bytes], source: str) -> None:
    if _reader_for(file) is _refuse_sql:
        _refuse_sql(file, source, ReadOptions())


# The first format whose pattern is found near the start of a file is read, and other text is a table. A pattern of
# bytes makes the format binary. A reader fills in `ReadingRows`, itself or through a `Table` of text.
FORMATS: tuple[tuple[Any, Reader], ...] = (
    (rb"\APK\x03\x04.{26}mimetype", partial(_refuse, "an OpenDocument file")),
    (rb"\A\xd0\xcf\x11\xe0", partial(_refuse, "an old or password-protected Excel workbook")),
    (SQL, _refuse_sql),
    (rb"\APK\x03\x04", read_workbook),
    (rb"\APAR1", read_parquet),
    (rf'\A(\s*\{{\}})*\s*\{{"([^"\\\n]|\\.)* {MAC}": ?-?\d', read_whereami),
    (r"\A[\s\[]*\{|\A\s*\[\s*\]|\A\s*\[\s*\[|^\[?\s*\{\s*\"", read_json),
    (r"^\d+\tTYPE_[A-Z_]+\t", read_trace),
    (r"^(POSI|ACCE|GYRO|MAGN);\d+\.\d+;|^WIFI;\d+\.\d+;\d+\.\d+;", read_sensor_log),
    (r"\A\W*WigleWifi-", read_wigle),
    (rf"^BSS {MAC}", partial(read_output, "iw", parse_iw)),
    (rf"^\s*BSSID \d+[^:\n]*: *{MAC}", partial(read_output, "netsh", parse_netsh)),
    (
        rf"(\w\w\\:){{5}}\w\w|^BSSID: +{MAC}|^(?!.*RSSI)([^\n,;\t:]*  )?BSSID( [^\n,;\t:]*)?\r?\n.*{MAC}",
        partial(read_output, "nmcli", parse_nmcli),
    ),
)


def read_content(file: IO[bytes], source: str, options: ReadOptions) -> list[SurveyFile]:
    if read := _reader_for(file):
        files = read(file, source, options)
    else:
        with as_text(file, source, options) as text:
            files = (_reader_for(text) or read_delimited)(text, source, options)
        if not options.encoding and text.encoding.lower() not in UNICODE:
            files[0] = files[0].noting(f"{source} is read as {text.encoding}; if names look wrong, use --encoding.")
    return [_with_named_room(each, Path(source), options) for each in files]


def _reader_for(file: IO[Any]) -> Reader | None:
    head: Any = file.read(HEAD_SIZE)
    file.seek(0)
    if isinstance(head, str):
        head = re.sub(r"\r\n?", "\n", head)
    flags = re.MULTILINE | (re.DOTALL if isinstance(head, bytes) else 0)
    return next((read for mark, read in FORMATS if type(mark) is type(head) and re.search(mark, head, flags)), None)


def _with_named_room(file: SurveyFile, path: Path, options: ReadOptions) -> SurveyFile:
    """The name of the file, its folder or its sheet, as the room of scans that have none."""
    kind = options.rooms_from or file.rooms_from
    names = {"files": Path(path.name.removesuffix(".gz")).stem, "folders": path.resolve().parent.name}
    room = names.get(kind, file.sheet).strip() if kind else ""
    if not room or file.survey.has("room") or ("rooms_from" in options.remembered and room not in options.known_rooms):
        return file
    survey = replace(file.survey, labels=file.survey.labels.assign(room=room))
    return replace(file, survey=survey, rooms_from=kind)
