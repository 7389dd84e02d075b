"""What a method is made of. `cwtloc.research` fills these in from Hydra's config, and `fit` has its own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from cwtloc.checks import Seed, Some, checked
from cwtloc.estimators.protocol import Estimator
from cwtloc.survey.order import Order


@checked
@dataclass(frozen=True)
class Decoding:
    """How places are made, taught and read back.

    Attributes:
        max_places: Walked surveys have their positions merged into this many anchors.
        softness: For positions, a target's spread as a multiple of the spacing between places.
        least_softness_m: The least that spread may be, since dense anchors cannot be told apart.
        distance_weight: For positions, the weight in the loss of the mean position's error, in spreads.
        top_k: Answer with the weighted mean of this many likeliest places.
        smoothings: What validation may choose from for the median's smoothing, in spacings.
        means: What it may choose from for fusing estimators, the default first.
        squares: Cut walks into squares of a few scans each, however many that makes. A network still
            has at most `max_places` classes.
        max_validation_scans: More are thinned, since they are scored again and again.
    """

    max_places: Annotated[int, Field(ge=2)] = 1024
    softness: NonNegativeFloat = 0.7
    least_softness_m: NonNegativeFloat = 1.2
    distance_weight: NonNegativeFloat = 1.0
    top_k: PositiveInt | None = None
    smoothings: Some[PositiveFloat] = (1.0,)
    means: Some[Literal["geometric", "arithmetic"]] = ("geometric", "arithmetic")
    squares: bool = False
    max_validation_scans: PositiveInt = 4000


@checked
@dataclass(frozen=True)
class Method:
    """Everything between a survey and a model.

    Attributes:
        estimators: By name. Their scores are fused.
        drop_unsettled: Leave out APs that were switched on or off during the survey.
        max_age_s: On a walked survey, a reading this much older than its scan's freshest was heard elsewhere.
        track: How its answers are made from a walk's scans: each alone, live, or once the whole walk is known.
        upkeep: For data with later scans: whether to use the unlabelled `recent` ones, or to survey `again`.
        cross_validation: For the matcher alone, calibrate on folds of the training scans and not on one validation
            set: on `all` the folds, or on `one` that tests a little of every room.
        refit: After validation has made its choices, fit again on its scans too.
    """

    estimators: Mapping[str, Estimator]
    decoding: Decoding = field(default_factory=Decoding)
    ap_order: Order = "sorted"
    drop_unsettled: bool = False
    max_age_s: PositiveFloat | None = None
    cross_validation: Literal["all", "one"] | None = None
    refit: bool = False
    track: Literal["scan", "live", "whole_walk"] = "scan"
    upkeep: Literal["none", "recent", "again"] = "none"
    seed: Seed = 0
