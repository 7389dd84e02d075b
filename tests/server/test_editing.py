"""Recording, checking and editing, through the routes that the page calls."""

import cmath
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.flat import ROOMS, Flat, address, picture
from tests.serving import holds

pytestmark = pytest.mark.xdist_group("editing")


def recording(server):
    return server.live()["devices"][0]["recording"]


def record_point(server, flat, at, **place):
    assert server.post("/app/record", device="phone", x=at.real, y=at.imag, scans=2, **place)["success"]
    for _ in range(2):
        server.send(flat.scan(at))


def positions(server):
    return [complex(scan["place"]["x"], scan["place"]["y"]) for scan in server.scans() if "x" in scan.get("place", {})]


def test_only_fresh_scans_from_after_the_start_are_recorded(server):
    flat, scanner = Flat(), server.at("scanner")
    before, first, second = (flat.scan(room) for room in ("hall", "den", "den"))
    scanner.send(before, s={"wifi": before, "bluetooth": {"beacon": -70}})
    server.post("/app/record", device="phone", room="Den", floor="1", scans=2)
    scanner.send(before)  # throttled, and so without Bluetooth
    scanner.send(flat.scan("hall"), t=round(1000 * time.time()) - 60_000)
    old = flat.scan("hall")
    scanner.post("/api/locate", device="phone", wifi=old, ages_s=dict.fromkeys(old, 20))
    for _ in range(10):
        scanner.send(first)
    assert [recording(server)[name] for name in ("stored", "passed_over", "outcome")] == [1, 11, "recording"]
    assert "is recording" in server.post("/app/rename-room", room="den", floor="1", name="snug")["message"]
    scanner.send(flat.scan("den"), l="loft")
    assert "labels its scans “loft” itself" in recording(server)["problem"]
    for scan in (second, flat.scan("hall")):
        scanner.send(scan)
    assert [(scan["l"], scan["s"]["wifi"]) for scan in server.scans() if "place" in scan] == [
        ("den", first),
        ("den", second),
    ]
    assert (recording(server)["outcome"], len(server.scans())) == ("done", 3)


def test_a_recording_needs_a_room_and_a_point_on_the_picture(server):
    server.send(Flat().scan("den"))
    server.add_plan()
    assert "Name the room" in server.post("/app/record", device="phone", x=1, y=1, scans=1)["message"]
    assert "outside the plan" in server.post("/app/record", device="phone", room="den", x=1, y=10.5, scans=1)["message"]
    assert server.post("/app/record", device="phone", room="den", scans=0)["message"] == "“scans” must be at least 1."
    assert server.post("/app/record", device="phone", x=1, y=1, scans=1, no_rooms=True)["success"]


def test_a_walks_scans_are_placed_by_when_they_were_heard(server):
    flat, start = Flat(), time.time() - 20
    server.send(flat.scan("den"))
    server.add_plan()

    def heard(second):
        wifi = flat.scan("den")
        server.post("/api/locate", device="phone", wifi=wifi, ages_s=dict.fromkeys(wifi, time.time() - start - second))

    server.post("/app/record", device="phone", room="den", x=0, y=0, time=start)
    for second in (-1, 2, 5, 12):
        heard(second)
    server.post("/app/tap", device="phone", x=10, y=0, time=start + 10)
    heard(9)  # it arrives after the tap
    server.post("/app/tap", device="phone", x=0, y=9, time=start + 13)
    server.post("/app/take-back-tap", device="phone")
    server.post("/app/tap", device="phone", x=10, y=4, time=start + 14)
    heard(18)
    server.post("/app/stop", device="phone")
    assert positions(server) == pytest.approx([2, 5, 9, 10 + 2j], abs=0.5)
    assert [recording(server)[name] for name in ("stored", "dropped", "outcome")] == [4, 1, "done"]


