"""Logs from fixed receivers, with a line for each packet."""

import numpy as np
import pandas as pd
import pytest

from cwtloc import read
from cwtloc.datasets.small import BOGAZICI, bogazici

START_S, RECEIVERS = 1_800_000_000, ["hall", "den", "loft"]
TAGS = {"c1:00:00:00:00:01": -50, "c1:00:00:00:00:02": -70}


def packets(every_s, seconds=20):
    """Each receiver hears each tag in turn, a decibel above or below its mean."""
    return pd.DataFrame(
        {
            "time": START_S + every_s * (turn + (number + 0.1 * other) / 3),
            "gateway": receiver,
            "mac": tag,
            "rssi": dbm - 5 * number + (-1) ** turn * (every_s < 1),
        }
        for turn in range(round(seconds / every_s))
        for number, receiver in enumerate(RECEIVERS)
        for other, (tag, dbm) in enumerate(TAGS.items())
    )


def assert_scans(survey, count):
    assert len(survey) == count * len(TAGS)
    expected = survey.labels["device"].map(TAGS).to_numpy()[:, None] - [0, 5, 10]
    np.testing.assert_array_equal(survey.readings(RECEIVERS), expected)


@pytest.mark.parametrize(("every_s", "scans"), [(0.25, 20), (1, 20), (5, 4)])
@pytest.mark.parametrize("order", ["time", "gateway", "mac"])
def test_a_scan_is_one_devices_packets_in_a_window(every_s, scans, order):
    assert_scans(read(packets(every_s).sort_values(order, kind="stable")), scans)


def test_times_in_whole_seconds_and_a_window_of_ones_own():
    log = packets(0.25)
    assert_scans(read(log.assign(time=log["time"] // 1)), 20)
    assert_scans(read(log, window=4), 5)


def test_a_file_for_each_receiver(tmp_path):
    for name, log in packets(0.25).groupby("gateway"):
        log.rename(columns={"mac": "tag"}).to_csv(tmp_path / f"{name}.csv", index=False)
    assert_scans(read(tmp_path), 20)


def test_receivers_that_only_their_files_name(tmp_path, refused):
    for name, log in packets(0.25).groupby("gateway"):
        log[log["mac"] == min(TAGS)].drop(columns="gateway").to_csv(tmp_path / f"{name}.csv", index=False)
    assert "use --receivers-from files" in refused("inspect", tmp_path)
    np.testing.assert_array_equal(read(tmp_path, receivers_from="files").readings(RECEIVERS), [[-50, -55, -60]] * 20)


def test_a_phone_that_is_called_a_scanner_hears_access_points():
    log = pd.DataFrame({"time": [1, 1, 5, 5], "scanner": list("aabb"), "bssid": [*TAGS] * 2, "rssi": -50})
    survey = read(log)
    assert (survey.access_points, survey.labels["device"].tolist()) == (tuple(TAGS), ["a", "b"])


def test_a_public_walk_reads_as_its_loader_gives_it(data_folder, saved):
    name, whole = "trk/straight_01_all_sensors.mbd", bogazici()
    survey = read(saved(BOGAZICI.read()[name].getvalue()), no_header=True, columns={5: "x", 6: "y"})
    expected = whole.take((whole.labels["visit"] == "straight_01").to_numpy())
    np.testing.assert_allclose(survey.readings(expected.access_points), expected.rssi, atol=1e-4)
    np.testing.assert_allclose(survey.coordinates(), expected.coordinates(), atol=0.3)  # a median against a mean
