"""Old scans, wrong clocks, and when a device's room changes."""

import io
import json
import time

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cwtloc.server.live.answers import AWAY_ANSWER, Answer
from cwtloc.server.live.delay import Delay
from cwtloc.server.live.presence import Presence
from tests.helpers import scans_in

pytestmark = pytest.mark.xdist_group("presence")


@pytest.fixture(scope="module")
def server(with_model):
    return with_model


def answer(room):
    return Answer("ok", room, guesses=[{"location": room, "probability": 1}])


def test_a_clock_is_believed_until_scans_come_at_their_own_pace():
    delay, slow_s = Delay(), 7200
    assert [delay.of(10_000 - slow_s + second, 10_000 + second) for second in (0, 5, 10, 15)] == [7200, 7200, 0, 0]
    assert [delay.of(10_000 - slow_s + second, 10_100) for second in (20, 50, 100)] == [80, 50, 0]  # a backlog
    assert delay.of(10_105, 10_105) == 0  # its clock was set right


def test_rounding_a_stamp_to_milliseconds_is_no_delay():
    """Or a scan that comes just after a check begins would seem to have been heard before it."""
    delay = Delay()
    assert [delay.of(taken_s, came_s) for taken_s, came_s in ((100.0, 100.0001), (100.002, 100.0029))] == [0, 0]


def test_a_room_must_hold_for_a_moment_and_stays_known_while_away():
    presence = Presence()
    events = [presence.see(answer(room), 5 * number) for number, room in enumerate("aabaabbb")]
    assert [(each["left"], each["entered"], each["when"]) for each in events if each] == [
        (None, "a", 0),
        ("a", "b", 25_000),
    ]
    assert presence.see(answer("c"), 40) is presence.see(answer("c"), 45, is_fresh=False) is None
    assert presence.settle(100)["entered"] == "c"  # its scanner has gone quiet
    assert presence.see(AWAY_ANSWER, 400)["left"] == "c"
    assert (presence.last_room.location, presence.last_room_at) == ("c", 40)


@given(st.lists(st.tuples(st.sampled_from("ab-"), st.floats(0, 100))))
def test_each_event_leaves_the_room_that_the_last_one_entered(steps):
    presence, time_s, room = Presence(), 0, None
    for name, seconds in steps:
        time_s += seconds
        if event := presence.see(AWAY_ANSWER if name == "-" else answer(name), time_s):
            assert event["left"] == room != event["entered"]
        room = presence.now.location
        assert Presence.of(json.loads(json.dumps(presence.stored()))).now == presence.now


def test_an_old_scan_is_not_the_present(server, rooms):
    taken_ms = round(1000 * (time.time() - 2 * 86_400))
    reply = server.post("/api/locate", device="old", wifi=scans_in(rooms, "R1")[0], time=taken_ms)
    assert (reply["room"], reply["age_s"]) == ("R1", pytest.approx(2 * 86_400, abs=60))
    found = server.get("/api/location", family="home", device="old")
    assert (found["status"], found["last_room"]["room"], found["last_room"]["time"]) == ("away", "R1", taken_ms)


def test_a_scan_that_is_sent_again_grows_no_younger(server, rooms):
    for seconds in (20, 0):
        server.send(scans_in(rooms, "R1")[0], device="throttled", t=round(1000 * (time.time() - seconds)))
    assert 20 <= server.get("/api/location", family="home", device="throttled")["age_s"] < 80


def test_a_change_of_room_is_an_event_on_the_socket(server, rooms):
    with server.at("viewer").socket("family=home&device=walker") as frames:
        for scan in scans_in(rooms, "R1")[:3] + scans_in(rooms, "R5")[:12]:
            server.send(scan, device="walker")
        events = [event for _ in range(15) if (event := json.loads(frames.recv(10)).get("event"))]
    assert [(each["left"], each["entered"]) for each in events] == [(None, "R1"), ("R1", "R5")]
    assert events[1]["when"] / 1000 == pytest.approx(time.time(), abs=60)


def test_history_takes_the_time_of_arrival_from_a_clock_that_is_wrong(server, rooms):
    for device, stamp in (("behind", 1_100_000_000), ("ahead", 9_000_000_000), ("stuck", round(time.time()) - 5)):
        for scan in scans_in(rooms, "R1")[:3]:
            server.send(scan, device=device, t=stamp)
            time.sleep(0.002)
        answers = server.get("/api/history", family="home", device=device)["answers"]
        assert [answer["time"] / 1000 for answer in answers] == pytest.approx([time.time()] * 3, abs=60)


def test_the_history_of_all_devices_downloads_between_two_times(server, rooms):
    start_ms = round(1000 * time.time()) - 5 * 86_400_000
    for number, device in enumerate(("=ann", "bob") * 4):
        server.post("/api/locate", device=device, wifi=scans_in(rooms, "R5")[number], time=start_ms + 1000 * number)
    span = {"family": "home", "since": start_ms + 1000, "until": start_ms + 4000}
    table = pd.read_csv(io.StringIO(server.http.get("/api/history.csv", params=span).text))
    assert table[["device", "room"]].to_numpy().tolist() == [["'=ann", "R5"]] * 2 + [["bob", "R5"]] * 2
    bobs = server.get("/api/history", device="bob", **span)["answers"]
    assert [(each["time"], each["x"]) for each in bobs] == [
        (pd.Timestamp(row.time).value // 10**6, row.x) for row in table[2:].itertuples()
    ]
