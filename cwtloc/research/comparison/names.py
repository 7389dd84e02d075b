"""What reports call each method."""

import json
import re
from collections import defaultdict
from typing import NamedTuple

from cwtloc.research.runs.record import EXTERNAL, MethodFacts, Run


class Version(NamedTuple):
    """One method as one state of the code ran it. Only runs that agree in all of this are pooled."""

    name: str
    title: str | None
    settings: str
    code: str


def version_of(run: Run) -> Version:
    method, hashes = run.record.method, run.record.hashes
    code = [hashes.code, run.record.scored_by or hashes.code, hashes.versions]
    return Version(method.name, method.title, *(json.dumps(each, sort_keys=True) for each in (method.settings, code)))


def parse_name(name: str) -> tuple[str, list[str]]:
    """`A[x=1,y=[2,3]]` as its preset and its overrides."""
    base, _, changes = name.partition("[")
    return base, re.split(r",(?=~?[A-Za-z_][\w./]*=|~\w)", changes[:-1]) if changes else []


def brief(override: str) -> str:
    """`training.optimizer.lr=0.1` as `lr=0.1`, and a `_target_` as its class."""
    key, equals, value = override.partition("=")
    if key.endswith("._target_"):
        return value.rpartition(".")[2]
    return f"no {key[1:]}" if key.startswith("~") else f"{key.rpartition('.')[2]}{equals}{value}"


def shared_overrides(runs: list[Run]) -> list[str]:
    """Those that every method has, and which therefore tell none apart."""
    names = {run.record.method.name for run in runs}
    return sorted(set.intersection(*(set(parse_name(name)[1]) for name in names))) if len(names) > 1 else []


def _label(method: MethodFacts, shared: list[str]) -> str:
    base, changes = parse_name(method.name)
    if method.title is not None:
        brackets = method.name.removeprefix(base)
        if not (brackets and method.title.endswith(brackets)):
            return method.title
        base = method.title.removesuffix(brackets)
    own = [brief(change) for change in changes if change not in shared]
    return f"{base} ({', '.join(own)})" if own else base


def _told_apart(label: str, name: str, title: str | None, namesakes: list[tuple[str, str | None]]) -> str:
    """For methods that would share a label: what their stored names differ in."""
    if title is None or name == EXTERNAL:
        return name if title is None else f"{title} (imported)"
    parts = [[base, *changes] for base, changes in (parse_name(other) for other, _ in namesakes)]
    own = [part for part in parts[namesakes.index((name, title))] if not all(part in other for other in parts)]
    return f"{label} ({', '.join(own)})" if own else label


class Name(NamedTuple):
    """`current` is false once a later run of the same method had other code or settings."""

    text: str
    current: bool


def name_versions(runs: list[Run]) -> dict[Version, Name]:
    """A distinct name for each version. The one that ran last has the plain name."""
    shared, latest_first = shared_overrides(runs), sorted(runs, key=lambda run: -(run.record.finished or 0))
    by_label: dict[str, dict[tuple[str, str | None], list[Version]]] = defaultdict(lambda: defaultdict(list))
    for version, method in {version_of(run): run.record.method for run in latest_first}.items():
        by_label[_label(method, shared)][version.name, version.title].append(version)
    names = {}
    for label, methods in by_label.items():
        for (name, title), (current, *older) in methods.items():
            text = label if len(methods) == 1 else _told_apart(label, name, title, list(methods))
            names[current] = Name(text, True)
            for number, version in enumerate(older, 1):
                what = "older code" if version.settings == current.settings else "earlier settings"
                names[version] = Name(f"{text} ({what}{f' {number}' * (len(older) > 1)})", False)
    return names
