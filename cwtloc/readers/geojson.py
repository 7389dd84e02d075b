"""Reading where one can walk from GeoJSON, in the survey's own coordinates."""

from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, ValidationError

from cwtloc.errors import UserError
from cwtloc.survey.places import FLOOR_NAMES, place_name
from cwtloc.survey.spelling import plain_label
from cwtloc.survey.survey import Survey
from cwtloc.survey.walkable import Walkable

MOST_BYTES = 50_000_000  # a hundred times a large mall's floor
LEAST_SHARE = 0.5  # of a floor's scans lie on its polygons, unless those are in another unit
Corner = Annotated[list[FiniteFloat], Field(min_length=2), AfterValidator(lambda corner: corner[:2])]
Rings = Annotated[list[Annotated[list[Corner], Field(min_length=3)]], Field(min_length=1)]  # an outline, then holes


class _Polygon(BaseModel):
    type: Literal["Polygon"]
    coordinates: Rings


class _MultiPolygon(BaseModel):
    type: Literal["MultiPolygon"]
    coordinates: Annotated[list[Rings], Field(min_length=1)]


class _Mark(BaseModel):
    """What a drawing may hold besides, which has no area."""

    type: Literal["Point", "MultiPoint", "LineString", "MultiLineString"]


class _Feature(BaseModel):
    geometry: _Polygon | _MultiPolygon | _Mark = Field(discriminator="type")
    properties: dict[str, Any] | None = None


class _Collection(BaseModel):
    features: list[_Feature]


def read_walkable(path: Path, survey: Survey) -> tuple[Walkable, ...]:
    """A feature's properties may name its `floor` and `building`. One that names neither holds for every floor."""
    if not survey.has("x"):
        raise UserError(f"{survey.name} has no coordinates, so {path} is of no use: leave it out.")
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"{path} is past the limit of {MOST_BYTES // 10**6} MB: keep only the walkable polygons.")
    try:
        features = _Collection.model_validate_json(path.read_text("utf-8-sig", "replace")).features
    except ValidationError as error:
        first = error.errors()[0]
        where = f" at {'.'.join(map(str, first['loc']))}" * bool(first["loc"])
        raise UserError(f"{path} is not a GeoJSON FeatureCollection of polygons{where}: {first['msg']}.") from None
    floors, coordinates, found = survey.groups(*FLOOR_NAMES), survey.coordinates(), []
    for floor, row in zip(*np.unique(floors, return_index=True), strict=True):
        names = survey.labels.filter(FLOOR_NAMES).iloc[row].dropna().to_dict()
        rings = [ring for each in features if _is_on(each, names) for ring in _rings(each)]
        own = coordinates[(floors == floor) & ~np.isnan(coordinates[:, 0])]
        if rings and len(own):
            flat = not np.ptp(np.concatenate([ring for ring, _ in rings]), axis=0).all()
            if flat or (drawn := Walkable.drawn(rings, **names)).holds(own).mean() < LEAST_SHARE:
                raise UserError(
                    f"Most scans of {place_name(names)} lie outside the polygons of {path}: "
                    "give those in the same coordinates as the survey's."
                )
            found.append(drawn)
    if not found:
        raise UserError(
            f"{path} has no polygon on a floor of {survey.name}: draw one, or check `floor` and `building`."
        )
    return tuple(found)


def _is_on(feature: _Feature, floor: dict[str, str]) -> bool:
    given = {name: value for name, value in (feature.properties or {}).items() if name in floor and value is not None}
    return all(plain_label(str(value)).casefold() == floor[name].casefold() for name, value in given.items())


def _rings(feature: _Feature) -> list[tuple[list[list[float]], bool]]:
    geometry = feature.geometry
    if isinstance(geometry, _Mark):
        return []
    polygons = [geometry.coordinates] if isinstance(geometry, _Polygon) else geometry.coordinates
    return [(ring, number == 0) for polygon in polygons for number, ring in enumerate(polygon)]
