"""From paths to a survey."""

import gzip
import mimetypes
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, TypeAlias

import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers import limits
from cwtloc.readers.combining import combine, few_notes, joined_by_time, with_units
from cwtloc.readers.content import most_helpful, read_content, read_parts
from cwtloc.readers.formats.frames import frame_table
from cwtloc.readers.options import UNNAMED, ReadOptions, column_option
from cwtloc.readers.rows import NoScansError, SurveyFile
from cwtloc.survey.survey import Survey
from cwtloc.survey.units import unit_doubt
from cwtloc.text import counted, listed

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsons", ".jsonl", ".ndjson")
Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def open_file(path: Path) -> IO[bytes]:
    limits.check_bytes(str(path), path.stat().st_size, limits.MAX_FILE_BYTES)
    return path.open("rb")


def _read_file(path: Path, options: ReadOptions) -> list[SurveyFile]:
    """A file of any format, also gzipped; or a zip of such files."""
    with open_file(path) as file:
        start = file.read(4)
        file.seek(0)
        try:
            if start.startswith(b"\x1f\x8b"):
                with gzip.open(file) as unpacked:
                    size = unpacked.seek(limits.MAX_FILE_BYTES + 1)
                    limits.check_bytes(str(path), size, limits.MAX_FILE_BYTES, True)
                    unpacked.seek(0)
                    return read_content(unpacked, str(path), options, size)  # type: ignore[arg-type]
            if start == b"PK\x03\x04" and zipfile.is_zipfile(file):
                with zipfile.ZipFile(file) as archive:
                    if not any(name.startswith(("xl/", "mimetype")) for name in archive.namelist()):
                        return _read_archive(archive, path, options)
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError) as error:
            raise UserError(f"{path} cannot be unpacked ({error}): copy it again, or unpack it yourself.") from error
        file.seek(0)
        return read_content(file, str(path), options, path.stat().st_size)


def _has_survey_suffix(name: PurePath) -> bool:
    return name.name.lower().removesuffix(".gz").endswith(SUFFIXES)


def _is_of_interest(relative: PurePath) -> bool:
    """Not hidden, nor a spreadsheet's lock, nor a picture."""
    is_picture = (mimetypes.guess_type(relative.name)[0] or "").startswith("image/")
    return not is_picture and all(part[0] not in ".~" for part in relative.parts)


def _read_archive(archive: zipfile.ZipFile, path: Path, options: ReadOptions) -> list[SurveyFile]:
    members = {PurePosixPath(member.filename): member for member in archive.infolist() if not member.is_dir()}
    found = list(filter(_is_of_interest, members))
    members = {name: members[name] for name in found if _has_survey_suffix(name) and name.suffix != ".gz"}
    limits.check_bytes(str(path), sum(member.file_size for member in members.values()), limits.MAX_FILE_BYTES, True)
    if any(member.flag_bits & 1 for member in members.values()):
        raise UserError(f"{path} has a password: unpack it yourself, and name the folder.")

    def read(name: Any) -> list[SurveyFile]:
        with archive.open(members[name]) as file:
            return read_content(file, f"{path}/{name}", options, members[name].file_size)

    return _read_all(path, members, found, read)


def _read_folder(folder: Path, options: ReadOptions) -> list[SurveyFile]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name).relative_to(folder) for name in names]
    found = list(filter(_is_of_interest, found))
    # Beside other files, a zip is likely to hold the same ones again.
    wanted = [name for name in found if _has_survey_suffix(name)] or [
        name for name in found if name.suffix.lower() == ".zip"
    ]
    return _read_all(folder, wanted, found, lambda name: _read_file(folder / name, options))


def _read_all(
    folder: Path, names: Iterable[PurePath], found: Iterable[PurePath], read: Callable[[PurePath], list[SurveyFile]]
) -> list[SurveyFile]:
    """In name order, skipping those that hold no scans. Notes name these, and whatever else was found."""
    names = sorted(names)
    files: list[SurveyFile] = []
    skipped, readings = {}, 0
    for name in names:
        try:
            own = read(name)
        except NoScansError as error:
            skipped[name.as_posix()] = error
            continue
        files += own
        readings += sum(len(file.survey.heard.dbm) for file in own)
        limits.check_size(str(folder), readings=readings)
    if not files:
        nothing = UserError(f"{folder} holds no survey files ({', '.join(SUFFIXES)}): name the files themselves.")
        raise most_helpful(skipped.values(), nothing)
    if skipped:
        files[0] = files[0].noting(f"{folder}: skipped what holds no WiFi scans: {listed(skipped, 4)}.")
        files[0] = files[0].noting(
            *[f"Skipped, since {e}" for e in skipped.values() if "add --bluetooth" in str(e)][:1]
        )
    if others := [name.as_posix() for name in sorted(set(found) - set(names))]:
        note = f"{folder}: passed over {listed(others, 4)}. A file with such an ending is read only if you name it."
        files[0] = files[0].noting(note)
    return files


