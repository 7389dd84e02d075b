"""Each system's scanner, against a stand-in."""

import enum
import json
import sys
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from cwtloc import read
from cwtloc.errors import UserError
from cwtloc.scanning.fresh import take_scan
from cwtloc.scanning.scanner import Reading
from cwtloc.scanning.systems import system_scanner

A, B, C, D = (f"aa:bb:cc:dd:ee:0{number}" for number in range(1, 5))
HEARD = [[A, -31, "Café: a\\b", 0.2], [B, -70, "", 2.5], [C, -88, "=far", 1], [D, -50, "last room", 25]]


def readings(cwtloc):
    return {ap.pop("bssid"): ap for ap in json.loads(cwtloc("scan", "--json").out)["aps"]}


@pytest.mark.parametrize(("programs", "root"), [("iw", True), ("iw nmcli", False), ("termux-wifi-scaninfo", False)])
def test_true_dbm_with_ages_and_without_what_an_earlier_scan_left(computer, cwtloc, programs, root):
    computer.install(*programs.split(), root=root)
    computer.will_hear(HEARD)
    assert readings(cwtloc) == {
        bssid: {"rssi": dbm, "ssid": ssid, "age_s": pytest.approx(age, abs=1.5)} for bssid, dbm, ssid, age in HEARD[:3]
    }


def test_networkmanagers_percent_comes_back_within_its_rounding(computer, cwtloc):
    computer.install("nmcli")
    sent = {f"aa:bb:cc:dd:ee:{-dbm:02x}": dbm for dbm in range(-99, -39)}
    computer.will_hear(sent, HEARD)
    assert {name: ap["rssi"] for name, ap in readings(cwtloc).items()} == pytest.approx(sent, abs=0.61)
    assert readings(cwtloc)[A] == {"rssi": -40, "ssid": "Café: a\\b"}


def test_a_cache_in_which_only_the_joined_ap_is_fresh_is_old(computer, cwtloc):
    computer.install("nmcli", "iw")
    computer.will_hear([[A, -50, "", 0], [B, -60, "", 22], [C, -70, "", 23]])
    out, err = cwtloc("scan")
    assert "22 s old" in err
    assert out.count("\n") == 4


def test_a_slow_sweep_keeps_all_that_it_heard(monkeypatch):
    clock = iter([0, 20])
    monkeypatch.setattr("cwtloc.scanning.fresh.time", SimpleNamespace(monotonic=lambda: next(clock), time=lambda: 0))
    heard = [Reading(A, -50, "", 0), Reading(B, -60, "", 11), Reading(C, -70, "", 19), Reading(D, -40, "", 27)]
    assert set(take_scan(SimpleNamespace(scan=lambda: heard)).dbm) == {A, B, C}


def test_the_bssids_that_iwd_leads_to_are_never_used(computer, cwtloc, refused, tmp_path):
    invented = {f"00:01:02:00:00:0{number}": -50 for number in range(3)}
    computer.install("nmcli")
    computer.will_hear(invented)
    assert "install iw" in refused("scan")
    (tmp_path / "saved.txt").write_text("".join(f"BSSID:  {name}\nSIGNAL: 70\n" for name in invented))
    assert "iwd" in refused("inspect", "saved.txt")


def test_a_scan_that_ages_in_the_cache_does_not_come_back_as_percent(computer):
    computer.install("nmcli", "iw")
    computer.will_hear(HEARD[:3], [[bssid, dbm, ssid, age + 20] for bssid, dbm, ssid, age in HEARD[:3]])
    scanner = system_scanner()
    assert take_scan(scanner).dbm == take_scan(scanner).dbm == {A: -31, B: -70, C: -88}


def test_the_table_reads_back_and_keeps_an_ssid_harmless(computer, cwtloc, tmp_path):
    computer.install("iw", root=True)
    computer.will_hear([[A, -50, '\x1b[2J"x\t', 0], *HEARD[1:]])
    out = cwtloc("scan").out
    assert "\x1b" not in out
    assert "\t'=far" in out
    (tmp_path / "scan.txt").write_text(out)
    survey = read(tmp_path / "scan.txt")
    assert (survey.access_points, survey.rssi.tolist()) == ((A, B, C), [[-50, -70, -88]])


def test_a_busy_adapter_is_asked_again(computer, cwtloc, refused):
    computer.install("iw", root=True)
    computer.will_hear(HEARD, busy=2)
    assert len(readings(cwtloc)) == 3
    computer.will_hear(HEARD, busy=9)
    assert "busy" in refused("scan")


@pytest.mark.parametrize(
    ("program", "root", "fault", "fix"),
    [
        (None, False, None, "apt install iw"),
        ("iw", False, None, "-m cwtloc` in place of"),
        ("iw", True, "no adapter", "plug one in"),
        ("iw", True, "off", "ip link set wlp2s0 up"),
        ("iw", True, None, "No access point was heard"),
        ("nmcli", False, "no adapter", "plug one in"),
        ("nmcli", False, "off", "nmcli radio wifi on"),
        ("nmcli", False, "unmanaged", "install iw"),
        ("nmcli", False, "not running", "start it"),
        ("termux-wifi-scaninfo", False, "off", "switch on WiFi and Location"),
        ("termux-wifi-scaninfo", False, "no app", "install the Termux:API app"),
    ],
)
def test_what_is_missing_gets_one_sentence(computer, refused, monkeypatch, program, root, fault, fix):
    if fault == "no app":
        monkeypatch.setattr("cwtloc.scanning.scanner.TIMEOUT_S", 0.2)
    computer.install(*filter(None, [program]), root=root)
    computer.will_hear(fault=fault)
    message = refused("scan")
    assert fix in message
    assert ". " not in message
    assert "\n" not in message


