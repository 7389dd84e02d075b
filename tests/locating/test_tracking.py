"""The tracker, on simulated walks and everyday events."""

import io
import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from cwtloc import Tracker, fit, read
from cwtloc.errors import UserError
from cwtloc.locating.inference.motion import Motion
from cwtloc.locating.tracking.answers import TrackDecoder
from cwtloc.locating.tracking.area import Area
from cwtloc.locating.tracking.clock import Clock
from cwtloc.locating.tracking.track import Observation, Track
from cwtloc.readers.formats.steps import walked
from cwtloc.survey.frame import Frame
from cwtloc.survey.places import Places
from tests.flat import Flat
from tests.helpers import code_blocks, heard, scans_in
from tests.serving import WITH_MODEL, serving

APS = np.random.default_rng(0).uniform(-5, 35, (14, 2)) @ [1, 1j]
NORTH, BOUNCE = np.exp(0.7j), 3.0  # the plan's turn from north, and each step's amplitude in m/s²


def sensors(times_s, headings, tilt=20):
    """A phone that takes two steps a second. Headings are east + i·north."""
    angles = np.column_stack([np.angle(headings) - np.pi / 2, np.full(len(times_s), np.radians(tilt))])
    rotation = Rotation.from_euler("ZX", angles).as_quat(canonical=True)[:, :3]
    upward = 9.8 + BOUNCE * np.sin(4 * np.pi * times_s)
    return np.column_stack([times_s, 0 * upward, 0 * upward, upward]), np.column_stack([times_s, rotation])


def trace(seed):
    """A simulated minute of walking at 1.2 m/s, in Microsoft's format."""
    rng, times_s = np.random.default_rng(seed), np.arange(0, 60, 0.04)
    corners = rng.uniform(0, 30, (14, 2)) @ [1, 1j]
    reached_s = np.r_[0, np.abs(np.diff(corners)).cumsum()] / 1.2
    path = np.interp(times_s, reached_s, corners)
    stamps, lines = (1_800_000_000_000 + 10**6 * seed + 1000 * times_s).round().astype(int), []
    for kind, samples in zip(
        ("ACCELEROMETER", "ROTATION_VECTOR"), sensors(times_s, np.gradient(path) / NORTH), strict=True
    ):
        lines += [
            f"{stamp}\tTYPE_{kind}\t{x:.5f}\t{y:.5f}\t{z:.5f}\t3"
            for stamp, (_, x, y, z) in zip(stamps, samples, strict=True)
        ]
    for stamp, at in zip(stamps[::50], path[::50], strict=True):
        lines.append(f"{stamp}\tTYPE_WAYPOINT\t{at.real}\t{at.imag}")
        dbm = -35 - 25 * np.log10(1 + np.abs(APS - at)) + rng.normal(0, 5, len(APS))
        lines += [
            f"{stamp}\tTYPE_WIFI\tn\t02:00:00:00:00:{ap:02x}\t{each:.0f}\t2412\t{stamp}" for ap, each in enumerate(dbm)
        ]
    return "\n".join(lines)


@pytest.fixture(scope="module")
def walks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walks")
    for seed in range(24):
        (folder / ("survey" if seed > 3 else "later")).mkdir(exist_ok=True)
        (folder / ("survey" if seed > 3 else "later") / f"{seed}.txt").write_text(trace(seed))
    return folder, fit(folder / "survey", folder / "model.onnx", quick=True)


@pytest.mark.parametrize("tilt", [0, 45, 90])
@pytest.mark.parametrize("heading", [1j, 1, np.exp(4j)])
def test_steps_lead_where_the_phone_points(heading, tilt):
    times_s = np.arange(0, 12, 0.02)
    path = walked(np.array([1.0, 11.0, 30.0]), *sensors(times_s, np.full(len(times_s), heading), tilt))
    assert (path[1] - path[0]) / abs(path[1] - path[0]) == pytest.approx(heading, abs=1e-6)
    assert np.isnan(path[2])
    still = sensors(times_s, np.full(len(times_s), heading))[0] * [1, 0, 0, 0] + [0, 0, 0, 9.8]
    assert not walked(times_s, still, sensors(times_s, np.full(len(times_s), heading))[1]).any()


def test_stride_north_and_pace_are_learnt(walks):
    folder, locator = walks
    motion, later = locator.metadata.motion, read(folder / "later" / "0.txt")
    assert np.angle(complex(*motion.stride) / NORTH) == pytest.approx(0, abs=0.02)
    assert 0.8 < motion.pace_m_per_s <= 1.2
    np.testing.assert_allclose(
        np.diff(motion.walked_m(later)[::5]), np.diff(later.coordinates()[::5] @ [1, 1j]), atol=1
    )


