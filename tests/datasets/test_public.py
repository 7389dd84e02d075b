import functools
import http.server
import threading
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import torch

from cwtloc.augment.copies import pooled_spread_db
from cwtloc.datasets import public, simulated, small
from cwtloc.datasets.archives import Archive
from cwtloc.errors import UserError
from cwtloc.research.config.compose import compose
from cwtloc.research.config.settings import create

pytestmark = pytest.mark.xdist_group("public")  # so that each survey is read once


@pytest.mark.parametrize(
    ("name", "shape", "train", "test"),
    [
        ("uji", (21048, 520), 19937, 1111),
        ("tampere", (4648, 992), 697, 3951),
        ("library", (11760, 620), 8640, 3120),
        ("wifine", (26418, 436), 19448, 3862),
        ("mall", (9011, 4013), 7332, 1679),
        ("robot", (1812, 115), 912, 900),
        ("dsi", (1717, 157), 1369, 348),
    ],
)
def test_official_parts(data_folder, name, shape, train, test):
    survey = getattr(public, name)()
    assert (len(survey), len(survey.access_points)) == shape
    assert survey.labels["part"].value_counts()[["train", "test"]].tolist() == [train, test]
    assert survey.heard.dbm.max() <= 0


@pytest.mark.parametrize(
    ("name", "access_points", "train", "test", "width_m"),
    [
        ("warsaw_feit", 78, 359, 108, 7),
        ("warsaw_flat", 6, 4104, 719, 8),
        ("bogazici", 12, 7710, 702, 20),
        ("openhps_wifi", 205, 2368, 509, 39),
        ("openhps_ble", 11, 6073, 479, 39),
        ("openhps_room", 70, 60, 32, 4),
        ("feng_theatre", 5, 5280, 1920, 11),
        ("feng_corridor", 5, 5100, 1740, 34),
        ("feng_office", 5, 4860, 1620, 16),
    ],
)
def test_the_small_surveys(data_folder, name, access_points, train, test, width_m):
    survey = create(compose([f"data={name}"]).settings, "data")
    assert (survey.name, len(survey.access_points)) == (name, access_points)
    assert survey.labels["part"].value_counts()[["train", "test"]].tolist() == [train, test]
    assert -110 < survey.heard.dbm.min() < survey.heard.dbm.max() < 0
    assert np.ptp(survey.labels["x"]) == pytest.approx(width_m, abs=1)


@pytest.mark.parametrize("load", [small.bogazici, small.warsaw_flat, public.mall])
def test_walks_keep_to_what_is_walkable(data_folder, load):
    survey = load().take((load().labels["part"] == "test").to_numpy())
    for walkable in survey.walkable:
        on_floor = survey.labels["floor"] == walkable.floor if walkable.floor else slice(None)
        assert walkable.holds(survey.coordinates()[on_floor]).mean() > 0.9
        assert (
            walkable.holds(
                walkable.origin + np.random.default_rng(0).random((999, 2)) * walkable.shape * walkable.cell
            ).mean()
            < 0.85
        )
    assert survey.walkable


def test_each_sets_traps(data_folder):
    uji = public.uji()
    assert (np.nanmin(uji.rssi), np.nanmax(uji.rssi)) == (-104, 0)
    assert uji.labels.query("part == 'test'")["room"].isna().all()
    assert set(public.library().labels["floor"]) == {"3", "5"}
    assert set(public.library(1, 25).labels["device"]) == {"1", "2"}
    assert set(public.tampere().labels["floor"]) == set("01234")
    assert public.uci().labels["room"].value_counts().tolist() == [500] * 4
    assert uji.digest() == "0a7c08c33feca985"  # as stored runs hold it
    assert np.median(public.mall().heard.ages_s) == pytest.approx(3.2, abs=0.1)
    small = public.library_small()
    assert small.rssi.shape == (2700, 31)
    assert (small.labels["point"].nunique(), small.labels["visit"].nunique()) == (15, 15)


def test_the_simulated_shapes_are_the_papers(rooms):
    points = simulated.simulate("points")
    assert rooms.labels.groupby(["room", "x", "y"]).size().tolist() == [3] * 75
    assert points.labels["point"].value_counts().tolist() == [200] * 15
    assert points.simulated
    assert points.digest() == simulated.simulate("points").digest() != simulated.simulate("points", 1).digest()


def test_simulated_noise_is_the_librarys(data_folder):
    library = public.library()

    def spread_db(survey):
        return pooled_spread_db(torch.tensor(survey.rssi), torch.tensor(survey.spots()))

    real = spread_db(library.take((library.labels["part"] == "train").to_numpy()))
    assert spread_db(simulated.simulate()) == pytest.approx(real, rel=0.15)


class PickyHandler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["User-Agent"].startswith("cwtloc/"):
            super().do_GET()
        else:
            self.send_error(403)


@pytest.fixture
def published(tmp_path, monkeypatch):
    """An archive on a loopback server, and an empty cache."""
    (site := tmp_path / "site").mkdir()
    for name, content in (("good.zip", "1,2"), ("bad.zip", "1,3")):
        with zipfile.ZipFile(site / name, "w") as archive:
            archive.writestr("another top folder/scans.csv", content)
    monkeypatch.delenv("CWTLOC_DATA", raising=False)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    handler = functools.partial(PickyHandler, directory=site)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        archive = Archive("set.zip", f"http://127.0.0.1:{server.server_port}/good.zip", r"scans\.csv", "")
        yield replace(archive, members_sha256=archive.members_digest(site / "good.zip"))
        server.shutdown()


def test_a_download_is_kept_and_draws_no_bar_in_a_log(published, tmp_path, capsys):
    assert published.read()["scans.csv"].getvalue() == b"1,2"
    assert "100%" not in capsys.readouterr().err
    (tmp_path / "site" / "good.zip").unlink()
    assert published.read()["scans.csv"].getvalue() == b"1,2"


@pytest.mark.parametrize("name", ["bad.zip", "missing.zip"])
def test_a_failed_download_leaves_nothing_and_says_what_to_place_where(published, tmp_path, name):
    with pytest.raises(UserError) as refusal:
        replace(published, url=published.url.replace("good.zip", name)).read()
    assert str(tmp_path / "cache" / "set.zip") in str(refusal.value)
    assert not list((tmp_path / "cache").iterdir())


def test_a_changed_local_archive_is_refused(published, tmp_path, monkeypatch):
    monkeypatch.setenv("CWTLOC_DATA", str(tmp_path / "site"))
    with pytest.raises(UserError, match="checksum"):
        replace(published, filename="bad.zip").read()


def test_the_mall_warns_of_its_size_and_checks_what_it_parsed(published, tmp_path, monkeypatch, caplog):
    trace = "#\tFloorName:F1\n1\tTYPE_WAYPOINT\t0\t0\n2\tTYPE_WIFI\t\ta\t-50\t2412\t2\n3\tTYPE_WAYPOINT\t1\t1\n"
    with zipfile.ZipFile(tmp_path / "site" / "good.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("top/data/site1/F1/path_data_files/short.txt", trace)
        archive.writestr("top/data/site1/F1/path_data_files/long.txt", trace + " " * 2**22)
        archive.writestr("top/data/site2/F1/path_data_files/other.txt", trace)
    monkeypatch.setattr(public, "MALL", replace(public.MALL, url=published.url))
    with pytest.raises(UserError, match="checksum"):
        public.mall.__wrapped__()
    assert caplog.messages[0].startswith("Downloading over 1.4 GB")
    assert list(public.MALL.read()) == ["site1/F1/path_data_files/short.txt"]
