"""The live state of every family, and what happens when a scan arrives. Used from the event loop only."""

import hashlib
import json
import sqlite3
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cwtloc.errors import UserError
from cwtloc.inference.locator import Locator
from cwtloc.inference.tracking import Tracker
from cwtloc.server import store
from cwtloc.server.answers import AWAY, Answer, frame
from cwtloc.server.database import Database, RowWrite
from cwtloc.server.mqtt import Publisher
from cwtloc.server.settings import MAX_DEVICES, MAX_FAMILIES, Refusal, Settings
from cwtloc.server.subscribers import Subscribers
from cwtloc.survey.scans import Scan

RECORDING_LASTS_S = 15 * 60  # so that a forgotten tap cannot mislabel tomorrow's scans


@dataclass
class Recording:
    """A tap on the plan, waiting to label a device's next scans.

    Attributes:
        stale: The scan from before the tap, which a throttled phone will send again.
    """

    place: dict[str, Any]
    remaining: int
    stale: dict[str, dict[str, float]]
    until: float = field(default_factory=lambda: time.time() + RECORDING_LASTS_S)

    @property
    def active(self) -> bool:
        return self.remaining > 0 and time.time() < self.until

    def labels(self, scan: Scan) -> bool:
        """A scan's own label is never overruled."""
        agrees = all(self.place.get(name, value) == value for name, value in scan.place.items())
        return self.active and agrees and "x" not in scan.place and scan.sensors != self.stale


@dataclass
class Device:
    """`answer` is None until a model has seen one of its scans."""

    first_seen: float
    last_seen: float
    scan: Scan
    answer: Answer | None = None
    tracker: Tracker | None = None
    recording: Recording | None = None


@dataclass
class Family:
    """`model_error` says why a stored model could not be loaded."""

    name: str
    locator: Locator | None = None
    model_error: str | None = None
    devices: dict[str, Device] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)

    def device(self, name: str) -> Device:
        if (device := self.devices.get(store.clean_name(name, "device"))) is None:
            raise Refusal(f"The family {self.name!r} has no device {name!r}.", 404)
        return device

    def readings(self, scan: Scan) -> dict[str, float]:
        """What the model uses of a scan. Stored names are in lower case, and a brought model's may not be."""
        bluetooth = bool(self.locator and self.locator.metadata["bluetooth"])
        return {self.spellings.get(name, name): level for name, level in scan.readings(bluetooth).items()}

    def locate(self, scan: Scan, device: Device, now: float) -> tuple[Answer, Answer] | None:
        """The answer for this scan alone, and the steady one. None without a model."""
        if self.locator is None:
            return None
        readings = self.readings(scan)
        fix = self.locator.locate(readings)
        if device.tracker is None or device.tracker.locator is not self.locator:
            device.tracker = Tracker(self.locator)
        steady = device.tracker.update(fix, now, readings)
        return Answer.of(fix, self.locator), Answer.of(steady, self.locator)

    def serve(self, locator: Locator) -> None:
        self.locator, self.model_error = locator, None
        self.spellings = {name.lower(): name for name in locator.access_points}
        for device in self.devices.values():
            if device.answer is None and (answers := self.locate(device.scan, device, device.last_seen)):
                device.answer = answers[0]


class Hub:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        self.subscribers = Subscribers()
        self.publisher = Publisher(settings.mqtt_url) if settings.mqtt_url else None
        self.families: dict[str, Family] = {}
        database.read_now(self._restore)

    def _restore(self, connection: sqlite3.Connection) -> None:
        self.families = {name: Family(name) for (name,) in connection.execute("SELECT name FROM families")}
        for row in connection.execute("SELECT * FROM devices"):
            answer = Answer(**json.loads(row["answer"])) if row["answer"] else None
            device = Device(row["first_seen"], row["last_seen"], Scan(**json.loads(row["scan"])), answer)
            self.families[row["family"]].devices[row["name"]] = device
        for family in self.families.values():
            try:
                if (path := model_path(self.settings.folder, family.name)).exists():
                    family.serve(Locator.load(path))
            except UserError as error:
                family.model_error = str(error)

    def family(self, name: str) -> Family:
        if (family := self.families.get(store.clean_name(name, "family"))) is None:
            raise Refusal(f"There is no family {name!r}.", 404)
        return family

    def current_answer(self, device: Device) -> Answer:
        """The device's last answer, or `away` after a silence."""
        if time.time() - device.last_seen > self.settings.away_after_s:
            return Answer(AWAY, guesses=[{"location": AWAY, "probability": 1}])
        return device.answer or Answer()

    async def receive(self, scan: Scan, locate: bool = True, push: bool = True) -> tuple[Answer, Answer] | None:
        """Store a scan and place it. Returns, once it is on disk, what `Family.locate` gave."""
        now = time.time()
        scan = store.cleaned(scan if scan.stamp else replace(scan, stamp=round(1000 * now)))
        family, device = self._admit(scan, now)
        recording = device.recording
        if recording and recording.labels(scan):
            scan = replace(scan, place=scan.place | recording.place)
            recording.remaining -= 1
        answers = family.locate(scan, device, now) if locate else None
        # A scan that is only saved leaves the device where it was last placed.
        latest = replace(device, last_seen=now, scan=scan, answer=answers and answers[1]) if locate else device
        row = (scan.family, scan.device, latest.first_seen, latest.last_seen, json.dumps(vars(latest.scan)))
        answer_json = json.dumps(vars(latest.answer)) if latest.answer else None
        await self.database.write(RowWrite(store.add_arrivals, store.Arrival(scan, now, (*row, answer_json))))
        device.last_seen, device.scan, device.answer = latest.last_seen, latest.scan, latest.answer
        if locate and push and (self.publisher or self.subscribers):
            text = json.dumps(frame(scan, latest.answer or Answer()))
            self.subscribers.push(scan.family, scan.device, text)
            if self.publisher:
                self.publisher.publish(scan.family, scan.device, text)
        return answers

    def _admit(self, scan: Scan, now: float) -> tuple[Family, Device]:
        if scan.family not in self.families and len(self.families) >= MAX_FAMILIES:
            raise Refusal(f"The server has reached its limit of {MAX_FAMILIES} families: check the family's name.", 429)
        family = self.families.setdefault(scan.family, Family(scan.family))
        if scan.device not in family.devices:
            if len(family.devices) >= MAX_DEVICES:
                raise Refusal(
                    f"The family has reached its limit of {MAX_DEVICES:,} devices: forget some on the page.", 429
                )
            family.devices[scan.device] = Device(now, now, scan)
        return family, family.devices[scan.device]

    async def expire_history(self) -> None:
        before = time.time() - self.settings.history_s
        for family in self.families.values():
            family.devices = {name: device for name, device in family.devices.items() if device.last_seen >= before}
        expired = False
        while await self.database.write(lambda connection: store.expire(connection, before)):
            expired = True
        if expired:
            await self.database.erase_traces()


def model_path(folder: Path, family: str) -> Path:
    """Named by a hash, because a family's name is whatever a scanner sent."""
    return folder / "models" / f"{hashlib.sha256(family.encode()).hexdigest()[:24]}.onnx"
