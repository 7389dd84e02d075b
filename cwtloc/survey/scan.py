"""One scan, and the one place that decides which of its values are readings."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Self

from cwtloc.errors import UserError
from cwtloc.survey.identifiers import canonical_identifier

WEAKEST_DBM = -130
PERCENT_BELOW = 100  # 100 and above can only mean unheard
SCALED_WITHIN = 5
AGE_ROUNDING_S = 1e-4  # so that float32 and float64 ages agree at the cut-off
MANY_READINGS = 4  # of which a new scan changes more than one
ENOUGH_SCANS = 20  # of one room
# Strengths that are not dBm. Windows' percent runs from −100 to −50 dBm, and NetworkManager's from −100 to −40.
TO_DBM: dict[str, Callable[[Any], Any]] = {
    "percent": lambda percent: percent / 2 - 100,
    "nmcli": lambda percent: (6 * percent - 1000) / 10,
    "unsigned": lambda value: -value,
}
RADIOS = ("wifi", "bluetooth")
_FINER_UNITS_FROM = (1e11, 1e14, 1e17)  # Unix times in milliseconds, microseconds and nanoseconds


@dataclass(frozen=True)
class Scan:
    """What one device heard at one time.

    Attributes:
        family: The site, as FIND3 calls it.
        stamp: Unix time as the scanner sent it, in any unit; 0 if it sent none.
        sensors: `{kind: {identifier: dBm}}`, with kinds such as `wifi` and `bluetooth`.
        place: Any of `room`, `x`, `y`, `floor` and `building`; empty when tracking.
        ages_s: `{identifier: seconds}` since each reading was heard, where the scanner tells.
        moved_m: Metres along x and y since the device's last scan, if it counts its steps.
    """

    family: str
    device: str
    stamp: float
    sensors: dict[str, dict[str, float]]
    place: dict[str, Any] = field(default_factory=dict)
    ages_s: dict[str, float] = field(default_factory=dict)
    moved_m: tuple[float, float] | None = None

    def readings(self, bluetooth: bool) -> dict[str, float]:
        return {**(self.sensors.get("bluetooth", {}) if bluetooth else {}), **self.sensors.get("wifi", {})}

    def cleaned(self) -> Self:
        """The scan with both radios present, and each holding what `clean_readings` leaves."""
        wifi = clean_readings(self.sensors.get("wifi", {}))
        # Beside WiFi in dBm, a beacon's odd value is just unheard.
        bluetooth = by_identifier(self.sensors.get("bluetooth", {}).items())
        bluetooth = _only_readings(bluetooth if wifi else _checked(bluetooth))
        ages_s = {canonical_identifier(name): age for name, age in self.ages_s.items()}
        sensors = self.sensors | {"wifi": wifi, "bluetooth": bluetooth}
        ages_s = {name: age for name, age in ages_s.items() if any(name in heard for heard in sensors.values())}
        return replace(self, sensors=sensors, ages_s=ages_s)


def is_reading(dbm: Any) -> Any:
    """Whether a number, or each of an array, can be a reading. All others, such as NaN, 100 and −200, are unheard.

    0 counts only in a scan that also has a weaker reading.
    """
    return (dbm >= WEAKEST_DBM) & (dbm <= 0)


def is_stale(age_s: Any, freshest_s: Any, max_age_s: float) -> Any:
    """Whether a reading, or each of an array, is too much older than its scan's freshest. An unknown age is not."""
    return age_s - freshest_s > max_age_s + AGE_ROUNDING_S


def clean_readings(readings: Mapping[str, object]) -> dict[str, float]:
    """`{identifier: dBm}` for the APs that were heard, under their canonical identifiers.

    Raises:
        UserError: If the values are text, percent or already scaled.
    """
    if not isinstance(readings, Mapping):
        raise UserError("A scan is a mapping from AP identifiers to dBm, such as {'aa:bb:cc:dd:ee:ff': -61}.")
    return _only_readings(_checked(by_identifier(readings.items())))


def fresh_readings(
    readings: Mapping[str, float], ages_s: Mapping[str, float] | None, max_age_s: float | None
) -> dict[str, float]:
    """The readings that are at most `max_age_s` older than the freshest, and those of unknown age."""
    if max_age_s is None or not ages_s:
        return dict(readings)
    given = {canonical_identifier(name): age for name, age in ages_s.items() if is_number(age)}
    ages = {name: given.get(canonical_identifier(name), math.nan) for name in readings}
    freshest = min((age for age in ages.values() if not math.isnan(age)), default=math.nan)
    return {name: dbm for name, dbm in readings.items() if not is_stale(ages[name], freshest, max_age_s)}


def is_new(readings: Mapping[Any, float], seen: Mapping[Any, float]) -> bool:
    """Whether a scan is more than the last one again. A cache also forgets APs, and follows the one that it joined."""
    return len(readings.items() - seen.items()) > (len(readings) >= MANY_READINGS)


def by_identifier(pairs: Iterable[tuple[Any, Any]]) -> dict[str, float]:
    """Numbers under canonical identifiers: the strongest reading of any repeats, and none without a name or value."""
    pairs = list(pairs)
    numbers: dict[str, float] = {
        canonical_identifier(name): value
        for name, value in pairs
        if type(name) is str and type(value) in (int, float) and value == value
    }
    if len(numbers) == len(pairs) and "" not in numbers:  # as nearly always, and twice as quick as the loop
        return numbers
    numbers = {}
    for name, value in pairs:
        if type(value) not in (int, float):
            if value is None:
                continue
            if isinstance(value, bool) or not isinstance(value, Real):
                raise UserError(f"The reading of {name!r} is {value!r}: give a number in dBm, such as -61.")
            value = float(value)
        if value != value or name is None or name != name or not (identifier := canonical_identifier(str(name))):
            continue
        other = numbers.get(identifier)
        if other is None or (is_reading(value), value) > (is_reading(other), other):
            numbers[identifier] = value
    return numbers


def _checked(numbers: dict[str, float]) -> dict[str, float]:
    """Refuse numbers that cannot be dBm. Positive values beside real readings just mean unheard."""
    values = [value for value in numbers.values() if value and WEAKEST_DBM <= value < PERCENT_BELOW]
    if values and min(values) >= -SCALED_WITHIN:
        if max(values) <= SCALED_WITHIN:
            raise UserError("The readings are already scaled: give them in dBm, such as -61.")
        if min(values) > 0:
            raise UserError("The readings are all positive, like percent: give them in dBm, such as -61.")
    return numbers


def _only_readings(numbers: dict[str, float]) -> dict[str, float]:
    readings = {name: dbm for name, dbm in numbers.items() if is_reading(dbm)}
    return readings if any(readings.values()) else {}


def epoch_seconds(stamp: Any) -> Any:
    """A Unix time in any of its usual units, or each of an array, as seconds."""
    return stamp / 1000.0 ** sum(stamp >= least for least in _FINER_UNITS_FROM)


def is_number(value: Any) -> bool:
    """Whether a value is a finite number of a sane size."""
    is_real: bool = isinstance(value, Real) and not isinstance(value, bool)
    return is_real and abs(value) < 1e30
