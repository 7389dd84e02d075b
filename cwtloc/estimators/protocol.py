"""What an estimator is given, and what it must offer. docs/extending.md has an example."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cwtloc.graphs import Graph, Value, Values
from cwtloc.runtime import Arrays
from cwtloc.survey.places import Places
from cwtloc.survey.survey import Survey


@dataclass(frozen=True, eq=False)
class Site:
    """What a model's estimators agree on: the APs in their order, and the places to choose among."""

    task: str
    access_points: list[str]
    places: Places


@dataclass(frozen=True, eq=False)
class Examples:
    """What an estimator learns from.

    Attributes:
        survey: The training scans. Under a leaky split, the label `is_copy` marks the noisy copies among them.
        place_of_scan: (scans,) a row of `site.places` for each.
        validation: Held-out scans to choose settings on. There may be none.
        cost: From (validation scans, places) probabilities to the mean cost of their answers.
        provisional: This fit only serves validation, and another on all the scans follows.
        logger: The run's Lightning logger, or a list if it has several, for training curves.
    """

    site: Site
    survey: Survey
    place_of_scan: np.ndarray
    validation: Survey
    cost: Callable[[np.ndarray], float]
    seed: int = 0
    provisional: bool = False
    logger: Any = None

    def rssi(self) -> np.ndarray:
        """(scans, access_points) dBm, NaN where unheard."""
        return self.survey.readings(self.site.access_points)


@dataclass(frozen=True)
class Effort:
    """What fitting took: gradient steps, their batch size, and the numbers that they set.

    Attributes:
        examples: The scans and their augmented copies, if it made any.
        converged: Whether early stopping ended the training, and not a limit. None without early stopping.
    """

    steps: int = 0
    batch_size: int = 0
    parameters: int = 0
    examples: int = 0
    epochs: int = 0
    precision: str | None = None
    converged: bool | None = None
    diverged: bool = False


class Fitted(ABC):
    """An estimator that has learnt a site."""

    effort = Effort()

    @abstractmethod
    def score(self, rssi: np.ndarray) -> Arrays:
        """From (scans, access_points) dBm, NaN where unheard, to `probabilities`, (scans, places).

        It may add any of the extras that `cwtloc.locating.fitting.fusion` lists.
        """

    def state(self) -> Arrays | None:
        """Everything that `Estimator.restore` needs, or None if it cannot be stored."""
        return None

    def variants(self) -> list[Self]:
        """Its own settings for validation to choose from, the default first."""
        return [self]

    def saw(self, survey_name: str) -> bool:
        """Whether it was pretrained on the training scans of this public survey."""
        return False

    def add_to(self, graph: Graph, rssi: Value) -> Values:
        """What `score` gives, as part of a model file."""
        raise NotImplementedError


class Estimator(ABC):
    """A way to score places. A method fuses any number of them.

    Attributes:
        shares: Its weights in the fusion for validation to choose from, the default first. With None, it
            takes what the others leave.
        exports: Whether its `Fitted` has `add_to`.
    """

    shares: Sequence[float | None] = (None,)
    exports = False

    @abstractmethod
    def fit(self, examples: Examples, like: Any = None) -> Fitted:
        """Learn a site. `like` is its own earlier result on fewer scans, whose choices it should keep."""

    def restore(self, site: Site, state: Arrays) -> Fitted:
        """The fitted estimator again, from the state that it gave. `cwtloc rescore` needs this."""
        raise NotImplementedError

    def unsuited(self, examples: Examples) -> str | None:
        """Why it would not pay here, if it would not. It is then skipped, unless no other is left."""
        return None

    def check(self, site: Site) -> None:  # noqa: B027
        """Raise `UserError` for settings that cannot work here, before anything is written."""
