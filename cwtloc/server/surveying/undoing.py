"""Undoing one edit, and going back to an earlier model's survey. Each restores exactly, or refuses with the reason."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from cwtloc.server.settings import Refusal
from cwtloc.server.storage.edits import RETURN, UNDO, Edit, Entry
from cwtloc.server.storage.labels import SCAN_FIELDS, Labels
from cwtloc.server.storage.models import ModelRow
from cwtloc.server.storage.rows import frozen
from cwtloc.text import counted


def _values_before(entries: Iterable[Entry]) -> dict[str, dict[Any, Any]]:
    """From the newest entry to the oldest."""
    values: dict[str, dict[Any, Any]] = defaultdict(dict)
    for entry in entries:
        for field, key, before, _ in entry.changes:
            values[field][key] = before
        values["undone"][entry.id] = True
    return values


def _touched(entry: Entry) -> set[tuple[str, Any]]:
    """Its values' fields and keys, and the rooms and floors that they name."""
    names = {("name", key) for field, key, _, _ in entry.changes if field == "plan"}
    names |= {("name", name) for field, _, *values in entry.changes if field in ("room", "floor") for name in values}
    names |= {
        ("name", each[2])
        for field, _, *values in entry.changes
        if field == "receiver"
        for each in values
        if each and each[3]
    }
    return names | {change[:2] for change in entry.changes}


def undo(labels: Labels, number: int, entries: list[Entry]) -> Edit:
    """`entries` are the log from that edit on, the newest first."""
    if not entries or (edit := entries[-1]).id != number or edit.undone or edit.kind == UNDO:
        raise Refusal("That edit is already undone, or too old to undo.", 404)
    touched = _touched(edit)
    for later in entries[:-1]:
        if not later.undone and later.kind not in (UNDO, RETURN) and touched & _touched(later):
            raise Refusal(f"A later edit builds on it, so undo that first: {later.words}", 409)
    if any(labels.exists(field, key) and labels.value(field, key) != after for field, key, _, after in edit.changes):
        raise Refusal("What it changed has been changed again since, so it can no longer be undone.", 409)
    if (depends := edit.depends) is not None:
        later_scans = (scan for scan in labels.scans.values() if scan.id > edit.last_scan)
        if any(all(getattr(scan, name) == frozen(depends[name]) for name in depends) for scan in later_scans):
            instead = "go back to the model from before it" if edit.kind == RETURN else "make a new edit"
            raise Refusal(f"Scans that were recorded since rest on it, so {instead} in place of an undo.", 409)
    return Edit(f"Undone: {edit.words}", edit.scans, _values_before([edit]), kind=UNDO)


def go_back(labels: Labels, model: ModelRow, entries: list[Entry]) -> Edit:
    """To the survey of a model. `entries` are the log since then, the newest first."""
    values = _values_before(entries)
    values["deleted"] |= {scan: True for scan in labels.scans if scan > (model.last_scan or 0)}
    changed = {
        (field, key)
        for field in (*SCAN_FIELDS, "plan", "receiver")
        for key, value in values[field].items()
        if labels.exists(field, key) and labels.value(field, key) != value
    }
    deleted = Counter(not labels.scans[key].deleted for field, key in changed if field == "deleted")
    relabelled = len({key for field, key in changed if field in SCAN_FIELDS and field != "deleted"})
    counts = {"deletes": deleted[True], "brings back": deleted[False], "changes the labels of": relabelled}
    parts = [f"{verb} {counted(count, 'scan')}" for verb, count in counts.items() if count]
    parts += ["changes plans or receivers"] * any(field not in SCAN_FIELDS for field, _ in changed)
    words = f"Go back to another model's survey. That {', and '.join(parts) or 'changes no scan'}."
    relabels = any(field != "deleted" for field, _ in changed)  # so any new scan would rest on the old names
    return Edit(words, 0, values, {} if relabels else None, RETURN)