def test_a_plan_whose_y_runs_down(walks):
    survey = read(walks[0] / "survey")
    survey.labels["y"] *= -1
    motion = fit(survey, quick=True).metadata.motion
    np.testing.assert_allclose(
        np.diff(motion.walked_m(survey)[:30:5]), np.diff(survey.coordinates()[:30:5] @ [1, 1j]), atol=1
    )


def test_evaluate_scores_three_ways_and_draws_the_walks(walks, cwtloc):
    model, later = walks[0] / "model.onnx", walks[0] / "later"
    metrics = json.loads(cwtloc("evaluate", model, later, "--json", "--report", "page.html").out)
    errors = [metrics[f"{way}mean_error_m"] for way in ("", "live_", "whole_walk_")]
    assert errors[2] < errors[1] < 0.7 * errors[0]
    assert min(metrics["live_radius_coverage"], metrics["whole_walk_radius_coverage"]) > 0.8
    assert 'alt="Walks on the plan' in Path("page.html").read_text("utf-8")
    for option, expected in (("--track", errors[1]), ("--whole-walk", errors[2])):
        answers = pd.read_csv(io.StringIO(cwtloc("predict", model, later, option).out))
        assert np.hypot(answers["x"] - answers["true_x"], answers["y"] - answers["true_y"]).mean() == pytest.approx(
            expected, abs=0.01
        )


def test_the_class_the_command_and_the_server_agree(walks, cwtloc, tmp_path):
    folder, locator = walks
    walk, tracker = read(folder / "later" / "1.txt"), Tracker(locator, remember=True)
    moves = np.diff(locator.metadata.motion.walked_m(walk), prepend=0)
    scans = [
        (heard(walk, row), walk.labels["time"][row], None, [moves[row].real, moves[row].imag])
        for row in range(len(walk))
    ]
    live = [tracker.update(*scan) for scan in scans]
    for option, fixes in (("--track", live), ("--whole-walk", tracker.whole_walk())):
        answers = pd.read_csv(
            io.StringIO(cwtloc("predict", folder / "model.onnx", folder / "later" / "1.txt", option).out)
        )
        np.testing.assert_allclose(
            [[fix.x, fix.y, fix.radius_m] for fix in fixes][1:], answers[["x", "y", "radius_m"]][1:], atol=0.01
        )
    with serving(tmp_path, "--model", str(folder / "model.onnx"), "--family", "home") as server:
        served = [
            server.post("/api/locate", device="d", wifi=wifi, time=1000 * at, moved_m=moved)
            for wifi, at, _, moved in scans
        ]
    assert [reply["x"] for reply in served] == pytest.approx([fix.x for fix in live], abs=0.01)


def test_old_readings_are_brought_up_to_date_by_the_steps_since():
    area = Area(Places(pd.DataFrame({"x": np.arange(40.0), "y": 0.0}), Frame()))

    def last_position(age_s):
        track = Track(Motion(), area)
        for second in range(120):
            heard_at, at = (abs((second - delay) % 60 - 30) for delay in (6, 0))
            moved = complex(at - abs((second - 1) % 60 - 30))
            scan = Observation(
                second, {0: second}, True, np.ones(1), complex(heard_at), 3, np.eye(40)[heard_at], age_s, moved
            )
            yield abs(track.update(scan).estimate.position - at)

    assert np.mean(list(last_position(6))[60:]) < 0.5 * np.mean(list(last_position(0))[60:])


def test_without_steps_the_radius_allows_for_a_walk_since_old_readings():
    area = Area(Places(pd.DataFrame({"x": np.arange(40.0), "y": 0.0}), Frame()))

    def radius_m(age_s, moved_m):
        track = Track(Motion(pace_m_per_s=1), area)
        for second in range(10):
            scan = Observation(second, {0: second}, True, np.ones(1), 20 + 0j, 2, np.eye(40)[20], age_s, moved_m)
            belief = track.update(scan)
        return TrackDecoder(area)(belief)["radius_m"]

    assert radius_m(0, None) < 3 and 8 < radius_m(8, None) < 10 and radius_m(8, 0j) < 3


@pytest.fixture(scope="module")
def flat():
    flat, points = Flat(), np.mgrid[0.5:15:1, 0.5:10:1].reshape(2, -1).T @ [1, 1j]
    return flat, pd.DataFrame([{"x": at.real, "y": at.imag, **flat.scan(at)} for at in points.repeat(3)])


@pytest.mark.parametrize("resend_s", [2, 5])
def test_a_throttled_phone_stays_where_its_last_fresh_scan_was(flat, resend_s):
    flat, tracker = flat[0], Tracker(fit(flat[1], quick=True))
    for number, x in enumerate([2, 2, 11, 11, 2, 14]):
        scan = flat.scan(complex(x, 3))
        for waited_s in range(0, 30, resend_s):
            fix = tracker.update(scan, 30 * number + waited_s)
            assert abs(complex(fix.x, fix.y) - complex(x, 3)) < 2.5


