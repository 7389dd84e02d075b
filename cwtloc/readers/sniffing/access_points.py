"""Which columns of a table with a row per scan are access points."""

import re
from collections import Counter, defaultdict

import numpy as np

from cwtloc.errors import UserError
from cwtloc.readers import names
from cwtloc.readers.formats.headers import FREE_TEXT
from cwtloc.readers.options import UNNAMED, ReadOptions, column_option
from cwtloc.readers.plan import OF_READINGS
from cwtloc.readers.rows import NoScansError
from cwtloc.readers.sniffing.signals import (
    is_in_percent,
    looks_like_positive_signal,
    looks_like_signal,
    sniff_strengths,
)
from cwtloc.readers.table import Column, Table
from cwtloc.survey.identifiers import canonical_identifier, split_mac

NAMED_MAJORITY = 4  # APs named as such, for each other column, from which the others are some other sensor's
_ABOUT_AN_AP = re.compile(r"(?i)ch(an(nel)?)?|freq\w*|mhz|noise|snr|count|age|time\w*")


def access_point_roles(table: Table, columns: list[Column], options: ReadOptions) -> dict[Column, tuple[str, str]]:
    """The role `ap`, `bluetooth` or `excluded` for each column of strengths, and what showed it to be one."""
    found = _signal_columns(columns, options) or {
        column: "values" for column in columns if names.names_average(column.name) and looks_like_signal(column)
    }
    ignored = [column for column in columns if column not in found and not options.role_of(column.name)]
    if any(not column.name and looks_like_signal(column) for column in ignored):
        raise UserError(f"{table.source} has a column of readings with no name: name its AP in the header.")
    if not any(column.is_numeric or np.inf not in column.numbers or looks_like_signal(column) for column in found):
        raise _no_signals(table, [*ignored, *found], options)
    if len(found) == 1 and "values" in found.values():
        _require_one_sender(table, next(iter(found)), ignored)
    roles = {}
    for column, by in found.items():
        is_unwanted = names.names_bluetooth(column.name) and not options.bluetooth and by != "option"
        roles[column] = "excluded" if options.excludes(column.name) else "bluetooth" if is_unwanted else "ap", by
    kept = [column.name for column, (role, _) in roles.items() if role == "ap"]
    if not kept:
        fix = "add --bluetooth" if any(role == "bluetooth" for role, _ in roles.values()) else "exclude fewer"
        raise UserError(f"{table.source} has no access points left once Bluetooth and excluded ones are out: {fix}.")
    # One MAC is one AP under any names. Another name that comes twice may be two APs of one network.
    if twice := [name for name, count in Counter(kept).items() if count > 1 and not split_mac(name)]:
        raise UserError(f"{table.source} has two columns named {twice[0]!r}: give each AP a name of its own.")
    _require_models_columns(table, options)
    return roles


def _signal_columns(columns: list[Column], options: ReadOptions) -> dict[Column, str]:
    named, by_values, by_mac = dict[Column, str](), [], defaultdict(list)

    def is_signal(column: Column) -> bool:
        has_unit = options.strengths or is_in_percent(column)
        return looks_like_signal(column) or bool(has_unit and looks_like_positive_signal(column))

    for column in columns:
        if told := options.role_of(column.name):
            named |= {column: "option"} if told == "ap" else {}
        elif found := split_mac(column.name):
            by_mac[found[0]].append((column, found[1]))
        elif names.names_access_point(column.name) or canonical_identifier(column.name) in options.known_access_points:
            named[column] = "name"
        elif names.role_of(column.name) in (None, *OF_READINGS) and not names.names_other_quantity(column.name):
            by_values += [column] * is_signal(column)
    for same in by_mac.values():  # beside an AP's strength may stand its channel, its noise or its statistics
        own = [each for each in same if same[1:] and not _ABOUT_AN_AP.fullmatch(each[1]) and is_signal(each[0])]
        own = (
            [each for each in own if not names.names_other_quantity(each[1] or "rssi")]
            or [each for each in own if names.names_average(each[1])]
            or own
        )
        named |= {column: "name" for column, _ in own or same}
    if options.strengths and any(map(looks_like_signal, [*by_values, *named])):  # this file is in dBm after all
        by_values = list(filter(looks_like_signal, by_values))
    # Among readings in whole dB, a column of fractions is a coordinate or another sensor's.
    fractions = [column for column in by_values if column.counts[_are_fractions(column)].sum() > 0.8 * column.length]
    if len(fractions) < sum(not _are_fractions(column).any() for column in [*by_values, *named] if fractions):
        by_values = [column for column in by_values if column not in fractions]
    return named if len(named) >= NAMED_MAJORITY * len(by_values) else named | dict.fromkeys(by_values, "values")


def _are_fractions(column: Column) -> np.ndarray:
    return np.floor(column.numbers) < column.numbers


def _require_one_sender(table: Table, strengths: Column, others: list[Column]) -> None:
    """One column of strengths is more often many APs', which another column names, than one AP's."""
    others = [column for column in others if column.name and 1 < len(column.texts) <= len(table) / 2]
    others = [column for column in others if not column.is_numeric or column.changes_often]
    if others:
        likeliest = max(others, key=lambda column: (not column.is_numeric, len(column.runs))).name
        raise UserError(
            f"{table.source} has one column of strengths: use {column_option(likeliest, 'bssid')} if that names "
            f"what each row heard, or {column_option(strengths.name, 'ap')} if all are of one access point."
        )


def _require_models_columns(table: Table, options: ReadOptions) -> None:
    """Without a header, an AP is known only by its column's number."""
    numbers = (re.fullmatch(rf"{UNNAMED}(\d+)", name) for name in options.known_access_points)
    last = max((int(number[1]) for number in numbers if number), default=0)
    if table.columns[0].name == f"{UNNAMED}1" and len(table.columns) < last:
        raise UserError(
            f"{table.source} has {len(table.columns)} columns, and the model's last AP is column {last}: "
            "give it the survey's columns in the same order, leaving those for labels empty."
        )


def _no_signals(table: Table, columns: list[Column], options: ReadOptions) -> UserError:
    if any(split_mac(text) for column in columns for text in column.texts[:50]) and not any(
        column.is_numeric for column in columns
    ):
        return NoScansError(f"{table.source} {FREE_TEXT}")
    numeric = [column for column in columns if column.is_numeric and not names.names_other_quantity(column.name)]
    positive = list(filter(looks_like_positive_signal, numeric))
    try:  # it says so if they are percent or scaled
        if len(numeric) > 1:
            sniff_strengths(table, positive if positive[1:] else numeric, options)
    except UserError as error:
        if positive[1:] and len(table) > 1:
            return error
        if "--strengths" not in str(error):
            return NoScansError(str(error))
    return NoScansError(
        f"{table.source} has no signal strengths in dBm: it needs a column per AP, or BSSID and RSSI "
        "columns, which you can name with --column NAME=ap, or --column NAME=bssid --column NAME=rssi."
    )
