"""One file's content as surveys: open its format, sniff a plan for each table, and read by that plan."""

import io
import itertools
import re
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from cwtloc.errors import UserError
from cwtloc.readers import limits
from cwtloc.readers.formats.apps import SENSOR_LOGGER
from cwtloc.readers.formats.decoding import UNICODE, as_text
from cwtloc.readers.formats.detection import Reader, reader_for, require_no_sql
from cwtloc.readers.formats.headers import HEAD_ROWS
from cwtloc.readers.names import radio_of
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.reading.tables import read_table
from cwtloc.readers.rows import NoScansError, SurveyFile
from cwtloc.readers.sniffing.sniff import hints, sniff
from cwtloc.readers.sniffing.tidying import tidied
from cwtloc.readers.table import Column, Table
from cwtloc.text import listed

SAMPLE_CHARACTERS = 200_000  # from each end of a long file: a few hundred lines or more
BLOCK_CHARACTERS = 2**20
# A recording's time, and a capture's number.
_NAME_ENDINGS = {SENSOR_LOGGER: r"-\d{4}(-\d\d){2}_\d\d(-\d\d){2}.*|\.zip$", "the output of airodump-ng": r"-\d\d$"}


def read_content(file: IO[bytes], source: str, options: ReadOptions, size: int = 0) -> list[SurveyFile]:
    """`size` is its bytes, by which a file that is past the limits can be refused before it is parsed."""
    require_no_sql(file, source)
    if read := reader_for(file):
        files = read_parts(read(file, source, options), source, options)
    else:
        with as_text(file, source, options) as text:
            read = reader_for(text)
            assert read is not None
            _check_length(text, read, source, options, size)
            files = read_parts(read(text, source, options), source, options)
        files = [replace(each, plan=replace(each.plan, encoding=text.encoding)) for each in files]
        if not options.encoding and text.encoding.lower() not in UNICODE:
            files[0] = files[0].noting(f"{source} is read as {text.encoding}; if names look wrong, use --encoding.")
    return [_with_named_room(each, source, options) for each in files]


def read_parts(parts: Sequence[Table | SurveyFile], source: str, options: ReadOptions) -> list[SurveyFile]:
    """A part without signal strengths, such as a sheet of notes, is skipped if another has them."""
    _require_one_radio(parts, source, options)
    files, skipped = [], []
    for part in parts:
        try:
            if isinstance(part, Table):
                table = _with_named_receiver(tidied(part, options), options)
                plan = sniff(table, options)
                part = read_table(table, plan, options).noting(*hints(table, plan, options))
            files.append(part)
        except NoScansError as error:
            skipped.append(error)
        except UserError as error:
            if part.sheet and parts[1:]:
                raise UserError(f"{error} To read only some sheets, name each with --sheet.") from error
            raise
    if not files:
        raise most_helpful(skipped, NoScansError(f"{source} holds no signal strengths: give a file with scans in it."))
    return [files[0].noting(*(f"Skipped, since {str(error).partition(': ')[0]}." for error in skipped)), *files[1:]]


def _require_one_radio(parts: Sequence[Table | SurveyFile], source: str, options: ReadOptions) -> None:
    """Sheets of different radios have the same columns, but not the same APs."""
    radios = {part.sheet: radio for part in parts if (radio := radio_of(part.sheet))}
    if len(set(radios.values())) < 2 or {sheet.casefold() for sheet in radios} <= set(map(str.casefold, options.sheet)):
        return
    likeliest = min(radios, key=lambda sheet: radios[sheet] != "wifi")
    message = f"{source} has a sheet for each radio ({listed(radios)}): choose with --sheet {shlex.quote(likeliest)}."
    try:
        read_parts([part for part in parts if part.sheet == likeliest], source, options)
    except UserError as error:
        message += f" Also, {error}"
    raise UserError(message)


def most_helpful(errors: Iterable[UserError], otherwise: UserError) -> UserError:
    """Of the reasons why parts hold no WiFi scans, Bluetooth is the one that an option is sure to mend."""
    return max(errors, key=lambda error: "add --bluetooth" in str(error), default=otherwise)


def _check_length(text: IO[str], read: Reader, source: str, options: ReadOptions, size: int) -> None:
    """Count a long file's lines. If at both its ends each is a scan, or a reading, they count against that limit."""
    head = text.readlines(SAMPLE_CHARACTERS) if size > limits.MAX_SCANS else []
    if len(head) * size > 0.8 * limits.MAX_SCANS * SAMPLE_CHARACTERS:
        count, tail = len(head), ""
        for block in iter(lambda: text.read(BLOCK_CHARACTERS), ""):
            count, tail = count + block.count("\n"), (tail + block)[-SAMPLE_CHARACTERS:]
        count += not tail.endswith("\n")
        lines, files = [*head, *itertools.islice(io.StringIO(tail), 1, None)], []
        with suppress(UserError):  # reading the whole will say so, with the right row
            files = read_parts(read(io.StringIO("".join(lines)), source, options), source, options)
        scans, readings = sum(len(each.survey) for each in files), sum(len(each.survey.heard.dbm) for each in files)
        found = (
            count - len(lines) + each if len(lines) - HEAD_ROWS <= each > HEAD_ROWS else 0 for each in (scans, readings)
        )
        limits.check_size(source, next(found), readings=next(found))
    text.seek(0)


def _name(kind: str | None, source: str, sheet: str, format: str) -> str:
    """Of the file, its folder or its sheet, without what the program that wrote it added."""
    path = Path(source.removesuffix(f", sheet {sheet!r}").removesuffix(".gz"))
    if format == SENSOR_LOGGER and path.suffix == ".csv":  # each is named for its sensor
        kind = kind and "folders"
    name = {"files": path.stem, "folders": path.resolve().parent.name, "sheets": sheet}.get(kind or "", "")
    return re.sub(_NAME_ENDINGS.get(format, "$"), "", name).strip()


def _with_named_receiver(table: Table, options: ReadOptions) -> Table:
    if not (name := _name(options.receivers_from, table.source, table.sheet, table.stated.format)):
        return table
    if not options.told("receivers_from") and name not in options.known_access_points:
        return table
    column = Column.coded(f"the names of {options.receivers_from}", [name], np.zeros(len(table), int))
    return replace(table, columns=[*table.columns, column], roles={**table.roles, column.name: "receiver"})


def _with_named_room(file: SurveyFile, source: str, options: ReadOptions) -> SurveyFile:
    """For scans that have no room."""
    kind = options.rooms_from or file.plan.rooms_from
    room = _name(kind, source, file.sheet, file.plan.format)
    if not room or file.survey.has("room") or ("rooms_from" in options.remembered and room not in options.known_rooms):
        return replace(file, plan=replace(file.plan, rooms_from=None))
    survey = replace(file.survey, labels=file.survey.labels.assign(room=room))
    return replace(file, survey=survey, plan=replace(file.plan, rooms_from=kind))