def test_a_brisk_walker_is_followed_and_false_steps_lead_neither_off_the_site_nor_astray(flat):
    flat, locator = flat[0], fit(flat[1], quick=True)
    tracker, path = Tracker(locator), 1 + 5j + np.abs(1.2 * np.arange(80) % 26 - 13)
    fixes = [tracker.update(flat.scan(at), second) for second, at in enumerate(path)]
    assert np.abs([complex(fix.x, fix.y) for fix in fixes] - path).mean() < 1.2
    fixes = [tracker.update(flat.scan(13 + 5j), 80 + second, moved_m=(1.2, 0)) for second in range(60)]
    assert max(fix.x for fix in fixes) < 16.5
    tracker = Tracker(locator)
    fixes = [
        tracker.update(flat.scan(at), second, moved_m=(0, 0)) for second, at in enumerate([2 + 5j] * 9 + [13 + 5j] * 6)
    ]
    assert fixes[-1].x > 10


def rectangle(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def geojson(rings, **properties):
    feature = {"type": "Feature", "properties": properties, "geometry": {"type": "Polygon", "coordinates": rings}}
    return json.dumps({"type": "FeatureCollection", "features": [feature]})


def test_tracked_positions_keep_to_the_walkable_part(flat, cwtloc, refused):
    flat, survey = flat
    survey.assign(floor=1).to_csv("survey.csv", index=False)
    command = ("fit", "survey.csv", "-o", "home.onnx", "--quick", "--walkable", "plan.json")
    for text, message in (
        (geojson([rectangle(0, 0, 15, 10)], floor=2), "no polygon"),
        (geojson([rectangle(50, 50, 1500, 1000)]), "same coordinates"),
        (geojson([[[0, 0], [1, 0], [2, 0]]]), "same coordinates"),
        ("x,y", "not a GeoJSON"),
    ):
        Path("plan.json").write_text(text)
        assert message in refused(*command)
    Path("plan.json").write_text(geojson([rectangle(0, 0, 15, 10), rectangle(5, 3, 10, 7)], floor=1.0))
    cwtloc(*command)
    pd.DataFrame([flat.scan(complex(x, 3.2)) for x in np.linspace(1, 14, 40)]).to_csv("walk.csv", index=False)
    for options, ever_inside in (([], True), (["--track"], False), (["--whole-walk"], False)):
        answers = pd.read_csv(io.StringIO(cwtloc("predict", "home.onnx", "walk.csv", *options).out))
        assert answers.eval("5.05 < x < 9.95 and 3.05 < y < 6.95").any() == ever_inside


@pytest.fixture(scope="module", params=["by the first release", "quickly", "for rooms alone"])
def model(request, locator, rooms):
    if request.param == "by the first release":
        return locator
    return fit(rooms.take(slice(None, None, 2)), quick=True, overrides=["task=room"] * ("rooms" in request.param))


@pytest.fixture(scope="module")
def scans(rooms):
    return {room: scans_in(rooms, room)[1::2] for room in set(rooms.labels["room"])}


def followed(model, scans, times_s=None):
    tracker = Tracker(model)
    return [tracker.update(scan, time_s).room for scan, time_s in zip(scans, times_s or range(0, 999, 5), strict=False)]


def test_one_odd_scan_changes_no_room_and_three_do(model, scans):
    here, there = scans["R1"], scans["R5"]
    assert set(followed(model, [*here[:4], there[0], *here[4:6]])) == {"R1"}
    assert followed(model, [*here[:20], *there[:3]])[-1] == "R5"
    assert followed(model, [*here[:3], there[0]], [0, 1, 2, 32])[-1] == "R5"


def test_a_resent_scan_is_no_new_evidence_but_wins_within_half_a_minute(model, scans):
    here, there = scans["R1"], scans["R5"]
    assert set(followed(model, [*here[:5], *[there[0]] * 4], [0, 5, 10, 15, 20, 25, 26, 27, 28])) == {"R1"}
    for room, others in scans.items():
        assert (
            followed(model, [*here[:5], *[others[0]] * 4], range(0, 90, 10))[-2:] == [model.locate(others[0]).room] * 2
        ), room


def test_a_short_scan_keeps_the_room_and_leaving_the_site_does_not(model, scans):
    here, strangers = scans["R1"], [{f"stranger {ap}": -60 - scan for ap in range(9)} for scan in range(3)]
    weakest = min(here[4], key=here[4].get)
    assert set(followed(model, [*here[:4], {weakest: here[4][weakest]}, {}, *here[5:7]])) == {"R1"}
    assert followed(model, [*here[:4], *strangers, here[4]])[-2:] == [None, "R1"]


def test_silent_air_becomes_unknown(model, scans):
    assert followed(model, [*scans["R1"][:4], *[{}] * 3], range(7))[-2:] == ["R1", None]


def test_late_scans_get_their_own_answers_and_leave_the_device_where_it_is(model, scans):
    tracker = Tracker(model, remember=True)
    walk = zip([*scans["R1"][:3], *scans["R5"][:5]], [9000, 9005, 9010, 0, 5, 10, 15, 20], strict=True)
    assert [tracker.update(*scan).room for scan in walk] == ["R1"] * 3 + ["R5"] * 5
    assert [fix.room for fix in tracker.whole_walk()] == ["R1"] * 3 + ["R5"] * 5
    assert tracker.current.room == "R1"


@pytest.mark.parametrize("interval_s", [0.3, 5])
def test_old_scans_are_late_unless_they_come_at_their_own_pace(interval_s):
    uploaded, set_back = Clock(3600), Clock(3600)
    assert all(uploaded.is_late(interval_s * number, 0.01 * number) for number in range(500))
    assert not [set_back.is_late(interval_s * number, interval_s * number) for number in range(6)][-1]


def test_impossible_steps_and_damaged_samples_are_ignored(locator, scans):
    trackers = Tracker(locator), Tracker(locator)
    for tracker, moved_m in zip(trackers, (None, [1000, 0]), strict=True):
        tracker.update(scans["R1"][0], 0)
        tracker.update(scans["R1"][1], 5, None, moved_m)
    assert (trackers[0].current.x, trackers[0].current.radius_m) == (
        trackers[1].current.x,
        trackers[1].current.radius_m,
    )
    times_s = np.arange(0, 12, 0.02)
    acceleration, rotation = sensors(times_s, np.ones(len(times_s)))
    sound = walked(np.array([11.0]), acceleration, rotation)
    acceleration[100, 3], acceleration[200, 0], rotation[300, 1] = 98123456, 1e12, 5e6
    assert walked(np.array([11.0]), acceleration, rotation) == pytest.approx(sound, rel=0.01)


def test_a_whole_walk_does_not_flicker_over_a_resent_scan(model, scans):
    tracker = Tracker(model, remember=True)
    for number, scan in enumerate([*scans["R1"][:5], *[scans["R5"][0]] * 4]):
        tracker.update(scan, 10 * number)
    assert [fix.room for fix in tracker.whole_walk()[5:]] == ["R5"] * 4


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.integers(0, 10**6), st.sampled_from([0, 1, 5, 40]), st.none() | st.just([2, -1])),
        min_size=1,
        max_size=12,
    )
)
def test_room_position_and_probabilities_always_agree(locator, rooms, events):
    tracker, time_s, places = Tracker(locator, remember=True), 0, locator.places.table
    live = [
        tracker.update(heard(rooms, row % len(rooms)), time_s := time_s + gap, None, moved)
        for row, gap, moved in events
    ]
    for fix in [*live, *tracker.whole_walk()]:
        assert places["room"][np.hypot(places["x"] - fix.x, places["y"] - fix.y).idxmin()] == fix.room
        assert fix.probabilities[places["room"] == fix.room].sum() == pytest.approx(fix.confidence, abs=1e-4)
        assert 0 < fix.radius_m < 100


