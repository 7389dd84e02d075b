"""What a column's name says about its content."""

import re
from collections.abc import Callable
from functools import lru_cache
from unicodedata import normalize

from cwtloc.survey.identifiers import split_mac
from cwtloc.survey.units import LENGTH_WORDS

LEVEL = "rssi or floor"  # Android's word for RSSI, and others' for a floor
# For each role, earlier names win over later ones.
_NAMES = {
    "room": "room roomname roomid roomlabel roomno roomnumber roomindex spaceid "
    "location locationname label place zone area zonename class",
    "point": "point pointid referencepoint refpoint rp rpid",
    "x": "x xm posx xpos positionx xposition coordx xcoord xcoordinate easting east ecoord",
    "y": "y ym posy ypos positiony yposition coordy ycoord ycoordinate northing north ncoord",
    "longitude": "longitude lon lng long currentlongitude gpslongitude gpslon gpslng gpslong longitud",
    "latitude": "latitude lat currentlatitude gpslatitude gpslat latitud",
    "floor": "floor floorid floorno floornumber storey",
    "building": "building buildingid buildingname",
    "device": "device deviceid devicename phone phoneid phonemodel deviceserialnumber tag tagid tagmac",
    "time": "time timestamp datetime timestampms timems unixtime epoch scantime walltime "
    "devicetime localtime firstseen millis ts t",
    "date": "date",
    "visit": "visit visitid session sessionid walk walkid",
    "scan": "scan scanid scanno scannumber scanindex fingerprint fingerprintid sample sampleid",
    "bssid": "bssid mac macaddress apmac ap apid accesspoint",
    "receiver": "receiver receiverid receivermac receivername gateway gatewayid gatewaymac anchor anchorid anchormac "
    "sniffer snifferid scanner scannerid reader readerid node nodeid sensor sensorid sensormac espid board boardid",
    "rssi": "rssi rssidbm rss dbm signal signaldbm signalstrength signallevel strength leveldbm",
    LEVEL: "level",
    "age": "age ages agems agesec ageseconds agemillis wifiscanage",
    "ssid": "ssid essid",
    "kind": "kind type technology radio",
}
_ROLES = {name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())}
_OF_A_POSITION = "(?:true|gt|ground|truth|ref|real|actual|loc|location|pos|position|coord|coordinate|map|grid|point)*"
_AXIS = re.compile(rf"{_OF_A_POSITION}([xy]){_OF_A_POSITION}")  # such as true_x
SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "μs", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minutes"), 60.0),
}
UNIT_WORDS = "|".join([LENGTH_WORDS, *SECONDS, "px|pixels?|deg|degrees|°|dbm?|%|percent|pct"])
_LAST_UNIT = re.compile(rf"(?:[ _./-]+(?:in )?|(?<=[a-z])(?=[A-Z])|(?<=[xyXY])(?=[cm]?m$|ft$))((?i:{UNIT_WORDS}))$")
_TIMED, _MEASURED = ("time", "age"), ("x", "y", "longitude", "latitude", "rssi")  # roles that may state a unit
_BLUETOOTH = re.compile(r"(?i:bluetooth|ble|bt(?!-)|i?beacon)(?:(?![A-Za-z])|(?<=[a-z])(?=[A-Z][a-z]))")
_RADIO = re.compile(
    r"(?i)(?<![a-z\d])(?:(?P<low>2[.,]?4 ?g(?:hz)?)|(?P<high>5 ?g(?:hz)?)|(?P<wifi>wi-?fi|wlan)(?!.*\d ?g)"
    r"|(?P<bluetooth>ble|bluetooth)|(?P<zigbee>zigbee)|(?P<lora>lora(?:wan)?)|(?P<uwb>uwb))(?![a-z])"
)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(r"[(\[].*?[)\]]", "", normalize("NFKC", name)).lower())


def _test(pattern: str, spelled: Callable[[str], str] = _letters) -> Callable[[str], bool]:
    """Whether the whole of a name, by default without its case, punctuation and brackets, is like the pattern."""
    matches = re.compile(pattern).fullmatch
    return lru_cache(maxsize=4096)(lambda name: matches(spelled(name)) is not None)


