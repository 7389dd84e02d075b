"""The live state of every family, and what happens when a scan arrives. Used from the event loop only."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

from cwtloc.locating.inference.locator import Fix
from cwtloc.server.inputs import intake
from cwtloc.server.live.answers import AWAY, Answer, frame
from cwtloc.server.live.devices import Device, Query, Step
from cwtloc.server.live.families import Family
from cwtloc.server.live.mqtt import Publisher
from cwtloc.server.live.subscribers import Subscribers
from cwtloc.server.settings import MAX_DEVICES, MAX_FAMILIES, TOO_MANY_FAMILIES, Refusal, Settings
from cwtloc.server.storage import checks, families, history, scans
from cwtloc.server.storage.database import RowWrite
from cwtloc.server.storage.folder import Storage
from cwtloc.server.storage.grouping import GroupWorker
from cwtloc.server.storage.rows import compact, new_device_id
from cwtloc.server.surveying.recorder import Recorder
from cwtloc.server.surveying.terms import Terms
from cwtloc.survey.scan import Scan

MOST_SCANS_TOGETHER = 10
_AWAY = Answer(AWAY, guesses=[{"location": AWAY, "probability": 1}])


class Receipt(NamedTuple):
    """The answer for a scan alone, and the steady one; None without a model. `problem` says why it is not stored."""

    alone: Callable[[], Answer] | None  # made only if asked for
    steady: Answer | None
    problem: str | None


def _locate_group(queries: list[Query]) -> list[Fix]:
    fixes = []
    for locator, run in groupby(queries, lambda query: query.locator):
        readings, ages_s = zip(*((query.readings, query.scan.ages_s) for query in run), strict=True)
        fixes += locator.locate_each(readings, ages_s)
    return fixes


class Live:
    """`survey_changed` is set for whoever trains."""

    def __init__(self, settings: Settings, storage: Storage) -> None:
        self.settings, self.storage, self.subscribers = settings, storage, Subscribers()
        self.survey_changed, self.recorder = asyncio.Event(), Recorder(storage.survey, self.note_change)
        server = storage.survey.read_now(families.server_id)
        self.publisher = Publisher(settings.mqtt_url, server) if settings.mqtt_url else None
        self._locating = GroupWorker(_locate_group, MOST_SCANS_TOGETHER)
        self.families = {
            row.name: Family(row.name, Terms.read(row.terms)) for row in storage.survey.read_now(families.every)
        }
        for row in storage.history.read_now(history.devices):
            family = self.families.setdefault(row.family, Family(row.family))
            family.ids[row.name] = row.id
            if row.scan:
                family.devices[row.name] = Device.of(row)
        for family in self.families.values():
            self.recorder.restore(family)

    def family(self, name: str, create: bool = False) -> Family:
        cleaned = intake.clean_name(name, "family")
        if cleaned not in self.families and not create:
            raise Refusal(f"There is no family {name!r}.", 404)
        if cleaned not in self.families:
            if len(self.families) >= MAX_FAMILIES:
                raise Refusal(TOO_MANY_FAMILIES, 429)
            self.families[cleaned] = Family(cleaned)
        return self.families[cleaned]

    def note_change(self, family: Family) -> None:
        family.changes += 1
        self.survey_changed.set()

    def is_away(self, device: Device) -> bool:
        return time.time() - device.last_seen > self.settings.away_after_s

    def current_answer(self, device: Device) -> Answer:
        """The device's last answer, or `away` after a silence."""
        return _AWAY if self.is_away(device) else device.answer or Answer()

    async def receive(self, scan: Scan, by_owner: bool, locate: bool = True, push: bool = True) -> Receipt:
        """Place a scan, and store its answer. A labelled scan is stored too, or else refused."""
        now = time.time()
        scan = intake.cleaned(scan if scan.stamp else replace(scan, stamp=round(1000 * now)))
        family, taken_ms = self.family(scan.family, create=True), intake.time_ms(scan, now)
        # Located first, so that nothing can change between admitting the device and queueing its write.
        query = family.query(scan) if locate else None
        fix = query and await self._locating.do(query)
        device = self._admit(family, scan, now)
        alone = steady = heard_at = None
        is_stuck = scan.stamp == device.scan.stamp and scan.sensors != device.scan.sensors
        if query and fix:
            alone, steady = partial(Answer.of, fix, query.locator), device.follow(query, fix, now)
        # A scan that is late, or only saved, leaves the device where it was last placed.
        is_retry = device.has_taken(scan)
        if moves := locate and not is_retry and not device.clock.is_late(taken_ms / 1000, now):
            heard_at, device.answer = device.take(scan, now), steady
            if steady and (metres := family.metres(steady)):
                device.trail.append(Step(now, *metres, steady.floor, steady.building))
            if push:
                self.subscribers.push(scan, steady or Answer())
                self.publish(device)
        is_fresh = heard_at is not None or not (moves or is_retry)
        has_wrong_clock = (
            is_stuck or taken_ms > 1000 * now or (moves and taken_ms < 1000 * (now - self.settings.history_s))
        )
        stored = self._store(
            _arrival(
                family,
                device,
                scan,
                None if is_retry else steady,
                round(1000 * now) if has_wrong_clock else taken_ms,
                now,
                is_fresh,
            )
        )
        if device.check and alone and heard_at:
            await self._check(family, device, alone(), heard_at)
        await self._label(family, device, scans.Labelled(scan, device.id, taken_ms, now), moves, heard_at, by_owner)
        try:
            if not self.storage.history.erasures:
                await stored
        except Refusal as refusal:
            return Receipt(alone, steady, str(refusal))
        return Receipt(alone, steady, None)

    def _store(self, arrival: history.Arrival) -> "asyncio.Future[None]":
        stored = self.storage.history.queue(RowWrite(history.add_arrivals, arrival))
        stored.add_done_callback(lambda done: done.cancelled() or done.exception())  # it may never be awaited
        return stored

    async def _label(
        self,
        family: Family,
        device: Device,
        labelled: scans.Labelled,
        moves: bool,
        heard_at: float | None,
        by_owner: bool,
    ) -> None:
        has_label = intake.is_labelled(labelled.scan)
        if moves and (recording := device.recording) and recording.takes(labelled, heard_at):
            with nullcontext() if has_label else suppress(Refusal):  # the page tells why its recording stalls
                await self.recorder.store(family, recording)
        elif has_label:
            await self.storage.survey.write(scans.add_sent, labelled, by_owner)
            self.note_change(family)

    async def _check(self, family: Family, device: Device, answer: Answer, heard_at: float) -> None:
        if (check := device.check) and heard_at >= check.began:
            scan, verdict = replace(device.scan, place=check.truth), check.judge(answer, family.metres(answer))
            device.check, model = None, family.model and family.model.id
            with suppress(Refusal):
                await self.storage.history.write(checks.add, device.id, model, device.last_seen, scan, *verdict)
            family.changes += 1

    def _admit(self, family: Family, scan: Scan, now: float) -> Device:
        if scan.device not in family.devices:
            if len(family.devices) >= MAX_DEVICES:
                raise Refusal(
                    f"The family has reached its limit of {MAX_DEVICES:,} devices: erase some on the page.", 429
                )
            if scan.device not in family.ids:
                taken = {number for each in self.families.values() for number in each.ids.values()}
                family.ids[scan.device] = new_device_id(taken)
                family.changes += 1
            family.devices[scan.device] = Device(family.ids[scan.device], now, now, scan)
        return family.devices[scan.device]

    def publish(self, device: Device) -> None:
        if self.publisher:
            answer = self.current_answer(device)
            device.published_away = answer is _AWAY
            self.publisher.set_state(device.scan.family, device.name, json.dumps(frame(device.scan, answer)))

    async def notice_silence(self) -> None:
        for family in list(self.families.values()):
            for device in family.devices.values():
                if self.is_away(device) and not device.published_away:
                    self.publish(device)
            await self.recorder.end_lapsed(family)

    async def answer_again(self, family: Family) -> None:
        """With a new model, so that it shows without waiting for the next scan."""

        async def answer(device: Device) -> None:
            query = family.query(scan := device.scan)
            fix = query and await self._locating.do(query)
            if device.scan is scan and family.devices.get(device.name) is device:
                device.answer = device.follow(query, fix, device.last_seen) if query and fix else None
                device.trail.clear()
                self._store(history.Arrival(device.row()))
                self.publish(device)

        await asyncio.gather(*(answer(device) for device in family.devices.values() if not self.is_away(device)))


def _arrival(
    family: Family, device: Device, scan: Scan, answer: Answer | None, time_ms: int, now: float, is_fresh: bool
) -> history.Arrival:
    row = sample = None
    if answer:
        metres = (*(family.metres(answer) or (None, None)), answer.radius_m)
        x_cm, y_cm, radius_cm = (None if each is None else round(100 * each) for each in metres)
        names = json.dumps([answer.location, answer.floor, answer.building])
        row = history.AnswerRow(device.id, time_ms, names, x_cm, y_cm, radius_cm, round(100 * answer.confidence))
    if is_fresh and not intake.is_labelled(scan) and (area := family.area_to_sample(answer or Answer(), time_ms)):
        sample = history.Sample(family.name, device.id, area, time_ms, now, compact(scan.sensors))
    return history.Arrival(device.row(), row, sample)
