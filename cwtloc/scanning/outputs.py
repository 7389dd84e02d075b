"""What `iw`, `nmcli` and `netsh` print, live or saved. Each parser gives the runs of readings under one heading."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from cwtloc.scanning.scanner import Reading
from cwtloc.survey.scan import TO_DBM

MAC = r"[0-9A-Fa-f]{2}(?:\\?:[0-9A-Fa-f]{2}){5}"  # nmcli escapes the colons
_CHANNELS = {*range(1, 15), *range(36, 68, 4), 100}
INVENTED = "makes up its BSSIDs when it runs on iwd"


def are_invented(readings: Sequence[Reading]) -> bool:
    """iwd tells NetworkManager only of networks, which it numbers from 00:01:02 on. The joined AP may be real."""
    return sum(reading.bssid.startswith("00:01:02") for reading in readings) >= max(1, len(readings) - 1)


def _found(pattern: str, text: str) -> str | None:
    match = re.search(pattern, text, re.MULTILINE)
    return match[1] if match else None


def _blocks(heading: str, text: str) -> Iterator[tuple[str, str]]:
    """What each heading captures, and the text from there to the next."""
    parts = re.split(heading, text, flags=re.MULTILINE)
    return zip(parts[1::2], parts[2::2], strict=True)


def parse_iw(text: str) -> list[list[Reading]]:
    readings = []
    for bssid, block in _blocks(rf"^BSS ({MAC})", text):
        if dbm := _found(r"^\s+signal: (-?\d+(?:\.\d+)?) dBm", block):
            strength = float(dbm)
        elif percent := _found(r"^\s+signal: (\d+)/100", block):  # these drivers state no formula
            strength = TO_DBM["percent"](int(percent))
        else:
            continue
        escaped = (_found(r"^\s+SSID: (.*)", block) or "").encode()
        ssid = re.sub(rb"\\x([0-9a-f]{2})", lambda match: bytes([int(match[1], 16)]), escaped)
        age_ms = _found(r"^\s+last seen: (\d+) ms ago", block)
        age_s = int(age_ms) / 1000 if age_ms else None
        readings.append(Reading(bssid, strength, ssid.decode(errors="replace").strip("\0"), age_s))
    return [readings]


def parse_netsh(text: str) -> list[list[Reading]]:
    """Its labels are translated, all but SSID and BSSID. The signal is the first percentage under a BSSID."""
    scans: list[list[Reading]] = [[]]
    for number, network in _blocks(r"^SSID (\d+)[^:\n]*:", text):
        scans += [[]] * (number == "1")
        ssid = network.partition("\n")[0].strip()
        for bssid, block in _blocks(rf"^\s*BSSID \d+[^:\n]*: *({MAC})", network):
            if percent := _found(r": *(%\d+|\d+\D?%)", block):
                scans[-1].append(Reading(bssid, TO_DBM["percent"](int(re.sub(r"\D", "", percent))), ssid))
    return scans


def parse_nmcli(text: str, fields: Sequence[str] = ()) -> list[list[Reading]]:
    """Its table, or its terse or multiline form.

    Args:
        fields: The names of the terse form's columns, if they are known.
    """
    if first := _found(r"\A\s*([A-Z-]+): ", text):
        records = (f"{name}:{rest}" for name, rest in _blocks(rf"^({first}):", text))
        rows = [dict(re.findall(r"(?m)^([A-Z-]+): *(.*?) *$", record)) for record in records]
        return [_nmcli_readings(list(rows[0]), [list(row.values()) for row in rows])]
    tables = [
        _nmcli_readings(heading.split(), [_cut(line, heading) for line in block.splitlines()])
        for heading, block in _blocks(r"^((?:[^\n:]* )?BSSID(?: [^\n:]*)?)$", text)
    ]
    return tables or [_nmcli_readings(fields, list(map(_terse_cells, text.splitlines())))]


def _cut(line: str, heading: str) -> list[str]:
    """A row's cells, by where the headings start. A Chinese character takes two columns."""
    padded = "".join(sign + "\0" * (unicodedata.east_asian_width(sign) in "WF") for sign in line)
    starts = [match.start() for match in re.finditer(r"\S+", heading)]
    return [padded[start:end].replace("\0", "").strip() for start, end in pairwise([*starts, None])]


def _terse_cells(line: str) -> list[str]:
    return [re.sub(r"\\(.)", r"\1", cell) for cell in re.findall(rf"({MAC}|(?:\\.|[^:\\])*):", f"{line}:")]


def _nmcli_readings(names: Sequence[str], rows: list[list[str]]) -> list[Reading]:
    """Where columns have no names, or translated ones, the signal is the one of percentages that are not channels."""
    rows = [row for row in rows if any(re.fullmatch(MAC, cell) for cell in row)]
    width = max(map(len, rows), default=0)
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    named = dict(zip(names, columns, strict=False))
    numbers = [column for column in columns if all(cell.isdecimal() and int(cell) <= 100 for cell in column)]
    if len(numbers) > 1 or "CHAN" in named:
        numbers = [column for column in numbers if not set(map(int, column)) <= _CHANNELS]
    signals = named.get("SIGNAL") or (numbers[0] if len(numbers) == 1 else ())
    macs = (column for column in columns if all(re.fullmatch(MAC, cell) for cell in column))
    bssids = named.get("BSSID") or next(macs, ())
    return [
        Reading(bssid, TO_DBM["nmcli"](int(signal)), "" if ssid == "--" else ssid)
        for bssid, signal, ssid in zip(bssids, signals, named.get("SSID", [""] * len(signals)), strict=False)
        if signal.isdecimal()
    ]
