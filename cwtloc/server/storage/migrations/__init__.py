"""Numbered migrations. A released one never changes."""

import hashlib
import json
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from cwtloc.errors import UserError
from cwtloc.server.storage.migrations.edits_3 import converted_edits
from cwtloc.server.storage.rows import HISTORY, connect, heard_hash, new_device_id

Migration = Callable[[sqlite3.Connection, Path], None]


def _script(name: str, version: int) -> Migration:
    def run(connection: sqlite3.Connection, folder: Path) -> None:
        script = Path(__file__).with_name(f"{name}-{version}.sql").read_text("utf-8")
        connection.executescript(f"BEGIN; {script}; PRAGMA user_version={version}; COMMIT")

    return run


def _split_off_history(survey: sqlite3.Connection, folder: Path) -> None:
    """The history is copied first, so that a crash in between leaves version 1 whole."""
    ids: dict[tuple[str, str], int] = {}
    named = "SELECT family, device FROM scans UNION SELECT family, name FROM devices UNION SELECT family, device"
    for family, name in survey.execute(f"{named} FROM checks").fetchall():
        ids[family, name] = new_device_id(ids.values())

    def model_file(family: str) -> str:
        return f"{hashlib.sha256(family.encode()).hexdigest()[:24]}.onnx"

    survey.create_function("device_id", 2, lambda family, name: ids[family, name])
    survey.create_function("heard", 1, lambda sensors: heard_hash(json.loads(sensors)))
    survey.create_function("model_file", 1, model_file)
    survey.create_function("has_model_file", 1, lambda family: (folder / "models" / model_file(family)).exists())
    with_models = "SELECT name FROM families WHERE serves_brought_model OR trained_at IS NOT NULL"
    with_models += " OR has_model_file(name) ORDER BY name"
    models = {name: number for number, (name,) in enumerate(survey.execute(with_models), 1)}
    survey.create_function("model_id", 1, models.get)
    copies = {
        "devices": "SELECT device_id(family, name), family, name, first_seen, last_seen, scan, answer FROM devices",
        "samples": "SELECT id, family, device_id(family, device), NULL, time_ms, arrived, sensors FROM scans"
        " WHERE NOT labelled",
        "checks": "SELECT rowid, family, device_id(family, device), model_id(family), arrived, scan, hit, '',"
        " learnt, 1 FROM checks",
    }
    for leftover in folder.glob(f"{HISTORY}*"):
        leftover.unlink()
    with closing(connect(folder / HISTORY)) as history:
        _script("history", 1)(history, folder)
        history.execute("BEGIN")
        with history:
            for table, query in copies.items():
                rows = survey.execute(query)
                history.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows.description))})", rows)
            history.executemany(
                "INSERT OR IGNORE INTO devices (id, family, name) VALUES (?, ?, ?)",
                ((number, *key) for key, number in ids.items()),
            )
    _script("survey", 2)(survey, folder)
    with suppress(sqlite3.OperationalError):  # it only gives back space
        survey.execute("VACUUM")


def _log_values(survey: sqlite3.Connection, folder: Path) -> None:
    edits = converted_edits(survey)
    for column, name in enumerate(("last_scan_of", "depends_of", "changes_of")):
        survey.create_function(name, 1, {number: edit[column] for number, edit in edits.items()}.get)
    _script("survey", 3)(survey, folder)


SURVEY_MIGRATIONS = (_script("survey", 1), _split_off_history, _log_values)
HISTORY_MIGRATIONS = (_script("history", 1), _script("history", 2))


def migrate(connection: sqlite3.Connection, path: Path, migrations: tuple[Migration, ...]) -> None:
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(migrations):
        raise UserError(f"{path} has schema version {version}, from a newer cwtloc: upgrade cwtloc.")
    for migration in migrations[version:]:
        migration(connection, path.parent)
