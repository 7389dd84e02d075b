"""From paths to a survey."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, TypeAlias

import pandas as pd

from cwtloc.errors import UserError
from cwtloc.survey.readers import limits
from cwtloc.survey.readers.formats import as_text, read_content
from cwtloc.survey.readers.frames import read_frame
from cwtloc.survey.readers.options import ReadOptions
from cwtloc.survey.readers.rows import NoScansError, SurveyFile
from cwtloc.survey.survey import Survey, merge
from cwtloc.text import listed

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".json", ".jsons", ".jsonl")
MOST_LIKE_NOTES = 3
Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def _open(path: Path) -> IO[bytes]:
    limits.check_bytes(str(path), path.stat().st_size, limits.MAX_FILE_BYTES)
    return path.open("rb")


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    with as_text(_open(path), str(path), ReadOptions.encoding) as text:
        yield text


def _read_file(path: Path, options: ReadOptions) -> list[SurveyFile]:
    with _open(path) as file:
        return read_content(file, str(path), options)


def _files_in(folder: Path) -> list[Path]:
    """In name order, without hidden files and folders, or a spreadsheet's locks."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if name.lower().endswith(SUFFIXES) and name[0] not in ".~"]
    return sorted(found)


def _read_folder(folder: Path, options: ReadOptions) -> list[SurveyFile]:
    files: list[SurveyFile] = []
    skipped, readings = {}, 0
    for path in _files_in(folder):
        try:
            read = _read_file(path, options)
        except NoScansError as error:
            skipped[path.relative_to(folder).as_posix()] = error
            continue
        files += read
        readings += sum(len(file.survey.heard.dbm) for file in read)
        limits.check_size(str(folder), readings=readings)
    if not files:
        nothing = UserError(f"{folder} holds no survey files ({', '.join(SUFFIXES)}): name the files themselves.")
        raise next(iter(skipped.values()), nothing)
    if skipped:
        files[0] = files[0].noting(f"{folder}: skipped files that hold no scans: {listed(skipped, 4)}.")
    return files


def read_files(paths: Sequence[Source], options: ReadOptions) -> list[SurveyFile]:
    """How each file, sheet or DataFrame was read. A folder stands for the survey files in and below it."""
    if not len(paths):
        raise UserError("No survey is named: give a file, a folder or a DataFrame.")
    files = []
    for number, source in enumerate(paths, start=1):
        if isinstance(source, pd.DataFrame):
            files += read_frame(source, options, f"DataFrame {number}" if len(paths) > 1 else "DataFrame")
        elif (path := Path(source)).is_dir():
            files += _read_folder(path, options)
        elif path.is_file():
            files += _read_file(path, options)
        else:
            raise UserError(f"There is no file {path}: check its name and folder.")
    for name, role in options.columns.items():
        seen = (seen for file in files for seen in (*file.columns.values(), *file.ignored, *file.survey.access_points))
        if role not in ("ap", "ignore") and name not in map(str.lower, seen):
            raise UserError(f"No file has a column {name!r} to read as the {role}: check its spelling.")
    return _with_few_notes(files)


def _with_few_notes(files: list[SurveyFile]) -> list[SurveyFile]:
    """Where many files have the same kind of note, only the first keeps it, with a count of the others."""

    def kind(file: SurveyFile, note: str) -> str:
        return re.sub(r"[\d,]+", "", note.removeprefix(file.survey.name))

    counts = Counter(kind(file, note) for file in files for note in file.survey.notes)
    told, brief = set(), []
    for file in files:
        notes = []
        for note in file.survey.notes:
            if (count := counts[kind(file, note)]) <= MOST_LIKE_NOTES:
                notes.append(note)
            elif kind(file, note) not in told:
                told.add(kind(file, note))
                notes.append(f"{note} Likewise in {count - 1:,} more files.")
        brief.append(replace(file, survey=replace(file.survey, notes=tuple(notes))) if file.survey.notes else file)
    return brief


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


def read_survey(paths: Sequence[Source], options: ReadOptions | None = None) -> Survey:
    return combine([file.survey for file in read_files(paths, options or ReadOptions())])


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

    def as_list(value: str | list[str] | None) -> list[str]:
        return [str(item) for item in (value if isinstance(value, list) else [value]) if item is not None]

    pairs = [f"{name}={role}" for name, role in (columns or {}).items()]
    options = ReadOptions.parse(pairs, as_list(exclude), bluetooth, encoding)
    parts = []
    for part, paths in (("train", as_list(path)), ("test", as_list(test_path))):
        for file in read_files([Path(item).expanduser() for item in paths], options) if paths else []:
            parts.append(replace(file.survey, labels=file.survey.labels.assign(part=part)))
    return replace(combine(parts), name=Path(as_list(path)[0]).name, bluetooth=bluetooth)
