"""What other programs save: scanners' output, phone apps' exports and logs of walks."""

import gzip
import json
import zipfile

import numpy as np
import pytest

from cwtloc import read
from cwtloc.errors import UserError

NAN = np.nan
A, B, C = (f"aa:bb:cc:dd:ee:0{number}" for number in (1, 2, 3))
same = np.testing.assert_array_equal


@pytest.fixture
def saved(tmp_path):
    def save(content, name="scans.txt", encoding="utf-8"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return tmp_path / name

    return save


def escaped(mac):
    return mac.upper().replace(":", "\\:")


OUTPUTS = {
    "iw": f"BSS {A}(on wlan0) -- associated\n\tsignal: -58.00 dBm\n\tSSID: Caf\\xc3\\xa9\n\tBSS Load:\n"
    f"BSS {B} (on wlan0)\n\tsignal: 60/100\n\tSSID: \nBSS {C}(on wlan0)\n\tfreq: 2412\n",
    "netsh": f"\nInterface name : Wi-Fi\n\nSSID 1 : Café\n    BSSID 1       : {A}\n         Signal   : 84%\n"
    f"         Channel Utilization: 20 (7 %)\n\nSSID 2 : \n    BSSID 1       : {B}\n         Signal   : 60%  \n",
    "netsh in French": f"SSID 1\xa0: Café\n    BSSID 1\xa0: {A}\n"
    "    Type de radio\xa0: 802.11n\n    Signal\xa0: 84\xa0%\n"
    f"SSID 2\xa0: x\n    BSSID 1\xa0: {B}\n    Sinyal : %60\n",
    "nmcli": "IN-USE  BSSID              SSID      MODE   CHAN  RATE        SIGNAL  BARS  SECURITY \n"
    f"*       {A.upper()}  Café      Infra  6     130 Mbit/s  70      ▂▄▆_  WPA2     \n"
    f"        {B.upper()}  家  1 家  Infra  100   270 Mbit/s  50      ▂▄__  --       \n",
    "nmcli in Spanish": f"BSSID              SSID  CHAN  SEÑAL\n{A}  Café  6     70\n{B}  --    11    50\n",
    "nmcli -t": f"{escaped(A)}:70:2437 MHz:Café\n{escaped(B)}:50:5180 MHz:a\\:b\n",
    "nmcli -t, all fields": f"*:{escaped(A)}:Café:Infra:6:130 Mbit/s:70:▂▄▆_:WPA2\n"
    f" :{escaped(B)}::Infra:36:54 Mbit/s:50:▂___:\n",
    "nmcli -m multiline": f"BSSID:    {A}\nSSID:     Café\nSIGNAL:   70\nBSSID:    {B}\nSSID:     --\nSIGNAL:   50\n",
    "termux": json.dumps(
        [
            {"bssid": A, "frequency_mhz": 2412, "rssi": -58, "ssid": "Café", "timestamp": 912_000_000_000},
            {"bssid": B, "frequency_mhz": 2412, "rssi": -70, "ssid": "", "timestamp": 911_997_500_000},
        ],
        indent=2,
    )
    + "\n",
}


@pytest.mark.parametrize("times", [1, 3])
@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-16", "\r\n")])
@pytest.mark.parametrize("program", OUTPUTS)
def test_saved_output(saved, program, encoding, ending, times):
    survey = read(saved(OUTPUTS[program].replace("\n", ending) * times, encoding=encoding))
    assert survey.access_points == (A, B)
    same(survey.rssi, [[-58, -70]] * times)
    assert survey.labels.columns.empty


@pytest.mark.parametrize("program", ["iw", "netsh", "nmcli", "nmcli -m multiline", "termux"])
def test_saved_output_is_excluded_by_ssid(saved, program):
    assert read(saved(OUTPUTS[program]), exclude="café").access_points == (B,)


def test_ages_and_an_ap_listed_twice(saved):
    same(read(saved(OUTPUTS["termux"])).heard.ages_s, [0, 2.5])
    blocks = [
        f"BSS {mac}(on w)\n\tsignal: {dbm} dBm\n\tlast seen: 1500 ms ago\n"
        for mac, dbm in ((A, -50), (B, -60), (A, -52), (C, -70))
    ]
    survey = read(saved("".join(blocks)))
    assert (survey.rssi.tolist(), survey.heard.ages_s[0]) == ([[-50, -60, -70]], 1.5)


def test_nmcli_without_its_signal(saved):
    with pytest.raises(UserError, match="nmcli -f BSSID,SIGNAL"):
        read(saved(f"BSSID              CHAN\n{A}  6\n{B}  11\n"))


def test_whereami(saved, tmp_path):
    saved(f'{{}}\n{{"My \\"net\\" {A}": 84, " {B.upper()}": 118}}\n', ".whereami/den.txt")
    saved(f'{{"ESP_AABBCCDDEE09 {A}": 40}}\n', ".whereami/loft.txt")
    saved(b"\x80\x04", ".whereami/model.pkl")
    survey = read(tmp_path / ".whereami")
    same(survey.readings([A, B]), [[NAN, NAN], [-58, -41], [-80, NAN]])
    assert survey.labels["room"].tolist() == ["den", "den", "loft"]


WIGLE = (
    "WigleWifi-1.6,appRelease=2.88,model=Z,release=14,device=z,display=d,board=b,brand=acme,star=Sol,body=3,subBody=0\n"
    "MAC,SSID,AuthMode,FirstSeen,Channel,Frequency,RSSI,CurrentLatitude,CurrentLongitude,AltitudeMeters,AccuracyMeters,Type\n"
    f'{A},"a,b",[ESS],2024-05-06 10:00:00,1,2412,-50,48.1,11.5,500,9,WIFI\n'
    f"{B},,[ESS],2024-05-06 10:00:00,1,2412,-60,48.1,11.5,500,9,WIFI\n"
    f"{C},Watch,Misc [LE],2024-05-06 10:00:01,0,7936,-70,48.1,11.5,500,9,BLE\n"
    "26201_1_2,Tel,LTE;26201,2024-05-06 10:00:02,0,1300,-101,48.1,11.5,500,9,LTE\n"
    f"{A},a,[ESS],2024-05-06 10:00:03,1,2412,-45,48.2,11.6,500,9,WIFI\n"
)
NEOSTUMBLER = (
    "timestamp,latitude,longitude,locationAccuracy,locationAge,speed,macAddress,wifiScanAge,signalStrength,ssid\n"
    f"1714989600000,48.1,11.5,9,10,0,{A},200,-50,a\n1714989600000,48.1,11.5,9,10,0,{B},250,-60,b\n"
    f"1714989603000,48.2,11.6,9,10,0,{A},100,-45,a\n"
)
NETWORK_SURVEY = (
    "# Created by Network Survey version=1.30\n# CSV Version=0.4.0\n"
    "deviceTime,latitude,longitude,altitude,accuracy,recordNumber,sourceAddress,bssid,ssid,channel,signalStrength,snr\n"
    f'2024-05-06T12:00:00.101+02:00,"48,1","11,5",-20,9,1,,{A},a,1,-50.0,\n'
    f'2024-05-06T12:00:00.104+02:00,"48,1","11,5",-20,9,2,,{B},b,1,-60.0,\n'
    f'2024-05-06T12:00:03.230+02:00,"48,2","11,6",-20,9,3,,{A},a,1,-45.0,\n'
)
GEOSUBMIT = json.dumps(
    {
        "items": [
            {
                "timestamp": 1714989600000 + 3000 * number,
                "position": {"latitude": latitude, "longitude": longitude, "accuracy": 9, "age": 5},
                "wifiAccessPoints": [{"macAddress": mac, "signalStrength": dbm, "age": 900} for mac, dbm in aps],
                "cellTowers": [{"radioType": "lte", "cellId": 2, "signalStrength": -101}],
            }
            for number, (latitude, longitude, aps) in enumerate(
                [(48.1, 11.5, [(A, -50), (B, -60)]), (48.2, 11.6, [(A, -45)])]
            )
        ]
    }
)
FIND = "".join(
    json.dumps({"f": "f", "d": "d", "t": time, "s": {"wifi": wifi}, "gps": {"lat": latitude, "lon": longitude}}) + "\n"
    for time, wifi, latitude, longitude in (
        (1714989600000, {A: -50, B: -60}, 48.1, 11.5),
        (1714989603000, {A: -45}, 48.2, 11.6),
    )
)


@pytest.mark.parametrize("text", [WIGLE, NEOSTUMBLER, NETWORK_SURVEY, GEOSUBMIT, FIND], ids=lambda text: text[:12])
def test_a_phones_gps_is_a_label_only_on_request(saved, text):
    survey = read(saved(text))
    assert survey.access_points == (A, B)
    same(survey.rssi, [[-50, -60], [-45, NAN]])
    assert not survey.has("x")
    assert (survey.labels["time"] // 1).tolist() == [1714989600, 1714989603]
    located = read(saved(text), gps=True)
    assert (located.degrees, located.coordinates().tolist()) == (True, [[11.5, 48.1], [11.6, 48.2]])


def test_exports_as_the_apps_pack_them(saved, tmp_path):
    assert read(saved(gzip.compress(WIGLE.encode()), "WigleWifi.csv.gz"), bluetooth=True).access_points == (A, B, C)
    with pytest.raises(UserError, match="cannot be unpacked"):
        read(saved(gzip.compress(WIGLE.encode())[:-20], "cut.csv.gz"))
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("wifis.csv", NEOSTUMBLER)
        archive.writestr("beacons.csv", f"timestamp,macAddress,bluetoothScanAge,signalStrength\n1,{C},5,-70\n")
        archive.writestr("cells.csv", "timestamp,cellId,mcc,mnc,signalStrength\n1,2,262,1,-101\n")
    survey = read(tmp_path / "export.zip")
    assert survey.access_points == (A, B)
    np.testing.assert_allclose(survey.heard.ages_s, [0.2, 0.25, 0.1])


def test_what_is_packed_is_measured_unpacked(saved, tmp_path, monkeypatch):
    monkeypatch.setattr("cwtloc.readers.limits.MAX_FILE_BYTES", 10**4)
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", " " * 10**5)
    for path in (tmp_path / "big.zip", saved(gzip.compress(b" " * 10**5))):
        with pytest.raises(UserError, match="unpacks to"):
            read(path)


@pytest.mark.parametrize("frequency", ["2412;", ""])
def test_a_getsensordata_log(saved, frequency):
    text = (
        "% LogFile created by the 'GetSensorData' App\n% Phone: Acme Z\n% WIFI;AppTimestamp(s);Name_SSID;RSS(dBm);\n\n"
        f"WIFI;0.500;70.100;early;{A};{frequency}-40\nPOSI;1.000;1;40.00000;-3.00000;0;20\nACCE;1.1;71.0;0.1;-30;9.8;3\n"
        f"WIFI;2.000;72.000;a;b;{A};{frequency}-50\nWIFI;2.000;69.000;;{B};{frequency}-60\n"
        f"BLE4;2.5;iBeacon;{C};-70;-59;1;2\nWIFI;4.000;74.000;a;{A};{frequency}-55\nWIFI;4.000;74.0\n"
        "POSI;5.000;2;40.00004;-3.00008;1;20\nPOSI;6.000;3;0.0;0.0;0;0\n"
    )
    survey = read(saved(text))
    same(survey.readings([A, B]), [[-40, NAN], [-50, -60], [-55, NAN]])
    np.testing.assert_allclose(
        survey.coordinates(), [[NAN, NAN], [-3.00002, 40.00001], [-3.00006, 40.00003]], atol=1e-9, rtol=0
    )
    assert survey.labels["floor"].tolist()[1:] == ["0", "1"]
    assert (survey.degrees, survey.labels["device"][0], survey.heard.ages_s.max()) == (True, "Acme Z", 3)
    assert "Line 12" in survey.notes[0]


@pytest.mark.parametrize(
    ("start", "words"), [(b"\xd0\xcf\x11\xe0\xa1\xb1", "Excel"), (b"SQLite format 3\0", "database")]
)
def test_what_is_not_read_is_named(saved, start, words):
    with pytest.raises(UserError, match=f"{words}.*xlsx or CSV"):
        read(saved(start + bytes(100)))