def test_tapped_points_stay_on_the_picture_and_sent_ones_keep_their_metres(server):
    flat = Flat()
    server.post("/api/learn", device="phone", wifi=flat.scan("hall"), room="hall", x=7, y=2)
    server.add_plan()
    server.post("/app/line-up-plan", points=[[0, 0, 0, 0], [1, 0, 1, 0]])
    record_point(server, flat, 3 + 2j, room="den")
    assert server.post("/app/rescale-plan?ask=true", width_m=30)["scans"] == 2
    rescaled = server.post("/app/rescale-plan", width_m=30)["edit"]
    assert positions(server) == [7 + 2j, 6 + 4j, 6 + 4j]
    replaced = server.add_plan(picture(margin=100), width_m=20)["edit"]
    assert (server.survey()["plans"][0]["width_m"], positions(server)[1]) == (30, 6 + 4j)
    for path, body in (
        ("record", {"device": "phone", "room": "den", "x": 1, "y": 1}),
        ("rescale-plan", {"width_m": 9}),
    ):
        assert "not lined up" in server.post(f"/app/{path}", **body)["message"]
    assert "undo that first" in server.post("/app/undo", edit=rescaled)["message"]
    for edit in (replaced, rescaled):
        assert server.post("/app/undo", edit=edit)["success"]
    assert positions(server) == [7 + 2j, 3 + 2j, 3 + 2j]
    assert server.http.get(f"/app/picture?number={server.survey()['plans'][0]['picture']}").content == picture()
    rescaled = server.post("/app/rescale-plan", width_m=30)["edit"]
    record_point(server, flat, 20 + 4j, room="study")
    assert "recorded since" in server.post("/app/undo", edit=rescaled)["message"]


spots = st.complex_numbers(max_magnitude=20, allow_subnormal=False)


@settings(max_examples=15)
@given(spots, spots, st.floats(-3, 3), st.floats(0.7, 1.4))
def test_lining_up_puts_both_points_where_they_were_said_to_belong(shared, first, shift, turn, factor):
    server = replace(shared, family="lining up")
    server.add_plan()

    def on_picture(point):
        plan = server.survey()["plans"][0]
        return (point - complex(plan["left_m"], plan["bottom_m"])) / cmath.rect(plan["width_m"], plan["turn"])

    pairs = [(point, shift + cmath.rect(factor, turn) * point) for point in (first, first + 5)]
    wanted = [on_picture(target) for _, target in pairs]
    server.post("/app/line-up-plan", points=[[a.real, a.imag, b.real, b.imag] for a, b in pairs])
    assert [on_picture(point) for point, _ in pairs] == pytest.approx(wanted, abs=1e-6)


def test_every_edit_counts_first_and_is_undone_whole(server):
    flat = Flat()
    for floor in "12":
        server.add_plan(floor=floor)
        for room in ("den", "hall"):
            server.post("/api/learn", device="phone", wifi=flat.scan(room), room=room, floor=floor, x=1, y=1)
    assert "No scan of the survey hears" in server.post("/app/exclude", access_point="typo")["message"]

    def everything():
        survey = server.survey()
        return server.scans(), survey["plans"], survey["excluded"]

    before = everything()
    for path, body, count in [
        ("rename-room", {"room": "den", "floor": "1", "name": "hall"}, 1),
        ("delete-room", {"room": "den", "floor": "2"}, 1),
        ("delete-recording", {"recording": server.survey()["recordings"][0]["id"]}, 1),
        ("delete-period", {"device": "phone", "from_ms": 0, "to_ms": 2**50}, 4),
        ("exclude", {"access_point": address(0)}, 4),
        ("rename-floor", {"floor": "1", "new_floor": "ground"}, 2),
        ("delete-plan", {"floor": "2"}, 0),
    ]:
        assert (server.post(f"/app/{path}?ask=true", **body)["scans"], everything()) == (count, before), path
        reply = server.post(f"/app/{path}", **body)
        assert reply["message"].endswith(f"It touched {count} scan{'s' * (count > 1)}.") == bool(count)
        assert everything() != before
        assert server.post("/app/undo", edit=reply["edit"])["success"]
        assert everything() == before, path


