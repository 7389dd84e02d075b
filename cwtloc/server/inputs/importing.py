"""Importing a model or earlier scans into the server's folder."""

import hashlib
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from cwtloc.locating.inference.locator import Locator
from cwtloc.readers.files import open_file
from cwtloc.readers.formats.decoding import as_text
from cwtloc.readers.formats.detection import require_no_sql
from cwtloc.readers.formats.documents import Documents
from cwtloc.readers.formats.find import dumped_scans
from cwtloc.readers.options import ReadOptions
from cwtloc.server.inputs import intake
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import families, history, models, scans
from cwtloc.server.storage.folder import Storage
from cwtloc.server.storage.rows import compact, new_device_id
from cwtloc.server.surveying.learning import model_files
from cwtloc.server.surveying.terms import Terms
from cwtloc.survey.scan import Scan
from cwtloc.text import counted


def import_model(storage: Storage, family: str, path: Path) -> str:
    """Serve a model made by `cwtloc fit`. Naming the same file at every start undoes no later choice."""
    locator = Locator.load(path)
    digest = hashlib.sha256(locator.content).hexdigest()

    def install(connection: sqlite3.Connection) -> str:
        stored, kept = families.get(connection, family), models.of_family(connection, family)
        was_sound = stored.serving in kept and model_files.load(storage.models / kept[stored.serving or 0].file)
        copies = (each for each in kept.values() if each.imported and _content(storage, each) == locator.content)
        if not (model := next(copies, None)):
            file = model_files.save(storage.models, locator)  # which mends a damaged copy, as the name is the same
            new = models.ModelRow(0, family, file, time.time(), True, model_files.summary(locator))
            model = next((each for each in kept.values() if each.file == file), None) or models.save(connection, new)
        if stored.imported_digest == digest and was_sound:
            if stored.serving == model.id:
                return f"The family {family!r} answers with {path}."
            return f"The family {family!r} keeps its later model. The page's Survey tab can restore {path}."
        terms = Terms.read(stored.terms).with_model(locator).model_dump_json()
        families.update(connection, family, imported_digest=digest, terms=terms, trained_revision=stored.revision)
        families.update(connection, family, chosen_model=model.id, pinned=False, own_model=None, training_error=None)
        return f"The family {family!r} starts from {path}."

    return storage.survey.write_now(install)


def _content(storage: Storage, model: models.ModelRow) -> bytes | None:
    return locator.content if (locator := model_files.load(storage.models / model.file)) else None


def import_dump(storage: Storage, family: str | None, path: Path) -> str:
    """All or nothing. No import brings back a scan that was deleted, or history that was erased."""
    with path.open("rb") as content:
        digest = f"{hashlib.file_digest(content, 'sha256').hexdigest()} {family or ''}"
    refused, notes = Counter[str](), list[str]()

    def read() -> Iterator[Scan]:
        with open_file(path) as file:
            require_no_sql(file, str(path))
            with as_text(file, str(path), ReadOptions()) as text:
                documents = Documents(text.read(), str(path))
        for scan, _ in dumped_scans(documents, documents):
            try:
                yield intake.cleaned(replace(scan, family=family or scan.family))
            except Refusal as refusal:
                refused[str(refusal)] += 1
        notes.extend(documents.notes())

    counts = storage.survey.write_now(
        lambda survey: scans.is_new_import(survey, digest) and _add(survey, storage, read())
    )
    if not counts:
        return f"{path} was imported before."
    added, present = counts
    known = f", and left out {present:,} that the server has or once had" * bool(present)
    lines = [f"{path}: added {counted(added, 'scan')}{known}."]
    return "\n".join(lines + notes + [f"  Left out {count:,}: {reason}" for reason, count in refused.items()])


def _add(survey: sqlite3.Connection, storage: Storage, found: Iterator[Scan]) -> tuple[int, int]:
    """Returns how many were added, and how many were there."""
    ids = {(row.family, row.name): row.id for row in storage.history.read_now(history.devices)}
    unmatched, samples, now, added, present = scans.identities(survey), [], time.time(), 0, 0
    for scan in found:
        taken_ms, sensors, is_labelled = intake.time_ms(scan, 0), compact(scan.sensors), intake.is_labelled(scan)
        unmatched[key := scans.identity(scan.family, taken_ms, sensors)] -= is_labelled
        if (is_labelled and unmatched[key] >= 0) or scans.is_forgotten(survey, key):
            present += 1
            continue
        if (scan.family, scan.device) not in ids:
            families.add(survey, scan.family)
            ids[scan.family, scan.device] = new_device_id(ids.values())
        device, added = ids[scan.family, scan.device], added + 1
        if is_labelled:
            scans.add_sent(survey, scans.Labelled(scan, device, taken_ms, now), by_owner=True)
        else:
            scans.forget(survey, key)  # history expires, and must not come back
            samples.append(history.Sample(scan.family, device, None, min(taken_ms, round(1000 * now)), now, sensors))
    storage.history.write_now(
        history.add_imported, [history.DeviceRow(number, *key) for key, number in ids.items()], samples
    )
    return added, present
