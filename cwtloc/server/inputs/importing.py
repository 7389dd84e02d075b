"""Importing a model or earlier scans into the server's folder."""

import hashlib
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from cwtloc.errors import UserError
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
from cwtloc.server.surveying.learning.model_files import save, summary
from cwtloc.server.surveying.terms import Terms
from cwtloc.survey.scan import Scan
from cwtloc.text import counted


def import_model(storage: Storage, family: str, path: Path) -> str:
    """Serve a model made by `cwtloc fit`. Naming the same file at every start undoes no later choice."""
    locator = Locator.load(path)
    digest = hashlib.sha256(locator.content).hexdigest()

    def install(connection: sqlite3.Connection) -> str:
        stored, kept = families.get(connection, family), models.of_family(connection, family)
        is_sound = any(each.id == stored.serving and _content(storage.models / each.file) for each in kept)
        model = next((each for each in kept if _is_copy(storage, each, digest)), None)
        if model is None:
            # Saving also mends a damaged copy, since a file is named by its content.
            file = save(storage.models, locator)
            new = models.ModelRow(0, family, file, time.time(), models.BROUGHT, summary=summary(locator))
            model = next((each for each in kept if each.file == file), None) or models.add(connection, new)
        if stored.brought_model == digest and is_sound:
            if stored.serving == model.id:
                return f"The family {family!r} answers with {path}."
            return f"The family {family!r} keeps its later model. The page's Survey tab can restore {path}."
        terms = Terms.read(stored.terms).with_model(locator).model_dump_json()
        values = {"brought_model": digest, "terms": terms, "trained_revision": stored.revision, "training_error": None}
        families.update(connection, family, **values)
        models.serve(connection, family, model)
        return f"The family {family!r} starts from {path}."

    return storage.survey.write_now(install)


def _content(path: Path) -> bytes | None:
    """Of a sound model."""
    try:
        return Locator.load(path).content
    except UserError:
        return None


def _is_copy(storage: Storage, model: models.ModelRow, digest: str) -> bool:
    content = _content(storage.models / model.file) if model.cause == models.BROUGHT else None
    return content is not None and hashlib.sha256(content).hexdigest() == digest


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
        if unmatched[key] >= 0 if is_labelled else not scans.is_new_history(survey, key):
            present += 1
            continue
        if (scan.family, scan.device) not in ids:
            families.add(survey, scan.family)
            ids[scan.family, scan.device] = new_device_id(ids.values())
        device, added = ids[scan.family, scan.device], added + 1
        if is_labelled:
            scans.add_sent(survey, scans.Labelled(scan, device, taken_ms, now), by_owner=True)
        else:
            samples.append(history.Sample(scan.family, device, None, min(taken_ms, round(1000 * now)), now, sensors))
    storage.history.write_now(
        history.add_imported, [history.DeviceRow(number, *key) for key, number in ids.items()], samples
    )
    return added, present
