"""Copying a server's folder while it runs, and putting a copy back."""

import shutil
import sqlite3
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

from cwtloc.errors import UserError
from cwtloc.server.storage import models
from cwtloc.server.storage.addresses import FILES
from cwtloc.server.storage.database import DamageError, check
from cwtloc.server.storage.folder import Storage, locked, size
from cwtloc.server.storage.rows import HISTORY, MODELS, SURVEY, column, connect

SET_ASIDE = "replaced-"  # starts the name of a folder with the data that a restore replaced
# The survey leaves first and comes back last, so that a restore which is cut short leaves no folder that serves.
_DATA = (*(f"{name}{suffix}" for name in (SURVEY, HISTORY) for suffix in ("", "-wal", "-shm")), MODELS)


def restore(backup: Path, folder: Path) -> Path | None:
    """Replace a folder's data with a backup's, which is checked first. Returns where the old data was moved.

    The folder keeps its own secrets, so that an address which was replaced does not come back.
    """
    if not size(backup / SURVEY):
        raise UserError(f"{backup} is not a backup: name a folder that `cwtloc backup` made.")
    if backup.resolve() == folder.resolve():
        raise UserError(f"{backup} is the server's own folder: name the backup, and give the server's with --dir.")
    with locked(folder, "stop it first"), tempfile.TemporaryDirectory(prefix=".restoring.", dir=folder) as scratch:
        back_up(backup, copy := Path(scratch, "copy"))
        with closing(Storage(copy)) as storage:
            missing = storage.survey.read_now(models.files) - {path.name for path in storage.models.iterdir()}
        if missing:
            raise UserError(f"{backup} lacks its model {min(missing)}: use another backup. Nothing was changed.")
        old, aside = [folder / name for name in _DATA if (folder / name).exists()], None
        if old:
            aside = Path(tempfile.mkdtemp(prefix=time.strftime(f"{SET_ASIDE}%Y-%m-%d-"), dir=folder))
            for path in old:
                path.rename(aside / path.name)
        for name in (*FILES.values(), *reversed(_DATA)):
            if (copy / name).exists() and not (folder / name).exists():
                (copy / name).rename(folder / name)
    return aside


def back_up(folder: Path, target: Path) -> None:
    """A copy that `--dir` can serve, whole or not at all. The server may be running."""
    if not size(folder / SURVEY):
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
        raise UserError(f"{error}, so it was not copied: keep your other backups.") from error
    except sqlite3.Error as error:
        raise UserError(f"Cannot copy {source} ({error}): check the free space for the copy.") from error
