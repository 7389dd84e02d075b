"""Reading a file of predictions."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers.formats.decoding import as_text
from cwtloc.readers.formats.delimited import read_delimited
from cwtloc.readers.names import role_of
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.reading.faults import may_be_thousands
from cwtloc.readers.sniffing.tidying import without_spare_rows
from cwtloc.readers.table import Column, Table
from cwtloc.research.external.splits import SharedSplit
from cwtloc.survey.places import ANSWER_ORDER, NAMES, Places
from cwtloc.text import counted, listed

_ROLES = {name: name for name in ("scan", *ANSWER_ORDER)} | {"longitude": "x", "latitude": "y"}
_BOUNDS = {"confidence": (0, 1), "radius_m": (0, np.inf)}


def read_answers(path: Path, splits: Sequence[SharedSplit], encoding: str | None) -> pd.DataFrame:
    """A row for each test scan of these splits, indexed by its id, with labels as the survey spells them."""
    options = ReadOptions.parse(encoding=encoding)
    with path.open("rb") as file, as_text(file, str(path), options) as text:
        table = without_spare_rows(read_delimited(text, str(path), options)[0])
    if table.damage:
        raise UserError(table.damage[0].refusal(str(path)))
    needed, task = ["scan", *(["x", "y"] if splits[0].task == "position" else [splits[0].task])], splits[0].task
    columns = _columns(table)
    if not columns.keys() >= set(needed):
        raise UserError(f"{path} needs the columns {', '.join(needed)} for the {task} task, and a row for each scan.")
    known = pd.concat(scans.labels for scans in (splits[0].training, splits[0].test))
    values = {}
    for name, column in columns.items():
        if name in needed and (blank := column.texts == "").any():
            raise _refusal(table, column, blank, "is empty: every test scan needs an answer")
        if name in NAMES and name in known:
            values[name] = _labels(table, column, set(known[name].dropna()))
        elif name in _BOUNDS or (name in ("x", "y") and task == "position"):
            values[name] = _numbers(table, column, name in needed, *_BOUNDS.get(name, (-np.inf, np.inf)))
    answers = pd.DataFrame(values).set_axis(pd.Index(columns["scan"].cells(), dtype="str").str.lower())
    _require_each_once(path, answers.index, [name for split in splits for name in split.ids(split.test)])
    if task == "position":
        _require_on_the_site(path, answers, known)
    return answers


def _require_on_the_site(path: Path, answers: pd.DataFrame, known: pd.DataFrame) -> None:
    """Answers in another unit or frame would be scored as huge errors."""
    own, site = (table[["x", "y"]].astype(float) for table in (answers, known))
    if (own.median() - site.median()).abs().max() > 3 * (site.max() - site.min()).max() > 0:
        (x, y), (site_x, site_y) = own.median(), site.median()
        raise UserError(
            f"{path} answers around x={x:.6g}, y={y:.6g}, far from the survey's {site_x:.6g}, {site_y:.6g}: "
            "use the units of train.csv."
        )


def _columns(table: Table) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for column in table.columns:
        name = _ROLES.get(role_of(column.name) or "", column.name.lower())
        if name in columns:
            raise UserError(f"{table.source} has both {columns[name].name!r} and {column.name!r} for {name}: keep one.")
        if name in (*_ROLES.values(), *_BOUNDS):
            columns[name] = column
    return columns


def _plain(label: str) -> str:
    """The same for "Hall" and "hall", and for 2, "02" and "2.0", as programs and spreadsheets rewrite labels."""
    return re.sub(r"^(-?)0*(\d+)([.,]0+)?$", r"\1\2", " ".join(label.casefold().split()))


def _labels(table: Table, column: Column, known: set[str]) -> pd.Series:
    by_plain = Counter(map(_plain, known))
    spellings = {_plain(label): label for label in known if by_plain[_plain(label)] == 1}
    found = np.array([text if text in known else spellings.get(_plain(text)) for text in column.texts], dtype=object)
    if (bad := pd.isna(found) & (column.texts != "")).any():
        raise _refusal(table, column, bad, f"is not in the survey, which has {listed(sorted(known), 5)}")
    return pd.Series(found[column.codes], dtype="str")


def _numbers(table: Table, column: Column, needed: bool, least: float, most: float) -> pd.Series:
    each = column.numbers
    if (bad := np.isinf(each) | may_be_thousands(column, table.stated) | (needed & np.isnan(each))).any():
        raise _refusal(table, column, bad, "is no number: write it without units or thousands separators")
    if (bad := (each < least) | (each > most)).any():
        raise _refusal(table, column, bad, f"is not between {least:g} and {most:g}")
    return pd.Series(each[column.codes])


def _refusal(table: Table, column: Column, bad: np.ndarray, problem: str) -> UserError:
    return UserError(table.fault(column, bad, problem).refusal(table.source))


def _require_each_once(path: Path, given: pd.Index, wanted: list[str]) -> None:
    if given.has_duplicates:
        raise UserError(f"{path} answers scan {given[given.duplicated()][0]} more than once: keep one row for each.")
    if len(foreign := given.difference(wanted)):
        raise UserError(
            f"{path} answers {counted(len(foreign), 'scan')} that this split does not test, such as {foreign[0]}: "
            "give the same data, task and split as to export-split."
        )
    if len(missing := pd.Index(wanted).difference(given)):
        raise UserError(
            f"{path} lacks {len(missing):,} of the {len(wanted):,} test scans, such as {missing[0]}: "
            "answer every scan of every test.csv, all in this one file."
        )


def completed(answers: pd.DataFrame, places: Places, task: str) -> pd.DataFrame:
    """Named places with their other labels and their positions, as cwtloc's own methods answer."""
    if task == "position":
        return answers
    given = [name for name in NAMES if name in answers and name in places.table]
    candidates = places.table[[name for name in places.fields if task == "point" or name != "point"]]
    if (twice := candidates.duplicated(given)).any():
        lacking = " and ".join(name for name in NAMES if name in candidates and name not in given)
        raise UserError(f"The survey has several {task}s called {candidates[task][twice].iloc[0]}: add {lacking}.")
    return answers.merge(candidates, "left", on=given)
