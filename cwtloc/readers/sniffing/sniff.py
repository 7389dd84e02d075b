"""A table's plan, and notes on what it leaves unused."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cwtloc.readers import limits, names, times
from cwtloc.readers.options import ReadOptions, column_option
from cwtloc.readers.plan import LONG, PLACES, SCAN_RULES, WIDE, Plan
from cwtloc.readers.rows import bluetooth_note
from cwtloc.readers.sniffing import units
from cwtloc.readers.sniffing.roles import find_roles, has_gps
from cwtloc.readers.sniffing.scans import scan_rule
from cwtloc.readers.sniffing.signals import sniff_strengths
from cwtloc.readers.table import Table
from cwtloc.text import listed

STOREY_M = 2.0  # less than any floor lies above the next, and more than a hand lies above a table


def sniff(table: Table, options: ReadOptions) -> Plan:
    """Refuses a table that has two plausible readings, and names the option that settles it."""
    plan = replace(table.stated, columns=find_roles(table, options))
    roles = table.by_role(plan)
    found = units.position_units(table, roles, options)
    if time := times.time_column(roles):
        found["time"] = units.time_unit(table, time, options)
    if "age" in roles:
        found["age"] = units.age_unit(roles["age"])
    plan = replace(plan, layout=plan.layout or (LONG if "rssi" in roles else WIDE), units=found)
    if "rssi" in roles:
        rule, window_s = scan_rule(table, plan, options)
        heard = roles.get("bssid") or roles["receiver"]
        has_gaps = heard.counts.min() < max(2, heard.counts.max())
    else:
        limits.check_size(table.source, len(table))
        rule, window_s, has_gaps = "entry", None, False
    unit, unheard = sniff_strengths(table, table.strengths(plan), options, has_gaps)
    return replace(plan, scans=rule, window_s=window_s, units={"rssi": unit, **found}, unheard=unheard)


def hints(table: Table, plan: Plan, options: ReadOptions) -> Iterator[str]:
    source, roles = table.source, table.by_role(plan)
    yield from bluetooth_note(source, len(plan.named("bluetooth")), "column")
    if plan.units["rssi"] == "percent" and not (options.strengths or table.stated.units):
        yield f"{source}: percent is converted as Windows does it; --strengths nmcli is for Linux's."
    if plan.scans in ("pause", "window") and not options.window:
        other = "; --window SECONDS changes that" * (plan.scans == "window")
        yield f"{source} has no scan numbers, so a scan is {SCAN_RULES[plan.scans].format(plan.window_s)}{other}."
    if options.has_model:
        return
    unused = [
        column
        for column, each in zip(table.columns, plan.columns, strict=True)
        if each.role == "ignore" and each.by not in ("option", "format") and column.name
    ]
    others = [column.name for column in unused if len(column.texts) > 1 and not names.role_of(column.name)]
    if "x" not in roles and "longitude" not in roles and has_gps(table):
        yield f"{source}: its positions are the phone's GPS, so they are no labels; --gps uses them."
    elif others and PLACES.isdisjoint(roles) and not (options.rooms_from or plan.rooms_from):
        yield (
            f"{source} has no room or position. If one of its other columns ({listed(others)}) holds that, "
            "name it with --column NAME=room, or with --column NAME=x --column NAME=y."
        )
    for column in unused if "floor" not in roles and not has_gps(table) else ():
        heights = np.unique(column.numbers[np.isfinite(column.numbers) & names.names_height(column.name)])
        if (levels := 1 + np.count_nonzero(np.diff(heights) >= STOREY_M)) > 1:
            fix = f"use {column_option(column.name, 'floor')}" if len(heights) == levels else "add a column `floor`"
            yield f"{source}: {column.name!r} is ignored, but it has {levels} levels. If they are floors, {fix}."
