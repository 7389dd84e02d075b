"""Telling new scans from a system's cache."""

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from cwtloc.errors import UserError
from cwtloc.scanning.scanner import SWEEP_S, BusyError, Reading, Scanner
from cwtloc.survey.identifiers import canonical_identifier
from cwtloc.survey.scan import ENOUGH_SCANS, clean_readings, fresh_readings, is_new

PAUSE_S = 1.0
BUSY_TRIES = 5
STUCK_AFTER_S = 15
ROOM_S = 90  # NetworkManager allows a scan every 8 s while it is connected, so twenty would take three minutes
NOTHING_HEARD = "No access point was heard: switch WiFi on, let this program use your location, or move nearer to one."


@dataclass(frozen=True)
class LiveScan:
    """`time` is Unix seconds, and `readings` has the strongest first."""

    time: float
    readings: list[Reading]

    @property
    def dbm(self) -> dict[str, float]:
        return {reading.bssid: reading.dbm for reading in self.readings}

    @property
    def ages_s(self) -> dict[str, float]:
        return {reading.bssid: reading.age_s for reading in self.readings if reading.age_s is not None}

    @property
    def age_s(self) -> float:
        """Of its freshest reading; 0 if unknown."""
        return min(self.ages_s.values(), default=0)

    def to_json(self, **labels: Any) -> dict[str, Any]:
        """A line of a survey."""
        aps = [
            {"bssid": bssid, "rssi": dbm, "ssid": ssid} | ({} if age_s is None else {"age_s": round(age_s, 2)})
            for bssid, dbm, ssid, age_s in self.readings
        ]
        return {"time": round(self.time, 3), **labels, "aps": aps}


def take_scan(scanner: Scanner) -> LiveScan:
    """The system's latest scan, new or not, without what is left over from earlier ones."""
    for tries_left in reversed(range(BUSY_TRIES)):
        asked = time.monotonic()
        try:
            found = scanner.scan()
            break
        except BusyError:
            if not tries_left:
                raise
            time.sleep(PAUSE_S)
    # An AP that is listed twice keeps its freshest reading, and of those its strongest.
    found = sorted(found, key=lambda reading: (-round(reading.age_s or 0), reading.dbm))
    readings = {canonical_identifier(reading.bssid): reading for reading in found}
    scan = LiveScan(time.time(), [reading._replace(bssid=bssid) for bssid, reading in readings.items()])
    sweep_s = max(SWEEP_S, time.monotonic() - asked - scan.age_s)  # whatever was heard since the asking is fresh
    kept = fresh_readings(clean_readings(scan.dbm), scan.ages_s, sweep_s)
    return LiveScan(scan.time, sorted((each for each in scan.readings if each.bssid in kept), key=lambda r: -r.dbm))


def enough(scans: Iterator[LiveScan], wanted: int | None) -> Iterator[LiveScan]:
    """As many as are wanted, or else enough for a room: half as many will do where they come slowly."""
    started = time.monotonic()
    for count, scan in enumerate(itertools.islice(scans, wanted or ENOUGH_SCANS), start=1):
        yield scan
        if not wanted and count >= ENOUGH_SCANS / 2 and time.monotonic() - started > ROOM_S:
            return


def fresh_scans(
    scanner: Scanner,
    tell: Callable[[str], object],
    every_s: float = 0,
    labelled: bool = False,
    patience_s: float = float("inf"),
) -> Iterator[LiveScan]:
    """Scans that were made after this call, each once.

    A scanner that fails at the start raises. Later failures, as when a laptop wakes, are told once and waited out.

    Args:
        every_s: The least time from one scan to the next.
        labelled: Pass over the first, which may be the cache of the last room.
        patience_s: How long to wait for a new scan before giving up.
    """
    waiting_since, told = time.monotonic(), ""
    scan, problem = take_scan(scanner), ""
    # A later change in the cache shows a new scan, whatever its clock says. The first has only its age.
    is_old = scan.age_s > time.monotonic() - waiting_since + PAUSE_S
    seen = scan.dbm if labelled or is_old else {}
    while True:
        if is_new(scan.dbm, seen):
            seen = scan.dbm
            yield scan
            time.sleep(max(0, waiting_since + every_s - time.monotonic()))
            waiting_since, told = time.monotonic(), ""
        else:
            waited_s = time.monotonic() - waiting_since
            cause = problem or (scanner.when_stuck if scan.readings else NOTHING_HEARD)
            if waited_s > patience_s:
                raise UserError(cause)
            if cause != told and (problem or not scan.readings or waited_s > STUCK_AFTER_S):
                tell(told := cause)
            time.sleep(PAUSE_S)
        try:
            scan, problem = take_scan(scanner), ""
        except UserError as error:
            problem = str(error)
