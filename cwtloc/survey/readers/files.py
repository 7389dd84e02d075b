"""From paths to a survey."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from cwtloc.errors import UserError
from cwtloc.survey.readers import formats, limits
from cwtloc.survey.readers.dumps import read_dump
from cwtloc.survey.readers.long import read_long
from cwtloc.survey.readers.options import ReadOptions
from cwtloc.survey.readers.roles import find_roles
from cwtloc.survey.readers.rows import SurveyFile
from cwtloc.survey.readers.table import Table
from cwtloc.survey.readers.wide import NoSignalsError, read_wide
from cwtloc.survey.survey import Survey, merge

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".json", ".jsons", ".jsonl")


@contextmanager
def open_text(path: Path, encoding: str = "utf-8-sig") -> Iterator[IO[str]]:
    limits.check_bytes(str(path), path.stat().st_size, limits.MAX_FILE_BYTES)
    try:
        with path.open(encoding=encoding, newline="") as file:
            yield file
    except UnicodeError as error:
        raise UserError(
            f"{path} is not {encoding.removesuffix('-sig').upper()} text: save it as CSV UTF-8, xlsx or "
            "Parquet, or name its encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from error


def _expand(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            inside = sorted(
                file for file in path.iterdir() if file.suffix.lower() in SUFFIXES and file.name[0] not in ".~"
            )
            if not inside:
                raise UserError(f"{path} holds no survey files ({', '.join(SUFFIXES)}): name the files themselves.")
            yield from inside
        elif path.is_file():
            yield path
        else:
            raise UserError(f"There is no file {path}: check its name and folder.")


def _read_table(table: Table, options: ReadOptions) -> SurveyFile:
    if not len(table):
        raise NoSignalsError(f"{table.source} has a header but no scans: add a row for each scan.")
    roles = find_roles(table, options)
    return read_long(table, roles, options) if "bssid" in roles else read_wide(table, roles, options)


def _read_file(path: Path, options: ReadOptions) -> list[SurveyFile]:
    limits.check_bytes(str(path), path.stat().st_size, limits.MAX_FILE_BYTES)
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PK\x03\x04":
        tables = formats.read_workbook(path)
    elif magic == b"PAR1":
        tables = formats.read_parquet(path)
    else:
        with open_text(path, options.encoding) as text:
            is_json = re.match(r"\s*(\[\s*)?\{", text.read(4096))
            text.seek(0)
            if is_json:
                return [read_dump(text, str(path), options)]
            tables = formats.read_text_table(text, str(path))
    readings, skipped = [], []
    for table in tables:
        try:
            readings.append(_read_table(table, options))
        except NoSignalsError as error:
            skipped.append((table.source, error))
    if not readings:
        raise (skipped[0][1] if skipped else UserError(f"{path} is empty: add a header and a row for each scan."))
    first = readings[0]
    notes = (*first.survey.notes, *(f"{source} holds no signal strengths and is skipped." for source, _ in skipped))
    return [replace(first, survey=replace(first.survey, notes=notes)), *readings[1:]]


def read_files(paths: Sequence[Path], options: ReadOptions) -> list[SurveyFile]:
    """How each file, or each sheet of a workbook, was read. A folder stands for its survey files."""
    readings = [reading for path in _expand(paths) for reading in _read_file(path, options)]
    seen = {name.lower() for reading in readings for name in (*reading.columns.values(), *reading.ignored)}
    seen |= {name.lower() for reading in readings for name in reading.survey.access_points}
    for name, role in options.columns.items():
        if name not in seen and role not in ("ap", "ignore"):
            raise UserError(f"No file has a column {name!r} to read as the {role}: check its spelling.")
    return readings


def combine(surveys: Sequence[Survey]) -> Survey:
    """Merge by AP identifier. Files that have neither visits nor a real clock are a visit each."""
    if len(surveys) == 1:
        return surveys[0]
    if len({survey.degrees for survey in surveys if survey.has("x")}) > 1:
        raise UserError("Some files give degrees and others metres: use one kind of coordinates throughout.")
    name = f"{surveys[0].name} and {len(surveys) - 1} more"
    access_points = {ap for survey in surveys for ap in survey.access_points}
    readings = sum(len(survey.heard.dbm) for survey in surveys)
    limits.check_size(name, sum(map(len, surveys)), len(access_points), readings)
    parts = []
    for number, survey in enumerate(surveys):
        if not (survey.has("visit") or survey.has_clock()):
            survey = replace(
                survey, labels=survey.labels.assign(visit=[f"{number}.{visit}" for visit in survey.visits()])
            )
        parts.append(survey)
    return replace(merge(parts), name=name)


def read_survey(paths: Sequence[Path], options: ReadOptions | None = None) -> Survey:
    return combine([reading.survey for reading in read_files(paths, options or ReadOptions())])


def read_train_and_test(
    path: str | list[str] | None,
    test_path: str | list[str] | None = None,
    columns: dict[str, str] | None = None,
    exclude: str | list[str] | None = None,
    bluetooth: bool = False,
    encoding: str = "utf-8-sig",
) -> Survey:
    """`data=file`. Scans from `test_path` are the official test set."""
    if not path:
        raise UserError("data=file needs a survey: add data.path=YOUR_FILE.")

    def listed(value: str | list[str] | None) -> list[str]:
        return [str(item) for item in (value if isinstance(value, list) else [value]) if item is not None]

    pairs = [f"{name}={role}" for name, role in (columns or {}).items()]
    options = ReadOptions.parse(pairs, listed(exclude), bluetooth, encoding)
    parts = []
    for part, paths in (("train", listed(path)), ("test", listed(test_path))):
        for reading in read_files([Path(item).expanduser() for item in paths], options) if paths else []:
            parts.append(replace(reading.survey, labels=reading.survey.labels.assign(part=part)))
    return replace(combine(parts), name=Path(listed(path)[0]).name)
