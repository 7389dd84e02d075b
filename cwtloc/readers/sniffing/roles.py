"""What each column holds: as the user says, or else the format, or else its name, and only then its values."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers import names
from cwtloc.readers.options import UNNAMED, ReadOptions, column_option
from cwtloc.readers.plan import OF_READINGS, Role
from cwtloc.readers.sniffing.access_points import access_point_roles
from cwtloc.readers.sniffing.signals import looks_like_positive_signal, looks_like_signal
from cwtloc.readers.sniffing.units import holds_times, is_clock
from cwtloc.readers.table import Column, Table
from cwtloc.survey.identifiers import split_mac

Candidates = dict[str, list[Column]]  # for each role
_POSITIONS = (("x", "y"), ("longitude", "latitude"))


def find_roles(table: Table, options: ReadOptions) -> tuple[Role, ...]:
    found, by = _by_words(table, options)
    spare = [column for column in table.columns if column not in by and not names.role_of(column.name)]
    of_readings = _of_readings(table, found, spare, by)
    if (level := found.get(names.LEVEL)) and not (of_readings and level[0].changes_often):  # as a reading's bars do
        found.setdefault("floor", [column for column in level if column not in of_readings.get("rssi", ())])
    labels = {
        role: columns for role, columns in found.items() if role not in (*OF_READINGS, names.LEVEL, "ap", "ignore")
    }
    labels |= _times(labels, spare) | of_readings
    if sender := of_readings.get("bssid") or of_readings.get("receiver"):
        for role in labels.keys() - {*OF_READINGS}:
            labels[role] = [each for each in labels[role] if by.get(each) == "option" or not _is_about(sender[0], each)]
    labels = _one_position(table, {role: columns for role, columns in labels.items() if columns}, by, options)
    roles = {_only(table, role, columns): role for role, columns in labels.items()}
    if not of_readings:
        others = [column for column in table.columns if column not in roles]
        for column, (role, source) in access_point_roles(table, others, options).items():
            roles[column], by[column] = role, source
    return tuple(Role(each.name, roles.get(each, "ignore"), by.get(each, "values")) for each in table.columns)


def _by_words(table: Table, options: ReadOptions) -> tuple[Candidates, dict[Column, str]]:
    """A role goes to the columns that the first of these sources gives it to. Also returns each column's source."""
    sources: dict[str, Callable[[str], str | None]] = {
        "option": options.role_of,
        "format": table.roles.get,
        "name": names.role_of,
    }
    found, by = Candidates(), {}
    for source, role_of in sources.items():
        own = defaultdict(list)
        for column in table.columns:
            role = None if column in by else role_of(column.name)
            if role and (source != "name" or any(column.texts) or role in ("bssid", "rssi")):
                own[role].append(column)
                by[column] = source
        found = {**own, **found}
    return found, by


def _of_readings(table: Table, found: Candidates, spare: list[Column], by: dict[Column, str]) -> Candidates:
    """The columns of a table with a row per reading. Empty if it has a row per scan."""
    is_sure = table.entries is not None or any(
        by[column] != "name" for role in ("bssid", "receiver", "rssi") for column in found.get(role, ())
    )
    is_named = "bssid" in found and ("rssi" in found or names.LEVEL in found)
    test = split_mac if is_named else names.names_access_point
    named_like_aps = [column for column in spare if test(column.name) and not column.holds_macs]
    if not is_sure and ("ap" in found or len(named_like_aps) > is_named):
        return {}
    signals = [each for each in spare if not names.names_other_quantity(each.name) and looks_like_signal(each)]
    heard, receivers = _heard_and_receivers(found, [column for column in spare if column not in signals], by)
    strengths = found.get("rssi") or _strengths([*found.get(names.LEVEL, ()), *spare], heard)
    if "ssid" in found and not heard and not receivers and "rssi" in found:
        raise UserError(
            f"{table.source} names networks (SSID) but not access points, and many APs share one SSID: export the "
            f"BSSID too, or use {column_option(found['ssid'][0].name, 'bssid')} if each name is one AP."
        )
    if not (strengths and (heard or receivers)):
        return {}
    # Beside several columns of strengths, a MAC that seldom changes is the phone's, or that of the AP which it joined.
    if not (is_sure or is_named) and len({*signals, *strengths}) > 1 and not (heard or receivers)[0].changes_often:
        return {}
    roles = {role: found[role] for role in ("ssid", "kind", "age") if role in found} | {"rssi": strengths}
    senders = _senders(table, heard, receivers, by, "ssid" in found)
    devices = [column for column in found.get("device", ()) if column not in (*heard, *receivers)]
    return roles | senders | {"device": devices or senders.get("device", [])}


def _heard_and_receivers(
    found: Candidates, spare: list[Column], by: dict[Column, str]
) -> tuple[list[Column], list[Column]]:
    """The columns that may name what each row heard, and those that may name who heard it."""
    # A device that changes from row to row, or any column that is named like a sender's, may be either.
    others = [*spare, *(each for each in found.get("device", ()) if by[each] == "name" and each.changes_often)]
    hinted = [column for column in others if names.hints_at_sender(column.name) and len(column.texts) > 1]
    receivers = [
        column
        for column in found.get("receiver", ())
        if not looks_like_signal(column) and not any(map(names.radio_of, column.texts[:10]))  # as a `sensor` may
    ]
    heard = found.get("bssid") or [each for each in (spare if receivers else others) if each.holds_macs]
    if heard and not receivers and len(heard[0].texts) == 1 and by.get(heard[0]) != "option":
        receivers = [column for column in hinted if column.changes_often and column not in heard]
    return heard or [column for column in hinted if column in spare or not receivers], receivers


