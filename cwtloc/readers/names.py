"""What a column's name says about its content."""

import re
from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

from cwtloc.survey.identifiers import split_mac
from cwtloc.survey.units import LENGTH_WORDS

# For each role, earlier names win over later ones.
_NAMES = {
    "room": "room roomname roomid roomlabel roomno roomnumber roomindex spaceid "
    "location locationname label place zone area",
    "point": "point pointid referencepoint refpoint rp rpid",
    "x": "x xm posx xpos positionx xposition coordx xcoord xcoordinate easting",
    "y": "y ym posy ypos positiony yposition coordy ycoord ycoordinate northing",
    "longitude": "longitude lon lng long currentlongitude gpslongitude gpslon gpslng gpslong longitud",
    "latitude": "latitude lat currentlatitude gpslatitude gpslat latitud",
    "floor": "floor floorid floorno floornumber storey",
    "building": "building buildingid buildingname",
    "device": "device deviceid devicename phone phoneid phonemodel deviceserialnumber",
    "time": "time timestamp datetime timestampms timems unixtime epoch scantime walltime "
    "devicetime firstseen millis ts t",
    "date": "date",
    "visit": "visit visitid session sessionid walk walkid",
    "scan": "scan scanid scanno scannumber scanindex fingerprint fingerprintid sample sampleid",
    "bssid": "bssid mac macaddress apmac ap apid accesspoint",
    "rssi": "rssi rssidbm rss dbm signal signaldbm signalstrength signallevel strength leveldbm",
    "rssi or floor": "level",  # Android's word for RSSI, and others' for a floor
    "age": "age ages agems agesec ageseconds agemillis wifiscanage",
    "ssid": "ssid essid",
    "kind": "kind type technology radio sensor",
}
_ROLES = {name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())}
_BLUETOOTH = re.compile(r"(?:bluetooth|ble|bt(?!-)|i?beacon)(?![a-z])", re.IGNORECASE)
_AP_NAME = re.compile(r"(?:w?ap|mac|bssid|rssi?|wifi|router)[ _-]?\d+|\d+", re.IGNORECASE)
_READINGS_KEY = re.compile(r"wi-?fi|wlan|aps|access.?points|readings|signals|fingerprint|scan", re.IGNORECASE)
_LABELS_KEY = re.compile(
    r"pose?|position|location|place|point|coord\w*|labels?|(ground.?)?truth|meta\w*|header|properties|data|scan|wi-?fi",
    re.IGNORECASE,
)
# Quantities that can be as negative as a signal.
_NOT_A_SIGNAL = re.compile(
    r"b?[xyz]|.* [xyz]|unnamed.*|"
    r".*\b(?:index|idx|id|userid|count|counter|row|alt|altitude|elevation|height|depth|temp|temperature"
    r"|acc|accel\w*|gyro\w*|mag[xyz]?|\w*magnet\w*|compass|heading|azimuth|bearing|orientation|angle|pitch|roll|yaw|noise|offset"
    r"|timezone|min|max|mean|avg|average|median|sum|total|strongest|rsrp|rsrq|txpower|tx)\b.*"
)


_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "μs", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minutes"), 60.0),
}
UNIT_WORDS = "|".join([LENGTH_WORDS, *_SECONDS, "px|pixels?|deg|degrees|°|dbm?|%|percent|pct"])
_LAST_UNIT = re.compile(rf"(?:[ _./-]+(?:in )?|(?<=[a-z])(?=[A-Z])|(?<=[xyXY])(?=[cm]?m$|ft$))((?i:{UNIT_WORDS}))$")
_HAS_UNIT = ("x", "y", "longitude", "latitude", "time", "age", "rssi")
_GPS = re.compile(
    r"(gps|location|position|horizontal|coords?|h)?acc(uracy)?(m|meters|metres)?|hdop|sat(ellite)?s|(gps|current)(lat|lon|lng).*"
)
_TOWER = re.compile(r"gsm|w?cdma|umts|lte|nr|5gnr|cell(ular)?", re.IGNORECASE)
_OTHER_RADIOS = {
    "cell towers": {"mcc", "plmn", "mobilecountrycode", "cellscanage"},
    "Bluetooth": {"bluetoothscanage", "beacontype", "otadevicename"},
}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(r"[(\[].*?[)\]]", "", normalize("NFKC", name)).lower())


@lru_cache(maxsize=8192)
def _lookup(name: str) -> tuple[str, int] | None:
    if split_mac(name):
        return None
    without_unit = _ROLES.get(_letters(_LAST_UNIT.sub("", name)))
    return _ROLES.get(_letters(name)) or (without_unit if without_unit and without_unit[0] in _HAS_UNIT else None)


def unit_of(name: str) -> str:
    """The unit in a name such as `x (cm)`, `x_cm` or `timeMs`, in lower case; empty if there is none."""
    found = re.search(r"[(\[] *(?:in )?(.*?) *[)\]]", normalize("NFKC", name)) or _LAST_UNIT.search(name)
    return found[1].lower() if found else ""


def seconds_in(name: str) -> float | None:
    """The length of the unit of time in a name."""
    return 1e-3 if _letters(name) in ("millis", "wifiscanage") else _SECONDS.get(unit_of(name))


def role_of(name: str) -> str | None:
    found = _lookup(name)
    return found[0] if found else None


def rank_of(name: str) -> int:
    found = _lookup(name)
    return found[1] if found else 0


def names_access_point(name: str) -> bool:
    return split_mac(name) is not None or _AP_NAME.fullmatch(name) is not None


def names_other_quantity(name: str) -> bool:
    return not name or _NOT_A_SIGNAL.fullmatch(name.lower().replace("_", " ")) is not None


def names_readings(key: str) -> bool:
    """Whether a JSON object under this key is likely to go from APs to their strengths."""
    return role_of(key) == "rssi" or _READINGS_KEY.fullmatch(key) is not None


def names_labels(key: str) -> bool:
    """Whether a JSON object under this key holds a scan's labels, as against another sensor's values."""
    return _LABELS_KEY.fullmatch(key) is not None


def names_position(key: str) -> bool:
    """Whether a JSON list of numbers under this key is x and y."""
    return re.fullmatch(r"pos(e|ition)?|location|point|coord\w*|xyz?", key, re.IGNORECASE) is not None


def hints_at_strength(name: str) -> bool:
    return re.search(r"rss|signal|dbm|level|strength|power|pwr|quality", name, re.IGNORECASE) is not None


def names_percent(name: str) -> bool:
    return unit_of(name) in ("%", "percent", "pct") or name.endswith("%")


def names_gps(name: str) -> bool:
    """Whether a column shows that its table's longitude and latitude come from a phone."""
    return _GPS.fullmatch(_letters(name)) is not None


def names_bluetooth(name: str) -> bool:
    """Beside a MAC, only the bare word counts, since an SSID may start with it."""
    found = split_mac(name)
    return (_BLUETOOTH.fullmatch(found[1]) if found else _BLUETOOTH.match(name)) is not None


def names_tower(kind: str) -> bool:
    return _TOWER.fullmatch(kind) is not None


def other_radio(columns: Sequence[str]) -> str | None:
    """What a table of a mapping app lists, if it is not WiFi."""
    found = set(map(_letters, columns))
    is_wifi = "bssid" in found or "ssid" in found or any(map(names_access_point, columns))
    return next((radio for radio, own in _OTHER_RADIOS.items() if own & found and not is_wifi), None)
