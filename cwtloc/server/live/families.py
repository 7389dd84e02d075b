"""What is known of one family, or site, while the server runs."""

from collections import Counter
from dataclasses import dataclass, field

from cwtloc.locating.inference.locator import Locator
from cwtloc.server.inputs.intake import clean_name
from cwtloc.server.live.answers import Answer
from cwtloc.server.live.devices import Device, Query
from cwtloc.server.settings import Refusal
from cwtloc.server.storage.models import ModelRow
from cwtloc.server.surveying.terms import Terms, spellings_of
from cwtloc.survey.scan import SCALED_WITHIN, Scan

SAMPLES_AN_HOUR = 30  # in an area, so that a night on the bedside table does not crowd out the hall
AREA_M = 5


@dataclass(eq=False)
class Family:
    """`locator` answers, and `model` is its row.

    Attributes:
        devices: Those that have sent a scan lately, by name.
        ids: Also of those that only the survey or an import knows.
        changes: Counts whatever changes the page's view of the survey.
        damage: Says which of its models could not be opened.
        remarks: What upkeep has noticed and could not mend.
    """

    name: str
    terms: Terms = field(default_factory=Terms)
    locator: Locator | None = None
    model: ModelRow | None = None
    devices: dict[str, Device] = field(default_factory=dict)
    ids: dict[str, int] = field(default_factory=dict)
    changes: int = 0
    new_samples: int = 0
    damage: str | None = None
    remarks: list[str] = field(default_factory=list)
    _spellings: dict[str, str] = field(default_factory=dict)
    _model_terms: Terms = field(default_factory=Terms)
    _sampled: Counter[tuple[int, str]] = field(default_factory=Counter)

    def device(self, name: str) -> Device:
        return self.devices[self._known(name, self.devices)]

    def id_of(self, name: str) -> int:
        return self.ids[self._known(name, self.ids)]

    def names(self) -> dict[int, str]:
        return {number: name for name, number in self.ids.items()}

    def _known(self, name: str, among: dict) -> str:
        if (cleaned := clean_name(name, "device")) not in among:
            raise Refusal(f"The family {self.name!r} has no device {name!r}.", 404)
        return cleaned

    def serve(self, model: ModelRow | None, locator: Locator | None) -> None:
        self.model, self.locator, self.remarks = model, locator, []
        if locator:
            self._spellings = spellings_of(locator)
            self._model_terms = self.terms.with_model(locator)

    def readings(self, scan: Scan) -> dict[str, float]:
        """What the model uses of a scan."""
        readings = scan.readings(bool(self.locator and self.locator.metadata.bluetooth))
        if min(readings.values(), default=0) >= -SCALED_WITHIN:  # what is left of it is not in dBm
            return {}
        return {self._spellings.get(name, name): dbm for name, dbm in readings.items()}

    def query(self, scan: Scan) -> Query | None:
        return Query(self.locator, self.readings(scan), scan) if self.locator else None

    def metres(self, answer: Answer) -> tuple[float, float] | None:
        """Where an answer lies on the plan, whatever the model's unit."""
        return None if answer.x is None or answer.y is None else self._model_terms.to_metres(answer.x, answer.y)

    def area_to_sample(self, answer: Answer, time_ms: int) -> str | None:
        """The answer's area, unless that has had its share of this hour's samples."""
        square = [round(each / AREA_M) for each in self.metres(answer) or ()]
        area = f"{answer.building} {answer.floor} {answer.room or square}"
        if self._sampled[key := (time_ms // 3_600_000, area)] >= SAMPLES_AN_HOUR:
            return None
        if len(self._sampled) > 10_000:
            self._sampled.clear()
        self._sampled[key] += 1
        self.new_samples += 1
        return area
