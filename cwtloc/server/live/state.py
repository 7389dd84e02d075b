"""The live state of every family, and what happens when a scan arrives. Used from the event loop only."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from math import inf
from typing import Any, NamedTuple

from cwtloc.locating.inference.locator import Fix
from cwtloc.server.inputs import intake
from cwtloc.server.live.answers import AWAY_ANSWER, Answer
from cwtloc.server.live.devices import Device, Query, Step
from cwtloc.server.live.families import Family
from cwtloc.server.live.home_assistant import HomeAssistant
from cwtloc.server.live.subscribers import Subscribers
from cwtloc.server.settings import MAX_DEVICES, MAX_FAMILIES, TOO_MANY_FAMILIES, Refusal, Settings
from cwtloc.server.storage import checks, families, history, plans, receivers, scans
from cwtloc.server.storage.database import RowWrite
from cwtloc.server.storage.folder import Storage
from cwtloc.server.storage.grouping import GroupWorker
from cwtloc.server.storage.rows import RECEIVERS, compact, new_device_id
from cwtloc.server.surveying.recorder import Recorder
from cwtloc.server.surveying.terms import Terms
from cwtloc.survey.scan import Scan
from cwtloc.text import quoted

MOST_SCANS_TOGETHER = 8  # to locate; more only make the first of them wait
STALE_S = 30  # a scan that comes later than this goes into the history, but is not news
HEARD_AGAIN_S = 75  # the slowest receivers report about once a minute
BACKLOG_S = 7 * 86_400  # FIND3's scanners hold nothing back for this long, so an older time is a wrong clock's


class Sending(NamedTuple):
    """How a scan came. One that is only saved is not located, and one that is only classified is not pushed."""

    by_owner: bool
    is_find3: bool = False
    locate: bool = True
    push: bool = True


class Receipt(NamedTuple):
    """The answer for a scan alone, and the steady one; None without a model. `note` is for the sender."""

    alone: Callable[[], Answer] | None  # made only if asked for
    steady: Answer | None
    age_s: float
    note: str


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
        self.home_assistant = (
            HomeAssistant(url, settings.discovery_prefix, server) if (url := settings.mqtt_url) else None
        )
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
            family.plans = storage.survey.read_now(plans.of_family, family.name)
            family.receivers.place(storage.survey.read_now(receivers.of_family, family.name))
            family.receivers.following.picked = storage.history.read_now(receivers.followed, family.name)

    def family(self, name: str, create: bool = False) -> Family:
        if (name := intake.clean_name(name, "family")) not in self.families:
            if not create:
                raise Refusal(f"There is no family {quoted(name)}.", 404)
            if len(self.families) >= MAX_FAMILIES:
                raise Refusal(TOO_MANY_FAMILIES, 429)
            self.families[name] = Family(name)
        return self.families[name]

    def new_family(self, name: str) -> str | None:
        """Start one for a scan, unless its name looks like a slip. Returns a note for the sender."""
        if any(intake.is_misspelling(name, known) for known in self.families):
            advice = "check its spelling, or add it on the page's Set up tab"
            raise Refusal(f"There is no family {quoted(name)}, but there is one much like it: {advice}.", 404)
        self.family(name, create=True)
        return f"This started the new family {quoted(name)}." if len(self.families) > 1 else None

    def note_change(self, family: Family) -> None:
        family.changes += 1
        self.survey_changed.set()

    async def note_edit(self, family: Family) -> None:
        family.plans = await self.storage.survey.write(plans.of_family, family.name)  # in turn with other edits
        family.receivers.place(await self.storage.survey.write(receivers.of_family, family.name))
        for device in family.devices.values():
            device.answer = device.answer and family.mapped(replace(device.answer, latitude=None, longitude=None))
        self.note_change(family)

    def is_away(self, device: Device) -> bool:
        return device.silence_s > self.settings.away_after_s

    def can_hear_receivers(self, family: Family) -> bool:
        """Those on MQTT need the broker."""
        is_connected = bool(self.home_assistant and self.home_assistant.broker.is_connected)
        return is_connected or family.name != self.settings.receivers_family

    def current_answer(self, device: Device) -> Answer:
        """The device's last answer, or `away` after a silence."""
        return AWAY_ANSWER if self.is_away(device) else device.answer or Answer()

    async def receive(self, scan: Scan, how: Sending) -> Receipt:
        """Place a scan, and store its answer. A labelled scan is stored too, or else refused."""
        now, is_stamped = time.time(), bool(scan.stamp)
        scan = intake.cleaned(scan if is_stamped else replace(scan, stamp=round(1000 * now)))
        note = None if scan.family in self.families else self.new_family(scan.family)
        family, stamp_ms = self.families[scan.family], intake.time_ms(scan, now)
        # Located first, so that nothing can change between admitting the device and queueing its write.
        query = family.query(scan) if how.locate else None
        fix = query and await self._locating.do(query)
        device = self._admit(family, scan, now)
        alone = steady = heard_at = None
        if query and fix:
            alone, steady = partial(_alone, family, query, fix), family.mapped(device.follow(query, fix, now))
        elif how.locate and (steady := family.nearest_room(scan)):
            alone = partial(replace, steady)
        is_retry = is_stamped and device.has_taken(scan)
        is_stuck = scan.stamp == device.scan.stamp and scan != device.scan
        # A scan that is late, or only saved, leaves the device where it was last placed.
        moves = how.locate and not is_retry and not device.clock.is_late(stamp_ms / 1000, now)
        if is_retry:
            age_s = max(0, now - stamp_ms / 1000 - device.delay.offset_s)
        else:
            age_s = device.delay.of(intake.time_ms(scan, 0) / 1000, now, BACKLOG_S if how.is_find3 and moves else inf)
        # Until a clock that was set back has proved itself, its scans would make a present device look away.
        moves = moves and not (device.answer and age_s > device.silence_s + STALE_S)
        if moves:
            heard_at, device.answer = device.take(scan, now - age_s), steady
            if steady and (metres := family.metres(steady)):
                device.trail.append(Step(device.last_seen, *metres, steady.floor, steady.building))
            if age_s > STALE_S:
                device.presence.remember(steady or Answer(), device.last_seen)
            else:
                self._announce(device, is_fresh=heard_at is not None, push=how.push)
        has_right_clock = not is_stuck and abs(device.delay.offset_s) < STALE_S and stamp_ms <= 1000 * now
        time_ms = stamp_ms if has_right_clock else round(1000 * (now - age_s * (age_s > STALE_S)))
        is_fresh = heard_at is not None or not (moves or is_retry)
        stored = self._store(_arrival(family, device, scan, None if is_retry else steady, time_ms, now, is_fresh))
        if device.check and alone and heard_at:
            await self._check(family, device, alone(), heard_at)
        await self._label(family, device, scans.Labelled(scan, device.id, stamp_ms, now), moves, heard_at, how.by_owner)
        try:
            if not self.storage.history.scrubs:
                await stored
        except Refusal as refusal:
            note = str(refusal)
        return Receipt(alone, steady, age_s, " ".join(filter(None, [note, family.hint(scan, self.settings.bluetooth)])))

    def store_device(self, device: Device) -> "asyncio.Future[None]":
        return self._store(history.Arrival(device.row()))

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
        if (check := device.check) and heard_at >= check.began and not check.lapsed:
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

    def _announce(self, device: Device, is_fresh: bool = False, push: bool = False, at_once: bool = False) -> None:
        """Tell of a device's answer. A change of room is told even where its scan is not."""
        answer, presence = self.current_answer(device), device.presence
        if answer.room and presence.now and presence.now == presence.last_room:
            is_same = presence.now.location == answer.room and any(presence.now[1:]) != bool(
                answer.floor or answer.building
            )
            if is_same or presence.now not in self.families[device.scan.family].rooms():  # an edit moves nobody
                presence.rename(answer)
        event = presence.see(answer, time.time() if answer is AWAY_ANSWER else device.last_seen, is_fresh, at_once)
        if push or event:
            self._tell(device, event)

    def _tell(self, device: Device, event: dict[str, Any] | None) -> None:
        self.subscribers.push(device.scan, self.current_answer(device), event)
        self.publish(device, event)

    def publish(self, device: Device, event: dict[str, Any] | None = None) -> None:
        if self.home_assistant:
            answer = self.current_answer(device)
            self.home_assistant.show(device, answer, self.families[device.scan.family].metres(answer), event)

    async def notice_silence(self) -> None:
        for family in list(self.families.values()):
            if not self.can_hear_receivers(family):
                family.receivers.listening_since = time.monotonic()
            listened_s = time.monotonic() - family.receivers.listening_since
            has_listened = listened_s > min(self.settings.away_after_s, HEARD_AGAIN_S)
            for device in family.devices.values():
                # An outage of the broker or the server is no reason to tell Home Assistant that everyone has left.
                if self.is_away(device) and (has_listened or RECEIVERS not in device.scan.sensors):
                    event = device.presence.see(AWAY_ANSWER, time.time())
                else:
                    event = device.presence.settle(time.time())
                if event:
                    self._tell(device, event)
                    self.store_device(device)
            if self.home_assistant:
                self.home_assistant.show_occupants(family.name, family.occupants())
            await self.recorder.end_lapsed(family)

    async def answer_again(self, family: Family) -> None:
        """With a new model, so that it shows without waiting for the next scan."""

        async def answer(device: Device) -> None:
            query = family.query(scan := device.scan)
            fix = query and await self._locating.do(query)
            if device.scan is scan and family.devices.get(device.name) is device:
                device.answer = family.mapped(device.follow(query, fix, device.last_seen)) if query and fix else None
                device.trail.clear()
                self._announce(device, at_once=device.presence.now != device.presence.last_room)  # from unknown
                self.publish(device)
                self.store_device(device)

        scanning = (
            each for each in family.devices.values() if not self.is_away(each) and RECEIVERS not in each.scan.sensors
        )
        await asyncio.gather(*map(answer, scanning))


def _alone(family: Family, query: Query, fix: Fix) -> Answer:
    return family.mapped(Answer.of(fix, query.locator))


def _arrival(
    family: Family, device: Device, scan: Scan, answer: Answer | None, time_ms: int, now: float, is_fresh: bool
) -> history.Arrival:
    row = sample = None
    if answer:
        metres = (*(family.metres(answer) or (None, None)), answer.radius_m)
        x_cm, y_cm, radius_cm = (None if each is None else round(100 * each) for each in metres)
        names = json.dumps([answer.location, answer.floor, answer.building])
        row = history.AnswerRow(device.id, time_ms, names, x_cm, y_cm, radius_cm, round(100 * answer.confidence))
    is_everyday = is_fresh and not intake.is_labelled(scan) and RECEIVERS not in scan.sensors
    if is_everyday and (area := family.area_to_sample(answer or Answer(), time_ms)):
        sample = history.Sample(family.name, device.id, area, time_ms, now, compact(scan.sensors))
    return history.Arrival(device.row(), row, sample)
