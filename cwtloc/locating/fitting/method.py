"""What a method is made of. `cwtloc.research.config` fills these in from Hydra's config."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cwtloc.errors import UserError, require_choice, require_count, require_number
from cwtloc.estimators.protocol import Estimator
from cwtloc.locating.tracking.walks import ALONE, WAYS
from cwtloc.locating.upkeep import current

MEANS = ("geometric", "arithmetic")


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

    max_places: int = 1024
    softness: float = 0.0
    least_softness_m: float = 0.0
    distance_weight: float = 0.0
    top_k: int | None = None
    smoothings: tuple[float, ...] = (1.0,)
    means: tuple[str, ...] = MEANS
    squares: bool = False
    max_validation_scans: int = 4000

    def __post_init__(self) -> None:
        require_count("decode.max_places", self.max_places, least=2)
        for name in ("softness", "least_softness_m", "distance_weight"):
            require_number(f"decode.{name}", getattr(self, name), least=0)
        require_count("decode.max_validation_scans", self.max_validation_scans)
        for mean in self.means or [None]:
            require_choice("each of decode.means", mean, MEANS)
        if self.top_k is not None:
            require_count("decode.top_k", self.top_k)
        for smoothing in self.smoothings:
            require_number("each of decode.smoothings", smoothing, above=0)


@dataclass(frozen=True)
class Method:
    """Everything between a survey and a model.

    Attributes:
        estimators: By name. Their scores are fused.
        copies: An augmentation that appends altered copies of the training scans.
        drop_unsettled: Leave out APs that were switched on or off during the survey.
        max_age_s: On a walked survey, a reading this much older than its scan's freshest was heard elsewhere.
        track: How its answers are made from a walk's scans: one of tracking's `WAYS`.
        upkeep: For data with later scans: whether to use the unlabelled `recent` ones, or to survey `again`.
        refit: After validation has made its choices, fit again on its scans too.
    """

    estimators: Mapping[str, Estimator]
    decoding: Decoding = field(default_factory=Decoding)
    copies: Any = None
    ap_order: str = "sorted"
    drop_unsettled: bool = False
    max_age_s: float | None = None
    refit: bool = False
    track: str = ALONE
    upkeep: str = "none"
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("track", self.track, WAYS)
        require_choice("upkeep", self.upkeep, current.WAYS)
        require_count("seed", self.seed, least=0)
        require_number("seed", self.seed, most=2**32 - 1)
        if self.max_age_s is not None:
            require_number("max_age_s", self.max_age_s, above=0)
        if not self.estimators:
            raise UserError("This method has no estimator left: add matcher=pretrained or a model.")