def _is_about(sender: Column, column: Column) -> bool:
    """Whether a column describes the AP and not the scan, as its name or its position does."""
    if not column.changes_often or 2 * len(sender.texts) > sender.length:
        return False
    return len(pd.unique(sender.codes.astype(np.int64) * len(column.texts) + column.codes)) == len(sender.texts)


def _strengths(columns: list[Column], heard: list[Column]) -> list[Column]:
    """By their values; of several, those whose name hints at it, and those that change as often as readings do."""
    columns = [column for column in columns if column.is_numeric and column not in heard]
    numeric = [column for column in columns if not names.names_other_quantity(column.name)]
    averages = [column for column in columns if names.names_average(column.name) and looks_like_signal(column)]
    hinted = [column for column in numeric if names.hints_at_strength(column.name)]
    positive = [column for column in numeric if column.changes_often and looks_like_positive_signal(column)]
    found = list(filter(looks_like_signal, numeric)) or averages or hinted or positive
    found = [column for column in found if column in hinted] or found
    return [column for column in found if column.changes_often] or found


def _senders(
    table: Table, heard: list[Column], receivers: list[Column], by: dict[Column, str], has_ssids: bool
) -> Candidates:
    """Which column names what is fixed, and which the device that moves."""
    if receivers:
        is_ap = heard and (has_ssids or by.get(heard[0]) == "option" or names.names_only_aps(heard[0].name))
        is_phone = is_ap or (heard and len(receivers[0].texts) == 1 < len(heard[0].texts))
        if by.get(receivers[0]) in ("option", "format") or not is_phone:
            return {"receiver": receivers, "device": heard[:1]}
        return {"bssid": heard, "device": receivers[:1]}
    if len(heard[0].texts) == 1 and by.get(heard[0]) not in ("option", "format"):
        for other in table.columns:
            if other.changes_often and 1 < len(other.texts) <= len(table) / 4 and not other.is_numeric:
                raise UserError(
                    f"{table.source} hears one address only: use {column_option(other.name, 'receiver')} if that names "
                    f"fixed receivers which hear it, or {column_option(heard[0].name, 'bssid')} if it is an AP."
                )
    if heard[0] in by or len(heard) == 1 or not heard[0].holds_macs:
        return {"bssid": heard}
    first, second, *_ = sorted(heard, key=lambda column: -len(column.runs))
    if second.changes_often or len(first.texts) == 1:
        raise UserError(
            f"{table.source} has two columns of addresses: say which names the access points or fixed receivers, and "
            f"which the device that moves. Use {column_option(first.name, 'receiver')} "
            f"{column_option(second.name, 'device')}, or the other way round."
        )
    return {"bssid": [first], "device": [second] * second.name.startswith(UNNAMED)}


def _one_position(table: Table, labels: Candidates, by: dict[Column, str], options: ReadOptions) -> Candidates:
    """x and y go before degrees, unless the user named those. Indoors a phone's GPS is a label only on request."""
    told = {role for role, columns in labels.items() if by.get(columns[0]) in ("option", "format")}
    lengths, degrees = _POSITIONS
    if told.intersection(degrees):
        dropped = lengths
    elif labels.keys() >= set(lengths) or told.intersection(lengths) or (has_gps(table) and not options.gps):
        dropped = degrees
    else:
        dropped = lengths if labels.keys() >= set(degrees) else ("", "")
    labels = {role: columns for role, columns in labels.items() if role not in dropped}
    for pair in _POSITIONS:
        if len(present := labels.keys() & pair) == 1:
            lone, (other,) = labels[present.pop()][0].name, set(pair) - labels.keys()
            raise UserError(
                f"{table.source} has one coordinate, {lone!r}, without the other: use "
                f"{column_option(lone, 'ignore')}, or name the other with --column NAME={other}."
            )
    return labels


def has_gps(table: Table) -> bool:
    has_longitude = any(names.role_of(column.name) == "longitude" and any(column.texts) for column in table.columns)
    return has_longitude and any(names.names_gps(column.name) for column in table.columns)


def _times(labels: Candidates, spare: list[Column]) -> Candidates:
    """A date has a role of its own only beside a clock time. With no name for either, the values may tell."""
    dates, times = labels.get("date", []), labels.get("time", [])
    if not dates and not times:
        found = [column for column in spare if not names.names_other_quantity(column.name) and holds_times(column)]
        times = list(filter(is_clock, found))
        dates = [column for column in found if column not in times]
        if len(dates) > 1 or len(times) > 1:
            return {}
    return {"time": times or dates, "date": dates[:1] if times and is_clock(times[0]) else []}


def _only(table: Table, role: str, columns: list[Column]) -> Column:
    rank = {column: names.ranked_role(column.name)[1] for column in columns}
    first, *others = sorted(columns, key=rank.__getitem__)
    for other in others:
        outranked = rank[first] < rank[other]
        harmless = role in ("time", "device", "scan", "kind", "ssid", "receiver") or rank[first] == 0
        is_same = np.array_equal(pd.factorize(first.codes)[0], pd.factorize(other.codes)[0])  # a room's name and number
        is_equal = np.array_equal(first.numbers, other.numbers, equal_nan=True)
        if not (outranked and harmless) and not (is_same and (role not in ("x", "y", "rssi") or is_equal)):
            fix = f"say which, as in {column_option(first.name, role)}" if first.name != other.name else "rename one"
            raise UserError(f"{table.source} has two columns for the {role}, {first.name!r} and {other.name!r}: {fix}.")
    return first