def test_an_unknown_interface_and_a_bare_termux(computer, refused, monkeypatch):
    computer.install("iw", root=True)
    assert "no WiFi adapter 'wlan9'" in refused("scan", "--interface", "wlan9")
    monkeypatch.setenv("TERMUX_VERSION", "0.118")
    assert "pkg install termux-api" in refused("scan")


@pytest.fixture
def windows(computer, monkeypatch):
    """Windows.Devices.WiFi, as PyWinRT's type stubs give it. Its report changes only when a scan is awaited."""
    status = enum.IntEnum("WiFiAccessStatus", "UNSPECIFIED ALLOWED DENIED_BY_USER DENIED_BY_SYSTEM", start=0)
    system = SimpleNamespace(access=status.ALLOWED, adapters=1, error=None)

    class WiFiAdapter:
        network_report = SimpleNamespace(available_networks=[], timestamp=datetime(1601, 1, 1, tzinfo=UTC))

        @staticmethod
        async def request_access_async():
            return system.access

        @classmethod
        async def find_all_adapters_async(cls):
            return [cls() for _ in range(system.adapters)]

        async def scan_async(self):
            if system.error:
                raise system.error
            networks = [
                SimpleNamespace(bssid=bssid, network_rssi_in_decibel_milliwatts=float(dbm), ssid=ssid)
                for bssid, dbm, ssid, _ in [*HEARD[:3], [A, -35, "", 0]]
            ]
            timestamp = datetime.now(UTC) - timedelta(seconds=2)
            self.network_report = SimpleNamespace(available_networks=networks, timestamp=timestamp)

    module = SimpleNamespace(WiFiAdapter=WiFiAdapter, WiFiAccessStatus=status)
    monkeypatch.setitem(sys.modules, "winrt.windows.devices.wifi", module)
    return system


def test_windows(windows):
    scan = take_scan(system_scanner(platform="win32"))
    assert scan.dbm == {A: -31, B: -70, C: -88}
    assert scan.age_s >= 2


@pytest.mark.parametrize(
    ("change", "fix"),
    [
        ({"access": 3}, "Privacy & security > Location"),
        ({"error": PermissionError(13, "Access is denied")}, "Privacy & security > Location"),
        ({"adapters": 0}, "plug one in"),
        ({"error": OSError(22, "The interface is powered down")}, "powered down.*switch WiFi on"),
    ],
)
def test_windows_refusals(windows, change, fix):
    vars(windows).update(change)
    with pytest.raises(UserError, match=fix):
        take_scan(system_scanner(platform="win32"))


@pytest.fixture
def macos(computer, monkeypatch):
    """CoreWLAN through PyObjC, which returns an NSError beside the result. BSSIDs need the user's leave."""
    system = SimpleNamespace(
        asked=False, answered=False, app="org.python.python", allowed=True, power=True, present=True, error=None
    )

    def network(bssid, dbm):
        named = system.answered and system.allowed
        return SimpleNamespace(bssid=lambda: bssid if named else None, rssiValue=lambda: dbm, ssid=lambda: None)

    def scan(name, error):
        if system.error:
            return None, SimpleNamespace(localizedDescription=lambda: system.error)
        return [network("a:bb:c:dd:ee:1", -44), network(B, -70)], None

    interface = SimpleNamespace(powerOn=lambda: system.power, scanForNetworksWithName_error_=scan)
    client = SimpleNamespace(interface=lambda: interface if system.present else None)
    manager = SimpleNamespace(startUpdatingLocation=lambda: setattr(system, "asked", True))
    manager.authorizationStatus = lambda: 3 * system.answered
    loop = SimpleNamespace(runUntilDate_=lambda date: setattr(system, "answered", system.asked))
    foundation = SimpleNamespace(
        NSBundle=SimpleNamespace(mainBundle=lambda: SimpleNamespace(bundleIdentifier=lambda: system.app)),
        NSDate=SimpleNamespace(dateWithTimeIntervalSinceNow_=float),
        NSRunLoop=SimpleNamespace(currentRunLoop=lambda: loop),
    )
    monkeypatch.setitem(sys.modules, "Foundation", foundation)
    manager.alloc = manager.init = lambda: manager
    wlan = SimpleNamespace(CWWiFiClient=SimpleNamespace(sharedWiFiClient=lambda: client))
    monkeypatch.setitem(sys.modules, "CoreWLAN", wlan)
    monkeypatch.setitem(sys.modules, "CoreLocation", SimpleNamespace(CLLocationManager=manager))
    return system


def test_macos(macos):
    assert take_scan(system_scanner(platform="darwin")).dbm == {"0a:bb:0c:dd:ee:01": -44, B: -70}


@pytest.mark.parametrize(
    ("change", "fix"),
    [
        ({"allowed": False}, "allow Python in System Settings"),
        ({"app": None}, "install python.org's"),
        ({"power": False}, "switch it on"),
        ({"present": False}, "plug one in"),
        ({"error": "Resource busy"}, "Resource busy"),
    ],
)
def test_macos_refusals(macos, change, fix):
    vars(macos).update(change)
    with pytest.raises(UserError, match=fix):
        take_scan(system_scanner(platform="darwin"))


@pytest.mark.parametrize(("platform", "package"), [("win32", "winrt-Windows.Devices.WiFi"), ("darwin", "pyobjc")])
def test_a_missing_package_is_named(computer, platform, package):
    with pytest.raises(UserError, match=f"pip install {package}"):
        take_scan(system_scanner(platform=platform))
