"""The server's folder: opening it, and keeping other processes out."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from cwtloc.errors import UserError
from cwtloc.server.storage.addresses import FILES
from cwtloc.server.storage.database import DamageError, Database
from cwtloc.server.storage.migrations import HISTORY_MIGRATIONS, SURVEY_MIGRATIONS
from cwtloc.server.storage.rows import HISTORY, MODELS, SURVEY

LOCK = "lock"


class Storage:
    """`notes` say what was amiss, where the server can go on without it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.models, self.notes = folder, folder / MODELS, list[str]()
        survey, history = folder / SURVEY, folder / HISTORY
        has_secret = (folder / FILES["owner"]).exists()
        if not size(survey) and (self.models.exists() or (has_secret and survey.exists())):
            raise UserError(
                f"{survey} is {'empty' if survey.exists() else 'missing'}, though a server has used this folder: "
                "restore a backup, or start afresh with another --dir."
            )
        try:
            self.survey = Database(survey, SURVEY_MIGRATIONS, durable=True)
        except DamageError as error:
            raise UserError(f"{error}: restore a backup. Nothing was changed.") from error
        if not size(history):
            self.notes.append(f"{history} was missing or empty, so the history and the devices' names start afresh.")
        try:
            self.history = Database(history, HISTORY_MIGRATIONS, durable=False)
        except DamageError as error:
            raise UserError(
                f"{error}: restore a backup, or delete that file. It holds only the history and the devices' names."
            ) from error
        self.models.mkdir(exist_ok=True)

    def close(self) -> None:
        self.survey.close()
        self.history.close()


def size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


@contextmanager
def locked(folder: Path, advice: str) -> Iterator[None]:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / LOCK, blocking=False):
            yield
    except filelock.Timeout as error:
        raise UserError(f"Another server is using {folder}: {advice}.") from error
