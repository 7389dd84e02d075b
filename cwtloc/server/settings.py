"""The server's settings and limits. docs/server-care.md states them."""

from dataclasses import dataclass
from pathlib import Path

MAX_BODY_BYTES = 256 * 1024
MAX_PLAN_BYTES = 10 * 2**20
MAX_PLAN_PIXELS = 50_000_000
MAX_PLANS = 100  # in a family
MAX_READINGS = 1000  # in a scan
MAX_NAME_LENGTH = 100
MAX_FAMILIES = 20
MAX_DEVICES = 1000  # in a family
MAX_RECEIVERS = 200  # in a family
MAX_SOCKETS = 500
TOO_MANY_FAMILIES = f"That would pass the limit of {MAX_FAMILIES} families: check its name, or remove one on the page."


class Refusal(Exception):
    """A request that is turned down. FIND3's routes answer 200 with it; cwtloc's own answer `status`."""

    def __init__(self, message: str, status: int = 422) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Settings:
    folder: Path
    history_days: float = 7
    away_after_s: float = 300
    open_data: bool = False
    bluetooth: bool = False
    mqtt_url: str | None = None
    discovery_prefix: str = "homeassistant"
    receivers_family: str | None = None  # whose receivers report on MQTT

    @property
    def history_s(self) -> float:
        return self.history_days * 86_400
