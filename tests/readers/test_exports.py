"""What other programs save: scanners' output, phone apps' exports and logs of walks."""

import gzip
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from cwtloc import read
from cwtloc.errors import UserError

NAN = np.nan
A, B, C = (f"aa:bb:cc:dd:ee:0{number}" for number in (1, 2, 3))
same = np.testing.assert_array_equal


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
    ("start", "words"), [(b"\xd0\xcf\x11\xe0\xa1\xb1", "workbook"), (b"SQLite format 3\0", "database")]
)
def test_what_is_not_read_is_named(saved, start, words):
    with pytest.raises(UserError, match=f"{words}.*xlsx or CSV"):
        read(saved(start + bytes(100)))


AIRODUMP = (
    "\r\nBSSID, First time seen, Last time seen, channel, Speed, Privacy, Cipher, Authentication, Power, # beacons, "
    "# IV, LAN IP, ID-length, ESSID, Key\r\n"
    f"{A.upper()}, 2024-05-06 10:00:00, 2024-05-06 10:00:09,  1, 130, WPA2, CCMP, PSK, -58, 9, 0, 0.0.0.0, 1, é, \r\n"
    f"{B.upper()}, 2024-05-06 10:00:01, 2024-05-06 10:00:06, 11,  54, OPN, , , -70, 2, 0, 0.0.0.0, 3, a,b, \r\n"
    f"{C.upper()}, 2024-05-06 10:00:01, 2024-05-06 10:00:06, -1,  -1, , , ,  -1, 0, 0, 0.0.0.0, 0, , \r\n"
    "\r\nStation MAC, First time seen, Last time seen, Power, # packets, BSSID, Probed ESSIDs\r\n"
    f"02:00:00:00:00:09, 2024-05-06 10:00:01, 2024-05-06 10:00:02, -40, 3, {A},a,b,c,d,e,f,g,h,i,j\r\n"
)
AIRODUMP_LOG = (
    "LocalTime, GPSTime, ESSID, BSSID, Power, Security, Latitude, Longitude, Latitude Error, Longitude Error, Type\n"
    + "".join(
        f"2024-05-06 10:00:0{second},1970-01-01 00:00:00,n,{mac},{dbm + step},WPA2,48.1,11.5,3,3,{kind}\n"
        for second in (0, 1)
        for step in (-2, 0, 2)
        for mac, dbm, kind in ((A, -58, "AP"), (B, -70, "AP"), (C, -40, "Client"))
    )
)


def test_airodump_gives_a_scan_of_its_access_points_and_none_of_their_clients(saved):
    survey = read(saved(AIRODUMP * 2))
    assert survey.access_points == (A, B)
    same(survey.rssi, [[-58, -70]] * 2)
    same(survey.heard.ages_s, [0, 3] * 2)
    log = read(saved(AIRODUMP_LOG))
    assert (log.access_points, log.rssi.tolist(), log.has("x")) == ((A, B), [[-58, -70]] * 2, False)


ANYPLACE_HEADER = "# Timestamp, X, Y, HEADING, MAC Address of AP, RSS, Floor, BUID\n"
ANYPLACE_SCANS = [
    f"1714989600000 51.500001 -60.100001 90.0 {A} -50 3 hall\n1714989600000 51.500001 -60.100001 90.0 {B} -60 3 hall\n",
    f"1714989603000 51.500101 -60.100201 12.5 {A} -45 3 hall\n",
]
ANYPLACE = {
    "log": ANYPLACE_HEADER.join(["", *ANYPLACE_SCANS]),
    "log without its header": "".join(ANYPLACE_SCANS),
    "log with SSIDs": ANYPLACE_HEADER + "".join(ANYPLACE_SCANS).replace(" 3 hall", " My net 7 2412 [ESS] 3 hall"),
    "radio map": f"# NaN -110\n# X, Y, HEADING, {A}, {B}\n"
    "51.500001, -60.100001, 0, -50.0, -60.0\n51.500101, -60.100201, 90, -45.0, -110\n",
}


@pytest.mark.parametrize("kind", ANYPLACE)
def test_anyplaces_x_is_latitude(saved, kind):
    survey = read(saved(ANYPLACE[kind]))
    same(survey.readings([A, B]), [[-50, -60], [-45, NAN]])
    assert (survey.degrees, survey.coordinates().tolist()) == (True, [[-60.100001, 51.500001], [-60.100201, 51.500101]])
    if "log" in kind:
        assert survey.labels[["floor", "building"]].to_numpy().tolist() == [["3", "hall"]] * 2


def test_a_radio_map_in_lengths_is_not_taken_for_degrees(saved):
    survey = read(saved(f"# NaN -99\n# X, Y, HEADING, {A}\n1.5, 2.0, 0, -50\n9.5, 4.0, 0, -99\n"))
    assert (survey.degrees, survey.coordinates().tolist(), survey.heard.dbm.tolist()) == (
        False,
        [[1.5, 2], [9.5, 4]],
        [-50],
    )


START_NS = 1714989600 * 10**9
SENSORS = {
    "Accelerometer": [{"z": -30.5, "y": -41.0, "x": -52.5}] * 2,
    "Microphone": [{"dBFS": -41}, {"dBFS": -44}],
    "Network": [{"type": "wifi", "ssid": "a", "bssid": C, "strength": 80}] * 2,
    "Orientation": [{"qz": 0.1, "qw": -0.4}, {"qz": 0.2, "qw": 0.5}],
    "WiFi": [
        {"ssid": "a", "bssid": mac, "frequency": 2412, "level": dbm} for mac, dbm in ((A, -50), (B, -60), (A, -45))
    ],
    "Bluetooth": [{"id": C, "rssi": dbm, "manufacturerData": "4c00"} for dbm in (-70, -72, -80)],
}


def sensor_rows(name):
    elapsed = (0.1, 0.3, 0.5) if name == "Bluetooth" else (0, 0, 4)
    return [
        {"time": START_NS + int(seconds * 1e9), "seconds_elapsed": seconds} | row
        for seconds, row in zip(elapsed, SENSORS[name], strict=False)
    ]


def sensor_logger(folder, kind, sensors):
    path = folder / f"Living room-2024-05-06_10-00-00.{kind}"
    if kind == "json":
        rows = [{"sensor": name} | {k: str(v) for k, v in row.items()} for name in sensors for row in sensor_rows(name)]
        path.write_text(json.dumps(rows))
        return path
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("Metadata.csv", "version,device name,recording epoch time,platform version\n3,Z,17149896,34\n")
        archive.writestr("Annotation.csv", "")
        for name in sensors:
            archive.writestr(f"{name}.csv", pd.DataFrame(sensor_rows(name)).to_csv(index=False))
    return path


@pytest.mark.parametrize("kind", ["zip", "json"])
def test_of_sensor_loggers_sensors_only_the_radios_are_read(tmp_path, kind):
    survey = read(sensor_logger(tmp_path, kind, SENSORS), rooms_from="files")
    assert survey.access_points == (A, B)
    same(survey.rssi, [[-50, -60], [-45, NAN]])
    assert survey.labels[["time", "room"]].to_numpy().tolist() == [
        [1714989600, "Living room"],
        [1714989604, "Living room"],
    ]
    iphone = sensor_logger(tmp_path, kind, [name for name in SENSORS if name != "WiFi"])
    with pytest.raises(UserError, match="add --bluetooth"):
        read(iphone)
    assert read(iphone, bluetooth=True).rssi.tolist() == [[-74]]