def read_files(paths: Sequence[Source], options: ReadOptions) -> list[SurveyFile]:
    """How each file, sheet or DataFrame was read. A folder stands for the survey files in and below it."""
    if not len(paths):
        raise UserError("No survey is named: give a file, a folder or a DataFrame.")
    files = []
    for number, source in enumerate(paths, start=1):
        if isinstance(source, pd.DataFrame):
            name = f"DataFrame {number}" if len(paths) > 1 else "DataFrame"
            files += read_parts([frame_table(source, name)], name, options)
        elif (path := Path(source)).is_dir():
            files += _read_folder(path, options)
        elif path.is_file():
            files += _read_file(path, options)
        else:
            raise UserError(f"There is no file {path}: check its name and folder.")
    windows_s = {file.plan.window_s for file in files if file.plan.window_s}
    if len(windows_s) > 1:  # each receiver may have a file of its own, and their windows must line up
        return read_files(paths, replace(options, window=max(windows_s), remembered=options.remembered | {"window"}))
    seen = {
        name.lower()
        for file in files
        for name in (*(each.column for each in file.plan.columns), *file.survey.access_points)
    }
    for name, role in options.columns.items():
        if role not in ("ap", "ignore") and name not in options.remembered and seen.isdisjoint((name, UNNAMED + name)):
            raise UserError(f"No file has a column {name!r} to read as the {role}: check its spelling.")
    if not options.has_model and (unmatched := [each for each in options.exclude if each not in options.matched]):
        files[0] = files[0].noting(f"Nothing is left out for --exclude {listed(unmatched)}: no access point matches.")
    return with_units(files, options)


def survey_of(files: Sequence[SurveyFile], options: ReadOptions) -> Survey:
    """The files as one survey, which remembers the options."""
    surveys = [file.survey for file in files]
    are_receivers = all(file.plan.named("receiver") and file.survey.has_clock() for file in files)
    survey = joined_by_time(combine(surveys)) if are_receivers and files[1:] else combine(surveys)
    if not (len(survey.heard.dbm) or options.has_model):
        raise UserError(
            f"{survey.name} has {counted(len(survey), 'scan')}, but none heard an access point: record again with "
            "WiFi on, and with location access for the program that scans."
        )
    senders = [each for file in files for each in file.plan.columns if each.role == "bssid" and each.by != "option"]
    if len(survey.access_points) == 1 < len(senders) and files[0].plan.scans != "entry" and not options.has_model:
        raise UserError(
            f"{survey.name} hear one address only: use --receivers-from files if each is the log of a fixed receiver, "
            f"or {column_option(senders[0].column, 'bssid')} if that address is an access point."
        )
    return replace(survey, bluetooth=options.bluetooth, reading=options.given(), notes=few_notes(files, survey))


def read_train_and_test(
    path: str | list[str] | None, test_path: str | list[str] | None = None, **reading: Any
) -> Survey:
    """`data=file`. Scans from `test_path` are the official test set."""
    if not path:
        raise UserError("data=file needs a survey: add data.path=YOUR_FILE.")

    def as_list(value: str | list[str] | None) -> list[Path]:
        return [
            Path(str(item)).expanduser() for item in (value if isinstance(value, list) else [value]) if item is not None
        ]

    options, files = ReadOptions.parse(**reading), []
    for part, paths in (("train", as_list(path)), ("test", as_list(test_path))):
        for file in read_files(paths, options) if paths else []:
            files.append(replace(file, survey=replace(file.survey, labels=file.survey.labels.assign(part=part))))
    survey = replace(survey_of(files, options), name=as_list(path)[0].name)
    if doubt := unit_doubt(survey):
        raise UserError(doubt.replace("--unit ", "data.unit="))
    return survey