def test_checks_judge_the_next_fresh_scan_and_learn_no_old_name(server):
    flat = Flat()
    server.teach(flat, "den", "kitchen")
    server.trained()
    server.send(stale := flat.scan(ROOMS["den"]))
    assert "one of the model's rooms" in server.post("/app/check", device="phone", room="kitchn")["message"]
    server.post("/app/check", device="phone", room="kitchen")
    for scan in (stale, stale, fresh := flat.scan(ROOMS["kitchen"]), fresh):
        server.send(scan)
    for _ in range(2):
        server.post("/app/check", device="phone", room="kitchen")
        server.send(flat.scan(ROOMS["den"]))
    checks = server.survey()["checks"]
    assert [(check["hit"], check["said"]) for check in checks] == [(False, "It said den.")] * 2 + [
        (True, "It said kitchen.")
    ]
    server.post("/app/count-checks", ids=[checks[0]["id"]], counted=False)
    assert sum(check["can_be_learnt"] for check in server.survey()["checks"]) == 1
    server.teach(flat, "loft")  # a new model keeps the miss, and a double tap learns it once
    server.trained()
    with ThreadPoolExecutor(2) as pool:
        replies = list(pool.map(server.post, ["/app/learn-misses"] * 2))
    assert (sorted(reply["success"] for reply in replies), len(server.scans())) == ([False, True], 61)
    server.post("/app/check", device="phone", room="kitchen")
    server.send(flat.scan(ROOMS["den"]))
    server.post("/app/rename-room", room="kitchen", name="galley")
    assert "no miss" in server.post("/app/learn-misses")["message"]
    assert not any(check["is_current"] for check in server.trained()["checks"])


def test_rooms_are_told_by_floor_and_a_second_phone_is_no_second_day(server):
    flat = Flat()
    for floor, room in (("1", "den"), ("2", "kitchen")):
        for number in range(21):
            server.post("/api/learn", device=f"phone {number // 20}", wifi=flat.scan(room), room="toilet", floor=floor)
    rooms = server.trained()["rooms"]
    assert [(room["floor"], room["right"], room["need"]) for room in rooms] == [
        (floor, 1, "a visit on another day") for floor in "12"
    ]
    tomorrow = 1000 * (time.time() + 86_400)
    server.post("/api/learn", device="phone 0", wifi=flat.scan("den"), room="toilet", floor="1", time=tomorrow)
    assert server.survey()["rooms"][0]["need"] == ""


def test_the_expected_error_grows_in_a_gap(server):
    flat = Flat()
    for x in (1, 2, 3, 4, 11, 12, 13, 14):
        for y in (1, 2, 3, 4) * 2:
            server.post("/api/learn", device="phone", wifi=flat.scan(complex(x, y)), x=x, y=y)
    (coverage,) = server.trained()["coverage"]
    errors = {round(x): error for x, y, error in coverage["cells"] if abs(y - 2.5) < 0.5}
    assert errors[2] < errors[6]
    assert max(abs(x - 7.5) for x, _, _ in coverage["cells"]) < 10


def test_a_floor_named_later_takes_its_rooms_along_and_gives_back_only_those(server):
    flat = Flat()
    for room, floor in (("den", None), ("loft", "1"), ("hall", "1")):
        server.post("/api/learn", device="phone", wifi=flat.scan(room), room=room, floor=floor)
    server.add_plan(floor="1")
    before, deleted = server.scans(), server.post("/app/delete-room", room="loft", floor="1")["edit"]
    merged = server.post("/app/rename-floor", new_floor="1")["edit"]
    assert [scan["place"]["floor"] for scan in server.scans()] == ["1", "1"]
    for edit in (merged, deleted):
        server.post("/app/undo", edit=edit)
    assert (server.scans(), server.survey()["plans"][0]["floor"]) == (before, "1")


def test_a_mistyped_family_is_removed_once_it_is_empty(server):
    server.send({"a": -50}, l="boudoir", device="zelda")
    assert "delete those first" in server.post("/app/remove-family")["message"]
    server.post("/app/delete-room", room="boudoir")
    assert server.post("/app/remove-family")["success"]
    assert server.family not in server.live()["families"]
    assert not any(holds(server.folder, name) for name in ("zelda", "boudoir"))


