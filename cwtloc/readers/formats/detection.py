"""The table of formats, and opening a file as the one that its content shows."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import IO, Any

from cwtloc.errors import UserError
from cwtloc.readers.formats import apps
from cwtloc.readers.formats.delimited import read_delimited
from cwtloc.readers.formats.frames import read_parquet
from cwtloc.readers.formats.json_scans import read_json, read_whereami
from cwtloc.readers.formats.saved_output import parse_airodump, read_output
from cwtloc.readers.formats.walks import read_sensor_log, read_trace
from cwtloc.readers.formats.workbooks import read_workbook
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.rows import SurveyFile
from cwtloc.readers.table import Table
from cwtloc.scanning.outputs import MAC, parse_iw, parse_netsh, parse_nmcli

HEAD_SIZE = 16_384
SQL = rb"\A(SQLite format 3|\W*(PRAGMA foreign_keys|BEGIN TRANSACTION;|CREATE TABLE \S+ ?\())"
# Takes the open file and its name. A format that leaves nothing open gives surveys, and any other gives tables.
Reader = Callable[[Any, str, ReadOptions], Sequence[Table | SurveyFile]]


def require_no_sql(file: IO[bytes], source: str) -> None:
    if re.search(SQL, file.read(HEAD_SIZE)):
        raise UserError(
            f"{source} is a database or its SQL dump, which cwtloc does not read: export its scans as xlsx or CSV. "
            "From FIND3, use the .jsons files that its `-dump FAMILY` writes, or save the reply of /api/v1/data/FAMILY."
        )
    file.seek(0)


# The first format whose pattern is found near the start of a file is read. A pattern of bytes makes it binary.
FORMATS: tuple[tuple[Any, Reader], ...] = (
    (rb"\APK\x03\x04|\A\xd0\xcf\x11\xe0", read_workbook),
    (rb"\APAR1", read_parquet),
    (rf'\A(\s*\{{\}})*\s*\{{"([^"\\\n]|\\.)* {MAC}": ?-?\d', read_whereami),
    (r'\A[\s\[]*\{(?=[^{}]*"sensor"\s*:)(?=[^{}]*"(seconds_elapsed|recording time)")', apps.read_sensor_logger_json),
    (r"\A[\s\[]*\{|\A\s*\[\s*\]|\A\s*\[\s*\[|^\[?\s*\{\s*\"", read_json),
    (r"^\d+\tTYPE_[A-Z_]+\t", read_trace),
    (r"^(POSI|ACCE|GYRO|MAGN);\d+\.\d+;|^WIFI;\d+\.\d+;\d+\.\d+;", read_sensor_log),
    (r"\A\W*WigleWifi-", apps.read_wigle),
    (rf"(?i)\A(?!.*({MAC}|bssid.*rssi))(time\Wseconds_elapsed|version\Wdevice name)\W", apps.read_sensor_logger_csv),
    (r"(?i)\A(# NaN.*\n)?# X\W+Y\W+HEADING\W", apps.read_anyplace_map),
    (
        rf"\A\s*# Timestamp, X, Y, HEADING.*\n\s*\d+ |\A\d{{13}} (-?\d+\.\d+ ){{3}}{MAC} -\d+( -?\d\d?( \S+)?)? ?$",
        apps.read_anyplace_log,
    ),
    (r"^BSSID\W+First time seen\W.*\WESSID\W+Key\W*$", partial(read_output, "airodump-ng", parse_airodump)),
    (rf"^BSS {MAC}", partial(read_output, "iw", parse_iw)),
    (rf"^\s*BSSID \d+[^:\n]*: *{MAC}", partial(read_output, "netsh", parse_netsh)),
    (
        rf"(\w\w\\:){{5}}\w\w|^BSSID: +{MAC}|^(?!.*RSSI)([^\n,;\t:]*  )?BSSID( [^\n,;\t:]*)?\n.*{MAC}",
        partial(read_output, "nmcli", parse_nmcli),
    ),
    ("", read_delimited),
)


def reader_for(file: IO[Any]) -> Reader | None:
    """Text always has one."""
    head = file.read(HEAD_SIZE)
    file.seek(0)
    return next((read for mark, read in FORMATS if type(mark) is type(head) and re.search(mark, head, re.M)), None)
