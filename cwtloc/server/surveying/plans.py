"""The owner's edits to floor plans, and the way from a plan's metres to its picture and to the map."""

import cmath
from dataclasses import replace
from functools import lru_cache

import numpy as np

from cwtloc.server.settings import MAX_PLANS, Refusal
from cwtloc.server.storage.edits import Edit
from cwtloc.server.storage.labels import Labels
from cwtloc.server.storage.plans import Floor, Pin, Plan
from cwtloc.server.surveying.editing import count, floor_name
from cwtloc.survey.frame import Frame

WIDTHS_M = (0.1, 1e5)  # from a desk to a city
MOST_STRETCH = 2  # between the plan's distance and the map's; a guessed width is seldom further out


def _plan_of(labels: Labels, floor: Floor) -> Plan:
    if floor not in labels.plans:
        raise Refusal("There is no such plan.", 404)
    return labels.plans[floor]


def lined_up(plan: Plan) -> Plan:
    """The plan, if a tap on its picture means what it should."""
    if not plan.lined_up:
        raise Refusal("This floor's picture is not lined up with its recorded points: do that first, on Set up.", 409)
    return plan


def _changing(floor: Floor, words: str, new: Plan | None) -> Edit:
    if new and not WIDTHS_M[0] <= new.width_m <= WIDTHS_M[1]:
        raise Refusal(f"That would make the picture {new.width_m:.3g} m wide: check the distance, in metres.")
    return Edit(words, 0, {"plan": {floor: new}}, {"floor": floor, "tapped": True})


def set_picture(labels: Labels, floor: Floor, picture: int, aspect: float, width_m: float | None) -> Edit:
    """A new picture takes the old one's place and width. `width_m` is for a floor that had none."""
    if old := labels.plans.get(floor):
        plan, words = old._replace(picture=picture, aspect=aspect), f"Replace the picture of {floor_name(floor)}."
    elif len(labels.plans) >= MAX_PLANS:
        raise Refusal(f"The family has reached its limit of {MAX_PLANS} plans.", 429)
    elif width_m is None:
        raise Refusal("A new plan needs its width in metres. A guess will do, since it can be measured later.")
    else:
        plan, words = Plan(picture, aspect, width_m), f"Add a plan of {floor_name(floor)}."
    marked = {scan.floor for scan in labels.scans.values() if scan.placed}
    if plan.pins or floor in marked | {each.floor for each in labels.receivers.values() if each.position}:
        plan, words = plan._replace(lined_up=False), f"{words} It must then be lined up with the recorded points."
    return _changing(floor, words, plan)


def delete_plan(labels: Labels, floor: Floor) -> Edit:
    _plan_of(labels, floor)  # refuses if there is none
    return _changing(floor, f"Delete the plan of {floor_name(floor)}. Its scans stay in the survey.", None)


def rescale(labels: Labels, floor: Floor, width_m: float) -> Edit:
    """Tapped points stay on the picture, so their metres change. Coordinates that were sent stay as they are."""
    old = lined_up(_plan_of(labels, floor))

    def scaled(x: float, y: float) -> tuple[float, float]:
        factor = width_m / old.width_m
        return old.left_m + (x - old.left_m) * factor, old.bottom_m + (y - old.bottom_m) * factor

    pins = old.pins and tuple((*scaled(x, y), latitude, longitude) for x, y, latitude, longitude in old.pins)
    words = f"Make the plan of {floor_name(floor)} {width_m:.4g} m wide, from {old.width_m:.4g} m."
    edit = _changing(floor, words, old._replace(width_m=width_m, pins=pins))
    tapped = [scan for scan in labels.scans.values() if scan.tapped and scan.floor == floor]
    positions = {scan.id: scaled(*scan.position) for scan in tapped if scan.position}
    receivers = {
        key: each._replace(position=scaled(*each.position))
        for key, each in labels.receivers.items()
        if each.position and each.floor == floor
    }
    return replace(edit, scans=count(tapped), values=edit.values | {"position": positions, "receiver": receivers})


def line_up(labels: Labels, floor: Floor, matches: list[tuple[float, float, float, float]]) -> Edit:
    """Shift, turn and scale the picture beneath the points, which keep their metres.

    Args:
        matches: Two of: a position's x and y, and the x and y of where it belongs on the picture as that lies now.
    """
    old = _plan_of(labels, floor)
    (first, first_target), (second, second_target) = ((complex(*each[:2]), complex(*each[2:])) for each in matches)
    if first == second or first_target == second_target:
        raise Refusal("Lining up takes two different points, far apart.")
    factor = (second - first) / (second_target - first_target)
    corner = first + factor * (complex(old.left_m, old.bottom_m) - first_target)
    new = old._replace(width_m=old.width_m * abs(factor), left_m=corner.real, bottom_m=corner.imag, lined_up=True)
    words = f"Line up the picture of {floor_name(floor)} with its points, which keep their coordinates."
    return _changing(floor, words, new._replace(turn=old.turn + cmath.phase(factor)))


def pin(labels: Labels, floor: Floor, pins: tuple[Pin, ...]) -> Edit:
    """Without pins, it takes the plan off the map."""
    plan, words = lined_up(_plan_of(labels, floor)), f"Take the plan of {floor_name(floor)} off the map."
    if pins:
        on_plan_m = abs(complex(*pins[1][:2]) - complex(*pins[0][:2]))
        on_map_m = on_plan_m and on_plan_m * abs(_map_of(pins)[1])
        if not on_plan_m / MOST_STRETCH < on_map_m < on_plan_m * MOST_STRETCH:
            raise Refusal(
                f"Those points are {on_plan_m:,.1f} m apart on the plan, and {on_map_m:,.1f} m on the map. "
                "Check their latitudes and longitudes, or measure the plan first."
            )
        words = f"Pin the plan of {floor_name(floor)} to the map."
    return Edit(words, 0, {"plan": {floor: plan._replace(pins=pins or None)}})


@lru_cache(MAX_PLANS)
def _map_of(pins: tuple[Pin, ...]) -> tuple[Frame, complex]:
    """Metres east and north of the first pin, and the turn and stretch that lead there from the plan's."""
    first, second = pins
    frame = Frame.around(np.array([[first[3], first[2]]]), degrees=True)
    return frame, complex(*frame.to_metres(np.array([second[3], second[2]]))) / (
        complex(*second[:2]) - complex(*first[:2])
    )


def on_map(pins: tuple[Pin, ...], x: float, y: float) -> tuple[float, float]:
    """The latitude and longitude of a position on a pinned plan."""
    frame, factor = _map_of(pins)
    offset = factor * (complex(x, y) - complex(*pins[0][:2]))
    longitude, latitude = frame.from_metres(np.array([offset.real, offset.imag])).tolist()
    return latitude, longitude


def is_on_picture(plan: Plan, x: float, y: float) -> bool:
    across = (complex(x, y) - complex(plan.left_m, plan.bottom_m)) / cmath.rect(plan.width_m, plan.turn)
    return 0 <= across.real <= 1 and 0 <= across.imag <= plan.aspect
