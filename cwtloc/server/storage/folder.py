"""The server's folder: opening it, and backing it up."""

import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from cwtloc.errors import UserError
from cwtloc.server.storage import models
from cwtloc.server.storage.addresses import FILES
from cwtloc.server.storage.database import DamageError, Database, check
from cwtloc.server.storage.erasing import HistoryDatabase
from cwtloc.server.storage.migrations import SURVEY_MIGRATIONS
from cwtloc.server.storage.rows import HISTORY, MODELS, SURVEY, column, connect


class Storage:
    """`notes` say what was amiss, where the server can go on without it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.models, self.notes = folder, folder / MODELS, list[str]()
        survey, history = folder / SURVEY, folder / HISTORY
        has_secret = (folder / FILES["owner"]).exists()
        if not _size(survey) and (self.models.exists() or (has_secret and survey.exists())):
            raise UserError(
                f"{survey} is {'empty' if survey.exists() else 'missing'}, though a server has used this folder: "
                "restore a backup, or start afresh with another --dir."
            )
        if has_secret and not survey.exists():
            self.notes.append(f"{survey} was missing, so the survey starts afresh.")
        try:
            self.survey = Database(survey, SURVEY_MIGRATIONS, durable=True)
        except DamageError as error:
            raise UserError(f"{error}: restore a backup. Nothing was changed.") from error
        if not _size(history):
            self.notes.append(f"{history} was missing or empty, so the history and the devices' names start afresh.")
        try:
            self.history = HistoryDatabase(history)
        except DamageError as error:
            raise UserError(
                f"{error}: restore a backup, or delete that file. It holds only the history and the devices' names."
            ) from error
        self.models.mkdir(exist_ok=True)

    def close(self) -> None:
        self.survey.close()
        self.history.close()


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def back_up(folder: Path, target: Path) -> None:
    """A copy that `--dir` can serve, whole or not at all. The server may be running."""
    if not _size(folder / SURVEY):
        raise UserError(f"{folder} holds no server's database: give the --dir that `cwtloc serve` uses.")
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError(f"{target} is already there: name a new folder, so that no earlier backup is overwritten.")
    if target.resolve().is_relative_to(folder.resolve()):
        raise UserError(f"{target} lies inside the server's folder, and would be lost with it: name another.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as scratch:
        (copy := Path(scratch, "copy")).mkdir(0o700)
        (copy / MODELS).mkdir(0o700)
        _copy_new(folder / MODELS, copy / MODELS)  # before and after, since models come and go meanwhile
        for name in filter(lambda name: (folder / name).exists(), (SURVEY, HISTORY)):
            _copy_database(folder / name, copy / name)
        _copy_new(folder / MODELS, copy / MODELS)
        with closing(connect(copy / SURVEY)) as connection:
            if column(connection, "PRAGMA user_version")[0] > 1:
                for name in {path.name for path in (copy / MODELS).iterdir()} - models.files(connection):
                    (copy / MODELS / name).unlink()
        for name in filter(lambda name: (folder / name).exists(), FILES.values()):
            shutil.copyfile(folder / name, copy / name)
        for path in copy.rglob("*"):
            path.chmod(0o700 if path.is_dir() else 0o600)
        if target.exists():
            target.rmdir()
        copy.rename(target)


def _copy_new(source: Path, target: Path) -> None:
    for path in source.glob("*.onnx"):
        if not (target / path.name).exists():
            with suppress(FileNotFoundError):
                shutil.copyfile(path, target / path.name)


def _copy_database(source: Path, target: Path) -> None:
    try:
        with closing(connect(source)) as connection:
            connection.execute("BEGIN")
            check(connection, source)
            connection.execute("COMMIT")
            connection.execute("VACUUM INTO ?", (str(target),))  # `backup` starts again at each of the server's writes
    except DamageError as error:
        raise UserError(f"{error}, so no backup was made: keep your earlier ones.") from error
    except sqlite3.Error as error:
        raise UserError(f"Cannot copy {source} ({error}): check the free space for the backup.") from error