def test_an_undo_that_would_lose_a_room_is_refused_until_the_later_edit_is_undone(server):
    server.teach(Flat(), "den", "hall", each=2)
    merged = server.post("/app/rename-room", room="den", name="hall")["edit"]
    renamed = server.post("/app/rename-room", room="hall", name="it's\u200d here")
    assert "“it's\u200d here”" in renamed["message"]
    assert "undo that first: Rename the room “hall”" in server.post("/app/undo", edit=merged)["message"]
    assert all(server.post("/app/undo", edit=edit)["success"] for edit in (renamed["edit"], merged))
    assert [scan["l"] for scan in server.scans()] == ["den", "den", "hall", "hall"]


def test_undoing_a_merge_of_floors_leaves_later_scans_where_they_are(server):
    flat = Flat()

    def learn(room, floor):
        server.post("/api/learn", device="phone", wifi=flat.scan(room), room=room, floor=floor)

    learn("den", "a")
    learn("hall", "b")
    merged = server.post("/app/rename-floor", floor="a", new_floor="b")["edit"]
    learn("loft", "b")
    assert server.post("/app/undo", edit=merged)["success"]
    assert [scan["place"]["floor"] for scan in server.scans()] == ["a", "b", "b"]


def test_no_scan_is_placed_across_a_lost_tap_and_a_tap_may_be_sent_twice(server):
    flat, start = Flat(), time.time() - 20
    server.send(flat.scan("den"))
    server.add_plan()
    server.post("/app/record", device="phone", room="den", x=0, y=0, time=start)
    for second in (2, 7, 12):
        wifi = flat.scan("den")
        server.post("/api/locate", device="phone", wifi=wifi, ages_s=dict.fromkeys(wifi, time.time() - start - second))
    for x, second, after_lost in ((4, 4, False), (4, 4, False), (8, 10, True), (12, 14, False)):
        assert server.post("/app/tap", device="phone", x=x, y=0, time=start + second, after_lost=after_lost)["success"]
    assert (positions(server), recording(server)["dropped"]) == (pytest.approx([2, 10], abs=0.5), 1)


def test_two_pins_put_answers_on_the_map_through_a_change_of_scale(server):
    flat = Flat()
    server.send(flat.scan("den"))
    server.add_plan()
    for room in ("den", "study"):
        record_point(server, flat, ROOMS[room], room=room)
    server.trained()
    # The plan's x runs north. At 50° a degree is 111,229 m northward and 71,696 m eastward.
    pins = [[0, 0, 50.0, 10.0], [15, 0, 50 + 15 / 111_229, 10.0]]
    swapped = [[x, y, 50 + 100 * (latitude - 50), longitude] for x, y, latitude, longitude in pins]
    assert "15.0 m apart on the plan, and 1,500" in server.post("/app/pin-plan", points=swapped)["message"]
    assert server.post("/app/pin-plan", points=pins)["success"]
    for scale in (1, 1.5):
        answer = server.post("/api/locate", device=f"asker {scale}", wifi=flat.scan(ROOMS["study"]))
        expected = 50 + answer["x"] / scale / 111_229, 10 - answer["y"] / scale / 71_696
        assert (answer["latitude"], answer["longitude"]) == pytest.approx(expected, abs=1e-8, rel=0)
        gps = server.get(f"/api/v1/location_basic/{server.family}/asker {scale}")["data"]["gps"]
        assert gps["lat"] == answer["latitude"]
        server.post("/app/rescale-plan", width_m=22.5)
        server.trained()


def test_a_mistyped_family_is_refused_until_the_owner_adds_it(server):
    server.send({"a": -50}, family="cottage")
    for slip in ("cotage", "cottgae", "cottages", "cittage"):
        assert "one much like it" in server.send({"a": -50}, family=slip)["message"]
    assert server.send({"a": -50}, family="cottage2")["message"] == "This started the new family “cottage2”."
    server.post("/app/add-family", family="cottages")
    assert server.send({"a": -50}, family="cottages")["message"] == "inserted data"


def test_a_device_that_sends_only_bluetooth_is_told_of_the_option(server):
    assert "--bluetooth" in server.send({}, s={"bluetooth": {"beacon": -60}})["message"]
    assert "--bluetooth" in server.live()["devices"][0]["hint"]
