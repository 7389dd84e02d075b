"""What the commands that scan have in common."""

import argparse
import math
import socket
from collections.abc import Mapping
from typing import Any

from cwtloc.errors import UserError
from cwtloc.scanning.fresh import NOTHING_HEARD, LiveScan, take_scan
from cwtloc.scanning.scanner import SWEEP_S, Scanner, find_program, run_program
from cwtloc.text import printable, tell


def one_scan(scanner: Scanner) -> LiveScan:
    scan = take_scan(scanner)
    if not scan.readings:
        raise UserError(NOTHING_HEARD)
    if scan.age_s > 2 * SWEEP_S:
        tell(f"This scan is {scan.age_s:,.0f} s old. {scanner.when_stuck}")
    return scan


def device_name(options: argparse.Namespace) -> str:
    """Android calls every host localhost, so there it is the phone's model."""
    name = (options.device or "").strip() or socket.gethostname().partition(".")[0]
    if name == "localhost" and not options.device and (getprop := find_program("getprop")):
        return run_program(getprop, "ro.product.model").stdout.strip() or name
    return name


def place_labels(options: argparse.Namespace) -> dict[str, Any]:
    """The labels that `--at` and `--floor` give."""
    if options.at and not all(map(math.isfinite, options.at)):
        raise UserError("--at takes two numbers: x and y in metres.")
    floor = {"floor": options.floor.strip()} if options.floor and options.floor.strip() else {}
    return dict(zip("xy", options.at or (), strict=False)) | floor


def in_words(answer: Mapping[str, Any], decimals: int = 1) -> str:
    """Such as "You are in: kitchen (93% sure)"."""
    if answer.get("status") != "ok":
        return "Unknown: this scan is too unlike the survey, or there is no model yet."
    names = [
        answer.get("room"),
        *(f"{name} {answer[name]}" for name in ("point", "floor", "building") if answer.get(name)),
    ]
    parts = []
    if place := ", ".join(filter(None, names)):
        parts.append(f"in {place} ({min(answer['confidence'], 0.99):.0%} sure)")
    if answer.get("x") is not None:
        parts.append(f"at {answer['x']:.{decimals}f}, {answer['y']:.{decimals}f} (within {answer['radius_m']:.1f} m)")
    return printable(f"You are {', '.join(parts)}.")
