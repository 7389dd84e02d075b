"""What a column's name says about its content."""

import re
from functools import lru_cache

from cwtloc.identifiers import is_mac

# For each role, earlier names win over later ones.
_NAMES = {
    "room": "room roomname roomid roomlabel roomno roomnumber spaceid location locationname label place zone area",
    "point": "point pointid referencepoint refpoint rp rpid",
    "x": "x xm posx xpos positionx xposition coordx xcoord xcoordinate easting",
    "y": "y ym posy ypos positiony yposition coordy ycoord ycoordinate northing",
    "longitude": "longitude lon lng long",
    "latitude": "latitude lat",
    "floor": "floor floorid floorno floornumber storey",
    "building": "building buildingid buildingname",
    "device": "device deviceid devicename phone phoneid phonemodel",
    "time": "time timestamp datetime timestampms timems unixtime epoch scantime walltime ts t",
    "date": "date",
    "visit": "visit visitid session sessionid walk walkid",
    "scan": "scan scanid scanno scannumber scanindex fingerprint fingerprintid sample sampleid",
    "bssid": "bssid mac macaddress apmac ap apid accesspoint",
    "rssi": "rssi rssidbm rss dbm signal signaldbm signalstrength signallevel strength leveldbm",
    "rssi or floor": "level",  # Android's word for RSSI, and others' for a floor
    "age": "age ages agems agesec ageseconds agemillis",
    "ssid": "ssid essid",
    "kind": "kind type technology radio sensor",
}
_ROLES = {name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())}
_BLUETOOTH = re.compile(r"(?:bluetooth|ble|bt(?!-)|i?beacon)(?![a-z])", re.IGNORECASE)
_AP_NAME = re.compile(r"(?:w?ap|mac|bssid|rssi?|wifi|router)[ _-]?\d+|\d+", re.IGNORECASE)
_READINGS_KEY = re.compile(r"wi-?fi|wlan|aps|access.?points|readings|signals|fingerprint|scan", re.IGNORECASE)
_LABELS_KEY = re.compile(
    r"pose?|position|location|place|point|coord\w*|labels?|(ground.?)?truth|meta\w*|header|data|scan|wi-?fi",
    re.IGNORECASE,
)
# Quantities that can be as negative as a signal.
_NOT_A_SIGNAL = re.compile(
    r"b?[xyz]|.* [xyz]|unnamed.*|"
    r".*\b(?:index|idx|id|userid|count|counter|row|alt|altitude|elevation|height|depth|temp|temperature"
    r"|acc|accel\w*|gyro\w*|mag[xyz]?|\w*magnet\w*|compass|heading|azimuth|bearing|orientation|angle|pitch|roll|yaw|noise|offset"
    r"|timezone|min|max|mean|avg|average|median|sum|total|strongest|rsrp|rsrq|txpower|tx)\b.*"
)


@lru_cache(maxsize=8192)
def _lookup(name: str) -> tuple[str, int] | None:
    without_unit = re.sub(r"[(\[].*?[)\]]", "", name)
    return _ROLES.get(re.sub(r"[\W_]", "", without_unit.lower()))


def role_of(name: str) -> str | None:
    found = _lookup(name)
    return found[0] if found else None


def rank_of(name: str) -> int:
    found = _lookup(name)
    return found[1] if found else 0


def names_access_point(name: str) -> bool:
    return is_mac(name) or _AP_NAME.fullmatch(name) is not None


def names_other_quantity(name: str) -> bool:
    return not name or _NOT_A_SIGNAL.fullmatch(name.lower().replace("_", " ")) is not None


def names_readings(key: str) -> bool:
    """Whether a JSON object under this key is likely to go from APs to their strengths."""
    return role_of(key) == "rssi" or _READINGS_KEY.fullmatch(key) is not None


def names_labels(key: str) -> bool:
    """Whether a JSON object under this key holds a scan's labels, as against another sensor's values."""
    return _LABELS_KEY.fullmatch(key) is not None


def names_milliseconds(name: str) -> bool:
    return re.search(r"((?i:(?<![a-z])(ms|millis\w*))|(?<=[a-z])(Ms|Millis\w*))\W*$", name) is not None


def names_bluetooth(name: str) -> bool:
    return _BLUETOOTH.match(name) is not None
