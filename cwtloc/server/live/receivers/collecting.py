"""Making scans of readings, which each receiver reports in its own time."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from statistics import fmean

FIRST_WAIT_S = 5.0  # for every receiver to have its say on a device that has just appeared, at ESPresense's pace


@dataclass
class _Heard:
    """Of one device, by receiver: its readings since the last scan, and its last value with when that lapses."""

    since_s: float
    new: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    dbm: dict[str, float] = field(default_factory=dict)
    until_s: dict[str, float] = field(default_factory=dict)


class Collector:
    """A scan has each receiver's mean since the last scan, or else its last value while that lasts."""

    def __init__(self) -> None:
        self._devices: dict[str, _Heard] = {}

    def add(self, device: str, receiver: str, dbm: float, now_s: float, lasts_s: float) -> None:
        """`lasts_s` is the silence after which that receiver no longer hears the device."""
        heard = self._devices.get(device) or self._devices.setdefault(device, _Heard(now_s))
        heard.new[receiver].append(dbm)
        heard.until_s[receiver] = now_s + lasts_s

    def forget(self, device: str) -> None:
        self._devices.pop(device, None)

    def scans(self, now_s: float, online: Collection[str]) -> Iterator[tuple[str, dict[str, float]]]:
        """For each device that has been heard since its last scan."""
        for device, heard in list(self._devices.items()):
            lasting = [
                receiver for receiver, until_s in heard.until_s.items() if until_s >= now_s and receiver in online
            ]
            if not lasting:
                del self._devices[device]
            elif heard.new and (heard.dbm or len(lasting) == len(online) or now_s - heard.since_s >= FIRST_WAIT_S):
                heard.dbm |= {receiver: round(fmean(values), 1) for receiver, values in heard.new.items()}
                heard.new.clear()
                yield device, {receiver: heard.dbm[receiver] for receiver in lasting}