hints_at_strength = _test(r".*(rss|signal|dbm|level|strength|power|pwr|quality).*", str.lower)
hints_at_sender = _test(r"(i?beacon|transmitter|ap|router|device)s?(id|name|uuid)?|uuid|minor|name|addr(ess)?")
names_only_aps = _test(r"bssid|ap|apmac|apid|accesspoint")  # as against `mac`, which may as well be a device's
names_no_percentage = _test(r"ch|chan|.*(channel|freq|distance|battery|humidity|speed).*")
names_average = _test(r".*(mean|avg|average).*")
names_height = _test(rf"{_OF_A_POSITION}(z|height|elevation){_OF_A_POSITION}m?")
names_other_sender = _test(r"gsm|w?cdma|umts|lte|nr|5gnr|cell(ular)?|client")  # as a reading's kind
# Columns that only a mapping app's table of towers, or of beacons, has.
names_towers = _test(r"mcc|plmn|mobilecountrycode|cellscanage")
names_beacons = _test(r"bluetoothscanage|beacontype|otadevicename")
# Columns which show that a table's longitude and latitude come from a phone.
names_gps = _test(
    r"(gps|location|position|horizontal|coords?|h)?acc(uracy)?(m|meters|metres)?|hdop|sat(ellite)?s"
    r"|(gps|current)(lat|lon|lng).*|l\w+tudeerror"
)
# Quantities that can be as negative as a signal.
names_other_quantity = _test(
    r"|b?[xyz]|.* [xyz]|unnamed.*|.*\b(index|idx|id|userid|count|counter|row|alt|altitude|elevation|height|depth|temp"
    r"|temperature|acc|accel\w*|gyro\w*|mag[xyz]?|\w*magnet\w*|compass|heading|azimuth|bearing|orientation|angle|pitch"
    r"|roll|yaw|noise|offset|timezone|min|max|mean|avg|average|median|mode|std|stdev|stddev|var|variance|iqr|q[13]"
    r"|[qp](25|50|75)|quartile|percentile|sum|total|strongest|rsrp|rsrq|txpower|tx|dbfs)\b.*",
    lambda name: name.lower().replace("_", " "),
)
# Keys of JSON: of a map from APs to strengths, of a scan's labels, and of a list of x and y.
names_readings = _test(
    rf"wifi|wlan|aps|accesspoints|readings|signals|fingerprint|scan|{_NAMES['rssi'].replace(' ', '|')}"
)
names_labels = _test(
    r"pose?|position|location|place|point|coord\w*|labels?|(ground)?truth|meta\w*|header|properties|data|scan|wifi"
)
names_position = _test(r"pos(e|ition)?|location|point|coord\w*|xyz?")
_numbers_an_ap = _test(r"(w?ap|mac|bssid|rssi?|wifi|router)[ _-]?\d+|\d+", str.lower)


def names_access_point(name: str) -> bool:
    return split_mac(name) is not None or _numbers_an_ap(name)


def names_bluetooth(name: str) -> bool:
    """Beside a MAC, only the bare word counts, since an SSID may start with it."""
    found = split_mac(name)
    return (_BLUETOOTH.fullmatch(found[1]) if found else _BLUETOOTH.match(name)) is not None


def radio_of(sheet: str) -> str | None:
    return found.lastgroup if (found := _RADIO.search(sheet)) else None


@lru_cache(maxsize=65_536)
def ranked_role(name: str) -> tuple[str | None, int]:
    """The role that a name stands for, and its place among that role's names."""
    if split_mac(name):
        return None, 0
    if _letters(name) in _ROLES:
        return _ROLES[_letters(name)]
    bare = _letters(_LAST_UNIT.sub("", name))
    found = _ROLES.get(bare) or ((axis[1], len(_ROLES)) if (axis := _AXIS.fullmatch(bare)) else (None, 0))
    return found if found[0] in (_TIMED if unit_of(name) in SECONDS else _MEASURED) else (None, 0)  # not rssi_min


def role_of(name: str) -> str | None:
    return ranked_role(name)[0]


def unit_of(name: str) -> str:
    """The unit in a name such as `x (cm)`, `x_cm` or `timeMs`, in lower case; empty if there is none."""
    found = re.search(r"[(\[] *(?:in )?(.*?) *[)\]]", normalize("NFKC", name)) or _LAST_UNIT.search(name)
    return found[1].lower() if found else "ms" if _letters(name) in ("millis", "wifiscanage") else ""