def test_the_server_keeps_late_scans_out_until_the_clock_proves_to_be_set_back(tmp_path, scans):
    now = 1000 * time.time()
    with serving(tmp_path, *WITH_MODEL) as server:

        def room_after(scan, stamp):
            server.send(scan, t=round(stamp))
            return server.get("/api/location", family="home", device="phone")["room"]

        assert room_after(scans["R1"][0], now) == "R1"
        assert {room_after(scan, now - 3 * 3_600_000 + 50_000 * n) for n, scan in enumerate(scans["R5"][:5])} == {"R1"}
        for scan in scans["R5"][5:7]:
            assert room_after(scan, 1000 * time.time() - 3_600_000) == "R1"
            time.sleep(1.1)
        assert room_after(scans["R5"][7], 1000 * time.time() - 3_600_000) == "R5"


def test_refusals_and_the_docs_example(locator, scans, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="two numbers"):
        Tracker(locator).update({}, 0, None, [1, float("nan")])
    with pytest.raises(UserError, match="remember=True"):
        Tracker(locator).whole_walk()
    monkeypatch.chdir(tmp_path)
    locator.save("home.onnx")
    exec(code_blocks("tracking.md", "python")[0], scope := {"scans": list(enumerate(scans["R1"][:3]))})
    assert [fix.room for fix in scope["walk"]] == ["R1"] * 3
