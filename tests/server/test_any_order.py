"""Recording, editing, undoing, erasing, restarting and moving the clock, in any order.

The server runs in this process, on a clock that the test moves, and fits in a thread.
"""

import asyncio
import io
import shutil
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from starlette.testclient import TestClient

from cwtloc import Locator
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Settings
from cwtloc.server.storage import purging
from cwtloc.server.storage.addresses import Addresses
from cwtloc.server.storage.folder import Storage
from cwtloc.server.surveying.learning import learner
from cwtloc.server.surveying.learning.trainer import Trainer
from cwtloc.server.web.app import create_app
from tests.flat import Flat
from tests.serving import Server, holds, query, wait_for

DAY_S = 86_400
places, names = st.sampled_from(["den", "study", "loft"]), st.sampled_from(["den", "study", "loft", "snug"])
floors, devices = st.sampled_from(["", "up"]), st.sampled_from(["zelda's", "yorick's"])


class Household(RuleBasedStateMachine):
    """A scan is known by its time, and hears an AP that no other does."""

    def __init__(self):
        super().__init__()
        self.folder, self.flat, self.running = Path(tempfile.mkdtemp()), Flat(), ExitStack()
        self.patch, self.ahead_s, real_time = pytest.MonkeyPatch(), 0, time.time
        self.patch.setattr(time, "time", lambda: real_time() + self.ahead_s)
        self.patch.setattr(Trainer, "call", lambda _, *job: asyncio.to_thread(*job))
        self.patch.setattr(Trainer, "start", lambda _: None)
        self.patch.setattr(learner, "GATHER_S", 0)
        self.sent, self.expected, self.edits, self.surveys, self.stamp = {}, {}, {}, {}, 0
        self.start()

    def start(self):
        addresses = Addresses(self.folder)
        app = create_app(Live(Settings(self.folder), Storage(self.folder)), addresses, 0)
        self.server = Server(addresses.url("owner"), None, self.running.enter_context(TestClient(app)), self.folder)

    def teardown(self):
        self.running.close()
        self.patch.undo()
        shutil.rmtree(self.folder)

    def labels(self):
        scans = self.server.scans()
        assert len({scan["t"] for scan in scans}) == len(scans)
        return {scan["t"]: (scan["l"], scan.get("place", {}).get("floor")) for scan in scans}

    def in_use(self):
        text = self.server.http.get(f"{self.server.address}/app/survey.csv?family=home").text
        return pd.read_csv(io.StringIO(text)).drop(columns="device")

    def answers(self, device):
        return self.server.get("/api/history", family="home", device=device).get("answers", [])

    def edit(self, path, **body):
        """Each edit is first tried and undone, so that even a short run tests an undo of every kind."""
        before = self.expected
        if tried := self.server.post(f"/app/{path}", **body).get("edit"):
            assert self.server.post("/app/undo", edit=tried)["success"]
            assert self.labels() == before
        if (reply := self.server.post(f"/app/{path}", **body))["success"]:
            self.expected = self.labels()
            self.edits |= {reply["edit"]: (before, self.expected)} if reply.get("edit") else {}
        return reply

    def assert_deleted_scans_are_in_no_file(self):
        assert not [stamp for stamp in self.sent.keys() - self.expected.keys() if holds(self.folder, f"ap-{stamp}")]

    @initialize()
    def first_survey(self):
        """With edits to undo, and deleted scans to remove."""
        for room in ("den", "study", "loft"):
            self.record("owner", "zelda's", room, room, "")
        self.keep_or_delete(0, keeps=False)
        self.rename_room("den", "", "snug")

    @rule(role=st.sampled_from(["owner", "scanner"]), device=devices, place=places, room=names, floor=floors)
    def record(self, role, device, place, room, floor):
        for _ in range(4):
            self.stamp = max(self.stamp + 1, round(1000 * time.time()))
            wifi = self.flat.scan(place) | {f"ap-{self.stamp}": -94}
            body = {"device": device, "room": room, "floor": floor, "time": self.stamp, "wifi": wifi}
            assert self.server.at(role).post("/api/learn", **body)["success"]
            self.sent[self.stamp], self.expected = body, self.expected | {self.stamp: (room, floor or None)}

    @precondition(lambda self: self.expected)
    @rule(data=st.data())
    def retry(self, data):
        body = self.sent[sorted(self.expected)[data.draw(st.integers(0, len(self.expected) - 1))]]
        if body["device"] in {scan["d"] for scan in self.server.scans() if scan["t"] == body["time"]}:
            assert self.server.at("scanner").post("/api/learn", **body)["success"]

    @rule(room=names, floor=floors, name=names)
    def rename_room(self, room, floor, name):
        self.edit("rename-room", room=room, floor=floor, name=name)

    @rule(floor=floors, new=floors)
    def rename_floor(self, floor, new):
        self.edit("rename-floor", floor=floor, new_floor=new)

    @rule(index=st.integers(0, 9), keeps=st.booleans())
    def keep_or_delete(self, index, keeps):
        if recordings := self.server.survey()["recordings"]:
            self.edit(
                "keep-recording" if keeps else "delete-recording", recording=recordings[index % len(recordings)]["id"]
            )

    @precondition(lambda self: self.edits)
    @rule(index=st.integers(0, 3))
    def undo(self, index):
        number = sorted(self.edits)[-1 - index % len(self.edits)]
        if self.server.post("/app/undo", edit=number)["success"]:
            before, after = self.edits.pop(number)
            now, wanted = self.labels(), {}
            for stamp in self.expected.keys() | before.keys() - after.keys():
                if stamp in before and stamp not in after:  # it comes back, under the names that others gave meanwhile
                    wanted[stamp] = now.get(stamp, "is missing")
                elif stamp in before:
                    own = zip(before[stamp], after[stamp], self.expected[stamp], strict=True)
                    wanted[stamp] = tuple(old if old != new else present for old, new, present in own)
                elif stamp not in after:
                    wanted[stamp] = self.expected[stamp]
            self.expected = wanted

    @rule(index=st.integers(0, 9))
    def go_back(self, index):
        if models := self.server.survey()["models"]:
            number = models[index % len(models)]["id"]
            assert self.edit("use-model", model=number)["success"]
            assert [model["id"] for model in self.server.trained()["models"] if model["serving"]] == [number]
            if number in self.surveys:
                pd.testing.assert_frame_equal(self.in_use(), self.surveys[number])

    @rule()
    def purge(self):
        assert self.server.post("/app/purge")["success"]
        self.assert_deleted_scans_are_in_no_file()

    @rule(device=devices)
    def erase(self, device):
        (other,) = {"zelda's", "yorick's"} - {device}
        theirs = self.answers(other)
        self.server.post("/app/erase", device=device)
        assert (holds(self.folder, device), self.answers(other)) == (False, theirs)

    @rule(wrong_days=st.sampled_from([0, 40, -40]))
    def restart(self, wrong_days):
        """Once with a clock that is wrong, and once with it right again."""
        theirs, edits = self.answers("zelda's"), self.server.survey()["edits"]
        for days in (wrong_days, -wrong_days):
            self.running.close()
            self.ahead_s += days * DAY_S
            self.start()
            if days > 0 and wrong_days > 0:
                wait_for(lambda: query(self.folder, "SELECT 1 FROM server WHERE doubted_s"), 20)
            if days == wrong_days != 0:
                assert all(device["status"] == "away" for device in self.server.live()["devices"])
        assert (self.answers("zelda's"), self.server.survey()["edits"]) == (theirs, edits)

    @rule()
    def a_month_passes(self):
        self.running.close()
        self.ahead_s += 31 * DAY_S
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(purging, "DOUBT_S", 0)
            self.start()
            wait_for(lambda: not self.server.survey()["edits"] and not self.answers("zelda's"), 20)
            gone = [f"ap-{stamp}" for stamp in self.sent.keys() - self.expected.keys()]
            wait_for(lambda: not any(holds(self.folder, name) for name in gone), 20)
            wait_for(lambda: query(self.folder, "SELECT clock FROM server")[0][0] > time.time() - DAY_S, 20)

    @invariant()
    def nothing_is_lost_or_doubled(self):
        assert self.labels() == self.expected

    @invariant()
    def the_model_is_that_of_the_scans_in_use(self):
        serving = [model["id"] for model in self.server.trained()["models"] if model["serving"]]
        scans = self.in_use()
        if not serving:
            assert scans["room"].nunique() <= 1
            return
        (file,) = query(self.folder, f"SELECT file FROM models WHERE id = {serving[0]}")[0]
        model = Locator.load(self.folder / "models" / file)
        assert (model.rooms, model.metadata.scans) == (sorted(set(scans["room"])), scans["scan"].nunique())
        assert set(model.access_points) <= set(scans["bssid"])
        self.surveys[serving[0]] = scans


Household.TestCase.settings = settings(max_examples=6, stateful_step_count=25)
TestHousehold = Household.TestCase
